//! One reading of an inventory's files: what was looked at, and what was noticed on the way.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use netsluice_api::Result;
use netsluice_os::StampedFile;
use secrecy::SecretString;
use serde_json::{Map, Value};

use crate::credentials::is_secret_key;
use crate::merged::has_credential_markup;
use crate::tree::{Budget, Node, parse_flag};
use crate::warnings::Warnings;
use crate::{Environment, Record, Records, fault, file, yaml};

const MAX_FILES: usize = 200_000;
const MAX_TOTAL_BYTES: usize = 128 << 20;
/// Of all devices together. Nested groups multiply them.
const MAX_TAGS: usize = 2_000_000;

pub(super) struct Reader<'a> {
    pub environment: &'a Environment,
    pub warnings: Warnings,
    pub topology: Map<String, Value>,
    secrets: IndexSet<Arc<str>>,
    seen: Seen,
    budget: Budget,
    bytes: usize,
    tags: usize,
}

/// The files that were asked for and the folders that were listed, found or not.
#[derive(Debug, Default)]
pub(super) struct Seen {
    files: Vec<StampedFile>,
    folders: Vec<(PathBuf, Vec<String>)>,
}

impl Seen {
    pub fn has_changed(&mut self) -> bool {
        !self.files.iter_mut().all(StampedFile::is_unchanged)
            || self.folders.iter().any(|(path, names)| !names_in(path).is_ok_and(|it| it == *names))
    }
}

impl<'a> Reader<'a> {
    pub fn new(environment: &'a Environment) -> Self {
        Self {
            environment,
            warnings: Warnings::default(),
            topology: Map::new(),
            secrets: IndexSet::new(),
            seen: Seen::default(),
            budget: Budget::default(),
            bytes: 0,
            tags: 0,
        }
    }

    pub fn text(&mut self, path: &Path) -> Result<String> {
        self.check_file_count()?;
        // Opening a pipe would wait for ever.
        if path.metadata().is_ok_and(|it| !it.is_file()) {
            return Err(fault(format!("{} is not a file", path.display())));
        }
        let (stamp, text) = file::read(path);
        self.seen.files.push(stamp);
        let text = text?;
        if text.trim().is_empty() {
            self.warnings.add(format!("{} is empty", path.display()));
        }
        self.bytes += text.len();
        if self.bytes > MAX_TOTAL_BYTES {
            return Err(fault(format!("the files hold more than {} MiB", MAX_TOTAL_BYTES >> 20)));
        }
        Ok(text)
    }

    pub fn yaml(&mut self, path: &Path) -> Result<Node> {
        let text = self.text(path)?;
        let root = yaml::parse(&text, path, &mut self.budget)?;
        self.keep_secrets(&root, |_| true);
        Ok(root)
    }

    pub fn ansible_yaml(&mut self, text: &str, path: &Path) -> Result<Node> {
        yaml::parse_with_tags(text, path, &mut self.budget, super::ansible::tagged)
    }

    /// Whether there is such a file. One that appears later counts as a change.
    pub fn has(&mut self, path: &Path) -> bool {
        let exists = path.symlink_metadata().is_ok();
        if !exists {
            self.seen.files.push(StampedFile::new(path));
        }
        exists
    }

    /// The names in a folder, sorted; none if there is no folder.
    pub fn list(&mut self, folder: &Path) -> Result<Vec<String>> {
        self.check_file_count()?;
        let names = names_in(folder)
            .map_err(|cause| fault(format!("cannot read {}: {cause}", folder.display())))?;
        self.seen.folders.push((folder.to_owned(), names.clone()));
        Ok(names)
    }

    /// Notes every value under a key that is named like a password, whether or not a device uses it.
    pub fn keep_secrets(&mut self, root: &Node, is_literal: fn(&str) -> bool) {
        root.for_each_leaf("", "", &mut |_, key, value| {
            if let Node::Scalar { text, plain } = value
                && (is_secret_key(key) || key.ends_with("_pass") || key == "auth_secondary")
                && !(*plain && parse_flag(text).is_some())
                && is_literal(text)
                && !has_credential_markup(text)
            {
                self.secrets.insert(text.clone());
            }
        });
    }

    pub fn count_tags(&mut self, count: usize) -> Result<()> {
        self.tags += count;
        if self.tags > MAX_TAGS {
            return Err(fault(format!(
                "the devices have more than {MAX_TAGS} groups and tags in all"
            )));
        }
        Ok(())
    }

    pub fn finish(mut self, devices: Vec<Record>) -> (Records, Seen) {
        for access in devices.iter().map(|device| &device.access) {
            for secret in [&access.password, &access.enable_password] {
                if let Node::Scalar { text, .. } = secret {
                    self.secrets.insert(text.clone());
                }
            }
        }
        if devices.is_empty() {
            self.warnings.add("it lists no devices");
        }
        let secrets = self.secrets.iter().filter(|text| !text.is_empty());
        let records = Records {
            devices,
            warnings: self.warnings.into_vec(),
            secrets: secrets.map(|text| SecretString::from(&**text)).collect(),
            stale: None,
            topology: self.topology,
        };
        (records, self.seen)
    }

    fn check_file_count(&self) -> Result<()> {
        if self.seen.files.len() + self.seen.folders.len() >= MAX_FILES {
            return Err(fault(format!("there are more than {MAX_FILES} files and folders")));
        }
        Ok(())
    }
}

fn names_in(folder: &Path) -> std::io::Result<Vec<String>> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let entries = match std::fs::read_dir(folder) {
        Err(it) if matches!(it.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        entries => entries?,
    };
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<std::io::Result<Vec<_>>>()?;
    names.sort_unstable();
    Ok(names)
}
