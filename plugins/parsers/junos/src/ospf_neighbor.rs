//! `show ospf neighbor`

use netsluice_parse::{Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    for line in input.lines() {
        scan!(match line as m {
            "{neighbor-address:ipv4} {interface-name} {ospf-neighbor-state} {neighbor-id} {neighbor-priority:digits} {activity-timer:digits}" =>
                tree.at("ospf-neighbor-information").list("ospf-neighbor").push_object().fill(&m),
            "Address Interface State ID Pri Dead" => {}
        });
    }
    tree.finish()
}
