//! Cutting text into pages, and finding lines in JSON.

use std::fmt::Write;

use jaq_json::Val;
use netsluice_sdk::{ErrorCode, Result};
use regex_lite::Regex;

use crate::jq::display;

pub struct Page<'a> {
    pub text: &'a str,
    pub next_offset: Option<usize>,
}

impl<'a> Page<'a> {
    /// As much from `offset` as takes `room` bytes in a JSON string, ending on a whole line if it can.
    pub fn cut(text: &'a str, offset: usize, room: usize) -> Result<Self> {
        let misplaced =
            || ErrorCode::InvalidArgument.error(format!("no page starts at offset {offset}"));
        let rest = text.get(offset..).ok_or_else(misplaced)?;
        let mut used = 0;
        let overflow = rest.char_indices().find(|&(place, character)| {
            used += match character {
                '"' | '\\' | '\n' | '\r' | '\t' => 2,
                '\0'..' ' => 6,
                other => other.len_utf8(),
            };
            used > room && place > 0
        });
        let Some((limit, _)) = overflow else { return Ok(Self { text: rest, next_offset: None }) };
        let end = rest[..limit].rfind('\n').map_or(limit, |newline| newline + 1);
        Ok(Self { text: &rest[..end], next_offset: Some(offset + end) })
    }
}

/// One line for each leaf, or line of a text leaf, that matches in its value or its path.
pub fn matching_lines(values: &[Val], pattern: &Regex) -> String {
    let mut found = String::new();
    values.iter().for_each(|value| search(value, &mut String::new(), pattern, &mut found));
    found
}

fn search(value: &Val, path: &mut String, pattern: &Regex, found: &mut String) {
    let mut descend = |step: String, child: &Val| {
        path.push_str(&step);
        search(child, path, pattern, found);
        path.truncate(path.len() - step.len());
    };
    match value {
        Val::Arr(items) => {
            items.iter().enumerate().for_each(|(index, item)| descend(format!("[{index}]"), item))
        }
        Val::Obj(members) => members.iter().for_each(|(key, member)| descend(step_to(key), member)),
        leaf => {
            let text = display(leaf);
            if text.contains('\n') {
                for (line, number) in
                    text.lines().zip(1..).filter(|(line, _)| pattern.is_match(line))
                {
                    let _ = writeln!(found, "{path}:{number}: {line}");
                }
            } else if pattern.is_match(&text) || pattern.is_match(path) {
                let _ = writeln!(found, "{path}: {text}");
            }
        }
    }
}

/// A key as jq would need it written.
fn step_to(key: &Val) -> String {
    let name = display(key);
    let plain = name.starts_with(char::is_alphabetic)
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    if plain { format!(".{name}") } else { format!(".{key}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_join_up_to_the_whole_and_fit() {
        let text = "é\"quoted\"\n\u{1}a line that is longer than a page\n€".repeat(3);
        for room in 0..40 {
            let (mut joined, mut offset) = (String::new(), Some(0));
            while let Some(start) = offset {
                let page = Page::cut(&text, start, room).unwrap();
                assert!(serde_json::to_string(page.text).unwrap().len() <= room.max(6) + 2);
                joined += page.text;
                offset = page.next_offset;
            }
            assert_eq!(joined, text);
        }
    }
}
