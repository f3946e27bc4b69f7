//! `show ip interface brief`

use netsluice_parse::{Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    for line in input.lines() {
        scan!(match line as m {
            "{_name:interface} {ip_address} {interface_status:alnum} {protocol_status:alnum}< {vrf_name}>" =>
                tree.at("interface").at(m.get("_name")).fill(&m),
            "Interface IP-Address Status Protocol< Vrf-Name>" => {}
        });
    }
    tree.finish()
}
