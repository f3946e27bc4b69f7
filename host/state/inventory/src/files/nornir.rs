//! Nornir's SimpleInventory: hosts, which inherit from their groups and then from the defaults.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use netsluice_api::Result;

use super::fields::{self, attempt};
use super::reader::Reader;
use crate::document::{folder_of, locate};
use crate::merged::{credential, map};
use crate::tree::{Field, MAX_DEPTH, Node};
use crate::{Record, fault, within};

const CONFIG_KEYS: [&str; 6] = ["inventory", "runner", "core", "logging", "ssh", "user_defined"];
const HOST_KEYS: [&str; 9] = [
    "hostname",
    "port",
    "username",
    "password",
    "platform",
    "groups",
    "data",
    "connection_options",
    "name",
];
/// The options of `inventory` that name the files, with their defaults.
const FILES: [(&str, &str); 3] =
    [("host_file", "hosts"), ("group_file", "groups"), ("defaults_file", "defaults")];
/// Connection plugins that reach the command line, of which the first that has options counts.
const CLI_PLUGINS: [&str; 3] = ["netmiko", "scrapli", "paramiko"];
const NETCONF_PLUGINS: [&str; 3] = ["ncclient", "netconf", "scrapli_netconf"];

pub(super) fn read(path: &Path, reader: &mut Reader) -> Result<Vec<Record>> {
    let file = if path.is_dir() { main_file(path, reader)? } else { path.to_owned() };
    let (root, folder) = (reader.yaml(&file)?, folder_of(&file));
    let top = Field { key: "the file", node: &root };
    let is_config = root.size().depth > 0 && top.entries()?.all(|it| CONFIG_KEYS.contains(&it.key))
        || top.get("inventory")?.get("plugin").is_ok_and(Field::is_set);
    let options = if is_config { options(top.get("inventory")?, reader)? } else { Field::UNSET };
    let mut load = |(option, stem): (&str, &str)| -> Result<Node> {
        let is_hosts = option == "host_file";
        if is_hosts && !is_config {
            return Ok(root.clone());
        }
        let named = options.get(option)?.text()?.map(|name| locate(folder, name));
        match named.or_else(|| yaml_file(folder, stem, reader)) {
            Some(path) if is_hosts || reader.has(&path) => reader.yaml(&path),
            Some(path) => {
                reader.warnings.add(format!("the {option} {} is not there", path.display()));
                Ok(Node::Null)
            }
            None if is_hosts => Err(fault("there is no hosts.yaml, and no `host_file` is named")),
            None => Ok(Node::Null),
        }
    };
    let [hosts, groups, defaults] = FILES.map(&mut load);
    let (hosts, groups, defaults) = (hosts?, groups?, defaults?);
    let inventory = Inventory {
        groups: Field { key: "the groups file", node: &groups },
        defaults: Field { key: "defaults", node: &defaults },
        folder,
    };
    for element in inventory.groups.entries()?.chain([inventory.defaults]) {
        check_keys(element, reader);
    }
    inventory.records(Field { key: "the hosts file", node: &hosts }, reader)
}

fn main_file(folder: &Path, reader: &mut Reader) -> Result<PathBuf> {
    let stems = ["config", "hosts", "inventory/hosts"];
    let found = stems.into_iter().find_map(|stem| yaml_file(folder, stem, reader));
    found.ok_or_else(|| fault("the folder holds neither config.yaml nor hosts.yaml"))
}

fn yaml_file(folder: &Path, stem: &str, reader: &mut Reader) -> Option<PathBuf> {
    let paths = ["yaml", "yml"].map(|ending| folder.join(format!("{stem}.{ending}")));
    paths.into_iter().find(|path| reader.has(path))
}

fn options<'a>(section: Field<'a>, reader: &mut Reader) -> Result<Field<'a>> {
    let plugin = section.get("plugin")?.text()?;
    if let Some(plugin) = plugin.filter(|name| !name.ends_with("SimpleInventory")) {
        return Err(fault(format!(
            "only SimpleInventory is read, not {plugin}; give that plugin's own source to --inventory"
        )));
    }
    if section.get("transform_function")?.text()?.is_some() {
        reader.warnings.add("the `transform_function` is not run, so what it would set is missing");
    }
    let options = section.get("options")?;
    let is_known = |key| key == "encoding" || FILES.iter().any(|(own, _)| *own == key);
    match options.entries()?.find(|option| !is_known(option.key)) {
        Some(unknown) => Err(fault(format!("SimpleInventory has no option `{}`", unknown.key))),
        None => Ok(options),
    }
}

fn check_keys(element: Field, reader: &mut Reader) {
    for field in element.entries().into_iter().flatten().filter(|it| !HOST_KEYS.contains(&it.key)) {
        // A key with no value may be the rest of a mistyped password.
        let key = if field.is_set() { field.key } else { "…" };
        reader.warnings.add(format!("the unknown key `{key}` is ignored, as it is by Nornir"));
    }
}

/// What hosts inherit from.
pub(super) struct Inventory<'a> {
    pub groups: Field<'a>,
    pub defaults: Field<'a>,
    pub folder: &'a Path,
}

/// A host and then its groups, each before its own groups.
#[derive(Default)]
struct Lineage<'a> {
    elements: Vec<Field<'a>>,
    names: HashSet<&'a str>,
    /// For connection options, Nornir turns to the defaults as soon as it meets an element without groups.
    first_leaf: Option<usize>,
    /// How often a group was met again.
    repeats: usize,
}

impl<'a> Inventory<'a> {
    fn records(&self, hosts: Field<'a>, reader: &mut Reader) -> Result<Vec<Record>> {
        super::check_device_count(hosts.entries()?.count())?;
        if let Some(other) =
            super::Format::of_tree(hosts.node).filter(|it| *it != super::Format::Nornir)
        {
            return Err(fault(format!("the hosts file is in the format of {other}")));
        }
        if hosts.get("devices")?.entries().is_ok_and(|mut it| it.any(is_testbed_device)) {
            return Err(fault("this looks like a pyATS testbed: pass it as --testbed"));
        }
        let record = |host: Field<'a>| {
            let mut lineage = Lineage::default();
            let inherited = self.inherit(host, &mut lineage, &mut Vec::new());
            let mut record = self.record(host.key, &lineage, reader)?;
            record.fault = inherited.err().map(|error| error.message).or(record.fault);
            Ok(record)
        };
        hosts.entries()?.map(record).collect()
    }

    /// A host whose groups are no more than names.
    pub fn lone_record(&self, host: Field<'a>, reader: &mut Reader) -> Result<Record> {
        let lineage = Lineage { elements: vec![host], ..Lineage::default() };
        let mut record = self.record(host.key, &lineage, reader)?;
        let tags = host.get("groups").and_then(|it| fields::add_tags(&mut record, it, reader));
        attempt(&mut record.fault, tags);
        Ok(record)
    }

    fn inherit(
        &self,
        element: Field<'a>,
        lineage: &mut Lineage<'a>,
        path: &mut Vec<&'a str>,
    ) -> Result<()> {
        lineage.elements.push(element);
        let names = element.get("groups")?.texts()?;
        if names.is_empty() {
            lineage.first_leaf.get_or_insert(lineage.elements.len());
        }
        for name in names {
            if path.contains(&name) {
                return Err(fault(format!("the group {name} is among its own groups")));
            }
            if path.len() == MAX_DEPTH {
                return Err(fault(format!("groups are nested more than {MAX_DEPTH} deep")));
            }
            let group = self.groups.get(name)?;
            if group.key != name {
                return Err(fault(format!("its group {name} is not in the groups file")));
            }
            if lineage.names.insert(name) {
                fields::check_name(name)?;
                path.push(name);
                self.inherit(group, lineage, path)?;
                path.pop();
            } else {
                lineage.repeats += 1;
            }
        }
        Ok(())
    }

    fn record(&self, name: &str, lineage: &Lineage<'a>, reader: &mut Reader) -> Result<Record> {
        fields::check_name(name).map_err(|error| within("a host", error))?;
        let mut record = Record::new(name);
        lineage.elements.iter().take(1).for_each(|host| check_keys(*host, reader));
        record.tags = lineage.elements.iter().skip(1).map(|group| group.key.to_owned()).collect();
        let levels = [&lineage.elements[..], &[self.defaults]].concat();
        let mut fault = None;
        let data = |key| first(&levels, &["data", key]);
        record.site =
            attempt(&mut fault, data("site").and_then(|it| fields::free_label(it, reader)));
        record.role =
            attempt(&mut fault, data("role").and_then(|it| fields::free_label(it, reader)));
        attempt(&mut fault, data("tags").and_then(|it| fields::add_tags(&mut record, it, reader)));
        let mut option_levels = lineage.elements.clone();
        option_levels.insert(lineage.first_leaf.unwrap_or(option_levels.len()), self.defaults);
        attempt(&mut fault, self.connect(&mut record, &levels, &option_levels, reader));
        record.fault = fault;
        reader.count_tags(record.tags.len() + lineage.repeats)?;
        Ok(record)
    }

    fn connect(
        &self,
        record: &mut Record,
        levels: &[Field<'a>],
        option_levels: &[Field<'a>],
        reader: &Reader,
    ) -> Result<()> {
        let option = |plugin: Option<&str>, key: &str| match plugin {
            Some(plugin) => first(option_levels, &["connection_options", plugin, key]),
            None => Ok(Field::UNSET),
        };
        let in_use = |plugins: &[&'static str]| {
            let is_set =
                |it: &&str| first(levels, &["connection_options", it]).map_or(true, Field::is_set);
            plugins.iter().copied().find(is_set)
        };
        let (cli, napalm) = (in_use(&CLI_PLUGINS), in_use(&["napalm"]));
        let value =
            |plugin, key| -> Result<Field> { Ok(option(plugin, key)?.or(first(levels, &[key])?)) };
        record.os =
            fields::label(first(levels, &["platform"])?.or(value(cli.or(napalm), "platform")?))?;
        record.address = fields::address(value(cli.or(napalm), "hostname")?)?;
        // NAPALM's port is that of whichever API its driver speaks.
        record.port = fields::port(value(cli, "port")?)?;

        let extras = [option(cli, "extras")?, option(napalm, "extras")?.get("optional_args")?];
        let extra = |keys: &[&str]| {
            let mut found = keys.iter().map(|key| first(&extras, &[key]));
            found.try_fold(Field::UNSET, |known, next| next.map(|next| known.or(next)))
        };
        let login = |field: Field| credential(field.node.clone(), reader.environment);
        let access = &mut record.access;
        access.username = login(value(cli.or(napalm), "username")?);
        access.password = login(value(cli.or(napalm), "password")?);
        access.enable_password = login(extra(&["secret", "auth_secondary", "enable_password"])?);
        access.key_file = fields::file(extra(&["key_file", "auth_private_key"])?, self.folder);
        // scrapli takes `true` for the user's own file, which is read anyway.
        let config = extra(&["ssh_config_file"])?;
        if config.flag().is_err()
            && let Node::Scalar { text, .. } = fields::file(config, self.folder)
        {
            access.cli.insert("ssh_options".into(), Node::text(shell_words::join(["-F", &*text])));
        }
        if extra(&["transport"])?.text()?.is_some_and(|name| name.ends_with("telnet")) {
            access.cli.insert("protocol".into(), Node::text("telnet"));
        }
        if let netconf @ Some(_) = in_use(&NETCONF_PLUGINS) {
            let own = |key| option(netconf, key).map(|field| field.node.clone());
            let has_login = option(netconf, "username")?.or(option(netconf, "password")?).is_set();
            let (username, password) = (value(netconf, "username")?, value(netconf, "password")?);
            let set = map([("username", login(username)), ("password", login(password))]);
            let connection = map([
                ("protocol", Node::text("netconf")),
                ("ip", own("hostname")?),
                ("port", value(netconf, "port")?.node.clone()),
                ("credentials", if has_login { map([("netconf", set)]) } else { Node::Null }),
            ]);
            access.others.insert("netconf".into(), connection);
        }
        fields::imply_protocol(
            record,
            extra(&["device_type"])?.or(value(cli, "platform")?).text()?,
        );
        Ok(())
    }
}

fn is_testbed_device(entry: Field) -> bool {
    entry.get("connections").is_ok_and(Field::is_set)
}

/// The value under these keys in the first of the levels that has one.
fn first<'a>(levels: &[Field<'a>], keys: &[&str]) -> Result<Field<'a>> {
    for level in levels {
        let found = keys.iter().try_fold(*level, |field, key| field.get(key))?;
        if found.is_set() {
            return Ok(found);
        }
    }
    Ok(Field::UNSET)
}
