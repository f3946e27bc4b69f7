//! Hosts and groups, as all the sources of an inventory add up to them.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use netsluice_api::Result;

use super::pattern;
use crate::files::{check_device_count, fields};
use crate::tree::{Entries, Field, MAX_DEPTH, Node};
use crate::{fault, within};

pub(super) const ALL: usize = 0;
pub(super) const UNGROUPED: usize = 1;
const MAX_GROUPS: usize = 100_000;
/// Of hosts in groups, with ranges written out, and of groups in groups.
const MAX_MENTIONS: usize = 1_000_000;
const MAX_PARENTS: usize = 64;

pub(super) struct Model {
    pub groups: IndexMap<String, Group>,
    pub hosts: IndexMap<String, Host>,
    mentions: usize,
}

pub(super) struct Group {
    pub vars: Entries,
    parents: IndexSet<usize>,
    priority: i64,
    /// The longest way up to `all`.
    depth: usize,
}

#[derive(Default)]
pub(super) struct Host {
    /// From each place that names it, in order. The hosts of a range share theirs.
    pub vars: Vec<Arc<Entries>>,
    groups: Vec<usize>,
}

impl Default for Group {
    fn default() -> Self {
        Self { vars: Entries::new(), parents: IndexSet::new(), priority: 1, depth: 0 }
    }
}

impl Model {
    pub fn new() -> Self {
        let groups = ["all", "ungrouped"].map(|name| (name.to_owned(), Group::default()));
        Self { groups: groups.into(), hosts: IndexMap::new(), mentions: 0 }
    }

    /// The group of that name, which is made if it is new.
    pub fn group(&mut self, name: &str) -> Result<usize> {
        if let Some(known) = self.groups.get_index_of(name) {
            return Ok(known);
        }
        fields::check_name(name).map_err(|error| within("a group", error))?;
        if self.groups.len() == MAX_GROUPS {
            return Err(fault(format!("there are more than {MAX_GROUPS} groups")));
        }
        Ok(self.groups.insert_full(name.to_owned(), Group::default()).0)
    }

    pub fn add_child(&mut self, parent: usize, child: usize) -> Result<()> {
        if child == ALL {
            return Err(fault("`all` cannot be the child of a group"));
        }
        self.groups[child].parents.insert(parent);
        if self.groups[child].parents.len() > MAX_PARENTS {
            return Err(fault(format!("a group is the child of more than {MAX_PARENTS} groups")));
        }
        self.mention(1)
    }

    pub fn set_variable(&mut self, group: usize, Field { key, node }: Field) -> Result<()> {
        let group = &mut self.groups[group];
        if key == "ansible_group_priority" {
            let priority = Field { key, node }.parse("a whole number", |text| text.parse().ok())?;
            group.priority = priority.unwrap_or(group.priority);
            return Ok(());
        }
        // Set twice in one group, a map gains keys, and anything else is replaced.
        let value = match (group.vars.get(key), node) {
            (Some(Node::Map(old, _)), Node::Map(new, _)) => Node::map(
                old.iter().chain(new.iter()).map(|(k, v)| (k.clone(), v.clone())).collect(),
            ),
            _ => node.clone(),
        };
        group.vars.insert(key.into(), value);
        Ok(())
    }

    /// Adds the hosts that a name with ranges and a port stands for.
    pub fn add_hosts(
        &mut self,
        text: &str,
        group: usize,
        vars: Option<Arc<Entries>>,
    ) -> Result<()> {
        let (names, port) = pattern::expand(text)?;
        self.mention(names.len())?;
        let port =
            port.map(|port| Arc::new(Entries::from([("ansible_port".into(), Node::text(port))])));
        for name in names {
            fields::check_name(&name).map_err(|error| within("a host", error))?;
            // Ansible takes such a port only from the first mention of a host.
            let new = || Host { vars: port.iter().cloned().collect(), groups: Vec::new() };
            let host = self.hosts.entry(name).or_insert_with(new);
            host.groups.push(group);
            host.vars.extend(vars.clone());
        }
        check_device_count(self.hosts.len())
    }

    /// Works out each group's depth, once all are known.
    pub fn finish(&mut self) -> Result<()> {
        (0..self.groups.len()).try_for_each(|group| self.depth(group, &mut Vec::new()).map(drop))
    }

    /// Every group that holds the host, weakest first: by depth, then priority, then name.
    pub fn groups_of(&self, host: &Host) -> Vec<usize> {
        let mut found = HashSet::from([ALL, UNGROUPED]);
        let (mut pending, mut groups) = (host.groups.clone(), vec![ALL]);
        while let Some(group) = pending.pop() {
            if found.insert(group) {
                groups.push(group);
                pending.extend(&self.groups[group].parents);
            }
        }
        if groups == [ALL] {
            groups.push(UNGROUPED);
        }
        groups.sort_by_key(|&index| {
            self.groups.get_index(index).map(|(name, group)| (group.depth, group.priority, name))
        });
        groups
    }

    /// The name of a group that says something of its hosts.
    pub fn tag(&self, group: usize) -> Option<String> {
        self.groups.get_index(group).filter(|_| group > UNGROUPED).map(|(name, _)| name.clone())
    }

    fn depth(&mut self, group: usize, below: &mut Vec<usize>) -> Result<usize> {
        if group == ALL || self.groups[group].depth > 0 {
            return Ok(self.groups[group].depth);
        }
        if below.contains(&group) {
            let name = self.tag(group).unwrap_or_default();
            return Err(fault(format!("the group {name} is among its own children")));
        }
        let too_deep = || fault(format!("groups are nested more than {MAX_DEPTH} deep"));
        if below.len() == MAX_DEPTH {
            return Err(too_deep());
        }
        below.push(group);
        let mut depth = 1;
        for parent in self.groups[group].parents.clone() {
            depth = depth.max(self.depth(parent, below)? + 1);
        }
        below.pop();
        self.groups[group].depth = depth;
        if depth > MAX_DEPTH { Err(too_deep()) } else { Ok(depth) }
    }

    fn mention(&mut self, count: usize) -> Result<()> {
        self.mentions += count;
        if self.mentions > MAX_MENTIONS {
            return Err(fault(format!("groups list more than {MAX_MENTIONS} members in all")));
        }
        Ok(())
    }
}
