//! The policy file.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};

use crate::connect::ConnectPolicy;
use crate::http::{HttpPolicy, ServiceSection};
use crate::is_invisible;
use crate::plugins::PluginGrants;
use crate::rules::{Bounds, ChangeSettings, CliPolicy, DeviceRule, SetPolicy};
use crate::secrets::{self, Secret};

/// What the operator allows. The default lets known reads through and denies every write.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Policy {
    #[serde(deserialize_with = "or_default")]
    pub(crate) set_policy: SetPolicy,
    #[serde(deserialize_with = "or_default")]
    pub(crate) cli_policy: CliPolicy,
    #[serde(deserialize_with = "or_default")]
    pub(crate) rest_policy: HttpPolicy,
    /// The section that each service names for its writes.
    #[serde(flatten)]
    pub(crate) service_policies: IndexMap<ServiceSection, Option<HttpPolicy>>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) changes: ChangeSettings,
    #[serde(deserialize_with = "or_default")]
    pub(crate) devices: Vec<DeviceRule>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) connect: ConnectPolicy,
    #[serde(deserialize_with = "or_default")]
    pub(crate) plugins: IndexMap<String, PluginGrants>,
    #[serde(deserialize_with = "secrets::section")]
    pub(crate) secrets: IndexMap<String, Secret>,

    // The keys of `set_policy` at the document's root. Loading moves them.
    #[serde(skip_serializing, deserialize_with = "or_default")]
    allowed_paths: Vec<String>,
    #[serde(skip_serializing, deserialize_with = "or_default")]
    forbidden_paths: Vec<String>,
    #[serde(skip_serializing, deserialize_with = "or_default")]
    value_constraints: IndexMap<String, Bounds>,
}

#[derive(Debug, thiserror::Error)]
pub enum PolicyError {
    #[error("cannot read the policy file {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error("{origin} is not valid: {cause}")]
    Invalid { origin: String, cause: String },
}

impl From<PolicyError> for netsluice_api::Error {
    fn from(error: PolicyError) -> Self {
        netsluice_api::ErrorCode::InvalidArgument
            .error(error.to_string())
            .with_hint("Correct the policy file.")
    }
}

impl Policy {
    pub fn load(path: impl AsRef<Path>) -> Result<Self, PolicyError> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path)
            .map_err(|cause| PolicyError::Unreadable { path: path.to_owned(), cause })?;
        Self::parse(&text).map_err(|cause| PolicyError::Invalid {
            origin: format!("the policy file {}", path.display()),
            cause,
        })
    }

    pub fn from_yaml(text: &str) -> Result<Self, PolicyError> {
        Self::parse(text)
            .map_err(|cause| PolicyError::Invalid { origin: "the policy".to_owned(), cause })
    }

    /// The policy of the built-in lab, which allows changes to it.
    pub fn demo() -> Result<Self, PolicyError> {
        Self::from_yaml(include_str!("../../../../examples/policies/demo.yaml"))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let policy: Option<Self> = serde_saphyr::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| error.without_snippet().to_string())?;
        let mut policy = policy.unwrap_or_default();
        let at_root = SetPolicy {
            allowed_paths: std::mem::take(&mut policy.allowed_paths),
            forbidden_paths: std::mem::take(&mut policy.forbidden_paths),
            value_constraints: std::mem::take(&mut policy.value_constraints),
        };
        policy.set_policy.add(&at_root);
        policy.check_typography()?;
        Ok(policy)
    }

    /// A rule with a word processor's quotes or dashes matches nothing, and so would forbid nothing.
    fn check_typography(&self) -> Result<(), String> {
        let is_lookalike = |c: &char| {
            is_invisible(*c)
                || matches!(c, '\u{a0}' | '\u{ad}' | '\u{2010}'..='\u{201f}' | '\u{ff01}'..='\u{ff5e}')
        };
        // Written out again, it has every rule and no comment.
        let rules = toml::to_string(self).map_err(|cause| cause.to_string())?;
        let Some((at, c)) = rules.char_indices().find(|(_, c)| is_lookalike(c)) else {
            return Ok(());
        };
        let start = rules[..at].rfind(['"', '\'', '\n']).map_or(0, |quote| quote + 1);
        let rule = rules[start..].split(['"', '\'', '\n']).next().unwrap_or_default();
        Err(format!(
            "`{rule}` holds the typographic character U+{:04X}; retype it in ASCII, or use `*` for it",
            u32::from(c)
        ))
    }
}

/// Reads a section or a list whose entries may all be commented out.
pub(crate) fn or_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Reads a setting that may be left out, but not left blank: `approval:` must not pass for `approval: none`.
pub(crate) fn not_blank<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    let value = Option::deserialize(deserializer)?;
    value.map(Some).ok_or_else(|| serde::de::Error::custom("a setting of `changes` has no value"))
}

/// Reads one string, or a list of them.
pub(crate) fn one_or_many<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum Strings {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Strings::deserialize(deserializer)? {
        Strings::One(one) => vec![one],
        Strings::Many(many) => many,
    })
}
