//! Pieces of `show lldp neighbors detail`.

use std::iter::Peekable;

use crate::text::items;
use crate::{Line, Match, Node, Result, templates};

/// How a platform's schema spells capabilities.
pub struct Capabilities {
    pub bridge: &'static str,
    pub repeats_name: bool,
}

impl Capabilities {
    /// Files the codes captured as `_codes`, such as `B,R`, setting the key captured as `_role` in each.
    pub fn file(&self, neighbor: Node, line: &Line, m: &Match) -> Result {
        for code in items(m.get("_codes")) {
            let name = match code {
                "R" => "router",
                "B" => self.bridge,
                "T" => "telephone",
                "C" => "docsis_cable_device",
                "W" => "wlan_access_point",
                "P" => "repeater",
                "S" => "station_only",
                "O" => "other",
                _ => return Err(line.unknown()),
            };
            let capability = neighbor.at("capabilities").at(name);
            capability.set("name", self.repeats_name.then_some(name));
            capability.set(m.get("_role"), true);
        }
        Ok(())
    }
}

/// Takes the free text that follows `System Description:`.
pub fn banner<'a>(
    lines: &mut Peekable<impl Iterator<Item = Line<'a>>>,
) -> impl Iterator<Item = Line<'a>> {
    let endings =
        templates!["<Time remaining|System Capabilities|Local Int|Chassis id|Total entries>{*}"];
    let is_prose = |line: &Line| {
        line.text.starts_with(|first: char| first.is_alphanumeric() || "{\"(".contains(first))
    };
    std::iter::from_fn(move || lines.next_if(|line| is_prose(line) && !line.fits(endings)))
}
