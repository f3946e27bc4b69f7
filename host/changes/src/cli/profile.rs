//! The `[changes]` table of a driver. `docs/changes.md` describes it for driver authors.

use std::ops::Deref;

use netsluice_terminal::Answer;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;

const MAX_PATTERN_BYTES: usize = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Profile {
    /// Shows the whole running configuration, with its secrets. Without it, nothing can be configured.
    pub read: Option<String>,
    /// Lines of it that change by themselves.
    pub volatile: Vec<Pattern>,
    pub lock: Vec<Step>,
    pub unlock: Vec<Step>,
    /// Finds out whether someone else is in the middle of a change.
    pub inspect: Vec<Step>,
    /// Has the device keep its running configuration as `{bookmark}`.
    pub checkpoint: Vec<Step>,
    /// Goes back to `{bookmark}`.
    pub restore: Vec<Step>,
    pub forget: Vec<Step>,
    pub enter: Vec<Step>,
    pub leave: Vec<Step>,
    pub save: Vec<Step>,
    /// Present if lines go to a candidate, not straight to the running configuration.
    pub candidate: Option<Candidate>,
    pub timer: Option<Timer>,
    /// Present if a difference can be undone line by line.
    pub retype: Option<Retype>,
    pub lines: LineRules,
    pub replies: Replies,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Candidate {
    /// Shows what a commit would do.
    pub diff: Option<Step>,
    pub commit: Vec<Step>,
    /// Drops the edits and leaves configuration mode.
    pub discard: Vec<Step>,
    /// Drops edits that have outlasted their connection.
    pub abandon: Vec<Step>,
    /// Shows the pending edits, if other people's may be among them.
    pub shared: Option<Step>,
    /// Fails while a commit is still being carried out.
    pub at_rest: Vec<Step>,
    /// A commit also undoes what others have changed since `enter`.
    pub overwrites: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Timer {
    /// Fails if this device has no timer.
    pub available: Vec<Step>,
    pub advice: Option<String>,
    /// Starts it before the first line, where there is no candidate.
    pub arm: Vec<Step>,
    /// Replaces the candidate's commit.
    pub commit: Vec<Step>,
    /// Fails unless it is still running. Sent over the verifying connection.
    pub running: Vec<Step>,
    pub confirm: Vec<Step>,
    pub revert: Vec<Step>,
    /// Configuration mode is not left until the confirmation.
    pub stays: bool,
    /// It fires as soon as its session ends.
    pub ends_with_session: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Retype {
    pub enter: Vec<Step>,
    /// Goes from any section to the top level.
    pub top: Vec<Step>,
    pub leave: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct LineRules {
    /// Lines whose order matters, among those of a section that agree in the group `list`.
    pub ordered: Vec<Pattern>,
    /// Lines of which a section holds one; the match is what they have in common.
    pub single: Vec<Pattern>,
    /// Lines that are removed by `no` and the match alone.
    pub short_removals: Vec<Pattern>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Replies {
    /// Text after a configuration line that means it was not applied. Other text is a warning.
    pub refusals: Vec<Pattern>,
    /// Text that only looks like a refusal.
    pub remarks: Vec<Pattern>,
    /// For the questions of configuration lines that the policy has allowed.
    pub line_answers: Vec<Answer>,
    /// The same, for commands.
    pub command_answers: Vec<Answer>,
}

/// One line of the driver's own.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Step {
    pub send: String,
    pub answers: Vec<Answer>,
    /// The step has failed unless the output matches.
    pub expect: Option<Pattern>,
    /// It has failed if the output matches.
    pub refuse: Option<Pattern>,
    /// The output means that someone else holds the device.
    pub busy: Option<Pattern>,
    /// The output means that there was nothing to commit.
    pub nothing: Option<Pattern>,
    /// A pattern, with placeholders, whose first group becomes `{found}`.
    pub find: Option<String>,
    /// Some releases do not know the command.
    pub optional: bool,
    /// It may take minutes.
    pub slow: bool,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(text: String) -> Result<Self, regex::Error> {
        RegexBuilder::new(&text).multi_line(true).size_limit(MAX_PATTERN_BYTES).build().map(Self)
    }
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        &self.0
    }
}

pub(super) fn any_matches(patterns: &[Pattern], text: &str) -> bool {
    patterns.iter().any(|pattern| pattern.is_match(text))
}

impl LineRules {
    /// The list that a line has a place in, if its order matters.
    pub fn list_of<'a>(&self, line: &'a str) -> Option<&'a str> {
        let pattern = self.ordered.iter().find(|pattern| pattern.is_match(line))?;
        Some(pattern.captures(line)?.name("list").map_or("", |list| list.as_str()))
    }

    /// Whether typing one of the lines takes the other away.
    pub fn replaces(&self, one: &str, other: &str) -> bool {
        let same_key = |pattern: &Pattern| {
            pattern
                .find(one)
                .zip(pattern.find(other))
                .is_some_and(|(a, b)| a.as_str() == b.as_str())
        };
        self.single.iter().any(same_key)
            || one.strip_prefix("no ") == Some(other)
            || other.strip_prefix("no ") == Some(one)
    }
}
