//! NX-OS's features, switching tables and routing processes. The JSON follows SuzieQ's and NAPALM's
//! recordings, and the text genieparser's.

use serde_json::{Value, json};

use super::json::table;
use crate::cli::Context;
use crate::cli::switch::OspfLink;
use crate::pattern::Args;

pub fn features(context: &Context) -> String {
    let mut out =
        "Feature Name          Instance  State\n--------------------  --------  --------\n"
            .to_owned();
    for name in ["bgp", "isis", "lacp", "lldp", "ospf", "ospfv3", "vrrp"] {
        let is_on = context.router().running.has(&format!("feature {name}"));
        say!(out, "{name:<21} 1         {}", if is_on { "enabled" } else { "disabled" });
    }
    out
}

pub fn macs(context: &Context) -> String {
    format!(
        "Legend:
        * - primary entry, G - Gateway MAC, (R) - Routed MAC, O - Overlay MAC
        age - seconds since last seen,+ - primary entry using vPC Peer-Link,
        (T) - True, (F) - False, C - ControlPlane MAC, ~ - vsan
   VLAN     MAC Address      Type      age     Secure NTFY Ports
---------+-----------------+--------+---------+------+----+------------------
G    -     {}   static   -         F      F    sup-eth1(R)
",
        context.view().identity().mac(None).dotted()
    )
}

pub fn vlans(context: &Context, _: &Args) -> Value {
    let rows = context.view().vlans().into_iter().map(|(id, name, ports)| {
        let mut row = json!({
            "vlanshowbr-vlanid": id,
            "vlanshowbr-vlanid-utf": id,
            "vlanshowbr-vlanname": name,
            "vlanshowbr-vlanstate": "active",
            "vlanshowbr-shutstate": "noshutdown",
        });
        if !ports.is_empty() {
            row["vlanshowplist-ifidx"] = ports.join(",").into();
        }
        row
    });
    table(json!({}), "vlanbriefxbrief", rows)
}

pub fn ipv6_routes(context: &Context, args: &Args) -> Value {
    let of_vrf = |vrf: &str| {
        let mut prefixes = Vec::new();
        for link in context.links_of(vrf) {
            for address in link.interface.ipv6_prefixes() {
                let path = |client| json!({"ipnexthop": address.addr(), "ifname": link.interface.name, "pref": "0", "metric": "0", "clientname": client, "ubest": "true"});
                let route = |prefix: String, paths: Vec<Value>| {
                    table(json!({"ipprefix": prefix, "attached": "true"}), "path", paths)
                };
                let mut own = vec![path("local")];
                if address.prefix_len() == 128 {
                    own.push(path("direct"));
                } else {
                    prefixes.push(route(address.trunc().to_string(), vec![path("direct")]));
                }
                prefixes.push(route(format!("{}/128", address.addr()), own));
            }
        }
        let family = table(json!({"addrf": "ipv6"}), "prefix", prefixes);
        table(json!({"vrf-name-out": vrf}), "addrf", [family])
    };
    table(json!({}), "vrf", context.named_vrfs(args).into_iter().map(of_vrf))
}

pub fn ospf_text(context: &Context, _: &Args) -> String {
    if !context.runs_ospf() {
        return String::new();
    }
    format!(
        "\n Routing Process 1 with ID {} VRF default\n Routing Process Instance Number 1\n Number of areas is 1, 1 normal, 0 stub, 0 nssa\n Number of active areas is 1, 1 normal, 0 stub, 0 nssa\n",
        context.view().facts().router_id()
    )
}

pub fn ospf_json(context: &Context, _: &Args) -> Value {
    let process =
        json!({"ptag": "1", "cname": "default", "rid": context.view().facts().router_id()});
    let area = json!({"aname": "0.0.0.0", "stub": "false", "nssa": "false", "auth_type": "none"});
    table(json!({}), "ctx", context.runs_ospf().then(|| table(process, "area", [area])))
}

pub fn ospf_interfaces(context: &Context) -> String {
    let mut out = String::new();
    for (ospf, index) in context.ospf_links().into_iter().zip(1..) {
        let OspfLink { link, is_point_to_point, neighbors, authentication } = ospf;
        let (name, up) = (&link.interface.name, link.state("up", "down", "down"));
        let (state, kind, cost) = match (link.interface.port, is_point_to_point) {
            (None, _) => ("LOOPBACK", "LOOPBACK", 1),
            (_, true) => ("P2P", "P2P", 40),
            _ => ("DR", "BROADCAST", 40),
        };
        say!(out, " {name} is {up}, line protocol is {up}");
        out.extend(link.interface.address().map(|it| format!("    IP address {it}\n")));
        say!(
            out,
            "    Process ID 1 VRF default, area 0.0.0.0\n    Enabled by interface configuration"
        );
        say!(
            out,
            "    State {}, Network type {kind}, cost {cost}",
            link.state(state, "DOWN", "DOWN")
        );
        if link.interface.passive {
            say!(out, "    Index {index}, Passive interface");
        } else if link.interface.port.is_some() {
            say!(
                out,
                "    Index {index}, Transmit delay 1 sec
    {neighbors} Neighbors, flooding to {neighbors}, adjacent with {neighbors}
    Timer intervals: Hello 10, Dead 40, Wait 40, Retransmit 5
    {authentication}"
            );
        } else {
            say!(out, "    Index {index}");
        }
    }
    out
}

pub fn bgp_neighbors(context: &Context, _: &Args) -> Value {
    let view = context.view();
    let rows = view.bgp_peers().into_iter().map(|peer| {
        let session = view.neighbors().find(|it| it.address() == peer.address);
        let session = session.filter(|_| peer.prefixes.is_some());
        let down = if peer.shutdown { "Shut (Admin)" } else { "Idle" };
        let mut row = json!({
            "neighbor": peer.address,
            "remoteas": peer.asn.to_string(),
            "link": if peer.asn == view.facts().asn() { "ibgp" } else { "ebgp" },
            "remote-id": session.map_or("0.0.0.0".to_owned(), |it| it.router.facts().router_id().to_string()),
            "state": session.map_or(down, |_| "Established"),
            "up": session.is_some().to_string(),
            "vrf": "default",
            "resetreason": "No error",
            "peerresetreason": "No error",
        });
        if let Some(session) = session {
            row["localaddr"] = session.local.ip_or("").into();
            let offer = json!({"af-safi": "1", "af-advertised": "true", "af-recvd": "true", "af-name": "IPv4 Unicast"});
            row = table(row, "af", [table(json!({"af-afi": "1"}), "saf", [offer])]);
        }
        let received = peer.prefixes.unwrap_or(0).to_string();
        let family = json!({"per-safi": "1", "per-af-name": "IPv4 Unicast", "pfxrecvd": received, "rrconfigured": "false"});
        table(row, "peraf", [table(json!({"per-afi": "1"}), "persaf", [family])])
    });
    table(json!({}), "neighbor", rows)
}
