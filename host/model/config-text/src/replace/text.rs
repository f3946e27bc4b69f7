//! Intended text as a tree, however it is indented.

use std::collections::HashMap;

use netsluice_api::Result;
use netsluice_platform::words::any_fits;
use netsluice_platform::{ConfigSyntax, Style, Verb};

use crate::change::indent_of;
use crate::sections::Sections;
use crate::{ConfigNode, ConfigTree, Dialect, Line, at_line, blocks, keyword};

/// Each item may hold several lines.
pub(super) fn lines(input: &[String]) -> Vec<&str> {
    let items = input.iter().map(|item| item.trim_start_matches('\u{feff}'));
    let lines = items.flat_map(|item| item.strip_suffix('\n').unwrap_or(item).split('\n'));
    lines.map(|line| line.trim_end_matches('\r')).collect()
}

/// Whether a line is no part of the configuration, wherever it stands.
pub(super) fn is_filler(syntax: &ConfigSyntax, line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().collect();
    syntax.is_blank_or_comment(line)
        || any_fits(&syntax.enters, &words)
        || any_fits(&syntax.noise, &words)
}

/// The tables of headings, with these open.
pub(super) fn sections_in(syntax: &ConfigSyntax, headings: &[String]) -> Sections {
    let mut sections = Sections::default();
    for (depth, heading) in headings.iter().enumerate() {
        sections.enter(depth, Line::new(syntax, heading), 0);
    }
    sections
}

impl Dialect<'_> {
    /// Text that is indented says itself where each line belongs. For other text the driver's
    /// tables do, as for a change.
    pub(super) fn read_under(
        &self,
        headings: &[String],
        lines: &[&str],
    ) -> Result<Vec<ConfigNode>> {
        let syntax = self.syntax;
        if syntax.style == Style::Keyword {
            return self.read_blocks(lines);
        }
        let mut nodes = ConfigTree::of_lines(syntax, lines)?.nodes;
        if nodes.iter().all(|node| node.children.is_empty()) {
            let text = indented(syntax, headings, lines)?;
            nodes = ConfigTree::parse(syntax, &text)?.nodes;
        }
        nodes.retain(|node| {
            let words = || node.line.split(' ');
            let first = words().next().unwrap_or_default();
            let mut enters = syntax.enters.iter().filter(|form| form.can_start_with(first));
            !enters.any(|form| form.fits(&words().collect::<Vec<_>>()))
        });
        Ok(merged(nodes))
    }

    /// Blocks that are not closed end where their indentation does.
    fn read_blocks(&self, lines: &[&str]) -> Result<Vec<ConfigNode>> {
        let verbs = || lines.iter().map(|line| keyword::verb_of(self.syntax, line.trim()));
        if let Some(at) = verbs().zip(lines).position(|(verb, line)| {
            verb.is_none() && !is_filler(self.syntax, line) && !lines.iter().any(has_open_quote)
        }) {
            return Err(at_line(super::invalid("it is not a line of a configuration"), at + 1));
        }
        keyword::tree(self.syntax, lines)
            .or_else(|error| {
                let is_closer = |verb| matches!(verb, Some(Verb::Close | Verb::Next));
                let open: Vec<_> =
                    verbs().zip(lines).filter(|it| !is_closer(it.0)).map(|it| *it.1).collect();
                let by_indentation = ConfigSyntax { style: Style::Indented, ..self.syntax.clone() };
                let nodes = ConfigTree::of_lines(&by_indentation, &open)?.nodes;
                let is_sound = |node: &ConfigNode| {
                    keyword::is_heading(self.syntax, &node.line) != node.children.is_empty()
                };
                if nodes.iter().all(is_sound) { Ok(ConfigTree { nodes }) } else { Err(error) }
            })
            .map(|tree| tree.nodes)
    }
}

fn has_open_quote(line: &&str) -> bool {
    line.matches('"').count() % 2 == 1
}

/// The lines, each indented by its depth below the headings.
fn indented(syntax: &ConfigSyntax, headings: &[String], lines: &[&str]) -> Result<String> {
    let (mut sections, mut text, mut at) = (sections_in(syntax, headings), String::new(), 0);
    let mut has_left = false;
    while let Some(raw) = lines.get(at) {
        at += 1;
        let words: Vec<&str> = raw.split_whitespace().collect();
        if syntax.is_separator(raw) {
            sections.leave_to(sections.open().len().min(headings.len() + indent_of(raw)));
        } else if any_fits(&syntax.leaves, &words) {
            sections.leave_to(0);
            has_left = !headings.is_empty();
        } else if any_fits(&syntax.exits, &words) {
            has_left |= sections.exit().len() <= headings.len() && !headings.is_empty();
        } else if !is_filler(syntax, raw) {
            let block = blocks::read(syntax, raw.trim(), &lines[at..]);
            let length = block.map_err(|error| at_line(error, at))?.map_or(0, |it| it.body.len());
            let line = Line::new(syntax, raw.trim());
            let place = sections.place(syntax, &line, 0, 0);
            let depth = place.parents.len().checked_sub(headings.len()).filter(|_| !has_left);
            let depth = depth.ok_or_else(|| at_line(super::scope::outside("it"), at))?;
            if place.opens_section {
                sections.enter(at, line, 0);
            }
            text.extend([&" ".repeat(depth), raw.trim(), "\n"]);
            text.extend(lines[at..at + length].iter().flat_map(|line| [line, "\n"]));
            at += length;
        }
    }
    Ok(text)
}

/// A section that is entered twice is one section.
fn merged(nodes: Vec<ConfigNode>) -> Vec<ConfigNode> {
    let (mut places, mut kept) = (HashMap::new(), Vec::<ConfigNode>::with_capacity(nodes.len()));
    for node in nodes {
        match node.children.is_empty() {
            true => kept.push(node),
            false => {
                let place = *places.entry(node.line.clone()).or_insert(kept.len());
                match kept.get_mut(place) {
                    Some(first) => first.children.extend(node.children),
                    None => kept.push(node),
                }
            }
        }
    }
    for node in kept.iter_mut().filter(|it| it.children.iter().any(|it| !it.children.is_empty())) {
        node.children = merged(std::mem::take(&mut node.children));
    }
    kept
}
