//! Follows which section of the configuration a device is in, whether or not the change is indented.

use netsluice_platform::words::listed;
use netsluice_platform::{ConfigSyntax, Nesting, vocabulary};

use crate::Line;

struct Open {
    entry: usize,
    line: Line,
    indent: usize,
    has_indented_child: bool,
}

#[derive(Default)]
pub(crate) struct Sections {
    open: Vec<Open>,
    /// Sections that the device has probably left. It may not have, since no table knows every submode.
    left: Vec<Open>,
}

pub(crate) struct Place {
    pub parents: Vec<usize>,
    pub possible_parents: Vec<usize>,
    pub opens_section: bool,
    /// The tables know it as a line of the top level.
    pub is_global: bool,
}

impl Sections {
    pub fn is_at_top(&self) -> bool {
        self.open.is_empty()
    }

    /// The entries of the headings that are open, outermost first.
    pub fn open(&self) -> Vec<usize> {
        self.open.iter().map(|open| open.entry).collect()
    }

    /// Leaves the sections that a separator with this indentation ends.
    pub fn separate(&mut self, indent: usize) {
        let ended = self.open.iter().position(|open| open.indent >= indent);
        self.leave_to(ended.unwrap_or(self.open.len()));
    }

    /// Leaves the innermost section, and returns those that were open.
    pub fn exit(&mut self) -> Vec<usize> {
        let parents = self.open();
        self.leave_to(self.open.len().saturating_sub(1));
        parents
    }

    pub fn leave_to(&mut self, depth: usize) {
        self.left.extend(self.open.drain(depth..));
    }

    /// Places a line. It is a heading if the tables say so, or if the next line is indented under it.
    pub fn place(
        &mut self,
        syntax: &ConfigSyntax,
        line: &Line,
        indent: usize,
        next_indent: usize,
    ) -> Place {
        let outdented =
            self.open.iter().position(|open| open.has_indented_child && indent <= open.indent);
        self.leave_to(outdented.unwrap_or(self.open.len()));

        let known_depth = (0..=self.open.len()).rev().find_map(|depth| {
            let fits = |nesting: &Nesting| {
                nesting.0.len() == depth + 1
                    && nesting.0[depth].fits(line.setting())
                    && nesting
                        .0
                        .iter()
                        .zip(&self.open[..depth])
                        .all(|(form, open)| form.fits(&open.line.words))
            };
            // Where both tables have the line, the one that gives more of its words decides.
            let [setting, section] = [&syntax.settings, &syntax.sections].map(|table| {
                let fitting = table.iter().filter(|it| fits(it));
                fitting.map(|it| it.0[depth].in_full().split(' ').count()).max()
            });
            setting.or(section).map(|_| (depth, section >= setting))
        });
        // Below a heading that only indentation revealed, the tables say nothing, so the indentation stands.
        let is_under_unknown = self.open.last().is_some_and(|open| indent > open.indent)
            && known_depth.is_some_and(|(depth, _)| depth > 0 && depth < self.open.len());
        let known_depth = known_depth.filter(|_| !is_under_unknown);
        let is_foreign = |open: &Open| {
            syntax.foreign.iter().any(|shape| {
                shape.fit(syntax, line.setting()).is_some()
                    && shape.applies_under(syntax, &open.line.words)
            })
        };
        let unknown_depth = match &self.open[..] {
            [open] if is_foreign(open) => 0,
            open => open.len(),
        };
        self.leave_to(known_depth.map_or(unknown_depth, |(depth, _)| depth));
        if let Some(parent) = self.open.last_mut() {
            parent.has_indented_child |= indent > parent.indent;
        }

        let is_global = known_depth.is_some_and(|(depth, _)| depth == 0);
        let is_known_section = known_depth.is_some_and(|(_, is_section)| is_section);
        let opens_section = line.verb.is_none() && (is_known_section || next_indent > indent);
        if opens_section {
            let is_certain =
                is_global && listed(&vocabulary().config.certain_sections, &line.words[0]);
            self.left.retain(|left| {
                !is_certain && !left.line.words[0].eq_ignore_ascii_case(&line.words[0])
            });
        }
        Place {
            parents: self.open(),
            possible_parents: self
                .left
                .iter()
                .filter(|_| !is_global)
                .map(|left| left.entry)
                .collect(),
            opens_section,
            is_global,
        }
    }

    /// Opens the section whose heading is the entry in that place.
    pub fn enter(&mut self, entry: usize, line: Line, indent: usize) {
        self.open.push(Open { entry, line, indent, has_indented_child: false });
    }
}
