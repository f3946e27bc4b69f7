//! Calls on one device take turns, whatever alias, transport or process they come through.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use netsluice_api::{Error, ErrorCode, Result};
use netsluice_store::{DeviceLocks, HeldLock};
use parking_lot::Mutex;
use tokio::sync::{Mutex as Queue, OwnedMutexGuard};

use crate::{Caller, Gate, Pinned};

const PATIENCE: Duration = Duration::from_secs(330);
/// Waiting out of name order could deadlock, so it is given up early.
const PATIENCE_OUT_OF_ORDER: Duration = Duration::from_secs(5);

/// The locks that one call has taken, innermost last.
#[derive(Default)]
pub(crate) struct Holdings(Mutex<Vec<Weak<Holding>>>);

struct Holding {
    device: String,
    /// Where the holder, and the calls that it makes, queue to lock the device again.
    inner: Arc<Queue<()>>,
    shared: Option<HeldLock>,
    _turn: OwnedMutexGuard<()>,
    /// Kept alive, because a change may outlive the cancelled call that started it.
    enclosing: Option<Arc<Holding>>,
}

impl Holding {
    fn excludes_processes(&self) -> bool {
        self.shared.is_some()
            || self.enclosing.as_ref().is_some_and(|outer| outer.excludes_processes())
    }
}

/// Holds a device until it is dropped. The holder may lock the device again.
pub struct DeviceLock {
    _holding: Arc<Holding>,
}

impl Gate {
    /// Holds the devices against every other call, in any process that shares the state.
    pub async fn lock(&self, caller: &Caller, devices: &[&str]) -> Result<Vec<DeviceLock>> {
        self.locks.exclusive(caller, devices).await
    }
}

impl Pinned {
    /// Waits for the device's turn in this process. That is enough for a read. A change's watcher
    /// takes none, or two changes to neighbours would each wait for the other.
    pub async fn turn(&self) -> Result<Option<DeviceLock>> {
        match self.caller.is_watching() {
            true => Ok(None),
            false => self.gate.locks.turn(&self.caller, self.name()).await.map(Some),
        }
    }
}

pub(crate) struct Locks {
    shared: Arc<dyn DeviceLocks>,
    /// A queue lasts for as long as someone holds it or waits in it.
    queues: Mutex<HashMap<String, Weak<Queue<()>>>>,
}

impl Locks {
    pub fn new(shared: Arc<dyn DeviceLocks>) -> Self {
        Self { shared, queues: Mutex::default() }
    }

    async fn turn(&self, caller: &Caller, device: &str) -> Result<DeviceLock> {
        self.acquire(caller, device, false).await
    }

    async fn exclusive(&self, caller: &Caller, devices: &[&str]) -> Result<Vec<DeviceLock>> {
        let mut locks = Vec::new();
        for device in std::collections::BTreeSet::from_iter(devices) {
            locks.push(self.acquire(caller, device, true).await?);
        }
        Ok(locks)
    }

    fn queue(&self, device: &str) -> Arc<Queue<()>> {
        let mut queues = self.queues.lock();
        if let Some(queue) = queues.get(device).and_then(Weak::upgrade) {
            return queue;
        }
        // Only when the table would grow, so that the cost is spread over the insertions.
        if queues.len() == queues.capacity() {
            queues.retain(|_, queue| queue.strong_count() > 0);
            let kept = queues.len();
            queues.reserve(kept);
        }
        let queue = Arc::default();
        queues.insert(device.to_owned(), Arc::downgrade(&queue));
        queue
    }

    async fn acquire(
        &self,
        caller: &Caller,
        device: &str,
        across_processes: bool,
    ) -> Result<DeviceLock> {
        let held: Vec<Arc<Holding>> = caller
            .lineage()
            .flat_map(|call| {
                call.holdings.0.lock().iter().rev().filter_map(Weak::upgrade).collect::<Vec<_>>()
            })
            .collect();
        let enclosing = held.iter().find(|holding| holding.device == device).cloned();
        let out_of_order =
            enclosing.is_none() && held.iter().any(|holding| holding.device.as_str() > device);
        drop(held);

        let queue = match &enclosing {
            Some(outer) => outer.inner.clone(),
            None => self.queue(device),
        };
        let needs_shared =
            across_processes && !enclosing.as_ref().is_some_and(|outer| outer.excludes_processes());
        let wait = async {
            let turn = queue.lock_owned().await;
            let shared = if needs_shared { Some(self.shared.acquire(device).await?) } else { None };
            Ok::<_, Error>((turn, shared))
        };
        let patience = if out_of_order { PATIENCE_OUT_OF_ORDER } else { PATIENCE };
        let busy = |_| {
            ErrorCode::DeviceBusy.error(format!("{device} is held by another change or test run"))
        };
        let (turn, shared) = tokio::time::timeout(patience, wait).await.map_err(busy)??;

        let holding = Arc::new(Holding {
            device: device.to_owned(),
            inner: Arc::default(),
            shared,
            _turn: turn,
            enclosing,
        });
        let mut own = caller.holdings.0.lock();
        own.retain(|earlier| earlier.strong_count() > 0);
        own.push(Arc::downgrade(&holding));
        Ok(DeviceLock { _holding: holding })
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::task::{Context, Waker};

    use netsluice_store::{Backend, StateDir};

    use super::*;
    use crate::{Origin, Rights};

    fn caller() -> Arc<Caller> {
        Arc::new(Caller::new(Origin::local(), "p", "t", Rights::default()))
    }

    fn locks_in(folder: &std::path::Path) -> Locks {
        let state = StateDir::open(folder).unwrap();
        Locks::new(Backend::local(&state, &folder.join("db"), &folder.join("audit")).unwrap().locks)
    }

    fn must_wait(lock: impl Future) -> bool {
        pin!(lock).poll(&mut Context::from_waker(Waker::noop())).is_pending()
    }

    #[tokio::test]
    async fn a_holder_enters_again_but_its_children_take_turns() {
        let scratch = tempfile::tempdir().unwrap();
        let locks = locks_in(scratch.path());
        let parent = caller();
        let child = || parent.child("p", "t", Rights::default());
        let reservation = locks.exclusive(&parent, &["r1"]).await.unwrap();
        drop(locks.turn(&parent, "r1").await.unwrap());

        let change = locks.exclusive(&child(), &["r1"]).await.unwrap();
        assert!(must_wait(locks.turn(&child(), "r1")));
        drop(reservation);
        assert!(must_wait(locks.turn(&caller(), "r1")), "the change outlives its caller");
        assert!(!must_wait(locks.turn(&caller(), "r2")));
        drop(change);
        assert!(!must_wait(locks.turn(&caller(), "r1")));
    }

    #[tokio::test]
    async fn processes_exclude_each_other() {
        let scratch = tempfile::tempdir().unwrap();
        let process = || locks_in(scratch.path());
        let held = process().exclusive(&caller(), &["r1"]).await.unwrap();
        assert!(must_wait(process().exclusive(&caller(), &["r1"])));
        drop(held);
        assert!(!must_wait(process().exclusive(&caller(), &["r1"])));
    }
}
