//! `show interfaces terse`

use netsluice_parse::{Input, Match, Node, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let (mut port, mut family) = (tree.nowhere(), tree.nowhere());
    for line in input.lines() {
        scan!(match line as m {
            "{_name} {admin_state:up|down} {link_state:up|down}< {_family}< {_local}><< >--\\> {_remote}>>" =>
            {
                port = tree.at(m.get("_name")).with(&m);
                port.set("oper_status", m.get("link_state"));
                port.set("enabled", m.get("admin_state") == "up");
                family = add_address(port, tree.nowhere(), &m);
            }
            "Interface Admin Link Proto Local Remote" => {}
            "{_family:inet6|inet|iso|mpls|tnp|vpls|ccc|tcc|bridge|eth-switch|multiservice|aenet|pppoe|mlppp}< {_local}><< >--\\> {_remote}>"
            | "{_local:prefix}<< >--\\> {_remote}>" => family = add_address(port, family, &m),
        });
    }
    tree.finish()
}

/// Files the line's address under its family, or else under the latest one, and returns that family.
fn add_address<'t>(port: Node<'t>, latest: Node<'t>, m: &Match) -> Node<'t> {
    let family = m.find("_family").map_or(latest, |name| port.at("protocol").at(name));
    if let Some(local) = m.find("_local") {
        family.at(local).set("local", local);
        family.at(local).set("remote", m.find("_remote"));
    }
    family
}
