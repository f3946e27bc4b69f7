//! The order of a section's corrections: a thing is made before it is named, and outlasts its uses.

use std::collections::HashMap;

use super::{Correction, split};
use crate::predict::chosen;
use crate::{ConfigNode, Dialect};

/// When the corrections for one line, section or list are typed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Turn {
    /// Removals of what may stand in the way of a new line.
    Clearing,
    /// By the place of their kind among the driver's `definitions`.
    Defining(usize),
    /// New lines that take others with them.
    Resetting,
    Setting,
    /// Removals of what could stay beside the new lines, and so has done its job until now.
    /// Also new lines that need others.
    Tidying,
    /// Removals of things with names, in the other order.
    Undefining(std::cmp::Reverse<usize>),
    /// A return to a default, which may bring an interface up.
    Enabling,
}

pub(super) struct Unit<'a> {
    pub turn: Turn,
    /// What it makes or removes.
    pub name: Option<String>,
    /// The lines of that, which may name others of its kind.
    pub nodes: Vec<&'a ConfigNode>,
    pub corrections: Vec<Correction>,
}

impl Unit<'_> {
    pub fn of(turn: Turn, corrections: Vec<Correction>) -> Self {
        Self { turn, name: None, nodes: Vec::new(), corrections }
    }
}

impl Dialect<'_> {
    /// The place of the line's kind among those that others refer to, and the name that it gives.
    pub(crate) fn definition(&self, heading: &[String], line: &str) -> Option<(usize, String)> {
        let words = split(line);
        self.rules.replacing.definitions.iter().enumerate().find_map(|(rank, shape)| {
            let fitted = shape.fit(self.syntax, &words)?;
            let applies = shape.applies_under(self.syntax, heading);
            applies.then(|| (rank, chosen(&fitted, true).join(" ")))
        })
    }
}

pub(super) fn in_turn(mut units: Vec<Unit>) -> Vec<Correction> {
    units.retain(|unit| !unit.corrections.is_empty());
    units.sort_by_key(|unit| unit.turn);
    let mut corrections = Vec::new();
    for peers in units.chunk_by_mut(|one, next| one.turn == next.turn) {
        let mut order: Vec<usize> = (0..peers.len()).collect();
        match peers[0].turn {
            Turn::Defining(_) => order = named_first(peers),
            Turn::Undefining(_) => order = named_first(peers).into_iter().rev().collect(),
            // Devices that were given the same lines in another order must get the same removals.
            Turn::Tidying => order.sort_by_key(|&at| &peers[at].corrections[0].line),
            _ => {}
        }
        order.into_iter().for_each(|at| corrections.append(&mut peers[at].corrections));
    }
    corrections
}

/// The places of things of one kind, each after those that it names. A circle is cut where it closes.
fn named_first(units: &[Unit]) -> Vec<usize> {
    let names = units.iter().enumerate().filter_map(|(at, it)| Some((it.name.as_deref()?, at)));
    let places: HashMap<&str, usize> = names.collect();
    let named_by = |at: usize| {
        let (mut named, mut nodes) = (Vec::new(), units[at].nodes.clone());
        while let Some(node) = nodes.pop() {
            let lines = node.children.iter().map(|it| &it.line).chain(&node.body);
            let words = lines.flat_map(|line| line.split([' ', '(']));
            named.extend(words.filter_map(|word| places.get(word).copied()));
            nodes.extend(&node.children);
        }
        named
    };
    let (mut order, mut is_met) = (Vec::new(), vec![false; units.len()]);
    for first in 0..units.len() {
        let mut path = vec![(None, vec![first])];
        while let Some((own, named)) = path.last_mut() {
            match named.pop() {
                Some(next) if std::mem::replace(&mut is_met[next], true) => {}
                Some(next) => path.push((Some(next), named_by(next))),
                None => {
                    order.extend(*own);
                    path.pop();
                }
            }
        }
    }
    order
}
