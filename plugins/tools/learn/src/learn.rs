use netsluice_sdk::host::scripts;
use netsluice_sdk::{Result, Schema, tool};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use crate::snapshots::Snapshots;

/// A model may send a command for every neighbour and VRF.
const TIMEOUT_SEC: u32 = 1800;

#[derive(Deserialize, Schema)]
pub struct Learn {
    device_name: String,
    /// Such as interface, ospf, bgp, routing, arp, vlan, lldp, platform, vrf, acl, isis, ntp or config.
    feature: String,
    /// Store the result under this label, for pyats_diff_learned_snapshots.
    snapshot_label: Option<String>,
}

#[derive(Deserialize, Serialize)]
struct Model {
    /// Commands that the device did not accept, whose part of the model is missing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rejected_commands: Vec<String>,
    learned: Box<RawValue>,
    /// What a model holds beside its main part, such as BGP's `table`.
    #[serde(skip_serializing_if = "Option::is_none")]
    also_learned: Option<Box<RawValue>>,
}

#[derive(Serialize)]
pub struct Learned {
    status: &'static str,
    device: String,
    feature: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    snapshot_saved: Option<String>,
    #[serde(flatten)]
    model: Model,
}

/// Learn the whole state of one feature as Genie's model, which has the same shape on every
/// platform. `learned` is empty if the feature is not in use.
#[tool(
    effect = "read", toolset = "learn", grants = ["scripts", "show", "storage"], needs = ["testbed"], select = true,
    device_argument = "device_name", failure_keys = { command = null }, memory_mib = 1024,
)]
pub fn pyats_learn_feature(call: Learn) -> Result<Learned> {
    let Learn { device_name, feature, snapshot_label } = call;
    let snapshot_saved = snapshot_label.filter(|label| !label.trim().is_empty());
    match learn(&device_name, &feature, snapshot_saved.as_deref()) {
        Ok(model) => {
            Ok(Learned { status: "completed", device: device_name, feature, snapshot_saved, model })
        }
        Err(error) => Err(error.with_detail("feature", feature)),
    }
}

fn learn(device_name: &str, feature: &str, label: Option<&str>) -> Result<Model> {
    let snapshots = Snapshots::of(device_name, feature)?;
    let arguments = json!({"device": snapshots.device});
    let model: Model = scripts::run("learn", &snapshots.feature, &arguments, TIMEOUT_SEC)?.report;
    if let Some(label) = label {
        snapshots.save(label, model.learned.get())?;
    }
    Ok(model)
}
