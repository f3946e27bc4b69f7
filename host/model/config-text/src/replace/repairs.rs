//! What a device does by itself after some lines, and the lines that put that right.

use std::collections::HashSet;

use super::{Correction, CorrectionKind};
use crate::predict::chosen;
use crate::values::Reading;
use crate::{ConfigNode, Dialect};

impl Dialect<'_> {
    /// The lines that must follow the corrections.
    pub(super) fn repairs(
        &self,
        corrections: &[Correction],
        wanted: &[ConfigNode],
    ) -> Vec<Correction> {
        let (syntax, mut repairs) = (self.syntax, Vec::new());
        let read = |line: &str| Reading::new(syntax, line).words;
        let mut done = HashSet::new();
        for (place, repair) in self.rules.replacing.repairs.iter().enumerate() {
            for Correction { parents, line, .. } in corrections {
                let words = read(line);
                let Some(fitted) = repair.after.fit(syntax, &words) else { continue };
                let subject = chosen(&fitted, true).join(" ");
                if !done.insert((place, parents, subject.clone())) {
                    continue;
                }
                let own = repair.then.iter().map(|line| line.replace('$', &subject));
                repairs.extend(own.map(|it| Correction::new(parents, it, CorrectionKind::Removal)));
                let sections = wanted.iter().filter(|section| {
                    !section.children.is_empty()
                        && repair.retypes.applies_under(syntax, &read(&section.line))
                });
                for section in sections {
                    let lines = section.children.iter().map(|node| &node.line);
                    let lost = lines.filter(|it| {
                        repair.retypes.fit_with(syntax, &read(it), &subject).is_some()
                    });
                    let parents = std::slice::from_ref(&section.line);
                    repairs.extend(
                        lost.map(|it| {
                            Correction::new(parents, it.clone(), CorrectionKind::Setting)
                        }),
                    );
                }
            }
        }
        repairs
    }
}
