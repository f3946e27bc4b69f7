//! Tells an agent when the devices that it sees are those of an old copy.

use netsluice_api::manifest::Grant;
use netsluice_api::{ErrorCode, Result};
use netsluice_gate::Caller;
use serde_json::json;

use super::with_member;
use crate::{Runtime, ToolEntry};

const KEY: &str = "stale_inventory";

impl Runtime {
    /// The note goes where it can explain something: with a list of devices, or the lack of one.
    pub(super) fn noting_stale(
        &self,
        caller: &Caller,
        tool: Option<&ToolEntry>,
        result: Result<String>,
    ) -> Result<String> {
        let is_about_devices = match &result {
            Ok(_) => tool.is_some_and(|tool| tool.rights.grants.contains(&Grant::Inventory)),
            Err(error) => error.code == ErrorCode::DeviceNotFound,
        };
        let inventory =
            (is_about_devices && caller.parent.is_none()).then(|| self.gate.inventory());
        let Some(Ok(inventory)) = inventory else { return result };
        if inventory.stale().is_empty() {
            return result;
        }
        let note = self.gate.redact_json(&json!(inventory.stale()));
        match result {
            Ok(object) => Ok(with_member(object, KEY, &note)),
            Err(error) => Err(error.with_detail(KEY, note)),
        }
    }
}
