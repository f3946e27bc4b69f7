//! A NETCONF client.
