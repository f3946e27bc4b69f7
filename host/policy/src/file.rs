//! The policy file.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};

use crate::connect::ConnectPolicy;
use crate::http::HttpPolicy;
use crate::plugins::PluginGrants;
use crate::rules::{Bounds, ChangeSettings, CliPolicy, DeviceRule, SetPolicy};

/// What the operator allows. The default lets known reads through and denies every write.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    #[serde(deserialize_with = "or_default")]
    pub(crate) set_policy: SetPolicy,
    #[serde(deserialize_with = "or_default")]
    pub(crate) cli_policy: CliPolicy,
    #[serde(deserialize_with = "or_default")]
    pub(crate) rest_policy: HttpPolicy,
    #[serde(deserialize_with = "or_default")]
    pub(crate) xpresso_policy: HttpPolicy,
    #[serde(deserialize_with = "or_default")]
    pub(crate) changes: ChangeSettings,
    #[serde(deserialize_with = "or_default")]
    pub(crate) devices: Vec<DeviceRule>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) connect: ConnectPolicy,
    #[serde(deserialize_with = "or_default")]
    pub(crate) plugins: IndexMap<String, PluginGrants>,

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
        Self::from_yaml(include_str!("../../../examples/policies/demo.yaml"))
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
        Ok(policy)
    }
}

/// Reads a section or a list whose entries may all be commented out.
pub(crate) fn or_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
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
