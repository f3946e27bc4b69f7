//! `show lldp neighbors detail`

use netsluice_parse::shared::lldp::{Capabilities, banner};
use netsluice_parse::{Input, Line, Parsed, interface, scan, templates};

const CAPABILITIES: Capabilities = Capabilities { bridge: "bridge", repeats_name: false };

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let (mut local, mut port, mut neighbor) = (tree.nowhere(), tree.nowhere(), tree.nowhere());
    let mut lines = input.lines().filter(|line| !line.is_rule()).peekable();
    while let Some(line) = lines.next() {
        scan!(match line as m {
            "Local Interface: {_name}" =>
                (local, neighbor) =
                    (tree.at("interfaces").at(&interface::expand(m.get("_name"))), local.draft()),
            "Port id: {_id...}" => {
                // Names such as ge-0/0/1 are whole as they are.
                let is_whole = line.fits(templates!["{...}-{:digits}{*}"]);
                let id =
                    if is_whole { m.get("_id").into() } else { interface::expand(m.get("_id")) };
                port = local.at("port_id").at(&id);
            }
            // A neighbour is filed under its name or, for want of one, its MAC address.
            "System Name: {system_name...}" => {
                neighbor.with(&m).set("neighbor_id", m.get("system_name"));
                port.at("neighbors").adopt(m.get("system_name"), neighbor);
            }
            "Peer MAC Address: {peer_mac}" => {
                if !neighbor.with(&m).has("system_name") {
                    port.at("neighbors").adopt(m.get("peer_mac"), neighbor);
                }
            }
            "System Description:" =>
                neighbor.set("system_description", banner(&mut lines).fold(String::new(), describe)),
            "Chassis id: {chassis_id...}"
            | "Port Description<:| -> {port_description...}"
            | "Time remaining: {time_remaining:int} seconds"
            | "Hold Time: {hold_time:int} seconds"
            | "Age: {age:int} seconds"
            | "IPv4 address: {management_address}" => neighbor.fill(&m),
            "{...} - not advertised"
            | "<System|Enabled> Capabilities:< N/A>"
            | "<Capability codes|Management Addresses>:"
            | "({:alnum}) {...}"
            | "<IPv6 address|Parent Interface>: {}" => {}
            "<System{_role=system}|Enabled{_role=enabled}> Capabilities: {_codes}" =>
                CAPABILITIES.file(neighbor, &line, &m)?,
            "Total entries displayed: {total_entries:int}" => tree.root().fill(&m),
        });
    }
    tree.finish()
}

/// `system_description` holds only the lines of a banner that open in one of these ways.
fn describe(so_far: String, line: Line) -> String {
    scan!(match line as m {
        "<Cisco|Copyright (c)|Technical Support:|TAC support:> {...}" => so_far + line.text + "\n",
        "Compiled {...}" => so_far + line.text,
        _ => so_far,
    })
}
