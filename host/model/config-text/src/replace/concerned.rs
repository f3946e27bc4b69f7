//! The part of a configuration that some corrections may touch. A prediction needs no more.

use std::collections::{HashMap, HashSet};

use netsluice_platform::Style;

use super::{Correction, split};
use crate::inverse::prefixes;
use crate::{ConfigNode, Dialect};

/// Lines that start with so many of the same words may be about the same thing.
const TELLING_WORDS: usize = 3;
/// A section of up to so many lines is kept whole, since they show a reader where a change is.
const SHORT_SECTION: usize = 100;

impl Dialect<'_> {
    /// `running` without the lines and sections that the corrections have nothing to do with.
    pub fn concerned(
        &self,
        mut running: Vec<ConfigNode>,
        corrections: &[Correction],
    ) -> Vec<ConfigNode> {
        self.narrow(&mut running, &corrections.iter().collect::<Vec<_>>(), 0);
        running
    }

    fn narrow(&self, nodes: &mut Vec<ConfigNode>, corrections: &[&Correction], depth: usize) {
        let (mut below, mut named, mut openings) =
            (HashMap::<&str, Vec<_>>::new(), HashSet::new(), HashSet::new());
        for &correction in corrections {
            if let Some(heading) = correction.parents.get(depth) {
                below.entry(heading).or_default().push(correction);
                continue;
            }
            let words = split(&correction.line);
            let takes_others =
                self.rules.cascades.iter().any(|it| it.line.fit(self.syntax, &words).is_some());
            if takes_others || self.syntax.style != Style::Indented {
                return;
            }
            named.extend(correction.instead_of.as_deref());
            let setting = self.without_verb(&words);
            openings.insert(setting[..setting.len().min(TELLING_WORDS)].join(" "));
        }
        // A section keeps its first line, lest it seem to be emptied.
        let mut is_first = depth > 0;
        nodes.retain_mut(|node| {
            let own = below.get(node.line.as_str());
            if let Some(own) = own.filter(|_| self.is_long(node)) {
                self.narrow(&mut node.children, own, depth + 1);
            }
            std::mem::take(&mut is_first)
                || own.is_some()
                || named.contains(node.line.as_str())
                || prefixes(&node.line).take(TELLING_WORDS).any(|it| openings.contains(it))
        });
    }

    /// A list is never cut, since a new entry gets its place from the others.
    fn is_long(&self, section: &ConfigNode) -> bool {
        let below = section.children.iter().map(|it| 1 + it.children.len());
        let is_entry = |node: &ConfigNode| self.entry(&split(&section.line), &node.line).is_some();
        below.sum::<usize>() > SHORT_SECTION
            && self.syntax.style == Style::Indented
            && !section.children.last().is_some_and(is_entry)
    }
}
