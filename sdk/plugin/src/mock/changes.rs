//! A change engine that accepts lines for any mock device and counts them as sent. It has no
//! checkpoints and no plans.

use serde_json::json;

use super::STATE;
use super::backend::cli::Device;
use crate::ErrorCode;
use crate::bindings::imports::netsluice::plugin::types::Error;
use crate::host::changes::{Proposal, Step};

fn send(device: &str, lines: &[String]) -> Result<(), Error> {
    Device::open(device)?;
    let sent = lines.iter().map(|line| (device.to_owned(), line.clone()));
    STATE.with_borrow_mut(|state| state.sent.extend(sent));
    Ok(())
}

fn unsupported() -> Result<String, Error> {
    Err(ErrorCode::Unsupported.error("the mock host has no checkpoints and no plans").into())
}

pub fn configure(device: &str, lines: &[String], _: bool) -> Result<String, Error> {
    send(device, lines)?;
    Ok(json!({"device": device, "outcome": "applied", "commands_applied": lines}).to_string())
}

pub fn execute(device: &str, commands: &[String], dry_run: bool) -> Result<String, Error> {
    let run = if dry_run { &[] } else { commands };
    send(device, run)?;
    let run: Vec<_> = run.iter().map(|command| json!({"command": command, "output": ""})).collect();
    Ok(json!({"device": device, "request": commands, "commands_run": run}).to_string())
}

pub fn check_size(_: &[String]) -> Result<(), Error> {
    Ok(())
}

pub fn roll_back(_: &str, _: Option<&str>) -> Result<String, Error> {
    unsupported()
}

pub fn save(_: &str) -> Result<String, Error> {
    unsupported()
}

pub fn plan(_: &Proposal) -> Result<String, Error> {
    unsupported()
}

pub fn apply(_: &str, _: bool) -> Result<String, Error> {
    unsupported()
}

pub fn plan_steps(_: &[Step], _: &str) -> Result<String, Error> {
    unsupported()
}

pub fn undo(_: &str) -> Result<String, Error> {
    unsupported()
}
