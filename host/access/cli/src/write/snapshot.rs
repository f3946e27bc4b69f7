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

pub(super) struct Parsed {
    pub nodes: Vec<ConfigNode>,
    text: String,
}

impl Console {
    pub async fn snapshot(&mut self, profile: &ChangeProfile) -> Result<Snapshot> {
        let original = self.show_all(profile).await?;
        self.snapshot_of(profile, &original)
    }

    /// The running configuration, and what the further reads find.
    async fn show_all(&mut self, profile: &ChangeProfile) -> Result<Vec<u8>> {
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
        Ok(original)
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
        let text = steady_text(profile, original);
        // Without its clock, a configuration is equal to the same one read earlier, and is stored once.
        let original = encode(&text);
        let mut text = joined(text);
        let tree = ConfigTree::parse(&self.driver.commands.config, &text).ok();
        let tree = tree.map(|tree| self.not_empty(tree)).transpose()?;
        let dialect = Dialect::of(&self.driver);
        // Otherwise every difference would show each salted secret as changed.
        if let Some(tree) = tree.as_ref().filter(|_| !profile.lines.salted.is_empty()) {
            text = dialect.render(&dialect.unsalted(tree.nodes.clone()));
        }
        let canonical = tree.and_then(|tree| self.canonical(profile, tree.nodes));
        let shown = self.redact(&text.replace(is_stray_byte, "\u{fffd}"));
        Ok(Snapshot::new(original, canonical.as_ref().unwrap_or(&text).as_bytes(), shown))
    }

    /// What a reading is compared by, unless that is its own text.
    fn canonical(&self, profile: &ChangeProfile, nodes: Vec<ConfigNode>) -> Option<String> {
        let dialect = Dialect::of(&self.driver);
        match profile.retype {
            Some(_) => Some(dialect.render(&dialect.canonical(nodes))),
            None if profile.lines.salted.is_empty() => None,
            None => Some(dialect.render(&dialect.unsalted(nodes))),
        }
    }

    /// A configuration that is to be worked on, and neither shown nor stored.
    pub async fn parsed(&mut self, profile: &ChangeProfile) -> Result<Parsed> {
        let original = self.show_all(profile).await?;
        let text = joined(steady_text(profile, &original));
        Ok(Parsed { nodes: self.not_empty(self.tree_of(&text)?)?.nodes, text })
    }

    /// It matches a snapshot of the same configuration, and holds nothing else.
    pub fn fingerprint(&self, profile: &ChangeProfile, parsed: Parsed) -> Snapshot {
        let canonical = self.canonical(profile, parsed.nodes).unwrap_or(parsed.text);
        Snapshot::new(Vec::new(), canonical.as_bytes(), String::new())
    }

    pub fn tree(&self, profile: &ChangeProfile, snapshot: &Snapshot) -> Result<ConfigTree> {
        self.tree_of(&joined(steady_text(profile, &snapshot.original)))
    }

    fn tree_of(&self, text: &str) -> Result<ConfigTree> {
        ConfigTree::parse(&self.driver.commands.config, text).map_err(|error| {
            ErrorCode::ProtocolError.error(format!(
                "the configuration of {} cannot be followed: {}",
                self.pass.name(),
                error.message
            ))
        })
    }

    fn not_empty(&self, tree: ConfigTree) -> Result<ConfigTree> {
        match tree.nodes.is_empty() {
            true => Err(ErrorCode::ProtocolError
                .error(format!("{} showed an empty configuration", self.pass.name()))),
            false => Ok(tree),
        }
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
