//! Puts the ways of finding secrets together, and replaces what they find.

use std::borrow::Cow;

use ring::hmac;

use crate::rules::baseline;
use crate::{Literals, Marker, SecretRules, Span, json, lines, token, xml};

/// How many times JSON inside a JSON string is decoded. Deeper, it is redacted as text.
const MAX_NESTING: u8 = 4;

/// Makes the same token for the same secret for as long as its key is kept.
#[derive(Clone, Debug)]
pub struct Redactor {
    key: hmac::Key,
}

impl Redactor {
    pub fn new(key: [u8; 32]) -> Self {
        Self { key: hmac::Key::new(hmac::HMAC_SHA256, &key) }
    }

    /// The token for a secret, such as `<secret:1a2b3c4d5e6f>`. A marker stays as it is.
    pub fn token(&self, value: &str) -> String {
        Marker::whole(value).map_or_else(|| token::make(&self.key, value), |_| value.to_owned())
    }

    /// Replaces each secret with its token. Text without one is borrowed.
    pub fn redact<'a>(
        &self,
        rules: &SecretRules,
        literals: &Literals,
        text: &'a str,
    ) -> Cow<'a, str> {
        Pass { redactor: self, rules, literals, nesting: 0 }.any(text)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub redactor: &'a Redactor,
    rules: &'a SecretRules,
    literals: &'a Literals,
    nesting: u8,
}

impl Pass<'_> {
    /// Redacts the contents of a JSON string.
    pub fn nested<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.may_hold_secrets(text) {
            true => Self { nesting: self.nesting + 1, ..*self }.any(text),
            false => Cow::Borrowed(text),
        }
    }

    fn any<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut locator = json::Locator::default();
        let Some(document) = (self.nesting < MAX_NESTING).then(|| locator.next(text)).flatten()
        else {
            return self.plain(text);
        };
        if !self.may_hold_secrets(text) {
            return Cow::Borrowed(text);
        }
        let mut edits = Vec::new();
        let (mut at, mut next) = (0, Some(document));
        loop {
            let plain = at..next.as_ref().map_or(text.len(), |document| at + document.start);
            if let Cow::Owned(redacted) = self.plain(&text[plain.clone()]) {
                edits.push((plain.clone(), redacted));
            }
            let Some(document) = next else { return edited(text, edits) };
            at += document.end;
            json::redact(self, &text[..at], plain.end, &mut edits);
            next = locator.next(&text[at..]);
        }
    }

    fn may_hold_secrets(&self, text: &str) -> bool {
        let triggers = [&baseline().triggers, &self.rules.triggers];
        triggers.iter().any(|words| words.occur_in(text)) || text.contains("\\u") || {
            let mut spans = Vec::new();
            self.literals.find(text, &mut spans);
            !spans.is_empty()
        }
    }

    fn plain<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut spans = Vec::new();
        let xml::Found { covered: xml, markup: mut gaps } =
            xml::find(text, &mut spans).unwrap_or_default();
        // XML may be one long line, so there each closing tag ends a line, and an attribute's value is one.
        let closings = text[xml.clone()].match_indices("</").map(|(at, _)| xml.start + at);
        gaps.extend(closings.chain([text.len()]).map(|at| at..at));
        gaps.sort_by_key(|gap| gap.start);
        let mut start = 0;
        for Span { start: end, end: next } in gaps {
            let known = spans.len();
            lines::find(baseline(), &text[start..end], &mut spans);
            lines::find(self.rules, &text[start..end], &mut spans);
            spans[known..].iter_mut().for_each(|span| *span = start + span.start..start + span.end);
            start = next;
        }
        lines::find_quoted_in_comments(text, &mut spans);
        lines::find_private_keys(text, &mut spans);
        self.literals.find(text, &mut spans);
        spans.retain(|span| !span.is_empty() && !token::is_token(&text[span.clone()]));
        let token = |span: &Span| {
            let secret = &text[span.clone()];
            if !xml.contains(&span.start) {
                return self.redactor.token(secret);
            }
            let secret = quick_xml::escape::unescape(secret).unwrap_or(secret.into());
            quick_xml::escape::escape(self.redactor.token(&secret)).into_owned()
        };
        edited(text, merged(spans).into_iter().map(|span| (span.clone(), token(&span))).collect())
    }
}

/// The text with each span replaced. The spans are in order.
fn edited(text: &str, edits: Vec<(Span, String)>) -> Cow<'_, str> {
    if edits.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut output, mut copied) = (String::with_capacity(text.len()), 0);
    for (span, replacement) in edits {
        output.push_str(&text[copied..span.start]);
        output.push_str(&replacement);
        copied = span.end;
    }
    output.push_str(&text[copied..]);
    Cow::Owned(output)
}

/// In order, with those that overlap joined.
fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    spans
}
