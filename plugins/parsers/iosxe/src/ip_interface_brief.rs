//! `show ip interface brief`

use netsluice_parse::{Input, Parsed, interface, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    for line in input.lines() {
        scan!(match line as m {
            "{_name} {ip_address} {interface_is_ok:YES|NO} {method} {status...} {protocol:up|down}" =>
                tree.at("interface").at(&interface::expand(m.get("_name"))).fill(&m),
            "Interface IP-Address OK? Method Status Protocol"
            | "Any interface listed with OK? value {...}" => {}
        });
    }
    tree.finish()
}
