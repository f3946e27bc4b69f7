//! Routes, and the protocols that they come from.

use std::net::Ipv4Addr;

use ipnet::{Ipv4Net, Ipv6Net};

use super::bgp_detail::family_heading;
use crate::cli::format::{age, short_name};
use crate::cli::{Context, common};
use crate::fault::Fault;
use crate::network::{Neighbor, Protocol, Route};
use crate::pattern::Args;

const CODES: &str = "Codes: L - local, C - connected, S - static, R - RIP, M - mobile, B - BGP
       D - EIGRP, EX - EIGRP external, O - OSPF, IA - OSPF inter area
       E1 - OSPF external type 1, E2 - OSPF external type 2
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
    let vrfs = &context.view().facts().vrfs;
    match args.after("vrf") {
        None => table(context, args, None),
        Some("*") => {
            let named = vrfs.iter().map(|vrf| table(context, args, Some(vrf)));
            std::iter::once(table(context, args, None)).chain(named).collect()
        }
        Some(vrf) if vrfs.iter().any(|known| known == vrf) => table(context, args, Some(vrf)),
        Some(vrf) => format!("% IP routing table vrf {vrf} does not exist\n"),
    }
}

fn table(context: &Context, args: &Args, vrf: Option<&str>) -> String {
    let mut out = vrf.map(|vrf| format!("\nRouting Table: {vrf}\n")).unwrap_or_default() + CODES;
    let extra = context.faults.number(Fault::Routes).unwrap_or(0);
    let (mut routes, age) = (context.view().routes(vrf, extra), age(context.view().uptime()));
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

pub fn bgp_summary(context: &mut Context, args: &Args) -> String {
    let facts = context.view().facts();
    let Some(bgp) = &facts.bgp else { return "% BGP not active\n\n".to_owned() };
    let entries = context.view().bgp_prefixes();
    format!(
        "{}BGP router identifier {}, local AS number {}
BGP table version is 7, main routing table version 7
{entries} network entries using {} bytes of memory
{entries} path entries using {} bytes of memory

Neighbor        V           AS MsgRcvd MsgSent   TblVer  InQ OutQ Up/Down  State/PfxRcd
{}",
        family_heading(args),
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

/// The IPv6 addresses of a VRF's working interfaces, each with its interface.
pub fn ipv6_prefixes<'a>(context: &'a Context, vrf: &str) -> Vec<(Ipv6Net, &'a str)> {
    let links = context.links("").into_iter();
    let working = links.filter(|link| link.up && link.interface.vrf_name() == vrf);
    let interfaces = working.map(|link| link.interface);
    interfaces.flat_map(|it| it.ipv6_prefixes().map(move |prefix| (prefix, &*it.name))).collect()
}

pub fn ipv6_routes(context: &mut Context, _: &Args) -> String {
    let mut entries = Vec::new();
    for (address, name) in ipv6_prefixes(context, "default") {
        let (code, kind) = if address.prefix_len() == 128 {
            ("LC", "receive")
        } else {
            ("C", "directly connected")
        };
        let prefix = address.trunc().to_string().to_uppercase();
        entries.push(format!("{code:<3} {prefix} [0/0]\n     via {name}, {kind}\n"));
    }
    let codes = "Codes: C - Connected, L - Local, S - Static, U - Per-user Static route";
    format!(
        "IPv6 Routing Table - default - {} entries\n{codes}\n{}",
        entries.len(),
        entries.concat()
    )
}

pub fn ospf(context: &mut Context, _: &Args) -> String {
    let id = context.view().facts().router_id();
    let process = context.router().running.value("router ospf");
    process.map(|process| format!(" Routing Process \"ospf {process}\" with ID {id}\n Supports only single TOS(TOS0) routes\n")).unwrap_or_default()
}

pub fn ospf_interfaces(context: &mut Context, _: &Args) -> String {
    let mut out =
        "Interface    PID   Area            IP Address/Mask    Cost  State Nbrs F/C\n".to_owned();
    for link in context.links("").iter().filter(|link| link.interface.ospf) {
        let (interface, name) =
            (link.interface, short_name(context.platform, &link.interface.name));
        let peers = context
            .view()
            .neighbors()
            .filter(|peer| peer.has_ospf() && peer.local.name == interface.name)
            .count();
        let state = link.state(interface.port.map_or("LOOP", |_| "P2P"), "DOWN", "DOWN");
        say!(
            out,
            "{name:<12} 1     0               {:<18} 1     {state:<5} {peers}/{peers}",
            interface.address().unwrap_or_default().to_string()
        );
    }
    out
}

pub fn bgp_table(context: &mut Context, args: &Args) -> String {
    let view = context.view();
    let Some(bgp) = &view.facts().bgp else { return "% BGP not active\n\n".to_owned() };
    let mut out = format!(
        "{}BGP table version is 7, local router ID is {}
Status codes: s suppressed, d damped, h history, * valid, > best, i - internal,
Origin codes: i - IGP, e - EGP, ? - incomplete

     Network          Next Hop            Metric LocPrf Weight Path
",
        family_heading(args),
        view.facts().router_id()
    );
    for route in context.routes(args) {
        let prefix = route.prefix.to_string();
        if let Some(hop) = route.next_hop.filter(|_| route.protocol == Protocol::Bgp) {
            let path: String = view.as_path(&route).iter().map(|asn| format!("{asn} ")).collect();
            say!(out, " *>   {prefix:<16} {hop:<23}  0             0 {path}i");
        } else if bgp.networks.contains(&route.prefix) {
            say!(out, " *>   {prefix:<16} 0.0.0.0                  0         32768 i");
        }
    }
    out
}
