//! One cause of trouble.

pub use netsluice_sdk::host::facts::Severity;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Finding {
    pub kind: String,
    pub severity: Severity,
    /// The device to fix comes first.
    pub devices: Vec<String>,
    /// One sentence, with the setting and its values.
    pub message: String,
    pub evidence: Map<String, Value>,
}
