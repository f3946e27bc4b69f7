//! Idle sessions, for any protocol.

use std::collections::HashMap;
use std::sync::{Arc, Once, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio_util::task::TaskTracker;

use crate::consoles::HeldLine;
use crate::descriptors::Place;
use crate::{Gate, Peer, SessionLog};

const SWEEP_INTERVAL: Duration = Duration::from_secs(1);
const LOGOUT_TIMEOUT: Duration = Duration::from_secs(2);

/// A connection that can be kept for later calls.
pub trait Session: Send + Sized + 'static {
    /// Whether it can be sent on, as far as is known without asking the peer.
    fn is_usable(&self) -> bool;

    /// Whether another call can have it. One that cannot is cut off without a word.
    fn is_reusable(&self) -> bool {
        self.is_usable()
    }

    /// False for a protocol that sends its password with each request instead.
    fn has_logged_in(&self) -> bool {
        true
    }

    /// Whether it still works after being idle for this long.
    fn wake(&mut self, _idle: Duration) -> impl Future<Output = bool> + Send {
        async { true }
    }

    fn close(self, log: SessionLog) -> impl Future<Output = ()> + Send;
}

/// Keeps at most one session under each key. Calls on a device take turns, and a change's verifying
/// connection is the only other, so a device never has more than two of a pool's sessions in use.
pub struct Pool<S> {
    gate: Arc<Gate>,
    lifetime: Duration,
    capacity: usize,
    idle: Mutex<HashMap<String, Idle<S>>>,
    sweeper: Once,
    logouts: TaskTracker,
}

/// A session, with the peer at its other end.
pub(crate) struct Open<S> {
    pub session: S,
    pub peer: Arc<Peer>,
    pub place: Place,
    pub line: Option<HeldLine>,
}

struct Idle<S> {
    open: Open<S>,
    since: Instant,
}

impl<S: Session> Pool<S> {
    /// Sessions are kept for `lifetime`, and no more than `capacity` of them.
    pub fn new(gate: Arc<Gate>, lifetime: Duration, capacity: usize) -> Arc<Self> {
        let (idle, sweeper, logouts) = (Mutex::default(), Once::new(), TaskTracker::new());
        Arc::new(Self { gate, lifetime, capacity, idle, sweeper, logouts })
    }

    pub fn idle_sessions(&self) -> usize {
        self.idle.lock().len()
    }

    /// Whether the idle session under this key is known to be dead.
    pub fn has_lost(&self, key: &str) -> bool {
        self.idle.lock().get(key).is_some_and(|idle| !idle.open.session.is_usable())
    }

    /// Logs out of the idle session under this key, if there is one.
    pub async fn close(&self, key: &str) {
        let idle = self.idle.lock().remove(key);
        if let Some(idle) = idle {
            self.closing(idle.open).await;
        }
    }

    /// Logs out of every idle session.
    pub async fn close_all(&self) {
        self.idle.lock().drain().for_each(|(_, idle)| self.log_out(idle.open));
        self.logouts.close();
        self.logouts.wait().await;
    }

    pub(crate) async fn take(
        &self,
        key: &str,
        fits: impl FnOnce(&Open<S>) -> bool,
    ) -> Option<Open<S>> {
        let Idle { mut open, since } = self.idle.lock().remove(key)?;
        if !fits(&open) {
            self.log_out(open);
            return None;
        }
        (open.session.wake(since.elapsed()).await && open.session.is_usable()).then_some(open)
    }

    pub(crate) fn put(self: &Arc<Self>, key: String, mut open: Open<S>) {
        self.sweeper.call_once(|| drop(tokio::spawn(sweep(Arc::downgrade(self)))));
        let mut idle = self.idle.lock();
        if self.lifetime.is_zero()
            || idle.len() >= self.capacity
            || !self.gate.descriptors.keep(&mut open.place)
        {
            self.log_out(open);
        } else if let Some(older) = idle.insert(key, Idle { open, since: Instant::now() }) {
            self.log_out(older.open);
        }
    }

    pub(crate) fn log_out(&self, open: Open<S>) {
        self.logouts.spawn(self.closing(open));
    }

    pub(crate) fn closing(&self, open: Open<S>) -> impl Future<Output = ()> + Send + use<S> {
        let Open { session, peer, place, line } = open;
        let closing = Box::pin(session.close(SessionLog::new(&self.gate, None, peer.name())));
        async move {
            let _ = tokio::time::timeout(LOGOUT_TIMEOUT, closing).await;
            drop((place, line));
        }
    }
}

async fn sweep<S: Session>(pool: Weak<Pool<S>>) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        let Some(pool) = pool.upgrade() else { return };
        let mut idle = pool.idle.lock();
        let expired = idle.extract_if(|_, idle| idle.since.elapsed() >= pool.lifetime);
        expired.for_each(|(_, idle)| pool.log_out(idle.open));
    }
}
