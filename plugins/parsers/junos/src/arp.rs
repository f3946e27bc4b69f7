//! `show arp`, with or without `no-resolve`

use netsluice_parse::{Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    for line in input.lines() {
        scan!(match line as m {
            "{mac-address:mac} {ip-address:ipv4} <{hostname} >{interface-name:interface} {arp-table-entry-flags:alnum}" =>
                tree.at("arp-table-information").list("arp-table-entry").push_object().fill(&m),
            "Total entries: {arp-entry-count:digits}" => tree.at("arp-table-information").fill(&m),
            "MAC Address Address <Name >Interface Flags" => {}
        });
    }
    tree.finish()
}
