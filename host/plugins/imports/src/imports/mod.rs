//! The host's side of each WIT interface. They translate; the gate decides.

mod artifacts;
mod bulk;
mod changes;
mod cli;
mod facts;
mod http;
mod inventory;
mod netconf;
mod query;
mod scripts;
mod services;
mod side_by_side;
mod steps;

use std::sync::Arc;

pub(crate) use bulk::{Pieces, Relayed};
pub use cli::DeviceHandle;
pub use facts::SnapshotHandle;
use netsluice_api::manifest::Grant;
use netsluice_api::{ErrorCode, Result};
use netsluice_gate::Caller;
pub(crate) use scripts::run_in;

use crate::bindings::wit;
use crate::call::unparsed::Unparsed;
use crate::guest::Guest;
use crate::{Runtime, ToolEntry};

/// The outer error stops the guest. The inner one is the guest's to handle.
pub(crate) type Reply<T> = wasmtime::Result<Result<T, wit::types::Error>>;

/// A tool's or script's way to the host.
#[derive(Clone)]
pub struct Access {
    pub runtime: Arc<Runtime>,
    pub caller: Arc<Caller>,
    pub tool: Arc<ToolEntry>,
    /// A filter or another tool takes the result, so it must not be shortened to fit an agent.
    pub wants_whole: bool,
    /// Shared by an agent's call and all that it leads to.
    pub unparsed: Arc<Unparsed>,
}

impl Access {
    /// For services that touch no device. Those that do are admitted by the gate.
    pub fn require(&self, grant: Grant) -> Result<()> {
        self.runtime.gate.require(&self.caller, grant)
    }
}

impl Guest {
    pub(crate) fn access(&self) -> Result<Access> {
        self.access.clone().ok_or_else(|| {
            self.trespassed.store(true, std::sync::atomic::Ordering::Relaxed);
            ErrorCode::GrantDenied.error("drivers and parsers cannot call the host")
        })
    }

    /// Runs one import's work with the guest's access.
    pub(crate) fn serve<T, F>(
        &self,
        work: impl FnOnce(Access) -> F,
    ) -> impl Future<Output = Reply<T>>
    where
        F: Future<Output = Result<T>>,
    {
        let work = self.access().map(work);
        async { Ok(async { work?.await }.await.map_err(Into::into)) }
    }
}

impl wit::types::Host for Guest {}
