//! `show mac address-table`

use netsluice_parse::text::words;
use netsluice_parse::{Input, Line, Match, Node, Parsed, interface, scan, templates};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let mut latest = None;
    for line in input.lines().filter(|line| !line.is_rule()) {
        scan!(match line as m {
            "<{entry:*|+|G|C|O|E|R} >{_vlan} {mac_address:mac} {_type:alnum} {_age} {secure:T|F} {ntfy:T|F} <{_drop:Drop|drop}< ({_ports})>|{_ports...}>" =>
            {
                let vlan = tree.path("mac_table.vlans").at(m.get("_vlan"));
                vlan.set("vlan", m.get("_vlan"));
                let address = vlan.at("mac_addresses").at(m.get("mac_address")).with(&m);
                if m.has("_drop") {
                    address.at("drop").set("drop", true);
                    describe(address.at("drop"), &m);
                }
                match m.find("_ports") {
                    Some(ports) if is_port_list(&line, ports) => {
                        words(ports).for_each(|port| add_port(address, port, &m))
                    }
                    // One name, which may have spaces, such as "vPC Peer-Link".
                    Some(name) => add_port(address, name, &m),
                    None => {}
                }
                latest = Some((address, m));
            }
            "Legend:"
            | "<*|age|(T)|(NA)|VLAN/BD>< >- {...}"
            | "VLAN</BD> MAC Address Type age Secure NTFY Ports{*}"
            | "Note: MAC table entries displayed are {...}"
            | "Use the 'hardware-age' keyword {...}" => {}
            _ => match &latest {
                // A long list of ports runs on over further lines.
                Some((address, row)) if is_port_list(&line, line.text) =>
                    words(line.text).for_each(|port| add_port(*address, port, row)),
                _ => line.expect_noise()?,
            },
        });
    }
    tree.finish()
}

fn is_port_list(line: &Line, text: &str) -> bool {
    words(text).all(|word| line.part(word).fits(templates!["{:interface}"]))
}

fn add_port(address: Node, name: &str, row: &Match) {
    let name = interface::expand(name);
    let port = address.at("interfaces").at(&name);
    port.set("interface", name);
    describe(port, row);
}

fn describe(target: Node, row: &Match) {
    target.set("mac_type", row.get("_type"));
    target.set("age", row.get("_age"));
}
