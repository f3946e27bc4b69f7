//! The tools that the MCP conformance suite expects a server to have.
//!
//! A tool runs as a task if it may contact a device, so those that must be tasks ask for `show`.
#![cfg(target_arch = "wasm32")]

use std::thread::sleep;
use std::time::Duration;

use netsluice_sdk::{ErrorCode, Result, Schema, host, tool};
use serde::Deserialize;
use serde_json::{Value, json};

netsluice_sdk::export_tools!(
    failing_job,
    greet,
    protocol_error_job,
    slow_compute,
    test_error_handling,
    test_reconnection,
    test_simple_text,
    test_tool_with_progress
);

#[derive(Deserialize, Schema)]
pub struct Nothing {}

#[derive(Deserialize, Schema)]
pub struct Person {
    name: String,
}

#[derive(Deserialize, Schema)]
pub struct Job {
    seconds: u64,
    #[schema(default = "")]
    label: String,
}

/// Answer with some text.
#[tool(effect = "read")]
pub fn test_simple_text(_: Nothing) -> Result<Value> {
    Ok(json!({"text": "some text"}))
}

/// Fail.
#[tool(effect = "read")]
pub fn test_error_handling(_: Nothing) -> Result<Value> {
    Err(ErrorCode::Unsupported.error("this tool always fails"))
}

/// Report progress three times.
#[tool(effect = "read")]
pub fn test_tool_with_progress(_: Nothing) -> Result<Value> {
    for done in [0, 50, 100] {
        host::report_progress(done, Some(100), "");
        sleep(Duration::from_millis(50));
    }
    Ok(json!({}))
}

/// Answer after a moment.
#[tool(effect = "read")]
pub fn test_reconnection(_: Nothing) -> Result<Value> {
    sleep(Duration::from_millis(100));
    Ok(json!({}))
}

/// Greet someone.
#[tool(effect = "read")]
pub fn greet(person: Person) -> Result<Value> {
    Ok(json!({"greeting": format!("Hello, {}!", person.name)}))
}

/// Answer after some seconds.
#[tool(effect = "read", grants = ["show"])]
pub fn slow_compute(job: Job) -> Result<Value> {
    sleep(Duration::from_secs(job.seconds));
    Ok(json!({"label": job.label}))
}

/// Fail, as a task.
#[tool(effect = "read", grants = ["show"])]
pub fn failing_job(nothing: Nothing) -> Result<Value> {
    test_error_handling(nothing)
}

/// Crash, as a task.
#[tool(effect = "read", grants = ["show"])]
pub fn protocol_error_job(_: Nothing) -> Result<Value> {
    panic!("on purpose")
}
