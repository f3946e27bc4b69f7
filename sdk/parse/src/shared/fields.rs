//! Pieces that the schemas of several platforms have in common.

use crate::{Match, Node, Value};

/// Files `192.0.2.1/24` under the interface's `ipv4`, and returns its entry.
pub fn ipv4_address<'t>(interface: Node<'t>, address: &str) -> Node<'t> {
    let entry = interface.at("ipv4").at(address);
    let (ip, length) =
        address.split_once('/').map_or((address, None), |(ip, length)| (ip, Some(length)));
    entry.set("ip", ip);
    entry.set("prefix_length", length);
    entry
}

/// The seconds in `5 minute` or `30 second`.
pub fn load_interval(length: &str, unit: &str) -> Option<usize> {
    length.parse::<usize>().ok()?.checked_mul(if unit.starts_with("minute") { 60 } else { 1 })
}

/// Stores the states captured as `_receive` and `_send`. One that is still being negotiated is left out.
pub fn flow_control(interface: Node, m: &Match) {
    for direction in ["_receive", "_send"] {
        let is_on = match m.get(direction) {
            "on" | "XON" => Some(true),
            "off" | "XOFF" | "unsupported" => Some(false),
            _ => None,
        };
        interface.at("flow_control").set(&direction[1..], is_on);
    }
}

/// An AS number in dotted form stays text.
pub fn as_number(text: &str) -> Value<'_> {
    if text.contains('.') { text.into() } else { Value::Number(text) }
}
