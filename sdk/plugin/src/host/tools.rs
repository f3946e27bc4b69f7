//! Other tools, named in the caller's `calls`. They get no grant that the caller lacks.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{backend, from_json};
use crate::bindings::imports::netsluice::plugin::tools::ToolCall;
use crate::{ErrorCode, Result};

pub fn call<T: DeserializeOwned>(name: &str, arguments: Value) -> Result<T> {
    call_each(name, [arguments])
        .pop()
        .unwrap_or_else(|| Err(ErrorCode::PluginFailed.error("no result")))
}

/// Calls one tool once for each set of arguments, side by side. Results keep their order.
pub fn call_each<T: DeserializeOwned>(
    name: &str,
    arguments: impl IntoIterator<Item = Value>,
) -> Vec<Result<T>> {
    call_all(arguments.into_iter().map(|arguments| (name, arguments)))
}

/// Makes the calls side by side. Results keep their order.
pub fn call_all<'a, T: DeserializeOwned>(
    calls: impl IntoIterator<Item = (&'a str, Value)>,
) -> Vec<Result<T>> {
    let calls: Vec<_> = calls
        .into_iter()
        .map(|(name, arguments)| ToolCall {
            name: name.to_owned(),
            arguments: arguments.to_string(),
        })
        .collect();
    backend::tools::call(&calls).into_iter().map(|result| from_json(&result?)).collect()
}
