//! The tokens that stand for secrets.

use ring::hmac;

use crate::{Marker, Span};

const LABEL: &str = "secret:";
const DIGITS: usize = 12;

pub(crate) fn make(key: &hmac::Key, secret: &str) -> String {
    let digits = hex::encode(&hmac::sign(key, secret.as_bytes()).as_ref()[..DIGITS / 2]);
    ["<", LABEL, &digits, ">"].concat()
}

pub(crate) fn holds_token(text: &str) -> bool {
    find(text).next().is_some()
}

/// Whether the text starts with a token that lacks its opening bracket.
pub(crate) fn starts_with_token(text: &str) -> bool {
    text.get(..LABEL.len() + DIGITS).is_some_and(holds_token)
}

/// Whether the digits of a token start at this position.
pub(crate) fn is_inside_token(text: &str, at: usize) -> bool {
    let label = text[..at].strip_suffix(LABEL).filter(|it| it.ends_with(['<', ';']));
    label.is_some_and(|it| starts_with_token(&text[it.len()..]))
}

/// Whether the value is one token and nothing else. A marker hides its secret as well as a token does.
pub(crate) fn is_token(value: &str) -> bool {
    Marker::whole(value).is_some()
        || value.starts_with(['<', '&'])
            && find(value).next().is_some_and(|span| {
                let brackets = (&value[..span.start], &value[span.end..]);
                matches!(brackets, ("<", ">") | ("&lt;", "&gt;" | "&gt"))
            })
}

/// The tokens in a text, without their brackets.
fn find(text: &str) -> impl Iterator<Item = Span> {
    let colons = memchr::memchr_iter(b':', text.as_bytes());
    let labels = colons.filter(|&at| text[..=at].ends_with(LABEL));
    labels.map(|at| at + 1 - LABEL.len()..at + 1 + DIGITS).filter(|span| {
        text.as_bytes()
            .get(span.end - DIGITS..span.end)
            .is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    })
}
