//! Which of a section's lines are as wanted, which are missing, and which are to go.

use std::collections::{HashMap, HashSet};

use netsluice_platform::words::listed;

use super::Level;
use crate::blocks::undelimited;
use crate::values::Reading;
use crate::{ConfigNode, Dialect, Line, LineIndex};

/// How the lines of a section stand to the wanted ones.
#[derive(Default)]
pub(super) struct Comparison<'n> {
    /// Each wanted line that needs something, with the device's line that it is.
    pub wanted: Vec<(&'n ConfigNode, Option<&'n ConfigNode>)>,
    pub surplus: Vec<&'n ConfigNode>,
}

impl Level<'_> {
    pub(super) fn compare<'n>(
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
                let by_text = || {
                    let text = |node| undelimited(self.dialect.syntax, node);
                    let own = Some(text(node)?);
                    others.iter().copied().find(|&at| text(now[at]) == own)
                };
                *partner =
                    found.filter(|&at| is_same_text(&now[at].body, &node.body)).or_else(by_text);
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

    pub(super) fn is_default(&self, line: &str) -> bool {
        let Dialect { syntax, rules } = self.dialect;
        let words = Line::new(syntax, line).words;
        let mut shapes = rules.defaults.iter().chain(self.defaults.iter().map(|it| &it.0));
        shapes.any(|it| it.fit(syntax, &words).is_some() && it.applies_under(syntax, &self.heading))
    }

    fn is_transient_section(&self) -> bool {
        self.dialect.first_fit(&self.dialect.rules.transient, &[], &self.heading).is_some()
    }

    /// By the place of a missing line, the surplus one that typing it overwrites.
    pub(super) fn overwritten<'n>(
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
            let is_whole = new.key.iter().any(|word| listed(&syntax.free_text, word))
                || self.fits(&rules.replacing.overwritten_whole, &old.line);
            let is_removal = self.dialect.verb_of(&node.line).is_some()
                && !self.fits(&rules.replacing.removed_first, &node.line);
            // A device may keep an option that the new line does not mention.
            let drops_an_option = (value.len() > 1 || new.value.is_empty())
                && (value.len() > new.value.len() && value.starts_with(&new.value)
                    || value.iter().any(|it| syntax.keywords.has(it) && !new.value.contains(it)));
            let is_in_the_way = self.fits(&rules.replacing.removed_first, &old.line)
                || !old.body.is_empty() && node.body.is_empty();
            if is_removal || !is_in_the_way && (is_whole || !drops_an_option || self.stays(old)) {
                overwritten.insert(place, old);
            }
        }
        overwritten
    }

    /// Whether the device shows the line by itself, unless it is given another value.
    pub(super) fn stays(&self, node: &ConfigNode) -> bool {
        self.fits(&self.dialect.rules.replacing.implied, &node.line)
    }
}

/// A device indents the text of a block as it likes.
fn is_same_text(one: &[String], other: &[String]) -> bool {
    one.iter().map(|line| line.trim()).eq(other.iter().map(|line| line.trim()))
}
