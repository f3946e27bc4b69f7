//! One device's way back from a change that was kept.

use std::sync::Arc;

use netsluice_api::{Error, ErrorCode, Result};
use netsluice_gate::Caller;
use netsluice_policy::Rollback;
use serde_json::json;

use super::rollback::{choose, is_point};
use crate::commit::Commit;
use crate::engine::Admitted;
use crate::journal::{Checkpoint, History, Record, State};
use crate::outcome::EarlierCheckpoint;
use crate::plan::Planned;
use crate::undo::{Ending, Undo};
use crate::{Effect, Engine, Failure, Outcome, Report, Snapshot, Target, unified_diff};

const LISTED_CHECKPOINTS: usize = 5;
const STILL_SAVED: &str = "the change was saved: it stays in the startup configuration, and a reload \
    brings it back, until the device is saved again";

/// How much goes back with a change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// It is the newest change, whichever that is.
    Latest,
    /// The caller has named the checkpoint. Its own later changes go too, and it takes an
    /// unfinished change as it finds it.
    Named,
    /// Nothing but this change.
    Alone,
}

pub(super) struct Retreat<'a> {
    engine: &'a Arc<Engine>,
    pub admitted: &'a mut Admitted,
    reach: Reach,
    record: Record,
    /// It and the later changes that go with it.
    undone: Vec<Record>,
    before: Snapshot,
    after: Option<Snapshot>,
    now: Snapshot,
    wanted: Snapshot,
    diff: String,
}

impl<'a> Retreat<'a> {
    /// Opens the target, which the caller must close, and finds what the device is to be.
    pub async fn work_out(
        engine: &'a Arc<Engine>,
        admitted: &'a mut Admitted,
        id: &str,
        reach: Reach,
        approved: Option<&Planned>,
    ) -> Result<Self> {
        let (caller, journal) = (admitted.pass.caller().clone(), admitted.journal.clone());
        engine.settle(&caller, &admitted.handle, &journal).await?;
        let history = journal.read().await?;
        let record = choose(&history, &caller, &journal.name, Some(id))?;
        let Checkpoint { before, after, .. } = journal.checkpoint(&record).await?;
        let now = admitted.target.open().await?.before;
        approved.map_or(Ok(()), |planned| planned.check_fresh(&now))?;

        let is_forced = record.state == State::Diverged && reach == Reach::Named;
        let whole = changes_since(&history, &record, &now, caller.owner())
            .filter(|passed| reach != Reach::Alone || passed.iter().all(|it| it == id))
            .or_else(|| is_forced.then(Vec::new));
        // Where all that differs is to go, the device as it is stands for the result of the change.
        let after = if whole.is_some() { Some(now.clone()) } else { after };
        let mut later = history.records.iter().skip_while(|it| it.id != id).skip(1);
        let is_in_force = |it: &Record| it.state == State::Applied && is_point(it, &caller);
        let wanted = match whole {
            // The same lines may have come back since, as another change.
            _ if reach == Reach::Alone && record.state == State::Undone => Ok(now.clone()),
            Some(_) => Ok(before.clone()),
            None if reach != Reach::Alone
                && record.state == State::Applied
                && later.any(is_in_force) =>
            {
                Err("your later changes must then be rolled back first, one at a time".to_owned())
            }
            None => among_others(&*admitted.target, &record, &before, after.as_ref(), &now),
        };
        let wanted = wanted.map_err(|cause| {
            let diff = unified_diff(&journal.name, &now.shown, &before.shown);
            admitted.refuse(overtaken(&journal.name, &record, &cause, diff))
        })?;
        let passed = whole.unwrap_or_default();
        let undone =
            history.records.into_iter().filter(|it| it.id == id || passed.contains(&it.id));
        let (undone, diff) = (undone.collect(), admitted.target.diff(&journal.name, &now, &wanted));
        Ok(Self { engine, admitted, reach, record, undone, before, after, now, wanted, diff })
    }

    pub fn caller(&self) -> &Arc<Caller> {
        self.admitted.pass.caller()
    }

    pub fn was_undone(&self) -> bool {
        self.record.state == State::Undone
    }

    pub fn changes(&self) -> bool {
        !self.now.matches(&self.wanted)
    }

    pub fn needs_approval(&self) -> bool {
        self.changes() && self.admitted.needs_approval()
    }

    pub fn planned(&self) -> Planned {
        let Record { id, time, .. } = &self.record;
        let request = vec![format!("roll back to the checkpoint {id} of {time}")];
        Planned { request, ..self.admitted.planned(&self.now, Rollback::Host, self.diff.clone()) }
    }

    /// From now on, recovery finishes the rollback if this process dies, unless `commit` is stored.
    pub async fn begin(&mut self, commit: Option<&Commit>) -> Result<()> {
        if !self.changes() {
            return Ok(());
        }
        let Self { engine, record, now, .. } = &*self;
        let Admitted { pass, journal, id, .. } = &*self.admitted;
        engine.announce(pass, json!({"change_id": id, "restores": record.id})).await?;
        let running = State::Running(engine.gate.liveness.own_id().await?);
        let is_whole = self.wanted.matches(&self.before);
        if is_whole && record.after.as_ref() != Some(&now.fingerprint) {
            journal.keep_result(&record.id, now).await?;
        }
        let begin = |own: &mut Record| {
            (own.state, own.after) = (running.clone(), is_whole.then(|| now.fingerprint.clone()));
            own.commit = commit.map(|it| it.id.clone());
        };
        journal.amend(&record.id, begin).await
    }

    /// Leaves the change in force after all. Nothing of the rollback may have reached the device.
    pub async fn call_off(&self) -> Result<()> {
        self.admitted.journal.amend(&self.record.id, |own| *own = self.record.clone()).await
    }

    pub async fn finish(&mut self) -> Result<Report, Failure> {
        let changed = self.changes();
        let left = if changed { self.restore().await? } else { self.now.clone() };
        let Self { record, undone, before, now, wanted, .. } = &*self;
        let (Admitted { journal, target, .. }, caller) = (&*self.admitted, self.caller());
        // The device may have taken more with the change than could be foreseen.
        let diff = match left.matches(wanted) {
            true => self.diff.clone(),
            false => target.diff(&journal.name, now, &left),
        };

        // A caller that has given up will ask again, and must not go back a further step.
        let is_unheard = caller.origin.cancel.is_cancelled() && self.reach == Reach::Latest;
        let earlier_checkpoints = journal.update(|history| {
            for own in
                history.records.iter_mut().filter(|it| undone.iter().any(|of| of.id == it.id))
            {
                (own.state, own.rollback_point) =
                    (State::Undone, is_unheard && own.id == record.id);
            }
            let points = history.records.iter().rev().filter(|record| is_point(record, caller));
            let listed = |it: &Record| EarlierCheckpoint {
                checkpoint_id: it.id.clone(),
                time: it.time.clone(),
            };
            points.take(LISTED_CHECKPOINTS).map(listed).collect()
        });
        let earlier_checkpoints = earlier_checkpoints.await?;
        let mut facts = target.facts();
        facts.unverified = undone.iter().flat_map(|it| it.unverified.clone()).collect();
        facts.warnings.extend(undone.iter().any(|it| it.is_saved).then(|| STILL_SAVED.into()));
        let kept = (!left.matches(before)).then(|| target.diff(&journal.name, before, &left));
        let effect = Effect::Rollback {
            kept: kept.filter(|diff| !diff.is_empty()),
            earlier_checkpoints,
            changed,
            checkpoint_id: record.id.clone(),
            checkpoint_lines: wanted.shown.lines().count(),
            diff,
        };
        Ok(Report {
            device: journal.name.clone(),
            facts,
            outcome: Outcome::Restored,
            guarantee: Rollback::Host,
            effect: Some(effect),
            impact: None,
            repeated: false,
        })
    }

    /// Returns the reading that shows the change to be gone.
    async fn restore(&mut self) -> Result<Snapshot, Failure> {
        let undo = Undo::new(&mut *self.admitted.target, &self.before, self.after.as_ref());
        let ending = undo.restore(&self.wanted, &self.now).await;
        let (Admitted { pass, journal, id, .. }, record) = (&*self.admitted, &self.record);
        self.engine.audit_outcome(pass, id, ending.outcome());
        match &ending {
            Ending::Restored { now, .. } => return Ok(now.clone()),
            Ending::Partly { now, cause, .. } if now.matches(&self.now) => {
                self.call_off().await?;
                if let Some(cause) = cause {
                    let message = format!("the rollback changed nothing: {}", cause.message);
                    let error = ErrorCode::ChangeFailed.error(message);
                    let error = error.with_detail("checkpoint_id", &*record.id);
                    return Err(Failure::new(Outcome::Unchanged, error));
                }
            }
            _ => journal.amend(&record.id, |own| ending.record(own)).await?,
        }
        if ending.outcome() == Outcome::Unknown {
            self.engine.recover_later(journal);
        }
        let cause = ErrorCode::ChangeFailed.error("the rollback did not complete");
        Err(ending.explain(cause, pass.name(), &record.id))
    }
}

/// The owner's changes that lead from the record's checkpoint to `now`, unless anything else came between.
fn changes_since(
    history: &History,
    record: &Record,
    now: &Snapshot,
    owner: &str,
) -> Option<Vec<String>> {
    let first = history.records.iter().position(|other| other.id == record.id)?;
    let (mut state, mut passed) = (&now.fingerprint, Vec::new());
    for later in history.records[first..].iter().rev() {
        if *state == record.before {
            break;
        }
        if later.after.as_ref() == Some(state)
            && later.owner == owner
            && later.state != State::Undone
        {
            state = &later.before;
            passed.push(later.id.clone());
        }
    }
    (*state == record.before).then_some(passed)
}

/// What a device that others have changed since is to be without the record's change, or why that cannot be had.
fn among_others(
    target: &dyn Target,
    record: &Record,
    before: &Snapshot,
    after: Option<&Snapshot>,
    now: &Snapshot,
) -> Result<Snapshot, String> {
    if record.state != State::Applied {
        return Err("a rollback would undo that too".to_owned());
    }
    if after.is_none() && target.is_doubtful(before, now) {
        return Err("its differences cannot be told from theirs".to_owned());
    }
    let wanted = target.without_change(before, after, now).map_err(|error| error.message)?;
    target.check_restorable(before, &wanted, now).map_err(|error| error.message)?;
    Ok(wanted)
}

fn overtaken(device: &str, record: &Record, cause: &str, diff: String) -> Error {
    let hint = match record.state {
        State::Diverged => "If all of `diff` should be undone, call again with this checkpoint_id.",
        _ => "Undo your own lines with a new change.",
    };
    let message = format!(
        "{device} has been changed by someone else since the change {}; {cause}",
        record.id
    );
    ErrorCode::StalePlan
        .error(message)
        .with_hint(hint)
        .with_detail("checkpoint_id", record.id.as_str())
        .with_detail("diff", diff)
}
