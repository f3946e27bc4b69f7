//! The change engine. Each function returns the keys of a result; a failure's details say what
//! became of the device.

use serde_json::{Map, Value};

use super::{backend, from_json};
use crate::Result;
pub use crate::bindings::imports::netsluice::plugin::changes::{
    Check, Proposal, Replacement, Request, Step, Work,
};

pub type Report = Map<String, Value>;

/// [`roll_back`] chooses only among rollback points, unless given a checkpoint. Grant: `configure`.
pub fn configure(device: &str, lines: &[String], rollback_point: bool) -> Result<Report> {
    from_json(&backend::changes::configure(device, lines, rollback_point)?)
}

/// Grants: `configure`, and the one that the change needed.
pub fn roll_back(device: &str, checkpoint: Option<&str>) -> Result<Report> {
    from_json(&backend::changes::roll_back(device, checkpoint)?)
}

/// Runs commands of which some cannot be undone, all judged before the first is sent.
/// Grants: `action` and that of each read; `plan` for a dry run, which sends nothing.
pub fn execute(device: &str, commands: &[String], dry_run: bool) -> Result<Report> {
    from_json(&backend::changes::execute(device, commands, dry_run)?)
}

/// Copies the running configuration to startup, if the policy allows saving. Grant: `configure`.
pub fn save(device: &str) -> Result<Report> {
    from_json(&backend::changes::save(device)?)
}

/// Fails if one call may not change so many devices. Grant: `configure`.
pub fn check_size(devices: &[String]) -> Result<()> {
    Ok(backend::changes::check_size(devices)?)
}

/// Grant: `plan`.
pub fn plan(proposal: &Proposal) -> Result<Report> {
    from_json(&backend::changes::plan(proposal)?)
}

/// `safeguards` has `checks`, `wait_sec`, `hold_sec`, `keep` and `expect_loss`, as `plan_change`
/// takes them. With `checks_canary`, the first device must pass its own checks before another is
/// changed. Grant: `plan`.
pub fn plan_steps(steps: &[Step], safeguards: &Value) -> Result<Report> {
    from_json(&backend::changes::plan_steps(steps, &safeguards.to_string())?)
}

/// Grants: the one that the change needs, and those of its checks.
pub fn apply(plan_id: &str, save: bool) -> Result<Report> {
    from_json(&backend::changes::apply(plan_id, save)?)
}

/// Takes an applied plan back. Grants: `configure`, and the one that the change needed.
pub fn undo(plan_id: &str) -> Result<Report> {
    from_json(&backend::changes::undo(plan_id)?)
}
