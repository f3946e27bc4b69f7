//! Text that only stands for a value. A device would take it for the value itself, so it is never sent.

use std::fmt;

use crate::{Marker, REDACTED, marker, token};

/// What stands between `%` and `{` in a testbed's markup.
const MARKUP: [&str; 10] =
    ["ask", "callable", "cli", "enc", "env", "extend_list", "include", "intf", "keyring", "vault"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placeholder {
    /// The token of a secret, however its brackets are escaped, or the mark of the audit log.
    Token,
    /// Such as `%ENV{NAME}` or `%{path.to.key}`.
    Markup,
    /// `%SECRET{name}`. Whoever fills those in does so before asking.
    Marker,
    MisspeltMarker,
}

impl Placeholder {
    /// Also finds one that is escaped as in a URL.
    pub fn find(text: &str) -> Option<Self> {
        if Marker::is_in(text) {
            return Some(Self::Marker);
        }
        let is_unfinished = text.contains("%SECRET");
        let escapes = [("%3a", ":"), ("%7b", "{"), ("%7d", "}"), ("%25", "%")];
        let text =
            escapes.iter().fold(text.to_ascii_lowercase(), |it, (from, to)| it.replace(from, to));
        if token::holds_token(&text) || text.contains(&REDACTED.to_ascii_lowercase()) {
            return Some(Self::Token);
        }
        if is_unfinished || marker::is_attempted(&text) {
            return Some(Self::MisspeltMarker);
        }
        text.split('%').skip(1).any(starts_markup).then_some(Self::Markup)
    }

    pub fn hint(self) -> &'static str {
        match self {
            Self::Token => "Leave the secret out, or give its real value or its %SECRET{} marker.",
            Self::Markup => {
                "Markup is replaced only in a testbed. Give the value itself, or a %SECRET{} marker."
            }
            Self::Marker => {
                "It is filled in only as a secret's value, in a configuration line or a YANG edit."
            }
            Self::MisspeltMarker => "Write %SECRET{name} exactly, with a name from the policy.",
        }
    }
}

impl fmt::Display for Placeholder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Token => "a redaction token, which would replace the real secret",
            Self::Marker => "a %SECRET{} marker, which is not filled in here",
            Self::MisspeltMarker => {
                "a misspelt %SECRET{} marker, which the device would take for the value itself"
            }
            Self::Markup => {
                "testbed markup such as %ENV{}, which the device would take for the value itself"
            }
        })
    }
}

fn starts_markup(after_percent: &str) -> bool {
    match after_percent.split_once('{') {
        // Other languages write `%{name}` too, so only a path or `self` counts.
        Some(("", argument)) => argument.split_once('}').is_some_and(|(path, _)| {
            let is_path = path.trim().chars().all(|c| c.is_alphanumeric() || "_-./[]".contains(c));
            is_path && (path.contains('.') || path.trim() == "self")
        }),
        Some((kind, _)) => MARKUP.contains(&kind),
        None => false,
    }
}
