//! How a job ended. These types become JSON only when they leave the engine.

use netsluice_api::Error;
use netsluice_policy::Rollback;
use serde::Serialize;
use serde_json::{Map, Value, json};

pub type JsonObject = Map<String, Value>;

/// What became of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Applied,
    /// The running configuration was never touched.
    Unchanged,
    /// The change was taken back, and a new reading shows that.
    Restored,
    PartlyRestored,
    /// The device could not be read afterwards.
    Unknown,
    /// An action failed, and may have had effects that nothing can take back.
    NotUndone,
    /// Recovery found changes that may be someone else's, and did not touch the device.
    LeftAlone,
}

/// A job that succeeded on one device. It holds nothing secret.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub device: String,
    #[serde(flatten)]
    pub facts: Facts,
    pub outcome: Outcome,
    pub guarantee: Rollback,
    #[serde(flatten)]
    pub effect: Option<Effect>,
    /// What a direct write did to the network. A plan has one for all of its devices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub impact: Option<Value>,
    /// This is the report of an earlier call that asked for the same.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub repeated: bool,
}

/// What a job did to a configuration. An action has none.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Effect {
    Change {
        changed: bool,
        checkpoint_id: String,
        rollback_point: bool,
        diff: String,
    },
    Rollback {
        changed: bool,
        checkpoint_id: String,
        checkpoint_lines: usize,
        diff: String,
        earlier_checkpoints: Vec<EarlierCheckpoint>,
        /// The diff from the checkpoint that other people's edits still make.
        #[serde(skip_serializing_if = "Option::is_none")]
        kept: Option<String>,
    },
}

#[derive(Clone, Debug, Serialize)]
pub struct EarlierCheckpoint {
    pub checkpoint_id: String,
    pub time: String,
}

/// What a target has to say about its work, redacted, whether or not that succeeded.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Facts {
    /// The lines that the device accepted, for a request that has lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commands_applied: Option<Vec<String>>,
    /// The lines whose effect no reading shows, so that they are neither applied nor undone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unverified: Vec<String>,
    /// Other people's edits that went when the change was taken back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overwritten: Vec<String>,
    /// The lines that came back, but not in their old order among those of their kind.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reordered: Vec<String>,
    /// Keys that only this protocol has. The engine passes them on unread.
    #[serde(flatten)]
    pub own: JsonObject,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff_source: Option<DiffSource>,
}

/// Who worked out the diff of a preview.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DiffSource {
    Device,
    Predicted,
}

/// A job that did not succeed.
#[derive(Clone, Debug)]
pub struct Failure {
    pub error: Error,
    /// `None` if the job ended before anything of it could have been sent.
    pub outcome: Option<Outcome>,
}

impl Failure {
    pub(crate) fn new(outcome: Outcome, error: Error) -> Self {
        Self { error, outcome: Some(outcome) }
    }

    /// Adds the keys of an object to what the caller is told.
    pub(crate) fn with(mut self, details: impl Serialize) -> Self {
        self.error.details.extend(to_object(details));
        self
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, outcome: None }
    }
}

impl From<netsluice_store::StoreError> for Failure {
    fn from(error: netsluice_store::StoreError) -> Self {
        Error::from(error).into()
    }
}

impl From<Failure> for Error {
    fn from(Failure { error, outcome }: Failure) -> Self {
        match outcome {
            Some(outcome) => error.with_detail("outcome", json!(outcome)),
            None => error,
        }
    }
}

/// The keys of something that serialises as an object.
pub fn to_object(object: impl Serialize) -> JsonObject {
    match serde_json::to_value(object) {
        Ok(Value::Object(keys)) => keys,
        _ => JsonObject::new(),
    }
}
