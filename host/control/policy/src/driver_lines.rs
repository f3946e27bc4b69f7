//! The guards for lines that a driver sends of its own accord.
//!
//! A line passes if it is a read, if it is one of the steps that many platforms share, or if the
//! driver is granted it. No grant opens what the baseline denies.

use netsluice_api::{Error, Result};
use netsluice_platform::{Driver, Steps, fill_with_samples, fits_template, vocabulary};

use crate::baseline::baseline;
use crate::pattern::{any_fits, first_denial, listed};
use crate::{Class, Grammar, Policy, Subject, check_printable, denied};

const ANY_DEVICE: Subject = Subject::new("", "");
const GRANT_HINT: &str = "If it is a drop-in driver's own step, `netsluice plugin check` prints the lines that grant it.";

impl Policy {
    /// Judges a line that opens, sets up or closes a session.
    pub fn judge_driver_line(&self, grammar: &Grammar, line: &str) -> Result<()> {
        match is_granted(&grammar.granted.session, line) {
            true => check_grantable(line),
            false => self.judge_known_line(grammar, line),
        }
    }

    /// Judges the testbed's `command` for a console server, whose language no driver describes.
    /// It may hold the title of a lab, but nothing with which a shell would start a second command.
    pub fn judge_console_command(&self, subject: &Subject, line: &str) -> Result<()> {
        check_printable(line)?;
        if let Some(c) = line.chars().find(|&c| ";|&`$<>\\".contains(c)) {
            return Err(denied(format!("a console server's `command` may not hold `{c}`")));
        }
        let (own, words) = (baseline(), line.split_whitespace().collect::<Vec<_>>());
        let program = first_word(line);
        let denial = first_denial(own.steps.never.iter().chain(&own.exec.actions), &words)
            .or(listed(&own.shell.denied_programs, program).then_some(program))
            .or_else(|| {
                first_denial(self.cli_list(subject, |cli| &cli.forbidden_commands), &words)
            });
        denial.map_or(Ok(()), |denial| {
            Err(denied(format!(
                "the connection's `command` could be `{denial}`, which is not allowed"
            )))
        })
    }

    /// Judges a step of a change: a checkpoint, commit, timer or restore, or the removal of a checkpoint.
    pub fn judge_change_step(
        &self,
        grammar: &Grammar,
        subject: &Subject,
        line: &str,
    ) -> Result<()> {
        let Steps { session, change, save } = &grammar.granted;
        if (is_known_save(line) || is_granted(save, line)) && !self.changes(subject).allow_save {
            return Err(denied("saving the configuration needs changes.allow_save in the policy"));
        }
        match [session, change, save].iter().any(|granted| is_granted(granted, line)) {
            true => check_grantable(line),
            false => self.judge_known_step(grammar, line),
        }
    }

    /// The steps that a driver cannot send without a grant, and those that no grant would let it send.
    pub fn steps_to_grant(&self, driver: &Driver) -> (Steps, Vec<(String, Error)>) {
        let (mut steps, mut refused) = (driver.steps(), Vec::new());
        let grammar = &driver.commands;
        steps.session.retain(|step| self.judge_known_line(grammar, step).is_err());
        for own in [&mut steps.change, &mut steps.save] {
            own.retain(|step| self.judge_known_step(grammar, &fill_with_samples(step)).is_err());
        }
        for own in [&mut steps.session, &mut steps.change, &mut steps.save] {
            own.retain(|step| {
                let line = fill_with_samples(step);
                let fault = check_grantable(&line).err().or_else(|| {
                    (!fits_template(step, &line)).then(|| denied("it starts with a placeholder"))
                });
                fault.map(|fault| refused.push((step.clone(), fault))).is_none()
            });
        }
        (steps, refused)
    }

    fn judge_known_line(&self, grammar: &Grammar, line: &str) -> Result<()> {
        let (known, words) = (&vocabulary().steps, plain_words(line, "")?);
        if any_fits(&known.session, &words) || any_fits(&known.contexts, &words) {
            return Ok(());
        }
        match self.judge_command(grammar, &ANY_DEVICE, line) {
            Ok(command) if matches!(command.class, Class::Show | Class::Shell) => Ok(()),
            _ => Err(denied(format!(
                "`{}` is neither a terminal setting nor a read",
                first_word(line)
            ))
            .with_hint(format!(
                "Remove the line from the driver's set-up, or from init_exec_commands. {GRANT_HINT}"
            ))),
        }
    }

    /// The files, sessions and checkpoints that such a step names must have `netsluice` in their names.
    fn judge_known_step(&self, grammar: &Grammar, line: &str) -> Result<()> {
        let known = &vocabulary().steps;
        let mut stages = line.split('|');
        let words = plain_words(stages.next().unwrap_or_default(), "\"")?;
        for stage in stages {
            let stage = plain_words(stage, "")?;
            let only_shows = listed(&vocabulary().pipes.formats, &stage.join(" "))
                || any_fits(&known.comparisons, &stage);
            if !any_fits(&known.piped, &words) || !only_shows {
                let message = "a change step may only pipe a read into a format or a comparison";
                return Err(denied(message).with_hint(GRANT_HINT));
            }
        }
        let is_foreign = |word: &&str| {
            let name =
                word.rsplit([':', '/', '"']).find(|name| !name.is_empty()).unwrap_or_default();
            is_remote(word) || word.contains("netsluice") && !name.starts_with("netsluice")
        };
        if is_known_save(line) || any_fits(&known.change, &words) && !words.iter().any(is_foreign) {
            return Ok(());
        }
        self.judge_known_line(grammar, &words.join(" ")).map_err(|_| {
            denied(format!("`{}` is not a step that a change may take", first_word(line)))
                .with_hint(GRANT_HINT)
        })
    }
}

fn is_granted(granted: &[String], line: &str) -> bool {
    granted.iter().any(|template| fits_template(template, line))
}

fn is_known_save(line: &str) -> bool {
    any_fits(&vocabulary().steps.save, &line.split_whitespace().collect::<Vec<_>>())
}

fn is_remote(word: &str) -> bool {
    ["//", "..", "ftp:", "scp:"].iter().any(|sign| word.contains(sign))
}

/// What holds even for a step that the operator has granted.
fn check_grantable(line: &str) -> Result<()> {
    let words = plain_words(line, "\"|*[]()")?;
    match first_denial(&baseline().steps.never, &words) {
        Some(never) => Err(denied(format!("it could be `{never}`, which no driver may send"))),
        None if words.iter().any(|word| is_remote(word) && *word != "..") => {
            Err(denied("a driver's own line may not name a file elsewhere"))
        }
        None => Ok(()),
    }
}

/// The words of a line that holds nothing a shell or a command line would act on.
fn plain_words<'a>(line: &'a str, also: &str) -> Result<Vec<&'a str>> {
    check_printable(line)?;
    match line
        .chars()
        .find(|&c| !c.is_ascii_alphanumeric() && !" -_.:/=,@+".contains(c) && !also.contains(c))
    {
        Some(c) => Err(denied(format!("a driver's own line may not hold `{c}`"))),
        None => Ok(line.split_whitespace().collect()),
    }
}

fn first_word(line: &str) -> &str {
    line.split_whitespace().next().unwrap_or_default()
}
