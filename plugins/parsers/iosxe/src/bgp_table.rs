//! `show ip bgp`, for any address family or VRF

use netsluice_parse::text::{is_address, is_digits};
use netsluice_parse::{Declined, Input, Node, Parsed, Tree, Value, scan};

const STATUS_CODES: &[u8] = b"*>=sdhrSmbfxactLiVIN ";
/// A local preference ends this many columns before the weight does; a metric, twice as many.
const COLUMN_WIDTH: usize = 7;

struct Table<'t, 'a> {
    tree: &'t Tree,
    vrf: &'a str,
    /// The address family, followed by the route distinguisher if there is one.
    section: String,
    /// A path takes up to three lines, and shows a prefix only when it is new.
    prefix: Option<&'a str>,
    status: &'a str,
    next_hop: Option<&'a str>,
    is_mid_row: bool,
}

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let asked_vrf = input.argument("vrf").unwrap_or("default");
    let mut family = input.argument("family").unwrap_or_default().to_owned();
    let mut table = Table {
        tree: &tree,
        vrf: asked_vrf,
        section: family.clone(),
        prefix: None,
        status: "",
        next_hop: None,
        is_mid_row: false,
    };
    let router = tree.root().draft();
    for line in input.lines() {
        if table.row(line.text).is_some() {
            continue;
        }
        scan!(match line as m {
            "For address family: {_family...}" => {
                family = m.get("_family").to_lowercase();
                (table.vrf, table.section, table.prefix) = (asked_vrf, family.clone(), None);
            }
            "BGP table version is {bgp_table_version:int}, <local router|Local Router> ID is {route_identifier}" =>
                router.fill(&m),
            "Route Distinguisher: {route_distinguisher}< (default for vrf {_vrf})>< VRF Router ID {vrf_route_identifier}>" =>
            {
                table.section = format!("{family} RD {}", m.get("route_distinguisher"));
                (table.vrf, table.prefix) = (m.find("_vrf").unwrap_or(asked_vrf), None);
                table.section().copy_from(router);
                table.section().with(&m).set("default_vrf", table.vrf);
            }
            "AF-Private Import to Address-Family: {af_private_import_to_address_family...}, Pfx Count/Limit: {pfx_count:int}/{pfx_limit:int}" =>
                table.section().fill(&m),
            "<Status|Origin|RPKI validation> codes: {...}"
            | "<r RIB-failure|x best-external|t secondary path|S Stale|m multipath>{*}"
            | "Network Next Hop Metric LocPrf Weight Path"
            | "<Import|Export> Map: {...}"
            | "Total number of prefixes {:int}" => {}
        });
    }
    if table.is_mid_row {
        return Err(Declined::Lacks("the end of a row"));
    }
    tree.finish()
}

impl<'t, 'a> Table<'t, 'a> {
    fn section(&self) -> Node<'t> {
        self.tree.at("vrf").at(self.vrf).at("address_family").at(&self.section)
    }

    /// Reads status codes, prefix, next hop and attributes, or as many of them as the line holds.
    fn row(&mut self, text: &'a str) -> Option<()> {
        let (status, mut rest) =
            text.split_at(text.bytes().take_while(|byte| STATUS_CODES.contains(byte)).count());
        let (first, after) = first_word(rest);
        let has_prefix = first.contains('/') || is_address(first_word(after).0);
        let opens_row = is_address(first) || (has_prefix && first.contains(':'));
        if !opens_row && self.next_hop.is_none() {
            return None;
        }
        if !status.is_empty() {
            self.status = status.trim_ascii_end();
        }
        if has_prefix {
            (!self.section().at("routes").has(first)).then_some(())?;
            (self.prefix, rest) = (Some(first), after);
        }
        if let (next_hop, after) = first_word(rest)
            && is_address(next_hop)
        {
            (self.next_hop, rest) = (Some(next_hop), after);
        }
        self.is_mid_row = rest.is_empty();
        if self.is_mid_row { Some(()) } else { self.path(rest) }
    }

    /// The columns of metric, local preference and weight may be blank, so they are told apart by
    /// position. The weight follows the last wide gap, as the AS path has single spaces.
    fn path(&mut self, attributes: &str) -> Option<()> {
        let weight_start = attributes.rfind("  ").map_or(0, |gap| gap + 2);
        let (weight, as_path) = first_word(&attributes[weight_start..]);
        weight.parse::<u16>().ok()?;
        let (as_path, origin) =
            as_path.rsplit_once(' ').filter(|(_, origin)| matches!(*origin, "i" | "e" | "?"))?;
        let before = attributes[..weight_start].trim_ascii_end();
        let distance = weight_start + weight.len() - before.len();
        let numbers: Vec<_> = before.split_ascii_whitespace().collect();
        let (metric, preference) = match numbers[..] {
            _ if !numbers.iter().all(|number| is_digits(number)) => return None,
            [] => (None, None),
            [preference] if distance == COLUMN_WIDTH => (None, Some(preference)),
            [metric] if distance == 2 * COLUMN_WIDTH => (Some(metric), None),
            [metric, preference] => (Some(metric), Some(preference)),
            _ => return None,
        };
        let (prefix, next_hop) = (self.prefix?, self.next_hop.take()?);
        let path = self.section().at("routes").at(prefix).at("index").next_numbered();
        path.set("status_codes", Some(self.status).filter(|status| !status.is_empty()));
        path.set("next_hop", next_hop);
        path.set("metric", metric.map(Value::Number));
        path.set("localpref", preference.map(Value::Number));
        path.set("weight", Value::Number(weight));
        path.set("path", Some(as_path.trim_ascii()).filter(|as_path| !as_path.is_empty()));
        path.set("origin_codes", origin);
        Some(())
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii_start();
    text.split_at(text.find(' ').unwrap_or(text.len()))
}
