//! The parts of Genie's schemas that the audit needs.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use netsluice_sdk::host::tools;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

pub type ByDevice<T> = BTreeMap<String, T>;
pub type Interfaces = BTreeMap<String, Interface>;

#[derive(Deserialize)]
pub struct Interface {
    pub mtu: Option<u32>,
    enabled: Option<bool>,
    #[serde(default)]
    ipv4: BTreeMap<String, IgnoredAny>,
}

impl Interface {
    /// Each address with its prefix length, unless the interface is shut down.
    pub fn addresses(&self) -> impl Iterator<Item = (Ipv4Addr, u32)> {
        self.ipv4.keys().filter(|_| self.enabled != Some(false)).filter_map(|prefix| {
            let (address, length) = prefix.split_once('/')?;
            Some((address.parse().ok()?, length.parse().ok().filter(|it| *it <= 32)?))
        })
    }
}

#[derive(Deserialize)]
pub struct BgpSummary {
    vrf: BTreeMap<String, Vrf>,
}

#[derive(Deserialize)]
struct Vrf {
    neighbor: BTreeMap<String, Neighbor>,
}

#[derive(Deserialize)]
struct Neighbor {
    address_family: BTreeMap<String, Session>,
}

/// An AS is a number, or text in dotted notation.
#[derive(Deserialize)]
pub struct Session {
    #[serde(rename = "as")]
    pub remote_as: Value,
    pub local_as: Value,
    /// A count of prefixes once the session is up, and its state until then.
    pub state_pfxrcd: String,
}

impl BgpSummary {
    pub fn sessions(&self) -> impl Iterator<Item = (&String, &Session)> {
        let neighbors = self.vrf.values().flat_map(|vrf| &vrf.neighbor);
        neighbors.filter_map(|(address, it)| Some((address, it.address_family.values().next()?)))
    }
}

/// Calling a tool, instead of opening each device in turn, reads the devices side by side.
pub fn show_on_each<T: DeserializeOwned>(
    names: &[String],
    command: &str,
    unchecked: &mut ByDevice<Vec<String>>,
) -> ByDevice<T> {
    let calls = names.iter().map(|name| json!({"device_name": name, "command": command}));
    let mut facts = BTreeMap::new();
    for (name, shown) in
        names.iter().zip(tools::call_each::<Value>("pyats_run_show_command", calls))
    {
        let parsed = shown.map_err(|error| error.to_string()).and_then(|shown| {
            T::deserialize(&shown["output"])
                .map_err(|_| "the output was not parsed as expected".to_owned())
        });
        match parsed {
            Ok(parsed) => drop(facts.insert(name.clone(), parsed)),
            Err(reason) => {
                unchecked.entry(name.clone()).or_default().push(format!("{command}: {reason}"))
            }
        }
    }
    facts
}
