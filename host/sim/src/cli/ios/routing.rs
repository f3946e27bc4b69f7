//! Routes, and the neighbours that they come from.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use crate::cli::format::{age, short_name};
use crate::cli::{Context, common};
use crate::network::{Neighbor, Protocol, Route};
use crate::pattern::Args;

const CODES: &str = "Codes: L - local, C - connected, S - static, R - RIP, M - mobile, B - BGP
       D - EIGRP, EX - EIGRP external, O - OSPF, IA - OSPF inter area
       E1 - OSPF external type 1, E2 - OSPF external type 2
";

pub const LLDP_CODES: &str = "Capability codes:
    (R) Router, (B) Bridge, (T) Telephone, (C) DOCSIS Cable Device
    (W) WLAN Access Point, (P) Repeater, (S) Station, (O) Other
";

fn keyword(protocol: Protocol) -> &'static str {
    ["connected", "connected", "static", "bgp", "ospf"][protocol as usize]
}

/// The classful network that IOS lists a route under.
fn major_network(route: &Route) -> Ipv4Net {
    let length = match route.prefix.addr().octets()[0] {
        ..128 => 8,
        128..192 => 16,
        _ => 24,
    };
    Ipv4Net::new_assert(route.prefix.addr(), route.prefix.prefix_len().min(length)).trunc()
}

fn path(route: &Route, age: &str) -> String {
    let (distance, metric, name) =
        (route.protocol.distance(), route.metric, route.interface_name());
    match (route.protocol, route.next_hop) {
        (_, None) => format!("is directly connected, {name}"),
        (Protocol::Ospf, Some(hop)) => format!("[{distance}/{metric}] via {hop}, {age}, {name}"),
        (Protocol::Bgp, Some(hop)) => format!("[{distance}/{metric}] via {hop}, {age}"),
        (_, Some(hop)) => format!("[{distance}/{metric}] via {hop}"),
    }
}

pub fn routes(context: &mut Context, args: &Args) -> String {
    let mut out = match args.after("vrf") {
        Some(vrf) if !context.view().facts().vrfs.iter().any(|known| known == vrf) => {
            return format!("% IP routing table vrf {vrf} does not exist\n");
        }
        Some(vrf) => format!("\nRouting Table: {vrf}\n{CODES}"),
        None => CODES.to_owned(),
    };
    let (mut routes, age) = (context.routes(args), age(context.view().uptime()));
    match routes
        .first()
        .filter(|route| route.prefix.prefix_len() == 0)
        .and_then(|route| route.next_hop)
    {
        Some(hop) => say!(out, "\nGateway of last resort is {hop} to network 0.0.0.0\n"),
        None => say!(out, "\nGateway of last resort is not set\n"),
    }
    if let Some(only) =
        ["connected", "static", "ospf", "bgp"].into_iter().find(|word| args.has(word))
    {
        routes.retain(|route| keyword(route.protocol) == only);
    }
    for group in routes.chunk_by(|a, b| major_network(a) == major_network(b)) {
        let (major, count) = (major_network(&group[0]), group.len());
        let masks = group
            .iter()
            .fold(0_u64, |masks, route| masks | 1 << route.prefix.prefix_len())
            .count_ones();
        let alone = count == 1 && group[0].prefix == major;
        if masks > 1 {
            say!(out, "      {major} is variably subnetted, {count} subnets, {masks} masks");
        } else if !alone {
            say!(
                out,
                "      {}/{} is subnetted, {count} subnets",
                major.addr(),
                group[0].prefix.prefix_len()
            );
        }
        for route in group {
            let code = format!(
                "{}{}",
                route.protocol.code(),
                if route.prefix.prefix_len() == 0 { "*" } else { "" }
            );
            let target = if masks > 1 || alone {
                route.prefix.to_string()
            } else {
                route.prefix.addr().to_string()
            };
            say!(out, "{code:<0$}{target} {1}", if alone { 6 } else { 9 }, path(route, &age));
        }
    }
    out
}

pub fn route_to(context: &mut Context, args: &Args) -> String {
    let found = context
        .view()
        .route_to(common::probe(context, args).0)
        .filter(|route| route.prefix.prefix_len() > 0);
    let Some(route) = found else { return "% Network not in table\n".to_owned() };
    let (source, metric, name) = (keyword(route.protocol), route.metric, route.interface_name());
    let hop = route
        .next_hop
        .as_ref()
        .map_or_else(|| "directly connected".to_owned(), Ipv4Addr::to_string);
    format!(
        "Routing entry for {}
  Known via \"{source}\", distance {}, metric {metric}
  Routing Descriptor Blocks:
  * {hop}, via {name}
      Route metric is {metric}, traffic share count is 1
",
        route.prefix,
        route.protocol.distance()
    )
}

pub fn ospf_neighbors(context: &mut Context, _: &Args) -> String {
    let row = |peer: Neighbor| {
        format!(
            "{:<15}   0   FULL/  -        00:00:35    {:<15} {}\n",
            peer.router.facts().router_id(),
            peer.address(),
            peer.local.name
        )
    };
    let rows: String = context.view().neighbors().filter(Neighbor::has_ospf).map(row).collect();
    if rows.is_empty() {
        rows
    } else {
        format!(
            "\nNeighbor ID     Pri   State           Dead Time   Address         Interface\n{rows}"
        )
    }
}

pub fn bgp_summary(context: &mut Context, _: &Args) -> String {
    let facts = context.view().facts();
    let Some(bgp) = &facts.bgp else { return "% BGP not active\n\n".to_owned() };
    let entries = context.view().bgp_prefixes();
    format!(
        "BGP router identifier {}, local AS number {}
BGP table version is 7, main routing table version 7
{entries} network entries using {} bytes of memory
{entries} path entries using {} bytes of memory

Neighbor        V           AS MsgRcvd MsgSent   TblVer  InQ OutQ Up/Down  State/PfxRcd
{}",
        facts.router_id(),
        bgp.asn,
        entries * 248,
        entries * 136,
        bgp_rows(context, 4, 12)
    )
}

/// The peer table that Cisco's platforms share, but for its second column and the width of the third.
pub fn bgp_rows(context: &Context, second: u8, width: usize) -> String {
    let mut out = String::new();
    for peer in context.view().bgp_peers() {
        let (since, state) = match peer.prefixes {
            Some(prefixes) => (age(peer.age), format!("{prefixes:>8}")),
            None => (
                "00:00:00".to_owned(),
                if peer.shutdown { "Idle (Admin)" } else { "Idle" }.to_owned(),
            ),
        };
        say!(
            out,
            "{:<15} {second} {:>width$} {messages:>7} {messages:>7}        7    0    0 {since:<8} {state}",
            peer.address,
            peer.asn,
            messages = peer.messages
        );
    }
    out
}

/// Describes each CDP or LLDP neighbour between a heading and a count, unless the protocol is off.
fn discovered(
    context: &Context,
    protocol: &str,
    heading: &str,
    describe: impl Fn(Neighbor) -> String,
) -> String {
    if !context.router().running.has(&format!("{protocol} run")) {
        return format!("% {} is not enabled\n", protocol.to_uppercase());
    }
    let is_cdp = protocol == "cdp";
    let entries: Vec<_> = context
        .view()
        .neighbors()
        .filter(|peer| if is_cdp { peer.has_cdp() } else { peer.has_lldp() })
        .map(describe)
        .collect();
    let total = if is_cdp { "Total cdp entries displayed :" } else { "Total entries displayed:" };
    format!("{heading}{}\n{total} {}\n", entries.concat(), entries.len())
}

pub fn cdp(context: &mut Context, _: &Args) -> String {
    let heading = "Capability Codes: R - Router, T - Trans Bridge, B - Source Route Bridge
                  S - Switch, H - Host, I - IGMP, r - Repeater, P - Phone

Device ID        Local Intrfce     Holdtme    Capability  Platform  Port ID
";
    let spaced = |name: &str| format!("{name:.3} {}", name.trim_start_matches(char::is_alphabetic));
    discovered(context, "cdp", heading, |peer| {
        let (name, model) =
            (peer.router.facts().full_name(), peer.router.identity().platform.model());
        format!(
            "{name:<16} {:<17} 150              R I  {model:<9.9} {}\n",
            spaced(&peer.local.name),
            spaced(&peer.remote.name)
        )
    })
}

pub fn cdp_detail(context: &mut Context, _: &Args) -> String {
    discovered(context, "cdp", "", |peer| {
        let (name, platform, address) =
            (peer.router.facts().full_name(), peer.router.identity().platform, peer.address());
        let (local, remote, model, software, management) = (
            &peer.local.name,
            &peer.remote.name,
            platform.model(),
            platform.software(),
            peer.management_address(),
        );
        format!(
            "-------------------------
Device ID: {name}
Entry address(es):
  IP address: {address}
Platform: cisco {model},  Capabilities: Router IGMP
Interface: {local},  Port ID (outgoing port): {remote}
Holdtime : 150 sec

Version :
{software}

advertisement version: 2
Duplex: full
Management address(es):
  IP address: {management}

"
        )
    })
}

pub fn lldp(context: &mut Context, _: &Args) -> String {
    let heading = format!(
        "{LLDP_CODES}\nDevice ID           Local Intf     Hold-time  Capability      Port ID\n"
    );
    discovered(context, "lldp", &heading, |peer| {
        format!(
            "{:<19.19} {:<14} 120        R               {}\n",
            peer.router.facts().full_name(),
            short_name(context.platform, &peer.local.name),
            peer.port_id()
        )
    })
}

pub fn lldp_detail(context: &mut Context, _: &Args) -> String {
    discovered(context, "lldp", "", |peer| {
        let (local, chassis, port, description) = (
            short_name(context.platform, &peer.local.name),
            peer.chassis().dotted(),
            peer.port_id(),
            peer.port_description(),
        );
        let (name, software, management) =
            (peer.router.facts().full_name(), peer.software(), peer.management_address());
        format!(
            "------------------------------------------------
Local Intf: {local}
Chassis id: {chassis}
Port id: {port}
Port Description: {description}
System Name: {name}

System Description:
{software}

Time remaining: 100 seconds
System Capabilities: B,R
Enabled Capabilities: R
Management Addresses:
    IP: {management}
Auto Negotiation - not supported
Physical media capabilities - not advertised
Media Attachment Unit type - not advertised
Vlan ID: - not advertised

"
        )
    })
}
