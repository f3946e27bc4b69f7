//! One device's present facts, and which of them could not be read.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::IpNet;
use netsluice_sdk::host::facts::{Snapshot, flag};
use netsluice_sdk::{Error, ErrorCode, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

pub struct Device<'a> {
    snapshot: &'a Snapshot,
    pub name: &'a str,
    /// Why each table's rows may be missing.
    unread: RefCell<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
pub struct Port {
    pub name: String,
    #[serde(deserialize_with = "flag")]
    pub up: Option<bool>,
    pub vrf: Option<String>,
    pub kind: Option<String>,
    pub parent: Option<String>,
    pub vlan: Option<i64>,
}

#[derive(Clone, Deserialize)]
pub struct Address {
    pub interface: String,
    pub vrf: String,
    pub address: IpAddr,
    prefix_length: Option<u8>,
    pub kind: Option<String>,
    pub borrowed_from: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Route {
    pub vrf: String,
    prefix: String,
    pub protocol: String,
    pub next_hop: Option<IpAddr>,
    pub interface: Option<String>,
    pub distance: Option<i64>,
    pub next_vrf: Option<String>,
}

/// An established BGP session.
#[derive(Clone, Deserialize)]
pub struct Session {
    pub vrf: String,
    pub peer_address: String,
    pub peer: Option<String>,
    pub local_address: Option<IpAddr>,
    #[serde(deserialize_with = "yes")]
    pub is_internal: bool,
}

/// An adjacency that is up.
#[derive(Deserialize)]
pub struct Adjacency {
    pub protocol: String,
    pub vrf: String,
    pub interface: String,
    pub peer: Option<String>,
    pub neighbor_id: Option<String>,
    #[serde(deserialize_with = "yes")]
    pub is_ipv6: bool,
}

impl<'a> Device<'a> {
    pub fn new(snapshot: &'a Snapshot, name: &'a str) -> Self {
        Self { snapshot, name, unread: RefCell::default() }
    }

    /// Reads tables together, so that they share their commands.
    pub fn collect(&self, tables: &[&str]) -> Result<()> {
        self.snapshot.collect(tables, &[self.name.to_owned()])
    }

    /// `?1` is the device, and `more` are the parameters after it.
    pub fn select<T: DeserializeOwned>(&self, sql: &str, more: &[Value]) -> Result<Vec<T>> {
        let parameters = [&[json!(self.name)], more].concat();
        let answer = self.snapshot.query(sql, parameters, &[self.name.to_owned()], u32::MAX)?;
        if answer.is_cut {
            return Err(ErrorCode::LimitExceeded.error("a query of the model has too many rows"));
        }
        for unread in answer.unread.iter().filter(|it| it.device == self.name) {
            let message = Error::from(unread.error.clone()).message;
            let tables = unread.tables.iter().map(|table| (table.clone(), message.clone()));
            self.unread.borrow_mut().extend(tables);
        }
        answer.records()
    }

    /// What was asked for and could not be read, in words.
    pub fn unread(&self) -> Option<String> {
        let unread = self.unread.borrow();
        let tables: Vec<_> = unread.keys().map(String::as_str).collect();
        Some(format!("its {} could not be read: {}", tables.join(", "), unread.values().next()?))
    }

    pub fn ports(&self) -> Result<Vec<Port>> {
        let sql = "SELECT name, up, vrf, kind, parent, vlan FROM interfaces
            WHERE device = ?1 AND name IS NOT NULL";
        self.select(sql, &[])
    }

    pub fn addresses(&self) -> Result<Vec<Address>> {
        let sql = "SELECT interface, coalesce(vrf, 'default') AS vrf, address, prefix_length, kind,
            borrowed_from FROM addresses WHERE device = ?1 AND interface IS NOT NULL AND address IS NOT NULL";
        self.select(sql, &[])
    }

    pub fn sessions(&self) -> Result<Vec<Session>> {
        let sql = "SELECT coalesce(vrf, 'default') AS vrf, peer_address, peer, local_address,
            coalesce(local_as = remote_as, 1) AS is_internal FROM bgp
            WHERE device = ?1 AND state = 'established' AND peer_address IS NOT NULL";
        self.select(sql, &[])
    }

    pub fn adjacencies(&self) -> Result<Vec<Adjacency>> {
        let sql = "SELECT 'ospf' AS protocol, coalesce(vrf, 'default') AS vrf, interface,
                peer, neighbor_id, version IS 3 AS is_ipv6
            FROM ospf WHERE device = ?1 AND state IN ('full', '2-way') AND interface IS NOT NULL
            UNION SELECT 'isis', 'default', interface, peer, neighbor_id, 0
            FROM isis WHERE device = ?1 AND state = 'up' AND interface IS NOT NULL";
        self.select(sql, &[])
    }

    /// The routes of every VRF that hold an address.
    pub fn routes_over(&self, address: IpAddr) -> Result<Vec<Route>> {
        let prefixes = (0..=128).filter_map(|length| IpNet::new(address, length).ok());
        self.routes_of(prefixes.map(|it| it.trunc()))
    }

    pub fn routes_of(&self, prefixes: impl Iterator<Item = IpNet>) -> Result<Vec<Route>> {
        // Compared as text, since parsing each prefix of a full table would take seconds.
        let sql = "SELECT vrf, prefix, coalesce(protocol, '') AS protocol, next_hop, interface,
            distance, next_vrf FROM routes WHERE device = ?1 AND vrf IS NOT NULL
            AND prefix COLLATE BINARY IN (SELECT value FROM json_each(?2))";
        self.select(sql, &[prefixes.map(|it| it.to_string()).collect()])
    }

    /// The next hops by which a VRF reaches an address.
    pub fn lookup(&self, vrf: &str, address: IpAddr) -> Result<Vec<Route>> {
        let mut routes = self.routes_over(address)?;
        routes.retain(|it| it.vrf == vrf);
        let longest = routes.iter().map(Route::length).max();
        routes.retain(|it| Some(it.length()) == longest);
        Ok(routes)
    }
}

impl Port {
    pub fn is(&self, kind: &str) -> bool {
        self.kind.as_deref() == Some(kind)
    }

    /// Whether it is built on its parent, where any other port is a member of its parent.
    pub fn rests_on_parent(&self) -> bool {
        ["subinterface", "vlan", "vxlan", "tunnel"].iter().any(|it| self.is(it))
    }
}

impl Address {
    pub fn subnet(&self) -> IpNet {
        let net = self.prefix_length.and_then(|it| IpNet::new(self.address, it).ok());
        net.map_or(self.address.into(), |it| it.trunc())
    }

    /// Every link has such an address, and no route leads to it.
    pub fn is_link_local(&self) -> bool {
        matches!(self.address, IpAddr::V6(it) if it.is_unicast_link_local())
    }

    pub fn connected_route(&self) -> Route {
        Route {
            vrf: self.vrf.clone(),
            prefix: self.subnet().to_string(),
            protocol: "connected".to_owned(),
            next_hop: None,
            interface: Some(self.interface.clone()),
            distance: Some(0),
            next_vrf: None,
        }
    }
}

impl Route {
    pub fn prefix(&self) -> Option<IpNet> {
        self.prefix.parse().ok()
    }

    pub fn length(&self) -> u8 {
        self.prefix().map_or(0, |it| it.prefix_len())
    }

    pub fn is_connected(&self) -> bool {
        ["connected", "local"].contains(&&*self.protocol)
    }

    pub fn is_static(&self) -> bool {
        ["static", "kernel"].contains(&&*self.protocol)
    }
}

impl Session {
    pub fn address(&self) -> Option<IpAddr> {
        self.peer_address.parse().ok()
    }
}

fn yes<'de, D: Deserializer<'de>>(column: D) -> Result<bool, D::Error> {
    Ok(flag(column)? == Some(true))
}
