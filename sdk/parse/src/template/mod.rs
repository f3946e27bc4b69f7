//! Line templates.

mod compile;
mod kind;
mod matcher;

use std::sync::OnceLock;

use compile::Step;
pub use matcher::Match;

/// Describes a whole line.
///
/// | Syntax | Fits |
/// |---|---|
/// | a space | any run of white space; two spaces ask for a column gap of two or more |
/// | `{name}` | a word, or as much of one as lets the rest fit |
/// | `{name...}` | as little text as lets the rest fit; `{*}` may also be empty |
/// | `{name:int}`, `{name:float}` | a number |
/// | `{name:digits}`, `:decimal`, `:alnum`, `:ipv4`, `:ip`, `:prefix`, `:mac`, `:interface`, `:age` | text of that form |
/// | `{name:flag}` | enabled, on or yes, or their opposites, stored as a boolean |
/// | `{name:lower}`, `{name:lower...}` | a word or text, stored in lower case |
/// | `{name:up\|down}` | one of these |
/// | `{name=true}`, `{name=text}` | nothing, and stores the constant |
/// | `<text>` | the text or nothing |
/// | `<this\|that>` | either |
/// | `\` | the next character as it is |
///
/// [`Node::fill`](crate::Node::fill) stores each capture under its name, in which dots separate
/// nested keys. It skips names that are empty or start with `_`.
pub struct Template {
    source: &'static str,
    /// Letters that every fitting line holds. They rule out most templates that have no fixed opening.
    letters: Letters,
    /// Up to four bytes that every fitting line starts with, and a mask of as many.
    opening: u32,
    opening_mask: u32,
    steps: OnceLock<Vec<Step>>,
}

impl Template {
    /// # Panics
    /// If the brackets do not balance. In a `static`, that is a compile error.
    pub const fn new(source: &'static str) -> Self {
        let bytes = source.as_bytes();
        let (mut at, mut depth, mut letters) = (0, 0, 0);
        while at < bytes.len() {
            match bytes[at] {
                b'\\' => at += 1,
                b'{' => {
                    while bytes[at] != b'}' {
                        at += 1;
                    }
                }
                b'<' => depth += 1,
                b'>' => depth -= 1,
                byte if depth == 0 => letters |= Letters::BITS[byte as usize],
                _ => {}
            }
            at += 1;
        }
        assert!(depth == 0, "the template's brackets do not balance");
        let (mut at, mut opening, mut opening_mask) = (0, 0, 0);
        while at < 4 && at < bytes.len() && !matches!(bytes[at], b'{' | b'<' | b'\\' | b' ') {
            opening |= (bytes[at] as u32) << (8 * at);
            opening_mask |= 0xff << (8 * at);
            at += 1;
        }
        Self { source, letters: Letters(letters), opening, opening_mask, steps: OnceLock::new() }
    }

    #[inline(always)]
    pub(crate) fn could_fit(&self, opening: u32, letters: impl FnOnce() -> Letters) -> bool {
        match self.opening_mask {
            0 => self.letters.0 & !letters().0 == 0,
            mask => opening & mask == self.opening,
        }
    }

    #[inline]
    fn steps(&'static self) -> &'static [Step] {
        self.steps.get_or_init(|| compile::compile(self.source))
    }
}

/// The set of letters and common punctuation in some text.
#[derive(Clone, Copy)]
pub(crate) struct Letters(u64);

impl Letters {
    const BITS: &[u64; 256] = &{
        let tracked = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ,.:;([/-=%*#";
        let (mut bits, mut at) = ([0; 256], 0);
        while at < tracked.len() {
            bits[tracked[at] as usize] = 1 << at;
            at += 1;
        }
        bits
    };

    #[inline(never)]
    pub(crate) fn of(text: &str) -> Self {
        let add = |letters, &byte: &u8| letters | Self::BITS[usize::from(byte)];
        let (words, tail) = text.as_bytes().as_chunks::<8>();
        Self(
            words
                .iter()
                .fold(tail.iter().fold(0, add), |letters, word| word.iter().fold(letters, add)),
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::{Line, Template, Tree, templates};

    fn filled(templates: &'static [Template], text: &str) -> Option<String> {
        let tree = Tree::with_capacity(0);
        tree.root().fill(&Line::new(text, 1).first_match(templates)?);
        Some(tree.finish().unwrap())
    }

    #[test]
    fn captures_are_typed_and_nested() {
        let mtu = templates!["MTU {size.bytes:int}, {load:float} {_unit} {mode:lower}{seen=true}"];
        let expected = r#"{"size":{"bytes":1500},"load":0.5,"mode":"full","seen":true}"#;
        assert_eq!(filled(mtu, "MTU   01500,\t.5 x FULL").unwrap(), expected);
        assert_eq!(filled(mtu, "MTU big, 1 x y"), None);
    }

    #[test]
    fn the_whole_line_must_fit() {
        assert_eq!(filled(templates!["a {b}"], "a b c"), None);
    }

    #[test]
    fn words_give_way_to_punctuation_and_text_takes_the_least() {
        let line = templates!["{name}, {a...} is {b...}"];
        assert_eq!(
            filled(line, "é,y, p q is r is s").unwrap(),
            r#"{"name":"é,y","a":"p q","b":"r is s"}"#
        );
    }

    #[test]
    fn groups_are_optional_or_a_choice() {
        let line = templates!["<on{on=true}|off{on=false}>< ({why:a b|c})>"];
        assert_eq!(filled(line, "off").unwrap(), r#"{"on":false}"#);
        assert_eq!(filled(line, "on (a b)").unwrap(), r#"{"on":true,"why":"a b"}"#);
        assert_eq!(filled(line, "(c)"), None);
    }

    #[test]
    fn two_spaces_ask_for_a_column_gap() {
        assert_eq!(
            filled(templates!["{a...}  {b...}"], "p q   r s").unwrap(),
            r#"{"a":"p q","b":"r s"}"#
        );
    }

    #[test]
    fn a_capture_is_a_piece_of_the_line_whatever_the_line() {
        let mut rng = fastrand::Rng::with_seed(1);
        let line = templates!["<{a:int}>{b}<:{c...}>< {d:ip}>{*}"];
        for _ in 0..2000 {
            let text: String = (0..rng.usize(1..12))
                .filter_map(|_| rng.choice(['1', ':', ' ', '.', 'é', 'a']))
                .collect();
            let found = Line::new(&text, 1).first_match(line);
            assert_eq!(found.is_some(), !text.trim().is_empty(), "{text:?}");
            assert!(
                found.is_none_or(|m| text.contains(m.get("b")) && !m.get("b").contains(' ')),
                "{text:?}"
            );
        }
    }
}
