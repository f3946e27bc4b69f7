//! Keys, ready to be looked up and written.

use std::borrow::Cow;

use crate::bytes::hash;
use crate::json::escaped;

pub(crate) struct Key<'a> {
    /// As it stands between quotes in JSON.
    pub text: Cow<'a, str>,
    pub hash: u32,
}

impl<'a> Key<'a> {
    #[inline(always)]
    pub fn new(key: &'a str) -> Self {
        Self::from_escaped(escaped(key))
    }

    #[inline(always)]
    pub fn from_escaped(text: Cow<'a, str>) -> Self {
        Self { hash: hash(text.as_bytes()) as u32, text }
    }
}
