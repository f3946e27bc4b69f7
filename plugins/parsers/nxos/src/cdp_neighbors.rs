//! `show cdp neighbors detail`

use netsluice_parse::shared::cdp::software_version;
use netsluice_parse::{Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let (mut neighbor, mut addresses) = (tree.nowhere(), tree.nowhere());
    let mut lines = input.lines().peekable();
    while let Some(line) = lines.next() {
        scan!(match line as m {
            "Device ID:< >{device_id...}{duplex_mode=}{vtp_management_domain=}{native_vlan=}{physical_location=}{system_name=}" =>
            {
                tree.root().set("total_entries_displayed", tree.at("index").len() + 1);
                neighbor = tree.at("index").next_numbered().with(&m);
                neighbor.at("management_addresses");
                addresses = neighbor.at("interface_addresses");
            }
            "Interface address(es):< {:int}>" => addresses = neighbor.at("interface_addresses"),
            "Mgmt address(es):< {:int}>" => addresses = neighbor.at("management_addresses"),
            "IPv<4|6> Address: {_address}< ({type...})>" =>
                addresses.at(m.get("_address")).fill(&m),
            "Version:" => neighbor.set("software_version", software_version(&mut lines)),
            "System Name:< >{system_name*}"
            | "Platform: {platform...}, Capabilities:< {capabilities...}>"
            | "Interface: {local_interface}, Port ID (outgoing port): {port_id...}"
            | "Holdtime< >: {hold_time:int} sec"
            | "Advertisement Version: {advertisement_ver:int}"
            | "Native VLAN: {native_vlan:digits}"
            | "VTP Management Domain:< ><'{vtp_management_domain*}'|{vtp_management_domain*}>"
            | "Physical Location:< >{physical_location*}"
            | "Duplex< Mode>: {duplex_mode}" => neighbor.fill(&m),
            "-----{*}"
            | "<VTP Management Domain Name|MTU|Local Interface MAC|Remote Interface MAC|DC_UUID>:{*}"
            | "Total entries displayed: {:int}"
            | "Capability Codes: {...}"
            | "{:S|V|s|M} - {...}" => {}
        });
    }
    tree.finish()
}
