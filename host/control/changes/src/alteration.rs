//! What a request will do to a configuration, in words that belong to no vendor.

use netsluice_platform::alterations::Kind;
use serde::Serialize;

/// One line that a request adds or removes, redacted, and what it is about.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Alteration {
    pub parents: Vec<String>,
    pub line: String,
    pub is_added: bool,
    pub kind: Kind,
    /// Whether the setting comes into force, as it also does when its negation is removed.
    pub is_set: bool,
    /// A later line of the same request takes it back.
    pub is_passing: bool,
    /// What the kind says that they are.
    pub values: Vec<String>,
    /// It is a route that throws packets away.
    pub discards: bool,
    pub interface: Option<String>,
    pub vrf: Option<String>,
    pub protocol: Option<String>,
    /// The neighbour or group that it names, and the members of that group.
    pub peers: Vec<String>,
    /// If the line is part of a list: a line that applies that list. The fields from `kind` on
    /// then describe that one, as if it were set anew.
    pub applied_by: Option<String>,
}

impl Alteration {
    /// Whether it is known to alter neither forwarding nor any session.
    pub fn is_inert(&self) -> bool {
        self.kind == Kind::Inert || self.kind == Kind::Interface && self.is_set
    }
}
