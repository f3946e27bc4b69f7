//! Which old entry each new one is, and the number that it is to have.

use std::collections::{HashMap, HashSet};

use netsluice_api::Result;
use netsluice_platform::words::listed;

use super::editor::{ListEditor, Placing};
use crate::LineIndex;
use crate::inverse::longest_rising;
use crate::values::Reading;

/// Entries without numbers get some of our own, this far apart.
pub(super) const SPACING: u64 = 1 << 24;

impl ListEditor<'_, '_> {
    /// Puts the new entries in the order of their numbers, if they have any, and gives those.
    pub(super) fn given_numbers(&mut self) -> Result<Option<Vec<u64>>> {
        let step = self.level.dialect.rules.sequence_step;
        if step == 0 || self.new.iter().all(|it| it.0.numbering.is_none()) {
            return Ok(None);
        }
        let mut last = 0_u64;
        let mut numbered: Vec<_> = (std::mem::take(&mut self.new).into_iter())
            .map(|it| {
                let number = it.0.number().unwrap_or((last - last % step).saturating_add(step));
                last = last.max(number);
                (number, it)
            })
            .collect();
        numbered.sort_by_key(|it| it.0);
        if let Some(pair) = numbered.windows(2).find(|it| it[0].0 == it[1].0) {
            return Err(self.level.twice(&pair[1].1.1.line, "number"));
        }
        let numbers;
        (numbers, self.new) = numbered.into_iter().unzip();
        Ok(Some(numbers))
    }

    pub(super) fn find_twins(&mut self) -> Result<()> {
        let syntax = self.level.dialect.syntax;
        let mut places = HashMap::<&str, Vec<usize>>::new();
        for (place, (entry, _)) in self.old.iter().enumerate().rev() {
            places.entry(&entry.rule).or_default().push(place);
        }
        let mut twins: Vec<_> =
            self.new.iter().map(|it| places.get_mut(it.0.rule.as_str())?.pop()).collect();
        let mut others: Vec<usize> = places.into_values().flatten().collect();
        others.sort_unstable();
        let lines: Vec<_> = others.iter().map(|&at| self.old[at].0.unnumbered()).collect();
        let mut index = LineIndex::new(syntax, lines.iter().map(String::as_str));
        let mut is_taken = vec![false; others.len()];
        let mut said: HashSet<&str> = HashSet::new();
        said.extend(
            self.new.iter().zip(&twins).filter(|it| it.1.is_some()).map(|it| &*it.0.0.rule),
        );
        for ((entry, node), twin) in self.new.iter().zip(&mut twins).filter(|it| it.1.is_none()) {
            if !others.is_empty() {
                let typed = Reading::new(syntax, &entry.unnumbered());
                let found = index.showing(&typed, |at| !is_taken[at]).first().copied();
                *twin = found.inspect(|&at| is_taken[at] = true).map(|at| others[at]);
            }
            // A device drops it, or refuses it, and it could never match.
            let is_remark =
                entry.rule.split(' ').next().is_some_and(|it| listed(&syntax.free_text, it));
            if !said.insert(&entry.rule) && twin.is_none() && !is_remark {
                return Err(self.level.twice(&node.line, "words"));
            }
        }
        self.twins = twins;
        Ok(())
    }

    /// For each new entry, whether its twin stays. As many permits as can stay do, and then the others.
    fn settled(&self) -> Vec<bool> {
        let mut settled = vec![false; self.new.len()];
        if self.placing == Placing::AtTheEnd {
            let mut last = None;
            for (twin, stays) in self.twins.iter().zip(&mut settled) {
                if twin.is_none() || *twin < last {
                    break;
                }
                (last, *stays) = (*twin, true);
            }
            return settled;
        }
        let mut settle = |places: Vec<usize>| {
            let twins: Vec<_> = places.iter().filter_map(|&at| self.twins[at]).collect();
            let run: Vec<_> = longest_rising(&twins).into_iter().map(|at| places[at]).collect();
            run.iter().for_each(|&at| settled[at] = true);
            run
        };
        let all = 0..self.new.len();
        let permits = settle(
            all.filter(|&at| self.twins[at].is_some() && self.new[at].0.permits()).collect(),
        );
        let mut above = None;
        for below in permits.into_iter().map(Some).chain([None]) {
            let [low, high] = [above, below].map(|at| at.and_then(|at: usize| self.twins[at]));
            let fits = |&at: &usize| {
                self.twins[at] > low && high.is_none_or(|high| self.twins[at] < Some(high))
            };
            let between = above.map_or(0, |at| at + 1)..below.unwrap_or(self.new.len());
            settle(between.filter(fits).collect());
            above = below;
        }
        settled
    }

    /// Numbers that give the wanted order and move the fewest entries. Free ones are preferred.
    pub(super) fn chosen_numbers(&self) -> Vec<u64> {
        let step = match self.placing {
            Placing::Numbers(_) => self.level.dialect.rules.sequence_step,
            _ => SPACING,
        };
        let (settled, mut numbers) = (self.settled(), Vec::<u64>::with_capacity(self.new.len()));
        for at in (0..self.new.len()).filter(|&at| settled[at]) {
            let own = self.twins[at].map_or(0, |twin| self.old_numbers[twin]);
            let (low, count) = (numbers.last().copied().unwrap_or(0), (at - numbers.len()) as u64);
            // Without room above it, it moves down too.
            if own <= low.saturating_add(count) && count > 0 || own < low {
                continue;
            }
            let first = self.old_numbers.partition_point(|&it| it <= low);
            let taken = self.old_numbers[first..].iter().copied().take_while(|&it| it < own);
            let ends: Vec<_> = [low].into_iter().chain(taken).chain([own]).collect();
            let widest = ends.windows(2).map(|it| (it[0], it[1])).max_by_key(|it| it.1 - it.0);
            let (from, to) = widest.filter(|it| it.1 - it.0 > count).unwrap_or((low, own));
            numbers.extend((1..=count).map(|nth| from + (to - from) / (count + 1) * nth));
            numbers.push(own);
        }
        let last = self.old_numbers.last().copied().unwrap_or(0);
        let count = (self.new.len() - numbers.len()) as u64;
        numbers.extend((1..=count).map(|nth| (last - last % step).saturating_add(nth * step)));
        numbers
    }
}
