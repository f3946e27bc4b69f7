//! Tools that give one vendor-neutral answer on health, neighbours and addresses.
//!
//! `platform` says which commands hold a fact, `source` runs them, and `facts` reads what they
//! print. The parsing engines are not used: each has its own shape, and some may not be installed.

mod facts;
mod health;
mod neighbors;
mod platform;
mod problems;
mod query;
mod search;
mod source;

netsluice_sdk::export_tools!(
    health::pyats_device_health,
    neighbors::pyats_get_neighbors,
    search::pyats_find_interface_by_ip,
);
