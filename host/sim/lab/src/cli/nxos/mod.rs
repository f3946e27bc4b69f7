//! NX-OS.

mod change;
mod json;
mod state;
mod text;

pub use change::CHANGE;

use super::{Command, Context, common};
use crate::network::{Link, Protocol};
use crate::pattern::Args;

pub const SHOW: &[Command] = &[
    ("show version", |context, args| context.either(args, text::version, json::version)),
    ("show hostname", |context, _| format!("{}\n", context.view().facts().full_name())),
    ("show system resources", |context, args| {
        context.either(args, text::resources, json::resources)
    }),
    ("show logging [logfile]", |context, _| common::log_lines(context, "%Y %b %e %H:%M:%S", true)),
    ("show logging last <1-9999>", |context, args| {
        context.exec(&format!("show logging | last {}", args.value(0)))
    }),
    ("show interface [<interface>]", |context, args| {
        context.either(args, text::interfaces, json::interfaces)
    }),
    ("show ip interface brief [vrf <word>]", |context, args| {
        context.either(args, text::brief, json::addresses)
    }),
    ("show ip interface [vrf <word>]", |context, args| {
        context.either(args, text::addresses, json::addresses)
    }),
    ("show ipv6 interface [vrf <word>]", |context, _| text::ipv6_addresses(context)),
    ("show ip route [vrf <word>]", |context, args| {
        context.either(args, text::routes, json::routes)
    }),
    ("show ipv6 route [vrf <word>]", |context, args| context.only_json(args, state::ipv6_routes)),
    ("show ip arp [vrf <word>]", |context, args| text::arp(context, args)),
    ("show mac address-table", |context, _| state::macs(context)),
    ("show vlan brief", |context, args| context.only_json(args, state::vlans)),
    ("show sockets connection tcp", |context, _| {
        let (local, remote) = common::login_ends(context);
        format!(
            "
Total number of netstack tcp sockets: 2
Active connections (including servers)
        Protocol State/       Recv-Q/   Local Address(port)/
                 Context      Send-Q    Remote Address(port)
[host]: tcp(4/6) LISTEN       0         *(22)
                 Wildcard     0         *(*)
[host]: tcp      ESTABLISHED  0         {local}(22)
                 management   96        {remote}(59879)
"
        )
    }),
    ("show feature", |context, _| state::features(context)),
    ("show ip ospf [vrf <word>]", |context, args| {
        context.either(args, state::ospf_text, state::ospf_json)
    }),
    ("show ip ospf interface [vrf <word>]", |context, _| state::ospf_interfaces(context)),
    ("show bgp all neighbors [vrf <word>]", |context, args| {
        context.only_json(args, state::bgp_neighbors)
    }),
    ("show cdp neighbors detail", |context, _| text::cdp(context)),
    ("show lldp neighbors detail", |context, args| context.either(args, text::lldp, json::lldp)),
    ("show ip ospf neighbors [vrf <word>]", |context, args| {
        context.either(args, text::ospf, json::ospf)
    }),
    ("show ip bgp summary", |context, args| context.either(args, text::bgp, json::bgp)),
    ("show bgp [vrf <word>] all summary", |context, args| {
        context.either(args, text::bgp, json::bgp)
    }),
    ("ping <ip> [<text>]", common::unix_ping),
    ("[no] terminal dont-ask", |context, args| {
        context.session.dont_ask = !args.has("no");
        String::new()
    }),
];

/// The interfaces with an address in the VRF that the command names.
fn addressed<'a>(context: &'a Context, args: &Args) -> Vec<Link<'a>> {
    let wanted = args.after("vrf").unwrap_or("default");
    let mut links = context.links("");
    links.retain(|link| {
        link.interface.address().is_some()
            && (wanted == "all" || link.interface.vrf_name() == wanted)
    });
    links.sort_by_key(|link| link.interface.vrf.as_ref());
    links
}

fn route_source(protocol: Protocol, asn: u32) -> String {
    ["direct", "local", "static", &format!("bgp-{asn}"), "ospf-1"][protocol as usize].to_owned()
}
