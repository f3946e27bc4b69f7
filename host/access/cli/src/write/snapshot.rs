//! A running configuration as text, as a tree, and in the form that is compared.

use netsluice_api::{ErrorCode, Result};
use netsluice_config_text::{ConfigNode, ConfigTree, Dialect};

use super::console::Console;
pub(super) use crate::shown::is_stray_byte;
use crate::shown::{decode, encode, lines_of_rows, new_sections};
use netsluice_changes::{Snapshot, is_lost_connection};
use netsluice_platform::changes::ChangeProfile;

/// In a snapshot's bytes, what the further reads found comes after this. No terminal passes it on.
const FURTHER: u8 = 0;

impl Console {
    pub async fn snapshot(&mut self, profile: &ChangeProfile) -> Result<Snapshot> {
        let unsupported = || {
            ErrorCode::Unsupported
                .error(format!("the {} driver cannot change a configuration", self.driver.os))
        };
        let mut original = self.show(profile.read.as_ref().ok_or_else(unsupported)?).await?;
        for place in self.further_reads.clone() {
            let read = &profile.further_reads[place];
            let output = match self.show(&read.send).await {
                Ok(output) => output,
                Err(error) if is_lost_connection(&error) => return Err(error),
                // Not every model has the feature.
                Err(_) => continue,
            };
            let lines = lines_of_rows(read, &String::from_utf8_lossy(&output));
            original.extend([b'\n', FURTHER].iter().chain(lines.as_bytes()));
        }
        self.snapshot_of(profile, &original)
    }

    pub async fn snapshot_by(
        &mut self,
        command: &str,
        profile: &ChangeProfile,
    ) -> Result<Snapshot> {
        let original = self.show(command).await?;
        self.snapshot_of(profile, &original)
    }

    /// A configuration that no device has shown yet.
    pub fn snapshot_of_tree(
        &self,
        profile: &ChangeProfile,
        nodes: &[ConfigNode],
    ) -> Result<Snapshot> {
        self.snapshot_of(profile, &encode(&Dialect::of(&self.driver).render(nodes)))
    }

    /// `before` as it would be had it been read as `now` was. A stored checkpoint may be older than
    /// the driver's rules for comparing, or than a further read, and then says nothing of what that finds.
    pub fn as_if_read_like(&self, before: &Snapshot, now: &Snapshot) -> Result<Snapshot> {
        let further = now.original.iter().position(|byte| *byte == FURTHER);
        let further = further.filter(|_| !before.original.contains(&FURTHER));
        let original = [&before.original[..], further.map_or(&[][..], |at| &now.original[at..])];
        let mut snapshot = self.snapshot_of(&self.driver.changes, &original.concat())?;
        snapshot.device_checkpoint.clone_from(&before.device_checkpoint);
        Ok(snapshot)
    }

    fn snapshot_of(&self, profile: &ChangeProfile, original: &[u8]) -> Result<Snapshot> {
        let (mut text, dialect) = (steady_text(profile, original), Dialect::of(&self.driver));
        // Without its clock, a configuration is equal to the same one read earlier, and is stored once.
        let original = encode(&text);
        text = joined(text);
        let canonical = match ConfigTree::parse(&self.driver.commands.config, &text) {
            Ok(tree) if tree.nodes.is_empty() => {
                return Err(ErrorCode::ProtocolError
                    .error(format!("{} showed an empty configuration", self.pass.name())));
            }
            Ok(tree) if profile.retype.is_some() || !profile.lines.salted.is_empty() => {
                // Otherwise every difference would show each salted secret as changed.
                if !profile.lines.salted.is_empty() {
                    text = dialect.render(&dialect.unsalted(tree.nodes.clone()));
                }
                let is_sorted = profile.retype.is_some();
                if is_sorted {
                    dialect.render(&dialect.canonical(tree.nodes))
                } else {
                    text.clone()
                }
            }
            _ => text.clone(),
        };
        let shown = self.redact(&text.replace(is_stray_byte, "\u{fffd}"));
        Ok(Snapshot::new(original, canonical.as_bytes(), shown))
    }

    pub fn tree(&self, profile: &ChangeProfile, snapshot: &Snapshot) -> Result<ConfigTree> {
        ConfigTree::parse(
            &self.driver.commands.config,
            &joined(steady_text(profile, &snapshot.original)),
        )
        .map_err(|error| {
            ErrorCode::ProtocolError.error(format!(
                "the configuration of {} cannot be followed: {}",
                self.pass.name(),
                error.message
            ))
        })
    }
}

/// The configuration, and then the sections from further reads that it does not have itself.
fn joined(text: String) -> String {
    let Some((own, further)) = text.split_once(char::from(FURTHER)) else { return text };
    let further = new_sections(own, further.split(['\n', FURTHER.into()]), |_| true);
    own.lines().chain(further).flat_map(|line| [line, "\n"]).collect()
}

fn steady_text(profile: &ChangeProfile, original: &[u8]) -> String {
    profile.without_volatile(&decode(original))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_that_are_not_utf8_stay_distinct() {
        let text = |bytes| steady_text(&ChangeProfile::default(), bytes);
        assert_ne!(text(b"description \xfc"), text(b"description \xfd"));
        assert_eq!(encode(&text(b"\xc3\xbc \xfc")), b"\xc3\xbc \xfc\n");
    }
}
