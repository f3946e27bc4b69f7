use netsluice_policy::Flow;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Checks, Loss};

/// A request, and how to carry it out.
#[derive(Clone, Deserialize, Serialize)]
pub struct Order {
    /// The name under which its [`Writer`](crate::Writer) is registered.
    #[serde(rename = "transport")]
    pub writer: String,
    pub request: Value,
    pub checks: Checks,
    /// A rollback that names no checkpoint may choose this change.
    pub rollback_point: bool,
    /// The request saves the running configuration.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub saves: bool,
    /// The request says how the device should be, and not what to send. It is never judged, stored
    /// or sent: the one that [`Write::resolve`](crate::Write::resolve) makes of it is.
    #[serde(skip)]
    pub is_intent: bool,
}

impl Order {
    pub fn new(writer: &str, request: Value) -> Self {
        Self {
            writer: writer.to_owned(),
            request,
            checks: Checks::default(),
            rollback_point: true,
            saves: false,
            is_intent: false,
        }
    }
}

/// One order for some devices. The first is changed before the others.
pub struct Step {
    /// Its place among the steps as they were given, from 1.
    pub number: usize,
    pub devices: Vec<String>,
    pub order: Order,
}

/// What must be true after the last step for a change to be kept.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Safeguards {
    #[serde(flatten)]
    pub checks: Checks,
    /// The first device must also pass its own checks before another is changed.
    #[serde(default)]
    pub checks_canary: bool,
    #[serde(default)]
    pub keep: Vec<Flow>,
    #[serde(default)]
    pub expect_loss: Vec<Loss>,
}

impl From<Checks> for Safeguards {
    fn from(checks: Checks) -> Self {
        Self { checks, checks_canary: true, ..Self::default() }
    }
}
