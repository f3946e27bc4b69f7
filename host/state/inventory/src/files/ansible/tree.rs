//! Ansible's YAML format.

use std::path::Path;
use std::sync::Arc;

use netsluice_api::Result;

use super::model::Model;
use crate::files::reader::Reader;
use crate::tree::{Entries, Field, Node};
use crate::{Format, fault, within};

pub(super) const DYNAMIC: &str =
    "is a dynamic inventory, which is not run; save `ansible-inventory --list --yaml` to a file";
/// Where the reason is kept that a host's variables cannot be read. No variable can have this name.
pub(super) const UNREADABLE: &str = "";

pub(super) fn add(root: &Node, path: &Path, model: &mut Model, reader: &mut Reader) -> Result<()> {
    let top = Field { key: "the file", node: root };
    if matches!(top.get("plugin")?.node, Node::Scalar { .. }) || top.get("_meta")?.is_set() {
        return Err(fault(format!("{} {DYNAMIC}", path.display())));
    }
    if Format::of_tree(root).is_some_and(|format| format != Format::Ansible) {
        return Err(fault(format!("{} lists no groups", path.display())));
    }
    let is_testbed_device = |entry: Field| entry.get("connections").is_ok_and(Field::is_set);
    if top.get("devices")?.entries().is_ok_and(|mut entries| entries.any(is_testbed_device)) {
        return Err(fault("this looks like a pyATS testbed: pass it as --testbed"));
    }
    super::inspect(root, reader);
    let added = top.entries()?.try_for_each(|group| add_group(group, model, reader).map(drop));
    added.map_err(|error| within(path.display(), error))
}

fn add_group(group: Field, model: &mut Model, reader: &mut Reader) -> Result<usize> {
    let index = model.group(group.key)?;
    for section in group.entries()? {
        if !matches!(section.key, "vars" | "children" | "hosts") {
            // A key with no value may be the rest of a mistyped password.
            let key = if section.is_set() { section.key } else { "…" };
            reader.warnings.add(format!(
                "group {}: `{key}` is ignored, as it is not `hosts`, `children` or `vars`",
                group.key
            ));
            continue;
        }
        // One name may stand for a map with just that key.
        let entries: Vec<Field> = match section.node {
            Node::Scalar { text, .. } => vec![Field { key: text, node: &Node::Null }],
            _ => section
                .entries()
                .map_err(|it| within(format!("group {}", group.key), it))?
                .collect(),
        };
        for entry in entries {
            match section.key {
                "vars" => model.set_variable(index, entry)?,
                "hosts" => model
                    .add_hosts(entry.key, index, host_vars(entry))
                    .map_err(|error| within(format_args!("group {}", group.key), error))?,
                _ => {
                    let child = add_group(entry, model, reader)?;
                    model.add_child(index, child)?;
                }
            }
        }
    }
    Ok(index)
}

fn host_vars(host: Field) -> Option<Arc<Entries>> {
    match host.node {
        Node::Null => None,
        Node::Map(vars, _) => Some(vars.clone()),
        _ => {
            let reason = Node::fault(host.expected("a map of variables").message);
            Some(Arc::new([(UNREADABLE.into(), reason)].into()))
        }
    }
}
