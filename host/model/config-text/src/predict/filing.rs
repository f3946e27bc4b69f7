//! What a line is about, and the lines of a section filed by that.

use std::collections::HashMap;

use netsluice_platform::words::listed;
use netsluice_platform::{Fitted, Shape, Style, Verb};

use crate::spelling::{Role, roles};
use crate::values::Reading;
use crate::{Dialect, LineIndex};

/// A section's lines, by their numbers in the draft. Those that are gone are dropped as they are met.
pub(super) struct Filing<'a> {
    /// The words of its heading.
    pub heading: Vec<String>,
    pub index: LineIndex<'a>,
    /// The line in each place of `index`.
    pub ids: Vec<usize>,
    pub by_key: HashMap<Vec<String>, Vec<usize>>,
    /// The entries of each list, with their sequence numbers, in order.
    pub lists: HashMap<Vec<String>, Vec<(u64, usize)>>,
}

/// A line's words, parted into what it is about and what it says of that.
pub(crate) struct Setting {
    /// A section holds one line with this key.
    pub key: Vec<String>,
    pub value: Vec<String>,
}

/// A line of an ordered list.
pub(crate) struct ListEntry {
    pub list: Vec<String>,
    pub number: Option<u64>,
}

impl<'a> Dialect<'a> {
    /// The words of a line without its verb.
    pub(crate) fn without_verb<'w>(&self, words: &'w [String]) -> &'w [String] {
        let has_verb = words.first().is_some_and(|first| self.syntax.verb(first).is_some());
        &words[usize::from(has_verb)..]
    }

    /// The words as they fit the first shape that holds under the heading.
    pub(crate) fn first_fit<'w>(
        &self,
        shapes: &'w [Shape],
        heading: &[String],
        words: &'w [String],
    ) -> Option<Vec<Fitted<'w>>> {
        shapes.iter().find_map(|shape| {
            shape.fit(self.syntax, words).filter(|_| shape.applies_under(self.syntax, heading))
        })
    }

    /// Unless the driver says otherwise, a line's value is the names, numbers and addresses at its end.
    pub(crate) fn setting_of(&self, heading: &[String], words: &[String]) -> Setting {
        if let Some(fitted) = self.first_fit(&self.rules.values, heading, words) {
            return Setting { key: chosen(&fitted, false), value: chosen(&fitted, true) };
        }
        let single = Some(&self.rules.single).filter(|patterns| !patterns.is_empty());
        let length = single.and_then(|_| {
            let verb = (self.syntax.style == Style::Set).then(|| self.syntax.word(Verb::Set));
            let line = verb.iter().chain(words).map(String::as_str).collect::<Vec<_>>().join(" ");
            let length = self.rules.key_of(&line)?.split_whitespace().count();
            Some(length.saturating_sub(verb.iter().len()))
        });
        let length = length.unwrap_or_else(|| {
            let is_keyword = |(word, role): (&String, &Role)| match role {
                Role::Keyword => true,
                Role::Other => {
                    word.starts_with(|c: char| c.is_ascii_lowercase())
                        && !word.ends_with(|c: char| c.is_ascii_digit())
                        && !word.contains(['.', ':', '/', '_'])
                }
                Role::Interface | Role::Name | Role::Text => false,
            };
            let roles = roles(self.syntax, words);
            words.iter().zip(&roles).rposition(is_keyword).map_or(words.len(), |last| last + 1)
        });
        let (key, value) = words.split_at(length.min(words.len()));
        Setting { key: key.to_vec(), value: value.to_vec() }
    }

    /// What a line under some headings is about, whether it sets or removes it.
    pub(crate) fn key_of(&self, parents: &[&str], line: &str) -> Vec<String> {
        let read = |line: &str| Reading::new(self.syntax, line).words;
        let heading = parents.last().copied().map(read).unwrap_or_default();
        self.setting_of(&heading, self.without_verb(&read(line))).key
    }

    pub(crate) fn entry_of(&self, heading: &[String], words: &[String]) -> Option<ListEntry> {
        let fitted = self.first_fit(&self.rules.entries, heading, words)?;
        let number = fitted.iter().find(|it| it.is_number).and_then(|it| it.word.parse().ok());
        Some(ListEntry { list: chosen(&fitted, false), number })
    }

    /// The key of the lines with which this one shares a value, and that value. No setting has such a key.
    pub(crate) fn shared_by(&self, words: &[String]) -> Option<(Vec<String>, Vec<String>)> {
        let fitted = self.first_fit(&self.rules.shared, &[], words)?;
        let key = [vec![String::new()], chosen(&fitted, false)].concat();
        Some((key, chosen(&fitted, true).into_iter().skip(1).collect()))
    }

    /// Files a line that has just been put in the section.
    pub(super) fn file(&self, filing: &mut Filing<'a>, id: usize, line: &str, is_heading: bool) {
        let reading = Reading::new(self.syntax, line).completed(self.syntax);
        filing.index.push(line, &reading);
        filing.ids.push(id);
        let words = self.without_verb(&reading.words);
        if self.syntax.style == Style::Keyword {
            filing.by_key.entry(crate::keyword::key_of(self.syntax, line)).or_default().push(id);
        } else if let Some(ListEntry { list, number }) = self.entry_of(&filing.heading, words) {
            let entries = filing.lists.entry(list).or_default();
            let (last, step) = (entries.last().map_or(0, |it| it.0), self.rules.sequence_step);
            // A device that hides the numbers has most likely counted in even steps, and passed over remarks.
            let is_remark = words.iter().any(|word| listed(&self.syntax.free_text, word));
            let step_to_next = if is_remark || step == 0 { 1 } else { step - last % step };
            let at = match number {
                None => entries.len(),
                Some(position) if step == 0 => {
                    entries.len().min(position.saturating_sub(1) as usize)
                }
                Some(number) => entries.partition_point(|it| it.0 <= number),
            };
            entries.insert(at, (number.unwrap_or(last.saturating_add(step_to_next)), id));
        } else if !is_heading {
            if let Some((key, _)) = self.shared_by(words) {
                filing.by_key.entry(key).or_default().push(id);
            }
            filing.by_key.entry(self.setting_of(&filing.heading, words).key).or_default().push(id);
        }
    }
}

pub(crate) fn chosen(fitted: &[Fitted], is_marked: bool) -> Vec<String> {
    fitted.iter().filter(|it| it.is_marked == is_marked).map(|it| it.word.to_owned()).collect()
}
