//! The formats, and telling from a file which one it is in.

use std::fmt::{self, Display};
use std::path::Path;

use super::{ansible, containerlab, csv};
use crate::tree::{Budget, Field, Node};
use crate::{file, yaml};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Ansible,
    Nornir,
    Containerlab,
    Csv,
}

impl Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ansible => "ansible",
            Self::Nornir => "nornir",
            Self::Containerlab => "containerlab",
            Self::Csv => "csv",
        })
    }
}

impl Format {
    /// What a file or folder looks like. This only words errors: nothing is read by a guess.
    pub fn of(path: &Path) -> Option<Self> {
        if path.is_dir() {
            let has = |names: &[&str]| names.iter().any(|name| path.join(name).exists());
            return if has(&containerlab::FILES) {
                Some(Self::Containerlab)
            } else if has(&["group_vars", "host_vars", "hosts", "hosts.ini", "inventory.ini"]) {
                Some(Self::Ansible)
            } else if has(&["config.yaml", "config.yml"]) {
                Some(Self::Nornir)
            } else {
                let files = ["hosts.yaml", "hosts.yml", "inventory.yaml", "inventory.yml"];
                let files = files.map(|name| path.join(name));
                files.iter().filter(|it| it.is_file()).find_map(|it| Self::of(it))
            };
        }
        let text = path.is_file().then(|| file::read(path).1.ok())??;
        match yaml::parse(&text, path, &mut Budget::default()) {
            Ok(root @ Node::Map(..)) => Self::of_tree(&root),
            _ if csv::has_header(&text) => Some(Self::Csv),
            _ => ansible::looks_like_ini(&text).then_some(Self::Ansible),
        }
    }

    pub(crate) fn of_tree(root: &Node) -> Option<Self> {
        let root = Field { key: "", node: root };
        let has = |map: Field, keys: &[&str]| {
            keys.iter().any(|key| map.get(key).is_ok_and(Field::is_set))
        };
        let section = |key| root.get(key).unwrap_or(Field::UNSET);
        let any_entry_has = |map: Field, keys: &[&str]| {
            map.entries().is_ok_and(|mut entries| entries.any(|entry| has(entry, keys)))
        };
        if has(root, &["testbed", "extends"]) || any_entry_has(section("devices"), &["connections"])
        {
            None
        } else if has(root, &["name"])
            && (has(root, &["clab"]) || has(section("topology"), &["nodes"]))
        {
            Some(Self::Containerlab)
        } else if has(section("inventory"), &["plugin", "options"]) {
            Some(Self::Nornir)
        } else if any_entry_has(root, &["hosts", "children"]) {
            Some(Self::Ansible)
        } else {
            any_entry_has(root, &["hostname", "groups", "platform"]).then_some(Self::Nornir)
        }
    }

    /// How to pass a file of this format.
    pub(crate) fn advice(self, path: &Path) -> String {
        let what = match self {
            Self::Ansible => "an Ansible inventory",
            Self::Nornir => "a Nornir inventory",
            Self::Containerlab => "a containerlab lab",
            Self::Csv => "a CSV inventory",
        };
        format!("this looks like {what}: pass it as --inventory {self}:{}", path.display())
    }
}
