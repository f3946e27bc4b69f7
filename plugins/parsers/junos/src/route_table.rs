//! `show route table`, whose schema has room for one route to each destination

use netsluice_parse::{Declined, Input, Parsed, scan};

use crate::route::is_lone_destination;

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let (mut table, mut route) = (tree.nowhere(), tree.nowhere());
    let mut wrapped = None;
    for line in input.lines() {
        scan!(match line as m {
            "<{_destination} ><{active_tag:*}>[<{protocol_name}/{preference:digits}/{preference2:digits}|{protocol_name}/{preference:digits}>] {age...}<, metric {metric:digits}><, tag {rt-tag:digits}><, localpref {local_preference:digits}><, from {learned_from}>"
                if !m.get("age").contains(',') =>
            {
                let destination =
                    m.find("_destination").or(wrapped.take()).ok_or_else(|| line.unknown())?;
                route = table.at("routes").at(destination).with(&m);
            }
            "<{best_route:>} ><Local |to {to} |>via {via}<, {mpls_label...}>" =>
                route.path("next_hop.next_hop_list").next_numbered().fill(&m),
            "{nh_type:Reject|Discard|Receive|MultiRecv}" => route.fill(&m),
            "{_name}: {destination_count:int} destinations, {total_route_count:int} routes ({active_route_count:int} active, {holddown_route_count:int} holddown, {hidden_route_count:int} hidden)" =>
                table = tree.at("table_name").at(m.get("_name")).with(&m),
            "+ = Active Route, - = Last Active, * = Both"
            | "AS path: {...}"
            | "Restart Complete" => {}
            "{...}" if wrapped.is_none() && is_lone_destination(&line) => wrapped = Some(line.text),
        });
    }
    if wrapped.is_some() {
        return Err(Declined::Lacks("the end of a row"));
    }
    tree.finish()
}
