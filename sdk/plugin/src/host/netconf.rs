//! Model-driven devices. An `id` is a session's, a testbed name, or `sim://PROFILE`.

use serde_json::{Map, Value};

use super::{backend, from_json};
use crate::Result;
pub use crate::bindings::imports::netsluice::plugin::netconf::{
    CatalogInfo, Checked, ConnectOptions, Diagnosis, Edit, FoundNodes, SchemaNode, SessionInfo,
    Update, Values, Window,
};

/// The flag is false if the id already named a session. Grant: `netconf_connect`.
pub fn connect(options: &ConnectOptions) -> Result<(SessionInfo, bool)> {
    Ok(backend::netconf::connect(options)?)
}

/// Grant: `netconf_connect`.
pub fn disconnect(id: &str) -> Result<()> {
    Ok(backend::netconf::disconnect(id)?)
}

/// Grant: `netconf_read`.
pub fn sessions() -> Result<Vec<SessionInfo>> {
    Ok(backend::netconf::sessions()?)
}

/// What is known without asking the device. Grant: `netconf_read`.
pub fn describe(id: &str) -> Result<SessionInfo> {
    Ok(backend::netconf::describe(id)?)
}

/// Sends a request that selects nothing. Grant: `netconf_read`.
pub fn diagnose(id: &str) -> Result<Diagnosis> {
    Ok(backend::netconf::diagnose(id)?)
}

/// The schema nodes that a glob names. Grant: `netconf_read`.
pub fn find(id: &str, pattern: &str, window: Window) -> Result<FoundNodes> {
    Ok(backend::netconf::find(id, pattern, window)?)
}

/// Ranks schema nodes by a question in plain language. Grant: `netconf_read`.
pub fn search(id: &str, query: &str, top_k: u32) -> Result<Map<String, Value>> {
    from_json(&backend::netconf::search(id, query, top_k)?)
}

/// Configuration and state at or below a path. Grant: `netconf_read`.
pub fn read(id: &str, path: &str, window: Window) -> Result<Values> {
    Ok(backend::netconf::read(id, path, window)?)
}

/// Checks policy, path and type, and sends nothing. Grant: `netconf_write`.
pub fn check(id: &str, edit: &Edit) -> Result<Checked> {
    Ok(backend::netconf::check(id, edit)?)
}

/// Applies the edits as one change, and returns its report. Grant: `netconf_write`.
pub fn write(id: &str, edits: &[Edit]) -> Result<Map<String, Value>> {
    from_json(&backend::netconf::write(id, edits)?)
}
