//! `%SECRET{name}` in configuration lines.
//!
//! The statements of a change keep their markers, and are judged, audited and shown so. A copy with
//! the values is made only to be typed, and to be held against the device's own configuration.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use netsluice_api::Result;
use netsluice_config_text::{ConfigNode, Dialect, Line, Statement, at_line};
use netsluice_gate::{Pinned, SecretValue};
use netsluice_platform::{ConfigSyntax, QuestionMark, Style};
use netsluice_redact::{Marker, STAND_IN, SecretRules, marks_clear_text};

use super::Configure;

/// The secrets that a change names.
#[derive(Default)]
pub(super) struct Secrets {
    /// By name, as they were when the change began. An undo has none: they may have changed since.
    values: BTreeMap<String, Result<SecretValue>>,
    /// For an undo, the tokens of the values that each name has had on the device, newest first.
    sent: HashMap<String, Vec<String>>,
}

impl Secrets {
    pub fn of(device: &Pinned, syntax: &ConfigSyntax, statements: &[Statement]) -> Self {
        let typable =
            |name: &str| device.secret_value(name).and_then(|it| check_typable(syntax, it));
        let names = names(statements.iter().map(|it| &it.line)).filter(|_| !device.is_undo());
        Self {
            values: names.map(|name| (name.to_owned(), typable(name))).collect(),
            ..Self::default()
        }
    }

    pub fn are_used(&self) -> bool {
        !self.values.is_empty()
    }

    pub fn values(&self) -> Vec<SecretValue> {
        self.values.values().flatten().cloned().collect()
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.values.get(name)?.as_ref().ok().map(SecretValue::expose)
    }
}

impl Configure {
    /// An undo types none of the lines, so it needs neither the values nor the right to them.
    pub(super) fn judge_secrets(&self) -> Result<()> {
        let (pass, driver) = (&self.console.pass, &self.console.driver);
        if pass.is_undo() {
            return Ok(());
        }
        let (policy, syntax) = (pass.gate().policy(), &driver.commands.config);
        policy.judge_markers(syntax, &driver.secrets, pass.name(), &self.statements)?;
        self.statements.iter().try_for_each(|statement| {
            self.line_to_type(statement).map(drop).map_err(|it| at_line(it, statement.number))
        })
    }

    /// Fails if a value is missing, so that neither a marker nor a stand-in is ever sent.
    pub(super) fn line_to_type(&self, statement: &Statement) -> Result<String> {
        for Marker { name, .. } in Marker::all(&statement.line) {
            let value =
                self.secrets.values.get(name).ok_or_else(netsluice_policy::misplaced_marker)?;
            value.as_ref().map_err(Clone::clone)?;
        }
        Ok(self.filled(&statement.line, |name| self.secrets.value(name)))
    }

    pub(super) async fn note_secrets_sent(&self) -> Result<()> {
        for secret in self.secrets.values() {
            self.console.pass.note_sent(&secret).await?;
        }
        Ok(())
    }

    pub(super) async fn load_secrets_sent(&mut self) -> Result<()> {
        let pass = &self.console.pass;
        let names = names(self.statements.iter().map(|it| &it.line)).filter(|_| pass.is_undo());
        for name in names.collect::<Vec<_>>() {
            self.secrets.sent.insert(name.to_owned(), pass.sent_tokens(name).await?);
        }
        Ok(())
    }

    /// The statements as the device got them, to be held against two readings. They hold secrets.
    pub(super) fn as_typed(&self, old: &[ConfigNode], new: &[ConfigNode]) -> Cow<'_, [Statement]> {
        let differences = match self.secrets.sent.is_empty() {
            true => Vec::new(),
            false => Dialect::of(&self.console.driver).differences(old, new),
        };
        let lines = |is_added| {
            let lines = differences.iter().filter(move |it| it.is_added == is_added);
            lines.map(|it| it.node.line.as_str())
        };
        let mut typed = self.as_typed_for(lines(true), lines(false));
        if let Cow::Owned(typed) = &mut typed
            && !new.is_empty()
        {
            for (typed, statement) in typed.iter_mut().zip(&self.statements) {
                drop_clear_marks(&mut typed.line, &statement.line, [old, new]);
            }
        }
        typed
    }

    /// An undo finds each value among the lines that came or went, by its token. Where the device
    /// shows none in clear, any word will do.
    pub(super) fn as_typed_for<'t>(
        &self,
        added: impl Iterator<Item = &'t str>,
        removed: impl Iterator<Item = &'t str>,
    ) -> Cow<'_, [Statement]> {
        if !self.secrets.are_used() && self.secrets.sent.is_empty() {
            return Cow::Borrowed(&self.statements);
        }
        let by_token = |word| (self.console.gate().redactor.token(word), word);
        let added: HashMap<_, _> = added.flat_map(values_in).map(by_token).collect();
        let removed: HashMap<_, _> = removed.flat_map(values_in).map(by_token).collect();
        let typed = |statement: &Statement| {
            let removes =
                || Line::new(&self.console.driver.commands.config, &statement.line).removes();
            let found = |name: &str| {
                let shown = if removes() { &removed } else { &added };
                self.secrets.sent.get(name)?.iter().find_map(|token| shown.get(token).copied())
            };
            let line = self
                .filled(&statement.line, |name| self.secrets.value(name).or_else(|| found(name)));
            Statement { line, ..statement.clone() }
        };
        self.statements.iter().map(typed).collect()
    }

    /// A line of the device's, as the change would have written it.
    pub(super) fn with_markers(&self, line: &str) -> String {
        marked(line, &self.secrets.values())
    }

    fn filled<'v>(&self, line: &str, value: impl Fn(&str) -> Option<&'v str>) -> String {
        let has_quotes = self.console.driver.commands.config.style != Style::Indented;
        Marker::replace(line, |marker| {
            let value = value(marker.name).unwrap_or(STAND_IN);
            let is_simple = value.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            match has_quotes && !is_simple && !line[..marker.span.start].ends_with('"') {
                true => format!("\"{value}\""),
                false => value.to_owned(),
            }
        })
    }
}

/// A configuration with a marker wherever it shows one of the device's secrets in clear. It can then
/// be compared with the `intended` lines, and a line that removes a secret does not hold the value.
/// A secret that the device hashes never compares equal.
pub(in crate::write) fn with_markers(
    device: &Pinned,
    intended: &[String],
    mut running: Vec<ConfigNode>,
) -> Vec<ConfigNode> {
    fn mark(nodes: &mut [ConfigNode], headings: &mut Vec<String>, secrets: &[SecretValue]) {
        for node in nodes {
            let line = marked(&node.line, secrets);
            if line != node.line && SecretRules::default().expect_markers(headings, &line) {
                node.line = line;
            }
            if !node.children.is_empty() {
                headings.push(node.line.clone());
                mark(&mut node.children, headings, secrets);
                headings.pop();
            }
        }
    }
    let (gate, named) = (device.gate(), names(intended.iter()).collect::<Vec<_>>());
    // Lines that give a secret by its value or its token are compared with the value.
    let is_given_otherwise = |secret: &SecretValue| {
        let token = gate.redactor.token(secret.expose());
        intended.iter().any(|line| line.contains(secret.expose()) || line.contains(&token))
    };
    let policy = gate.policy();
    let others = policy.secrets().map(|(name, _)| name).filter(|name| !named.contains(name));
    let others = others.flat_map(|name| device.secret_value(name));
    // Two names may have one value, and the first then gets the line.
    let secrets: Vec<_> = (named.iter().flat_map(|name| device.secret_value(name)))
        .chain(others.filter(|it| !is_given_otherwise(it)))
        .collect();
    if !secrets.is_empty() {
        mark(&mut running, &mut Vec::new(), &secrets);
    }
    running
}

/// A device that is given `secret 0 VALUE` shows `secret 9 HASH`, which is a rewording of
/// `secret VALUE` but too unlike the line as it was typed. So the mark goes, unless it is shown.
fn drop_clear_marks(typed: &mut String, with_markers: &str, readings: [&[ConfigNode]; 2]) {
    fn shows(nodes: &[ConfigNode], text: &str) -> bool {
        nodes.iter().any(|node| node.line.contains(text) || shows(&node.children, text))
    }
    // Only a value in quotes has spaces, and then the words no longer pair up.
    let pairs: Vec<_> = typed.split(' ').zip(with_markers.split(' ')).collect();
    let is_unshown_mark = |at: usize| {
        let (mark, next) = (pairs[at].0, pairs.get(at + 1));
        next.is_some_and(|(value, marker)| {
            Marker::is_in(marker)
                && marks_clear_text(mark)
                && !readings.iter().any(|nodes| shows(nodes, &format!(" {mark} {value}")))
        })
    };
    if pairs.len() == typed.split(' ').count() {
        let kept = (0..pairs.len()).filter(|&at| !is_unshown_mark(at)).map(|at| pairs[at].0);
        *typed = kept.collect::<Vec<_>>().join(" ");
    }
}

/// Only whole words and quotations count. Those lose their quotes, which a marker does not need.
fn marked(line: &str, secrets: &[SecretValue]) -> String {
    secrets.iter().fold(line.to_owned(), |line, secret| {
        let (value, marker) = (secret.expose(), Marker::text(&secret.name));
        if !line.contains(value) {
            return line;
        }
        let line = line.replace(&format!("\"{value}\""), &marker);
        let words = line.split(' ').map(|word| if word == value { &marker } else { word });
        words.collect::<Vec<_>>().join(" ")
    })
}

fn names<'t>(lines: impl Iterator<Item = &'t String>) -> impl Iterator<Item = &'t str> {
    let markers = lines.flat_map(|line| Marker::all(line));
    markers.map(|marker| marker.name).collect::<BTreeSet<_>>().into_iter()
}

/// Each word and quotation of a line.
fn values_in(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split_whitespace().map(|word| word.trim_end_matches(';'));
    words.chain(line.split('"').skip(1).step_by(2))
}

/// Refuses a value that the device would read as more than one word of text. The cause names every
/// such character, and so tells nothing of which the value has.
fn check_typable(syntax: &ConfigSyntax, secret: SecretValue) -> Result<SecretValue> {
    let value = secret.expose();
    let has_quotes = syntax.style != Style::Indented;
    let mut special = vec!["\"", "\\"];
    if !has_quotes {
        special.extend([" ", "'", ";", "|", "$("]);
    }
    match syntax.question_mark {
        QuestionMark::Anywhere => {}
        QuestionMark::Quoted if has_quotes => {}
        _ => special.push("?"),
    }
    let starts_comment = syntax.comments.iter().any(|start| value.starts_with(start));
    let is_text = value.is_ascii()
        && !special.iter().any(|it| value.contains(it))
        && (has_quotes || !starts_comment && !value.starts_with(['<', '>']))
        && !syntax.keywords.has(&value.to_ascii_lowercase());
    if is_text {
        return Ok(secret);
    }
    let special: Vec<_> = special.iter().map(|it| format!("`{it}`")).collect();
    Err(secret.unfit(&format!(
        "this platform would not take it as one word of text: it must be ASCII, be no keyword, \
         start no comment or redirection, and have none of {}",
        special.join(", ")
    )))
}
