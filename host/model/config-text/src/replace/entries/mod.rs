//! Lists whose order matters: access lists, prefix lists, route maps and the like.

mod editor;
mod numbering;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use netsluice_api::{Error, Result};
use netsluice_platform::words::{is_prefix, listed};
use netsluice_platform::{any_matches, vocabulary};

use self::editor::ListEditor;
use super::settings::Level;
use super::turns::{Turn, Unit};
use super::{Correction, CorrectionKind, invalid, split};
use crate::inverse::prefixes;
use crate::predict::chosen;
use crate::sieve::Sieve;
use crate::{ConfigNode, Dialect};

/// The parts of an entry's line.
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

type Listed<'e, 'n> = (&'e Entry, &'n ConfigNode);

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
        let rules = self.dialect.rules;
        let mut sieve = Sieve::new(self.dialect.syntax, &rules.entries);
        let mut may_be_entry = |line| sieve.admits(line) || any_matches(&rules.ordered, line);
        // Most lines are on both sides, and are read once.
        let (mut entries, mut read) = (Vec::new(), HashMap::with_capacity(now.len()));
        let found = [now, wanted].map(|nodes| {
            let own = nodes.iter().filter_map(|node| {
                let place = *read.entry(node.line.as_str()).or_insert_with(|| {
                    let line = Some(node.line.as_str()).filter(|&line| may_be_entry(line))?;
                    entries.push(self.dialect.entry(&self.heading, line)?);
                    Some(entries.len() - 1)
                });
                Some((place?, node))
            });
            own.collect::<Vec<_>>()
        });
        let mut lists = BTreeMap::<&str, [Vec<Listed>; 2]>::new();
        for (side, found) in found.into_iter().enumerate() {
            for (place, node) in found {
                let entry = &entries[place];
                lists.entry(&entry.list).or_default()[side].push((entry, node));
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
                && !starts()[1].contains_key(name);
            let corrections = if is_whole {
                // Its description goes with it.
                seen_to.extend(starts()[0].get(name).into_iter().flatten().copied());
                let removal = self.correction(self.negated(name), CorrectionKind::Removal);
                vec![removal.instead_of(&old[0].1.line)]
            } else if members[0].0.rule.is_empty() && members[0].0.numbering.is_some() {
                self.correct_clauses(&old, &new)?
            } else {
                ListEditor::new(self, name, old, new)?.correct()?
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
                && side.iter().any(|it| it.0.numbering.is_none() && is_remark(it.0))
        };
        if sides.iter().any(|side| is_shared(side) || is_mixed(side)) {
            sides.iter_mut().for_each(|side| side.retain(|it| !is_remark(it.0)));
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
