//! `show route`, in the shape of its XML

use netsluice_parse::text::is_plain;
use netsluice_parse::{Declined, Input, Line, Parsed, scan, templates};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let (mut table, mut entry) = (tree.nowhere(), tree.nowhere());
    let mut wrapped = None;
    for line in input.lines() {
        scan!(match line as m {
            "<{_destination} ><{active-tag:*|+|-}>[<{protocol-name}/{preference:digits}/{preference2:digits}|{protocol-name}/{preference:digits}>] {age.#text...}<, metric {metric:digits}><, metric2 {metric2:digits}><, tag {rt-tag:digits}><, MED {med:alnum}><, localpref {local-preference:digits}><, from {learned-from}>"
                if !m.get("age.#text").contains(',') =>
            {
                let route = table.list("rt").push_object();
                entry = route.at("rt-entry").with(&m);
                route.set("rt-destination", m.find("_destination").or(wrapped.take()));
            }
            "<\\> >to table {nh-table}"
            | "<\\> ><to {to} >via {via}<, {mpls-label...}>"
            | "Local via {nh-local-interface}" => entry.list("nh").push_object().fill(&m),
            "{nh-type:MultiRecv|Discard|Reject|Receive|Indirect|Fictitious|Multicast}" =>
                entry.fill(&m),
            // The schema has the path, with its leading space, only where it is plain numbers and a letter.
            "AS path:{as-path...}<, validation-state: {validation-state}>" => {
                if m.get("as-path").len() > 2 && is_plain(m.get("as-path"), "()") {
                    entry.fill(&m);
                }
            }
            "{table-name}: {destination-count:digits} destinations, {total-route-count:digits} routes ({active-route-count:digits} active, {holddown-route-count:digits} holddown, {hidden-route-count:digits} hidden)" =>
                table = tree.at("route-information").list("route-table").push_object().with(&m),
            "+ = Active Route, - = Last Active, * = Both"
            | "@ = Routing Use Only, # = Forwarding Use Only"
            | "Restart Complete" => {}
            "{...}" if wrapped.is_none() && is_lone_destination(&line) => wrapped = Some(line.text),
        });
    }
    if wrapped.is_some() {
        return Err(Declined::Lacks("the end of a row"));
    }
    tree.finish()
}

/// A long destination has a line to itself. That of an EVPN route ends in the route's type.
pub fn is_lone_destination(line: &Line) -> bool {
    is_plain(line.text, ":./,*")
        && line.fits(templates!["{}", "{:int}:{}/{:int} {:AD/ESI|AD/EVI|MAC/IP|IM|ES}"])
}
