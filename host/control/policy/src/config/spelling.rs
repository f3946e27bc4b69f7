//! The characters that a configuration line may hold.

use netsluice_api::Result;

use netsluice_config_text::{Entry, Line, with_body};
use netsluice_platform::vocabulary::{Body, vocabulary};
use netsluice_platform::{ConfigSyntax, QuestionMark, Style};
use netsluice_redact::{Marker, Placeholder};

use crate::baseline::baseline;
use crate::pattern::{any_fits, first_denial};
use crate::{check_printable, denied, unquoted};

pub(super) fn check(syntax: &ConfigSyntax, entry: &Entry) -> Result<()> {
    // Where a marker may stand is judged with the driver's rules for secrets, and its value by itself.
    let text = &Marker::stood_in(&entry.statement.line);
    let body = &entry.statement.body;
    check_text(syntax, text)?;
    body.iter().try_for_each(|text| check_text(syntax, &text.replace('\t', " ")))?;
    match entry.block {
        Some(kind) => check_body(kind, body).and(check_command(syntax, text, &entry.line)),
        // A quoted value is a part of its command, however many lines it has.
        None => check_command(syntax, &with_body(text, body), &entry.line),
    }
}

fn check_body(kind: Body, body: &[String]) -> Result<()> {
    for (at, text) in body.iter().enumerate() {
        let words: Vec<&str> = text.split_whitespace().collect();
        let fits = match kind {
            _ if at + 1 == body.len() => true,
            Body::Text => true,
            Body::Hex => words
                .iter()
                .all(|word| word.len() % 2 == 0 && word.bytes().all(|b| b.is_ascii_hexdigit())),
            Body::Code => {
                let is_command = first_denial(baseline().config.never(Style::Indented), &words)
                    .is_some()
                    || any_fits(&ConfigSyntax::base().exits, &words);
                !text.contains(['?', '\t', ';'])
                    && (!is_command || any_fits(&vocabulary().config.code, &words))
            }
        };
        if !fits {
            return Err(denied(format!("line {} of the block does not belong in one", at + 1)));
        }
    }
    Ok(())
}

/// Checks a line that the device reads as a command.
fn check_command(syntax: &ConfigSyntax, text: &str, line: &Line) -> Result<()> {
    let is_bare = |wanted: &str| unquoted(text, "\"").any(|(_, c)| wanted.contains(c));
    let chains = match syntax.style {
        Style::Indented if syntax.chains => text.contains(';'),
        Style::Indented => {
            line.keywords().iter().any(|word| word.starts_with(';') || word.ends_with(';'))
        }
        Style::Set | Style::Keyword => is_bare(";"),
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
            .with_hint("Use plain statements, with text in double quotes."));
    }
    if syntax.style == Style::Keyword && is_bare("|#") {
        return Err(
            denied("the line has a pipe or a comment").with_hint("Put text in double quotes.")
        );
    }
    if syntax.pipes && text.contains("| ") {
        return Err(denied(
            "the device would take `| ` for a pipe, and apply the line without the rest",
        )
        .with_hint("Leave out the space after the bar."));
    }
    if !syntax.utf8 && !line.keywords().iter().all(|word| word.is_ascii()) {
        return Err(denied(
            "only a description may hold characters outside ASCII on this platform",
        ));
    }
    let asks_for_help = match syntax.question_mark {
        QuestionMark::Never => text.contains('?'),
        QuestionMark::Quoted => is_bare("?"),
        QuestionMark::Anywhere => false,
    };
    if asks_for_help {
        return Err(denied(
            "the device would take `?` as a request for help, and apply the line without it",
        )
        .with_hint("Leave the question mark out."));
    }
    Ok(())
}

/// Checks text that is typed at the device, whether as a command or inside a block.
fn check_text(syntax: &ConfigSyntax, text: &str) -> Result<()> {
    check_printable(text)?;
    if let Some(found) = Placeholder::find(text) {
        return Err(denied(format!("the line holds {found}")).with_hint(found.hint()));
    }
    // A terminal that drops the eighth bit reads the second byte of `č` as Enter.
    let is_key =
        |byte: u8| byte.is_ascii_control() || byte == b'?' || syntax.chains && byte == b';';
    if !syntax.utf8 && text.bytes().any(|byte| !byte.is_ascii() && is_key(byte & 0x7f)) {
        return Err(denied("a character outside ASCII could reach this platform as a control key")
            .with_hint("Use ASCII text."));
    }
    Ok(())
}
