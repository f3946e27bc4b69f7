//! What both tools make of a response.

use netsluice_sdk::host::http::Response;
use netsluice_sdk::{ErrorCode, Result};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

#[derive(Serialize)]
pub struct Answer {
    status: &'static str,
    /// The request's own keys and, for a write, the change engine's.
    #[serde(flatten)]
    about: Map<String, Value>,
    status_code: u16,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    invalid_utf8_replaced: bool,
    body: Box<RawValue>,
}

impl Answer {
    pub fn new(response: Response, request: &[(&str, &str)]) -> Result<Self> {
        let invalid = |cause| ErrorCode::PluginFailed.error(format!("unexpected JSON: {cause}"));
        let change = response.change.as_deref().map(serde_json::from_str).transpose();
        let mut about: Map<String, Value> = change.map_err(invalid)?.unwrap_or_default();
        about.remove("status");
        about.extend(request.iter().map(|&(key, value)| (key.to_owned(), value.into())));
        Ok(Self {
            status: "completed",
            about,
            status_code: response.status,
            invalid_utf8_replaced: response.lossy,
            body: RawValue::from_string(response.body).map_err(invalid)?,
        })
    }
}

/// A header's or a parameter's value.
pub fn scalar(name: &str, value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(ErrorCode::InvalidArgument
            .error(format!("`{name}` must be a string, a number or a boolean"))),
    }
}
