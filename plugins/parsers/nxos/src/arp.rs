//! `show ip arp`

use netsluice_parse::{Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    for line in input.lines() {
        scan!(match line as m {
            "{ip:ipv4} {age} {link_layer_address} <{encap_type:ARPA} >{physical_interface}< {flags}>" =>
            {
                let entry = tree
                    .at("interfaces")
                    .at(m.get("physical_interface"))
                    .path("ipv4.neighbors")
                    .at(m.get("ip"));
                entry
                    .with(&m)
                    .set("origin", if m.get("age") == "-" { "static" } else { "dynamic" });
            }
            "IP ARP Table for <context {}|all contexts>" => _ = tree.at("interfaces"),
            "Total number of entries: {entries_total:int}" => tree.at("statistics").fill(&m),
            "<Flags: >{:*|+|#|CP|PS|RO|D} - {...}"
            | "Address Age MAC Address Interface< Flags>" => {}
        });
    }
    tree.finish()
}
