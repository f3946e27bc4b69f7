//! `diagnose_network`

mod counters;
mod doom;
mod fold;
mod probe;
mod rules;
mod unchecked;

use std::collections::BTreeMap;

use netsluice_sdk::host::facts::{self, Snapshot};
use netsluice_sdk::{Result, Schema, tool};
use serde::{Deserialize, Serialize};

pub use self::doom::{Obstacle, obstacles};
use self::fold::Clue;
pub use self::probe::{End, bgp_filter, ospf_filter};
use self::unchecked::{Gap, Unchecked};
use crate::finding::{Finding, Severity};
use crate::lost_route;

/// What the bundled rules read. Collected together, they share their commands.
const TABLES: [&str; 12] = [
    "devices",
    "interfaces",
    "addresses",
    "links",
    "routes",
    "arp",
    "vlans",
    "bgp",
    "bgp_families",
    "ospf",
    "isis",
    "settings",
];
const MAX_FINDINGS: usize = 12;
const MAX_MINOR: usize = 5;
const MAX_OF_A_KIND: usize = 4;

#[derive(Deserialize, Schema)]
pub struct Call {
    /// Default: all.
    device_names: Option<Vec<String>>,
    /// Older facts are read again.
    #[schema(default = 0)]
    max_age_sec: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Healthy,
    Problems,
    Unknown,
}

#[derive(Serialize)]
pub struct Diagnosis {
    status: &'static str,
    verdict: Verdict,
    findings: Vec<Finding>,
    /// How many more findings there are of each kind.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    left_out: BTreeMap<String, usize>,
    unchecked: Vec<Gap>,
}

/// Find what is wrong with the network, in one call. Compares both ends of every link, OSPF, IS-IS
/// and BGP session, and checks addresses, VLANs, gateways and routes. Findings name causes first,
/// with the device to fix first. `healthy` means no major finding and nothing unread; see
/// `unchecked`. For one flow, use trace_path.
#[tool(
    effect = "read", toolset = "network", agent = true, grants = ["facts"], needs = ["testbed"],
    memory_mib = 512, cpu_sec = 60,
)]
pub fn diagnose_network(call: Call) -> Result<Diagnosis> {
    let snapshot = Snapshot::open(&call.device_names.unwrap_or_default(), call.max_age_sec)?;
    snapshot.collect(&[&TABLES, lost_route::TABLES].concat(), &[])?;

    let (mut clues, mut unchecked) = (Vec::new(), Unchecked::default());
    let bundled = rules::bundled().map(|rule| (None, rule));
    let added = facts::rules()?.into_iter().map(|(plugin, rule)| (Some(plugin), rule));
    for (plugin, rule) in bundled.chain(added) {
        let outcome = rules::run(&snapshot, &rule, &mut clues);
        unchecked.note(&rule.name, plugin, outcome);
    }
    let audit = lost_route::audit(&snapshot);
    let audit = audit.map(|findings| clues.extend(findings.into_iter().map(Clue::of_routing)));
    unchecked.note("routing_policy", None, audit);
    unchecked.note("session_causes", None, probe::explain(&snapshot, &mut clues));
    if call.max_age_sec == 0 {
        unchecked.note("errors_rising", None, counters::read_again(&mut clues));
    }

    let (findings, left_out) = shortened(fold::folded(clues));
    let (unchecked, is_complete) = unchecked.with_tables(&snapshot)?;
    let verdict = match findings.first().map(|first| first.severity) {
        Some(Severity::Major) => Verdict::Problems,
        _ if is_complete => Verdict::Healthy,
        _ => Verdict::Unknown,
    };
    Ok(Diagnosis { status: "completed", verdict, findings, left_out, unchecked })
}

/// Keeps the first few, so that one fault on many devices does not crowd out another.
fn shortened(findings: Vec<Finding>) -> (Vec<Finding>, BTreeMap<String, usize>) {
    let (mut kept, mut left_out) = (Vec::<Finding>::new(), BTreeMap::new());
    for finding in findings {
        let alike = kept.iter().filter(|it| it.kind == finding.kind).count();
        let minor = kept.iter().filter(|it| it.severity == Severity::Minor).count();
        if kept.len() < MAX_FINDINGS && alike < MAX_OF_A_KIND && minor < MAX_MINOR {
            kept.push(finding);
        } else {
            *left_out.entry(finding.kind).or_default() += 1;
        }
    }
    (kept, left_out)
}
