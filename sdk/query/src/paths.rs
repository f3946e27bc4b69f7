//! A document seen as its paths from root to leaf.

use serde_json::{Map, Value};

/// A key or a list position.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Key<'a> {
    Name(&'a str),
    Index(usize),
}

impl<'a> Key<'a> {
    pub fn name(self) -> Option<&'a str> {
        match self {
            Self::Name(name) => Some(name),
            Self::Index(_) => None,
        }
    }
}

impl From<Key<'_>> for Value {
    fn from(key: Key) -> Self {
        match key {
            Key::Name(name) => name.into(),
            Key::Index(index) => index.into(),
        }
    }
}

/// A key and the value under it.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub key: Key<'a>,
    pub value: &'a Value,
}

/// Nothing for a scalar.
pub(crate) fn children(value: &Value) -> impl Iterator<Item = Step<'_>> {
    let entries = value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| Step { key: Key::Name(name), value });
    let items = value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, value)| Step { key: Key::Index(index), value });
    entries.chain(items)
}

/// Visits each path, in document order. An empty map or list is a leaf.
pub(crate) fn for_each<'a>(root: &'a Value, mut visit: impl FnMut(&[Step<'a>])) {
    filter(root, |path| {
        visit(path);
        false
    });
}

/// The document with only the paths that pass.
pub(crate) fn filter<'a>(root: &'a Value, mut keep: impl FnMut(&[Step<'a>]) -> bool) -> Value {
    let empty =
        || if root.is_array() { Value::Array(Vec::new()) } else { Value::Object(Map::new()) };
    prune(root, &mut Vec::new(), &mut keep).unwrap_or_else(empty)
}

fn prune<'a>(
    value: &'a Value,
    path: &mut Vec<Step<'a>>,
    keep: &mut impl FnMut(&[Step<'a>]) -> bool,
) -> Option<Value> {
    if children(value).next().is_none() {
        return (!path.is_empty() && keep(path)).then(|| value.clone());
    }
    let mut kept = children(value)
        .filter_map(|step| {
            path.push(step);
            let pruned = prune(step.value, path, keep);
            path.pop();
            Some((step.key.name().unwrap_or_default(), pruned?))
        })
        .peekable();
    kept.peek()?;
    Some(if value.is_array() { kept.map(|(_, item)| item).collect() } else { kept.collect() })
}
