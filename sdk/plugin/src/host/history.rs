//! The caller's own audit records of finished tool calls. Grant: `history`.

use super::{backend, from_json};
use crate::Result;

/// Oldest first.
pub fn recent_calls<T: serde::de::DeserializeOwned>() -> Result<Vec<T>> {
    backend::history::recent_calls()?.iter().map(|record| from_json(record)).collect()
}
