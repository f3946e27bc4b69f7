//! IOS and IOS XE.

pub mod bgp_detail;
mod change;
mod discovery;
mod interfaces;
pub mod ospf_detail;
mod routing;
mod system;
mod vtp;

pub use change::CHANGE;
pub use discovery::LLDP_CODES;
pub use interfaces::arp_entries;
pub use routing::{bgp_rows, ipv6_prefixes, ospf as ospf_processes};

use super::{Command, Context, common};
use crate::pattern::Args;

/// What a device prints about a feature that it does not use.
pub fn nothing(_: &mut Context, _: &Args) -> String {
    String::new()
}

pub const SHOW: &[Command] = &[
    ("show tcp brief [numeric]", |context, _| {
        let (local, remote) = common::login_ends(context);
        let (local, remote) = (format!("{local}.22"), format!("{remote}.56732"));
        format!(
            "TCB       Local Address               Foreign Address             (state)
7E846E7BBCA0  {local:<26} {remote:<27} ESTAB
"
        )
    }),
    ("show version", system::version),
    ("show inventory", system::inventory),
    ("show logging", system::logging),
    ("show processes cpu [sorted]", system::cpu),
    ("show processes memory [sorted]", system::memory),
    ("show interfaces [<interface>]", interfaces::detail),
    ("show interfaces description", interfaces::descriptions),
    ("show interfaces status", interfaces::port_status),
    ("show ip interface brief [<interface>]", interfaces::brief),
    ("show ip interface [<interface>]", interfaces::ip_detail),
    ("show ipv6 interface brief", interfaces::ipv6_brief),
    ("show ipv6 interface", interfaces::ipv6_detail),
    ("show [ip] arp [vrf <word>]", interfaces::arp),
    ("show ipv6 neighbors [vrf <word>]", nothing),
    ("show standby|vrrp|glbp", nothing),
    ("show interfaces trunk", nothing),
    ("show mac address-table", interfaces::macs),
    ("show isis neighbors", nothing),
    ("show vrf", interfaces::vrfs),
    ("show vlan [brief]", interfaces::vlans),
    ("show vtp status", vtp::status),
    ("show cdp neighbors", discovery::cdp),
    ("show cdp neighbors detail", discovery::cdp_detail),
    ("show lldp neighbors", discovery::lldp),
    ("show lldp neighbors detail", discovery::lldp_detail),
    ("show ip route [vrf <word>] [connected|static|ospf|bgp]", routing::routes),
    ("show ip route <ip>", routing::route_to),
    ("show ipv6 route", routing::ipv6_routes),
    ("show ip bgp", routing::bgp_table),
    ("show ip ospf", routing::ospf),
    ("show ip ospf interface [<interface>]", ospf_detail::interfaces),
    ("show ip ospf neighbor [<interface>] detail", ospf_detail::neighbors),
    ("show ip ospf interface brief", routing::ospf_interfaces),
    ("show ip ospf neighbor", routing::ospf_neighbors),
    ("show [ip] bgp [all] summary", routing::bgp_summary),
    ("show [ip] bgp all neighbors", bgp_detail::neighbors),
    ("show [ip] bgp all", routing::bgp_table),
    ("show bgp ipv4 unicast neighbors", bgp_detail::neighbors),
    ("ping [vrf <word>] <ip> [<text>]", common::cisco_ping),
];
