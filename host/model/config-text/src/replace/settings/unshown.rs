//! Lines that a device has without showing them, for as long as they are its default.

use std::collections::HashSet;

use netsluice_platform::Shape;

use super::Level;
use crate::ConfigNode;
use crate::predict::chosen;
use crate::replace::split;

impl Level<'_> {
    /// `own` with such lines written out, if `other` has turned their default off and `own` has not.
    /// What exists keeps its state when the default changes, so both must be read the same way.
    pub(super) fn written_out(
        &self,
        own: &[ConfigNode],
        other: &[ConfigNode],
        is_wanted: bool,
    ) -> Option<Vec<ConfigNode>> {
        let has = |nodes: &[ConfigNode], line: &str| nodes.iter().any(|it| it.line == line);
        let mut rules = self.dialect.rules.replacing.unshown.iter();
        let rule = rules.find(|it| has(other, &it.unless) && !has(own, &it.unless))?;
        let names = |shapes: &[Shape]| {
            let name = |node: &ConfigNode| {
                let words = split(&node.line);
                let fitted = self.dialect.first_fit(shapes, &self.heading, &words)?;
                Some(chosen(&fitted, true).join(" "))
            };
            own.iter().filter_map(name).collect::<Vec<_>>()
        };
        let mut done: HashSet<String> = names(&rule.except).into_iter().collect();
        let mut nodes = own.to_vec();
        let place = self.dialect.find(own, &rule.section).unwrap_or_else(|| {
            nodes.push(ConfigNode::new(rule.section.clone(), Vec::new()));
            own.len()
        });
        let section = &mut nodes[place].children;
        let mut shown: HashSet<String> = section.iter().map(|it| it.line.clone()).collect();
        // Those that the device has go out of sight as the default returns, by a cascade, and stay in force.
        let theirs = self.dialect.find(other, &rule.section).filter(|_| is_wanted);
        let theirs = theirs.into_iter().flat_map(|place| &other[place].children);
        shown.extend(
            theirs.map(|it| &it.line).filter(|it| self.dialect.verb_of(it).is_none()).cloned(),
        );
        for name in names(&rule.each).into_iter().filter(|name| done.insert(name.clone())) {
            let line = rule.line.replace('$', &name);
            let negated = self.negated(&line);
            if !shown.contains(&negated) && shown.insert(line.clone()) {
                section.push(ConfigNode::new(line, Vec::new()));
            }
            // Without the default, to lack the line says as much. But a wanted exception is typed.
            if !is_wanted {
                shown.remove(&negated);
            }
        }
        section.retain(|node| shown.contains(&node.line));
        nodes.retain(|node| !node.children.is_empty() || node.line != rule.section);
        Some(nodes)
    }
}
