//! What an agent may do: the policy file, and the guards that apply it.
//!
//! Three things decide whether a line reaches a device. The *baseline* (`baseline.toml`) is the deny lists that hold under every driver.
//! A driver's [`Grammar`] says how its platform reads a line, and can only refuse more. The operator's [`Policy`]
//! allows what is not a plain read. Every guard is a pure function of those three and of the text.

mod baseline;
mod config;
mod connect;
mod driver_lines;
mod file;
mod http;
mod names;
mod pattern;
mod plugins;
mod read;
mod rules;
mod secrets;

pub use file::{Policy, PolicyError};
pub use http::http_path;
pub use names::NameGlobs;
pub use netsluice_platform::Grammar;
pub use pattern::wildcard;
pub use plugins::{Access, PluginGrants};
pub use read::{Class, Command, Filters};
pub use rules::{Approval, Bounds, Changes, Flow, Guarding, Rollback, SetPolicy, Subject};
pub use secrets::{Secret, misplaced_marker};

use netsluice_api::{Error, ErrorCode, Result};
use netsluice_platform::words::unquoted;

/// The longest line that any guard reads, in bytes.
const MAX_LINE: usize = 4096;

fn denied(message: impl Into<String>) -> Error {
    ErrorCode::CommandDenied.error(message)
}

/// Refuses what a terminal would take for a key press, and what would hide from a person who reads the line.
fn check_printable(line: &str) -> Result<()> {
    if line.len() > MAX_LINE {
        return Err(
            ErrorCode::LimitExceeded.error(format!("a line may have at most {MAX_LINE} bytes"))
        );
    }
    match line.chars().find(|&c| c.is_control() || is_invisible(c)) {
        None => Ok(()),
        Some('\n' | '\r') => Err(denied("a line break would start a second command")
            .with_hint("Send one command at a time.")),
        Some(c) => {
            Err(denied(format!("the line holds the control character U+{:04X}", u32::from(c)))
                .with_hint("Remove the character."))
        }
    }
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}
