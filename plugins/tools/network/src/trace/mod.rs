//! `trace_path`

mod causes;
mod ends;
mod filter;
mod graph;
mod judge;
mod model;
mod neighbor;
mod notes;
mod packet;
mod probe;
mod routing;
mod rows;
mod step;
mod switching;
mod way;

use std::net::IpAddr;

use netsluice_sdk::host::facts::Snapshot;
use netsluice_sdk::{Error, ErrorCode, Result, Schema, tool};
use serde::{Deserialize, Serialize};

use self::graph::Graph;
pub use self::judge::{Atlas, Judgement, Tracer};
use self::model::{Network, prefer};
use self::notes::Note;
pub use self::notes::Verdict;
use self::packet::{ICMP, Packet, TCP, has_ports, protocol_number};
pub use self::probe::{blocked, blocked_at};
use self::rows::DEFAULT_VRF;
pub use self::rows::{ADDRESSES, Address, is_link_local};
use self::step::{Flow, Hop, Place};
pub use self::way::{Way, ways};
use crate::finding::Finding;

const MAX_PATHS: usize = 16;
/// The way back mostly mirrors the way there.
const MAX_PATHS_BACK: usize = 2;
/// The findings say what is wrong on the others.
const MAX_FAILING_PATHS: usize = 2;

#[derive(Deserialize, Schema)]
pub struct Call {
    /// A device or an address.
    source: String,
    destination: String,
    /// The source's.
    vrf: Option<String>,
    /// Default: icmp, or tcp with a port.
    protocol: Option<String>,
    port: Option<u16>,
    #[schema(default = 0)]
    max_age_sec: u32,
}

/// A flow, as someone names it.
#[derive(Clone, Deserialize, Serialize)]
pub struct Wanted {
    pub source: String,
    pub destination: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vrf: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
}

/// Every way there and back.
struct Followed {
    packet: Packet,
    starts: Vec<Place>,
    there: Graph,
    back: Graph,
    /// Why the way back may not be the reply's.
    doubt: Option<Note>,
}

#[derive(Serialize)]
pub struct Trace {
    status: &'static str,
    flow: String,
    #[serde(flatten)]
    forward: Direction,
    reverse: Direction,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Direction {
    verdict: Verdict,
    /// Where the verdict is unknown: what it would be if all that was not judged lets the packet by.
    #[serde(skip_serializing_if = "Option::is_none")]
    by_routes: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mtu: Option<u32>,
    /// Where not all are listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    path_count: Option<u64>,
    paths: Vec<Path>,
}

#[derive(Serialize)]
struct Path {
    verdict: Verdict,
    hops: Vec<Hop>,
}

/// Can A reach B and back, and if not, where and why? Follows routes, ARP and filters hop by hop
/// over every equal path, sending no packets. Verdicts: delivered, exits_network, no_route,
/// null_routed, denied, neighbor_unreachable, loop, or unknown (NAT, a tunnel, an unread device).
/// `findings` name the cause first.
#[tool(
    effect = "read", toolset = "network", agent = true, grants = ["facts"], needs = ["testbed"],
    memory_mib = 512, cpu_sec = 30,
)]
pub fn trace_path(call: Call) -> Result<Trace> {
    let Call { source, destination, vrf, protocol, port, max_age_sec } = call;
    let wanted = Wanted { source, destination, vrf, protocol, port };
    let snapshot = Snapshot::open(&[], max_age_sec)?;
    wanted.check(&snapshot.devices())?;
    let network = Network::new(&snapshot)?;
    let followed = Followed::new(&network, &wanted)?;
    let mut reverse = Direction::of(&followed.back, MAX_PATHS_BACK);
    if followed.doubt.is_some() {
        reverse.doubt();
    }
    Ok(Trace {
        status: "completed",
        flow: followed.packet.to_string(),
        forward: Direction::of(&followed.there, MAX_PATHS),
        reverse,
        findings: followed.findings(&network)?,
    })
}

impl Followed {
    fn new(network: &Network, wanted: &Wanted) -> Result<Self> {
        let [source, destination] = wanted.check(&network.snapshot.devices())?;
        let vrf = wanted.vrf.as_deref().filter(|it| !it.is_empty());
        [source, destination].iter().filter_map(End::address).for_each(|it| network.seek(it));

        let destination = destination.as_destination(network, source, vrf)?;
        let (starts, from) = source.as_source(network, destination, vrf)?;
        from.into_iter().for_each(|it| network.seek(it));
        let packet = Packet::new(from, destination, wanted.protocol()?, wanted.port);
        let vrf = starts.first().map_or(DEFAULT_VRF.to_owned(), |it| it.vrf.clone());
        let there = Graph::explore(&Flow { network, packet, request: None }, starts.clone())?;
        let back = way_back(network, &there, &packet, &vrf)?;
        let doubt = from.and_then(|from| doubt_of_reply(network, &starts, (&there, &back), from));
        Ok(Self { packet, starts, there, back, doubt })
    }

    fn findings(&self, network: &Network) -> Result<Vec<Finding>> {
        let mut findings = causes::of(network, &self.there, self.packet.destination)?;
        if let Some(from) = self.packet.source {
            findings.extend(causes::of(network, &self.back, from)?);
            let owner = notes::unread_owner(network, from).filter(|_| self.starts.is_empty());
            findings.extend(owner.iter().chain(&self.doubt).map(|it| it.finding.clone()));
        }
        Ok(causes::ordered(findings))
    }
}

/// The reply starts where the request ends. If that gets nowhere, the way back is still worth knowing.
fn way_back(network: &Network, there: &Graph, packet: &Packet, vrf: &str) -> Result<Graph> {
    let is_translated =
        there.branches().flat_map(|it| &it.leg.notes).any(|it| it.finding.kind == "nat");
    let Some(reply) = packet.reply().filter(|_| !is_translated) else {
        return Ok(Graph::default());
    };
    let mut starts: Vec<_> = there.branches().filter_map(|it| it.leg.reply_from.clone()).collect();
    if starts.is_empty() {
        starts = ends::locate(network, packet.destination, None)?;
        prefer(&mut starts, |it| it.vrf == vrf);
    }
    let request = (there.end() == Verdict::Delivered).then(|| there.devices());
    Graph::explore(&Flow { network, packet: reply, request }, starts)
}

/// A reply that arrives somewhere may still not be the flow's, or not reach its sender.
fn doubt_of_reply(
    network: &Network,
    starts: &[Place],
    (there, back): (&Graph, &Graph),
    source: IpAddr,
) -> Option<Note> {
    if let Some(exit) = there.branches().find(|it| it.end() == Some(Verdict::ExitsNetwork)) {
        let device = &*exit.leg.hop.device;
        let message = format!(
            "The flow leaves the inventory at {device}. Its reply is taken to come back there."
        );
        return Some(Note::doubt("reply_assumed", &[device], message));
    }
    let on = |device: &str| network.holders(source).find(|it| it.device == device);
    let sender = on(&starts.first()?.device)?;
    let ends = back.branches().filter(|it| it.end() == Some(Verdict::Delivered));
    let mut others = ends.filter(|it| starts.iter().all(|start| start.device != it.leg.hop.device));
    Some(notes::duplicate(others.find_map(|it| on(&it.leg.hop.device))?, sender))
}

impl Wanted {
    /// Its two ends, if all that can be told without reading a device is in order.
    fn check(&self, devices: &[String]) -> Result<[End<'_>; 2]> {
        self.protocol()?;
        Ok([End::new(&self.source, devices)?, End::new(&self.destination, devices)?])
    }

    fn protocol(&self) -> Result<u8> {
        let name = self.protocol.as_deref().filter(|it| !it.is_empty()).map(str::to_lowercase);
        let protocol = match &name {
            Some(name) => protocol_number(name).ok_or_else(|| {
                invalid(format!("`{name}` is no protocol"))
                    .with_hint("Give icmp, tcp, udp or a number.")
            })?,
            None if self.port.is_some() => TCP,
            None => ICMP,
        };
        if self.port.is_some() && !has_ports(protocol) {
            return Err(invalid(format!("{} has no ports", name.unwrap_or_default())));
        }
        Ok(protocol)
    }
}

#[derive(Clone, Copy)]
enum End<'a> {
    Device(&'a str),
    Address(IpAddr),
}

impl<'a> End<'a> {
    fn new(text: &'a str, devices: &[String]) -> Result<Self> {
        match text.trim().parse() {
            Ok(address) => ends::check_unicast(address).map(Self::Address),
            Err(_) if devices.iter().any(|it| it == text) => Ok(Self::Device(text)),
            Err(_) => Err(ErrorCode::DeviceNotFound
                .error(format!("`{text}` is neither a device nor an IP address"))),
        }
    }

    fn address(&self) -> Option<IpAddr> {
        match self {
            Self::Device(_) => None,
            Self::Address(address) => Some(*address),
        }
    }

    fn as_destination(self, network: &Network, source: Self, vrf: Option<&str>) -> Result<IpAddr> {
        let device = match self {
            Self::Address(address) => return Ok(address),
            Self::Device(device) => device,
        };
        for is_ipv4 in source.address().map_or(vec![true, false], |it| vec![it.is_ipv4()]) {
            if let Some(address) =
                ends::address_of(network, device, vrf.unwrap_or(DEFAULT_VRF), is_ipv4)?
            {
                return Ok(address);
            }
        }
        Err(match network.unread.iter().find(|it| it.device == device) {
            Some(unread) => Error::from(unread.error.clone()),
            None => invalid(format!("{device} has no address for this flow")),
        }
        .with_hint("Give the destination as an address."))
    }

    /// It has no place if it may be on a device that could not be read.
    fn as_source(
        self,
        network: &Network,
        destination: IpAddr,
        vrf: Option<&str>,
    ) -> Result<(Vec<Place>, Option<IpAddr>)> {
        network.seek(destination);
        match self {
            Self::Device(device) => {
                let place = Place::origin(device, vrf.unwrap_or(DEFAULT_VRF));
                ends::check_vrf(network, device, &place.vrf)?;
                let address = ends::source_for(network, &place, destination)?;
                Ok((vec![place], address))
            }
            Self::Address(address) if address.is_ipv4() != destination.is_ipv4() => {
                Err(invalid(format!("{address} and {destination} are of different families")))
            }
            Self::Address(address) => {
                let places =
                    ends::in_one_vrf(ends::locate(network, address, vrf)?, &address.to_string())?;
                if places.is_empty() && network.unread.is_empty() {
                    let within = vrf.map(|it| format!(" in VRF {it}")).unwrap_or_default();
                    return Err(ErrorCode::NotFound
                        .error(format!("no device has {address} or its subnet{within}"))
                        .with_hint(
                            "Give the device at which the flow enters the network as `source`.",
                        ));
                }
                Ok((places, Some(address)))
            }
        }
    }
}

impl Direction {
    fn of(graph: &Graph, limit: usize) -> Self {
        let path = |it: &graph::Path| Path { verdict: it.verdict(), hops: it.hops() };
        let (found, verdict, end) = (graph.paths(limit), graph.verdict(), graph.end());
        let paths: Vec<_> = if end > Verdict::Unknown {
            let failing = found.iter().filter(|it| it.end > Verdict::Unknown);
            let other =
                found.iter().filter(|it| it.end <= Verdict::Unknown).min_by_key(|it| it.end);
            failing.take(MAX_FAILING_PATHS).chain(other).map(path).collect()
        } else {
            found.iter().map(path).collect()
        };
        let is_cut = found.len() == limit || paths.len() < found.len();
        Self {
            verdict,
            by_routes: (end != verdict).then_some(end),
            mtu: graph
                .branches()
                .filter_map(|it| it.leg.mtu)
                .min()
                .filter(|_| end <= Verdict::ExitsNetwork),
            path_count: graph.count().filter(|it| is_cut && *it > paths.len() as u64),
            paths,
        }
    }

    fn doubt(&mut self) {
        if self.verdict < Verdict::Unknown {
            self.by_routes = Some(std::mem::replace(&mut self.verdict, Verdict::Unknown));
        }
        self.paths.iter_mut().for_each(|it| it.verdict = it.verdict.max(Verdict::Unknown));
    }
}

fn invalid(message: String) -> Error {
    ErrorCode::InvalidArgument.error(message)
}
