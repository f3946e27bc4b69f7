//! `%SECRET{name}` as the value of a leaf in a RESTCONF body.

use std::collections::HashMap;

use netsluice_api::Result;
use netsluice_gate::Pinned;
use netsluice_policy::{SetPolicy, misplaced_marker};
use netsluice_redact::{Marker, STAND_IN, is_secret_path};
use netsluice_xml::Tree;
use netsluice_yang_data::{DataNode, SetRules, SubtreeEdit};
use serde_json::Value;

use super::{Resource, data};
use crate::body::Body;

/// Puts the values into the edit, and returns the body that has them, if it has any markers.
pub fn fill_secrets(
    device: &Pinned,
    resource: &Resource,
    edit: &mut SubtreeEdit,
    body: &str,
) -> Result<Option<String>> {
    let mut filler = Filler { device, edit, values: HashMap::new() };
    for top in &filler.edit.data.children {
        filler.find(top, &mut resource.names_above(&top.name), false)?;
    }
    let Filler { values, .. } = filler;
    if values.is_empty() {
        return Ok(None);
    }
    // The values go into the parsed body, so that they are escaped as it is written out.
    let mut body = Body::parse(body)?;
    match &mut body {
        Body::Json(value) => fill_json(value, &values),
        Body::Xml(tree) => fill_xml(tree, &values),
    }
    let body = body.to_string();
    edit.data = data::parse(&body)?;
    Ok(Some(body))
}

/// By marker.
type Values = HashMap<String, String>;

struct Filler<'a> {
    device: &'a Pinned,
    edit: &'a SubtreeEdit,
    values: Values,
}

impl<'a> Filler<'a> {
    fn find(
        &mut self,
        node: &'a DataNode<'a>,
        names: &mut Vec<&'a str>,
        is_key: bool,
    ) -> Result<()> {
        names.push(&node.name);
        if let Some(Marker { name, .. }) = node.value.as_deref().and_then(Marker::whole) {
            // A key or an entry of a leaf-list is a part of paths, which the device quotes everywhere.
            let value = self.value(name, names, is_key || node.is_entry)?;
            self.values.insert(Marker::text(name), value);
        }
        // XML does not mark the entries of a list, but has their keys first.
        let first = node.children.first().filter(|_| !node.namespace.is_empty());
        let key = node
            .likely_key()
            .filter(|key| node.is_entry || first.is_some_and(|it| it.name == key.name));
        for child in &node.children {
            self.find(child, names, key.is_some_and(|key| key.name == child.name))?;
        }
        names.pop();
        Ok(())
    }

    fn value(&self, name: &str, names: &[&str], names_an_entry: bool) -> Result<String> {
        // An undo sends only old values, and takes any new value of a secret for the write's.
        if self.device.is_undo() {
            return Ok(STAND_IN.to_owned());
        }
        let secret = self.device.secret(name)?;
        if names_an_entry || !is_secret_path(names) {
            return Err(misplaced_marker());
        }
        let is_within = |paths: &SetPolicy| {
            SetRules::new(paths).and_then(|it| self.edit.judge(&it, None)).is_ok()
        };
        secret.judge_leaf(name, names, is_within)?;
        Ok(self.device.secret_value(name)?.expose().to_owned())
    }
}

fn fill_json(value: &mut Value, values: &Values) {
    match value {
        Value::String(text) => fill(text, values),
        Value::Array(items) => items.iter_mut().for_each(|item| fill_json(item, values)),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill_json(field, values)),
        _ => {}
    }
}

fn fill_xml(tree: &mut Tree, values: &Values) {
    if tree.children.is_empty() {
        fill(&mut tree.text, values);
    }
    tree.children.iter_mut().for_each(|child| fill_xml(child, values));
}

fn fill(text: &mut String, values: &Values) {
    if let Some(value) = values.get(text) {
        text.clone_from(value);
    }
}
