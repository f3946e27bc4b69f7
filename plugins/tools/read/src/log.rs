//! The operation log, as a view of the audit log.

use netsluice_sdk::host::{Device, history};
use netsluice_sdk::{Result, Schema, Tool, tool};
use serde::Deserialize;
use serde_json::{Value, json};

const DETAIL_CHARS: usize = 200;

#[derive(Deserialize, Schema)]
pub struct LogQuery {
    /// Newest entries to return; 0 is all.
    #[schema(default = 50, min = 0)]
    limit: usize,
    device_filter: Option<String>,
}

#[derive(Deserialize)]
struct Call {
    timestamp: String,
    tool: String,
    device_id: Option<String>,
    params: Value,
    status: String,
    message: Option<String>,
}

/// List your earlier tool calls and how they ended, oldest first. Use it to recall what was already tried.
#[tool(effect = "read", toolset = "read", grants = ["history"], needs = ["testbed"])]
pub fn pyats_get_operation_log(query: LogQuery) -> Result<Value> {
    let mut calls: Vec<Call> = history::recent_calls()?;
    calls.retain(|call| call.tool != <pyats_get_operation_log as Tool>::NAME);
    let total = calls.len();
    if let Some(given) = query.device_filter.as_ref().filter(|name| !name.is_empty()) {
        let name = Device::open(given).map_or_else(|_| given.clone(), |device| device.info().name);
        let is_among = |names: &Vec<Value>| names.iter().any(|it| it == &name || it == given);
        calls.retain(|call| {
            call.device_id.as_ref() == Some(&name)
                || call.params["device_names"].as_array().is_some_and(is_among)
        });
    }
    let skipped = if query.limit == 0 { 0 } else { calls.len().saturating_sub(query.limit) };
    let log: Vec<_> = calls.into_iter().skip(skipped).map(entry).collect();
    Ok(json!({
        "status": "completed",
        "total_entries": total,
        "returned": log.len(),
        "filter_device": query.device_filter,
        "log": log,
    }))
}

fn entry(call: Call) -> Value {
    let whole =
        call.params["command"].as_str().map_or_else(|| call.params.to_string(), str::to_owned);
    let detail = match whole.char_indices().nth(DETAIL_CHARS) {
        Some((end, _)) => format!("{}…", &whole[..end]),
        None => whole,
    };
    let mut entry = json!({
        "ts": format!("{}Z", call.timestamp.split('.').next().unwrap_or_default()),
        "tool": call.tool,
        "device": call.device_id,
        "detail": detail,
        "status": if call.status == "success" { "completed" } else { "error" },
    });
    if let Some(message) = call.message {
        entry["error"] = message.into();
    }
    entry
}
