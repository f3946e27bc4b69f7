//! `group_vars` and `host_vars`, and the order in which a host's variables override each other.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use netsluice_api::Result;

use super::model::Model;
use super::tree::UNREADABLE;
use super::{VAULT_HEADER, YAML_ENDINGS, check_folder_depth};
use crate::files::reader::Reader;
use crate::tree::{Entries, Field, Node};

enum File {
    Clear(Arc<Entries>),
    /// With its path.
    Encrypted(String),
}

/// The files of each group and host that has any, by its index.
pub(super) struct VarsFiles {
    groups: HashMap<usize, Vec<File>>,
    hosts: HashMap<usize, Vec<File>>,
}

/// A host's variables, weakest first.
#[derive(Default)]
pub(super) struct Stack<'a> {
    layers: Vec<&'a Entries>,
    /// The strongest file that is encrypted, and how many layers it overrides.
    encrypted: Option<(&'a str, usize)>,
    /// One of the host's own files is encrypted.
    pub hides_own: bool,
}

impl VarsFiles {
    pub fn read(folder: &Path, model: &Model, reader: &mut Reader) -> Result<Self> {
        for name in ["group_vars", "host_vars"] {
            if folder.join("..").join(name).is_dir() && !folder.join(name).is_dir() {
                reader.warnings.add(format!(
                    "../{name} is not read, as it belongs to a playbook; link to it from beside the inventory"
                ));
            }
        }
        Ok(Self {
            groups: files(&folder.join("group_vars"), model.groups.keys(), reader)?,
            hosts: files(&folder.join("host_vars"), model.hosts.keys(), reader)?,
        })
    }

    /// Any file of a group, even that of `all`, overrides what the inventory itself says of every group.
    pub fn stack<'a>(&'a self, model: &'a Model, groups: &[usize], host: usize) -> Stack<'a> {
        let mut stack = Stack::default();
        stack.layers.extend(groups.iter().map(|&group| &model.groups[group].vars));
        stack.layers.retain(|layer| !layer.is_empty());
        groups
            .iter()
            .filter_map(|group| self.groups.get(group))
            .flatten()
            .for_each(|it| stack.push(it));
        stack.layers.extend(model.hosts[host].vars.iter().map(|vars| &**vars));
        for file in self.hosts.get(&host).into_iter().flatten() {
            stack.hides_own |= matches!(file, File::Encrypted(_));
            stack.push(file);
        }
        stack
    }
}

impl<'a> Stack<'a> {
    pub fn get(&self, name: &str) -> Option<&'a Node> {
        self.layers.iter().rev().find_map(|layer| layer.get(name))
    }

    /// An encrypted file that could set one of these variables, because no stronger file does.
    pub fn could_hide(&self, names: &[&str]) -> Option<&'a str> {
        let (path, weaker) = self.encrypted?;
        let sets_one = |layer: &&Entries| names.iter().any(|name| layer.contains_key(*name));
        (!self.layers[weaker..].iter().any(sets_one)).then_some(path)
    }

    fn push(&mut self, file: &'a File) {
        match file {
            File::Clear(vars) => self.layers.push(vars),
            File::Encrypted(path) => self.encrypted = Some((path, self.layers.len())),
        }
    }
}

fn files<'a>(
    folder: &Path,
    owners: impl Iterator<Item = &'a String>,
    reader: &mut Reader,
) -> Result<HashMap<usize, Vec<File>>> {
    let (names, mut found) = (reader.list(folder)?, HashMap::new());
    for (index, owner) in owners.enumerate().take_while(|_| !names.is_empty()) {
        let with_endings = YAML_ENDINGS.iter().map(|ending| format!("{owner}.{ending}"));
        let candidates = [owner.clone()].into_iter().chain(with_endings);
        let mut present = candidates.filter(|name| names.binary_search(name).is_ok());
        let Some(first) = present.next() else { continue };
        add(&folder.join(&first), found.entry(index).or_default(), reader, 0)?;
        for other in present {
            let path = folder.join(other);
            reader
                .warnings
                .add(format!("{} is not read, as in Ansible: {first} is", path.display()));
        }
    }
    Ok(found)
}

fn add(path: &Path, files: &mut Vec<File>, reader: &mut Reader, depth: usize) -> Result<()> {
    if path.is_dir() {
        check_folder_depth(depth)?;
        for name in
            reader.list(path)?.iter().filter(|it| !it.starts_with('.') && !it.ends_with('~'))
        {
            let path = path.join(name);
            let ending = path.extension().and_then(|ending| ending.to_str());
            if ending.is_none_or(|ending| YAML_ENDINGS.contains(&ending) && path.is_file()) {
                add(&path, files, reader, depth + 1)?;
            }
        }
        return Ok(());
    }
    let text = reader.text(path)?;
    if text.starts_with(VAULT_HEADER) {
        let path = path.display().to_string();
        reader
            .warnings
            .add(format!("{path} is encrypted with ansible-vault, so what it sets is not read"));
        files.push(File::Encrypted(path));
        return Ok(());
    }
    let root = reader.ansible_yaml(&text, path)?;
    super::inspect(&root, reader);
    match &root {
        Node::Null => {}
        Node::Map(vars, _) => files.push(File::Clear(vars.clone())),
        node => {
            let file = Field { key: &path.to_string_lossy(), node };
            let reason = Node::fault(
                file.expected("YAML, with a line `key: value` for each variable").message,
            );
            files.push(File::Clear(Arc::new([(UNREADABLE.into(), reason)].into())));
        }
    }
    Ok(())
}
