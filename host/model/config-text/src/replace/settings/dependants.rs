//! Lines that take others with them.

use std::collections::HashSet;

use super::Level;
use super::comparison::Comparison;
use crate::ConfigNode;
use crate::inverse::prefixes;
use crate::replace::{Correction, CorrectionKind, split};

impl Level<'_> {
    /// Removes first what takes other lines with it, such as a neighbour: that is one line, and the
    /// neighbour is never left without its filters. Also gives the section as it will be once those
    /// and the new lines have taken theirs, if they take any.
    pub(super) fn clear_with_dependants(
        &self,
        now: &[ConfigNode],
        wanted: &[ConfigNode],
    ) -> (Vec<Correction>, Option<Vec<ConfigNode>>) {
        // At the top level such a line removes a thing with a name, and has its turn for that.
        let Some(heading) = self.parents.last() else { return (Vec::new(), None) };
        let [own, all] = [now, wanted].map(|nodes| nodes.iter().collect::<Vec<_>>());
        let Comparison { wanted: needed, surplus } = self.compare(&own, &all, false);
        let mut removals: Vec<_> = (surplus.iter())
            .map(|it| (it.line.as_str(), self.opposite(&it.line)))
            .filter(|(_, removal)| self.takes_others(removal))
            .map(|(line, removal)| (line, self.widest_removal(line).unwrap_or(removal)))
            .collect();
        if !removals.is_empty() {
            let overwritten = self.overwritten(&needed, &surplus);
            let staying: HashSet<&str> = overwritten.values().map(|it| it.line.as_str()).collect();
            removals.retain(|it| !staying.contains(it.0));
        }
        // A group goes before its members only if they go with it.
        removals
            .sort_by_cached_key(|it| self.dialect.definition(&self.heading, it.0).map(|it| it.0));
        let new = needed.iter().filter(|it| it.1.is_none()).map(|it| it.0.line.as_str());
        let new: Vec<_> = new.filter(|line| self.takes_others(line)).collect();
        if removals.is_empty() && new.is_empty() {
            return (Vec::new(), None);
        }
        let (rest, needed) = self.dialect.after_cascades(heading, now, &removals, &new);
        let removal = |at: usize| {
            let (line, removal) = &removals[at];
            self.correction(removal.clone(), CorrectionKind::Removal).instead_of(line)
        };
        (needed.into_iter().map(removal).collect(), Some(rest))
    }

    /// Platforms differ in what goes with one line of a thing, and agree on what goes with its name.
    fn widest_removal(&self, line: &str) -> Option<String> {
        let (_, name) = self.dialect.definition(&self.heading, line)?;
        let start = prefixes(line).find(|it| it.rsplit(' ').next() == Some(name.as_str()))?;
        Some(self.negated(start)).filter(|removal| self.takes_others(removal))
    }

    pub fn takes_others(&self, line: &str) -> bool {
        let (syntax, words) = (self.dialect.syntax, split(line));
        self.dialect.rules.cascades.iter().any(|cascade| {
            cascade.line.fit(syntax, &words).is_some()
                && cascade.line.applies_under(syntax, &self.heading)
        })
    }
}
