//! Lists of members, such as a trunk's VLANs, whose order does not matter.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::Level;
use crate::ConfigNode;
use crate::lists::List;
use crate::replace::CorrectionKind;
use crate::replace::turns::{Turn, Unit};

impl Level<'_> {
    pub(super) fn correct_members<'n>(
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
}
