//! `show mac address-table`

use netsluice_parse::{Input, Parsed, interface, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    for line in input.lines().filter(|line| !line.is_rule()) {
        scan!(match line as m {
            "<{entry:*|+|G|C|O|E|R} >{_vlan} {mac_address:mac} {_type:alnum} {_age} {secure:T|F} {ntfy:T|F} <{_drop:Drop|drop}< ({_port})>|{_port...}>" =>
            {
                let vlan = tree.path("mac_table.vlans").at(m.get("_vlan"));
                vlan.set("vlan", m.get("_vlan"));
                let address = vlan.at("mac_addresses").at(m.get("mac_address")).with(&m);
                let dropped = m
                    .find("_drop")
                    .map(|_| address.at("drop"))
                    .inspect(|dropped| dropped.set("drop", true));
                let port = m.find("_port").map(interface::expand).map(|name| {
                    let port = address.at("interfaces").at(&name);
                    port.set("interface", name);
                    port
                });
                for target in dropped.into_iter().chain(port) {
                    target.set("mac_type", m.get("_type"));
                    target.set("age", m.get("_age"));
                }
            }
            "Legend:"
            | "<*|age|(T)|(NA)|VLAN/BD>< >- {...}"
            | "VLAN</BD> MAC Address Type age Secure NTFY Ports{*}"
            | "Note: MAC table entries displayed are {...}"
            | "Use the 'hardware-age' keyword {...}" => {}
        });
    }
    tree.finish()
}
