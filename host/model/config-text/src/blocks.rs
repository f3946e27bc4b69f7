//! Statements that span lines, such as banners. The guard and the device must agree on where one ends.

use netsluice_api::{Error, ErrorCode, Result};

use netsluice_platform::ConfigSyntax;
use netsluice_platform::vocabulary::{Body, vocabulary};
use netsluice_platform::words::{Form, any_fits, listed};

use crate::{ConfigNode, with_body};

/// How a configuration shows the byte 0x03. Typed back, `^` would be the delimiter and `C` a part of the text.
const SHOWN_DELIMITERS: [&str; 2] = ["^C", "\u{3}"];
const SPARE_DELIMITERS: &str = "^#~@$&+=|";

pub(crate) struct Block {
    pub header: String,
    /// The lines after the header, with the one that ends the block.
    pub body: Vec<String>,
    pub kind: Body,
}

/// The lines that open the platform's blocks.
pub(crate) fn openings(syntax: &ConfigSyntax) -> impl Iterator<Item = &Form> {
    let rules = syntax.blocks.iter().filter_map(|name| vocabulary().config.blocks.get(name));
    rules.flat_map(|rule| &rule.opens)
}

/// Reads the block that `header` opens, if it opens one, from the lines that follow it.
pub(crate) fn read(
    syntax: &ConfigSyntax,
    header: &str,
    following: &[&str],
) -> Result<Option<Block>> {
    let words: Vec<&str> = header.split_whitespace().collect();
    let mut rules = syntax.blocks.iter().filter_map(|name| vocabulary().config.blocks.get(name));
    let Some(rule) = rules.find(|rule| any_fits(&rule.opens, &words)) else { return Ok(None) };
    if rule.ends.is_empty() {
        return delimited(header, &words, following).map(Some);
    }
    let is_end = |line: &&str| rule.ends.iter().any(|end| end == line.trim());
    let length = following.iter().position(is_end).ok_or_else(|| unterminated(&rule.ends[0]))?;
    let body = following[..=length].iter().map(|&line| line.to_owned()).collect();
    Ok(Some(Block { header: header.to_owned(), body, kind: rule.body }))
}

fn delimited(header: &str, words: &[&str], following: &[&str]) -> Result<Block> {
    let (true, [command, kind, _, ..]) =
        (words.len() > 2 && listed(&vocabulary().config.banners, words[1]), words)
    else {
        return Err(invalid(
            "a banner needs its kind in full and a delimiter, as in `banner motd ^text^`",
        ));
    };
    let opening = header[command.len()..].trim_start()[kind.len()..].trim_start();
    let shown = SHOWN_DELIMITERS.into_iter().find(|shown| opening.starts_with(shown));
    let delimiter = shown.unwrap_or(&opening[..opening.ceil_char_boundary(1)]);

    let mut lines = Vec::new();
    for line in std::iter::once(&opening[delimiter.len()..]).chain(following.iter().copied()) {
        let Some((last, after)) = line.split_once(delimiter) else {
            lines.push(line.to_owned());
            continue;
        };
        if !after.trim().is_empty() {
            return Err(invalid(format!("text follows the `{delimiter}` that ends the banner")));
        }
        lines.push(last.to_owned());
        let is_free = |c: &char| {
            !lines.iter().any(|line| line.bytes().any(|byte| char::from(byte & 0x7f) == *c))
        };
        let own = delimiter
            .chars()
            .filter(|c| shown.is_none() && c.is_ascii_punctuation() && !"\"%?;\\".contains(*c));
        let delimiter = (own.chain(SPARE_DELIMITERS.chars()).find(is_free))
            .ok_or_else(|| invalid("the banner uses every character that could delimit it"))?;
        lines.last_mut().into_iter().for_each(|last| last.push(delimiter));
        let header = format!("{command} {kind} {delimiter}{}", lines.remove(0));
        return Ok(Block { header, body: lines, kind: Body::Text });
    }
    Err(unterminated(&delimiter.escape_debug().to_string()))
}

/// The kind and the lines of a banner that has been read, without its delimiter, which a device may change.
pub(crate) fn undelimited(syntax: &ConfigSyntax, node: &ConfigNode) -> Option<Vec<String>> {
    let (command, rest) = node.line.split_once(' ')?;
    let (kind, opening) = rest.split_once(' ')?;
    if !listed(&vocabulary().config.banners, kind)
        || !openings(syntax).any(|form| form.fits(&[command, kind, opening]))
    {
        return None;
    }
    let (delimiter, whole) = (opening.chars().next()?, with_body(opening, &node.body));
    let text = whole.strip_prefix(delimiter)?.strip_suffix(delimiter)?;
    Some([kind].into_iter().chain(text.trim().lines()).map(|it| it.trim().to_owned()).collect())
}

fn unterminated(end: &str) -> Error {
    invalid(format!("the block that starts here never ends with `{end}`"))
}

fn invalid(message: impl Into<String>) -> Error {
    ErrorCode::InvalidArgument.error(message)
}
