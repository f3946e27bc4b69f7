//! The devices that a run may use.

use std::collections::BTreeMap;

use netsluice_sdk::Result;
use netsluice_sdk::host::{Device, scripts};
use serde::{Deserialize, Serialize};

use crate::invalid;

/// From each name and alias to the testbed's name.
#[derive(Clone, Deserialize, Serialize)]
pub struct Devices(BTreeMap<String, String>);

impl Devices {
    pub fn find(device_names: &[String]) -> Result<Self> {
        if device_names.is_empty() {
            return Err(invalid("device_names is empty"));
        }
        let mut names = BTreeMap::new();
        for given in device_names {
            let device = Device::open(given)?.info();
            if let Some(alias) = device.alias {
                names.entry(alias).or_insert_with(|| device.name.clone());
            }
            names.insert(device.name.clone(), device.name);
        }
        Ok(Self(names))
    }

    pub fn only(&self, name_or_alias: &str) -> Option<Self> {
        let (given, name) = self.0.get_key_value(name_or_alias)?;
        Some(Self(BTreeMap::from([(given.clone(), name.clone())])))
    }

    pub fn reserve(&self) -> Result<()> {
        scripts::reserve(&self.0.values().cloned().collect::<Vec<_>>())
    }

    pub fn resolve(&self, name_or_alias: &str) -> Result<String> {
        let outside = || invalid(format!("the device `{name_or_alias}` is not among device_names"));
        self.0.get(name_or_alias).cloned().ok_or_else(outside)
    }
}
