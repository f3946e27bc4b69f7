//! The rows that a trace reads, and the queries that fetch them.

use std::net::IpAddr;

use ipnet::IpNet;
use netsluice_sdk::host::facts::flag;
use serde::{Deserialize, Deserializer, Serialize};

use super::filter::{Entry, Hook};

pub(crate) use crate::DEFAULT_VRF;
/// What is wider is no link, but the inside of a chassis, such as 128.0.0.0/2.
const SHORTEST_SUBNET: u8 = 8;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Address {
    pub device: String,
    pub interface: String,
    pub vrf: String,
    pub address: IpAddr,
    pub prefix_length: Option<u8>,
    pub kind: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Interface {
    pub name: String,
    #[serde(deserialize_with = "flag")]
    pub enabled: Option<bool>,
    #[serde(deserialize_with = "flag")]
    pub up: Option<bool>,
    pub mac: Option<String>,
    pub vrf: Option<String>,
    pub kind: Option<String>,
    pub parent: Option<String>,
    pub vlan: Option<i64>,
    pub ip_mtu: Option<u32>,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Route {
    pub vrf: String,
    #[serde(deserialize_with = "prefix")]
    pub prefix: IpNet,
    pub protocol: Option<String>,
    pub next_hop: Option<IpAddr>,
    pub interface: Option<String>,
    pub distance: Option<i64>,
    pub metric: Option<i64>,
    pub action: Option<String>,
    pub next_vrf: Option<String>,
    pub overlay: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Arp {
    pub address: IpAddr,
    pub mac: Option<String>,
    pub interface: Option<String>,
    pub state: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Setting {
    pub name: String,
    pub scope: Option<String>,
    pub value: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Link {
    pub device: String,
    pub interface: String,
    pub peer: String,
    pub peer_interface: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct MacEntry {
    pub device: String,
    pub vlan: Option<i64>,
    pub interface: Option<String>,
    pub vtep: Option<IpAddr>,
}

/// A row of any table, so that one query can fetch several.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Row {
    Interfaces(Interface),
    Settings(Setting),
    Filters(Box<Entry>),
    FilterHooks(Hook),
    Routes(Route),
    Arp(Arp),
}

/// A VRF whose name starts with `__` is inside a chassis, and the same on every device.
pub const ADDRESSES: &str = "SELECT device, interface, coalesce(vrf, 'default') AS vrf, address,
    prefix_length, kind FROM addresses WHERE interface IS NOT NULL AND address IS NOT NULL
    AND coalesce(vrf, '') NOT GLOB '__*'";

/// The queries below take a list of devices, and most a list of addresses and their prefixes.
const OF_DEVICES: &str = "device IN (SELECT value FROM json_each(?1))";
/// Compared as text, since parsing each prefix of a full table would take seconds.
const COVERING: &str = "prefix COLLATE BINARY IN (SELECT value FROM json_each(?3))";

fn select(table: &str, columns: &str, condition: &str) -> String {
    let pairs: Vec<_> = columns.split_whitespace().map(|it| format!("'{it}', \"{it}\"")).collect();
    let object = format!("json_object('{table}', json_object({}))", pairs.join(", "));
    format!("SELECT device, {object} FROM {table} WHERE {OF_DEVICES} AND {condition}")
}

/// The routes that cover the addresses, and the ARP entries of those and of their next hops.
pub fn lookups() -> String {
    let route = "vrf prefix protocol next_hop interface distance metric action next_vrf overlay";
    let asked = format!(
        "address COLLATE BINARY IN (SELECT value FROM json_each(?2)
            UNION SELECT next_hop FROM routes WHERE {OF_DEVICES} AND {COVERING})"
    );
    let routes = select("routes", route, &format!("vrf IS NOT NULL AND {COVERING}"));
    format!("{routes} UNION ALL {}", select("arp", "address mac interface state", &asked))
}

pub fn filters() -> String {
    let entry = "filter position entry action target family protocol source destination source_port
        destination_port icmp_type state tcp_flags in_interface out_interface other";
    let hook = "hook interface filter family priority policy";
    let hooks = select("filter_hooks", hook, "hook IS NOT NULL AND \"filter\" IS NOT NULL");
    format!("{} UNION ALL {hooks}", select("filters", entry, "\"filter\" IS NOT NULL"))
}

/// All that a hop needs.
pub fn hops() -> String {
    let interface = "name enabled up mac vrf kind parent vlan ip_mtu reason";
    let interfaces = select("interfaces", interface, "name IS NOT NULL");
    let settings = select("settings", "name scope value", "name IS NOT NULL");
    [interfaces, settings, filters(), lookups()].join(" UNION ALL ")
}

pub fn links() -> String {
    format!(
        "SELECT device, interface, peer, peer_interface FROM links
        WHERE {OF_DEVICES} AND source <> 'subnet' AND peer IS NOT NULL"
    )
}

pub fn macs() -> String {
    format!(
        "SELECT device, vlan, interface, vtep FROM macs WHERE {OF_DEVICES} AND mac = ?2
        AND (vtep IS NOT NULL OR kind IS NOT 'remote')"
    )
}

pub fn with_mac() -> String {
    format!("SELECT DISTINCT device FROM interfaces WHERE {OF_DEVICES} AND mac = ?2")
}

pub fn with_neighbor() -> String {
    format!(
        "SELECT DISTINCT device FROM arp WHERE {OF_DEVICES} AND address = ?2
        AND mac IS NOT NULL AND state IS NOT 'remote'"
    )
}

pub fn switched_off() -> String {
    format!(
        "SELECT device FROM settings WHERE {OF_DEVICES} AND name = ?2 AND scope IS NULL AND value = 'off'"
    )
}

fn prefix<'de, D: Deserializer<'de>>(column: D) -> Result<IpNet, D::Error> {
    String::deserialize(column)?.parse().map_err(serde::de::Error::custom)
}

pub fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(it) => it.is_link_local(),
        IpAddr::V6(it) => it.is_unicast_link_local(),
    }
}

impl Address {
    /// None for a host address, and for one that every link has.
    pub fn subnet(&self) -> Option<IpNet> {
        let subnet = IpNet::new(self.address, self.prefix_length?).ok()?.trunc();
        let is_everywhere = self.address.is_ipv6() && is_link_local(self.address);
        let is_sized = (SHORTEST_SUBNET..subnet.max_prefix_len()).contains(&subnet.prefix_len());
        (is_sized && !is_everywhere).then_some(subnet)
    }

    pub fn reaches(&self, other: IpAddr) -> bool {
        self.subnet().is_some_and(|it| it.contains(&other))
    }

    pub fn is_virtual(&self) -> bool {
        self.kind.as_deref() == Some("virtual")
    }

    /// It can be one end of a routed flow of this family.
    pub fn is_routable(&self, is_ipv4: bool) -> bool {
        let it = self.address;
        it.is_ipv4() == is_ipv4 && !it.is_loopback() && !it.is_unspecified() && !is_link_local(it)
    }

    pub fn with_length(&self) -> String {
        self.prefix_length.map_or(self.address.to_string(), |it| format!("{}/{it}", self.address))
    }
}

impl Interface {
    pub fn is(&self, kind: &str) -> bool {
        self.kind.as_deref() == Some(kind)
    }

    pub fn is_down(&self) -> bool {
        self.enabled == Some(false) || self.up == Some(false)
    }
}

impl Route {
    pub fn is_from(&self, protocols: &[&str]) -> bool {
        self.protocol.as_deref().is_some_and(|it| protocols.contains(&it))
    }

    /// Somebody typed it, so no protocol vouches for it.
    pub fn is_static(&self) -> bool {
        self.is_from(&["static", "kernel"]) && self.next_hop.is_some()
    }
}

impl std::fmt::Display for Route {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}", self.prefix)?;
        if let Some(protocol) = &self.protocol {
            write!(f, " {protocol}")?;
        }
        match self.next_hop.filter(|_| !self.is_from(&["connected", "local"])) {
            Some(next_hop) => write!(f, " via {next_hop}"),
            None => Ok(()),
        }
    }
}
