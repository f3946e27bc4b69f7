//! Tools that query, trace and diagnose the model of the network.
//!
//! None of them knows a platform: they read only the tables that drivers fill.

mod changed;
mod diagnose;
mod finding;
mod guard;
mod lost_route;
mod query;
mod trace;
mod unread;

/// What the tables call the global routing table.
const DEFAULT_VRF: &str = "default";

netsluice_sdk::export_tools!(
    changed::what_changed,
    diagnose::diagnose_network,
    guard::guard,
    query::query_network,
    trace::trace_path
);
