//! Passwords that are masked wherever they appear.

use std::collections::{BTreeSet, HashSet};
use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::Span;
use crate::vocabulary::WORDS;

/// Anything shorter appears in ordinary output by chance.
const SHORTEST: usize = 4;
const LONGEST_PLAIN_WORD: usize = 8;
const FILTER_BITS: u32 = 20;
const URL_RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Known passwords. One that is only a short word or number, such as `cisco`, is left to the grammar: masking it
/// everywhere would mangle ordinary output, and show where the word used to be.
#[derive(Clone, Default)]
pub struct Literals {
    values: HashSet<Box<[u8]>>,
    lengths: BTreeSet<usize>,
    /// A bit for the hash of each value's first bytes.
    starts: Vec<u64>,
}

impl Literals {
    pub fn new(passwords: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut literals = Self::default();
        passwords.into_iter().for_each(|password| literals.add(password.as_ref()));
        literals
    }

    /// Whether a password is unusual enough to be masked everywhere, without mangling other text.
    pub fn can_mask(password: &str) -> bool {
        !is_plain(password.trim()) && !WORDS.knows(password)
    }

    /// Adds a password, as it is and as JSON, XML and URLs write it.
    pub fn add(&mut self, password: &str) {
        if is_plain(password.trim()) {
            return;
        }
        self.insert(password);
        if !password.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            let json = serde_json::Value::from(password).to_string();
            self.insert(&json[1..json.len() - 1]);
            self.insert(&quick_xml::escape::escape(password));
            self.insert(&quick_xml::escape::partial_escape(password));
            self.insert(&utf8_percent_encode(password, URL_RESERVED).to_string());
        }
    }

    fn insert(&mut self, value: &str) {
        let Some(start) = value.as_bytes().first_chunk() else { return };
        self.starts.resize(1 << (FILTER_BITS - 6), 0);
        let (word, bit) = slot(*start);
        self.starts[word] |= bit;
        self.lengths.insert(value.len());
        self.values.insert(value.as_bytes().into());
    }

    pub(crate) fn find(&self, text: &str, spans: &mut Vec<Span>) {
        if self.values.is_empty() {
            return;
        }
        let text = text.as_bytes();
        for (at, start) in text.array_windows().enumerate() {
            let (word, bit) = slot(*start);
            if self.starts[word] & bit != 0 {
                let mut candidates = self.lengths.iter().rev().map(|length| at..at + length);
                spans.extend(candidates.find(|span| {
                    text.get(span.clone()).is_some_and(|it| self.values.contains(it))
                }));
            }
        }
    }
}

fn slot(start: [u8; SHORTEST]) -> (usize, u64) {
    let hash = u32::from_le_bytes(start).wrapping_mul(0x9e37_79b1) >> (u32::BITS - FILTER_BITS);
    (hash as usize / 64, 1 << (hash % 64))
}

fn is_plain(password: &str) -> bool {
    let all = |skip, test: fn(&u8) -> bool| password.as_bytes().iter().skip(skip).all(test);
    let is_word = all(0, u8::is_ascii_alphabetic)
        && (all(1, u8::is_ascii_lowercase) || all(0, u8::is_ascii_uppercase));
    password.len() < SHORTEST
        || password.len() <= LONGEST_PLAIN_WORD && (is_word || all(0, u8::is_ascii_digit))
}

impl fmt::Debug for Literals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Literals").finish_non_exhaustive()
    }
}
