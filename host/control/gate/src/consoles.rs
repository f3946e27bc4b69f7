//! A console is one line. What a second session typed on it would mix with what the first does.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use netsluice_api::{ErrorCode, Result};
use parking_lot::Mutex;
use tokio::sync::{Mutex as Line, OwnedMutexGuard};

use crate::pool::Open;
use crate::{Connector, Pass, Pinned, Protocol};

/// Longer than a logout takes.
const PATIENCE: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_millis(20);

/// A session holds its console until it has logged out.
pub(crate) type HeldLine = OwnedMutexGuard<()>;

/// By device name.
#[derive(Default)]
pub(crate) struct Consoles(Mutex<HashMap<String, Arc<Line<()>>>>);

pub(crate) enum Claim<S> {
    /// The session that is on the line already.
    Idle(Open<S>),
    Free(HeldLine),
}

impl Pinned {
    /// Whether it is reached over its console, so that it can have only one session.
    pub fn has_one_line(&self) -> bool {
        self.protocol == Protocol::Cli && self.peer.entry().is_some_and(|it| it.is_on_console())
    }
}

impl Pass {
    pub(crate) async fn claim_console<C: Connector>(
        &self,
        connector: &C,
    ) -> Result<Claim<C::Session>> {
        if let Some(command) = self.entry()?.cli()?.console_command() {
            let judged = self.gate.policy().judge_console_command(&self.subject(), command);
            judged.map_err(|error| self.refuse(command, error))?;
        }
        let line = self.gate.consoles.0.lock().entry(self.name().to_owned()).or_default().clone();
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            if let Some(open) = self.idle_session(connector).await {
                return Ok(Claim::Idle(open));
            }
            if let Ok(held) = line.clone().try_lock_owned() {
                return Ok(Claim::Free(held));
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
        let message = format!("the console of {} is one line, and it is in use", self.name());
        Err(ErrorCode::DeviceBusy.error(message))
    }
}
