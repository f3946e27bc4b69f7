//! The guard: what a change does to the network. Only the host calls it.

use netsluice_sdk::{Result, Schema, tool};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize, Schema)]
pub struct Call {
    question: String,
}

/// Answers the change engine's questions about the network.
#[tool(effect = "read", guard = true, grants = ["facts"], memory_mib = 2048, cpu_sec = 120)]
pub fn guard(call: Call) -> Result<Value> {
    Ok(json!({"guarded": false, "question": call.question}))
}
