//! The limit on how many devices one call of an agent may change, through however many tools.

use std::collections::HashSet;
use std::sync::{Arc, Weak};

use netsluice_api::{ErrorCode, Result};
use netsluice_gate::{Caller, Gate, Pinned};
use parking_lot::Mutex;

#[derive(Default)]
pub(crate) struct BlastRadius(Mutex<Vec<Touched>>);

/// The devices that one running call has written to, and the least of their limits.
struct Touched {
    call: Weak<Caller>,
    devices: HashSet<String>,
    limit: usize,
}

impl BlastRadius {
    /// Adds a device to those of the outermost call, unless that would make too many.
    pub fn extend(&self, device: &Pinned, max_devices: usize) -> Result<()> {
        let caller = device.caller();
        let root = std::iter::successors(Some(caller), |caller| caller.parent.as_ref()).last();
        let call = Arc::downgrade(root.unwrap_or(caller));
        let mut calls = self.0.lock();
        calls.retain(|touched| touched.call.strong_count() > 0);
        let index =
            calls.iter().position(|touched| touched.call.ptr_eq(&call)).unwrap_or_else(|| {
                calls.push(Touched { call, devices: HashSet::new(), limit: usize::MAX });
                calls.len() - 1
            });
        let touched = &mut calls[index];
        let limit = touched.limit.min(max_devices);
        let count = touched.devices.len() + usize::from(!touched.devices.contains(device.name()));
        check_count(device.gate(), caller, count, limit)?;
        touched.limit = limit;
        touched.devices.insert(device.name().to_owned());
        Ok(())
    }
}

pub(crate) fn too_many(count: usize, limit: usize) -> Option<String> {
    (count > limit).then(|| format!(
        "one call may change at most {limit} devices (changes.max_devices), and this would change {count}"
    ))
}

pub(crate) fn check_count(gate: &Gate, caller: &Caller, count: usize, limit: usize) -> Result<()> {
    let Some(message) = too_many(count, limit) else { return Ok(()) };
    Err(gate.refuse(
        caller,
        None,
        &format!("a change to {count} devices"),
        ErrorCode::LimitExceeded.error(message),
    ))
}
