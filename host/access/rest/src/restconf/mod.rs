//! RESTCONF (RFC 8040): from a request to a YANG data edit, and from an answer to a checkpoint.
//! Judging, predicting and undoing the edit are `netsluice_yang_data`'s work.

mod data;
mod edit;
#[cfg(test)]
mod policy_tests;
mod resource;
mod secrets;

pub use data::{followers, read, set_followers, snapshot, stored, text, to_text, without_change};
pub use edit::{Write, check_against, preview};
use netsluice_gate::Caller;
use netsluice_redact::Marker;
pub use resource::{Resource, keys_in_path, percent_encoded};
pub use secrets::fill_secrets;

const ROOT: &str = "/restconf";
pub const DATA: &str = "/restconf/data";
const OPERATIONS: &str = "/restconf/operations";
/// Anything shorter under a secret's name is a type or an index.
const SHORTEST_SECRET: usize = 4;

/// Whether a server might take the path for one of RESTCONF's.
pub fn serves(path: &str) -> bool {
    path.get(..ROOT.len()).is_some_and(|start| start.eq_ignore_ascii_case(ROOT))
}

/// Keeps out of the audit log the keys and values that only the path shows to be secrets.
pub fn withhold_secrets(caller: &Caller, resource: &Resource, body: &str) {
    let withhold = |secret: &str| {
        if secret.len() >= SHORTEST_SECRET && Marker::whole(secret).is_none() {
            caller.withhold(secret);
        }
    };
    for key in resource.secret_keys() {
        withhold(key);
        // A path within a query is encoded once more.
        withhold(&percent_encoded(key));
    }
    if !resource.is_data || body.len() > crate::request::MAX_BODY_BYTES {
        return;
    }
    for node in data::parse(body).iter().flat_map(|root| &root.children) {
        let mut names = resource.names_above(&node.name);
        node.visit(&mut names, &mut |names, node| {
            if netsluice_redact::is_secret_path(names) {
                node.value.as_deref().into_iter().for_each(withhold);
            }
        });
    }
}

/// The module, which may be empty, and the name.
fn split_name(qualified: &str) -> (&str, &str) {
    qualified.split_once(':').unwrap_or(("", qualified))
}

fn is_identifier(name: &str) -> bool {
    const LONGEST: usize = 200;
    name.len() <= LONGEST
        && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "_-.".contains(it))
}
