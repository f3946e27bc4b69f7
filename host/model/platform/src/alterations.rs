//! The `[changes.alterations]` table of a driver: what a line of its configuration does.
//! `docs/management-path.md` describes it for driver authors.

use serde::{Deserialize, Serialize};

use crate::{ConfigSyntax, Shape};

/// In a line's path, this word follows each heading of an indented configuration.
pub const BELOW: &str = "/";

/// Shapes of a line's path: its headings and then itself, without a verb. In each list the first
/// that fits counts, and its marked words are the answer.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AlterationRules {
    pub kinds: Vec<KindRule>,
    /// Several marked words are a port and its unit.
    pub interface: Vec<Shape>,
    pub vrf: Vec<Shape>,
    pub protocol: Vec<Shape>,
    /// A neighbour, or a group of them.
    pub peer: Vec<Shape>,
    /// The groups from which the line's peer takes its settings.
    pub groups: Vec<Shape>,
    /// The words among which an entry of a filter or policy names other lists.
    pub uses: Vec<Shape>,
    /// Static routes that throw packets away.
    pub discards: Vec<Shape>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KindRule {
    pub is: Kind,
    pub lines: Vec<Shape>,
}

/// What a line is for. Where its shape marks words, the comment says which.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// It can alter neither forwarding nor any session.
    Inert,
    /// It may move traffic, but takes nothing down.
    Tuning,
    /// That an interface exists.
    Interface,
    /// It turns off the peer, VLAN, interface, process or VRF that the line is about. A VLAN's number.
    Shutdown,
    /// An interface's address.
    Address,
    /// The VRF that an interface is in.
    VrfBinding,
    /// What a port needs in order to carry packets: its mode, tag, LAG, speed or MTU.
    Link,
    /// The VLANs that a trunk allows.
    Trunk,
    /// That VLANs exist: their numbers.
    Vlan,
    /// That a VRF exists.
    Vrf,
    /// A static route: its prefix, and then its next hop and distance.
    Route,
    /// A default gateway: its address.
    Gateway,
    /// That the device routes at all.
    Routing,
    /// A part of a packet filter, or of a group that filters use: its name.
    Filter,
    /// Filters are applied to an interface: their names.
    FilterBinding,
    /// Filters are applied to what is addressed to the device itself: their names.
    ControlFilter,
    /// A part of a routing policy, or of a list that routes are matched against: its name.
    Policy,
    /// Policies judge the routes that a peer or protocol offers: their names.
    Import,
    /// Policies judge the routes that are offered to others: their names.
    Export,
    /// Routes are put into a protocol: their prefix, or their source and policy.
    Origin,
    /// That a routing process exists.
    Process,
    /// That a peer exists.
    Neighbor,
    /// A protocol runs on an interface, or on those within a prefix.
    Circuit,
    /// A protocol forms no adjacency on an interface.
    Passive,
    /// A setting that resets a session or adjacency, or on which its ends must agree.
    Session,
    /// It lets managers in, from a prefix if there is one.
    Service,
    /// It says who can manage the device, or how, and may shut out whoever does now.
    Access,
    /// No shape knows it.
    #[default]
    Other,
}

/// The marked words of the first shape that fits.
pub fn marked(shapes: &[Shape], syntax: &ConfigSyntax, path: &[String]) -> Option<Vec<String>> {
    let fitted = shapes.iter().find_map(|shape| shape.fit(syntax, path))?;
    Some(fitted.iter().filter(|it| it.is_marked).map(|it| it.word.to_owned()).collect())
}

impl AlterationRules {
    pub fn kind_of(&self, syntax: &ConfigSyntax, path: &[String]) -> (Kind, Vec<String>) {
        let fit = |rule: &KindRule| Some((rule.is, marked(&rule.lines, syntax, path)?));
        self.kinds.iter().find_map(fit).unwrap_or_default()
    }
}
