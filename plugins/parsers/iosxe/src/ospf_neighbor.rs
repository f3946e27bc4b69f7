//! `show ip ospf neighbor`

use netsluice_parse::{Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    for line in input.lines() {
        scan!(match line as m {
            "{_id} {priority:int} {state...} {dead_time} {address:ipv4} {_interface}" => tree
                .at("interfaces")
                .at(m.get("_interface"))
                .at("neighbors")
                .at(m.get("_id"))
                .fill(&m),
            "Neighbor ID Pri State Dead Time Address Interface" => {}
        });
    }
    tree.finish()
}
