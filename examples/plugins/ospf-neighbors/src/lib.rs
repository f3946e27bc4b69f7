//! A test that is itself a component: `netsluice test ospf_neighbors.wasm`.

use std::collections::BTreeMap;

use netsluice_sdk::host::{Device, inventory};
use netsluice_sdk::{Checks, Result, Script};
use serde::Deserialize;
use serde_json::Value;

netsluice_sdk::export_script!(
    OspfNeighbors,
    description = "Check that every IOS router has OSPF neighbours, and that none is stuck.",
    grants = ["inventory", "show"]
);

#[derive(Deserialize)]
struct Table {
    interfaces: BTreeMap<String, Interface>,
}

#[derive(Deserialize)]
struct Interface {
    neighbors: BTreeMap<String, Neighbor>,
}

#[derive(Deserialize)]
struct Neighbor {
    state: String,
}

struct OspfNeighbors;

impl Script for OspfNeighbors {
    fn run(_language: &str, _source: &str, _arguments: &str) -> Result<Value> {
        let mut checks = Checks::default();
        let devices = inventory::devices()?.into_iter();
        for device in devices.filter(|it| matches!(it.os.as_deref(), Some("ios" | "iosxe"))) {
            checks.check(&format!("{} has settled OSPF neighbours", device.name), || {
                has_settled(&device.name)
            });
        }
        Ok(checks.report())
    }
}

fn has_settled(device: &str) -> Result<bool> {
    let table: Table = Device::open(device)?.parse("show ip ospf neighbor")?;
    let neighbors: Vec<_> =
        table.interfaces.values().flat_map(|it| it.neighbors.values()).collect();
    // Two routers that are neither DR nor BDR stay two-way.
    let is_settled = |it: &&Neighbor| it.state.starts_with("FULL") || it.state == "2WAY/DROTHER";
    Ok(!neighbors.is_empty() && neighbors.iter().all(is_settled))
}

#[cfg(test)]
mod tests {
    use netsluice_sdk::mock;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stuck_neighbor_or_a_silent_router_fails() {
        for (name, state) in [("r1", "FULL/DR"), ("r2", "EXSTART/DR")] {
            let table =
                json!({"interfaces": {"Gi2": {"neighbors": {"10.255.0.9": {"state": state}}}}});
            mock::device(name, "iosxe").parses("show ip ospf neighbor", table);
        }
        mock::device("r3", "iosxe");
        let report = OspfNeighbors::run("", "", "{}").unwrap();
        assert_eq!(report["overall_result"], "FAILED");
        assert_eq!(report["summary"], json!({"total": 3, "passed": 1, "failed": 2}));
    }
}
