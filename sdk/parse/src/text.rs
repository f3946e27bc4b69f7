//! Small questions about captured text.

use crate::bytes::{equal, position};

/// The items of a list separated by commas.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim_ascii).filter(|item| !item.is_empty())
}

/// The words of a line.
pub fn words(text: &str) -> Words<'_> {
    Words(text)
}

pub struct Words<'a>(&'a str);

impl<'a> Words<'a> {
    /// The text after the words already taken.
    #[inline(always)]
    pub fn rest(&self) -> &'a str {
        self.0.trim_ascii_start()
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a str> {
        let text = self.rest();
        let (word, rest) =
            text.split_at(position(text.as_bytes(), |word| equal(word, b' ') | equal(word, b'\t')));
        self.0 = rest;
        (!word.is_empty()).then_some(word)
    }
}

/// `split_once` for an ASCII mark, without the cost of setting up a search.
#[inline]
pub fn split_at_mark(text: &str, mark: u8) -> Option<(&str, &str)> {
    let (before, rest) =
        text.split_at_checked(position(text.as_bytes(), |word| equal(word, mark)))?;
    Some((before, rest.get(1..)?))
}

#[inline]
pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the text holds only letters, digits, underscores, white space and this punctuation.
///
/// Some fields of Genie's schemas are present only when their text is this plain.
pub fn is_plain(text: &str, punctuation: &str) -> bool {
    text.chars()
        .all(|c| c.is_alphanumeric() || c == '_' || c.is_whitespace() || punctuation.contains(c))
}

/// Whether the word has the look of an IPv4 or IPv6 address, with or without a mask or a zone.
pub fn is_address(word: &str) -> bool {
    let length = position(word.as_bytes(), |word| equal(word, b'%') | equal(word, b'/'));
    let (mut dots, mut colons, mut is_hex) = (0, 0, true);
    for &byte in &word.as_bytes()[..length] {
        dots += usize::from(byte == b'.');
        colons += usize::from(byte == b':');
        is_hex &= byte.is_ascii_hexdigit() | (byte == b'.') | (byte == b':');
    }
    is_hex && (dots == 3 || colons > 2 || (colons == 2 && word.contains("::")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_differ_from_ages_and_interfaces() {
        assert!(
            ["192.0.2.0/24", "::", "FE80::1%red", "::FFFF:192.0.2.1"].into_iter().all(is_address)
        );
        assert!(!["00:10:02", "1d02h", "Fa0/1", "BD1.100", ""].into_iter().any(is_address));
    }
}
