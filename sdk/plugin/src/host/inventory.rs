//! The testbed, without addresses or credentials. Grant: `inventory`.

use super::{backend, from_json};
use crate::Result;
pub use crate::bindings::imports::netsluice::plugin::inventory::DeviceInfo;

/// The devices that the caller may use, in testbed order.
pub fn devices() -> Result<Vec<DeviceInfo>> {
    Ok(backend::inventory::devices()?)
}

pub fn topology() -> Result<serde_json::Value> {
    from_json(&backend::inventory::topology()?)
}
