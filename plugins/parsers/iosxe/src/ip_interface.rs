//! `show ip interface`

use netsluice_parse::shared::fields::ipv4_address;
use netsluice_parse::text::{is_address, is_plain, items};
use netsluice_parse::{Input, Node, Parsed, Template, scan, templates};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let (mut port, mut address) = (tree.nowhere(), None::<Node>);
    let mut lines = input.lines().peekable();
    while let Some(line) = lines.next() {
        // Lists of addresses run on over further lines.
        let mut addresses_from = |first: &'_ str| {
            let mut addresses: Vec<String> =
                first.split_ascii_whitespace().map(str::to_owned).collect();
            while let Some(more) =
                lines.next_if(|next| next.text.split_ascii_whitespace().all(is_address))
            {
                addresses.extend(more.text.split_ascii_whitespace().map(str::to_owned));
            }
            addresses
        };
        scan!(match line as m {
            "{_name} is {_state...}, line protocol is {oper_status:alnum}< ({})>" => {
                (port, address) = (tree.at(m.get("_name")), None);
                port.set(
                    "enabled",
                    !matches!(m.get("_state"), "administratively down" | "deleted"),
                );
                port.fill(&m);
            }
            "Internet address is {_address:prefix}{secondary=false}"
            | "Secondary address {_address:prefix}{secondary=true}"
            | "Interface is unnumbered. Using address of {} ({_address:ipv4}){secondary=false}" =>
                address = Some(ipv4_address(port, m.get("_address")).with(&m)),
            "Internet address will be negotiated using <DHCP{_how=dhcp_negotiated}|IPCP{_how=ipcp_negotiated}>" =>
                address = Some(ipv4_address(port, m.get("_how"))),
            "Broadcast address is {broadcast_address}" =>
                address.iter().for_each(|address| address.fill(&m)),
            "Helper address is not set" | "<Outgoing|Inbound> <Common >access list is not set" => {}
            "Helper <address is|addresses are> {_first:ipv4}" =>
                port.set_list("helper_address", addresses_from(m.get("_first"))),
            "Multicast reserved groups joined: {_first...}" =>
                port.set_list("multicast_groups", sorted(addresses_from(m.get("_first")))),
            "IP route-cache flags are {_flags...}" => port.set_list(
                "ip_route_cache_flags",
                sorted(items(m.get("_flags")).map(str::to_owned).collect())
            ),
            "Input features: {_features...}" if is_plain(m.get("_features"), ",") => port.set_list(
                "input_features",
                sorted(items(m.get("_features")).map(str::to_owned).collect())
            ),
            "Associated unicast routing topologies:" => _ = port.at("unicast_routing_topologies"),
            "Topology \"{_name}\", operation state is {status:lower}"
                if port.has("unicast_routing_topologies") =>
                port.path("unicast_routing_topologies.topology").at(m.get("_name")).fill(&m),
            "Local Proxy ARP is {local_proxy_arp:flag} (host-routing)" =>
                port.with(&m).set("local_proxy_arp_host_routing", m.value("local_proxy_arp")),
            "Address determined by {address_determined_by...}" => {
                if is_plain(m.get("address_determined_by"), "-") {
                    port.fill(&m);
                }
            }
            "MTU is {mtu:int} bytes"
            | "Directed broadcast forwarding is {directed_broadcast_forwarding:flag}"
            | "Outgoing Common access list is {outbound_common_access_list...}"
            | "Outgoing access list is {outbound_access_list...}"
            | "Inbound Common access list is {inbound_common_access_list...}"
            | "Inbound access list is {inbound_access_list...}"
            | "Proxy ARP is {proxy_arp:flag}"
            | "Local Proxy ARP is {local_proxy_arp:flag}"
            | "Security level is {security_level}"
            | "Split horizon is {split_horizon:flag}"
            | "ICMP redirects are {icmp.redirects...}"
            | "ICMP unreachables are {icmp.unreachables...}"
            | "ICMP mask replies are {icmp.mask_replies...}"
            | "IP fast switching is {ip_fast_switching:flag}"
            | "IP Flow switching is {ip_flow_switching:flag}"
            | "IP CEF switching is {ip_cef_switching:flag}"
            | "IP CEF switching turbo vector{ip_cef_switching_turbo_vector=true}"
            | "IP Null turbo vector{ip_null_turbo_vector=true}"
            | "VPN Routing/Forwarding \"{vrf}\""
            | "IP multicast fast switching is {ip_multicast_fast_switching:flag}"
            | "IP multicast distributed fast switching is {ip_multicast_distributed_fast_switching:flag}"
            | "Router Discovery is {router_discovery:flag}"
            | "IP output packet accounting is {ip_output_packet_accounting:flag}"
            | "IP access violation accounting is {ip_access_violation_accounting:flag}"
            | "TCP/IP header compression is {tcp_ip_header_compression:flag}"
            | "RTP/IP header compression is {rtp_ip_header_compression:flag}"
            | "Probe proxy name replies are {probe_proxy_name_replies:flag}"
            | "Policy routing is {policy_routing:flag}"
            | "Network address translation is {network_address_translation:flag}"
            | "BGP Policy Mapping is {bgp_policy_mapping:flag}"
            | "IPv4 WCCP Redirect outbound is {wccp.redirect_outbound:flag}"
            | "IPv4 WCCP Redirect inbound is {wccp.redirect_inbound:flag}"
            | "IPv4 WCCP Redirect exclude is {wccp.redirect_exclude:flag}" => port.fill(&m),
            _ => line.expect(outside_schema())?,
        });
    }
    tree.finish()
}

fn sorted(mut items: Vec<String>) -> Vec<String> {
    items.sort_unstable();
    items
}

fn outside_schema() -> &'static [Template] {
    templates![
        "Internet protocol processing disabled",
        "Internet address will be negotiated using {...}",
        "Peer address is {:ipv4}",
        "IP {...} turbo vector",
        "IP <fast switching on the same interface|Clear Dont Fragment|multicast multilayer switching> is {:flag}",
        "IP Distributed switching is {:flag}",
        "<Input|Output|Post encapsulation> features: {...}",
        "Associated multicast routing topologies:",
        "Topology \"{}\", operation state is {}",
        "Policy routing is enabled, using route map {}",
        "Network address translation is enabled, interface in domain {...}",
        "Directed broadcast forwarding is enabled - but restricted by access list {}",
        "WCCP Redirect {} is {:flag}",
        "Sampled Netflow is {:flag}",
        "IP verify source reachable-via {...}",
        "{:int} <suppressed >verification <drops|drop-rate>",
    ]
}
