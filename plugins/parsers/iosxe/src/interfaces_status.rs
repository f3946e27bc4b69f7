//! `show interfaces status`

use netsluice_parse::{Input, Parsed, interface, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    for line in input.lines().filter(|line| !line.is_rule()) {
        scan!(match line as m {
            // After a colon comes as much of a remark, such as "TDR running", as the column holds.
            "{_port:interface} <{name...} >{status:connected|notconnect|suspended|inactive|disabled|err-disabled|monitoring}<:< {}>> {vlan} {duplex_code:auto|full|half|a-full|a-half} {port_speed}< {type...}>" =>
                tree.at("interfaces").at(&interface::expand(m.get("_port"))).fill(&m),
            "Port Name Status Vlan Duplex Speed Type" => {}
        });
    }
    tree.finish()
}
