//! YAML text to a tree, with anchors and merge keys applied.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Options, Parser, ScalarStyle, ScanError, StrInput};
use indexmap::map::Entry;
use netsluice_api::{Error, Result};

use crate::tree::{Budget, Entries, Node, check_depth};
use crate::{fault, within};

pub(crate) fn parse(text: &str, path: &Path, budget: &mut Budget) -> Result<Node> {
    parse_with_tags(text, path, budget, |_, _| None)
}

/// What a value with a format's own tag stands for, if the format has that tag.
type Tags = fn(&str, &Node) -> Option<Node>;

pub(crate) fn parse_with_tags(
    text: &str,
    path: &Path,
    budget: &mut Budget,
    tags: Tags,
) -> Result<Node> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    // Usually a password that starts with `*`, which should fail only its own device.
    options.emit_unresolved_aliases = true;
    let events = Parser::new_from_str_with_options(text, options);
    let mut builder = Builder { events, path, line: 1, anchors: HashMap::new(), budget, tags };
    builder.document().map_err(|error| within(builder.place(), error))
}

struct Builder<'a> {
    events: Parser<'a, StrInput<'a>>,
    path: &'a Path,
    line: usize,
    anchors: HashMap<usize, Node>,
    budget: &'a mut Budget,
    tags: Tags,
}

impl<'a> Builder<'a> {
    fn document(&mut self) -> Result<Node> {
        let mut root = Node::Null;
        loop {
            match self.next()? {
                Event::StreamEnd { .. } => return Ok(root),
                Event::StreamStart { .. }
                | Event::DocumentStart { .. }
                | Event::DocumentEnd { .. } => {}
                event => match (self.node(event, 0)?, &root) {
                    (Node::Null, _) => {}
                    (node, Node::Null) => root = node,
                    _ => return Err(fault("the file holds more than one YAML document")),
                },
            }
        }
    }

    fn next(&mut self) -> Result<Event<'a>> {
        match self.events.next_event() {
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                Ok(event)
            }
            Some(Err(error)) => {
                self.line = error.marker().line();
                Err(syntax_error(&error))
            }
            None => Err(fault("the file ends too soon")),
        }
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Node> {
        check_depth(depth)?;
        let anchor = event.anchor_id();
        let custom_tag = event.tag().filter(|tag| !tag.is_yaml_core_schema());
        let custom_tag = custom_tag.map(|tag| (tag.to_string(), self.line));
        let node = match event {
            Event::Scalar { value, style, tag, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. })
                    && !tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                match &*value {
                    "" | "~" | "null" | "Null" | "NULL" if plain => Node::Null,
                    text => Node::Scalar { text: text.into(), plain },
                }
            }
            Event::SequenceStart { .. } => self.list(depth)?,
            Event::MappingStart { .. } => self.map(depth)?,
            Event::Alias { anchor_id, .. } => {
                let target = self.anchors.get(&anchor_id).cloned();
                let target =
                    target.unwrap_or_else(|| self.fault("an alias is inside its own anchor"));
                check_depth(depth + target.size().depth)?;
                self.budget.spend(&target)?;
                target
            }
            Event::UnresolvedAlias { .. } => {
                self.fault("an alias has no anchor; quote a value that starts with `*`")
            }
            _ => return Err(fault("a value is missing")),
        };
        let node = match custom_tag {
            Some((tag, line)) => {
                (self.tags)(tag.trim_start_matches('!'), &node).unwrap_or_else(|| {
                    self.fault_at(
                        line,
                        "YAML tags are not supported; quote a value that starts with `!`",
                    )
                })
            }
            None => node,
        };
        self.anchors.extend(anchor.map(|id| (id, node.clone())));
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Node> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd { .. } => return Ok(Node::list(items)),
                event => items.push(self.node(event, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Node> {
        let (mut entries, mut merged) = (Entries::new(), Vec::new());
        loop {
            let key = match self.next()? {
                Event::MappingEnd { .. } => break,
                event => self.node(event, depth + 1)?,
            };
            let line = self.line;
            let event = self.next()?;
            match (key, self.node(event, depth + 1)?) {
                (Node::Scalar { text, plain: true }, value) if &*text == "<<" => match value {
                    Node::List(items, _) => {
                        merged.extend(items.iter().map(|item| (line, item.clone())))
                    }
                    single => merged.push((line, single)),
                },
                (Node::Scalar { text, .. }, value) => self.insert(&mut entries, text, value, line),
                _ => merged.push((
                    line,
                    self.fault_at(line, "a key is not text; quote a value that holds braces"),
                )),
            }
        }
        // A map's own keys win, and then the first merge.
        for (line, defaults) in merged {
            match defaults {
                Node::Map(defaults, _) => defaults.iter().for_each(|(key, value)| {
                    entries.entry(key.clone()).or_insert_with(|| value.clone());
                }),
                fault @ Node::Fault(_) => return Ok(fault),
                _ => return Ok(self.fault_at(line, "`<<` takes a map or a list of maps")),
            }
        }
        Ok(Node::map(entries))
    }

    fn insert(&self, entries: &mut Entries, key: Arc<str>, value: Node, line: usize) {
        match entries.entry(key) {
            Entry::Vacant(slot) => {
                slot.insert(value);
            }
            Entry::Occupied(mut slot) => match (slot.get(), &value) {
                (Node::Scalar { text: first, .. }, Node::Scalar { text: second, .. })
                    if first == second => {}
                (Node::Null, Node::Null) => {}
                _ => {
                    *slot.get_mut() =
                        self.fault_at(line, format_args!("duplicate key `{}`", slot.key()))
                }
            },
        }
    }

    fn place(&self) -> String {
        format!("{} line {}", self.path.display(), self.line)
    }

    fn fault(&self, message: &str) -> Node {
        self.fault_at(self.line, message)
    }

    fn fault_at(&self, line: usize, message: impl Display) -> Node {
        Node::fault(format!("{} line {line}: {message}", self.path.display()))
    }
}

fn syntax_error(error: &ScanError) -> Error {
    match error.kind() {
        // The parser's own message quotes the character, which may begin a password.
        ErrorKind::UnexpectedCharacter { .. } => {
            fault("invalid YAML: quote a value that starts with a symbol such as % or @")
        }
        kind => fault(format!("invalid YAML: {kind}")),
    }
}
