//! Which HTTP requests may be made.

use netsluice_api::{ErrorCode, Result};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use crate::file::or_default;
use crate::pattern::wildcard;
use crate::{Policy, Subject, check_printable, denied};

const WRITE_METHODS: [&str; 4] = ["POST", "PUT", "PATCH", "DELETE"];

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HttpPolicy {
    #[serde(deserialize_with = "or_default")]
    allowed_writes: Vec<Write>,
    #[serde(deserialize_with = "or_default")]
    forbidden_writes: Vec<Write>,
}

/// Methods and a path glob, written as `PUT|PATCH /restconf/data/*`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
struct Write {
    methods: String,
    path: String,
}

impl TryFrom<String> for Write {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_method = |method: &str| {
            method == "*" || WRITE_METHODS.iter().any(|m| m.eq_ignore_ascii_case(method))
        };
        match text.trim().split_once(' ').map(|(methods, path)| (methods, path.trim())) {
            Some((methods, path))
                if methods.split('|').all(is_method) && path.starts_with(['/', '*']) =>
            {
                Ok(Self {
                    methods: methods.to_owned(),
                    path: percent_decode_str(path).decode_utf8_lossy().into(),
                })
            }
            _ => Err(format!(
                "`{text}` must be POST, PUT, PATCH, DELETE or *, then a path, as in `PUT|PATCH /api/*`"
            )),
        }
    }
}

impl From<Write> for String {
    fn from(write: Write) -> Self {
        format!("{} {}", write.methods, write.path)
    }
}

impl Write {
    fn has_method(&self, method: &str) -> bool {
        self.methods.split('|').any(|own| wildcard(own, method))
    }

    fn allows(&self, method: &str, path: &str) -> bool {
        self.has_method(method) && wildcard(&self.path, path)
    }

    /// A write reaches what is below its path, and a body can name it, so ancestors and descendants count.
    fn forbids(&self, method: &str, path: &str) -> bool {
        let mut own_ancestors = self.path.match_indices(['/', '=']).map(|(at, _)| &self.path[..at]);
        self.has_method(method)
            && (wildcard(&self.path, path)
                || wildcard(&format!("{}/*", self.path), path)
                || own_ancestors.any(|ancestor| ancestor != "*" && wildcard(ancestor, path)))
    }
}

impl Policy {
    /// Judges a request to a device by its method and path. The commands and YANG paths in it have their own guards.
    pub fn judge_rest(&self, subject: &Subject, method: &str, path: &str) -> Result<()> {
        let Some(path) = written_path(method, path)? else { return Ok(()) };
        self.check_writable(subject)?;
        let for_device = self.rules_for(subject).map(|rule| &rule.rest_policy);
        judge_write(
            "rest_policy",
            &for_device.chain([&self.rest_policy]).collect::<Vec<_>>(),
            method,
            &path,
        )
    }

    pub fn judge_xpresso(&self, method: &str, path: &str) -> Result<()> {
        let Some(path) = written_path(method, path)? else { return Ok(()) };
        judge_write("xpresso_policy", &[&self.xpresso_policy], method, &path)
    }
}

/// The path as the server would read it, or `None` for a read.
fn written_path(method: &str, target: &str) -> Result<Option<String>> {
    let encoded = target.split(['?', '#']).next().unwrap_or_default();
    let path = percent_decode_str(encoded).decode_utf8_lossy();
    check_printable(target)?;
    check_printable(&path)?;
    let climbs = |segment: &str| matches!(segment.split(';').next(), Some("." | ".."));
    if path.contains('\\')
        || path.split('/').any(climbs)
        || percent_decode_str(&path).decode_utf8_lossy().contains("../")
    {
        return Err(denied("the path holds `.`, `..` or a backslash")
            .with_hint("Write the path out in full."));
    }
    match method.to_ascii_uppercase().as_str() {
        "GET" | "HEAD" | "OPTIONS" => Ok(None),
        write if WRITE_METHODS.contains(&write) => Ok(Some(
            path.split('/').filter(|part| !part.is_empty()).flat_map(|part| ["/", part]).collect(),
        )),
        _ => {
            Err(ErrorCode::InvalidArgument
                .error("the method must be GET, POST, PUT, PATCH or DELETE"))
        }
    }
}

fn judge_write(section: &str, policies: &[&HttpPolicy], method: &str, path: &str) -> Result<()> {
    let mut forbidden = policies.iter().flat_map(|policy| &policy.forbidden_writes);
    if let Some(rule) = forbidden.find(|rule| rule.forbids(method, path)) {
        return Err(denied(format!(
            "the request reaches `{}` of {section}.forbidden_writes",
            rule.path
        )));
    }
    match policies
        .iter()
        .flat_map(|policy| &policy.allowed_writes)
        .any(|rule| rule.allows(method, path))
    {
        true => Ok(()),
        false => Err(denied(format!(
            "the request is a write that {section}.allowed_writes does not list"
        ))),
    }
}
