//! `show ip arp` and `show arp`

use netsluice_parse::{Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    for line in input.lines() {
        scan!(match line as m {
            "{protocol:Internet} {ip:ipv4} {age} {link_layer_address} {type} {_interface}< pv {private_vlan:int}>" =>
            {
                let entry = tree
                    .at("interfaces")
                    .at(m.get("_interface"))
                    .path("ipv4.neighbors")
                    .at(m.get("ip"));
                entry
                    .with(&m)
                    .set("origin", if m.get("age") == "-" { "static" } else { "dynamic" });
            }
            "{protocol:Internet} {ip_address:ipv4} {age} {mac_address} {encap_type}" =>
                tree.at("global_static_table").at(m.get("ip_address")).fill(&m),
            "Protocol Address Age (min) Hardware Addr Type Interface" => {}
        });
    }
    tree.finish()
}
