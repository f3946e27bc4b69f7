//! The lines that take keyword-delimited blocks from one state to another.

use std::collections::{HashMap, HashSet};

use netsluice_platform::Verb;

use super::{is_heading, name_in, verb_of, written_words};
use crate::inverse::{Planner, longest_rising};
use crate::{ConfigNode, Edit, with_body};

impl<'a> Planner<'a, '_> {
    pub(crate) fn block(
        &mut self,
        now: &'a [ConfigNode],
        wanted: &'a [ConfigNode],
    ) -> Vec<Edit<'a>> {
        let (dialect, syntax) = (self.dialect, self.dialect.syntax);
        let present: HashMap<_, _> =
            now.iter().map(|node| (dialect.identity(node), node)).collect();
        let staying: HashSet<_> = wanted.iter().map(|node| dialect.identity(node)).collect();
        let fields = wanted.iter().filter(|node| !is_heading(syntax, &node.line));
        let fields: HashSet<_> = fields.map(|node| name_in(&node.line)).collect();

        let mut edits = Vec::new();
        for node in now.iter().rev().filter(|node| !staying.contains(&dialect.identity(node))) {
            let removal = |verb| vec![format!("{} {}", syntax.word(verb), written_name(node))];
            match verb_of(syntax, &node.line) {
                Some(Verb::Open) => edits.extend(self.below(node, &node.children, &[])),
                // An entry that is refused may be in use, so it is left whole for a later pass.
                Some(Verb::Edit) => edits.push(self.edit(removal(Verb::Delete), Vec::new())),
                // A new value takes the old one's place.
                Some(Verb::Set) if !fields.contains(&name_in(&node.line)) => {
                    edits.push(self.edit(removal(Verb::Unset), Vec::new()))
                }
                _ => {}
            }
        }
        for node in wanted {
            match present.get(&dialect.identity(node)) {
                Some(own) => edits.extend(self.below(node, &own.children, &node.children)),
                None if !is_heading(syntax, &node.line) => {
                    edits.push(self.edit(vec![with_body(&node.line, &node.body)], Vec::new()))
                }
                // Entering it is what makes it.
                None => {
                    let mut entering = self.edit(Vec::new(), Vec::new());
                    entering.parents.push(&node.line);
                    edits.push(entering);
                    edits.extend(self.below(node, &[], &node.children));
                }
            }
        }
        if self.parents.last().is_some_and(|heading| dialect.is_ordered_table(heading)) {
            edits.extend(self.moves(now, wanted));
        }
        edits
    }

    /// The fewest moves that put a table in order, once its missing entries are added at the end.
    fn moves(&self, now: &[ConfigNode], wanted: &[ConfigNode]) -> Vec<Edit<'a>> {
        let syntax = self.dialect.syntax;
        let is_entry = |node: &&ConfigNode| verb_of(syntax, &node.line) == Some(Verb::Edit);
        let wanted: Vec<_> = wanted.iter().filter(is_entry).collect();
        let places: HashMap<&str, usize> = now.iter().map(|it| it.line.as_str()).zip(0..).collect();
        let place =
            |at: usize| places.get(wanted[at].line.as_str()).copied().unwrap_or(now.len() + at);
        let settled = longest_rising(&(0..wanted.len()).map(place).collect::<Vec<_>>());
        let moved = (0..wanted.len()).filter(|at| settled.binary_search(at).is_err());
        let line = |at: usize| {
            let (side, other) =
                at.checked_sub(1).map_or((Verb::Before, settled[0]), |at| (Verb::After, at));
            let [verb, side] = [Verb::Move, side].map(|verb| syntax.word(verb));
            format!("{verb} {} {side} {}", written_name(wanted[at]), written_name(wanted[other]))
        };
        moved.map(|at| self.edit(vec![line(at)], Vec::new())).collect()
    }
}

fn written_name(node: &ConfigNode) -> &str {
    written_words(&node.line).get(1).copied().unwrap_or_default()
}
