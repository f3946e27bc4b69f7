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
    /// An edit of a YANG node, whose path is names with the first key of each list. The words are
    /// those that the IETF's and OpenConfig's models of interfaces share.
    pub fn of_node(path: &[(&str, Option<&str>)], value: Option<&str>, is_removal: bool) -> Self {
        let names: Vec<_> = path.iter().map(|it| it.0).filter(|it| *it != "config").collect();
        let (interface, below) = match (path, &names[..]) {
            ([("interfaces", _), ("interface", Some(name)), ..], [_, _, below @ ..]) => {
                (Some((*name).to_owned()), Some(below))
            }
            _ => (None, None),
        };
        let (kind, is_set) = match below {
            _ if names.last() == Some(&"description") => (Kind::Inert, true),
            Some(["name"]) if !is_removal => (Kind::Inert, true),
            Some([]) if is_removal => (Kind::Interface, false),
            Some(["enabled"]) if is_removal || value == Some("true") => (Kind::Shutdown, false),
            Some(["enabled"]) => (Kind::Shutdown, true),
            _ => (Kind::Other, !is_removal),
        };
        // Any other key or value may be a secret.
        let key = interface.as_ref().map(|it| format!(" of {it}")).unwrap_or_default();
        let state = if kind == Kind::Shutdown && is_set { " = false" } else { "" };
        let line = format!("/{}{key}{state}", Vec::from_iter(path.iter().map(|it| it.0)).join("/"));
        Self { line, is_added: !is_removal, kind, is_set, interface, ..Self::default() }
    }

    /// Whether it is known to alter neither forwarding nor any session.
    pub fn is_inert(&self) -> bool {
        self.kind == Kind::Inert || self.kind == Kind::Interface && self.is_set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_of_an_interface_is_known_by_its_path() {
        let edit = |below: &[&'static str], value, is_removal| {
            let mut path = vec![("interfaces", None), ("interface", Some("eth0"))];
            path.extend(below.iter().map(|it| (*it, None)));
            let it = Alteration::of_node(&path, value, is_removal);
            assert_eq!(it.interface.as_deref(), Some("eth0"));
            (it.kind, it.is_set)
        };
        assert_eq!(edit(&["config", "description"], Some("a"), false), (Kind::Inert, true));
        assert_eq!(edit(&["config", "enabled"], Some("false"), false), (Kind::Shutdown, true));
        assert_eq!(edit(&["enabled"], Some("true"), false), (Kind::Shutdown, false));
        assert_eq!(edit(&[], None, true), (Kind::Interface, false));
        assert_eq!(edit(&["ipv4", "enabled"], Some("false"), false), (Kind::Other, true));
        let secret = Alteration::of_node(&[("community", Some("Planted"))], Some("Planted"), false);
        assert!(!secret.is_inert() && !secret.line.contains("Planted"));
    }
}
