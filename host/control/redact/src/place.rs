//! Whether a line has its markers where a secret is due.

use crate::marker::{Marker, STAND_IN};
use crate::rules::baseline;
use crate::vocabulary::WORDS;
use crate::{SecretRules, Span, lines};

impl SecretRules {
    /// Whether each marker of the line is exactly a word that would be masked for its place alone.
    /// The stand-in looks like no secret, so guesses from a word's shape do not count. Nor does a
    /// word that is masked only because an earlier one, which is the value, may have been a keyword.
    pub fn expect_markers(&self, headings: &[String], line: &str) -> bool {
        let indented = headings.iter().enumerate().map(|(depth, it)| " ".repeat(depth) + it + "\n");
        let mut text = indented.collect::<String>() + &" ".repeat(headings.len());
        let (start, mut copied, mut places) = (text.len(), 0, Vec::<Span>::new());
        for Marker { span, .. } in Marker::all(line) {
            text += &line[copied..span.start];
            places.push(text.len()..text.len() + STAND_IN.len());
            text += STAND_IN;
            copied = span.end;
        }
        text += &line[copied..];
        let Some(last) = places.last() else { return true };
        let mut masked = Vec::new();
        for rules in [baseline(), self] {
            lines::find(rules, &text, &mut masked);
        }
        masked.retain(|span| span.start >= start && span.start < last.end && !span.is_empty());
        masked.iter().all(|it| places.contains(it)) && places.iter().all(|it| masked.contains(it))
    }
}

/// Whether the word says that the secret after it is given in clear, as the `0` of `secret 0` does.
pub fn marks_clear_text(word: &str) -> bool {
    WORDS.clear_marks.has(word)
}

/// Whether one of the words could be a keyword after which a person's own text follows.
pub fn starts_free_text(words: &[String], more_keywords: &[String]) -> bool {
    words.iter().enumerate().any(|(at, word)| {
        let word = word.to_ascii_lowercase();
        // In `priv des` it is a cipher.
        let is_cipher = WORDS.is_algorithm(&word) && at > 0 && WORDS.hints.has(&words[at - 1]);
        let mut keywords = WORDS.free_text.words().iter().chain(more_keywords);
        word.len() > 1 && !is_cipher && keywords.any(|it| it.starts_with(&word))
    })
}
