//! What may be quoted of the reply to a line that holds a secret.
//!
//! A device may echo such a line cut short, wrapped or with a caret under it, and masking by value
//! knows only whole secrets. Masking the pieces too would tell an agent which pieces of its own text
//! are in the secret. So what is kept does not depend on the value at all.

use netsluice_platform::Driver;
use netsluice_redact::Marker;

use super::Configure;

const LEFT_OUT: &str = "[the rest is left out, as it may quote the line]";

impl Configure {
    /// `reply` is redacted already.
    pub(super) fn quotable(&self, place: usize, reply: &str) -> String {
        match Marker::is_in(&self.statements[place].line) {
            true => hushed(&self.console.driver, reply),
            false => reply.to_owned(),
        }
    }
}

/// Of each line that opens as the driver's errors and remarks do, the plain words up to the first
/// that could be or introduce a quotation.
fn hushed(driver: &Driver, reply: &str) -> String {
    let (errors, replies) = (&driver.session.errors, &driver.changes.replies);
    let is_message = |line: &&str| {
        let errors = errors.rejected.iter().chain(&errors.not_authorized);
        let errors = errors.filter_map(|it| Some(it.0.find(line.as_bytes())?.start()));
        let others = replies.refusals.iter().chain(&replies.remarks);
        errors.chain(others.filter_map(|it| Some(it.find(line)?.start()))).any(|at| at == 0)
    };
    let lines = reply.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut kept: Vec<_> = lines.clone().filter(is_message).map(opening).collect();
    if !kept.iter().copied().eq(lines) {
        kept.push(LEFT_OUT);
    }
    kept.join(" ")
}

fn opening(line: &str) -> &str {
    let mut end = 0;
    for (count, word) in line.split_inclusive(' ').enumerate() {
        let bare = word.trim_start_matches('%').trim_end_matches([' ', '.', ',', ':']);
        let is_plain = bare.chars().skip(1).all(|c| c.is_ascii_lowercase() || c == '-')
            || count < 2 && bare.chars().all(|c| c.is_ascii_uppercase());
        if !is_plain || bare.starts_with(|c: char| !c.is_ascii_alphabetic()) {
            break;
        }
        end += word.len();
        // After `error:` comes the message, and after a later colon what it is about.
        if word.contains(':') && line[..end].trim_matches(['%', ' ']).contains(' ') {
            break;
        }
    }
    line[..end].trim_end()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_devices_own_words_are_kept() {
        let driver = Driver::bundled("frr").unwrap();
        let hushed = |reply| hushed(&driver, reply).replace(LEFT_OUT, "...");
        let advice = "% Specify remote-as or peer-group commands first";
        assert_eq!(hushed(advice), advice);
        assert_eq!(hushed(""), "");
        assert_eq!(hushed("% Unknown command: neighbor x password hun"), "% Unknown command: ...");
        assert_eq!(
            hushed("$ssword hun\nter failed\n   ^\n% Invalid input at '^'"),
            "% Invalid input at ..."
        );
        assert_eq!(hushed("error: length 14 of 'hunter' is bad"), "error: length ...");
    }
}
