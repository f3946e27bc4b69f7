//! The new next hops of static routes that nobody is known to have.

use std::collections::{BTreeSet, HashSet};
use std::net::IpAddr;

use netsluice_sdk::Result;
use netsluice_sdk::host::facts::Snapshot;

use super::reading::{Named, Readings, rows};

const WITH_MAC: &str = "SELECT device, name FROM interfaces WHERE name NOTNULL AND mac NOTNULL";
const ANSWERED: &str =
    "SELECT device, address AS name FROM arp WHERE address NOTNULL AND mac NOTNULL";
const UNREAD: &str =
    "SELECT device, table_name AS name FROM coverage WHERE table_name = 'arp' AND error NOTNULL";

/// Notes them in `after`. A device is asked for its ARP table only if it has such a next hop.
pub fn mark(
    snapshot: &Snapshot,
    changed: &[String],
    before: &Readings,
    after: &mut Readings,
) -> Result<()> {
    let addresses = after.values().flat_map(|it| &it.addresses);
    let held: HashSet<IpAddr> = addresses.map(|it| it.address).collect();
    for device in changed {
        let (Some(old), Some(new)) = (before.get(device), after.get_mut(device)) else { continue };
        let names = |sql: &str| -> Result<HashSet<String>> {
            let found = rows::<Named>(snapshot, sql, std::slice::from_ref(device))?;
            Ok(found.into_iter().map(|(_, it)| it.name).collect())
        };
        let used: HashSet<IpAddr> = old.routes.ways().filter_map(|it| it.next_hop).collect();
        let typed = new.routes.ways().filter(|it| it.is_from(&["static"]));
        let mut strangers: BTreeSet<IpAddr> = typed.filter_map(|it| it.next_hop).collect();
        strangers.retain(|it| !used.contains(it) && !held.contains(it));
        if strangers.is_empty() {
            continue;
        }
        // A tunnel or a serial line needs no ARP, and neither does a next hop that is looked up in turn.
        let ports = names(WITH_MAC)?;
        strangers.retain(|hop| {
            new.addresses.iter().any(|it| it.reaches(*hop) && ports.contains(&it.interface))
        });
        if strangers.is_empty() {
            continue;
        }
        for address in names(ANSWERED)?.iter().filter_map(|it| it.parse::<IpAddr>().ok()) {
            strangers.remove(&address);
        }
        if names(UNREAD)?.is_empty() {
            new.unanswered = strangers;
        }
    }
    Ok(())
}
