//! Corrections as the lines of a change.

use netsluice_platform::Style;

use super::text::sections_in;
use super::{Correction, CorrectionKind};
use crate::{Dialect, Line, Statement, StatementKind, with_body};

impl Dialect<'_> {
    /// With the headings that lead to each, and the exits without which the device could take a line
    /// for one of the section before.
    pub fn script(&self, corrections: &[Correction]) -> Vec<String> {
        let (mut lines, mut open) = (Vec::new(), Vec::<String>::new());
        for Correction { parents, line, kind, .. } in corrections {
            let kept = open.iter().zip(parents).take_while(|(one, other)| one == other).count();
            if kept < open.len() && !self.leads_out(&open, kept, parents.get(kept).unwrap_or(line))
            {
                lines.extend(self.exits(&open, kept));
            }
            open.clone_from(parents);
            let entered = parents.iter().chain([line]).enumerate().skip(kept);
            lines.extend(entered.map(|(depth, line)| " ".repeat(depth) + line));
            if *kind == CorrectionKind::Heading {
                open.push(line.clone());
            }
        }
        if self.syntax.style == Style::Keyword {
            lines.extend(self.exits(&open, 0));
        }
        lines
    }

    /// Lines that are read as these statements again.
    pub fn as_typed(&self, statements: &[Statement]) -> Vec<String> {
        let typed = |it: &Statement| " ".repeat(it.indent) + &with_body(&it.line, &it.body);
        statements.iter().map(typed).collect()
    }

    /// The same, and then the exits to the top level, so that other lines can follow.
    pub fn closed(&self, statements: &[Statement]) -> Vec<String> {
        let mut lines = self.as_typed(statements);
        if let Some(last) = statements.last() {
            let mut open = last.parents.clone();
            open.extend((last.kind == StatementKind::Section).then(|| last.line.clone()));
            lines.extend(self.exits(&open[..last.depth_after()], 0));
        }
        lines
    }

    /// Whether the tables know the line to belong at this depth, whatever is open.
    fn leads_out(&self, open: &[String], depth: usize, line: &str) -> bool {
        let (syntax, first) = (self.syntax, line.lines().next().unwrap_or_default());
        syntax.style == Style::Indented
            && sections_in(syntax, open)
                .place(syntax, &Line::new(syntax, first), 0, 0)
                .parents
                .len()
                == depth
    }

    fn exits(&self, open: &[String], depth: usize) -> Vec<String> {
        let exit = |at: usize| match self.syntax.style {
            Style::Keyword => Some(" ".repeat(at) + &self.closer(&open[at])),
            _ => Some(" ".repeat(at + 1) + &self.syntax.exits.first()?.in_full()),
        };
        (depth..open.len()).rev().filter_map(exit).collect()
    }
}
