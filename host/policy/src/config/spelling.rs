//! The characters that a configuration line may hold.

use netsluice_api::Result;

use super::line::Line;
use crate::grammar::{ConfigSyntax, QuestionMark, Style};
use crate::{check_printable, denied, unquoted};

const CTRL_V: &str = "\u{16}";

/// Checks a line that the device reads as a command, and returns the keys that type it.
pub(super) fn keystrokes(syntax: &ConfigSyntax, text: &str, line: &Line) -> Result<String> {
    check_text(syntax, text)?;
    let is_bare = |wanted: &str| unquoted(text, "\"").any(|(_, c)| wanted.contains(c));
    let chains = match syntax.style {
        Style::Indented if syntax.chains => text.contains(';'),
        Style::Indented => {
            line.keywords().iter().any(|word| word.starts_with(';') || word.ends_with(';'))
        }
        Style::Set => is_bare(";"),
    };
    if chains {
        return Err(denied("`;` could start a second command here")
            .with_hint("Put each command on its own line."));
    }
    if text.ends_with('\\') {
        return Err(denied("a final backslash would join the next line to this one"));
    }
    if syntax.style == Style::Set
        && (is_bare("|{}#") || text.contains("\\\"") || text.matches('"').count() % 2 == 1)
    {
        return Err(denied("the line has a pipe, a brace, a comment or an open quote")
            .with_hint("Use plain set and delete statements, with text in double quotes."));
    }
    match syntax.question_mark {
        QuestionMark::CtrlV => Ok(text.replace('?', &format!("{CTRL_V}?"))),
        QuestionMark::Quoted if !is_bare("?") => Ok(text.to_owned()),
        _ if !text.contains('?') => Ok(text.to_owned()),
        _ => Err(denied(
            "the device would take `?` as a request for help, and apply the line without it",
        )
        .with_hint("Leave the question mark out.")),
    }
}

/// Checks text that is typed at the device, whether as a command or inside a block.
pub(super) fn check_text(syntax: &ConfigSyntax, text: &str) -> Result<()> {
    check_printable(text)?;
    if netsluice_redact::contains_token(text) {
        return Err(denied(
            "the line holds a redaction token, which would replace the real secret",
        )
        .with_hint("Leave the line out, or give the new secret itself."));
    }
    // A terminal that drops the eighth bit reads the second byte of `č` as Enter.
    let becomes_a_key =
        |byte: u8| !byte.is_ascii() && ((byte & 0x7f).is_ascii_control() || byte & 0x7f == b'?');
    if !syntax.utf8 && text.bytes().any(becomes_a_key) {
        return Err(denied("a character outside ASCII could reach this platform as a control key")
            .with_hint("Use ASCII text."));
    }
    Ok(())
}
