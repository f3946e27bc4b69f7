//! What a change alters on one device, as the host has classified it, and that device's facts.

mod device;

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;
use serde::Deserialize;

pub use self::device::{Address, Adjacency, Device, Port, Route, Session};
use crate::DEFAULT_VRF;

/// The kinds of `docs/management-path.md`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Inert,
    Tuning,
    Interface,
    Shutdown,
    Address,
    VrfBinding,
    Link,
    Trunk,
    Vlan,
    Vrf,
    Route,
    Gateway,
    Routing,
    Filter,
    FilterBinding,
    ControlFilter,
    Policy,
    Import,
    Export,
    Origin,
    Process,
    Neighbor,
    Circuit,
    Passive,
    Session,
    Service,
    Access,
    #[serde(other)]
    Other,
}

#[derive(Debug, Deserialize)]
pub struct Alteration {
    parents: Vec<String>,
    line: String,
    is_added: bool,
    pub kind: Kind,
    pub is_set: bool,
    pub is_passing: bool,
    pub values: Vec<String>,
    pub discards: bool,
    pub interface: Option<String>,
    pub vrf: Option<String>,
    pub protocol: Option<String>,
    pub peers: Vec<String>,
    pub applied_by: Option<String>,
}

impl Alteration {
    /// Whether it takes nothing away from what works now, whatever the device's facts are.
    pub fn is_harmless(&self) -> bool {
        use Kind::*;
        match self.kind {
            Inert | Tuning => true,
            Interface | Vlan | Vrf | Routing | Process | Service => self.is_set,
            Origin => self.is_set && self.applied_by.is_none(),
            Passive | FilterBinding | ControlFilter => !self.is_set,
            _ => false,
        }
    }

    /// A list matters only where it is applied, and each such place is an alteration of its own.
    pub fn is_list(&self) -> bool {
        matches!(self.kind, Kind::Filter | Kind::Policy)
    }

    /// Whether it shuts or removes the interface that it is about.
    pub fn stops_interface(&self) -> bool {
        let stops = match self.kind {
            Kind::Shutdown => self.is_set && self.protocol.is_none(),
            Kind::Interface => !self.is_set,
            _ => false,
        };
        stops && self.interface.is_some()
    }

    /// Whether it is about this interface, whose type it may abbreviate.
    pub fn is_on(&self, interface: &str) -> bool {
        self.interface.as_deref().is_some_and(|own| is_same_interface(own, interface))
    }

    pub fn vrf(&self) -> &str {
        self.vrf.as_deref().unwrap_or(DEFAULT_VRF)
    }

    /// Whether it is about this protocol here. A process that names no VRF may serve several.
    pub fn is_about(&self, protocol: &str, vrf: &str, is_ipv6: bool) -> bool {
        let fits = |own: &str| match own {
            "any" => true,
            "ospf6" => protocol == "ospf" && is_ipv6,
            "ospf3" | "ospfv3" => protocol == "ospf",
            own => own.eq_ignore_ascii_case(protocol),
        };
        self.protocol.as_deref().is_some_and(fits) && self.vrf.as_ref().is_none_or(|it| it == vrf)
    }

    /// Whether it applies to the session: as its peer's own, its group's or the whole process's.
    pub fn applies_to(&self, session: &Session) -> bool {
        let names = |peer: &String| match (prefix_of(peer), session.address()) {
            (Some(range), Some(address)) => range.contains(&address),
            _ => is_same_interface(peer, &session.peer_address),
        };
        self.is_about("bgp", &session.vrf, false)
            && (self.peers.is_empty() || self.peers.iter().any(names))
    }

    /// Whether it applies to a protocol on an interface that has these addresses.
    pub fn covers<'a>(
        &self,
        interface: &str,
        mut addresses: impl Iterator<Item = &'a Address>,
    ) -> bool {
        match (&self.interface, self.prefix()) {
            (Some(_), _) => self.is_on(interface),
            (None, Some(range)) => addresses.any(|it| range.contains(&it.address)),
            (None, None) => true,
        }
    }

    /// The first of its values, as an address with a length.
    pub fn prefix(&self) -> Option<IpNet> {
        prefix_of(self.values.first()?)
    }

    pub fn prefixes(&self) -> impl Iterator<Item = IpNet> {
        self.values.iter().filter_map(|it| it.parse().ok())
    }

    pub fn next_hop(&self) -> Option<IpAddr> {
        self.values.iter().skip(1).find_map(|it| it.parse().ok())
    }

    /// A number straight after a route's next hop. A later one is a tag or the like.
    pub fn distance(&self) -> Option<i64> {
        let after = self.values.iter().rposition(|it| it.parse::<IpAddr>().is_ok());
        self.values.get(after.unwrap_or(1).max(1) + 1)?.parse().ok()
    }

    /// Whether both stand for one line.
    pub fn is_edit(&self, other: &Self) -> bool {
        self.line == other.line && self.parents == other.parents
    }

    /// Whether its values, such as `1,10-20`, hold a number.
    pub fn lists(&self, number: i64) -> bool {
        self.values.iter().flat_map(|it| it.split(',')).any(|span| {
            let (first, last) = span.split_once('-').unwrap_or((span, span));
            first.parse().is_ok_and(|it: i64| it <= number)
                && last.parse().is_ok_and(|it: i64| number <= it)
        })
    }

    /// Whether the change that it is part of leaves the device without this VLAN.
    pub fn stops_vlan(&self, vlan: i64, all: &[Self]) -> bool {
        let keeps = |it: &Self| {
            it.kind == Kind::Vlan && it.is_set && it.is_passing == self.is_passing && it.lists(vlan)
        };
        match self.kind {
            Kind::Shutdown => self.is_set && self.lists(vlan),
            Kind::Vlan => !self.is_set && self.lists(vlan) && !all.iter().any(keeps),
            _ => false,
        }
    }

    /// Whether it takes the connected subnets out of a protocol, or may.
    pub fn is_about_connected(&self) -> bool {
        self.values.first().is_some_and(|it| it == "connected" || it == "direct")
    }
}

impl fmt::Display for Alteration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} `{}`", if self.is_added { "adding" } else { "removing" }, self.line)?;
        if !self.parents.is_empty() {
            write!(f, " under `{}`", self.parents.join(" > "))?;
        }
        match &self.applied_by {
            Some(place) => write!(f, " (in use by `{place}`)"),
            None => Ok(()),
        }
    }
}

fn prefix_of(word: &str) -> Option<IpNet> {
    match word {
        "any" | "0" => IpNet::new(Ipv4Addr::UNSPECIFIED.into(), 0).ok(),
        _ => word.parse().ok().or_else(|| word.parse::<IpAddr>().ok().map(IpNet::from)),
    }
}

pub fn is_same_interface(typed: &str, full: &str) -> bool {
    let [(typed, number), (full, own_number)] = [typed, full]
        .map(|it| it.split_at(it.find(|c: char| c.is_ascii_digit()).unwrap_or(it.len())));
    // Only names with a capital are ever abbreviated: `e1` and `eth1` are two ports of one kernel.
    let start = match full.starts_with(char::is_uppercase) && !number.is_empty() {
        true => full.get(..typed.len().max(1)),
        false => Some(full),
    };
    number == own_number && start.is_some_and(|it| it.eq_ignore_ascii_case(typed))
}
