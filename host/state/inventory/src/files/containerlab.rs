//! The folder that containerlab writes for a deployed lab.

use std::path::{Path, PathBuf};

use netsluice_api::Result;
use serde_json::json;

use super::fields::{self, attempt};
use super::reader::Reader;
use super::{ansible, nornir};
use crate::document::folder_of;
use crate::tree::{Field, Node};
use crate::{Record, fault};

const NORNIR_FILE: &str = "nornir-simple-inventory.yml";
const TOPOLOGY_FILE: &str = "topology-data.json";
const ANSIBLE_FILE: &str = "ansible-inventory.yml";
pub(super) const FILES: [&str; 2] = [NORNIR_FILE, TOPOLOGY_FILE];

pub(super) fn read(path: &Path, reader: &mut Reader) -> Result<Vec<Record>> {
    let folder = lab_folder(path, reader)?;
    let [hosts, topology] = FILES.map(|name| {
        let path = folder.join(name);
        if reader.has(&path) { reader.yaml(&path) } else { Ok(Node::Null) }
    });
    let (hosts, topology) = (hosts?, topology?);
    let (hosts, topology) =
        (Field { key: NORNIR_FILE, node: &hosts }, Field { key: TOPOLOGY_FILE, node: &topology });
    let nodes = topology.get("nodes")?;
    let mut devices = if hosts.is_set() {
        let lab =
            nornir::Inventory { groups: Field::UNSET, defaults: Field::UNSET, folder: &folder };
        hosts.entries()?.map(|host| lab.lone_record(host, reader)).collect::<Result<_>>()?
    } else {
        from_nodes(nodes, &folder, reader)?
    };
    super::check_device_count(devices.len())?;
    for record in &mut devices {
        let described = nodes.get(&record.name).and_then(|node| describe(record, node, reader));
        attempt(&mut record.fault, described);
    }
    add_links(topology.get("links")?, reader)?;
    Ok(devices)
}

/// The lab's own folder, given that, a file in it, its topology file, or the folder around it.
fn lab_folder(path: &Path, reader: &mut Reader) -> Result<PathBuf> {
    let folder = if path.is_dir() { path } else { folder_of(path) };
    let mut is_lab = |folder: &Path| FILES.iter().any(|name| reader.has(&folder.join(name)));
    if is_lab(folder) {
        return Ok(folder.to_owned());
    }
    let mut labs = reader.list(folder)?;
    labs.retain(|name| name.starts_with("clab-") && folder.join(name).is_dir());
    if !path.is_dir() {
        let topology = reader.yaml(path)?;
        let name = Field { key: "the file", node: &topology }.get("name")?.text()?;
        labs.retain(|lab| lab.strip_prefix("clab-") == name);
    }
    match &labs[..] {
        [only] if FILES.iter().any(|name| folder.join(only).join(name).exists()) => {
            Ok(folder.join(only))
        }
        [] | [_] => Err(fault(format!(
            "there is no {TOPOLOGY_FILE}; deploy the lab, and name its folder, clab-NAME"
        ))),
        several => Err(fault(format!("name the folder of one lab: {}", several.join(", ")))),
    }
}

/// Older releases write no Nornir file. Their Ansible file has the logins, under the containers' names.
fn from_nodes(nodes: Field, folder: &Path, reader: &mut Reader) -> Result<Vec<Record>> {
    let path = folder.join(ANSIBLE_FILE);
    let hosts = if reader.has(&path) { ansible::read(&path, reader)? } else { Vec::new() };
    let hosts: std::collections::HashMap<_, _> = hosts.iter().map(|it| (&*it.name, it)).collect();
    let record = |node: Field| {
        fields::check_name(node.key)?;
        let mut record = Record::new(node.key);
        if let Some(host) = node.get("longname")?.text()?.and_then(|name| hosts.get(name)) {
            record.access = host.access.clone();
        }
        Ok(record)
    };
    nodes.entries()?.map(record).collect()
}

fn describe(record: &mut Record, node: Field, reader: &mut Reader) -> Result<()> {
    let (kind, labels) = (node.get("kind")?, node.get("labels")?);
    record.os = record.os.take().or(fields::label(kind)?);
    record.role = record.role.take().or(fields::label(labels.get("role")?)?);
    record.site = record.site.take().or(fields::label(labels.get("site")?)?);
    for tags in [kind, node.get("group")?, labels.get("ansible-group")?] {
        fields::add_tags(record, tags, reader)?;
    }
    for key in ["mgmt-ipv4-address", "mgmt-ipv6-address"] {
        record.address = record.address.take().or(fields::address(node.get(key)?)?);
    }
    // A node's short name means nothing to the resolver, or means another machine.
    record.address.as_ref().map(drop).ok_or_else(|| fault("the node has no management address"))
}

/// As in a testbed, the two ends of a link are the interfaces that give it the same name.
fn add_links(links: Field, reader: &mut Reader) -> Result<()> {
    for (link, number) in links.items().zip(1..) {
        let ends = link.get("endpoints")?.or(link);
        for end in [ends.get("a")?, ends.get("z")?] {
            if let Some((node, port)) = end.get("node")?.text()?.zip(end.get("interface")?.text()?)
            {
                let device =
                    reader.topology.entry(node).or_insert_with(|| json!({"interfaces": {}}));
                device["interfaces"][port] =
                    json!({"type": "ethernet", "link": format!("link-{number}")});
            }
        }
    }
    Ok(())
}
