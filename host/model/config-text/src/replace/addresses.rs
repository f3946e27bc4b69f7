//! Addresses that move from one section to another, and which a device refuses to have in both.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use super::settings::Level;
use super::{Correction, CorrectionKind, split};
use crate::values::{network_of, prefix};
use crate::{ConfigNode, Dialect};

impl Dialect<'_> {
    /// The subnet whose other addresses may go when this line is removed.
    pub(crate) fn subnet_taken_by(&self, line: &str) -> Option<(IpAddr, u32)> {
        let shapes = &self.rules.replacing.take_their_subnet;
        let words = (!shapes.is_empty() && line.contains('/')).then(|| split(line))?;
        let fitted = shapes.iter().find_map(|shape| shape.fit(self.syntax, &words))?;
        let (address, length) = prefix(fitted.iter().find(|it| it.is_marked)?.word)?;
        Some((network_of(address, length), length))
    }
}

impl Level<'_> {
    /// Their removals, and the configuration after those if there are any.
    pub(super) fn release_addresses(
        &self,
        now: &[ConfigNode],
        wanted: &[ConfigNode],
    ) -> (Vec<Correction>, Option<Vec<ConfigNode>>) {
        let [old, new] =
            [(now, wanted), (wanted, now)].map(|(own, other)| self.networks(own, other));
        let mut claims = HashMap::<_, Vec<usize>>::new();
        new.iter().for_each(|(network, at, _)| claims.entry(network).or_default().push(*at));
        let mut going: HashMap<usize, HashSet<&str>> = HashMap::new();
        let mut corrections = Vec::new();
        for (network, at, line) in &old {
            let heading = &now[*at].line;
            let is_other = |&other: &usize| !self.dialect.shows(&wanted[other].line, heading);
            if claims.get(network).is_some_and(|sections| sections.iter().all(is_other)) {
                let parents = std::slice::from_ref(heading);
                let removal = Correction::new(parents, self.negated(line), CorrectionKind::Removal);
                corrections.push(removal.instead_of(line));
                going.entry(*at).or_default().insert(line);
            }
        }
        let rest = (!going.is_empty()).then(|| {
            let mut rest = now.to_vec();
            for (at, lines) in going {
                rest[at].children.retain(|node| !lines.contains(node.line.as_str()));
            }
            rest
        });
        (corrections, rest)
    }

    /// The network, section's place and line of each address that `other` does not have there.
    fn networks<'n>(
        &self,
        own: &'n [ConfigNode],
        other: &[ConfigNode],
    ) -> Vec<(String, usize, &'n str)> {
        let sections = other.iter().filter(|node| !node.children.is_empty());
        let sections: HashMap<&str, &ConfigNode> =
            sections.map(|it| (it.line.as_str(), it)).collect();
        let (shapes, mut networks) = (&self.dialect.rules.replacing.exclusive, Vec::new());
        for (at, section) in own.iter().enumerate().filter(|it| !it.1.children.is_empty()) {
            let theirs = sections.get(section.line.as_str()).map_or(&[][..], |it| &it.children);
            if theirs == section.children {
                continue;
            }
            let (heading, kept) = (self.read(&section.line), theirs.iter().map(|it| &it.line));
            let kept: HashSet<_> = kept.collect();
            for node in section.children.iter().filter(|it| !kept.contains(&it.line)) {
                let words = self.read(&node.line);
                let fitted = self.dialect.first_fit(shapes, &heading, &words).unwrap_or_default();
                let addresses =
                    fitted.iter().filter(|it| it.is_marked).filter_map(|it| prefix(it.word));
                networks.extend(addresses.map(|(address, length)| {
                    (format!("{}/{length}", network_of(address, length)), at, node.line.as_str())
                }));
            }
        }
        networks
    }
}
