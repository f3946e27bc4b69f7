//! One line of output.

use std::cell::Cell;

use crate::bytes::first_word;
use crate::template::{Letters, Match, Template};
use crate::{Declined, Result, templates};

/// Matching may take this many steps for each byte of a line, so time stays linear in the output.
const STEPS_PER_BYTE: usize = 400;
const QUOTED_CHARS: usize = 160;

pub struct Line<'a> {
    /// Without the white space around it.
    pub text: &'a str,
    number: usize,
    /// The first four bytes, padded with zeros.
    opening: u32,
    letters: Cell<Option<Letters>>,
    steps: Cell<usize>,
}

impl<'a> Line<'a> {
    #[inline]
    pub(crate) fn new(raw: &'a str, number: usize) -> Self {
        let text = raw.trim_ascii();
        let steps = Cell::new((text.len() + 8).saturating_mul(STEPS_PER_BYTE));
        let opening = first_word(text.as_bytes()) as u32;
        Self { text, number, opening, letters: Cell::new(None), steps }
    }

    /// Other text, such as a piece of this line, to be scanned under its number.
    pub fn part<'p>(&self, text: &'p str) -> Line<'p> {
        Line::new(text, self.number)
    }

    /// Tries the templates in order. Once the line's steps are spent, nothing fits it.
    // Most templates are ruled out at a glance, which costs less than a call in the sandbox.
    #[inline(always)]
    pub fn first_match(&self, templates: &'static [Template]) -> Option<Match<'a>> {
        let mut candidates =
            templates.iter().filter(|it| it.could_fit(self.opening, || self.letters()));
        candidates.find_map(|template| self.attempt(template))
    }

    #[inline(never)]
    fn attempt(&self, template: &'static Template) -> Option<Match<'a>> {
        let mut attempt = Match::new(template, self.text);
        attempt.fits(&self.steps).then_some(attempt)
    }

    #[inline(always)]
    fn letters(&self) -> Letters {
        let letters = self.letters.get().unwrap_or_else(|| Letters::of(self.text));
        self.letters.set(Some(letters));
        letters
    }

    pub fn fits(&self, templates: &'static [Template]) -> bool {
        self.first_match(templates).is_some()
    }

    /// Whether the terminal session wrote this, rather than the command: a prompt, an echo or a timestamp.
    pub fn is_noise(&self) -> bool {
        self.fits(templates![
            "<{}>#",
            "{}\\>",
            "<<{}>#< >|{}\\>< >|>{:show|sho|sh|ping} {...}",
            "{:Mon|Tue|Wed|Thu|Fri|Sat|Sun} {} {:int} {:int}:{:int}:{:float} {}",
            "Load for five secs: {...}",
            "<Time source is|No time source,> {...}",
            "\\{<master|backup|primary|secondary|linecard><:{}>\\}<[edit]>",
            "[edit]",
            "{*}+++ {...} executing command {...} +++",
            "^C",
        ])
    }

    /// The verdict on a line that no template describes.
    pub fn expect_noise(&self) -> Result {
        if self.is_noise() { Ok(()) } else { Err(self.unknown()) }
    }

    /// The verdict on a line that carries no data: it must be one of `known`, or noise.
    pub fn expect(&self, known: &'static [Template]) -> Result {
        if self.fits(known) { Ok(()) } else { self.expect_noise() }
    }

    pub fn unknown(&self) -> Declined {
        Declined::UnknownLine {
            number: self.number,
            text: self.text.chars().take(QUOTED_CHARS).collect(),
        }
    }

    /// Whether this only underlines a heading.
    pub fn is_rule(&self) -> bool {
        self.text.bytes().all(|byte| matches!(byte, b'-' | b'=' | b'+' | b' ' | b'\t'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_echoes_and_timestamps_are_noise() {
        for text in [
            "R1#",
            "RP/0/RP0/CPU0:r1#sh arp",
            "lab@r1> show arp",
            "Mon Apr  7 17:46:45.631 UTC",
            "{master:0}",
            "{master:0}[edit]",
        ] {
            assert!(Line::new(text, 1).is_noise(), "{text}");
        }
    }

    #[test]
    fn errors_and_data_are_not_noise() {
        for text in
            ["% Invalid input detected at '^' marker.", "rack#4 uplink", "--More--", "shutdown now"]
        {
            assert_eq!(
                Line::new(text, 3).expect_noise(),
                Err(Declined::UnknownLine { number: 3, text: text.into() })
            );
        }
    }

    #[test]
    fn a_line_that_needs_too_much_backtracking_fits_nothing() {
        let text = format!("x{}", " a".repeat(500));
        let line = Line::new(&text, 1);
        assert!(!line.fits(templates!["{...} a {...} a {...} a {...} x", "{...}"]));
    }
}
