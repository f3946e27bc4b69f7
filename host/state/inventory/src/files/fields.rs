//! The values that every format gives in the same way.

use std::path::Path;

use netsluice_api::Result;

use super::reader::Reader;
use crate::document::locate;
use crate::ssh_words::{parse_host, parse_port};
use crate::tree::{Field, Node};
use crate::{Record, fault};

const MAX_LABEL_BYTES: usize = 255;
const MAX_PATH_BYTES: usize = 1024;
const MAX_TAGS: usize = 1024;
const LABEL: &str = "one line of at most 255 bytes, without invisible characters";

/// Text that people will type to pick a device must be what it looks like.
fn is_label(text: &str) -> bool {
    let is_invisible = |it: char| {
        it.is_control()
            || it.is_whitespace() && it != ' '
            || matches!(it, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}')
    };
    text.len() <= MAX_LABEL_BYTES && !text.contains(is_invisible)
}

pub(super) fn check_name(name: &str) -> Result<()> {
    if name.is_empty() || name.trim() != name || !is_label(name) {
        return Err(fault(format!("a name must be {LABEL} or spaces around it")));
    }
    Ok(())
}

pub(super) fn label(field: Field) -> Result<Option<String>> {
    field.parse(LABEL, |text| is_label(text).then(|| text.to_owned()))
}

/// A role or a site among free-form data, where a key of that name may also hold something else.
pub(super) fn free_label(field: Field, reader: &mut Reader) -> Result<Option<String>> {
    match field.node {
        Node::List(items, _) if items.len() < 2 && field.node.size().depth == 1 => {
            label(field.items().next().unwrap_or(Field::UNSET))
        }
        Node::List(..) | Node::Map(..) => {
            let key = field.key;
            reader.warnings.add(format!(
                "`{key}` is ignored where it is not one name, so no rule on it covers those devices"
            ));
            Ok(None)
        }
        _ => label(field),
    }
}

/// Adds a list of names among free-form data, or names with commas between.
pub(super) fn add_tags(record: &mut Record, field: Field, reader: &mut Reader) -> Result<()> {
    for item in field.items() {
        if matches!(item.node, Node::Map(..) | Node::List(..)) {
            reader
                .warnings
                .add(format!("`{}` is ignored where it holds more than names", field.key));
            continue;
        }
        let tags = item.text()?.unwrap_or_default().split([',', ';']).map(str::trim);
        for tag in tags.filter(|tag| !tag.is_empty()) {
            if !is_label(tag) || record.tags.len() >= MAX_TAGS {
                return Err(field.expected(&format!("at most {MAX_TAGS} names, each {LABEL}")));
            }
            record.tags.push(tag.to_owned());
        }
    }
    Ok(())
}

pub(super) fn address(field: Field) -> Result<Option<String>> {
    let parse = |text| {
        let host = parse_host(text).filter(|host| is_label(host))?;
        // The resolver would take 192.0.2.010 for 192.0.2.8, and 10.1 for 10.0.0.1.
        let is_numeric = host.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        (!is_numeric || host.parse::<std::net::Ipv4Addr>().is_ok()).then(|| host.to_owned())
    };
    field.parse("an IP address or a host name", parse)
}

pub(super) fn port(field: Field) -> Result<Option<u16>> {
    // YAML 1.1 reads 022 as 18.
    let parse = |text: &str| parse_port(text).filter(|_| !text.starts_with('0'));
    field.parse("a number from 1 to 65535, without leading zeros", parse)
}

/// The other tools look in the working directory, which for a server is seldom the inventory's. Both are tried.
pub(super) fn file(field: Field, folder: &Path) -> Node {
    let path =
        field.parse("a path of at most 1 KiB", |it| (it.len() <= MAX_PATH_BYTES).then_some(it));
    let found = path.map(|path| {
        let beside = locate(folder, path?);
        let path =
            if !beside.exists() && Path::new(path?).exists() { path?.into() } else { beside };
        Some(std::path::absolute(&path).unwrap_or(path))
    });
    match found {
        Ok(path) => path.map_or(Node::Null, |path| Node::text(path.to_string_lossy())),
        Err(error) => Node::fault(error.message),
    }
}

/// netmiko puts the protocol in the platform's name.
pub(super) fn imply_protocol(record: &mut Record, platform: Option<&str>) {
    if platform.is_some_and(|name| name.to_ascii_lowercase().ends_with("_telnet")) {
        record.access.cli.entry("protocol".into()).or_insert_with(|| Node::text("telnet"));
    }
}

/// Keeps the first failure as the device's fault, so that the rest of it is still read: its site, role and tags
/// decide who may see it.
pub(super) fn attempt<T: Default>(fault: &mut Option<String>, outcome: Result<T>) -> T {
    outcome.unwrap_or_else(|error| {
        fault.get_or_insert(error.message);
        T::default()
    })
}
