//! Holds a conversation with a device's command line.
//!
//! A driver's [`SessionProfile`] describes a platform as data. A [`Session`] logs in, learns the prompt
//! and runs commands. Bytes are rendered as a terminal would show them, and each time the device
//! pauses, the line that it rests on is judged: a prompt, a pager, a question, or more to come.
//! What is certain is acted on at once; what is doubtful, only after a silence (see [`Pace`]).

mod console;
mod dialogue;
mod echo;
mod exchange;
mod keys;
mod link;
mod login;
mod prompts;
mod reply;
mod saved;
mod screen;
mod session;
mod startup;
mod transcript;

use std::time::Duration;

use netsluice_api::Result;

pub use dialogue::RunOptions;
pub use netsluice_platform::session::{Answer, ByteRegex, Mode, SessionProfile};
pub use reply::{Complaint, ComplaintKind, Reply};
pub use saved::SavedLog;
pub use session::Session;

/// The text that a terminal would show for these bytes.
pub fn render(bytes: &[u8]) -> Vec<u8> {
    screen::Screen::render(bytes)
}

/// Judges and audits each line that a session types of its own accord. It never sees a password.
pub trait SendHook: Send + Sync {
    /// `COMMAND_DENIED` makes the session do without the line where it can. Other errors end it.
    fn before_send(&self, line: &str, origin: Origin) -> Result<()>;
}

/// Why a session types a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The testbed's `command`, at a console server's prompt.
    Console,
    /// The answer to a login disclaimer.
    Login,
    /// A step towards the mode in which commands run.
    Mode,
    Setup,
    Detect,
    Logout,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub timeout: Duration,
    pub max_bytes: usize,
}

/// The silences after which a session acts on something doubtful. A usual command meets none.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// For the rest of a burst.
    pub settle: Duration,
    /// Before testing a line that looks like a prompt or a question.
    pub quiet: Duration,
    /// Before concluding that nothing more is coming. It grows on a slow link.
    pub patience: Duration,
    /// Before giving up on a device that does not even echo.
    pub stalled: Duration,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            settle: Duration::from_millis(20),
            quiet: Duration::from_millis(500),
            patience: Duration::from_secs(2),
            stalled: Duration::from_secs(60),
        }
    }
}
