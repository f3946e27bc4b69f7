//! What a request will do to a configuration, in words that belong to no vendor.

use serde::Serialize;

/// One line that a request adds or removes, redacted.
#[derive(Clone, Debug, Serialize)]
pub struct Alteration {
    pub parents: Vec<String>,
    pub line: String,
    pub is_added: bool,
}

impl Alteration {
    /// Whether it is known to alter neither forwarding nor any session.
    pub fn is_inert(&self) -> bool {
        false
    }
}
