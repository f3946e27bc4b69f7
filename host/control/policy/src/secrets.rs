//! The `secrets` section: which secrets there are, and where `%SECRET{name}` may stand for one.

use std::fmt;

use indexmap::IndexMap;
use netsluice_api::{Error, Result};
use netsluice_config_text::{Line, Statement, StatementKind, at_line};
use netsluice_platform::words::{Form, is_prefix, listed};
use netsluice_platform::{ConfigSyntax, vocabulary};
use netsluice_redact::{Marker, SecretRules, starts_free_text};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use crate::baseline::baseline;
use crate::file::one_or_many;
use crate::pattern::Glob;
use crate::rules::globs;
use crate::{NameGlobs, Policy, SetPolicy, denied};

/// One entry of the section.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Secret {
    /// It may be the value itself, so no view of the policy has it.
    #[serde(skip_serializing)]
    from: Source,
    #[serde(deserialize_with = "globs")]
    pub(crate) devices: NameGlobs,
    /// With either list, the secret may stand only where one of their patterns says.
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    lines: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    paths: Vec<String>,
}

#[derive(Clone, Deserialize)]
struct Source(String);

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").finish_non_exhaustive()
    }
}

/// Reads the section. The parser's own complaint could quote a value, so it is dropped.
pub(crate) fn section<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<IndexMap<String, Secret>, D::Error> {
    const SHAPE: &str = "each entry of `secrets` is a name with `from` and `devices`, and may also have `lines` and `paths`, as in {bgp-peer: {from: \"%ENV{BGP_PW}\", devices: \"edge-*\"}}";
    const NAME: &str = "a name in `secrets` has at most 64 letters, digits, `-`, `_` and `.`";
    let secrets: IndexMap<String, Secret> =
        crate::file::or_default(deserializer).map_err(|_| D::Error::custom(SHAPE))?;
    match secrets.keys().all(|name| Marker::is_name(name)) {
        true => Ok(secrets),
        false => Err(D::Error::custom(NAME)),
    }
}

impl Policy {
    pub fn secrets(&self) -> impl Iterator<Item = (&str, &Secret)> {
        self.secrets.iter().map(|(name, secret)| (name.as_str(), secret))
    }

    /// A secret of another device is refused in the same words as one that does not exist.
    pub fn secret(&self, name: &str, device: &str) -> Result<&Secret> {
        self.secrets.get(name).filter(|it| it.is_for(device)).ok_or_else(|| {
            let usable = self.secrets().filter(|(_, secret)| secret.is_for(device));
            let usable: Vec<_> = usable.map(|(name, _)| Marker::text(name)).collect();
            let others = match usable.is_empty() {
                true => "it has none for that device".to_owned(),
                false => format!("it has {}", usable.join(", ")),
            };
            denied(format!("the policy has no {} for {device}; {others}", Marker::text(name)))
        })
    }

    /// Refuses a marker that the device may not have, or that stands where it should not.
    pub fn judge_markers(
        &self,
        syntax: &ConfigSyntax,
        rules: &SecretRules,
        device: &str,
        statements: &[Statement],
    ) -> Result<()> {
        // A device runs a top-level line however it is indented, and is then in that line's section.
        let mut may_have_strayed = false;
        for statement in statements {
            let first = statement.line.split(' ').next().unwrap_or_default();
            let strays = |it: &String| first.len() > 1 && is_prefix(first, it);
            may_have_strayed = !statement.parents.is_empty()
                && (may_have_strayed || baseline().secrets.client_sections.iter().any(strays));
            let numbered = |error| at_line(error, statement.number);
            let texts = std::iter::once(&statement.line).chain(&statement.body);
            for Marker { name, .. } in texts.flat_map(|text| Marker::all(text)) {
                let secret = self.secret(name, device).map_err(numbered)?;
                check_place(syntax, rules, statement).map_err(numbered)?;
                secret.judge_line(name, syntax, statement, may_have_strayed).map_err(numbered)?;
            }
        }
        Ok(())
    }
}

impl Secret {
    /// Markup such as `%ENV{NAME}`, or the value itself.
    pub fn source(&self) -> &str {
        &self.from.0
    }

    pub fn is_for(&self, device: &str) -> bool {
        self.devices.matches(device)
    }

    /// Its `paths`, as rules that allow nothing else.
    pub fn allowed_paths(&self) -> SetPolicy {
        SetPolicy { allowed_paths: self.paths.clone(), ..SetPolicy::default() }
    }

    /// For a YANG leaf at the end of `names`. `is_within` says whether some rules allow the write.
    pub fn judge_leaf(
        &self,
        name: &str,
        names: &[&str],
        is_within: impl FnOnce(&SetPolicy) -> bool,
    ) -> Result<()> {
        let own = &baseline().secrets;
        let is_clients = |name: &&str| {
            !listed(&vocabulary().secrets.own_nodes, name)
                && name.split(['-', '_', ':']).any(|part| listed(&own.client_nodes, part))
        };
        match self.has_places() {
            true if is_within(&self.allowed_paths()) => Ok(()),
            true => Err(unlisted(name, "paths")),
            false if names.iter().any(is_clients) => Err(may_be_passed_on(name, "paths")),
            false => Ok(()),
        }
    }

    fn has_places(&self) -> bool {
        !self.lines.is_empty() || !self.paths.is_empty()
    }

    fn judge_line(
        &self,
        name: &str,
        syntax: &ConfigSyntax,
        statement: &Statement,
        may_have_strayed: bool,
    ) -> Result<()> {
        let line = Line::new(syntax, &statement.line);
        // A removal gives the device nothing to pass on.
        if line.removes() {
            return Ok(());
        }
        let headings: Vec<_> = statement.parents.iter().map(|it| Line::new(syntax, it)).collect();
        if self.has_places() {
            let admits = |step: &str, line: &Line| {
                Glob::new(&Line::new(syntax, step).words.join(" ")).allows(&line.words.join(" "))
            };
            let is_listed = self.lines.iter().any(|it| fits(it, &headings, &line, admits));
            return if is_listed { Ok(()) } else { Err(unlisted(name, "lines")) };
        }
        let starts =
            |step: &str, line: &Line| Form::from(format!("{step} ...")).fits(line.setting());
        let headings = if may_have_strayed { &[][..] } else { &headings };
        let own = &baseline().secrets;
        let is_usual = vocabulary()
            .secrets
            .lines(syntax.style)
            .iter()
            .any(|it| fits(it, headings, &line, starts));
        let is_exception =
            |word: &String| word.len() > 1 && own.exceptions.iter().any(|it| is_prefix(word, it));
        match is_usual && !line.words.iter().any(is_exception) {
            true => Ok(()),
            false => Err(may_be_passed_on(name, "lines")),
        }
    }
}

/// Whether the line is the last step of `heading > line`, under headings that are the others.
fn fits(pattern: &str, headings: &[Line], line: &Line, is: impl Fn(&str, &Line) -> bool) -> bool {
    let (mut steps, mut headings) = (pattern.rsplit(" > "), headings.iter().rev());
    steps.next().is_some_and(|step| is(step, line))
        && steps.all(|step| headings.any(|heading| is(step, heading)))
}

fn check_place(syntax: &ConfigSyntax, rules: &SecretRules, statement: &Statement) -> Result<()> {
    let line = &statement.line;
    let is_word = |marker: Marker| {
        let (before, after) = (&line[..marker.span.start], &line[marker.span.end..]);
        let is_quoted = before.ends_with('"') && after.starts_with('"');
        let quote = usize::from(is_quoted);
        let (before, after) = (&before[..before.len() - quote], &after[quote..]);
        // Inside a longer quotation or a list, the words before it are no keywords.
        let is_enclosed = before.matches('"').count() % 2 == 1 || before.contains(" [");
        before.ends_with(' ') && (after.is_empty() || after.starts_with(' ')) && !is_enclosed
    };
    let is_setting = statement.kind == StatementKind::Setting && statement.body.is_empty();
    if is_setting && !Marker::all(line).all(is_word) {
        return Err(denied("a %SECRET{} marker must be a whole word, with nothing joined to it")
            .with_hint("Put a space on each side of it."));
    }
    let last = Marker::all(line).last().map_or(0, |marker| marker.span.start);
    let earlier: Vec<_> = line[..last].split(' ').map(|it| it.replace('"', "")).collect();
    if !is_setting
        || starts_free_text(&earlier, &syntax.free_text)
        || !rules.expect_markers(&statement.parents, line)
    {
        return Err(misplaced_marker());
    }
    Ok(())
}

/// For a marker in a place that the device would show.
pub fn misplaced_marker() -> Error {
    denied("a %SECRET{} marker may stand only where the device expects a secret").with_hint(
        "Use it as the whole value of a password, key or community, with keywords in full.",
    )
}

fn unlisted(name: &str, key: &str) -> Error {
    denied(format!("the `{key}` that the policy gives {} do not cover this", Marker::text(name)))
}

fn may_be_passed_on(name: &str, key: &str) -> Error {
    let marker = Marker::text(name);
    denied(format!("from here the device might pass {marker} on to a server")).with_hint(format!(
        "Spell keywords in full. For such a place, the operator must give the entry `{key}` that name it."
    ))
}
