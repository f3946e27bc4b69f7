//! The `[backup]` table of a driver. `docs/backup.md` describes it for driver authors.

use serde::Deserialize;

use crate::{ByteRegex, Driver, TextRegex};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BackupProfile {
    /// Terminal settings for the read, after which the session is not used again.
    pub setup: Vec<String>,
    /// Shows the configuration in a form that can be loaded, if `changes.read` does not.
    pub read: Option<String>,
    /// How the whole output ends, if `session.endings` does not say.
    pub last_line: Option<ByteRegex>,
    /// What it matches is the configuration, and the rest of the output a wrapping.
    pub extract: Option<TextRegex>,
    /// What the device shows in place of something that the account may not see.
    pub withheld: Vec<TextRegex>,
    /// Lines at the start that `changes.volatile` drops, but that the device needs to load the file.
    pub header: Vec<TextRegex>,
    /// Headings from further reads that every device has, and that cannot be configured.
    pub built_in: Vec<TextRegex>,
    pub format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Text,
    Xml,
}

impl Driver {
    /// The command that shows its whole configuration. A host has none.
    pub fn backup_command(&self) -> Option<&str> {
        let own = self.backup.read.as_deref().or(self.changes.read.as_deref());
        own.or(self.commands.named("running_config"))
    }
}
