//! Runs pyATS Blitz tests: sections of actions, written in YAML.

mod check;
mod condition;
mod extract;
mod pattern;
mod report;
mod run;
mod save;
mod scope;
mod state;
mod syntax;
mod variables;

use std::time::Duration;

use netsluice_sdk::host::scripts;
use netsluice_sdk::{Error, ErrorCode, Result, Schema, tool};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::run::{Devices, Run};

netsluice_sdk::export_tools!(pyats_run_blitz, run::parallel::_blitz_branch);

#[derive(Deserialize, Schema)]
pub struct Test {
    /// A list of `section_name: [actions]`.
    actions_yaml: String,
    /// Every device that the actions use.
    device_names: Vec<String>,
    #[schema(default = 300, min = 1, max = 300)]
    timeout: u32,
}

#[derive(Serialize)]
pub struct Tested {
    status: &'static str,
    returncode: u8,
    overall_result: String,
    artifacts_dir: Option<String>,
    trigger_datafile: Option<String>,
    /// pyATS's zip of the run. The folder holds the same.
    archive: (),
    report: Value,
    stdout: String,
    stderr: String,
}

/// Run a pyATS Blitz YAML test: execute, parse, learn, configure, rest, compare, diff, sleep, print,
/// config snapshots, loop, parallel, run_condition. A failing test still completes: check
/// `overall_result`.
#[tool(
    effect = "destructive", toolset = "testing", needs = ["testbed"], select = true,
    failure_keys = { device = null, command = null, artifacts_dir = null },
    runs = { yaml = "actions_yaml", yml = "actions_yaml" }, memory_mib = 1024, cpu_sec = 30,
    grants = [
        "scripts", "inventory", "storage", "show", "probe", "shell", "plan", "configure",
        "http_read", "http_write",
    ],
    calls = [
        "_blitz_branch", "pyats_configure_device", "pyats_learn_feature", "pyats_rest_request",
        "pyats_rollback_config",
    ],
)]
pub fn pyats_run_blitz(test: Test) -> Result<Tested> {
    let document = syntax::read(&test.actions_yaml)?;
    let devices = Devices::find(&test.device_names)?;
    let sections = syntax::sections(document, &devices)?;
    devices.reserve()?;
    let trigger_datafile =
        scripts::save_artifact(state::SOURCE_FILE, test.actions_yaml.as_bytes())?;

    let mut run = Run::new(devices, Duration::from_secs(test.timeout.into()));
    let (testcase, ending) = run.sections(&sections);
    let report = testcase.results_json();
    let stderr = run.leave_files(&report);
    let artifacts_dir = scripts::artifacts_folder();
    if let Err(error) = ending {
        let details = [
            ("artifacts_dir", json!(artifacts_dir)),
            ("stdout", run.log.ending().into()),
            ("report", report),
        ];
        return Err(details.into_iter().fold(error, |error, (key, it)| error.with_detail(key, it)));
    }
    let verdict = testcase.verdict();
    Ok(Tested {
        status: "completed",
        returncode: (!verdict.is_success()).into(),
        overall_result: verdict.name().to_uppercase(),
        artifacts_dir,
        trigger_datafile,
        archive: (),
        report,
        stdout: run.log.into_text(),
        stderr,
    })
}

fn invalid(message: impl Into<String>) -> Error {
    ErrorCode::InvalidArgument.error(message)
}
