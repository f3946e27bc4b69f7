//! Plans: see what a change would do, apply exactly that, and take it back.

use netsluice_sdk::host::changes::{self, Replacement, Report, Request, Work};
use netsluice_sdk::{Error, ErrorCode, Lines, Result, Schema, tool};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{has_harmed, result};

/// Keys that say nothing of a plan's undoing.
const OF_ROLLBACKS_ALONE: [&str; 5] =
    ["commands_applied", "output", "guarantee", "checkpoint_lines", "earlier_checkpoints"];

#[derive(Deserialize, Schema)]
pub struct PlanChange {
    /// The first is the canary.
    device_names: Option<Vec<String>>,
    /// %SECRET{name} stands for one of the policy's secrets.
    config_commands: Option<Lines>,
    replace: Option<Replace>,
    /// YANG edits over NETCONF.
    edits: Option<Vec<Edit>>,
    /// Instead of those four: different work for different devices, in order, all or nothing.
    steps: Option<Vec<Step>>,
    /// Must hold afterwards, or the plan is undone.
    checks: Option<Vec<Check>>,
    /// Flows that must be delivered afterwards.
    keep: Option<Vec<Flow>>,
    /// What is meant to go down. Any other lost session, link or prefix undoes the plan.
    expect_loss: Option<Vec<Loss>>,
    /// Time for the checks to become true and the network to settle.
    #[schema(default = 20, min = 0, max = 600)]
    wait_sec: u32,
    /// Time that they must then stay so.
    #[schema(default = 2, min = 0, max = 600)]
    hold_sec: u32,
}

#[derive(Deserialize, Schema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    device_names: Vec<String>,
    config_commands: Option<Lines>,
    replace: Option<Replace>,
    edits: Option<Vec<Edit>>,
}

#[derive(Deserialize, Schema)]
#[serde(deny_unknown_fields)]
pub struct Replace {
    /// A heading, or how top-level lines start. Afterwards it holds just these lines.
    section: String,
    lines: Lines,
}

#[derive(Deserialize, Serialize, Schema)]
pub struct Edit {
    path: String,
    #[schema(default = "")]
    #[serde(default)]
    value: String,
    #[schema(default = "merge")]
    #[serde(default)]
    operation: Operation,
}

#[derive(Default, Deserialize, Serialize, Schema)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    #[default]
    Merge,
    Replace,
    Delete,
}

#[derive(Deserialize, Serialize, Schema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// Default: each changed device.
    device_name: Option<String>,
    /// A show command or ping.
    command: Option<String>,
    /// Or a query_network SELECT that must give a row.
    sql: Option<String>,
    /// Or a YANG path.
    path: Option<String>,
    /// A regex that the output must match.
    include: Option<String>,
    /// One that it must not.
    exclude: Option<String>,
    /// A Genie Dq query that must find something.
    query: Option<String>,
}

#[derive(Deserialize, Serialize, Schema)]
#[serde(deny_unknown_fields)]
pub struct Flow {
    source: String,
    destination: String,
    protocol: Option<String>,
    #[schema(max = 65535)]
    port: Option<u16>,
    vrf: Option<String>,
}

#[derive(Deserialize, Serialize, Schema)]
#[serde(deny_unknown_fields)]
pub struct Loss {
    device: String,
    peer: Option<String>,
    interface: Option<String>,
    prefix: Option<String>,
}

/// Preview a change to one or many devices, changing nothing. Returns plan_id, the policy's
/// verdict, each device's diff and rollback guarantee, and the predicted impact. With `replace`
/// and a selector it is a compliance report.
#[tool(
    effect = "local", toolset = "change", agent = true, grants = ["plan", "netconf_read", "facts"],
    advice = "To change anything, call plan_change, read its diff and impact, and then apply_change.",
)]
pub fn plan_change(call: PlanChange) -> Result<Value> {
    let PlanChange { device_names, config_commands, replace, edits, steps, .. } = call;
    let device_names = device_names.unwrap_or_default();
    let (only, steps) =
        (Step { device_names, config_commands, replace, edits }, steps.unwrap_or_default());
    let safeguards = json!({
        "checks": call.checks.unwrap_or_default(),
        "checks_canary": steps.is_empty(),
        "keep": call.keep.unwrap_or_default(),
        "expect_loss": call.expect_loss.unwrap_or_default(),
        "wait_sec": call.wait_sec,
        "hold_sec": call.hold_sec,
    });
    let steps = if steps.is_empty() {
        vec![only.into_host().map_err(invalid)?]
    } else if only.device_names.is_empty() && only.work().is_empty() {
        let numbered = |(step, number): (Step, u32)| {
            step.into_host().map_err(|problem| invalid(format!("step {number}: {problem}")))
        };
        steps.into_iter().zip(1..).map(numbered).collect::<Result<_>>()?
    } else {
        return Err(invalid("with `steps`, give the devices and their work in each step"));
    };
    Ok(result(json!({"status": "completed"}), changes::plan_steps(&steps, &safeguards)?))
}

impl Step {
    fn work(self) -> Vec<Work> {
        let lines = self.config_commands.map(|lines| lines.0).filter(|lines| !lines.is_empty());
        let edits = self.edits.filter(|edits| !edits.is_empty());
        let edits = edits.map(|edits| Request::YangEdits(json!(edits).to_string()));
        let replacement = |Replace { section, lines }| Replacement { section, lines: lines.0 };
        let requests = lines.map(Request::Lines).into_iter().chain(edits).map(Work::Request);
        requests.chain(self.replace.map(replacement).map(Work::Replace)).collect()
    }

    fn into_host(mut self) -> Result<changes::Step, &'static str> {
        let devices = std::mem::take(&mut self.device_names);
        match <[Work; 1]>::try_from(self.work()) {
            _ if devices.is_empty() => Err("name at least one device in `device_names`"),
            Ok([work]) => Ok(changes::Step { devices, work }),
            Err(_) => Err("give one of `config_commands`, `replace` and `edits`"),
        }
    }
}

fn invalid(problem: impl Into<String>) -> Error {
    ErrorCode::InvalidArgument.error(problem)
}

#[derive(Deserialize, Schema)]
pub struct ApplyChange {
    plan_id: String,
    /// Then save to the startup configuration.
    #[schema(default = false)]
    save: bool,
}

/// Apply a plan, step by step. A failure, a failed check, a broken `keep` flow or an undeclared
/// loss restores every device. A stale plan is refused. Safe to repeat: you get the first outcome.
#[tool(
    effect = "destructive", toolset = "change", agent = true,
    grants = [
        "configure", "action", "show", "probe", "shell", "facts", "netconf_read", "netconf_write", "http_read",
        "http_write",
    ],
)]
pub fn apply_change(call: ApplyChange) -> Result<Value> {
    changes::apply(&call.plan_id, call.save).map(success)
}

#[derive(Deserialize, Schema)]
pub struct UndoChange {
    plan_id: String,
}

/// Take an applied plan back on all of its devices, last step first. Later edits stay.
#[tool(
    effect = "destructive", toolset = "change", agent = true,
    grants = ["configure", "netconf_read", "netconf_write", "http_read", "http_write"],
)]
pub fn undo_change(call: UndoChange) -> Result<Value> {
    let mut report = changes::undo(&call.plan_id)?;
    let results = report.get_mut("results").and_then(Value::as_array_mut).into_iter().flatten();
    for result in results.filter_map(Value::as_object_mut) {
        result.retain(|key, _| !OF_ROLLBACKS_ALONE.contains(&key.as_str()));
    }
    Ok(success(report))
}

fn success(report: Report) -> Value {
    let mut own = json!({"status": "success"});
    if has_harmed(&report) {
        own["message"] = "It is done, and the network has lost something: see `impact`.".into();
    }
    result(own, report)
}
