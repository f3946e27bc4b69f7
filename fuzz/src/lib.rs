//! What several targets share.

use std::sync::LazyLock;

pub use netsluice_platform::Driver;
use netsluice_platform::bundled_platforms;
use netsluice_policy::Subject;
use tokio::runtime::{Builder, Runtime};

pub const DEVICE: Subject = Subject::new("r1", "");

/// The bundled drivers, by name.
pub static DRIVERS: LazyLock<Vec<(&str, Driver)>> =
    LazyLock::new(|| bundled_platforms().map(|os| (os, Driver::bundled(os).unwrap())).collect());

/// Runs a future on a clock that skips every wait.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        Builder::new_current_thread().enable_time().start_paused(true).build().unwrap()
    });
    RUNTIME.block_on(future)
}

/// The text as Notepad saves it, unless that would be another text.
pub fn saved_on_windows(text: &str) -> Option<String> {
    (!text.contains(['\r', '\u{feff}'])).then(|| format!("\u{feff}{}", text.replace('\n', "\r\n")))
}

/// Whether a device would take `word` for `keyword`, given that it needs `shortest` letters.
pub fn abbreviates(word: &str, keyword: &str, shortest: usize) -> bool {
    word.len() >= shortest && keyword.starts_with(&word.to_ascii_lowercase())
}
