//! An Ansible inventory: one file, or a folder of them, with `group_vars` and `host_vars`.
//!
//! `ini` and `tree` fill one `model` of hosts and groups. `vars` stacks each host's variables in Ansible's order,
//! `template` follows the references among them, and `host` picks out those that say how to reach a device.

mod host;
mod ini;
mod model;
mod pattern;
mod ssh_args;
mod template;
mod tree;
mod vars;

use std::path::Path;

use netsluice_api::Result;

pub(super) use self::ini::looks_like_ini;
use self::model::Model;
pub(super) use self::template::tagged;
use self::vars::VarsFiles;
use super::reader::Reader;
use crate::document::folder_of;
use crate::tree::Node;
use crate::{Record, fault};

const MAX_FOLDER_DEPTH: usize = 16;
const YAML_ENDINGS: [&str; 3] = ["yml", "yaml", "json"];
/// What Ansible passes over in a folder of sources.
const SKIPPED_NAMES: [&str; 3] = ["group_vars", "host_vars", "vars_plugins"];
const SKIPPED_ENDINGS: [&str; 12] =
    [".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"];
const VAULT_HEADER: &str = "$ANSIBLE_VAULT;";

pub(super) fn read(path: &Path, reader: &mut Reader) -> Result<Vec<Record>> {
    let mut model = Model::new();
    add_source(path, &mut model, reader, 0)?;
    model.finish()?;
    let folder = if path.is_dir() { path } else { folder_of(path) };
    let files = VarsFiles::read(folder, &model, reader)?;
    let mut devices = Vec::with_capacity(model.hosts.len());
    for (index, (name, host)) in model.hosts.iter().enumerate() {
        let groups = model.groups_of(host);
        let vars = files.stack(&model, &groups, index);
        let tags = groups.iter().filter_map(|&group| model.tag(group)).collect();
        let record = host::record(Record { tags, ..Record::new(name) }, &vars, folder, reader);
        reader.count_tags(record.tags.len())?;
        devices.push(record);
    }
    Ok(devices)
}

fn add_source(path: &Path, model: &mut Model, reader: &mut Reader, depth: usize) -> Result<()> {
    if !path.is_dir() {
        return add_file(path, model, reader);
    }
    check_folder_depth(depth)?;
    for name in reader.list(path)? {
        let is_skipped = name.starts_with('.')
            || SKIPPED_NAMES.contains(&name.as_str())
            || SKIPPED_ENDINGS.iter().any(|ending| name.ends_with(ending));
        if !is_skipped {
            add_source(&path.join(name), model, reader, depth + 1)?;
        }
    }
    Ok(())
}

fn add_file(path: &Path, model: &mut Model, reader: &mut Reader) -> Result<()> {
    let text = reader.text(path)?;
    let ending = path.extension().map(|ending| ending.to_string_lossy().to_lowercase());
    let ending = ending.as_deref();
    let refusal = match ending {
        _ if text.starts_with(VAULT_HEADER) => {
            Some("is encrypted with ansible-vault, which is not read")
        }
        _ if text.starts_with("#!") => Some(tree::DYNAMIC),
        Some("toml") => Some("is in TOML; save `ansible-inventory --list --yaml` to a file"),
        Some("csv") => Some("is neither INI nor YAML"),
        _ => None,
    };
    if let Some(refusal) = refusal {
        return Err(fault(format!("{} {refusal}", path.display())));
    }
    // As in Ansible, what is not a YAML map is tried as INI, whatever its name.
    let may_be_yaml = ending.is_none_or(|ending| YAML_ENDINGS.contains(&ending));
    match may_be_yaml.then(|| reader.ansible_yaml(&text, path)) {
        Some(Ok(root @ Node::Map(..))) => tree::add(&root, path, model, reader),
        Some(Ok(Node::Null)) => Ok(()),
        Some(Ok(Node::Fault(message))) if !looks_like_ini(&text) => Err(fault(&*message)),
        Some(Err(error)) if ending.is_some() && !looks_like_ini(&text) => Err(error),
        _ => ini::add(&text, path, model, reader),
    }
}

/// Notes the passwords among some variables, and the names that Ansible would pass over for their case.
fn inspect(vars: &Node, reader: &mut Reader) {
    reader.keep_secrets(vars, template::is_literal);
    vars.for_each_leaf("", "", &mut |_, key, _| {
        if key.get(..8).is_some_and(|start| start.eq_ignore_ascii_case("ansible_"))
            && key.bytes().any(|byte| byte.is_ascii_uppercase())
        {
            reader
                .warnings
                .add(format!("`{key}` is ignored, as Ansible's own names are in lower case"));
        }
    });
}

fn check_folder_depth(depth: usize) -> Result<()> {
    if depth > MAX_FOLDER_DEPTH {
        return Err(fault(format!("folders are nested more than {MAX_FOLDER_DEPTH} deep")));
    }
    Ok(())
}
