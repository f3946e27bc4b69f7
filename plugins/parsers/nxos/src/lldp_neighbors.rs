//! `show lldp neighbors detail`

use netsluice_parse::shared::lldp::{Capabilities, banner};
use netsluice_parse::{Input, Line, Parsed, interface, scan};

const CAPABILITIES: Capabilities = Capabilities { bridge: "bridge", repeats_name: true };

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let (mut local, mut neighbor) = (tree.nowhere(), tree.nowhere());
    let (mut port, mut name) = ("", "");
    let mut lines = input.lines().peekable();
    while let Some(line) = lines.next() {
        scan!(match line as m {
            "Chassis id: {chassis_id...}" =>
                (local, neighbor) = (tree.nowhere(), tree.root().draft().with(&m)),
            "Port id: {_port...}" => port = m.get("_port"),
            "Local Port id: {_name}" =>
                local = tree.at("interfaces").at(&interface::expand(m.get("_name"))),
            "System Name: {system_name...}" => {
                name = m.get("system_name");
                neighbor.fill(&m);
            }
            // The description says how to spell the neighbour's port, under which it is filed.
            "System Description:< >{_first*}" => {
                let first = m.get("_first");
                let port = if first.contains("IOS XR") {
                    interface::expand_iosxr(port)
                } else {
                    interface::expand(port)
                };
                local.at("port_id").at(&port).at("neighbors").adopt(name, neighbor);
                let rest: String = banner(&mut lines).map(|line| kept_of_banner(&line)).collect();
                neighbor.set("system_description", [first, &rest].concat());
            }
            "Port Description: null"
            | "Capability codes:"
            | "({:alnum}) {...}"
            | "Device ID Local Intf Hold-time Capability Port ID" => {}
            "Port Description: {port_description...}"
            | "Time remaining: {time_remaining:int} seconds"
            | "System Capabilities: {system_capabilities:not advertised}"
            | "Enabled Capabilities: {enabled_capabilities:not advertised}"
            | "Management Address: {management_address_v4...}"
            | "Management Address IPV6: {management_address_v6...}"
            | "Vlan ID: {vlan_id...}" => neighbor.fill(&m),
            "<System{_role=system}|Enabled{_role=enabled}> Capabilities:< {_codes...}>" =>
                CAPABILITIES.file(neighbor, &line, &m)?,
            "Total entries displayed: {total_entries:int}" => tree.root().fill(&m),
            "Port Description:"
            | "<Max Frame Size|Link Aggregation|Local Port Aggregation ID>: {...}" => {}
        });
    }
    tree.finish()
}

/// Past its first line, `system_description` holds only the lines that open in one of these ways.
fn kept_of_banner(line: &Line) -> String {
    scan!(match line as m {
        "<Technical|TAC> <S|s>upport: {...}" | "VRP {...}" => format!("\n{}\n", line.text),
        "Copyright (<c|C>) {...}" | "HUA{...}" => format!("{}\n", line.text),
        "Compiled {...}" => line.text.to_owned(),
        _ => String::new(),
    })
}
