use netsluice_sdk::host::{Device, scripts};
use netsluice_sdk::{ErrorCode, Result, Schema, tool};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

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
    let model = match from_driver(&Device::open(&snapshots.device)?, &snapshots.feature)? {
        Some(model) => model,
        None => scripts::run("learn", &snapshots.feature, &arguments, TIMEOUT_SEC)?.report,
    };
    if let Some(label) = label {
        snapshots.save(label, model.learned.get())?;
    }
    Ok(model)
}

/// The parsed output of each command that the driver names `learn_<feature>_1` and so on, if it does.
fn from_driver(device: &Device, feature: &str) -> Result<Option<Model>> {
    let commands =
        (1..).map_while(|number| device.command_for(&format!("learn_{feature}_{number}")).ok());
    let parsed =
        commands.map(|command| device.parse::<Value>(&command).map(|output| (command, output)));
    let outputs: Map<_, _> = parsed.collect::<Result<_>>()?;
    let learned =
        to_raw_value(&outputs).map_err(|cause| ErrorCode::PluginFailed.error(cause.to_string()))?;
    Ok((!outputs.is_empty()).then_some(Model {
        rejected_commands: Vec::new(),
        learned,
        also_learned: None,
    }))
}
