//! Ansible's INI format.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;
use netsluice_api::Result;

use super::model::{ALL, Model, UNGROUPED};
use crate::files::reader::Reader;
use crate::tree::{Entries, Field, Node};
use crate::{fault, within};

#[derive(Clone, Copy)]
enum Section {
    Hosts,
    Children,
    Vars,
}

struct Parser<'a> {
    model: &'a mut Model,
    group: usize,
    section: Section,
    /// How many groups the earlier files made.
    earlier: usize,
    declared: HashSet<usize>,
    /// The groups that were only referred to, each with the first line that does.
    wanted: IndexMap<usize, usize>,
}

pub(in crate::files) fn looks_like_ini(text: &str) -> bool {
    text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])).any(|line| {
        header(line).is_some()
            || line.split_whitespace().any(|it| it.starts_with("ansible_") && it.contains('='))
    })
}

pub(super) fn add(text: &str, path: &Path, model: &mut Model, reader: &mut Reader) -> Result<()> {
    let at = |line: usize, error| within(format_args!("{} line {line}", path.display()), error);
    let mut parser = Parser {
        earlier: model.groups.len(),
        model,
        group: UNGROUPED,
        section: Section::Hosts,
        declared: HashSet::from([ALL, UNGROUPED]),
        wanted: IndexMap::new(),
    };
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if !line.is_empty() && !line.starts_with(['#', ';']) {
            parser.line(line, number, reader).map_err(|error| at(number, error))?;
        }
    }
    let is_unknown = |group: &usize| *group >= parser.earlier && !parser.declared.contains(group);
    match parser.wanted.iter().find(|(group, _)| is_unknown(group)) {
        Some((&group, &line)) => {
            let name = parser.model.tag(group).unwrap_or_default();
            Err(at(line, fault(format!("there is no section [{name}] or [{name}:children]"))))
        }
        None => Ok(()),
    }
}

impl Parser<'_> {
    fn line(&mut self, line: &str, number: usize, reader: &mut Reader) -> Result<()> {
        if let Some((name, kind)) = header(line) {
            self.group = self.model.group(name)?;
            self.section = match kind {
                None | Some("hosts") => Section::Hosts,
                Some("children") => Section::Children,
                Some("vars") => Section::Vars,
                Some(_) => {
                    return Err(fault("a section is [NAME], [NAME:children] or [NAME:vars]"));
                }
            };
            match self.section {
                Section::Vars => _ = self.wanted.entry(self.group).or_insert(number),
                _ => _ = self.declared.insert(self.group),
            }
            return Ok(());
        }
        if line.starts_with('[') && line.ends_with(']') {
            return Err(fault("a section's name may hold no spaces"));
        }
        match self.section {
            Section::Hosts => self.host(line, reader),
            Section::Children => {
                let name = line.split(char::is_whitespace).next().unwrap_or_default();
                if !is_name(name) || !is_blank(&line[name.len()..]) {
                    return Err(fault(
                        "a line under [NAME:children] must be the name of one group",
                    ));
                }
                let child = self.model.group(name)?;
                self.wanted.entry(child).or_insert(number);
                self.model.add_child(self.group, child)
            }
            Section::Vars => {
                let (key, text) = line
                    .split_once('=')
                    .ok_or_else(|| fault("a line under [NAME:vars] must be key=value"))?;
                let (key, node) = (key.trim(), value(text.trim()));
                if matches!(&node, Node::Scalar { text, plain: true } if [" #", " ;", "\t#", "\t;"].iter().any(|it| text.contains(it)))
                {
                    reader.warnings.add(format!(
                        "line {number}: as in Ansible, what looks like a comment is part of the value of `{key}`"
                    ));
                }
                super::inspect(&Node::map([(key.into(), node.clone())].into()), reader);
                self.model.set_variable(self.group, Field { key, node: &node })
            }
        }
    }

    fn host(&mut self, line: &str, reader: &mut Reader) -> Result<()> {
        let words = words(line)?;
        let Some((name, settings)) = words.split_first() else { return Ok(()) };
        if name.ends_with(':') && !name.ends_with("::") || name == "---" {
            return Err(fault(
                "this is YAML that is not valid, or whose file does not end in .yml",
            ));
        }
        if name.contains(['=', ',']) {
            return Err(fault(
                "a line must start with the name of one host, or be under [NAME:vars]",
            ));
        }
        let mut vars = Entries::with_capacity(settings.len());
        for setting in settings {
            let (key, text) = setting.split_once('=').ok_or_else(|| {
                fault("after a host's name come only key=value; quote a value that holds spaces")
            })?;
            vars.insert(key.into(), value(text));
        }
        let vars = Node::map(vars);
        super::inspect(&vars, reader);
        let vars = match vars {
            Node::Map(vars, _) if !vars.is_empty() => Some(vars),
            _ => None,
        };
        self.model.add_hosts(name, self.group, vars)
    }
}

/// `[name]` or `[name:kind]`.
fn header(line: &str) -> Option<(&str, Option<&str>)> {
    let (inside, after) = line.strip_prefix('[')?.split_once(']')?;
    let (name, kind) = inside.split_once(':').map_or((inside, None), |(a, b)| (a, Some(b)));
    (is_name(name) && kind.is_none_or(is_name) && is_blank(after)).then_some((name, kind))
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && !text.contains(|it: char| it.is_whitespace() || it == ':' || it == ']')
}

fn is_blank(rest: &str) -> bool {
    rest.trim_start().chars().next().is_none_or(|first| first == '#')
}

/// As Python's shlex splits a line. Unlike in a shell, a `#` starts a comment even inside a word.
fn words(line: &str) -> Result<Vec<String>> {
    let unfinished = || fault("a quote is never closed, or the line ends in a backslash");
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, '#') => break,
            (None, ' ' | '\t') => words.extend(word.take()),
            (None, '"' | '\'') => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (Some(open), _) if open == character => quote = None,
            (None | Some('"'), '\\') => {
                let (word, next) = (word.get_or_insert_default(), characters.next());
                word.extend((quote.is_some() && !matches!(next, Some('"' | '\\'))).then_some('\\'));
                word.push(next.ok_or_else(unfinished)?);
            }
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    if quote.is_some() { Err(unfinished()) } else { Ok(words) }
}

/// Ansible takes a value for a Python literal if it is one, which a comment may follow, and else as it stands.
fn value(text: &str) -> Node {
    match literal(text) {
        Some((node, rest)) if is_blank(rest) => node,
        Some((_, rest))
            if text.starts_with(['"', '\'']) && rest.trim_start().starts_with(['"', '\'', ',']) =>
        {
            Node::fault(
                "a value is several quoted texts; write it as one, or as a list in brackets",
            )
        }
        _ => Node::Scalar { text: text.into(), plain: true },
    }
}

/// The literal that the text starts with, and what follows it. Numbers keep their spelling.
fn literal(text: &str) -> Option<(Node, &str)> {
    let Some(mut rest) = text.strip_prefix('[') else { return scalar(text) };
    let mut items = Vec::new();
    loop {
        if let Some(after) = rest.trim_start().strip_prefix(']') {
            return Some((Node::list(items), after));
        }
        let (item, after) = scalar(rest.trim_start())?;
        items.push(item);
        let after = after.trim_start();
        rest = after.strip_prefix(',').or(after.starts_with(']').then_some(after))?;
    }
}

fn scalar(text: &str) -> Option<(Node, &str)> {
    let Some(quote) = text.chars().next().filter(|first| matches!(first, '"' | '\'')) else {
        let (word, rest) =
            text.split_at(text.find(|it: char| !it.is_alphanumeric()).unwrap_or(text.len()));
        let is_number = word.bytes().all(|it| it.is_ascii_digit()) && !word.starts_with('0');
        let is_plain = matches!(word, "True" | "False" | "0") || is_number && !word.is_empty();
        let node = is_plain.then(|| Node::Scalar { text: word.into(), plain: true });
        return node.or((word == "None").then_some(Node::Null)).map(|node| (node, rest));
    };
    let (mut content, mut has_code, mut characters) = (String::new(), false, text[1..].chars());
    loop {
        match characters.next()? {
            '\\' => match characters.next()? {
                same @ ('\\' | '"' | '\'') => content.push(same),
                other => {
                    has_code |= "abfnrtvxuUN01234567".contains(other);
                    content.extend(['\\', other]);
                }
            },
            character if character == quote => break,
            character => content.push(character),
        }
    }
    let node = match has_code {
        true => Node::fault("a quoted value holds an escape such as \\n; double the backslash"),
        false => Node::text(content),
    };
    Some((node, characters.as_str()))
}
