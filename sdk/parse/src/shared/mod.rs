//! Output that several platforms print alike.

pub mod cdp;
pub mod fields;
pub mod lldp;
pub mod ping;
