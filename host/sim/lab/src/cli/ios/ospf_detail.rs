//! The long forms of OSPF's `show` commands, which Genie's model is built from.

use crate::cli::Context;
use crate::network::{Link, Neighbor};
use crate::pattern::Args;

pub fn interfaces(context: &mut Context, args: &Args) -> String {
    let (mut out, name) = (String::new(), args.value(0));
    let links = context.links(name);
    match links.as_slice() {
        _ if name.is_empty() => {}
        [] => return context.no_such(args),
        [link, ..] if !link.interface.ospf => {
            return format!("%OSPF: OSPF not enabled on {name}\n");
        }
        _ => {}
    }
    for link in links.iter().filter(|link| link.interface.ospf) {
        let section = context.router().running.child(&format!("interface {}", link.interface.name));
        let cost = section.and_then(|section| section.value("ip ospf cost")).unwrap_or("1");
        out += &interface(context, link, ", Attached via Network Statement", cost);
    }
    out
}

/// One interface, as IOS and IOS XR show it.
pub fn interface(context: &Context, link: &Link, attachment: &str, cost: &str) -> String {
    let (name, address) = (&link.interface.name, link.interface.address().unwrap_or_default());
    let id = context.view().facts().router_id();
    let kind = link.interface.port.map_or("LOOPBACK", |_| "POINT_TO_POINT");
    let (status, state) = (link.state("up", "down", "down"), link.state(kind, "DOWN", "DOWN"));
    let mut out = format!(
        "{name} is {status}, line protocol is {status}
  Internet Address {address}, Area 0{attachment}
  Process ID 1, Router ID {id}, Network Type {kind}, Cost: {cost}
"
    );
    if link.interface.port.is_none() {
        return out + "  Loopback interface is treated as a stub Host\n";
    }
    say!(out, "  Transmit Delay is 1 sec, State {state}");
    out += "  Timer intervals configured, Hello 10, Dead 40, Wait 40, Retransmit 5\n";
    if link.interface.passive {
        out += "    No Hellos (Passive interface)\n";
    }
    if link.up {
        let is_here = |peer: &Neighbor| peer.has_ospf() && peer.local.name == *name;
        let count = context.view().neighbors().filter(is_here).count();
        say!(out, "  Neighbor Count is {count}, Adjacent neighbor count is {count}");
    }
    out
}

pub fn neighbors(context: &mut Context, args: &Args) -> String {
    let name = args.value(0);
    let is_listed =
        |peer: &Neighbor| peer.has_ospf() && (name.is_empty() || peer.local.name == name);
    let describe = |peer: Neighbor| {
        format!(
            " Neighbor {}, interface address {}
    In the area 0 via interface {}
    Neighbor priority is 0, State is FULL, 6 state changes
    DR is 0.0.0.0 BDR is 0.0.0.0
    Dead timer due in 00:00:35
",
            peer.router.facts().router_id(),
            peer.address(),
            peer.local.name
        )
    };
    context.view().neighbors().filter(is_listed).map(describe).collect()
}
