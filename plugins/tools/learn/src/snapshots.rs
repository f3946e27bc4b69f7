//! Learned states, stored under a device, a feature and a label.

use netsluice_sdk::host::{Device, storage};
use netsluice_sdk::{ErrorCode, Result};
use serde_json::{Value, json};

const MAX_LISTED_LABELS: usize = 20;

/// The snapshots of one feature of one device, whatever alias it goes by.
pub struct Snapshots {
    pub device: String,
    pub feature: String,
}

impl Snapshots {
    pub fn of(device_name: &str, feature: &str) -> Result<Self> {
        let device = Device::open(device_name)?.info().name;
        Ok(Self { device, feature: feature.trim().to_lowercase() })
    }

    pub fn save(&self, label: &str, learned: &str) -> Result<()> {
        storage::put(&(self.prefix() + label), learned)
    }

    pub fn load(&self, label: &str) -> Result<Value> {
        let Some(stored) = storage::get(&(self.prefix() + label))? else {
            let message = format!("{} of {} has no snapshot `{label}`", self.feature, self.device);
            return Err(ErrorCode::NotFound.error(message).with_hint(self.choices()?));
        };
        serde_json::from_str(&stored).map_err(|cause| {
            ErrorCode::StorageFailed.error(format!("the snapshot `{label}` is damaged: {cause}"))
        })
    }

    fn choices(&self) -> Result<String> {
        let prefix = self.prefix();
        let keys = storage::keys(&prefix)?;
        let labels: Vec<_> = keys
            .iter()
            .filter_map(|key| key.strip_prefix(&prefix))
            .take(MAX_LISTED_LABELS)
            .collect();
        Ok(match labels.as_slice() {
            [] => "Learn the feature with a snapshot_label first.".to_owned(),
            _ => format!("Its labels include: {}.", labels.join(", ")),
        })
    }

    /// JSON, so that no name can pass for another by holding a separator.
    fn prefix(&self) -> String {
        json!([self.device, self.feature]).to_string()
    }
}
