//! Finds each statement in a configuration whose settings are whole paths.
//!
//! One statement may set several leaves, and a device may show them under a longer path than was
//! typed. So paths are compared word by word, in order but with gaps.

use std::collections::{HashMap, HashSet};

use netsluice_platform::Verb;
use netsluice_platform::words::is_secret_path;

use super::{Account, Author, Effect, MAX_COMPARISONS};
use crate::words::{abbreviates, words};
use crate::{ConfigNode, Statement, StatementKind};

/// This many words name the object that a statement is about.
const OBJECT_WORDS: usize = 3;

impl<'t> Account<'t> {
    pub(super) fn match_paths(&mut self, statements: &[Statement]) {
        let syntax = self.dialect.syntax;
        let paths: Vec<Vec<&str>> =
            self.differences.iter().map(|it| self.path(&it.parents, it.node)).collect();
        let additions = self.differences.iter().enumerate().filter(|(_, it)| it.is_added);
        let added: HashMap<&str, usize> =
            additions.map(|(at, it)| (it.node.line.as_str(), at)).collect();
        let (index, mut leaves, mut comparisons) = (self.dialect.index(self.after), None, 0);
        // The differences that say all that some statement says, and those that say less.
        let (mut whole, mut parts) = (HashSet::new(), Vec::new());
        for (at, statement) in statements.iter().enumerate() {
            let typed = path_words(&statement.line);
            let (Some((verb, typed)), StatementKind::Setting) =
                (typed.split_first(), statement.kind)
            else {
                self.effects[at] = Effect::AlreadySo;
                continue;
            };
            let verb = syntax.verb(verb);
            if let Some(shown) = index.find(&statement.line) {
                let difference = added.get(self.after[shown].line.as_str());
                difference.inspect(|&&difference| self.claim(difference));
                whole.extend(difference.copied());
                self.effects[at] = difference.map_or(Effect::AlreadySo, |_| Effect::Seen);
                continue;
            }
            comparisons += paths.len();
            for (difference, path) in
                paths.iter().enumerate().filter(|_| comparisons < MAX_COMPARISONS)
            {
                let is_added = self.differences[difference].is_added;
                let is_own = match verb {
                    Some(Verb::Set) => is_added && sets(typed, path),
                    Some(Verb::Delete) => !is_added && is_within(typed, path),
                    Some(Verb::Edit | Verb::Top) => false,
                    // What renames, copies or activates may reach anywhere.
                    _ => true,
                };
                if !is_own {
                    continue;
                }
                self.claim(difference);
                self.effects[at] = Effect::Seen;
                let is_leaf = self.differences[difference].node.children.is_empty();
                if verb != Some(Verb::Set) || !is_leaf || is_within(typed, path) || is_hidden(path)
                {
                    whole.insert(difference);
                } else {
                    let start = path.iter().position(|word| abbreviates(typed[0], word));
                    parts.push((at, difference, &path[start.unwrap_or(0)..]));
                }
            }
            if self.effects[at] == Effect::Seen {
                continue;
            }
            let leaves: &Vec<_> = leaves.get_or_insert_with(|| self.leaves(&[], self.after));
            comparisons += leaves.len();
            let is_shown = (comparisons < MAX_COMPARISONS)
                .then(|| leaves.iter().any(|path| is_within(typed, path)));
            let is_overruled = statements[at + 1..].iter().take(1000).any(|later| {
                let later = path_words(&later.line);
                is_within(object(typed), &later)
                    || is_within(later.get(1..).unwrap_or_default(), typed)
            });
            self.effects[at] = match (verb, is_shown) {
                (Some(Verb::Edit | Verb::Top), _) | (Some(Verb::Set), Some(true)) => {
                    Effect::AlreadySo
                }
                (Some(Verb::Delete), Some(false)) => Effect::NothingToRemove,
                (Some(Verb::Delete), _) if is_overruled => Effect::AlreadySo,
                (Some(Verb::Insert), _) if self.before != self.after => Effect::Seen,
                _ => Effect::Unseen,
            };
        }

        let parts = parts.into_iter().filter(|(_, difference, _)| whole.insert(*difference));
        let as_statement = |path: &[&str]| format!("{} {}", syntax.word(Verb::Set), path.join(" "));
        self.parts = parts.map(|(at, _, path)| (at, as_statement(path))).collect();

        // A new value takes the place of the old one.
        let but_value = |at: usize| &paths[at][..paths[at].len().saturating_sub(1)];
        let additions = self.named.iter().filter(|&&at| self.differences[at].is_added);
        let set: HashSet<_> = additions.map(|&at| but_value(at)).collect();
        for at in (0..paths.len()).filter(|&at| set.contains(but_value(at))) {
            if !self.differences[at].is_added {
                self.authors[at] = Author::Change;
            }
        }
        self.follow_headings();

        let typed: Vec<_> = statements.iter().map(|it| path_words(&it.line)).collect();
        let mut objects: Vec<_> =
            typed.iter().filter_map(|it| Some(object(it.get(1..)?))).collect();
        objects.dedup();
        for (path, author) in paths.iter().zip(&mut self.authors) {
            comparisons += objects.len();
            if *author == Author::Other
                && (comparisons > MAX_COMPARISONS || objects.iter().any(|it| is_within(it, path)))
            {
                *author = Author::ProbablyChange;
            }
        }
        self.follow_headings();
    }

    fn path(&self, parents: &[&'t str], node: &'t ConfigNode) -> Vec<&'t str> {
        let lines = parents.iter().copied().chain([node.line.as_str()]);
        lines.flat_map(path_words).collect()
    }

    fn leaves(&self, parents: &[&'t str], nodes: &'t [ConfigNode]) -> Vec<Vec<&'t str>> {
        let below = |node: &'t ConfigNode| match node.children.is_empty() {
            true => vec![self.path(parents, node)],
            false => self.leaves(&[parents, &[&node.line]].concat(), &node.children),
        };
        nodes.iter().flat_map(below).collect()
    }
}

fn path_words(line: &str) -> Vec<&str> {
    words(line).into_iter().filter(|word| !["[", "]"].contains(word)).collect()
}

/// The start of a path, without its value.
fn object<'p, 'w>(path: &'p [&'w str]) -> &'p [&'w str] {
    &path[..path.len().saturating_sub(1).clamp(path.len().min(1), OBJECT_WORDS)]
}

/// Whether the words of `typed` are all among those of `path`, in order.
fn is_within(typed: &[&str], path: &[&str]) -> bool {
    let mut places = 0..path.len();
    typed.iter().all(|word| places.any(|at| spells(word, path, at)))
}

/// Whether a typed word is the one at a place in a path. A secret must be given in full: if its start
/// were enough, what became of a statement would let it be guessed letter by letter.
fn spells(word: &str, path: &[&str], at: usize) -> bool {
    word == path[at] || abbreviates(word, path[at]) && !is_secret_path(&path[..at])
}

/// Whether a leaf is one that the statement sets. A secret is shown as another word, maybe under another name.
fn sets(typed: &[&str], leaf: &[&str]) -> bool {
    let last = leaf.len().checked_sub(1);
    let has_value = last.is_some_and(|last| typed.iter().any(|word| spells(word, leaf, last)));
    let but_value = &typed[..typed.len().saturating_sub(1)];
    is_within(typed, leaf)
        || has_value && is_within(object(typed), leaf)
        || is_hidden(leaf) && is_within(object(but_value), leaf)
}

fn is_hidden(leaf: &[&str]) -> bool {
    leaf.last().is_some_and(|value| value.starts_with(['$', '-']))
}
