//! Patterns for the names of devices, wherever a policy, a plugin's grant or a token lists them.

use std::sync::Arc;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use netsluice_api::{ErrorCode, Result};
use netsluice_platform::platforms_named;
use serde::{Deserialize, Serialize};

use crate::pattern::listed;

/// Globs, one of which a name must match. Case is ignored. `?`, `[...]` and `{a,b}` are wildcards
/// beside `*`, and also match themselves, since names may hold those characters.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct NameGlobs {
    patterns: Arc<[String]>,
    /// Those of the patterns that use more than `*`.
    compiled: Arc<GlobSet>,
}

impl NameGlobs {
    /// Refuses a pattern that is no glob, where [`From`] takes it literally.
    pub fn new(patterns: &[String]) -> Result<Self> {
        let invalid = |cause: globset::Error| ErrorCode::InvalidArgument.error(cause.to_string());
        patterns.iter().try_for_each(|pattern| compile(pattern).map(drop).map_err(invalid))?;
        Ok(patterns.to_vec().into())
    }

    pub fn matches(&self, name: &str) -> bool {
        listed(&self.patterns, name) || !self.compiled.is_empty() && self.compiled.is_match(name)
    }

    /// Whether a device is of one of these platforms, whichever tool's name either side uses. `written` is the
    /// inventory's own word, where `os` is a translation of it.
    pub fn matches_os(&self, os: &str, written: Option<&str>) -> bool {
        let may_be = written.map_or(&[][..], platforms_named).iter().map(String::as_str);
        [os].into_iter().chain(written).chain(may_be).any(|name| {
            let is_other_name = |it: &String| platforms_named(it).iter().any(|os| os == name);
            self.matches(name) || self.patterns.iter().any(is_other_name)
        })
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }
}

fn compile(pattern: &str) -> Result<globset::Glob, globset::Error> {
    GlobBuilder::new(pattern).case_insensitive(true).build()
}

impl From<Vec<String>> for NameGlobs {
    fn from(patterns: Vec<String>) -> Self {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns.iter().filter(|pattern| pattern.contains(['?', '[', '{', '\\'])) {
            compile(pattern).into_iter().for_each(|glob| _ = set.add(glob));
        }
        Self { compiled: Arc::new(set.build().unwrap_or_default()), patterns: patterns.into() }
    }
}

impl From<NameGlobs> for Vec<String> {
    fn from(globs: NameGlobs) -> Self {
        globs.patterns.to_vec()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_is_ignored_and_brackets_are_both_wildcards_and_text() {
        let globs =
            NameGlobs::from(vec!["edge-*".to_owned(), "r[12]".to_owned(), "sw[*".to_owned()]);
        for name in ["EDGE-1", "r1", "R2", "r[12]", "sw[a]"] {
            assert!(globs.matches(name), "{name}");
        }
        assert!(!globs.matches("r3") && !globs.matches("core-edge-1"));
        assert!(NameGlobs::new(&["sw[*".to_owned()]).is_err());
    }
}
