//! OSPF neighbours.

use netsluice_parse::text::{is_address, words};
use netsluice_parse::{Result, lines, templates};
use serde::Serialize;

use super::or_plainly_empty;

#[derive(Serialize)]
pub struct Adjacency {
    pub neighbor: String,
    pub address: String,
    pub interface: String,
    pub state: &'static str,
}

impl Adjacency {
    /// Two routers on a segment that are neither its DR nor its BDR rest in 2-way.
    pub fn is_settled(&self) -> bool {
        matches!(self.state, "full" | "2-way")
    }
}

pub fn read(text: &str) -> Result<Vec<Adjacency>> {
    let mut adjacencies = Vec::new();
    for line in lines(text) {
        let columns: Vec<_> = words(line.text).collect();
        match row(&columns) {
            Some(adjacency) => adjacencies.push(adjacency),
            None if columns.first().is_some_and(|first| is_address(first)) => {
                return Err(line.unknown());
            }
            None => {}
        }
    }
    let headings = templates![
        "<Neighbor ID|Address Interface> {...}",
        "<OSPF Process ID|Neighbors for OSPF|VRF Name:|Instance:> {...}",
        "Total <number of neighbors|neighbor count>: 0",
        "<*|#> Indicates {...}",
    ];
    or_plainly_empty(adjacencies, text, headings)
}

fn row(columns: &[&str]) -> Option<Adjacency> {
    let (at, state) = (2..columns.len()).find_map(|at| Some((at, state(columns[at])?)))?;
    let (neighbor, address, interface) = match *columns {
        // Junos puts the address first.
        [address, interface, _, neighbor, _, _] if at == 2 && is_address(neighbor) => {
            (neighbor, address, interface)
        }
        _ => {
            let pair = columns[at..].windows(2).find(|pair| is_address(pair[0]))?;
            // FRR follows the interface with its address.
            let named = pair[1].rsplit_once(':').filter(|(_, own)| is_address(own));
            (columns[0], pair[0], named.map_or(pair[1], |(name, _)| name))
        }
    };
    let [neighbor, address, interface] = [neighbor, address, interface].map(str::to_owned);
    Some(Adjacency { neighbor, address, interface, state })
}

fn state(column: &str) -> Option<&'static str> {
    let name = column.split('/').next()?.to_lowercase();
    Some(match name.as_str() {
        "full" => "full",
        "2way" | "2-way" | "twoway" | "ways" => "2-way",
        "init" => "init",
        "exstart" | "exch" => "exstart",
        "exchange" | "exchng" => "exchange",
        "loading" => "loading",
        "attempt" => "attempt",
        "down" => "down",
        _ => return None,
    })
}
