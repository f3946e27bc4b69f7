//! Loads plugins and runs them in the WebAssembly sandbox.
//!
//! [`Plugins`] knows which component offers what, and runs drivers and parsers for the broker.
//! [`Runtime`] adds the services that tools import, and is the way in for every tool call.

mod bindings;
mod call;
mod imports;
mod plugins;
mod sandbox;

use std::sync::Arc;

pub use call::{Outcome, ToolListing};
use netsluice_broker::Broker;
use netsluice_gate::Gate;
pub use plugins::{
    Bundled, Manifest, ManifestError, Plugin, Plugins, Problem, Registry, ToolEntry,
};
pub use sandbox::{Mount, Sandbox};

#[derive(Clone, Debug)]
pub struct Settings {
    /// Larger results are stored and paged. 0 is no limit.
    pub max_result_bytes: usize,
    /// The toolsets that agents get; `None` is every tool that can work here.
    pub toolsets: Option<Vec<String>>,
    /// How many audit records `history` returns.
    pub history_length: usize,
}

pub struct Runtime {
    pub gate: Arc<Gate>,
    pub broker: Arc<Broker>,
    pub plugins: Arc<Plugins>,
    pub settings: Settings,
    slots: call::Slots,
}

impl Runtime {
    pub fn new(gate: Arc<Gate>, plugins: Arc<Plugins>, settings: Settings) -> Arc<Self> {
        let broker = Broker::new(gate.clone(), plugins.clone());
        Arc::new(Self { gate, broker, plugins, settings, slots: call::Slots::default() })
    }

    /// Logs out of every device.
    pub async fn shut_down(&self) {
        self.broker.close_all().await;
    }
}
