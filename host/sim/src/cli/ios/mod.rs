//! IOS and IOS XE.

mod change;
mod interfaces;
mod routing;
mod system;

pub use change::CHANGE;
pub use routing::{LLDP_CODES, bgp_rows};

use super::{Command, common};

pub const SHOW: &[Command] = &[
    ("show version", system::version),
    ("show inventory", system::inventory),
    ("show logging", system::logging),
    ("show processes cpu [sorted]", system::cpu),
    ("show processes memory [sorted]", system::memory),
    ("show interfaces [<interface>]", interfaces::detail),
    ("show interfaces description", interfaces::descriptions),
    ("show ip interface brief [<interface>]", interfaces::brief),
    ("show ip interface [<interface>]", interfaces::ip_detail),
    ("show ipv6 interface brief", interfaces::ipv6_brief),
    ("show ipv6 interface", interfaces::ipv6_detail),
    ("show [ip] arp", interfaces::arp),
    ("show vrf", interfaces::vrfs),
    ("show vlan [brief]", interfaces::vlans),
    ("show cdp neighbors", routing::cdp),
    ("show cdp neighbors detail", routing::cdp_detail),
    ("show lldp neighbors", routing::lldp),
    ("show lldp neighbors detail", routing::lldp_detail),
    ("show ip route [vrf <word>] [connected|static|ospf|bgp]", routing::routes),
    ("show ip route <ip>", routing::route_to),
    ("show ip ospf neighbor", routing::ospf_neighbors),
    ("show [ip] bgp summary", routing::bgp_summary),
    ("ping [vrf <word>] <ip> [<text>]", common::cisco_ping),
];
