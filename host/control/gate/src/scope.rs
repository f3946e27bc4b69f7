//! The devices that a token or a plugin may use.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use netsluice_api::Result;
use netsluice_policy::NameGlobs;

use crate::Gate;
use crate::selectors::Selector;

/// A scope is asked about every device of a call, which has usually just looked at the inventory's files.
const MAX_INVENTORY_AGE: Duration = Duration::from_secs(1);

/// Names, and conditions on what the inventory says. One entry that matches is enough.
#[derive(Clone, Debug)]
pub struct DeviceScope {
    names: NameGlobs,
    selectors: Arc<[Selector]>,
    gate: Weak<Gate>,
}

impl DeviceScope {
    /// Globs for names.
    pub fn new(patterns: &[String]) -> Result<Self> {
        Ok(Self { names: NameGlobs::new(patterns)?, selectors: Arc::new([]), gate: Weak::new() })
    }

    /// An entry may also hold conditions, such as `site=ams,role=edge`. They follow the gate's inventory as it changes.
    pub fn selecting(entries: &[String], gate: Weak<Gate>) -> Result<Self> {
        let (selectors, names): (Vec<_>, Vec<_>) =
            entries.iter().cloned().partition(|entry| entry.contains('='));
        let selectors = selectors.iter().map(|it| Selector::parse(it)).collect::<Result<_>>()?;
        Ok(Self { selectors, gate, ..Self::new(&names)? })
    }

    pub fn matches(&self, name: &str) -> bool {
        self.names.matches(name)
            || !self.selectors.is_empty() && self.selects(name).unwrap_or(false)
    }

    fn selects(&self, name: &str) -> Option<bool> {
        let now = Instant::now();
        let recently = now.checked_sub(MAX_INVENTORY_AGE).unwrap_or(now);
        let inventory = self.gate.upgrade()?.inventory_as_of(recently).ok()?;
        let device = inventory.named(name)?;
        // Never a detected os, or a device could talk its way into a scope.
        Some(self.selectors.iter().any(|it| it.matches(device, device.os.as_deref())))
    }
}
