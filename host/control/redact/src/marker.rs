//! `%SECRET{name}`, which stands for a secret of the policy until the host fills it in.

use crate::Span;

const OPENING: &str = "%SECRET{";
const LONGEST_NAME: usize = 64;

/// A word that nothing marks as a secret but its place. It takes a marker's place where a line is
/// judged, and where the value is not at hand.
pub const STAND_IN: &str = "zqxjvk";

#[derive(Clone, Debug, PartialEq)]
pub struct Marker<'a> {
    pub name: &'a str,
    pub span: Span,
}

impl<'a> Marker<'a> {
    /// The marker that is the whole of a value.
    pub fn whole(value: &'a str) -> Option<Self> {
        Self::at(value, 0).filter(|marker| marker.span.end == value.len())
    }

    /// The markers in a text, in order.
    pub fn all(text: &'a str) -> impl Iterator<Item = Self> {
        text.match_indices(OPENING).filter_map(|(start, _)| Self::at(text, start))
    }

    pub fn is_in(text: &str) -> bool {
        Marker::all(text).next().is_some()
    }

    /// How the marker for a name is written.
    pub fn text(name: &str) -> String {
        format!("{OPENING}{name}}}")
    }

    pub fn is_name(name: &str) -> bool {
        (1..=LONGEST_NAME).contains(&name.len()) && name.bytes().all(is_in_name)
    }

    /// The text with each marker replaced. What is put in is not read again.
    pub fn replace(text: &'a str, mut with: impl FnMut(&Self) -> String) -> String {
        let (mut replaced, mut copied) = (String::with_capacity(text.len()), 0);
        for marker in Self::all(text) {
            replaced.extend([&text[copied..marker.span.start], &with(&marker)]);
            copied = marker.span.end;
        }
        replaced + &text[copied..]
    }

    /// The text with [`STAND_IN`] for each marker.
    pub fn stood_in(text: &str) -> String {
        Marker::replace(text, |_| STAND_IN.to_owned())
    }

    fn at(text: &'a str, start: usize) -> Option<Self> {
        let rest = text[start..].strip_prefix(OPENING)?;
        let length = rest.bytes().take(LONGEST_NAME).take_while(|it| is_in_name(*it)).count();
        let span = start..start + OPENING.len() + length + 1;
        (length > 0 && rest[length..].starts_with('}'))
            .then(|| Self { name: &rest[..length], span })
    }
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)
}

/// Whether a text holds what was meant as a marker. The text is in lower case.
pub(crate) fn is_attempted(text: &str) -> bool {
    let after_sign = |rest: &str| {
        let word = &rest[..rest.bytes().take_while(u8::is_ascii_alphabetic).count()];
        let next = rest[word.len()..].trim_start_matches(' ');
        is_nearly_secret(word) && next.starts_with(['{', '(', '[', '<'])
            || word.is_empty() && ["{secret:", "{secrets."].iter().any(|it| next.starts_with(it))
    };
    text.contains("secret{") || text.split(['%', '$']).skip(1).any(after_sign)
}

/// `secret` with a letter or two added, lost or out of order.
fn is_nearly_secret(word: &str) -> bool {
    let mut wanted = b"secret".to_vec();
    let is_extra = |letter: &u8| {
        let place = wanted.iter().position(|it| it == letter);
        place.map(|at| wanted.swap_remove(at)).is_none()
    };
    let extra = word.bytes().filter(is_extra).count();
    word.starts_with('s') && extra + wanted.len() <= 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_replaces_a_marker_is_not_read_again() {
        let filled = Marker::replace("a %SECRET{x} %SECRET{y.1}", |it| Marker::text(it.name) + "!");
        assert_eq!(filled, "a %SECRET{x}! %SECRET{y.1}!");
    }

    #[test]
    fn any_marker_that_is_found_is_written_as_its_name_says() {
        let pieces = ["%SECRET{", "%SECRET{a}", "}", "{", "%", "a", "é", " ", "-", "SECRET"];
        let (mut random, mut found) = (fastrand::Rng::with_seed(17), 0);
        for _ in 0..5000 {
            let text: String = (0..6).map(|_| pieces[random.usize(..pieces.len())]).collect();
            for Marker { name, span } in Marker::all(&text) {
                assert!(Marker::is_name(name) && text[span] == Marker::text(name), "{text}");
                assert!(is_attempted(&text.to_ascii_lowercase()), "{text}");
                found += 1;
            }
            assert_eq!(Marker::replace(&text, |it| Marker::text(it.name)), text);
        }
        assert!(found > 1000);
    }

    #[test]
    fn near_misses_are_told_from_ordinary_text() {
        for text in ["%secert{a}", "%secrets{a}", "%secret (a)", "$secret{a}", "%{secret:a}"] {
            assert!(is_attempted(text), "{text}");
        }
        for text in ["100% secret (really)", "%set{a}", "secret {", "%server{a}", "$secret"] {
            assert!(!is_attempted(text), "{text}");
        }
    }
}
