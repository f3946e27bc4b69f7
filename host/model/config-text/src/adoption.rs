//! Finds a change's lines inside other people's later ones, and lines of theirs that rest on it,
//! where no merge can take it back.

use std::collections::{HashMap, HashSet};

use crate::values::Reading;
use crate::{ConfigNode, Dialect, Difference, Line};

impl Dialect<'_> {
    /// The lines of `wanted` that still say what the change from `before` to `after` has added,
    /// because someone has since renumbered that line, added to it or renamed its heading.
    pub fn adopted<'t>(
        &self,
        before: &[ConfigNode],
        after: &'t [ConfigNode],
        wanted: &'t [ConfigNode],
    ) -> Vec<Difference<'t>> {
        let is_new_line = |it: &Difference| it.is_added && it.node.children.is_empty();
        let identity = |it: &Difference| (it.parents.join("\n"), it.node.line.clone());
        let old: HashSet<_> =
            self.differences(after, before).iter().filter(|it| it.is_added).map(identity).collect();
        let later = self.differences(after, wanted);
        let theirs = later.iter().filter(|it| is_new_line(it) && !old.contains(&identity(it)));
        let theirs: Vec<_> = theirs.map(|it| (it, self.unnumbered(&it.node.line))).collect();
        if theirs.is_empty() {
            return Vec::new();
        }
        // Only someone else takes away a heading that the checkpoint has too.
        let gone = later.iter().filter(|it| !it.is_added).map(|it| it.node.line.as_str());
        let gone: HashSet<&str> = gone.collect();
        let own = self.differences(before, after);
        let created: HashSet<_> =
            own.iter().filter(|it| it.is_added).map(|it| &*it.node.line).collect();
        let is_same_section = |ours: &[&str], theirs: &[&str]| {
            let is_renamed = |old: &str, new: &str| {
                gone.contains(old) && !created.contains(old) && differ_in_one_keyword(old, new)
            };
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(old, new)| old == new || is_renamed(old, new))
        };
        let ours = own.iter().filter(|it| is_new_line(it));
        let ours: Vec<_> = ours.map(|it| (it, self.unnumbered(&it.node.line))).collect();
        let holds_ours = |(line, words): &&(&Difference, Vec<String>)| {
            ours.iter().any(|(own, own_words)| {
                let is_extended = words.starts_with(own_words) && {
                    let read = Line::new(self.syntax, &own.node.line);
                    !read.has_text
                        && self.key_of(&own.parents, &own.node.line)
                            == self.key_of(&line.parents, &line.node.line)
                };
                (words == own_words || is_extended) && is_same_section(&own.parents, &line.parents)
            })
        };
        theirs.iter().filter(holds_ours).map(|(line, _)| (*line).clone()).collect()
    }

    /// A line that others have added since `before`, and that names a list, policy or the like which
    /// `now` has and `wanted` does not.
    pub fn orphaned<'t>(
        &self,
        before: &'t [ConfigNode],
        now: &[ConfigNode],
        wanted: &'t [ConfigNode],
    ) -> Option<Difference<'t>> {
        let mut going = HashMap::new();
        for it in self.differences(wanted, now).iter().filter(|it| it.is_added) {
            let name = self.definition(&[], &it.node.line).map(|(_, name)| name);
            going.extend(name.map(|name| (name, it.node.line.clone())));
        }
        let names_one = |line: &str| {
            let words: Vec<_> = line.split(' ').collect();
            let is_use = |pair: &[&str]| {
                // A number is a name only after a word of its kind, as `access-group` is of `access-list`.
                let is_kin = |own: &str| own.get(..4).is_some_and(|it| pair[0].starts_with(it));
                let is_number = pair[1].bytes().all(|it| it.is_ascii_digit());
                going.get(pair[1]).is_some_and(|it| !is_number || it.split(' ').any(is_kin))
                    && !self.defines(wanted, pair[1])
            };
            words.windows(2).any(is_use) && !Line::new(self.syntax, line).has_text
        };
        self.differences(before, wanted)
            .into_iter()
            .find(|it| it.is_added && names_one(&it.node.line))
    }

    fn defines(&self, nodes: &[ConfigNode], name: &str) -> bool {
        nodes.iter().any(|node| {
            node.line.contains(name)
                && self.definition(&[], &node.line).is_some_and(|it| it.1 == name)
                || self.defines(&node.children, name)
        })
    }

    pub(crate) fn unnumbered(&self, line: &str) -> Vec<String> {
        let reading = Reading::new(self.syntax, line);
        reading.unnumbered(self.syntax).unwrap_or(reading).words
    }
}

/// As `route-map A permit 10` and `route-map A deny 10` do, which are one entry.
fn differ_in_one_keyword(old: &str, new: &str) -> bool {
    let (old, new): (Vec<_>, Vec<_>) = (old.split(' ').collect(), new.split(' ').collect());
    let differing: Vec<_> =
        (2..old.len().min(new.len())).filter(|&at| old[at] != new[at]).collect();
    old.len() == new.len()
        && old.iter().take(2).eq(new.iter().take(2))
        && matches!(differing[..], [at] if old[at].chars().all(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use crate::Gap;
    use crate::testing::{indented, nodes};

    fn adopted(before: &str, after: &str, now: &str) -> Vec<String> {
        let [before, after, now] = [before, after, now].map(nodes);
        let wanted = indented().merge(&after, &before, &now, Gap::Long);
        indented().adopted(&before, &after, &wanted).iter().map(|it| it.node.line.clone()).collect()
    }

    #[test]
    fn a_line_is_followed_into_other_peoples_edits() {
        let list =
            |entries: &str| format!("ip access-list extended A\n {}", entries.replace('/', "\n "));
        let [before, after, now] = [
            "10 permit tcp any any",
            "10 permit tcp any any/15 permit udp any any",
            "20 permit tcp any any/40 permit udp any any",
        ]
        .map(list);
        assert_eq!(adopted(&before, &after, &now), ["40 permit udp any any"]);
        let map = |action, metric| format!("route-map M {action} 10\n set metric {metric}");
        assert_eq!(
            adopted(&map("permit", 5), &map("permit", 6), &map("deny", 6)),
            ["set metric 6"]
        );
        assert_eq!(adopted("peers 11", "peers 11 13", "peers 11 13 14"), ["peers 11 13 14"]);
    }

    #[test]
    fn a_name_that_others_have_come_to_use_is_found() {
        let orphaned = |ours: &str, theirs: &str| {
            let [now, wanted] = [&format!("{ours}\n{theirs}"), theirs].map(nodes);
            let found = crate::testing::bundled("ios").orphaned(&[], &now, &wanted);
            found.map(|it| it.node.line.clone())
        };
        let (map, bound) =
            ("route-map N permit 10\n set metric 5", "neighbor 10.0.0.2 route-map N in");
        assert_eq!(orphaned(map, &format!("router bgp 1\n {bound}")).as_deref(), Some(bound));
        assert_eq!(orphaned(map, &format!("route-map N deny 20\nrouter bgp 1\n {bound}")), None);
        assert_eq!(orphaned(map, "interface A\n description to N"), None);
        assert!(
            orphaned("access-list 10 permit any", "interface A\n ip access-group 10 in").is_some()
        );
        assert_eq!(orphaned("vlan 10", "interface A\n ip ospf cost 10"), None);
    }

    #[test]
    fn a_newer_value_or_the_same_line_elsewhere_is_not_the_changes() {
        let port = |name, line| format!("interface {name}\n {line}\n");
        let [before, after] = ["description old", "description ours"].map(|it| port("A", it));
        assert!(adopted(&before, &after, &port("A", "description ours and more")).is_empty());
        assert!(adopted(&before, &after, &port("B", "description ours")).is_empty());
        assert!(adopted("peers 11 13", "peers 11", "peers 11\nmtu 9").is_empty());
    }
}
