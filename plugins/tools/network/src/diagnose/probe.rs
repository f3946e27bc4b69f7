//! Looks beyond the two ends for the cause of a session that no rule explains: a lost route, or a filter.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use netsluice_sdk::Result;
use netsluice_sdk::host::facts::Snapshot;

use super::fold::{Clue, roots};
use crate::finding::{Finding, Severity};
use crate::{lost_route, trace};

/// Each may read more from devices, and one cause is usually behind many sessions.
const MAX_PROBES: usize = 16;
const TCP: u8 = 6;
const BGP_PORT: u16 = 179;
const OSPF: u8 = 89;
const ALL_SPF_ROUTERS: (Ipv4Addr, Ipv6Addr) =
    (Ipv4Addr::new(224, 0, 0, 5), Ipv6Addr::new(0xff02, 0, 0, 0, 0, 0, 0, 5));

/// One end of a session. The device is unknown if it is outside the call.
pub struct End<'a> {
    pub device: Option<&'a str>,
    pub port: Option<&'a str>,
    pub vrf: &'a str,
    pub address: Option<IpAddr>,
}

pub fn explain(snapshot: &Snapshot, clues: &mut Vec<Clue>) -> Result<()> {
    // One session stands for those that share its root, which may be a device's stale last error.
    let mut seen = HashSet::new();
    let is_open = |&(at, root): &(usize, usize)| {
        let is_session = clues[at].finding.kind.ends_with("_down") && !clues[at].notes.is_empty();
        let is_major = clues[at].finding.severity == Severity::Major;
        clues[root].is_symptom && is_session && is_major && seen.insert(root)
    };
    let open: Vec<_> = roots(clues).into_iter().enumerate().filter(is_open).collect();
    let mut asked = HashSet::new();
    for (at, root) in open {
        let is_lost = clues[at].notes.get("_is_lost").is_some_and(|it| it == 1);
        let (near, far) = ends(&clues[at]);
        let lost = far.address.filter(|_| is_lost);
        let thing = lost.map_or(format!("probe {at}"), |it| format!("route {} {it}", near.vrf));
        let is_new = asked.len() < MAX_PROBES && asked.insert(thing.clone());
        let found = match (clues[at].finding.kind.as_str(), lost) {
            _ if !is_new => None,
            (_, Some(address)) => lost_at(snapshot, &near, address)?,
            ("bgp_session_down", None) => bgp_filter(snapshot, &near, &far)?,
            ("ospf_adjacency_down" | "ospfv3_adjacency_down", None) => {
                ospf_filter(snapshot, &near, &far)?
            }
            _ => None,
        };
        clues[root].needs.push(thing.clone());
        // With no better explanation, a lost route is put down to an adjacency that is known to be broken.
        clues[root].needs.extend(lost.map(|_| "igp".to_owned()));
        let Some(found) = found else { continue };
        // Many sessions may lead to the same cause.
        match clues.iter_mut().find(|it| it.finding.message == found.message) {
            Some(known) => known.breaks.push(thing),
            None => clues.push(Clue::cause(found, vec![thing])),
        }
    }
    Ok(())
}

fn ends(clue: &Clue) -> (End<'_>, End<'_>) {
    let end = |place: usize, port, vrf, address| End {
        device: clue.finding.devices.get(place).map(String::as_str),
        port: clue.text(port),
        vrf: clue.text(vrf).unwrap_or("default"),
        address: clue.text(address).and_then(|it| it.parse().ok()),
    };
    (end(0, "_port", "vrf", "_address"), end(1, "_peer_port", "_peer_vrf", "_peer_address"))
}

fn lost_at(snapshot: &Snapshot, near: &End, address: IpAddr) -> Result<Option<Finding>> {
    let Some(device) = near.device else { return Ok(None) };
    let found = lost_route::explain(snapshot, device, near.vrf, address)?;
    // Rules report the sessions that are down, and know more of them.
    Ok(found.filter(|it| !it.kind.ends_with("_down") && it.kind != "route_lost"))
}

/// Either end may open the connection, so a filter is the cause only if it leaves neither a way.
pub fn bgp_filter(snapshot: &Snapshot, near: &End, far: &End) -> Result<Option<Finding>> {
    let Some((here, there)) = near.address.zip(far.address) else { return Ok(None) };
    let mut found = None;
    for (end, source, destination) in [(near, here, there), (far, there, here)] {
        let Some(device) = end.device else { continue };
        match trace::blocked(snapshot, device, end.vrf, source, destination, TCP, Some(BGP_PORT))? {
            Some(filter) => found = found.or(Some(filter)),
            None => return Ok(None),
        }
    }
    Ok(found.map(|it| Finding { message: format!("BGP is blocked: {}", it.message), ..it }))
}

/// Hellos must pass both ways. They go to all routers, and some later packets to the neighbour alone.
pub fn ospf_filter(snapshot: &Snapshot, near: &End, far: &End) -> Result<Option<Finding>> {
    for (sender, receiver) in [(near, far), (far, near)] {
        let Some(source) = sender.address else { continue };
        let all =
            if source.is_ipv4() { ALL_SPF_ROUTERS.0.into() } else { ALL_SPF_ROUTERS.1.into() };
        for destination in [all].into_iter().chain(receiver.address) {
            for (end, is_sent) in [(sender, true), (receiver, false)] {
                let Some((device, port)) = end.device.zip(end.port) else { continue };
                let found =
                    trace::blocked_at(snapshot, device, port, is_sent, source, destination, OSPF)?;
                if let Some(it) = found {
                    let message = format!("OSPF is blocked: {}", it.message);
                    return Ok(Some(Finding { message, ..it }));
                }
            }
        }
    }
    Ok(None)
}
