//! The guard for a configuration change.

mod spelling;
mod verdict;

use netsluice_api::Result;
use netsluice_config_text::{
    ConfigTree, Entry, Line, Statement, StatementKind, at_line, parse_entries, reread,
};
use netsluice_platform::{ConfigSyntax, Style};

use crate::pattern::any_fits;
use crate::{Grammar, Policy, Subject};

impl Policy {
    /// Judges a whole change, and returns what is to be sent for it. Each item of `lines` may hold several lines.
    pub fn judge_config(
        &self,
        grammar: &Grammar,
        subject: &Subject,
        lines: &[impl AsRef<str>],
    ) -> Result<Vec<Statement>> {
        self.judge_config_against(grammar, subject, lines, &ConfigTree::default())
    }

    /// As [`Self::judge_config`], and also refuses to remove a part of `running` that holds something forbidden.
    pub fn judge_config_against(
        &self,
        grammar: &Grammar,
        subject: &Subject,
        lines: &[impl AsRef<str>],
        running: &ConfigTree,
    ) -> Result<Vec<Statement>> {
        self.check_writable(subject)?;
        let syntax = grammar.config_syntax()?;
        let entries = parse_entries(syntax, lines)?;
        each(&entries, |entry| spelling::check(syntax, entry))?;
        let rules = verdict::Rules::new(self, syntax, subject, running);
        rules.check_effort(&entries)?;
        each(&entries, |Entry { statement, .. }| match statement.kind {
            StatementKind::Exit if !is_base_exit(statement) => {
                self.judge_change_step(grammar, subject, &statement.line)
            }
            _ => Ok(()),
        })?;
        each(&entries, |entry| rules.judge(entry, &entries))?;
        let statements: Vec<_> = entries.into_iter().map(|entry| entry.statement).collect();
        self.judge_in_base_words(syntax, subject, &statements, running)?;
        Ok(statements)
    }

    /// A driver's own words could hide a line from the deny lists, so what would be sent is read
    /// again without them. That reading can only refuse.
    fn judge_in_base_words(
        &self,
        own: &ConfigSyntax,
        subject: &Subject,
        statements: &[Statement],
        running: &ConfigTree,
    ) -> Result<()> {
        let Some(syntax) = own.with_base_words() else { return Ok(()) };
        let has_own_verb = |statement: &Statement| {
            let first = statement.line.split(' ').next().unwrap_or_default();
            !own.style.verbs().iter().any(|verb| syntax.word(*verb) == first)
        };
        let is_doubtful = |statement: &&Statement| {
            own.style == Style::Indented || has_own_verb(statement) && !is_base_exit(statement)
        };
        let entries = reread(&syntax, &statements.iter().filter(is_doubtful).collect::<Vec<_>>())?;
        let rules = verdict::Rules::new(self, &syntax, subject, running);
        rules.check_effort(&entries)?;
        each(&entries, |entry| {
            spelling::check(&syntax, entry).and(rules.check_denials(entry, &entries))
        })
    }

    /// Refuses a change that takes forbidden lines with it. `lost` has them under their headings.
    pub fn judge_loss(
        &self,
        grammar: &Grammar,
        subject: &Subject,
        lost: &ConfigTree,
    ) -> Result<()> {
        verdict::Rules::new(self, &grammar.config, subject, lost).check_nothing_protected()
    }

    /// Whether a line could run a command, which not even the restoring of a checkpoint may do.
    pub fn runs_something(&self, grammar: &Grammar, line: &str) -> bool {
        let (syntax, any_device) = (&grammar.config, Subject::new("", ""));
        let is_never = |syntax: &ConfigSyntax| {
            let rules = verdict::Rules::new(self, syntax, &any_device, &ConfigTree::default());
            rules.check_never(&[Line::new(syntax, line)]).is_err()
        };
        let in_base_words = syntax.with_base_words().filter(|_| syntax.style == Style::Indented);
        is_never(syntax) || in_base_words.as_ref().is_some_and(is_never)
    }
}

fn is_base_exit(statement: &Statement) -> bool {
    any_fits(&ConfigSyntax::base().exits, &statement.line.split_whitespace().collect::<Vec<_>>())
}

fn each(entries: &[Entry], check: impl Fn(&Entry) -> Result<()>) -> Result<()> {
    let numbered =
        |entry: &Entry| check(entry).map_err(|error| at_line(error, entry.statement.number));
    entries.iter().try_for_each(numbered)
}
