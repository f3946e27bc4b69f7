//! Choosing devices by a glob, or by what the inventory says of them.

use std::collections::HashSet;
use std::sync::Arc;

use netsluice_api::{ErrorCode, Result};
use netsluice_inventory::Device;
use netsluice_policy::NameGlobs;

use crate::{Caller, Gate};

const MAX_SELECTOR_BYTES: usize = 512;
/// Each is tried on every device.
const MAX_SELECTORS: usize = 256;

#[derive(Clone, Copy, Debug)]
enum Property {
    Name,
    Os,
    Role,
    Site,
    Tag,
}

/// Conditions that must all hold.
#[derive(Debug)]
pub(crate) struct Selector(Vec<(Property, NameGlobs)>);

impl Selector {
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |problem: &str| {
            let start = &text[..text.floor_char_boundary(MAX_SELECTOR_BYTES)];
            ErrorCode::InvalidArgument.error(format!("the selector `{start}` {problem}")).with_hint(
                "Write a glob such as edge-*, or os=, role=, site= or tag= and a glob. A comma joins conditions.",
            )
        };
        if text.len() > MAX_SELECTOR_BYTES {
            return Err(invalid(&format!("is longer than {MAX_SELECTOR_BYTES} bytes")));
        }
        let condition = |condition: &str| {
            let (key, glob) = condition.split_once('=').unwrap_or(("name", condition));
            let property = match key.trim().to_lowercase().as_str() {
                "name" => Property::Name,
                "os" => Property::Os,
                "role" => Property::Role,
                "site" => Property::Site,
                "tag" => Property::Tag,
                other => return Err(invalid(&format!("has the unknown key `{other}`"))),
            };
            if glob.trim().is_empty() {
                return Err(invalid("has an empty condition"));
            }
            let globs = NameGlobs::new(&[glob.trim().to_owned()]);
            Ok((property, globs.map_err(|it| invalid(&format!("is no glob: {}", it.message)))?))
        };
        outside_braces(text).map(condition).collect::<Result<_>>().map(Self)
    }

    pub fn matches(&self, device: &Device, os: Option<&str>) -> bool {
        self.0.iter().all(|(property, glob)| {
            let fits = |value: Option<&str>| value.is_some_and(|value| glob.matches(value));
            match property {
                Property::Name => glob.matches(&device.name),
                Property::Os => os.is_some_and(|os| glob.matches_os(os, device.written_os_for(os))),
                Property::Role => fits(device.role.as_deref()),
                Property::Site => fits(device.site.as_deref()),
                Property::Tag => device.tags.iter().any(|tag| glob.matches(tag)),
            }
        })
    }
}

/// The parts between commas. A comma in `{a,b}` belongs to its glob.
fn outside_braces(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.split(move |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        character == ',' && depth == 0
    })
}

impl Gate {
    /// Replaces each selector by the names of the devices in scope that it matches, and that are
    /// not named otherwise. Any other entry stays as it is, so that it fails by itself if unknown.
    pub fn select(&self, caller: &Caller, entries: Vec<String>) -> Result<Vec<String>> {
        let has_marks = |entry: &String| entry.contains(['*', '?', '[', '{', '=', ',']);
        if !entries.iter().any(has_marks) {
            return Ok(entries);
        }
        let (inventory, devices) = (self.inventory()?, self.devices(caller)?);
        let named =
            |entry: &String| inventory.find(entry).ok().filter(|it| caller.may_use(&it.name));
        if entries.iter().filter(|entry| has_marks(entry)).count() > MAX_SELECTORS {
            let message = format!("there are more than {MAX_SELECTORS} selectors");
            return Err(ErrorCode::LimitExceeded.error(message));
        }
        let mut taken: HashSet<_> =
            entries.iter().filter_map(named).map(|device| device.name.clone()).collect();
        let mut names = Vec::new();
        for entry in entries {
            if !has_marks(&entry) || named(&entry).is_some() {
                names.push(entry);
                continue;
            }
            let selector = Selector::parse(&entry)?;
            let fits = |it: &&Arc<Device>| selector.matches(it, self.known_os(it).as_deref());
            let mut matching = devices.iter().filter(fits).map(|it| it.name.clone()).peekable();
            if matching.peek().is_none() {
                return Err(ErrorCode::DeviceNotFound
                    .error(format!("`{entry}` matches no device"))
                    .with_hint("Conditions with a comma between must all hold. Give alternatives as entries of their own."));
            }
            names.extend(matching.filter(|name| taken.insert(name.clone())));
        }
        Ok(names)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(selector: &str) -> Result<bool> {
        let mut device = Device::default();
        (device.name, device.site) = ("edge-1".into(), Some("Ams".into()));
        device.tags = vec!["lab".into(), "pe".into()];
        Ok(Selector::parse(selector)?.matches(&device, Some("eos")))
    }

    #[test]
    fn every_condition_must_hold() {
        for selector in ["*", "edge-?", "os=eos, site=ams", "OS={eos,nxos},tag=p*", "e*,tag=lab"] {
            assert_eq!(matches(selector), Ok(true), "{selector}");
        }
        for selector in ["core-*", "os=eos,site=lon", "role=*", "tag=la"] {
            assert_eq!(matches(selector), Ok(false), "{selector}");
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (selector, cause) in [("rack=1", "`rack`"), ("os=", "empty"), ("r[1", "no glob")] {
            assert!(matches(selector).unwrap_err().message.contains(cause), "{selector}");
        }
    }

    #[test]
    fn no_text_makes_it_panic() {
        let (marks, mut rng) =
            (Vec::from_iter("*?[]{},= \\é!osa".chars()), fastrand::Rng::with_seed(2));
        for _ in 0..2000 {
            let text: String = (0..rng.usize(..9)).filter_map(|_| rng.choice(&marks)).collect();
            assert!(matches(&text).err().is_none_or(|it| it.code == ErrorCode::InvalidArgument));
        }
    }
}
