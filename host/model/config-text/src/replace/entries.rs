//! Lists whose order matters: access lists, prefix lists, route maps and the like.
//!
//! A list that gains its new entries from the top down, and then loses its old ones from the bottom
//! up, decides each packet as the old list or as the new one does. That is the order wherever the
//! new entries have free numbers. Where they do not, the permits go first, so that the list may
//! permit more for a moment but denies no more than it must.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use netsluice_api::{Error, ErrorCode, Result};
use netsluice_platform::words::{is_prefix, listed};
use netsluice_platform::{any_matches, vocabulary};

use super::settings::Level;
use super::turns::{Turn, Unit};
use super::{Correction, CorrectionKind, invalid, split};
use crate::inverse::{longest_rising, prefixes};
use crate::predict::chosen;
use crate::values::Reading;
use crate::{ConfigNode, Dialect, LineIndex};

/// Entries without numbers get some of our own, this far apart.
const SPACING: u64 = 1 << 24;

/// The parts of an entry's line.
#[derive(Clone)]
pub(super) struct Entry {
    /// Empty if the list is the section.
    list: String,
    /// The words before the number, and the number.
    numbering: Option<(String, u64)>,
    /// The words after those.
    rule: String,
    /// It is a list only by the driver's `ordered`.
    is_plain: bool,
}

type Listed<'n> = (Entry, &'n ConfigNode);

impl Dialect<'_> {
    pub(super) fn entry(&self, heading: &[String], line: &str) -> Option<Entry> {
        let mut words = split(line);
        let ending = self.syntax.endings.iter().find(|it| it.0.fit(self.syntax, &words).is_some());
        words.extend(ending.into_iter().flat_map(|it| split(&it.1)));
        let Some(fitted) = self.first_fit(&self.rules.entries, heading, &words) else {
            let list = self.rules.list_of(line)?.to_owned();
            // Some platforms keep one remark for a whole list.
            let has_text = words.iter().any(|word| listed(&self.syntax.free_text, word));
            if has_text && self.first_fit(&self.rules.values, heading, &words).is_some() {
                return None;
            }
            let rule = line.get(list.len()..)?.trim_start().to_owned();
            return Some(Entry { list, numbering: None, rule, is_plain: true });
        };
        let named = fitted.iter().take_while(|it| !it.is_marked).count();
        let at = fitted.iter().skip(named).position(|it| it.is_number).map(|at| at + named);
        let stem = |at| fitted[..at].iter().map(|it| it.word).collect::<Vec<_>>().join(" ");
        Some(Entry {
            list: chosen(&fitted, false).join(" "),
            numbering: at.and_then(|at| Some((stem(at), words[at].parse().ok()?))),
            rule: words[at.map_or(named, |at| at + 1)..].join(" "),
            is_plain: false,
        })
    }
}

impl Entry {
    fn number(&self) -> Option<u64> {
        self.numbering.as_ref().map(|it| it.1)
    }

    fn unnumbered(&self) -> String {
        format!("{} {}", self.list, self.rule).trim().to_owned()
    }

    fn permits(&self) -> bool {
        let permit = &vocabulary().entries.actions[0];
        self.rule.split(' ').take(2).any(|word| word.len() > 2 && is_prefix(word, permit))
    }
}

impl Level<'_> {
    pub(super) fn correct_lists<'n>(
        &self,
        now: &'n [ConfigNode],
        wanted: &'n [ConfigNode],
        units: &mut Vec<Unit<'n>>,
        seen_to: &mut HashSet<*const ConfigNode>,
    ) -> Result<()> {
        let mut lists = BTreeMap::<String, [Vec<Listed>; 2]>::new();
        let (Dialect { syntax, rules }, mut known) = (self.dialect, HashMap::new());
        let mut may_be_entry = |line: &'n str| {
            let start = prefixes(line).nth(1).unwrap_or(line);
            *known.entry(start).or_insert_with(|| {
                let words = split(start);
                rules.entries.iter().any(|shape| shape.can_start_with(syntax, &words))
            }) || any_matches(&rules.ordered, line)
        };
        let mut read = HashMap::new();
        for (side, nodes) in [now, wanted].into_iter().enumerate() {
            for node in nodes.iter().filter(|node| may_be_entry(&node.line)) {
                let entry = read.entry(&node.line);
                let entry = entry.or_insert_with(|| self.dialect.entry(&self.heading, &node.line));
                if let Some(entry) = entry {
                    lists.entry(entry.list.clone()).or_default()[side].push((entry.clone(), node));
                }
            }
        }
        let by_start = std::cell::OnceCell::new();
        let starts = || by_start.get_or_init(|| [now, wanted].map(by_list_name));
        for (name, mut sides) in lists {
            self.set_remarks_aside(&mut sides);
            seen_to.extend(sides.iter().flatten().map(|it| std::ptr::from_ref(it.1)));
            let [old, new] = sides;
            if old.iter().map(|it| it.1).eq(new.iter().map(|it| it.1)) {
                continue;
            }
            let members = if new.is_empty() { &old } else { &new };
            let definition = self.dialect.definition(&self.heading, &members[0].1.line);
            let turn = match (&definition, new.is_empty()) {
                (Some((rank, _)), false) => Turn::Defining(*rank),
                (Some((rank, _)), true) => Turn::Undefining(Reverse(*rank)),
                (None, false) => Turn::Setting,
                (None, true) => Turn::Tidying,
            };
            let nodes = members.iter().map(|it| it.1).collect();
            let is_whole = new.is_empty()
                && !name.is_empty()
                && !old[0].0.is_plain
                && self.dialect.rules.sequence_step > 0
                && !starts()[1].contains_key(name.as_str());
            let corrections = if is_whole {
                // Its description goes with it.
                seen_to.extend(starts()[0].get(name.as_str()).into_iter().flatten().copied());
                let removal = self.correction(self.negated(&name), CorrectionKind::Removal);
                vec![removal.instead_of(&old[0].1.line)]
            } else if members[0].0.rule.is_empty() && members[0].0.numbering.is_some() {
                self.correct_clauses(&old, &new)?
            } else {
                ListEditor::new(self, &name, old, new)?.correct()?
            };
            units.push(Unit { turn, name: definition.map(|it| it.1), nodes, corrections });
        }
        Ok(())
    }

    /// Where remarks have no numbers of their own, nothing can be put between them and an entry.
    fn set_remarks_aside(&self, sides: &mut [Vec<Listed>; 2]) {
        let is_remark = |entry: &Entry| {
            listed(&self.dialect.syntax.free_text, entry.rule.split(' ').next().unwrap_or_default())
        };
        let is_shared = |side: &Vec<Listed>| {
            side.windows(2)
                .any(|it| it[0].0.number().is_some() && it[0].0.number() == it[1].0.number())
        };
        let is_mixed = |side: &Vec<Listed>| {
            side.iter().any(|it| it.0.numbering.is_some())
                && side.iter().any(|it| it.0.numbering.is_none() && is_remark(&it.0))
        };
        if sides.iter().any(|side| is_shared(side) || is_mixed(side)) {
            sides.iter_mut().for_each(|side| side.retain(|it| !is_remark(&it.0)));
        }
    }

    /// The entries of a route map, which are sections, and are known by their numbers alone.
    fn correct_clauses(&self, old: &[Listed], new: &[Listed]) -> Result<Vec<Correction>> {
        let mut old: BTreeMap<_, _> = old.iter().map(|it| (it.0.number(), it)).collect();
        let mut new: Vec<_> = new.iter().collect();
        new.sort_by_key(|it| it.0.number());
        if let Some(pair) = new.windows(2).find(|it| it[0].0.number() == it[1].0.number()) {
            return Err(self.twice(&pair[1].1.line, "number"));
        }
        let mut corrections = Vec::new();
        for (entry, node) in new {
            let Some((own, shown)) = old.remove(&entry.number()) else {
                corrections.extend(self.making(node, CorrectionKind::Heading)?);
                continue;
            };
            // It keeps its lines when its heading changes.
            let is_same = own.numbering == entry.numbering;
            let heading = if is_same { &shown.line } else { &node.line };
            if !is_same {
                let own = self.correction(heading.clone(), CorrectionKind::Heading);
                corrections.push(own.instead_of(&shown.line));
            }
            corrections.extend(self.below(heading, Some(&shown.children), &node.children)?);
        }
        corrections.extend(old.values().rev().map(|(_, node)| {
            self.correction(self.negated(&node.line), CorrectionKind::Removal)
                .instead_of(&node.line)
        }));
        Ok(corrections)
    }

    fn twice(&self, line: &str, what: &str) -> Error {
        let line = (self.intent.redact)(&self.parents, line);
        invalid(format!("`{line}` has the same {what} as another entry of its list"))
    }
}

/// A section's lines by their first few words.
fn by_list_name(nodes: &[ConfigNode]) -> HashMap<&str, Vec<*const ConfigNode>> {
    const LONGEST_NAME: usize = 4;
    let mut lines = HashMap::<_, Vec<_>>::new();
    for node in nodes {
        for start in prefixes(&node.line).take(LONGEST_NAME) {
            lines.entry(start).or_default().push(std::ptr::from_ref(node));
        }
    }
    lines
}

/// How a device can be told where an entry goes.
#[derive(PartialEq)]
enum Placing {
    /// The words before the number.
    Numbers(String),
    Positions,
    /// It cannot: each goes to the end.
    AtTheEnd,
}

/// One list, as it is after the corrections so far.
struct ListEditor<'l, 'n> {
    level: &'l Level<'l>,
    name: &'l str,
    placing: Placing,
    old: Vec<Listed<'n>>,
    new: Vec<Listed<'n>>,
    old_numbers: Vec<u64>,
    new_numbers: Vec<u64>,
    /// For each new entry, the old one that says the same.
    twins: Vec<Option<usize>>,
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
    fn new(
        level: &'l Level<'l>,
        name: &'l str,
        mut old: Vec<Listed<'n>>,
        new: Vec<Listed<'n>>,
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

    /// Puts the new entries in the order of their numbers, if they have any, and gives those.
    fn given_numbers(&mut self) -> Result<Option<Vec<u64>>> {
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

    fn find_twins(&mut self) -> Result<()> {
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
    fn chosen_numbers(&self) -> Vec<u64> {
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

    fn correct(mut self) -> Result<Vec<Correction>> {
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
