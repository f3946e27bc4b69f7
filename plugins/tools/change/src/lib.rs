//! Tools that change devices, and undo their changes. The host's engine does the work.

mod clean;
mod configure;
mod plan;

use netsluice_sdk::host::changes::Report;
use serde_json::Value;

netsluice_sdk::export_tools!(
    clean::pyats_clean_device,
    configure::pyats_configure_device,
    configure::pyats_configure_devices_multi,
    configure::pyats_configure_with_diff,
    configure::pyats_pcall_configure_devices,
    configure::pyats_rollback_config,
    configure::save_config,
    plan::apply_change,
    plan::plan_change,
    plan::undo_change,
);

/// Whether the guard saw damage that it was not to undo.
fn has_harmed(report: &Report) -> bool {
    let listed = |key| report.get("impact").and_then(|it| it[key].as_array()).into_iter().flatten();
    listed("lost").next().is_some() || listed("flows").any(|flow| flow["status"] == "broken")
}

/// The tool's own keys, then the rest of the engine's.
fn result(mut own: Value, report: Report) -> Value {
    if let Some(keys) = own.as_object_mut() {
        for (key, value) in report {
            keys.entry(key).or_insert(value);
        }
    }
    own
}
