//! The lines that go because of another.

use std::collections::HashMap;

use netsluice_platform::{Fitted, Shape, Verb};

use super::{Predictor, TOP};
use crate::values::Reading;
use crate::{ConfigNode, Dialect};

/// What has been searched, so that many removals do not each read the whole configuration.
#[derive(Default)]
pub(super) struct Searches {
    /// The lines that hold each word, and under the empty word all lines, as far as `read`.
    mentions: HashMap<String, Vec<usize>>,
    read: usize,
    /// How many candidates each rule has had in a section, for a subject.
    done: HashMap<(*const Shape, usize, String), usize>,
}

impl Dialect<'_> {
    /// A section after some removals, each of a line and in the words beside it, and without what
    /// some additions will take. Also gives the places of the removals whose line was still there.
    pub(crate) fn after_cascades(
        &self,
        heading: &str,
        nodes: &[ConfigNode],
        removals: &[(&str, String)],
        additions: &[&str],
    ) -> (Vec<ConfigNode>, Vec<usize>) {
        let node =
            ConfigNode { line: heading.to_owned(), body: Vec::new(), children: nodes.to_vec() };
        let (mut predictor, section) = (Predictor::new(*self, vec![node]), TOP + 1);
        let mut needed = Vec::new();
        for (place, (line, removal)) in removals.iter().enumerate() {
            let Some(id) = predictor.find(section, line) else { continue };
            let mut going = predictor.taken_by(section, &Reading::new(self.syntax, removal).words);
            going.push(id);
            predictor.negate(going);
            needed.push(place);
        }
        for line in additions {
            let taken = predictor.taken_by(section, &Reading::new(self.syntax, line).words);
            predictor.discard(&taken);
        }
        (predictor.draft.node(section).children, needed)
    }
}

impl Predictor<'_> {
    /// Removes lines as a negation does, with all that goes with them.
    pub(super) fn negate(&mut self, mut going: Vec<usize>) {
        let negation = self.dialect.syntax.word(Verb::Negate);
        while let Some(id) = going.pop() {
            if !std::mem::replace(&mut self.draft.lines[id].is_gone, true) {
                let words = [vec![negation.clone()], self.words(id)].concat();
                going.extend(self.taken_by(self.draft.lines[id].parent, &words));
            }
        }
    }

    /// The lines that go when these words, with their verb, are typed in a section.
    pub(super) fn taken_by(&mut self, section: usize, words: &[String]) -> Vec<usize> {
        let (syntax, mut taken) = (self.dialect.syntax, Vec::new());
        for cascade in &self.dialect.rules.cascades {
            if let Some(fitted) = cascade.line.fit(syntax, words)
                && cascade.line.applies_under(syntax, &self.words(section))
            {
                let mut subjects = vec![subject_of(&fitted)];
                if let Some(through) = &cascade.through {
                    let own = subjects.remove(0);
                    for id in self.search(through, section, &own) {
                        let words = self.words(id);
                        subjects.extend(
                            through.fit_with(syntax, &words, &own).map(|it| subject_of(&it)),
                        );
                    }
                }
                for subject in &subjects {
                    for shape in &cascade.takes {
                        taken.extend(self.search(shape, section, subject));
                    }
                }
            }
        }
        taken
    }

    /// A shape with a heading is looked for at any depth, and one without in the section itself.
    fn search(&mut self, shape: &Shape, section: usize, subject: &str) -> Vec<usize> {
        let is_global = !subject.is_empty() || shape.has_heading();
        if is_global {
            self.read_mentions();
        }
        let candidates = match is_global {
            true => self.searches.mentions.get(subject).map_or(&[][..], Vec::as_slice),
            false => &self.draft.lines[section].children,
        };
        let search = (std::ptr::from_ref(shape), section, subject.to_owned());
        let done = self.searches.done.insert(search, candidates.len()).unwrap_or(0);
        let is_taken = |&id: &usize| {
            let (syntax, parent) = (self.dialect.syntax, self.draft.lines[id].parent);
            (parent == section) != shape.has_heading()
                && id != section
                && self.draft.is_within(id, section)
                && shape.fit_with(syntax, &self.words(id), subject).is_some()
                && shape.applies_under(syntax, &self.words(parent))
        };
        candidates[done..].iter().copied().filter(is_taken).collect()
    }

    fn read_mentions(&mut self) {
        let Searches { mentions, read, .. } = &mut self.searches;
        for (id, line) in self.draft.lines.iter().enumerate().skip(*read) {
            let words = Reading::new(self.dialect.syntax, &line.text).words;
            for word in words.into_iter().chain([String::new()]) {
                mentions.entry(word).or_default().push(id);
            }
        }
        *read = self.draft.lines.len();
    }
}

/// The first marked word, or the empty one.
fn subject_of(fitted: &[Fitted]) -> String {
    fitted.iter().find(|it| it.is_marked).map(|it| it.word.to_owned()).unwrap_or_default()
}
