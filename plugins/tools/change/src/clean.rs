//! The connect and execute stages of Genie's clean.

use netsluice_sdk::host::changes::{self, Report};
use netsluice_sdk::{ErrorCode, Result, Schema, tool};
use serde::Deserialize;
use serde_json::{Value, json};

const PHRASE: &str = "I UNDERSTAND THIS IS A REAL DEVICE OPERATION";

#[derive(Deserialize, Schema)]
pub struct Clean {
    device_name: String,
    commands: Vec<String>,
    #[schema(default = true)]
    dry_run: bool,
    /// For a real run: I UNDERSTAND THIS IS A REAL DEVICE OPERATION
    confirm: Option<String>,
}

/// Run commands that cannot be undone, such as `clear counters`, if the policy allows them all.
/// A dry run by default.
#[tool(
    effect = "destructive", toolset = "change", grants = ["plan", "action", "show", "probe", "shell"],
    needs = ["testbed"], device_argument = "device_name", failure_keys = { command = null },
)]
pub fn pyats_clean_device(call: Clean) -> Result<Value> {
    let device = &call.device_name;
    let verdict = changes::execute(device, &call.commands, true)?;
    let clean_yaml = clean_yaml(device, &verdict);
    if call.dry_run {
        return Ok(json!({
            "status": "completed", "device": device, "dry_run": true, "clean_yaml": clean_yaml,
            "message": format!("The policy allows these commands. Nothing was sent. To run them, pass dry_run=false and confirm=\"{PHRASE}\"."),
        }));
    }
    if call.confirm.as_deref() != Some(PHRASE) {
        return Err(
            ErrorCode::InvalidArgument.error(format!("a real run needs confirm=\"{PHRASE}\""))
        );
    }
    let run = |report: &Report, returncode: u8, stderr: &str| {
        json!({
            "status": "completed", "device": device, "returncode": returncode, "stdout": transcript(report),
            "stderr": stderr, "clean_yaml": clean_yaml, "artifacts_dir": null, "guarantee": "none",
        })
    };
    match changes::execute(device, &call.commands, false) {
        Ok(report) => Ok(run(&report, 0, "")),
        Err(mut error) if error.details.contains_key("outcome") => {
            let keys = run(&error.details, 1, &error.message);
            error.details.shift_remove("commands_run");
            error.details.extend(keys.as_object().cloned().unwrap_or_default());
            Err(error)
        }
        Err(error) => Err(error),
    }
}

fn items<'a>(report: &'a Report, key: &str) -> impl Iterator<Item = &'a Value> {
    report.get(key).and_then(Value::as_array).into_iter().flatten()
}

/// JSON strings are YAML too. The commands are those that the host has redacted.
fn clean_yaml(device: &str, verdict: &Report) -> String {
    let commands: String =
        items(verdict, "request").map(|command| format!("      - {command}\n")).collect();
    let device = json!(device);
    format!(
        "cleaners:\n  DeviceClean:\n    module: genie.libs.clean\n    devices:\n    - {device}\n\
         devices:\n  {device}:\n    connect: {{}}\n    execute_command:\n      commands:\n{commands}    \
         order:\n    - connect\n    - execute_command\n"
    )
}

fn transcript(report: &Report) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().trim_end().to_owned();
    items(report, "commands_run")
        .map(|run| format!("# {}\n{}\n", text(&run["command"]), text(&run["output"])))
        .collect()
}
