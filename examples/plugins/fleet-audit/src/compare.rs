//! Ends belong together if they share a subnet, so addresses must not repeat across VRFs.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use serde::Serialize;
use serde_json::Value;

use crate::facts::{BgpSummary, ByDevice, Interface, Interfaces};

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Mismatch {
    Mtu { subnet: String, ends: BTreeMap<String, u32> },
    BgpAs { device: String, neighbor: String, peer: String, expected: Value, actual: Value },
    BgpDown { device: String, neighbor: String, state: String },
}

pub fn mtus(fleet: &ByDevice<Interfaces>) -> Vec<Mismatch> {
    let mut subnets: BTreeMap<String, BTreeMap<String, u32>> = BTreeMap::new();
    for (device, name, interface) in ports(fleet) {
        for (address, length) in interface.addresses() {
            let mask = u32::MAX.checked_shl(32 - length).unwrap_or(0);
            let subnet = format!("{}/{length}", Ipv4Addr::from(address.to_bits() & mask));
            subnets
                .entry(subnet)
                .or_default()
                .extend(interface.mtu.map(|mtu| (format!("{device} {name}"), mtu)));
        }
    }
    subnets.retain(|_, ends| ends.values().min() != ends.values().max());
    subnets.into_iter().map(|(subnet, ends)| Mismatch::Mtu { subnet, ends }).collect()
}

pub fn sessions(interfaces: &ByDevice<Interfaces>, bgp: &ByDevice<BgpSummary>) -> Vec<Mismatch> {
    let owners: BTreeMap<_, _> = ports(interfaces)
        .flat_map(|(device, _, port)| {
            port.addresses().map(move |(address, _)| (address.to_string(), device))
        })
        .collect();
    let own_as = |device: &String| Some(bgp.get(device)?.sessions().next()?.1.local_as.clone());

    let mut mismatches = Vec::new();
    for (device, summary) in bgp {
        for (neighbor, session) in summary.sessions() {
            let peer = owners.get(neighbor).and_then(|&peer| Some((peer.clone(), own_as(peer)?)));
            let (device, neighbor) = (device.clone(), neighbor.clone());
            if let Some((peer, actual)) = peer.filter(|(_, actual)| *actual != session.remote_as) {
                let expected = session.remote_as.clone();
                mismatches.push(Mismatch::BgpAs { device, neighbor, peer, expected, actual });
            } else if session.state_pfxrcd.parse::<u64>().is_err() {
                mismatches.push(Mismatch::BgpDown {
                    device,
                    neighbor,
                    state: session.state_pfxrcd.clone(),
                });
            }
        }
    }
    mismatches
}

fn ports(fleet: &ByDevice<Interfaces>) -> impl Iterator<Item = (&String, &String, &Interface)> {
    fleet
        .iter()
        .flat_map(|(device, ports)| ports.iter().map(move |(name, port)| (device, name, port)))
}
