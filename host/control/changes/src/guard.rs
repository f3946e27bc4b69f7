//! What the engine asks of whoever judges a change by its effect on the network.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use netsluice_api::{Error, Result};
use netsluice_gate::{Caller, ChangePass};
use netsluice_policy::Flow;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Alteration;

#[async_trait]
pub trait Guard: Send + Sync {
    /// Refuses flows and expected losses that are mistaken, before any change depends on them.
    async fn validate(&self, caller: &Arc<Caller>, watch: &Watch) -> Result<()>;

    /// A preview's `impact`.
    async fn predict(&self, caller: &Arc<Caller>, watch: &Watch) -> Value;

    /// Refuses alterations to what carries the host's own connection to the device. Otherwise it
    /// gives a warning if it could not tell.
    async fn check_management(&self, pass: &ChangePass, device: &Altered)
    -> Result<Option<String>>;

    /// Reads the network before anything is sent. An error refuses the change.
    async fn baseline(&self, caller: &Arc<Caller>, watch: &Watch) -> Result<Baseline>;

    /// Reads it again once it has settled, while the change can still be undone.
    async fn compare(&self, caller: &Arc<Caller>, watch: &Watch, baseline: Baseline) -> Impact;
}

/// A change, and what it must not cost.
#[derive(Clone, Debug, Serialize)]
pub struct Watch {
    pub devices: Vec<Altered>,
    pub losses: Losses,
    /// The plan's flows and the policy's. Breaking one is harm, whatever `losses` says.
    pub keep: Vec<Flow>,
    pub policy_keep: Vec<Flow>,
    pub expect_loss: Vec<Loss>,
    /// How long the network may take to settle, and how long it must then stay so.
    pub wait_sec: u32,
    pub hold_sec: u32,
    /// A direct write has no way to declare a loss.
    pub is_plan: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Altered {
    pub device: String,
    /// `None` if they cannot be told.
    pub alterations: Option<Vec<Alteration>>,
}

/// What follows from a loss that was not declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Losses {
    Ignored,
    Reported,
    Undone,
}

/// A session, link or prefix that a change is meant to take down.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Loss {
    pub device: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interface: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefix: Option<String>,
}

pub struct Baseline {
    /// The guard's own, which the engine hands back unread.
    pub state: Value,
    /// The longest that `compare` will take. The devices' timers allow for it.
    pub longest: Duration,
}

pub struct Impact {
    /// The result's `impact`.
    pub report: Value,
    /// Why the change must be undone.
    pub harm: Option<Error>,
}

impl Altered {
    /// Whether the change to this device is known to alter neither forwarding nor any session.
    pub fn is_inert(&self) -> bool {
        self.alterations.as_ref().is_some_and(|all| all.iter().all(Alteration::is_inert))
    }
}
