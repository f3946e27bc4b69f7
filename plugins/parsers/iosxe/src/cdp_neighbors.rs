//! `show cdp neighbors detail`

use netsluice_parse::shared::cdp::software_version;
use netsluice_parse::{Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let (mut neighbor, mut addresses) = (tree.nowhere(), tree.nowhere());
    let mut lines = input.lines().peekable();
    while let Some(line) = lines.next() {
        scan!(match line as m {
            "Device ID:< ><{device_id...}>{duplex_mode=}{vtp_management_domain=}{native_vlan=}" => {
                tree.root().set("total_entries_displayed", tree.at("index").len() + 1);
                neighbor = tree.at("index").next_numbered().with(&m);
                neighbor.at("management_addresses");
                addresses = neighbor.at("entry_addresses");
            }
            "Entry address(es)< >:" => addresses = neighbor.at("entry_addresses"),
            "Management address(es)< >:" => addresses = neighbor.at("management_addresses"),
            "IP address: {_address}" | "IPv6 address: {_address} ({type...})" =>
                addresses.at(m.get("_address")).fill(&m),
            "Version< >:" => neighbor.set("software_version", software_version(&mut lines)),
            // The schema tells an empty domain from none by a space.
            "VTP Management Domain: ''" => neighbor.set("vtp_management_domain", " "),
            "Platform: {platform...}<, Capabilities:< {capabilities...}>>"
            | "Interface: {local_interface...},< >Port ID (outgoing port):< {port_id...}>"
            | "Holdtime< >: {hold_time:int} sec"
            | "advertisement version: {advertisement_ver:int}"
            | "VTP Management Domain: <'{vtp_management_domain...}'|{vtp_management_domain...}>"
            | "Native VLAN: {native_vlan:digits}{*}"
            | "Duplex< Mode>: {duplex_mode:alnum}{*}"
            | "Power drawn: {power_drawn:float} Watts"
            | "Power request id: {power_request_id:int}, Power management id: {power_mgmt_id_1:int}{*}"
            | "Power request levels are:< >{power_req_level...}"
            | "Power available id: {power_available_id:int} Power management id: {power_mgmt_id_2:int}"
            | "Power available is: {available_power:float} Watts Management Power is: {mgmt_power:float} Watts" =>
                neighbor.fill(&m),
            "-----{*}"
            | "Total cdp entries displayed : {:int}"
            | "<Peer Source MAC|Protocol Hello|Unidirectional Mode|Second Port Status|SysName|CLNS address>: {...}"
            | "<DECnet|Novell|Appletalk> address: {...}"
            | "Power Available TLV:"
            | "Spare Pair {...}"
            | "EnergyWise {...}" => {}
        });
    }
    tree.finish()
}
