//! Corrections for indented sections.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use netsluice_api::Result;
use netsluice_platform::words::listed;
use netsluice_platform::{Shape, Verb};

use super::text::sections_in;
use super::turns::{Turn, Unit, in_turn};
use super::{Correction, CorrectionKind, Intent, split};
use crate::account::Setting as Subject;
use crate::inverse::prefixes;
use crate::lists::List;
use crate::predict::chosen;
use crate::values::Reading;
use crate::{ConfigNode, Dialect, Line, LineIndex, with_body};

pub(super) fn corrections(
    dialect: Dialect,
    running: &[ConfigNode],
    wanted: &[ConfigNode],
    intent: &Intent,
) -> Result<Vec<Correction>> {
    let defaults = dialect.rules.replacing.defaults_unless.iter().collect();
    let top = Level { dialect, intent, parents: Vec::new(), heading: Vec::new(), defaults };
    let top = top.among(running, wanted);
    let (mut corrections, rest) = top.release_addresses(running, wanted);
    corrections.extend(top.correct(Some(rest.as_deref().unwrap_or(running)), wanted)?);
    corrections.extend(dialect.repairs(&corrections, wanted));
    Ok(corrections)
}

/// One section.
pub(super) struct Level<'a> {
    pub dialect: Dialect<'a>,
    pub intent: &'a Intent<'a>,
    pub parents: Vec<String>,
    /// The words of the last of them.
    pub heading: Vec<String>,
    /// Those of the driver's `defaults_unless` that hold here.
    defaults: Vec<&'a (Shape, String)>,
}

/// How the lines of a section stand to the wanted ones.
#[derive(Default)]
struct Comparison<'n> {
    /// Each wanted line that needs something, with the device's line that it is.
    wanted: Vec<(&'n ConfigNode, Option<&'n ConfigNode>)>,
    surplus: Vec<&'n ConfigNode>,
}

impl Level<'_> {
    /// `now` is `None` if the section is new.
    pub fn below(
        &self,
        heading: &str,
        now: Option<&[ConfigNode]>,
        wanted: &[ConfigNode],
    ) -> Result<Vec<Correction>> {
        if now == Some(wanted) {
            return Ok(Vec::new());
        }
        let parents = [&self.parents[..], &[heading.to_owned()]].concat();
        let level = Level {
            parents,
            heading: self.read(heading),
            defaults: self.defaults.clone(),
            ..*self
        };
        level.among(now.unwrap_or_default(), wanted).correct(now, wanted)
    }

    fn among(mut self, now: &[ConfigNode], wanted: &[ConfigNode]) -> Self {
        self.defaults.retain(|(_, unless)| now.iter().chain(wanted).all(|it| it.line != *unless));
        self
    }

    fn correct(
        &self,
        now: Option<&[ConfigNode]>,
        wanted: &[ConfigNode],
    ) -> Result<Vec<Correction>> {
        let (is_new, now) = (now.is_none(), now.unwrap_or_default());
        let homed = self.homed(now, wanted);
        let wanted = homed.as_deref().unwrap_or(wanted);
        let (mut corrections, rest) = self.clear_with_dependants(now, wanted);
        let now = rest.as_deref().unwrap_or(now);

        let (mut units, mut seen_to) = (Vec::new(), HashSet::new());
        self.correct_members(now, wanted, &mut units, &mut seen_to);
        self.correct_lists(now, wanted, &mut units, &mut seen_to)?;
        let [now, all] = [now, wanted].map(|nodes| {
            nodes
                .iter()
                .filter(|it| !seen_to.contains(&std::ptr::from_ref(*it)))
                .collect::<Vec<_>>()
        });
        let Comparison { wanted: needed, surplus } = self.compare(&now, &all, is_new);
        let mut overwritten = self.overwritten(&needed, &surplus);
        let gone: HashSet<_> = overwritten.values().map(|it| std::ptr::from_ref(*it)).collect();
        let has_surplus = surplus.len() > gone.len();
        let starts = wanted.iter().filter(|_| has_surplus).flat_map(|it| prefixes(&it.line));
        let starts: HashSet<&str> = starts.collect();
        for &node in surplus.iter().rev().filter(|it| !gone.contains(&std::ptr::from_ref(**it))) {
            units.extend(self.removal(node, &starts)?);
        }
        for (place, (node, own)) in needed.into_iter().enumerate() {
            units.push(self.addition(node, own, overwritten.remove(&place))?);
        }
        corrections.extend(in_turn(units));
        Ok(corrections)
    }

    pub fn read(&self, line: &str) -> Vec<String> {
        Reading::new(self.dialect.syntax, line).completed(self.dialect.syntax).words
    }

    fn fits(&self, shapes: &[Shape], line: &str) -> bool {
        !shapes.is_empty() && self.dialect.first_fit(shapes, &self.heading, &split(line)).is_some()
    }

    pub fn correction(&self, line: String, kind: CorrectionKind) -> Correction {
        Correction::new(&self.parents, line, kind)
    }

    pub fn negated(&self, line: &str) -> String {
        format!("{} {line}", self.dialect.syntax.word(Verb::Negate))
    }

    /// The wanted lines, if some must move to the section in which the device shows them.
    fn homed(&self, now: &[ConfigNode], wanted: &[ConfigNode]) -> Option<Vec<ConfigNode>> {
        let Dialect { syntax, rules } = self.dialect;
        let homes = rules.homes.iter().filter(|(shape, home)| {
            let is_shown = |nodes| self.dialect.find(nodes, home).is_some();
            shape.applies_under(syntax, &self.heading)
                && (rules.replacing.always_at_home || is_shown(now) || is_shown(wanted))
        });
        let homes: Vec<_> = homes.collect();
        let home_of = |node: &ConfigNode| {
            let fits = |shape: &Shape| {
                shape.fit(syntax, self.dialect.without_verb(&split(&node.line))).is_some()
            };
            homes.iter().find(|it| fits(&it.0)).map(|it| &it.1)
        };
        wanted.iter().find_map(home_of)?;
        // Where the device itself shows such a line above its home, it stays there.
        let shown: HashSet<&str> = now.iter().map(|it| it.line.as_str()).collect();
        let (mut kept, mut moved) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for node in wanted {
            match home_of(node).filter(|_| !shown.contains(node.line.as_str())) {
                Some(home) => moved.entry(home).or_default().push(node.clone()),
                None => kept.push(node.clone()),
            }
        }
        for (_, home) in homes {
            let Some(children) = moved.remove(home) else { continue };
            match self.dialect.find(&kept, home) {
                Some(place) => kept[place].children.extend(children),
                None => kept.push(ConfigNode { line: home.clone(), body: Vec::new(), children }),
            }
        }
        Some(kept)
    }

    /// Removes first what takes other lines with it, such as a neighbour: that is one line, and the
    /// neighbour is never left without its filters. Also gives the section as it will be once those
    /// and the new lines have taken theirs, if they take any.
    fn clear_with_dependants(
        &self,
        now: &[ConfigNode],
        wanted: &[ConfigNode],
    ) -> (Vec<Correction>, Option<Vec<ConfigNode>>) {
        // At the top level such a line removes a thing with a name, and has its turn for that.
        let Some(heading) = self.parents.last() else { return (Vec::new(), None) };
        let [own, all] = [now, wanted].map(|nodes| nodes.iter().collect::<Vec<_>>());
        let Comparison { wanted: needed, surplus } = self.compare(&own, &all, false);
        let overwritten = self.overwritten(&needed, &surplus);
        let staying: HashSet<&str> = overwritten.values().map(|it| it.line.as_str()).collect();
        let mut removals: Vec<_> = (surplus.into_iter())
            .filter(|it| !staying.contains(it.line.as_str()))
            .map(|it| (it.line.as_str(), self.opposite(&it.line)))
            .filter(|(_, removal)| self.takes_others(removal))
            .map(|(line, removal)| (line, self.widest_removal(line).unwrap_or(removal)))
            .collect();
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

    /// Lists of members, such as a trunk's VLANs.
    fn correct_members<'n>(
        &self,
        now: &'n [ConfigNode],
        wanted: &'n [ConfigNode],
        units: &mut Vec<Unit<'n>>,
        seen_to: &mut HashSet<*const ConfigNode>,
    ) {
        let (dialect, heading) = (self.dialect, self.parents.last().map(String::as_str));
        let (old, new, empty) =
            (dialect.lists(heading, now), dialect.lists(heading, wanted), List::default());
        let keys: std::collections::BTreeSet<_> = old.keys().chain(new.keys()).collect();
        for key in keys {
            let [old, new] = [&old, &new].map(|lists| lists.get(key).unwrap_or(&empty));
            let shown = old.places.first().map_or("", |&place| &now[place].line);
            // A member that has a section of its own comes and goes with that.
            let [had, has] = [now, wanted].map(|nodes| {
                let sections = nodes
                    .iter()
                    .filter(|it| !it.children.is_empty() && it.line.starts_with(key[0].as_str()));
                let lists = sections.filter_map(|it| dialect.list_line(&[], &self.read(&it.line)));
                lists
                    .filter(|it| it.0 == *key)
                    .fold(empty.members.clone(), |all, it| all.with(&it.1))
            });
            let fixed = dialect.rules.replacing.fixed_members.iter();
            let fixed = fixed.filter_map(|line| dialect.list_line(&self.heading, &self.read(line)));
            let apart =
                fixed.filter(|it| it.0 == *key).fold(had.with(&has), |all, it| all.with(&it.1));
            let [old_members, new_members] = [old, new].map(|list| list.members.without(&apart));
            let (surplus, missing) = match old_members.changes_to(&new_members) {
                _ if old_members == new_members => (Vec::new(), Vec::new()),
                Some((surplus, missing)) if !old.is_replaced && !new.is_replaced => {
                    let most = dialect.rules.number_lists.per_line.get();
                    [surplus, missing].map(|it| dialect.list_lines(key, &it, most)).into()
                }
                _ if new.is_replaced => {
                    (Vec::new(), dialect.list_lines(key, &new_members, usize::MAX))
                }
                _ if old.is_replaced && new.places.is_empty() => (vec![key.join(" ")], Vec::new()),
                _ => continue,
            };
            // An empty section is the same member, and is seen to as a section.
            let is_section = |node: &ConfigNode| {
                let own = dialect.list_line(&self.heading, &self.read(&node.line));
                own.is_some_and(|it| !had.is_empty() && it.1.without(&had).is_empty())
                    && !node.line.contains([',', '-'])
            };
            seen_to.extend(old.places.iter().map(|&place| std::ptr::from_ref(&now[place])));
            let own = new.places.iter().map(|&place| &wanted[place]).filter(|it| !is_section(it));
            seen_to.extend(own.map(std::ptr::from_ref));
            let rank =
                |lines: &[String]| Some(dialect.definition(&self.heading, lines.first()?)?.0);
            let turn = rank(&surplus).map_or(Turn::Tidying, |it| Turn::Undefining(Reverse(it)));
            let removal = |line: &String| {
                self.correction(self.negated(line), CorrectionKind::Removal).instead_of(shown)
            };
            units.push(Unit::of(turn, surplus.iter().map(removal).collect()));
            let turn = rank(&missing).map_or(Turn::Setting, Turn::Defining);
            let additions =
                missing.into_iter().map(|it| self.correction(it, CorrectionKind::Entry));
            units.push(Unit::of(turn, additions.collect()));
        }
    }

    fn compare<'n>(
        &self,
        now: &[&'n ConfigNode],
        wanted: &[&'n ConfigNode],
        is_new: bool,
    ) -> Comparison<'n> {
        let rules = self.dialect.rules;
        let places: HashMap<_, _> =
            now.iter().enumerate().map(|(at, node)| (self.dialect.identity(node), at)).collect();
        let mut partners: Vec<_> =
            wanted.iter().map(|node| places.get(&self.dialect.identity(node)).copied()).collect();
        let mut is_kept = vec![false; now.len()];
        partners.iter().flatten().for_each(|&at| is_kept[at] = true);

        // Only the lines that are not the same letter for letter are read by value.
        let others: Vec<usize> = (0..now.len()).filter(|&at| !is_kept[at]).collect();
        if !others.is_empty() && partners.contains(&None) {
            let lines = || others.iter().map(|&at| now[at].line.as_str());
            let index = LineIndex::new(self.dialect.syntax, lines());
            let mut redacted = None::<HashMap<String, usize>>;
            for (node, partner) in wanted.iter().zip(&mut partners).filter(|it| it.1.is_none()) {
                // Text that was copied from a redacted reading keeps the secrets that it stands for.
                let by_token = || {
                    let shown = lines().map(|line| (self.intent.redact)(&self.parents, line));
                    redacted
                        .get_or_insert_with(|| shown.zip(0..).collect())
                        .get(&node.line)
                        .copied()
                };
                let found = index.find(&node.line).or_else(by_token).map(|at| others[at]);
                *partner = found.filter(|&at| is_same_text(&now[at].body, &node.body));
                partner.inspect(|&at| is_kept[at] = true);
            }
        }

        let (mut comparison, mut added) = (Comparison::default(), HashSet::new());
        for (&node, partner) in wanted.iter().zip(partners) {
            let own = partner.map(|at| now[at]);
            let is_needed = match own {
                Some(own) => own.children != node.children,
                None if self.fits(&rules.replacing.fixed, &node.line) => false,
                None if !node.children.is_empty() => true,
                // A new section may start out otherwise, as an interface that is shut down does.
                None if self.is_default(&node.line) => is_new && !self.is_transient_section(),
                None => !self.fits(&rules.transient, &node.line) && added.insert(&node.line),
            };
            comparison.wanted.extend(is_needed.then_some((node, own)));
        }
        let is_surplus = |&(at, node): &(usize, &&ConfigNode)| {
            // A line that the device shows twice is kept by one wanted line.
            !is_kept[at]
                && !places.get(&self.dialect.identity(node)).is_some_and(|&last| is_kept[last])
                && !self.is_default(&node.line)
                && !self.fits(&rules.replacing.fixed, &node.line)
        };
        comparison.surplus = now.iter().enumerate().filter(is_surplus).map(|it| *it.1).collect();
        comparison
    }

    fn is_default(&self, line: &str) -> bool {
        let Dialect { syntax, rules } = self.dialect;
        let words = Line::new(syntax, line).words;
        let mut shapes = rules.defaults.iter().chain(self.defaults.iter().map(|it| &it.0));
        shapes.any(|it| it.fit(syntax, &words).is_some() && it.applies_under(syntax, &self.heading))
    }

    fn is_transient_section(&self) -> bool {
        self.dialect.first_fit(&self.dialect.rules.transient, &[], &self.heading).is_some()
    }

    /// By the place of a missing line, the surplus one that typing it overwrites.
    fn overwritten<'n>(
        &self,
        needed: &[(&'n ConfigNode, Option<&'n ConfigNode>)],
        surplus: &[&'n ConfigNode],
    ) -> HashMap<usize, &'n ConfigNode> {
        let Dialect { syntax, rules } = self.dialect;
        let is_missing = |it: &(usize, &(&ConfigNode, Option<&ConfigNode>))| {
            it.1.1.is_none() && it.1.0.children.is_empty()
        };
        let missing: Vec<_> = needed.iter().enumerate().filter(is_missing).collect();
        let old: Vec<_> = surplus.iter().filter(|it| it.children.is_empty()).collect();
        if missing.is_empty() || old.is_empty() {
            return HashMap::new();
        }
        let setting = |words: &[String]| {
            self.dialect.setting_of(&self.heading, self.dialect.without_verb(words))
        };
        let (mut by_key, mut index) = (HashMap::<_, Vec<_>>::new(), LineIndex::new(syntax, []));
        for node in old {
            let reading = Reading::new(syntax, &node.line).with_verb(syntax, None);
            index.push(&node.line, &reading);
            let own = setting(&reading.words);
            by_key.entry(own.key).or_default().push((*node, own.value));
        }
        let mut overwritten = HashMap::new();
        for (place, (node, _)) in missing {
            let typed = Reading::new(syntax, &node.line).with_verb(syntax, None);
            let new = setting(&index.nearest(&typed).words);
            // Where the device shows several lines with one key, the key is wrong.
            let Some([(old, value)]) = by_key.remove(&new.key).as_deref().and_then(|it| match it {
                [only] => Some([only.clone()]),
                _ => None,
            }) else {
                continue;
            };
            let is_text = new.key.iter().any(|word| listed(&syntax.free_text, word));
            let is_removal = self.dialect.verb_of(&node.line).is_some();
            // A device may keep an option that the new line does not mention.
            let drops_an_option = (value.len() > 1 || new.value.is_empty())
                && (value.len() > new.value.len() && value.starts_with(&new.value)
                    || value.iter().any(|it| syntax.keywords.has(it) && !new.value.contains(it)));
            let is_in_the_way = self.fits(&rules.replacing.removed_first, &old.line)
                || !old.body.is_empty() && node.body.is_empty();
            if is_removal || !is_in_the_way && (is_text || !drops_an_option || self.stays(old)) {
                overwritten.insert(place, old);
            }
        }
        overwritten
    }

    /// Whether the device shows the line by itself, unless it is given another value.
    fn stays(&self, node: &ConfigNode) -> bool {
        self.fits(&self.dialect.rules.replacing.implied, &node.line)
    }

    fn addition<'n>(
        &self,
        node: &'n ConfigNode,
        own: Option<&ConfigNode>,
        overwritten: Option<&ConfigNode>,
    ) -> Result<Unit<'n>> {
        let corrections = match own {
            Some(own) => self.below(&own.line, Some(&own.children), &node.children)?,
            None => {
                let mut corrections = self.making(node, CorrectionKind::Setting)?;
                if let (Some(first), Some(old)) = (corrections.first_mut(), overwritten) {
                    first.instead_of = Some(old.line.clone());
                }
                corrections
            }
        };
        let definition = self.dialect.definition(&self.heading, &node.line);
        let turn = match &definition {
            Some((rank, _)) => Turn::Defining(*rank),
            None if own.is_some() || !node.children.is_empty() => Turn::Setting,
            None if self.is_default(&node.line) => Turn::Enabling,
            None if self.takes_others(&node.line) => Turn::Resetting,
            None => Turn::Setting,
        };
        Ok(Unit { turn, name: definition.map(|it| it.1), nodes: vec![node], corrections })
    }

    /// A new line, or a new section with all that is in it.
    pub fn making(&self, node: &ConfigNode, kind: CorrectionKind) -> Result<Vec<Correction>> {
        let (syntax, line) = (self.dialect.syntax, with_body(&node.line, &node.body));
        if node.children.is_empty() {
            let typed = Line::new(syntax, &node.line);
            let opens =
                sections_in(syntax, &self.parents).place(syntax, &typed, 0, 0).opens_section;
            let is_heading = opens && node.body.is_empty();
            return Ok(vec![
                self.correction(line, if is_heading { CorrectionKind::Heading } else { kind }),
            ]);
        }
        let mut corrections = self.below(&node.line, None, &node.children)?;
        if corrections.is_empty() && !self.fits(&self.dialect.rules.transient, &node.line) {
            corrections.push(self.correction(line, CorrectionKind::Heading));
        }
        Ok(corrections)
    }

    fn removal<'n>(
        &self,
        node: &'n ConfigNode,
        wanted: &HashSet<&str>,
    ) -> Result<Option<Unit<'n>>> {
        let rules = self.dialect.rules;
        if self.stays(node) {
            return Ok(None);
        }
        let is_emptied = self.fits(&rules.transient, &node.line)
            || self.fits(&rules.replacing.permanent, &node.line) && !node.line.contains('.');
        let line = self.shortest_removal(node, wanted);
        let definition = self.dialect.definition(&self.heading, &node.line);
        let words = self.read(&node.line);
        let is_known = self.dialect.first_fit(&rules.values, &self.heading, &words).is_some();
        let turn = match &definition {
            _ if is_emptied && definition.is_none() => Turn::Tidying,
            _ if self.fits(&rules.replacing.removed_first, &node.line) => Turn::Clearing,
            _ if self.is_default(&line) => Turn::Enabling,
            // A removal may take the new value with it, unless the driver says that both can stand.
            _ if self.has_rival(node, &words, wanted) => Turn::Clearing,
            Some((rank, _)) => Turn::Undefining(Reverse(*rank)),
            None if is_known && node.children.is_empty() => Turn::Tidying,
            None => Turn::Clearing,
        };
        let corrections = match is_emptied {
            true => self.below(&node.line, Some(&node.children), &[])?,
            false => vec![self.correction(line, CorrectionKind::Removal).instead_of(&node.line)],
        };
        Ok(Some(Unit { turn, name: definition.map(|it| it.1), nodes: vec![node], corrections }))
    }

    /// Whether a wanted line sets what this one does.
    fn has_rival(&self, node: &ConfigNode, words: &[String], wanted: &HashSet<&str>) -> bool {
        let key = self.dialect.setting_of(&self.heading, self.dialect.without_verb(words)).key;
        node.children.is_empty() && wanted.contains(self.opening(&node.line, &key).as_str())
    }

    /// The first words of a line as it is written, as far as they are those of its key.
    fn opening(&self, line: &str, key: &[String]) -> String {
        let reading = Reading::new(self.dialect.syntax, line);
        let same = reading.words.iter().zip(key).take_while(|(own, key)| own == key).count();
        match same < reading.words.len() {
            true => {
                let rest = reading.text_from(same).split(' ').count();
                let words: Vec<_> = line.split_whitespace().collect();
                words[..words.len().saturating_sub(rest)].join(" ")
            }
            false => line.to_owned(),
        }
    }

    fn opposite(&self, line: &str) -> String {
        match line.split_once(' ').filter(|it| self.dialect.syntax.spells(Verb::Negate, it.0)) {
            Some((_, setting)) => setting.to_owned(),
            None => self.negated(line),
        }
    }

    /// A removal leaves out a secret where the words before it say which line is meant.
    fn shortest_removal(&self, node: &ConfigNode, wanted: &HashSet<&str>) -> String {
        let (line, dialect) = (node.line.as_str(), self.dialect);
        if dialect.verb_of(line).is_some() {
            return self.opposite(line);
        }
        if let Some(short) = dialect.rules.short_removals.iter().find_map(|it| it.find(line)) {
            return self.negated(short.as_str());
        }
        // With its option, the removal would take only that.
        if let Some(fitted) = dialect.first_fit(&dialect.rules.options, &self.heading, &split(line))
        {
            let plain = chosen(&fitted, false).join(" ");
            return self.negated(if wanted.contains(plain.as_str()) { line } else { &plain });
        }
        if !self.intent.is_secret(&self.parents, line) {
            return self.negated(line);
        }
        let key = dialect.setting_of(&self.heading, &self.read(line)).key;
        let opening = self.opening(line, &key);
        let shown = (self.intent.redact)(&self.parents, line);
        let is_plain = |words: &&str| shown.starts_with(&format!("{words} "));
        // Without a value at its end, the key may itself hold the secret.
        let before = prefixes(&opening).rev().find(is_plain).filter(|words| {
            let is_named = Subject::of(dialect.syntax, words).words.len() > 1 || *words == opening;
            let ends_line = shown.split(' ').count() == words.split(' ').count() + 1;
            *words == opening || is_named && ends_line && !self.is_one_of_many(line, wanted, words)
        });
        self.negated(before.unwrap_or(line))
    }

    fn is_one_of_many(&self, line: &str, wanted: &HashSet<&str>, start: &str) -> bool {
        let values = &self.dialect.rules.values;
        wanted.contains(start)
            || self.dialect.first_fit(values, &self.heading, &self.read(line)).is_some()
    }
}

impl Unit<'_> {
    pub fn of(turn: Turn, corrections: Vec<Correction>) -> Self {
        Self { turn, name: None, nodes: Vec::new(), corrections }
    }
}

/// A device indents the text of a block as it likes.
fn is_same_text(one: &[String], other: &[String]) -> bool {
    one.iter().map(|line| line.trim()).eq(other.iter().map(|line| line.trim()))
}
