//! `show arp detail`

use netsluice_parse::{Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    for line in input.lines().filter(|line| !line.is_rule()) {
        scan!(match line as m {
            "{ip:ipv4} {age} {link_layer_address:mac} {} {} {type} {_interface}" => {
                let entry = tree
                    .at("interfaces")
                    .at(m.get("_interface"))
                    .path("ipv4.neighbors")
                    .at(m.get("ip"));
                entry
                    .with(&m)
                    .set("origin", if m.get("age") == "-" { "static" } else { "dynamic" });
            }
            "{:int}/{}/CPU{:int}" | "Address Age Hardware Addr State Flag Type Interface" => {}
        });
    }
    tree.finish()
}
