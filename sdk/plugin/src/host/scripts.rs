//! Test scripts, the devices that a run reserves and the files that it leaves. Grant: `scripts`.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{backend, from_json};
use crate::Result;

pub struct Outcome<T> {
    pub report: T,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `source` in a fresh instance, with this tool's grants. `timeout_sec` includes waiting.
pub fn run<T: DeserializeOwned>(
    language: &str,
    source: &str,
    arguments: &Value,
    timeout_sec: u32,
) -> Result<Outcome<T>> {
    let ran = backend::scripts::run(language, source, &arguments.to_string(), timeout_sec)?;
    Ok(Outcome { report: from_json(&ran.report)?, stdout: ran.stdout, stderr: ran.stderr })
}

/// Keeps other calls off the devices until this instance ends. Name them all in one call, which
/// takes them in an order that cannot deadlock.
pub fn reserve(devices: &[String]) -> Result<()> {
    Ok(backend::scripts::reserve(devices)?)
}

/// Returns the file's path, or nothing if the operator keeps no artifacts.
pub fn save_artifact(name: &str, contents: &[u8]) -> Result<Option<String>> {
    Ok(backend::artifacts::save(name, contents)?)
}

/// Where this call's artifacts are, if it has saved any.
pub fn artifacts_folder() -> Option<String> {
    backend::artifacts::folder()
}
