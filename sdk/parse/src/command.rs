//! Finds the parser for a command.

use netsluice_sdk::{Answer, Question};

use crate::bytes::{equal, position};
use crate::{Declined, Line, Match, Parsed, Template, Tree};

/// A parser and the commands whose output it reads.
pub struct Command {
    pub spellings: &'static [Template],
    pub parse: fn(&Input) -> Parsed,
}

/// What a parser is given.
pub struct Input<'a> {
    pub output: &'a str,
    arguments: Match<'a>,
}

impl<'a> Input<'a> {
    /// What the command's template captured under this name.
    pub fn argument(&self, name: &str) -> Option<&'a str> {
        self.arguments.find(name)
    }

    /// The lines that are not blank.
    pub fn lines(&self) -> impl Iterator<Item = Line<'a>> + use<'a> {
        lines(self.output)
    }

    /// An empty result, with room for what this output is likely to make.
    pub fn tree(&self) -> Tree {
        Tree::with_capacity(self.output.len())
    }
}

/// The lines of an output that are not blank.
pub fn lines(output: &str) -> impl Iterator<Item = Line<'_>> {
    let (mut rest, mut number) = (output, 0);
    std::iter::from_fn(move || {
        while !rest.is_empty() {
            let (raw, after) = rest.split_at(position(rest.as_bytes(), |word| equal(word, b'\n')));
            (rest, number) = (after.get(1..).unwrap_or_default(), number + 1);
            let line = Line::new(raw, number);
            if !line.text.is_empty() {
                return Some(line);
            }
        }
        None
    })
}

fn find<'a>(commands: &'a [Command], question: &'a Question) -> Option<(&'a Command, Match<'a>)> {
    let line = Line::new(&question.command, 0);
    commands.iter().find_map(|command| Some((command, line.first_match(command.spellings)?)))
}

pub fn knows(commands: &[Command], question: &Question) -> bool {
    find(commands, question).is_some()
}

pub fn answer(commands: &[Command], question: &Question, output: &str) -> Answer {
    let output = output.trim_start_matches('\u{feff}');
    let parsed = find(commands, question)
        .ok_or(Declined::UnknownCommand)
        .and_then(|(command, arguments)| (command.parse)(&Input { output, arguments }));
    match parsed {
        Ok(json) => Answer::Parsed(json),
        Err(declined) => Answer::Declined(declined.to_string()),
    }
}
