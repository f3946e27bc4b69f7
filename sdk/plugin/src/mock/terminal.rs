//! A driver's patterns, for trying on sample lines. `netsluice plugin check` tests the whole profile.

use regex_lite::RegexBuilder;
use toml::{Table, Value};

use crate::Driver;

/// In the order that the host tries them.
const MODES: [&str; 4] = ["shell", "config", "user", "exec"];
const ERRORS: [&str; 2] = ["not_authorized", "rejected"];

/// Every method panics at a profile or a pattern that is not valid.
pub struct Terminal {
    session: Value,
}

impl Terminal {
    pub fn of<D: Driver>(os: &str) -> Self {
        let profile = D::profile(os).expect("a profile for this os");
        let mut profile: Table = profile.parse().unwrap_or_else(|cause| panic!("{cause}"));
        Self { session: profile.remove("session").expect("a [session] table") }
    }

    /// `shell`, `config`, `user` or `exec`, if the whole line is such a prompt.
    pub fn mode_at(&self, line: &str) -> Option<&'static str> {
        let (prompts, line) = (self.session.get("prompts")?, line.trim());
        let is_whole =
            |pattern| find(pattern, line).is_some_and(|found| found == line && !line.is_empty());
        MODES.into_iter().find(|mode| prompts.get(mode).is_some_and(is_whole))
    }

    /// `not_authorized` or `rejected`, if the line reports such an error.
    pub fn error_in(&self, line: &str) -> Option<&'static str> {
        let errors = self.session.get("errors")?;
        ERRORS.into_iter().find(|kind| {
            items(errors.get(kind)).any(|pattern| find(pattern, line.trim()).is_some())
        })
    }

    pub fn is_pager(&self, line: &str) -> bool {
        items(self.session.get("pagers")).any(|pager| find(&pager["marker"], line.trim()).is_some())
    }
}

fn items(list: Option<&Value>) -> impl Iterator<Item = &Value> {
    list.map(|list| list.as_array().expect("a list")).into_iter().flatten()
}

fn find<'a>(pattern: &Value, line: &'a str) -> Option<&'a str> {
    let pattern = pattern.as_str().expect("a pattern in quotes");
    let regex = RegexBuilder::new(pattern).multi_line(true).build();
    Some(regex.unwrap_or_else(|cause| panic!("{pattern}: {cause}")).find(line)?.as_str())
}
