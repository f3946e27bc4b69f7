//! What a trace has to say about a hop, in words.

use std::net::IpAddr;

use netsluice_sdk::host::facts::Unread;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::filter::Objection;
use super::model::{Network, Node};
use super::packet::Packet;
use super::rows::{Address, DEFAULT_VRF, Interface, Route};
use crate::finding::{Finding, Severity};

const MAX_QUOTED_BYTES: usize = 200;
const MAX_NAMED: usize = 5;

/// From best to worst. Several paths have the verdict of the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Delivered,
    ExitsNetwork,
    Unknown,
    NeighborUnreachable,
    NoRoute,
    Denied,
    NullRouted,
    Loop,
}

#[derive(Clone, Debug)]
pub struct Note {
    pub finding: Finding,
    /// The packet is followed further, but may not really get there.
    pub is_doubt: bool,
}

impl Note {
    /// Why a packet goes no further.
    pub fn fault(kind: &str, devices: &[&str], message: String) -> Self {
        let mut devices: Vec<_> = devices.iter().map(|&it| it.to_owned()).collect();
        devices.dedup();
        let (kind, evidence) = (kind.to_owned(), Default::default());
        let finding = Finding { kind, severity: Severity::Major, devices, message, evidence };
        Self { finding, is_doubt: false }
    }

    /// What changes no verdict.
    pub fn remark(kind: &str, devices: &[&str], message: String) -> Self {
        let mut note = Self::fault(kind, devices, message);
        note.finding.severity = Severity::Minor;
        note
    }

    /// What cannot be judged, which is no fault of the network.
    pub fn doubt(kind: &str, devices: &[&str], message: String) -> Self {
        Self::remark(kind, devices, message).doubting()
    }

    pub fn doubting(self) -> Self {
        Self { is_doubt: true, ..self }
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        let value = Some(json!(value)).filter(|it| *it != Value::Null);
        self.finding.evidence.extend(value.map(|it| (key.to_owned(), it)));
        self
    }
}

/// A device, and its VRF if that is not the global one.
pub fn in_vrf(device: &str, vrf: &str) -> String {
    if vrf == DEFAULT_VRF { device.to_owned() } else { format!("{device} (VRF {vrf})") }
}

fn quoted(text: &str) -> String {
    let end = text.floor_char_boundary(MAX_QUOTED_BYTES);
    format!("`{}{}`", &text[..end], if end < text.len() { "…" } else { "" })
}

/// It names no device, so that those that failed alike make one finding.
pub fn unread(Unread { device, tables, error }: &Unread) -> Note {
    let message =
        format!("The path cannot be fully judged, as these were not read: {}.", tables.join(", "));
    Note::doubt("unread", &[device], message).with("error", &error.message)
}

/// An address that no device is known to have may be that of one that did not answer.
pub fn unread_owner(network: &Network, address: IpAddr) -> Option<Note> {
    let first = network.unread.first()?;
    let devices: Vec<_> = network.unread.iter().take(MAX_NAMED).map(|it| &*it.device).collect();
    let message = format!("{address} may belong to a device whose addresses could not be read.");
    Some(Note::doubt("unread", &devices, message).with("error", &first.error.message))
}

pub fn filtered(device: &str, objection: &Objection, packet: &str) -> Note {
    let why = match objection.undecided.map(|it| it.other.as_deref()) {
        Some(Some(other)) => format!(" That depends on {}.", quoted(other)),
        Some(None) => " That depends on what the flow does not give, such as a port.".to_owned(),
        None => String::new(),
    };
    objected(device, objection, packet, &why)
}

/// A filter that would let a reply by if it had seen the request.
pub fn one_way(device: &str, objection: &Objection, packet: &str) -> Note {
    let passes =
        if objection.undecided.is_some() { "may take a path that does not" } else { "does not" };
    let why = format!(
        " The filter is stateful and routing is asymmetric: the request {passes} pass {device}."
    );
    objected(device, objection, packet, &why)
}

fn objected(device: &str, objection: &Objection, packet: &str, why: &str) -> Note {
    let Objection { hook, entry, undecided } = *objection;
    let named = undecided.filter(|_| objection.action() == "deny").or(entry);
    let filter = named.map_or(&hook.filter, |it| &it.filter);
    let text = named.and_then(|it| it.entry.as_deref());
    let by = text.map_or("its default, as no entry permits it".to_owned(), quoted);
    let place =
        hook.interface.as_ref().map_or(hook.hook.clone(), |it| format!("{} of {it}", hook.hook));
    let (kind, effect) = match objection.action() {
        "deny" if objection.is_denial() => {
            let message =
                format!("Filter {filter} on {device} ({place}) denies {packet}, by {by}.{why}");
            return Note::fault("packet_filter", &[device], message)
                .with("filter", filter)
                .with("entry", text);
        }
        "deny" => ("filter_undecided", "may deny"),
        "nat" => ("nat", "may translate (NAT)"),
        "reroute" => ("policy_routing", "may take a policy route instead of the routing table for"),
        "tunnel" => ("tunnel", "may send into a tunnel"),
        "inspect" => ("firewall", "applies a firewall policy, which is not read, to"),
        _ => ("filter_undecided", "does something that cannot be followed with"),
    };
    let message = format!("{device} {effect} {packet}: {by} in {filter} ({place}).{why}");
    Note::doubt(kind, &[device], message).with("filter", filter)
}

pub fn interface_down(device: &str, interface: &Interface, other_end: Option<&str>) -> Note {
    let (name, devices) = (&interface.name, [device, other_end.unwrap_or(device)]);
    let note = if interface.enabled == Some(false) {
        Note::fault(
            "interface_shut",
            &devices,
            format!("Interface {name} of {device} is shut down."),
        )
    } else {
        let reason = interface.reason.as_deref().unwrap_or("no carrier");
        let message = format!("Interface {name} of {device} is enabled but down ({reason}).");
        Note::fault("link_down", &devices, message)
    };
    note.with("interface", name)
}

/// An address that is configured, but has not passed duplicate address detection.
pub fn unusable(device: &str, node: &Node, interface: &str, address: IpAddr) -> Option<Note> {
    let state = node.setting("ipv6_dad", &[Some(&format!("{address}%{interface}"))])?;
    let (kind, why) = match state.value.as_deref() {
        Some("failed") => ("duplicate_address", "found it in use on the link (dadfailed)"),
        _ => ("address_tentative", "has not finished (tentative)"),
    };
    let message = format!(
        "{device} does not use {address} on {interface}, as duplicate address detection {why}."
    );
    Some(Note::fault(kind, &[device], message).with("interface", interface))
}

pub fn null_route(device: &str, route: Option<&Route>, packet: &Packet) -> Note {
    let (place, text) = route.map_or((device.to_owned(), String::new()), |it| {
        (in_vrf(device, &it.vrf), format!(" {it}"))
    });
    let message =
        format!("{place} discards packets to {} by the null route{text}.", packet.destination);
    Note::fault("null_route", &[device], message)
        .with("prefix", route.map(|it| it.prefix.to_string()))
}

/// Another device on the link disagrees about how far the subnet goes, and that matters to `address`.
pub fn mask_mismatch(network: &Network, own: &Address, address: Option<IpAddr>) -> Option<Note> {
    let disagrees = |it: &&Address| {
        it.device != own.device
            && it.reaches(own.address)
            && it.prefix_length != own.prefix_length
            && address.is_none_or(|address| own.reaches(address) && !it.reaches(address))
    };
    let other = network.addresses.iter().filter(disagrees).max_by_key(|it| it.prefix_length)?;
    let effect = address.map(|it| format!(", so {} takes {it} to be on its own link", own.device));
    let message = format!(
        "Subnet masks differ: {} has {} on {}, but {} has {} on {}{}.",
        own.device,
        own.with_length(),
        own.interface,
        other.device,
        other.with_length(),
        other.interface,
        effect.unwrap_or_default(),
    );
    Some(
        Note::fault("mask_mismatch", &[&own.device, &other.device], message)
            .with("interface", &own.interface),
    )
}

/// `taker` gets packets that `other` may be meant to.
pub fn duplicate(taker: &Address, other: &Address) -> Note {
    let message = format!(
        "Duplicate address: {} is on both {} {} and {} {}.",
        taker.address, taker.device, taker.interface, other.device, other.interface
    );
    Note::fault("duplicate_address", &[&taker.device, &other.device], message).doubting()
}

/// Each end is a device, its interface and its MTU. Both directions give the same words.
pub fn mtu_mismatch(one: (&str, &str, u32), other: (&str, &str, u32)) -> Note {
    let (small, large) = if one.2 < other.2 { (one, other) } else { (other, one) };
    let message = format!(
        "MTUs differ: {} {} has {}, but {} {} has {}, so larger packets may be lost.",
        small.0, small.1, small.2, large.0, large.1, large.2
    );
    Note::remark("mtu_mismatch", &[small.0, large.0], message)
}
