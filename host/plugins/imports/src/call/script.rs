//! A script component is offered as a tool, so it has the same grants, limits and audit record.

use std::time::Duration;

use netsluice_api::{ErrorCode, Result};
use netsluice_sandbox::SCRIPT_VERDICT;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::guest::{Plugin, Setup};
use crate::imports::run_in;

#[derive(Deserialize)]
struct Arguments {
    timeout: u64,
    #[serde(default)]
    arguments: Map<String, Value>,
}

/// The audit record counts the files that came with a test, and does not keep their text.
pub(super) fn leave_out_files(params: &mut Value) {
    if let Some(files) = params.get_mut("files")
        && let Some(count) = files.as_object().map(Map::len)
    {
        *files = count.into();
    }
}

pub(super) async fn run(
    sandbox: &crate::Sandbox,
    plugin: &std::sync::Arc<Plugin>,
    mut setup: Setup,
    arguments: &str,
) -> Result<String> {
    let failed = |cause: &dyn std::fmt::Display| {
        ErrorCode::PluginFailed.error(format!("{}: {cause}", plugin.name()))
    };
    let Arguments { timeout, arguments } =
        serde_json::from_str(arguments).map_err(|cause| failed(&cause))?;
    setup.limits.wall = Duration::from_secs(timeout);
    let outcome =
        run_in(sandbox, plugin, setup, "", "", &Value::Object(arguments).to_string()).await?;

    let mut report: Map<String, Value> =
        serde_json::from_str(&outcome.report).map_err(|cause| failed(&cause))?;
    let returncode = match report.get(SCRIPT_VERDICT).and_then(Value::as_str) {
        Some("PASSED") => 0,
        Some("FAILED") => 1,
        _ => {
            return Err(failed(&format!(
                "its report's `{SCRIPT_VERDICT}` is neither PASSED nor FAILED"
            )));
        }
    };
    let own = json!({"status": "completed", "returncode": returncode, "stdout": outcome.stdout, "stderr": outcome.stderr});
    report.extend(own.as_object().cloned().unwrap_or_default());
    Ok(Value::Object(report).to_string())
}
