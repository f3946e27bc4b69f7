//! The lines that take one list from its old entries to its new ones.
//!
//! A list that gains its new entries from the top down, and then loses its old ones from the bottom
//! up, decides each packet as the old list or as the new one does. That is the order wherever the
//! new entries have free numbers. Where they do not, the permits go first, so that the list may
//! permit more for a moment but denies no more than it must.

use std::collections::{BTreeMap, HashMap, HashSet};

use netsluice_api::{Error, ErrorCode, Result};

use super::Listed;
use super::numbering::SPACING;
use crate::ConfigNode;
use crate::predict::chosen;
use crate::replace::settings::Level;
use crate::replace::{Correction, CorrectionKind, split};

/// How a device can be told where an entry goes.
#[derive(PartialEq)]
pub(super) enum Placing {
    /// The words before the number.
    Numbers(String),
    Positions,
    /// It cannot: each goes to the end.
    AtTheEnd,
}

/// One list, as it is after the corrections so far.
pub(super) struct ListEditor<'l, 'n> {
    pub level: &'l Level<'l>,
    name: &'l str,
    pub placing: Placing,
    pub old: Vec<Listed<'l, 'n>>,
    pub new: Vec<Listed<'l, 'n>>,
    pub old_numbers: Vec<u64>,
    new_numbers: Vec<u64>,
    /// For each new entry, the old one that says the same.
    pub twins: Vec<Option<usize>>,
    /// The old entries that are still there, by number.
    remaining: BTreeMap<u64, usize>,
    /// The numbers of all entries, in order, where positions count.
    positions: Vec<u64>,
    length: usize,
    /// The number and line of an entry that keeps the list from being empty.
    stand_in: Option<(u64, String)>,
    corrections: Vec<Correction>,
}

impl<'l, 'n> ListEditor<'l, 'n> {
    pub(super) fn new(
        level: &'l Level<'l>,
        name: &'l str,
        mut old: Vec<Listed<'l, 'n>>,
        new: Vec<Listed<'l, 'n>>,
    ) -> Result<Self> {
        let rules = level.dialect.rules;
        let is_numbered = |side: &[Listed]| side.iter().all(|it| it.0.numbering.is_some());
        let inserts =
            |it: &Listed| rules.insertion.as_ref().is_some_and(|own| own.line.is_match(&it.1.line));
        let placing = match old.first().and_then(|it| it.0.numbering.as_ref()) {
            Some((stem, _)) if is_numbered(&old) && rules.sequence_step > 0 => {
                Placing::Numbers(stem.clone())
            }
            _ if !old.is_empty() && old.iter().all(inserts) => Placing::Positions,
            _ => Placing::AtTheEnd,
        };
        let old_numbers = match placing {
            Placing::Numbers(_) => {
                old.sort_by_key(|it| it.0.number());
                old.iter().filter_map(|it| it.0.number()).collect()
            }
            _ => (1..=old.len() as u64).map(|place| place * SPACING).collect::<Vec<_>>(),
        };
        let mut editor = Self {
            remaining: old_numbers.iter().copied().zip(0..).collect(),
            positions: if placing == Placing::Positions { old_numbers.clone() } else { Vec::new() },
            length: old.len(),
            new_numbers: Vec::new(),
            twins: Vec::new(),
            stand_in: None,
            corrections: Vec::new(),
            level,
            name,
            placing,
            old,
            new,
            old_numbers,
        };
        let given = editor.given_numbers()?;
        editor.find_twins()?;
        editor.new_numbers = match given {
            Some(numbers) if matches!(editor.placing, Placing::Numbers(_)) => numbers,
            _ => editor.chosen_numbers(),
        };
        Ok(editor)
    }

    fn stays(&self, at: usize) -> bool {
        self.twins[at].is_some_and(|twin| self.old_numbers[twin] == self.new_numbers[at])
    }

    /// Where a removal could take another entry than the one that it names, all that it could take go
    /// first, from the top down, and those that are wanted are typed anew.
    fn remove_ambiguous(&mut self) -> Result<()> {
        let dialect = self.level.dialect;
        let mut alike = BTreeMap::<_, [Vec<usize>; 2]>::new();
        let shapes = &dialect.rules.replacing.removed_by_words;
        for (side, entries) in [&self.old, &self.new].into_iter().enumerate() {
            for (at, (_, node)) in entries.iter().enumerate().filter(|_| !shapes.is_empty()) {
                if let Some(fitted) = dialect.first_fit(shapes, &[], &split(&node.line)) {
                    alike.entry(chosen(&fitted, true)).or_default()[side].push(at);
                }
            }
        }
        for [old, new] in alike.into_values() {
            let staying = new.iter().filter(|&&at| self.stays(at)).count();
            let is_plain = match (&old[..], &new[..]) {
                ([_], []) => true,
                (&[old], &[new]) => {
                    self.twins[new].is_some() || self.old_numbers[old] == self.new_numbers[new]
                }
                _ => staying == old.len(),
            };
            if !is_plain {
                new.into_iter().for_each(|at| self.twins[at] = None);
                old.into_iter().try_for_each(|at| self.remove(self.old_numbers[at]))?;
            }
        }
        Ok(())
    }

    pub(super) fn correct(mut self) -> Result<Vec<Correction>> {
        self.remove_ambiguous()?;
        let (kept, pending): (Vec<_>, Vec<_>) = (0..self.new.len()).partition(|&at| self.stays(at));
        for at in kept {
            let Some(twin) = self.remaining.remove(&self.new_numbers[at]) else { continue };
            let (own, wanted) = (self.old[twin].1, self.new[at].1);
            let below = self.level.below(&own.line, Some(&own.children), &wanted.children)?;
            self.corrections.extend(below);
        }
        let is_free = |at: &usize| !self.remaining.contains_key(&self.new_numbers[*at]);
        let moves_a_permit =
            pending.iter().any(|&at| self.twins[at].is_some() && self.new[at].0.permits());
        if self.placing == Placing::AtTheEnd && moves_a_permit && !self.level.intent.is_atomic {
            return Err(self.unsafe_order(
                "the device shows no sequence numbers for it, so entries that stay would have to be removed and typed again",
            ));
        }
        if self.placing == Placing::AtTheEnd || pending.iter().all(is_free) && !moves_a_permit {
            pending.into_iter().try_for_each(|at| self.add(at))?;
        } else {
            self.add_permits_first(pending)?;
        }
        while let Some((&number, _)) = self.remaining.last_key_value() {
            self.remove(number)?;
        }
        if let Some((number, line)) = self.stand_in.take() {
            let removal = self.removal(&line, number);
            self.corrections.push(self.level.correction(removal, CorrectionKind::Removal));
        }
        Ok(self.corrections)
    }

    fn add_permits_first(&mut self, pending: Vec<usize>) -> Result<()> {
        let (permits, denies): (Vec<_>, Vec<_>) =
            pending.into_iter().partition(|&at| self.new[at].0.permits());
        let is_free = |at: &usize| !self.remaining.contains_key(&self.new_numbers[*at]);
        let (easy, hard): (Vec<_>, Vec<_>) =
            permits.into_iter().partition(|at| self.twins[*at].is_none() && is_free(at));
        easy.into_iter().try_for_each(|at| self.add(at))?;

        // An old deny must not catch what a permit above it let through until that moved.
        let holder = |at: &usize| self.remaining.get(&self.new_numbers[*at]).copied();
        let pending = || hard.iter().chain(&denies);
        let displaces_a_permit = hard.iter().any(|&at| self.twins[at].is_some())
            || pending().filter_map(holder).any(|old| self.old[old].0.permits());
        let needed: HashSet<usize> = pending().filter_map(holder).collect();
        let is_in_the_way = |&(_, &old): &(&u64, &usize)| {
            !self.old[old].0.permits() && (displaces_a_permit || !needed.contains(&old))
        };
        let early: Vec<u64> =
            self.remaining.iter().rev().filter(is_in_the_way).map(|it| *it.0).collect();
        // The last entry of all waits, unless it could deny a permit that moves.
        for number in early {
            if self.length > 1 || displaces_a_permit {
                self.remove(number)?;
            }
        }

        // A permit that holds another's number moves first.
        let successors: HashMap<usize, usize> =
            hard.iter().filter_map(|&at| Some((self.twins[at]?, at))).collect();
        let mut is_met = vec![false; self.new.len()];
        for first in hard {
            let (mut chain, mut next) = (Vec::new(), Some(first));
            while let Some(at) = next.filter(|&at| !std::mem::replace(&mut is_met[at], true)) {
                chain.push(at);
                let holder = self.remaining.get(&self.new_numbers[at]);
                next = holder.and_then(|old| successors.get(old)).copied();
            }
            chain.into_iter().rev().try_for_each(|at| self.add(at))?;
        }
        denies.into_iter().try_for_each(|at| self.add(at))
    }

    fn add(&mut self, at: usize) -> Result<()> {
        let (rules, number, node) =
            (self.level.dialect.rules, self.new_numbers[at], self.new[at].1);
        // No list holds an entry twice.
        if let Some(twin) = self.twins[at].map(|twin| self.old_numbers[twin]) {
            self.remove(twin)?;
        }
        let overwrites = rules.replacing.overwrites_entries;
        let overwritten = overwrites.then(|| self.remaining.remove(&number)).flatten();
        self.remove(number)?;
        let entry = &self.new[at].0;
        let line = match (&self.placing, &rules.insertion) {
            (Placing::Numbers(stem), _) => {
                format!("{stem} {number} {}", entry.rule).trim().to_owned()
            }
            (Placing::Positions, Some(insertion)) => {
                let place = self.positions.partition_point(|&it| it < number);
                self.positions.insert(place, number);
                let form = insertion.typed.replace("{position}", &(place + 1).to_string());
                match insertion.line.is_match(&entry.unnumbered()) {
                    true => insertion.line.replace(&entry.unnumbered(), form).into_owned(),
                    false => {
                        return Err(self.unsafe_order(
                            "an entry is not written in full, so it cannot be given a position",
                        ));
                    }
                }
            }
            _ if self.old.is_empty() => node.line.clone(),
            _ => entry.unnumbered(),
        };
        let mut typed =
            self.level.making(&ConfigNode { line, ..node.clone() }, CorrectionKind::Entry)?;
        if let Some(first) = typed.first_mut() {
            first.instead_of = overwritten.map(|old| self.old[old].1.line.clone());
        }
        self.corrections.append(&mut typed);
        self.length += usize::from(overwritten.is_none());
        Ok(())
    }

    /// Removes the old entry with this number, if it is still there.
    fn remove(&mut self, number: u64) -> Result<()> {
        let Some(old) = self.remaining.remove(&number) else { return Ok(()) };
        let (shown, is_atomic) = (&self.old[old].1.line, self.level.intent.is_atomic);
        let removal = self.removal(shown, number);
        if !self.new.is_empty() && !self.name.is_empty() && self.level.takes_others(&removal) {
            return Err(self.unsafe_order("removing one entry removes the whole list"));
        }
        let correction = self.level.correction(removal, CorrectionKind::Removal).instead_of(shown);
        if self.length == 1 && !self.new.is_empty() && !is_atomic {
            self.add_stand_in(old)?;
        }
        self.corrections.push(correction);
        if let Ok(place) = self.positions.binary_search(&number) {
            self.positions.remove(place);
        }
        self.length -= 1;
        Ok(())
    }

    fn removal(&self, line: &str, number: u64) -> String {
        match &self.placing {
            Placing::Numbers(stem) if self.name.is_empty() => {
                self.level.negated(format!("{stem} {number}").trim())
            }
            _ => self.level.negated(line),
        }
    }

    /// An empty list permits everything, or is dropped with its uses. A deny at its end changes nothing.
    fn add_stand_in(&mut self, last: usize) -> Result<()> {
        let (level, syntax) = (self.level, self.level.dialect.syntax);
        let words = if self.name.is_empty() { level.heading.clone() } else { split(self.name) };
        let mut known = level.dialect.rules.replacing.stand_ins.iter();
        let is_other =
            |rule: &String| self.new.iter().chain([&self.old[last]]).all(|it| it.0.rule != *rule);
        let rule =
            known.find(|(shape, rule)| shape.fit(syntax, &words).is_some() && is_other(rule));
        let (Placing::Numbers(stem), Some((_, rule))) = (&self.placing, rule) else {
            return Err(self.unsafe_order("it would be empty for a moment"));
        };
        let highest = self.old_numbers.iter().chain(&self.new_numbers).max().copied().unwrap_or(0);
        let number = highest.saturating_add(1);
        let line = format!("{stem} {number} {rule}").trim().to_owned();
        self.corrections.push(level.correction(line.clone(), CorrectionKind::Entry));
        (self.stand_in, self.length) = (Some((number, line)), self.length + 1);
        Ok(())
    }

    fn unsafe_order(&self, cause: &str) -> Error {
        let heading = self.level.parents.last().filter(|_| self.name.is_empty());
        let name = heading.map_or(self.name, String::as_str);
        ErrorCode::Unsupported
            .error(format!("`{name}` cannot be changed safely in place: {cause}"))
            .with_hint("Make the list under a new name, bind that, and then remove the old one.")
    }
}
