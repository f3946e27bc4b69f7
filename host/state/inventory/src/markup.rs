//! pyATS's markup: `%ENV{NAME}`, `%ENC{…}` and `%{path.to.key}`. Ours is `%VAULT{}` and `%KEYRING{}`,
//! which are only noted here, and fetched when they are needed.
//!
//! What a piece of markup yields is never read as markup again, so a password from the environment may hold anything.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use netsluice_api::Result;

use crate::tree::{Budget, Entries, Field, MAX_DEPTH, Node, check_depth};
use crate::{Environment, StoredSecret, fault};

const ENCODING_KEY: &str = "pyats_default_key";
const MAX_TEXT_BYTES: usize = 64 << 10;
const MAX_NESTED_MARKUP: usize = 4;
const KINDS: [&str; 11] = [
    "",
    "ENV",
    "ENC",
    "ASK",
    "CALLABLE",
    "INCLUDE",
    "CLI",
    "INTF",
    "EXTEND_LIST",
    "VAULT",
    "KEYRING",
];

/// Keys from the root of the document, as they are written.
type KeyPath = Vec<Arc<str>>;

/// The document with its markup replaced, by faults where need be.
pub(crate) fn resolve(root: &Node, environment: &Environment, budget: &mut Budget) -> Result<Node> {
    let mut resolver = Resolver { root, environment, budget, targets: HashMap::new(), depth: 0 };
    let resolved = resolver.node(root, &mut Vec::new());
    budget.check()?;
    Ok(resolved)
}

/// Replaces the markup in a file name, which is needed before there is a document to refer to.
pub(crate) fn resolve_alone(text: &str, environment: &Environment) -> Result<String> {
    let budget = &mut Budget::default();
    let mut resolver =
        Resolver { root: &Node::Null, environment, budget, targets: HashMap::new(), depth: 0 };
    resolver.text(text, &[], 0)
}

/// What a text that is no part of a document names, if all of it is `%VAULT{}` or `%KEYRING{}`.
pub(crate) fn stored_alone(
    text: &str,
    environment: &Environment,
) -> Result<Option<Arc<StoredSecret>>> {
    let budget = &mut Budget::default();
    let mut resolver =
        Resolver { root: &Node::Null, environment, budget, targets: HashMap::new(), depth: 0 };
    Ok(Field { key: "", node: &resolver.scalar(text, &[])? }.stored().1)
}

struct Resolver<'a> {
    root: &'a Node,
    environment: &'a Environment,
    budget: &'a mut Budget,
    /// What references have led to; `None` while that is being worked out.
    targets: HashMap<KeyPath, Option<Node>>,
    /// Of the recursion, through both nesting and references.
    depth: usize,
}

impl Resolver<'_> {
    fn node(&mut self, node: &Node, path: &mut KeyPath) -> Node {
        self.depth += 1;
        let resolved = match node {
            Node::Scalar { text, .. } if text.contains('%') => {
                self.scalar(text, path).unwrap_or_else(|error| {
                    // After `password:`, the redactor would take the next word for the password.
                    Node::fault(format!("{} (at {})", error.message, path.join(".")))
                })
            }
            Node::List(items, _) => {
                Node::list(items.iter().map(|item| self.node(item, path)).collect())
            }
            Node::Map(entries, _) => self.map(entries, path),
            _ => node.clone(),
        };
        self.depth -= 1;
        resolved
    }

    fn map(&mut self, entries: &Entries, path: &mut KeyPath) -> Node {
        let mut resolved = Entries::with_capacity(entries.len());
        for (key, value) in entries {
            let name = if key.contains('%') {
                self.text(key, path, 0).map(Arc::from)
            } else {
                Ok(key.clone())
            };
            path.push(key.clone());
            match name {
                Ok(name) if resolved.contains_key(&name) => {
                    resolved.insert(name, Node::fault(format!("{}: duplicate key", path.join("."))))
                }
                Ok(name) => resolved.insert(name, self.node(value, path)),
                Err(error) => resolved.insert(key.clone(), Node::fault(error.message)),
            };
            path.pop();
        }
        Node::map(resolved)
    }

    fn scalar(&mut self, text: &str, path: &[Arc<str>]) -> Result<Node> {
        match Markup::at_start(text) {
            // Alone, a reference keeps the type of its target.
            Some((markup, "")) => self.evaluate(markup, path, 0),
            _ => self.text(text, path, 0).map(Node::text),
        }
    }

    fn text(&mut self, text: &str, path: &[Arc<str>], nesting: usize) -> Result<String> {
        let mut resolved = String::new();
        let mut rest = text;
        while let Some(percent) = rest.find('%') {
            resolved.push_str(&rest[..percent]);
            rest = &rest[percent..];
            if let Some((markup, after)) = Markup::at_start(rest) {
                let value = self.evaluate(markup, path, nesting)?;
                if matches!(value, Node::Stored(_)) {
                    return Err(fault(
                        "%VAULT{} and %KEYRING{} have to be the whole value of a credential",
                    ));
                }
                resolved
                    .push_str(Field { key: "%{}", node: &value }.verbatim()?.unwrap_or_default());
                rest = after;
            } else {
                resolved.push('%');
                rest = &rest[1..];
            }
            if resolved.len() > MAX_TEXT_BYTES {
                return Err(fault(format!(
                    "markup expands to more than {} KiB of text",
                    MAX_TEXT_BYTES >> 10
                )));
            }
        }
        Ok(resolved + rest)
    }

    fn evaluate(
        &mut self,
        Markup { kind, argument }: Markup,
        path: &[Arc<str>],
        nesting: usize,
    ) -> Result<Node> {
        let advice = match kind {
            "" | "ENV" | "ENC" | "VAULT" | "KEYRING" => None,
            "ASK" => Some("there is no terminal to ask; use %ENV{NAME}"),
            "CALLABLE" => Some("a testbed may not run code; use %ENV{NAME}"),
            "INCLUDE" => Some("it has to be the whole value"),
            _ => Some("write the value out"),
        };
        if let Some(advice) = advice {
            return Err(fault(format!("%{kind}{{}} is not supported here: {advice}")));
        }
        if nesting > MAX_NESTED_MARKUP {
            return Err(fault(format!("markup is nested more than {MAX_NESTED_MARKUP} deep")));
        }
        let inner = self.text(argument, path, nesting + 1)?;
        let inner = inner.trim();
        let is_name =
            !inner.is_empty() && inner.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c));
        let value = match kind {
            "ENC" => Node::text(decode(inner)?),
            "VAULT" => Node::Stored(StoredSecret::vault(inner)?.into()),
            "KEYRING" => Node::Stored(StoredSecret::keyring(inner)?.into()),
            "" if !inner.is_empty() => self.reference(inner, path)?,
            // pyATS leaves these alone, `%ENV{NAME:-default}` among them.
            _ if !is_name => Node::text(format!("%{kind}{{{argument}}}")),
            _ => match self.environment.variable(inner) {
                Some(value) => Node::text(value),
                None => return Err(fault(format!("environment variable {inner} is not set"))),
            },
        };
        self.budget.spend(&value)?;
        check_depth(path.len().max(self.depth) + value.size().depth)?;
        Ok(value)
    }

    fn reference(&mut self, reference: &str, from: &[Arc<str>]) -> Result<Node> {
        let mut path: KeyPath = reference.split('.').map(Arc::from).collect();
        let is_own = path.first().is_some_and(|first| &**first == "self");
        if is_own {
            let device = match from {
                [section, device, ..] if matches!(&**section, "devices" | "topology") => device,
                _ => return Err(fault("%{self} is outside any device")),
            };
            if path.len() == 1 {
                // The name may be markup too. With no path, it cannot refer to itself.
                return self.text(device, &[], 0).map(Node::text);
            }
            path.splice(..1, ["devices".into(), device.clone()]);
        }
        self.lookup(&path)?.ok_or_else(|| {
            // What does not even start like a path may be part of a password, so it is not repeated.
            let starts_well =
                is_own || matches!(self.root, Node::Map(keys, _) if keys.contains_key(&path[0]));
            fault(format!("%{{{}}} refers to nothing", if starts_well { reference } else { "…" }))
        })
    }

    fn lookup(&mut self, path: &[Arc<str>]) -> Result<Option<Node>> {
        // The path may lead through another reference, so follow it as far as it is written and resolve from there.
        let (written, length) = descend(self.root, path);
        if length < path.len() && matches!(written, Node::Map(..) | Node::List(..)) {
            return Ok(None);
        }
        let resolved = self.target(written, &path[..length])?;
        let (found, further) = descend(&resolved, &path[length..]);
        Ok((length + further == path.len() || matches!(found, Node::Fault(_)))
            .then(|| found.clone()))
    }

    fn target(&mut self, written: &Node, path: &[Arc<str>]) -> Result<Node> {
        match self.targets.get(path) {
            Some(Some(known)) => return Ok(known.clone()),
            Some(None) => return Err(fault("references form a cycle")),
            None if self.depth > MAX_DEPTH => {
                return Err(fault(format!("references lead more than {MAX_DEPTH} deep")));
            }
            None => self.budget.spend(written)?,
        }
        self.targets.insert(path.to_vec(), None);
        let resolved = self.node(written, &mut path.to_vec());
        self.targets.insert(path.to_vec(), Some(resolved.clone()));
        Ok(resolved)
    }
}

/// Follows `path` as far as it goes, and says how many keys that took.
fn descend<'a>(mut node: &'a Node, path: &[Arc<str>]) -> (&'a Node, usize) {
    for (length, key) in path.iter().enumerate() {
        let child = match node {
            Node::Map(entries, _) => entries.get(key),
            Node::List(items, _) => key.parse().ok().and_then(|index: usize| items.get(index)),
            _ => None,
        };
        let Some(child) = child else { return (node, length) };
        node = child;
    }
    (node, path.len())
}

/// `%KIND{argument}`.
#[derive(Clone, Copy)]
struct Markup<'a> {
    kind: &'static str,
    argument: &'a str,
}

impl<'a> Markup<'a> {
    /// Bounds the search for the closing brace, which would otherwise be quadratic.
    const MAX_ARGUMENT_BYTES: usize = 4096;

    /// The markup that `text` starts with, and what follows it.
    fn at_start(text: &'a str) -> Option<(Self, &'a str)> {
        let text = text.strip_prefix('%')?;
        let (kind, body) = KINDS
            .iter()
            .find_map(|&kind| Some((kind, text.strip_prefix(kind)?.strip_prefix('{')?)))?;
        let mut open = 1;
        let end = body.bytes().take(Self::MAX_ARGUMENT_BYTES).position(|byte| {
            open += i32::from(byte == b'{') - i32::from(byte == b'}');
            open == 0
        })?;
        Some((Self { kind, argument: &body[..end] }, &body[end + 1..]))
    }
}

/// Undoes `pyats secret encode`: the key is added to each character, and the UTF-8 of that is written in Base64.
fn decode(encoded: &str) -> Result<String> {
    let shifted = URL_SAFE_NO_PAD
        .decode(encoded.trim_end_matches('='))
        .ok()
        .and_then(|bytes| String::from_utf8(bytes).ok());
    let unshift = |(character, key): (char, u8)| {
        Some(char::from(u8::try_from(character).ok()?.wrapping_sub(key)))
    };
    shifted
        .and_then(|shifted| {
            shifted.chars().zip(ENCODING_KEY.bytes().cycle()).map(unshift).collect()
        })
        .ok_or_else(|| {
            fault(
                "%ENC{} is not in pyATS's default encoding, the only one supported; use %ENV{NAME}",
            )
        })
}
