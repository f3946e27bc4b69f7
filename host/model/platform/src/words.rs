//! Patterns for a line, word by word: a [`Glob`] as operators write them, and an exact [`Form`].

pub use netsluice_redact::is_secret_path;
use serde::{Deserialize, Serialize};

/// In a pattern that denies, exactly one word.
const ANY_WORD: &str = "**";

/// Whether `text` matches `pattern`, in which `*` stands for any run of characters. ASCII case is ignored.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    // Most words are told apart by their first letter.
    if let ([own, ..], [first, ..]) = (pattern, text)
        && *own != b'*'
        && !own.eq_ignore_ascii_case(first)
    {
        return false;
    }
    sequence(pattern, text, |&p| p == b'*', |p, t| p.eq_ignore_ascii_case(t))
}

/// Matches in at most `pattern.len() * items.len()` steps, by returning only to the latest gap.
pub fn sequence<P, T>(
    pattern: &[P],
    items: &[T],
    is_gap: impl Fn(&P) -> bool,
    fits: impl Fn(&P, &T) -> bool,
) -> bool {
    let (mut p, mut i, mut retry) = (0, 0, None);
    while i < items.len() {
        match pattern.get(p) {
            Some(part) if is_gap(part) => {
                p += 1;
                if p == pattern.len() {
                    return true;
                }
                retry = Some((p, i));
            }
            Some(part) if fits(part, &items[i]) => (p, i) = (p + 1, i + 1),
            _ => {
                let Some((after_gap, start)) = retry else { return false };
                (p, i) = (after_gap, start + 1);
                retry = Some((p, i));
            }
        }
    }
    pattern[p..].iter().all(is_gap)
}

pub fn is_prefix(typed: &str, keyword: &str) -> bool {
    !typed.is_empty()
        && keyword.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed))
}

pub fn listed(list: &[String], word: &str) -> bool {
    list.iter().any(|pattern| wildcard(pattern, word))
}

/// The full word, if `typed` is a spelling of `notation`, such as `int[erface]`.
pub fn spelled(notation: &str, typed: &str) -> Option<String> {
    if !notation.as_bytes().first()?.eq_ignore_ascii_case(typed.as_bytes().first()?) {
        return None;
    }
    let (required, optional) =
        notation.trim_end_matches(']').split_once('[').unwrap_or((notation, ""));
    let rest = typed.get(required.len()..).filter(|_| is_prefix(required, typed))?;
    (rest.is_empty() || is_prefix(rest, optional)).then(|| format!("{required}{optional}"))
}

/// The whole word of a notation such as `int[erface]`.
pub fn in_full(notation: &str) -> String {
    notation.replace(['[', ']'], "")
}

/// An operator's pattern for a line, or a driver's or the baseline's pattern for what it denies.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(from = "String", into = "String")]
pub struct Glob {
    text: String,
    words: Vec<String>,
}

impl Glob {
    pub fn new(text: &str) -> Self {
        let mut words = Vec::new();
        for word in text.split_whitespace() {
            if word == ANY_WORD {
                words.push(word.to_owned());
                continue;
            }
            if word.starts_with('*') && !word.contains([':', '/']) {
                words.push("*".to_owned());
            }
            // `*shutdown*` and `shutdown*` name a keyword, which may be abbreviated; `Gi1/*` does not.
            let bare = word.trim_matches('*');
            if bare.chars().all(|c| c.is_ascii_alphabetic() || c == '-') {
                words.extend((!bare.is_empty()).then(|| bare.to_owned()));
                words.extend((!bare.is_empty() && word.ends_with('*')).then(|| "*".to_owned()));
            } else {
                words.push(word.to_owned());
            }
        }
        words.push("*".to_owned());
        Self { text: text.split_whitespace().collect::<Vec<_>>().join(" "), words }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether it matches the whole line as spelled. A final ` *` also matches nothing.
    pub fn allows(&self, line: &str) -> bool {
        wildcard(&self.text, line)
            || self.text.strip_suffix(" *").is_some_and(|start| wildcard(start, line))
    }

    /// Its words, with a gap as a `*` of its own, and one at the end.
    pub fn words(&self) -> &[String] {
        &self.words
    }
}

impl From<String> for Glob {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl From<Glob> for String {
    fn from(glob: Glob) -> Self {
        glob.text
    }
}

/// An exact shape for a line, word by word: `...` is any run of words, `a|b` a choice, `sh[ow]` a keyword with its
/// shortest spelling, and `*` any run of characters within one word.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "String")]
pub struct Form(Vec<Vec<String>>);

impl Form {
    /// One line that fits: the first of each choice, in full.
    pub fn in_full(&self) -> String {
        let first = |choices: &Vec<String>| in_full(choices.first().map_or("", String::as_str));
        self.0.iter().map(first).collect::<Vec<_>>().join(" ")
    }

    pub fn fits(&self, words: &[impl AsRef<str>]) -> bool {
        sequence(&self.0, words, |p| is_run(p), |p, typed| is_among(p, typed.as_ref()))
    }

    pub fn can_start_with(&self, word: &str) -> bool {
        self.0.first().is_some_and(|first| is_run(first) || is_among(first, word))
    }
}

fn is_run(choices: &[String]) -> bool {
    matches!(choices, [only] if only == "...")
}

fn is_among(choices: &[String], typed: &str) -> bool {
    choices.iter().any(|choice| match choice.as_bytes().contains(&b'[') {
        true => spelled(choice, typed).is_some(),
        false => wildcard(choice, typed),
    })
}

impl From<String> for Form {
    fn from(text: String) -> Self {
        let choices = |word: &str| word.split('|').map(str::to_owned).collect();
        Self(text.split_whitespace().map(choices).collect())
    }
}

pub fn any_fits(forms: &[Form], words: &[impl AsRef<str>]) -> bool {
    forms.iter().any(|form| form.fits(words))
}

/// The positions and characters of `text` that are outside quotes. A quote that never closes is an ordinary character.
pub fn unquoted<'a>(text: &'a str, quotes: &'a str) -> impl Iterator<Item = (usize, char)> + 'a {
    let mut resume = 0;
    text.char_indices().filter(move |&(at, c)| {
        if at >= resume
            && quotes.contains(c)
            && let Some(length) = text[at + 1..].find(c)
        {
            resume = at + length + 2;
        }
        at >= resume
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<&str> {
        line.split(' ').collect()
    }

    #[test]
    fn a_form_counts_words() {
        let form = Form::from("del[ete] flash:own-*|disk0:own-*".to_owned());
        assert!(form.fits(&words("del disk0:own-1")));
        assert!(!form.fits(&words("de flash:own-1")));
        assert!(!form.fits(&words("delete flash:own-1 flash:image")));
    }

    #[test]
    fn many_wildcards_do_not_multiply_the_work() {
        assert!(!wildcard(&format!("{}b", "*a".repeat(200)), &"a".repeat(4000)));
    }
}
