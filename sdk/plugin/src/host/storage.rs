//! Values that outlast the process, private to one plugin and one caller. Grant: `storage`.

use super::backend;
use crate::Result;

pub fn put(key: &str, value: &str) -> Result<()> {
    Ok(backend::storage::put(key, value)?)
}

pub fn get(key: &str) -> Result<Option<String>> {
    Ok(backend::storage::get(key)?)
}

/// Sorted.
pub fn keys(prefix: &str) -> Result<Vec<String>> {
    Ok(backend::storage::keys(prefix)?)
}
