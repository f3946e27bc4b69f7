//! Configuration lines on one device or many, and the way back.

use netsluice_sdk::host::changes::{self, Report};
use netsluice_sdk::{FanOut, Lines, Result, Schema, Tool, tool};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{has_harmed, result};

fn is_changed(report: &Report) -> bool {
    report.get("changed").is_some_and(|changed| changed == true)
}

fn applied(device: &str, report: Report) -> Value {
    let message = match is_changed(&report) {
        _ if has_harmed(&report) => format!(
            "{device} took the lines, and the network has LOST something: see `impact`. \
             If that was not meant, call pyats_rollback_config."
        ),
        _ if report.contains_key("unverified") => {
            format!("{device} took the lines, but no reading shows those in `unverified`.")
        }
        true => {
            format!("Configuration applied on {device} and verified.")
        }
        false => {
            format!("{device} accepted the lines, and its configuration is the same as before.")
        }
    };
    result(json!({"status": "success", "device": device, "message": message}), report)
}

#[derive(Deserialize, Schema)]
pub struct Configure {
    device_name: String,
    /// Configuration lines, without `configure terminal`, `end` or `commit`.
    config_commands: Lines,
}

/// Apply configuration lines to a device. If a line fails or the device is cut off, the change is
/// undone: read `outcome`. It never runs `write memory`.
#[tool(
    effect = "destructive", toolset = "change", grants = ["configure"], needs = ["testbed"],
    device_argument = "device_name",
)]
pub fn pyats_configure_device(call: Configure) -> Result<Value> {
    let mut report = changes::configure(&call.device_name, &call.config_commands.0, true)?;
    report.shift_remove("diff");
    Ok(applied(&call.device_name, report))
}

#[derive(Deserialize, Schema)]
pub struct ConfigureWithDiff {
    device_name: String,
    config_commands: Lines,
    /// Let pyats_rollback_config choose this change.
    #[schema(default = true)]
    save_rollback_snapshot: bool,
}

/// As pyats_configure_device, and return the diff of the running configuration.
#[tool(
    effect = "destructive", toolset = "change", grants = ["configure"], needs = ["testbed"],
    device_argument = "device_name",
)]
pub fn pyats_configure_with_diff(call: ConfigureWithDiff) -> Result<Value> {
    let mut report = changes::configure(
        &call.device_name,
        &call.config_commands.0,
        call.save_rollback_snapshot,
    )?;
    if report.get("diff").is_some_and(|diff| diff == "") {
        report.insert("diff".to_owned(), "(no diff: the configuration is unchanged)".into());
    }
    report.insert("snapshot_saved".to_owned(), call.save_rollback_snapshot.into());
    Ok(applied(&call.device_name, report))
}

#[derive(Deserialize, Schema)]
pub struct ConfigureMany {
    device_names: Vec<String>,
    config_commands: Lines,
}

/// Apply the same lines to many devices at once. Each succeeds or is undone on its own: check
/// `failed`. For all or none, use plan_change.
#[tool(
    effect = "destructive", toolset = "change", grants = ["configure"], calls = ["pyats_configure_device"],
    needs = ["testbed"], failure_keys = { device = null },
)]
pub fn pyats_configure_devices_multi(call: ConfigureMany) -> Result<FanOut> {
    changes::check_size(&call.device_names)?;
    FanOut::call(
        pyats_configure_device::NAME,
        &call.device_names,
        json!({"config_commands": call.config_commands}),
    )
}

/// The same as pyats_configure_devices_multi.
#[tool(
    effect = "destructive", toolset = "change", grants = ["configure"], calls = ["pyats_configure_device"],
    needs = ["testbed"], failure_keys = { device = null },
)]
pub fn pyats_pcall_configure_devices(call: ConfigureMany) -> Result<FanOut> {
    Ok(pyats_configure_devices_multi(call)?.with("concurrency", FanOut::PCALL))
}

#[derive(Deserialize, Schema)]
pub struct RollBack {
    device_name: String,
    /// Go back to before this change, not only the latest.
    checkpoint_id: Option<String>,
}

/// Undo your latest change that is still in force on a device, and verify the result. Each call
/// goes back one more. Other people's edits stay.
#[tool(
    effect = "destructive", toolset = "change", agent = true, needs = ["testbed"], device_argument = "device_name",
    grants = ["configure", "netconf_read", "netconf_write", "http_read", "http_write"],
)]
pub fn pyats_rollback_config(call: RollBack) -> Result<Value> {
    let device = &call.device_name;
    let mut report =
        changes::roll_back(device, call.checkpoint_id.as_deref().filter(|id| !id.is_empty()))?;
    let message = match is_changed(&report) {
        _ if report.contains_key("unverified") => {
            format!("{device} is rolled back, but the lines in `unverified` may still be in force.")
        }
        _ if report.contains_key("overwritten") => {
            format!(
                "{device} is rolled back, and other people's edits went too: see `overwritten`."
            )
        }
        _ if report.contains_key("reordered") => {
            format!("{device} is rolled back, but the lines in `reordered` are in another order.")
        }
        changed if report.contains_key("kept") => format!(
            "{} Other people's later edits stay, with any entry or section that holds them: see `kept`.",
            match changed {
                true => format!("{device} is rolled back."),
                false => format!("Nothing on {device} was changed."),
            }
        ),
        true => format!("{device} is rolled back, and a new reading shows the change to be gone."),
        false => format!("The change was already gone from {device}."),
    };
    let lines = report.shift_remove("checkpoint_lines");
    Ok(result(
        json!({"status": "success", "device": device, "message": message, "snapshot_lines": lines}),
        report,
    ))
}

#[derive(Deserialize, Schema)]
pub struct Save {
    device_name: String,
}

/// Save a device's running configuration to startup, so that it survives a reload.
#[tool(
    effect = "destructive", toolset = "change", needs = ["testbed"], device_argument = "device_name",
    grants = ["configure"],
)]
pub fn save_config(call: Save) -> Result<Value> {
    Ok(result(json!({"status": "success", "saved": true}), changes::save(&call.device_name)?))
}
