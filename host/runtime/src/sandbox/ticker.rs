use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

/// The longest that a busy guest keeps a worker thread from other calls.
const TICK: Duration = Duration::from_millis(2);

/// Advances the engine's epoch, at which guests yield. It sleeps while no guest is computing.
pub(crate) struct Ticker {
    computing: Arc<AtomicUsize>,
    thread: Thread,
}

impl Ticker {
    pub fn start(engine: Engine) -> std::io::Result<Self> {
        let computing = Arc::new(AtomicUsize::new(0));
        let watched = computing.clone();
        let handle = thread::Builder::new().name("epoch".to_owned()).spawn(move || {
            loop {
                if watched.load(Ordering::SeqCst) == 0 {
                    thread::park();
                }
                thread::sleep(TICK);
                engine.increment_epoch();
            }
        })?;
        Ok(Self { computing, thread: handle.thread().clone() })
    }

    pub fn while_ticking<T>(&self, compute: impl FnOnce() -> T) -> T {
        if self.computing.fetch_add(1, Ordering::SeqCst) == 0 {
            self.thread.unpark();
        }
        let outcome = compute();
        self.computing.fetch_sub(1, Ordering::SeqCst);
        outcome
    }
}
