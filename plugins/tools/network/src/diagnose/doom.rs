//! What would keep sessions from coming up if they had to now. One that is up may outlast its fault
//! by minutes, or until it is next reset.

use netsluice_sdk::Result;
use netsluice_sdk::host::facts::Snapshot;

use super::rules;
use crate::finding::{Finding, Severity};

/// The rules see every session as down. Of two columns with one name, the first counts.
const ALL_DOWN: &str = "bgp AS (SELECT 'idle' AS state, NULL AS reason, * FROM main.bgp),
    ospf AS (SELECT NULL AS state, coalesce(next_router_id, router_id) AS router_id, * FROM main.ospf),
    isis AS (SELECT NULL AS state, * FROM main.isis)";
/// Those that compare settings, and conclude nothing from a session being down.
const RULES: [&str; 11] = [
    "igp_mismatch",
    "igp_passive",
    "igp_duplicate_id",
    "bgp_as_mismatch",
    "bgp_authentication_mismatch",
    "bgp_update_source_mismatch",
    "bgp_multihop_missing",
    "bgp_ttl_security_mismatch",
    "bgp_both_passive",
    "bgp_duplicate_router_id",
    "mtu_mismatch",
];

pub struct Obstacle {
    pub finding: Finding,
    /// The things of `docs/diagnosis.md`, such as `ospf r1 eth0`.
    pub breaks: Vec<String>,
}

/// Among `devices`, which must not be empty.
pub fn obstacles(snapshot: &Snapshot, devices: &[String]) -> Result<Vec<Obstacle>> {
    let mut clues = Vec::new();
    for rule in rules::bundled().filter(|it| RULES.contains(&&*it.name)) {
        rules::run_over(snapshot, &rule, Some(ALL_DOWN), devices, &mut clues)?;
    }
    let major = clues.into_iter().filter(|it| it.finding.severity == Severity::Major);
    Ok(major.map(|it| Obstacle { finding: it.finding, breaks: it.breaks }).collect())
}
