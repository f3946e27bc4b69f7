//! `%SECRET{name}` as the value of a leaf.

use netsluice_api::Result;
use netsluice_gate::{Pinned, SecretValue};
use netsluice_policy::{SetPolicy, misplaced_marker};
use netsluice_redact::{Marker, STAND_IN};
use netsluice_yang::{Catalog, Kind, Node};
use netsluice_yang_data::{Edit, EditRequest, Operation, SetRules, is_secret, leaf_element};

/// How a `crypt-hash` of RFC 7317 is given in clear.
const CLEAR_TEXT: &str = "$0$";
/// Values that differ enough for one of them to fit most types.
const STAND_INS: [&str; 3] = [STAND_IN, "Zq1-xjvk-Zq1-xjvk", "0f1e2d3c4b5a69788796a5b4c3d2e1f0"];

/// A request as the device gets it, and the secret in it.
pub(crate) fn fill(
    device: &Pinned,
    catalog: &Catalog,
    request: &EditRequest,
) -> Result<(EditRequest, Option<SecretValue>)> {
    // What is wrong with any other request is found as it is judged.
    let (Some(Marker { name, .. }), Ok(edit)) =
        (Marker::whole(&request.value), Edit::resolve(catalog, request))
    else {
        return Ok((request.clone(), None));
    };
    let (leaf, with) = (edit.target, |value| EditRequest { value, ..request.clone() });
    // An undo sends only old values, and takes any new value of a secret for the write's. Today's
    // value could be the old one again, and the write would then seem to have changed nothing.
    if device.is_undo()
        && let Some(value) = STAND_INS.iter().find_map(|it| fitted(leaf, it))
    {
        return Ok((with(value), None));
    }
    let secret = device.secret(name)?;
    // A key or an entry of a leaf-list is a part of paths, which the device quotes everywhere.
    if leaf.kind() != Kind::Leaf
        || leaf.is_key()
        || !is_secret(leaf)
        || edit.operation == Operation::Delete
    {
        return Err(misplaced_marker());
    }
    let names: Vec<_> = leaf.lineage().into_iter().map(Node::name).collect();
    let is_within = |paths: &SetPolicy| SetRules::new(paths).and_then(|it| it.judge(&edit)).is_ok();
    secret.judge_leaf(name, &names, is_within)?;
    let secret = device.secret_value(name)?;
    let unfit = || secret.unfit(&format!("it does not fit the type of the leaf `{}`", leaf.name()));
    let value = fitted(leaf, secret.expose()).ok_or_else(unfit)?;
    Ok((with(value.clone()), Some(SecretValue::new(name, &value))))
}

/// Why a value does not fit is dropped, since that tells of the value.
fn fitted(leaf: Node<'_>, value: &str) -> Option<String> {
    let fits = |value: &str| leaf_element(leaf, value).is_ok();
    if fits(value) {
        return Some(value.to_owned());
    }
    // A type that only wants a longer or odder password takes the same characters in any order.
    let in_clear = format!("{CLEAR_TEXT}{value}");
    (leaf.is_crypt_hash() && fits(&in_clear) && !fits(&format!("0$${value}"))).then_some(in_clear)
}
