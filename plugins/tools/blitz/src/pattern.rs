//! Regular expressions as Python spells them.

use std::ops::Deref;

use netsluice_sdk::Result;
use regex_lite::{Captures, Regex, RegexBuilder};
use serde_json::Value;

use crate::invalid;
use crate::syntax::Argument;

#[derive(Clone)]
pub struct Pattern {
    pub source: String,
    regex: Regex,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self> {
        Self::with_flags(source, "")
    }

    /// `flags` may hold `m` and `s`.
    pub fn with_flags(source: &str, flags: &str) -> Result<Self> {
        let regex = RegexBuilder::new(&translate(source))
            .multi_line(flags.contains('m'))
            .dot_matches_new_line(flags.contains('s'))
            .build()
            .map_err(|cause| {
                invalid(format!("the regular expression `{source}` cannot be used: {cause}"))
            })?;
        Ok(Self { source: source.to_owned(), regex })
    }

    /// `re.findall`: each match, its one group, or a list of its groups.
    pub fn find_all(&self, text: &str) -> Value {
        let group =
            |found: &Captures, index| Value::from(found.get(index).map_or("", |it| it.as_str()));
        let each = |found: Captures| match found.len() {
            count @ (1 | 2) => group(&found, count - 1),
            count => (1..count).map(|index| group(&found, index)).collect(),
        };
        self.captures_iter(text).map(each).collect()
    }
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        &self.regex
    }
}

impl Argument for Pattern {
    fn read(value: Value) -> Result<Self> {
        Self::new(&String::read(value)?)
    }
}

/// Escapes what Python takes literally and the `regex` crates do not.
fn translate(source: &str) -> String {
    let mut translated = String::with_capacity(source.len());
    // Where the open character class began to list its members.
    let mut class: Option<usize> = None;
    let mut characters = source.char_indices();
    while let Some((at, character)) = characters.next() {
        let rest = &source[at + character.len_utf8()..];
        match (character, class) {
            ('\\', _) => match characters.next().map(|(_, escaped)| escaped) {
                Some('Z') => translated += r"\z",
                Some(literal @ ('<' | '>')) => translated.push(literal),
                escaped => translated.extend(['\\'].into_iter().chain(escaped)),
            },
            ('[', None) => {
                class = Some(at + 1 + usize::from(rest.starts_with('^')));
                translated.push('[');
            }
            (']', Some(first)) if at > first => {
                class = None;
                translated.push(']');
            }
            ('[' | ']' | '&' | '~', Some(_)) => translated.extend(['\\', character]),
            ('{', None) => {
                let after = rest.trim_start_matches(|it: char| it.is_ascii_digit() || it == ',');
                translated += match after.starts_with('}') && after.len() < rest.len() {
                    true if rest.starts_with(',') => "{0",
                    true => "{",
                    false => r"\{",
                };
            }
            _ => translated.push(character),
        }
    }
    translated
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_python_takes_literally_stays_literal() {
        for (source, text) in [
            ("system {", "system {"),
            ("a{}", "a{}"),
            ("^a{,2}b{2}$", "abb"),
            (r"\<UP\>", "<UP>"),
            ("[[]1[]]", "[1]"),
            ("[a&&b]", "&"),
            (r"end\Z", "end"),
        ] {
            assert!(Pattern::new(source).unwrap().is_match(text), "{source}");
        }
    }

    #[test]
    fn look_around_is_refused_by_name() {
        let refusal = Pattern::new("up(?!link)").err().unwrap();
        assert!(refusal.message.contains("look-around"), "{refusal}");
    }
}
