//! What several targets share.

use std::sync::{Arc, LazyLock};

use netsluice_policy::{Grammar, Subject};
use netsluice_redact::SecretRules;
use netsluice_terminal::Profile;
use serde::Deserialize;
use tokio::runtime::{Builder, Runtime};

pub const DEVICE: Subject = Subject { name: "r1", os: "", role: None };

#[derive(Deserialize)]
pub struct Driver {
    pub session: Arc<Profile>,
    pub commands: Grammar,
    pub secrets: SecretRules,
}

/// The bundled drivers, by name.
pub static DRIVERS: LazyLock<[(&str, Driver); 11]> = LazyLock::new(|| {
    ["asa", "eos", "frr", "generic", "ios", "iosxr", "junos", "linux", "nxos", "panos", "windows"]
        .map(|os| (os, load(os)))
});

fn load(os: &str) -> Driver {
    let read = |(folder, file)| {
        let drivers = concat!(env!("CARGO_MANIFEST_DIR"), "/../plugins/drivers");
        std::fs::read_to_string(format!("{drivers}/{folder}/{file}.toml")).unwrap()
    };
    toml::from_str(&[(os, "session"), ("common", "session"), (os, "commands")].map(read).concat())
        .unwrap()
}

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
