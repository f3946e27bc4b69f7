//! Passes over the lines that cannot fit some shapes, without reading them whole.

use std::collections::HashMap;

use netsluice_platform::{ConfigSyntax, Shape};

use crate::inverse::prefixes;

/// A section's lines start in few different ways, and each way is tried once.
pub(crate) struct Sieve<'a> {
    syntax: &'a ConfigSyntax,
    shapes: &'a [Shape],
    known: HashMap<&'a str, bool>,
}

impl<'a> Sieve<'a> {
    pub fn new(syntax: &'a ConfigSyntax, shapes: &'a [Shape]) -> Self {
        Self { syntax, shapes, known: HashMap::new() }
    }

    /// Whether a line of one of the shapes can start with this one's first two words.
    pub fn admits(&mut self, line: &'a str) -> bool {
        prefixes(line).take(2).all(|start| {
            *self.known.entry(start).or_insert_with(|| {
                let words: Vec<_> = start.split_whitespace().map(str::to_owned).collect();
                self.shapes.iter().any(|shape| shape.can_start_with(self.syntax, &words))
            })
        })
    }
}
