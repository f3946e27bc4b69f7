//! A simulated NETCONF server for any YANG catalog.
