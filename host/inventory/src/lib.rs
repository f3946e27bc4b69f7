//! The devices in a pyATS testbed file, and the environment that it draws on.

mod connection;

pub use connection::*;
