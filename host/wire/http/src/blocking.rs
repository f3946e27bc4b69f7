//! Waiting without holding up other requests.

use tokio::runtime::{Handle, RuntimeFlavor};

/// Runs what may block. On a runtime's worker, the other tasks move to another thread first.
pub fn off_runtime<T>(wait: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(wait),
        _ => wait(),
    }
}
