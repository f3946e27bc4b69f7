//! `show bgp summary`

use netsluice_parse::{Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let (mut peers, mut tables) = (tree.nowhere(), tree.nowhere());
    let (mut peer, mut table) = (tree.nowhere(), tree.nowhere());
    for line in input.lines() {
        scan!(match line as m {
            "Threading mode: {bgp-thread-mode...}" => tree.at("bgp-information").fill(&m),
            "Groups: {group-count:digits} Peers: {peer-count:digits} Down peers: {down-peer-count:digits}" =>
            {
                let bgp = tree.at("bgp-information").with(&m);
                (peers, tables) = (bgp.list("bgp-peer"), bgp.list("bgp-rib"));
            }
            "{peer-address:ip} {peer-as:decimal} {input-messages:digits} {output-messages:digits} {route-queue-count:digits} {flap-count:digits} {_rest...}" =>
            {
                let (elapsed, state) = split_state(m.get("_rest")).ok_or_else(|| line.unknown())?;
                peer = peers.push_object().with(&m);
                peer.at("elapsed-time").set("#text", elapsed);
                peer.set("peer-state", state);
            }
            "{name}: {active-prefix-count:digits}/{received-prefix-count:digits}/{accepted-prefix-count:digits}/{suppressed-prefix-count:digits}" =>
                peer.list("bgp-rib").push_object().fill(&m),
            "{}.{:digits}" => {
                table = tables.push_object();
                table.set("name", line.text);
            }
            "<{name} >{total-prefix-count:digits} {active-prefix-count:digits} {suppressed-prefix-count:digits} {history-prefix-count:digits} {damped-prefix-count:digits} {pending-prefix-count:digits}" =>
                m.find("name").map_or(table, |_| tables.push_object()).fill(&m),
            "Table Tot Paths Act Paths Suppressed History Damp State Pending"
            | "Peer AS InPkt OutPkt OutQ Flaps Last Up/Dwn State{*}"
            | "Default eBGP mode: {...}"
            | "Unconfigured peers: {:int}" => {}
        });
    }
    tree.finish()
}

/// Splits `3w2d 4:19:15 Establ`. With only the default tables, their counts stand for the state.
fn split_state(text: &str) -> Option<(&str, &str)> {
    let gap = text[..text.find('/').unwrap_or(text.len())].rfind(' ')?;
    Some((text[..gap].trim_ascii_end(), &text[gap + 1..]))
}
