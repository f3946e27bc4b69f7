//! Runs a template's steps over a line, backtracking within a budget.

use std::cell::Cell;

use super::Template;
use super::compile::{Place, Step};
use super::kind::Kind;
use crate::Value;
use crate::bytes::{shared_length, starts_with};

const MAX_CAPTURES: usize = 16;

#[derive(Clone, Copy, Default)]
struct Span {
    step: u16,
    start: u16,
    end: u16,
}

/// What a template captured from a line.
pub struct Match<'a> {
    steps: &'static [Step],
    text: &'a str,
    spans: [Span; MAX_CAPTURES],
    count: usize,
    /// The steps that matching may still take.
    budget: usize,
}

impl<'a> Match<'a> {
    #[inline(always)]
    pub(crate) fn new(template: &'static Template, text: &'a str) -> Self {
        let spans = [Span::default(); MAX_CAPTURES];
        Self { steps: template.steps(), text, spans, count: 0, budget: 0 }
    }

    #[inline(always)]
    pub(crate) fn fits(&mut self, budget: &Cell<usize>) -> bool {
        self.budget = budget.get();
        let fits = u16::try_from(self.text.len()).is_ok() && self.run(0, 0, 0);
        budget.set(self.budget);
        fits && self.budget > 0
    }

    /// The capture of this name, unless it is in a group that was not taken.
    #[inline(never)]
    pub fn find(&self, name: &str) -> Option<&'a str> {
        self.capture(name).map(|(kind, text)| match kind {
            Kind::Constant(constant) => constant,
            _ => text,
        })
    }

    /// The capture of this name, or the empty string.
    pub fn get(&self, name: &str) -> &'a str {
        self.find(name).unwrap_or_default()
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// The capture of this name, typed as the template says.
    #[inline(never)]
    pub fn value(&self, name: &str) -> Value<'a> {
        self.capture(name).map_or(Value::Absent, |(kind, text)| kind.value(text))
    }

    /// The captures that are meant for the result, with their paths.
    #[inline(always)]
    pub(crate) fn for_each_field(&self, mut store: impl FnMut(&'static Place, Value<'a>)) {
        for span in &self.spans[..self.count] {
            if let Step::Capture { place: Some(place), kind, .. } =
                &self.steps[usize::from(span.step)]
            {
                store(place, kind.value(self.text_of(span)));
            }
        }
    }

    #[inline(always)]
    fn capture(&self, wanted: &str) -> Option<(Kind, &'a str)> {
        self.spans[..self.count].iter().find_map(|span| match self.steps[usize::from(span.step)] {
            Step::Capture { name, kind, .. }
                if name.len() == wanted.len()
                    && starts_with(name.as_bytes(), wanted.as_bytes()) =>
            {
                Some((kind, self.text_of(span)))
            }
            _ => None,
        })
    }

    fn text_of(&self, span: &Span) -> &'a str {
        self.text.get(span.start.into()..span.end.into()).unwrap_or_default()
    }

    /// Whether the steps from `step` fit the text from `at`, given `count` captures so far.
    // A fifth argument would go through memory in the sandbox, and stall every call.
    fn run(&mut self, mut step: usize, mut at: usize, mut count: usize) -> bool {
        let bytes = self.text.as_bytes();
        let Some(left) = self.budget.checked_sub(1) else { return false };
        self.budget = left;
        while let Some(current) = self.steps.get(step) {
            let rest = &bytes[at..];
            match *current {
                Step::Literal(literal) => match literal_length(literal, rest) {
                    Some(length) => at += length,
                    None => return false,
                },
                Step::ColumnGap => match blank_length(rest) {
                    0 | 1 => return false,
                    length => at += length,
                },
                Step::Jump(target) => {
                    step = target;
                    continue;
                }
                Step::Otherwise(target) => {
                    if self.run(step + 1, at, count) {
                        return true;
                    }
                    step = target;
                    continue;
                }
                Step::Capture { kind: Kind::Constant(_), .. } => {
                    count = self.record(step, at, at, count)
                }
                Step::Capture { kind: Kind::Run(form), .. } if !form.gives_way() => {
                    let end = at + form.run(rest);
                    if end == at {
                        return false;
                    }
                    count = self.record(step, at, end, count);
                    at = end;
                }
                Step::Capture { .. } => return self.try_lengths(step, at, count),
            }
            step += 1;
        }
        self.count = count;
        at == bytes.len() && count <= MAX_CAPTURES
    }

    /// Tries each length that a capture could have, until the steps after it fit.
    #[inline(never)]
    fn try_lengths(&mut self, step: usize, at: usize, count: usize) -> bool {
        let Step::Capture { kind, .. } = self.steps[step] else { return false };
        let (text, next) = (self.text, self.steps.get(step + 1));
        let rest = &text.as_bytes()[at..];
        let may_end = |length: usize| match next {
            None => length == rest.len(),
            Some(Step::Literal(literal)) => {
                rest.get(length).is_some_and(|&byte| fits(literal.as_bytes()[0], byte))
            }
            Some(_) => text.is_char_boundary(at + length),
        };
        let longest = match kind {
            Kind::Run(form) => form.run(rest),
            Kind::Text { .. } if next.is_some() => rest.len(),
            _ => 0,
        };
        self.budget = self.budget.saturating_sub(longest / 8);
        let mut rest_fits = |length: usize| {
            let count = self.record(step, at, at + length, count);
            self.run(step + 1, at + length, count)
        };
        match kind {
            Kind::Run(form) => (1..=longest).rev().any(|length| {
                may_end(length) && form.accepts(&rest[..length]) && rest_fits(length)
            }),
            Kind::Text { may_be_empty, .. } if next.is_none() => {
                (may_be_empty || !rest.is_empty()) && rest_fits(rest.len())
            }
            Kind::Text { may_be_empty, .. } => (usize::from(!may_be_empty)..=longest)
                .any(|length| may_end(length) && rest_fits(length)),
            Kind::OneOf(choices) => {
                choices.split('|').filter_map(|choice| literal_length(choice, rest)).any(rest_fits)
            }
            Kind::Constant(_) => rest_fits(0),
        }
    }

    /// Notes a capture if it has a name, and returns the new count.
    #[inline(always)]
    fn record(&mut self, step: usize, start: usize, end: usize, count: usize) -> usize {
        if matches!(self.steps[step], Step::Capture { name: "", .. }) {
            return count;
        }
        if let Some(span) = self.spans.get_mut(count) {
            *span = Span { step: step as u16, start: start as u16, end: end as u16 };
        }
        count + 1
    }
}

fn fits(wanted: u8, byte: u8) -> bool {
    wanted == byte || (wanted == b' ' && byte.is_ascii_whitespace())
}

fn blank_length(bytes: &[u8]) -> usize {
    bytes.len() - bytes.trim_ascii_start().len()
}

/// How many leading bytes the literal fits.
#[inline(always)]
fn literal_length(literal: &str, bytes: &[u8]) -> Option<usize> {
    let shared = shared_length(literal.as_bytes(), bytes);
    let is_at_blank = bytes.get(shared).is_some_and(u8::is_ascii_whitespace);
    match (shared == literal.len(), is_at_blank) {
        (true, true) if literal.ends_with(' ') => Some(shared + blank_length(&bytes[shared..])),
        (true, _) => Some(shared),
        (false, true) => loose_length(literal, bytes),
        (false, false) => None,
    }
}

/// As [`literal_length`], where the white space differs.
#[inline(never)]
fn loose_length(literal: &str, bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    for wanted in literal.bytes() {
        if !fits(wanted, *bytes.get(at)?) {
            return None;
        }
        at += if wanted == b' ' { blank_length(&bytes[at..]) } else { 1 };
    }
    Some(at)
}
