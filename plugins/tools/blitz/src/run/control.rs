//! `loop` and `run_condition`.

use std::time::{Duration, Instant};

use netsluice_sdk::Result;
use serde_json::{Value, json};

use super::{Flow, Run};
use crate::invalid;
use crate::report::{Record, Verdict};
use crate::syntax::{Arm, Body, Ending, Item, Loop, Range, Series};
use crate::variables::print;

/// The values of a loop's variables, turn by turn.
enum Turns {
    Endless,
    Range(Range),
    Columns(Vec<Vec<Value>>),
}

impl Turns {
    fn values(&self, turn: usize) -> Option<Vec<Value>> {
        match self {
            Self::Endless => Some(Vec::new()),
            Self::Range(range) => Some(vec![range.nth(turn)?.into()]),
            Self::Columns(columns) => {
                let cell = |column: &Vec<Value>| column.get(turn).cloned().unwrap_or_default();
                columns.iter().any(|it| turn < it.len()).then(|| columns.iter().map(cell).collect())
            }
        }
    }
}

fn column(value: Value) -> Result<Vec<Value>> {
    match value {
        Value::Array(items) => Ok(items),
        Value::Object(entries) => {
            Ok(entries.into_iter().map(|(key, it)| json!({key: it})).collect())
        }
        other => Err(invalid(format!(
            "a loop's `value` must be a list or a map, not `{}`",
            print(&other)
        ))),
    }
}

impl Run {
    pub(super) fn repeat(&mut self, repetition: &Loop, parent: &mut Record) -> Flow {
        let title = self.state.variables.fill(&repetition.title)?;
        let title = title.as_deref().unwrap_or("Executing actions in a loop");
        self.step(parent, title, &mut |run, step| {
            let turns = run.turns(repetition)?;
            match &repetition.body {
                Body::Serial(items) => run.take_turns(repetition, &turns, items, step),
                Body::Parallel(actions) => {
                    let (mut branches, mut turn) = (Vec::new(), 0);
                    while run.begin_turn(repetition, &turns, turn)? {
                        actions
                            .iter()
                            .try_for_each(|action| run.add_branch(&mut branches, action))?;
                        turn += 1;
                    }
                    run.join(branches, step)
                }
            }
        })?;
        Ok(())
    }

    fn turns(&self, repetition: &Loop) -> Result<Turns> {
        let variables = &self.state.variables;
        let columns = match &repetition.series {
            None => return Ok(Turns::Endless),
            Some(Series::Range(range)) => return Ok(Turns::Range(range.get(variables)?)),
            Some(Series::Values(values)) => vec![values.get(variables)?],
            Some(Series::Columns(columns)) => columns.get(variables)?,
        };
        if columns.len() != repetition.names.len().max(1) {
            return Err(invalid("a loop needs one list in `value` for each loop_variable_name"));
        }
        columns.into_iter().map(column).collect::<Result<_>>().map(Turns::Columns)
    }

    /// Sets the loop's variables, if there is such a turn.
    fn begin_turn(&mut self, repetition: &Loop, turns: &Turns, turn: usize) -> Flow<bool> {
        let Some(values) = turns.values(turn) else { return Ok(false) };
        self.budget.spend(1)?;
        repetition.names.iter().zip(values).try_for_each(|(name, it)| self.state.set(name, it))?;
        Ok(true)
    }

    fn take_turns(
        &mut self,
        repetition: &Loop,
        turns: &Turns,
        items: &[Item],
        step: &mut Record,
    ) -> Flow {
        let (variables, started) = (&self.state.variables, Instant::now());
        let max_time = variables.fill(&repetition.max_time)?.filter(|it| !it.is_zero());
        let interval =
            variables.fill(&repetition.check_interval)?.filter(|_| repetition.ending.is_some());
        let every = variables.fill(&repetition.every)?.unwrap_or_default();
        if let Some(Ending::Until(condition)) = &repetition.ending
            && condition.holds(variables)?
        {
            return Ok(());
        }

        let (had_failure, mut turn) = (self.has_failure, 0);
        while self.begin_turn(repetition, turns, turn)? {
            let turn_started = Instant::now();
            if let Some(Ending::Verdict(_)) = repetition.ending {
                // The earlier tries do not count.
                step.children.clear();
                self.has_failure = had_failure;
            }
            self.items(items, step)?;
            match &repetition.ending {
                Some(Ending::Until(it) | Ending::DoUntil(it))
                    if it.holds(&self.state.variables)? =>
                {
                    return Ok(());
                }
                Some(Ending::Verdict(wanted))
                    if step.children.iter().any(|it| it.verdict() == *wanted) =>
                {
                    step.children.retain(|it| it.verdict().is_success());
                    self.has_failure = had_failure;
                    step.conclude(
                        Verdict::Passed,
                        format!("An action {} in turn {}", wanted.name(), turn + 1),
                    );
                    return Ok(());
                }
                _ => turn += 1,
            }
            if turns.values(turn).is_none() {
                break;
            }
            let pause =
                every.saturating_sub(turn_started.elapsed()).max(interval.unwrap_or_default());
            let time_left =
                || max_time.map_or(Duration::MAX, |it| it.saturating_sub(started.elapsed()));
            self.budget.sleep(pause.min(time_left()))?;
            if time_left().is_zero() {
                step.conclude(Verdict::Passed, "max_time ended the loop");
                break;
            }
        }
        if let Some(Ending::Verdict(wanted)) = repetition.ending {
            step.conclude(Verdict::Failed, format!("No action {}", wanted.name()));
        }
        Ok(())
    }

    pub(super) fn choose(&mut self, arms: &[Arm], parent: &mut Record) -> Flow {
        for arm in arms {
            let variables = &self.state.variables;
            let (holds, shown) = match &arm.condition {
                Some(condition) => (condition.holds(variables)?, condition.show(variables)?),
                None => (true, "else".to_owned()),
            };
            let title = variables
                .fill(&arm.title)?
                .unwrap_or_else(|| format!("Checking the condition {shown}"));
            self.log
                .write(&format!("The condition {shown} is {}met", if holds { "" } else { "not " }));
            match (holds, arm.function) {
                (true, None) => return self.items(&arm.actions, parent),
                // Only an `if` that stands alone runs its actions when its function is not called.
                (_, Some(function)) if holds || arms.len() == 1 => {
                    self.step(parent, &title, &mut |run, step| {
                        step.description.clone_from(&arm.description);
                        if !holds {
                            return run.items(&arm.actions, step);
                        }
                        step.conclude(function, "The condition is met, so the actions do not run");
                        Ok(())
                    })?;
                    return Ok(());
                }
                _ => {}
            }
        }
        Ok(())
    }
}
