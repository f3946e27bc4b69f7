//! One device's part in a change, from its first reading to its confirmation or its undoing.

use std::sync::Arc;
use std::time::Duration;

use netsluice_api::{Error, ErrorCode, Result};
use netsluice_os::clock;
use netsluice_policy::{Changes, Rollback};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::watch::check_management;
use crate::commit::Commit;
use crate::engine::Admitted;
use crate::journal::{Record, State};
use crate::plan::Planned;
use crate::timer::{self, at_most};
use crate::undo::{Ending, Undo};
use crate::{
    Altered, ApplyError, Effect, Engine, Facts, Failure, Opening, Outcome, Report, Snapshot,
    unified_diff,
};

/// Some devices take only one new connection a second, and reset the others at once.
const LOGIN_RETRIES: u32 = 2;
const LOGIN_PAUSE: Duration = Duration::from_millis(1200);
const QUICK_FAILURE: Duration = Duration::from_secs(5);
const FOREIGN_DIFFERENCES: &str =
    "`diff` also has differences that this change does not explain; a rollback leaves those";

pub(super) struct Attempt<'a> {
    engine: &'a Arc<Engine>,
    pub admitted: &'a mut Admitted,
    /// What the device must still look like.
    planned: Option<&'a Planned>,
    stage: Stage,
    /// How long it took to open the target, while that is open.
    opening: Option<Duration>,
    pub altered: Altered,
    /// How long its own work should take.
    pub work: Duration,
    pub guarantee: Rollback,
    before: Snapshot,
    /// The first reading after the request was applied, and what that would be without the change.
    after: Option<Snapshot>,
    own_start: Snapshot,
    /// The length of a timer that may be running, and when the request had been applied under it.
    timer: Option<Duration>,
    applied: Instant,
    rollback_point: bool,
    old_checkpoints: Vec<String>,
    warnings: Vec<String>,
}

/// How far the device may have been touched.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Untouched,
    /// It is in the journal, and the running configuration is as it was.
    Staged,
    Changed,
    /// A request that cannot be undone has come to this end.
    Acted(Outcome),
}

impl Engine {
    /// Settles any earlier change, opens the target, and checks what it found against the policy.
    pub(super) async fn open(self: &Arc<Self>, admitted: &mut Admitted) -> Result<Opening> {
        self.require_settled(admitted).await?;
        let opening = admitted.target.open().await;
        admitted.pass.report(&opening);
        let opening = opening?;
        if opening.guarantee != Rollback::None {
            check_guarantee(opening.guarantee, &admitted.terms, opening.advice.as_deref())
                .map_err(|error| admitted.refuse(error))?;
        }
        Ok(opening)
    }
}

impl<'a> Attempt<'a> {
    pub fn new(
        engine: &'a Arc<Engine>,
        admitted: &'a mut Admitted,
        planned: Option<&'a Planned>,
    ) -> Self {
        Self {
            altered: Altered { device: admitted.name().to_owned(), alterations: None },
            engine,
            admitted,
            planned,
            stage: Stage::Untouched,
            opening: None,
            work: Duration::ZERO,
            guarantee: Rollback::None,
            before: Snapshot::default(),
            after: None,
            own_start: Snapshot::default(),
            timer: None,
            applied: Instant::now(),
            rollback_point: false,
            old_checkpoints: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn is_untouched(&self) -> bool {
        self.stage == Stage::Untouched
    }

    /// Finds out what the change will alter and how long it will take. The target stays open.
    pub async fn survey(&mut self) -> Result<()> {
        let opening = self.open().await?;
        self.altered.alterations = self.admitted.target.alterations(&self.before);
        self.work = timer::work(&*self.admitted.target, opening);
        Ok(())
    }

    /// Lets go of the device until its turn, so that its checkpoint is no older than it has to be.
    pub async fn release(&mut self) {
        if self.opening.take().is_some() {
            self.admitted.target.close().await;
            *self.admitted = self.admitted.renew();
        }
    }

    async fn open(&mut self) -> Result<Duration> {
        if let Some(opening) = self.opening {
            return Ok(opening);
        }
        let started = Instant::now();
        let Opening { before, guarantee, .. } = self.engine.open(self.admitted).await?;
        self.planned.map_or(Ok(()), |planned| planned.check_fresh(&before))?;
        (self.before, self.guarantee) = (before, guarantee);
        Ok(*self.opening.insert(started.elapsed()))
    }

    pub async fn check_management(&mut self) -> Result<()> {
        let checked = check_management(self.engine, self.admitted, self.guarantee, &self.altered);
        self.warnings.extend(checked.await?);
        Ok(())
    }

    /// Applies and verifies the request, and leaves it unconfirmed. The timer allows for `afterwards`.
    pub async fn change(&mut self, afterwards: Duration, commit: Option<&Commit>) -> Result<()> {
        let surveyed = self.guarantee;
        let opening = self.open().await?;
        let Admitted { target, journal, pass, id, order, .. } = &*self.admitted;
        let announcement =
            json!({"change_id": id, "guarantee": self.guarantee, "request": target.describe()});
        self.engine.announce(pass, announcement).await?;
        if self.guarantee == Rollback::None {
            return self.act().await;
        }
        self.timer = (self.guarantee == Rollback::DeviceTimer)
            .then(|| timer::length(&**target, opening, afterwards));
        let record = Record {
            timer_until: self
                .timer
                .map(|it| clock::now().as_second() + at_most(it).as_secs() as i64),
            commit: commit.map(|it| it.id.clone()),
            ..self.admitted.record(&self.before).await?
        };
        journal.begin(record, order, &self.before).await?;
        self.stage = Stage::Staged;
        self.prepare().await?;
        if self.guarantee < surveyed {
            self.check_management().await?;
        }
        self.stage = Stage::Changed;
        match self.admitted.target.apply(self.timer).await {
            Ok(()) => self.verify().await,
            Err(ApplyError::MayHaveChanged(cause)) => Err(cause),
            Err(ApplyError::Unchanged(cause)) => {
                self.stage = Stage::Staged;
                Err(cause)
            }
        }
    }

    /// Carries out a request that cannot be undone, and so has no checkpoint.
    async fn act(&mut self) -> Result<()> {
        let Admitted { target, pass, id, order, journal, .. } = &mut *self.admitted;
        let acted = match target.stage().await {
            Ok(()) => target.apply(None).await,
            Err(error) => Err(ApplyError::Unchanged(error)),
        };
        let (outcome, error) = match acted {
            Ok(()) => (Outcome::Applied, None),
            Err(ApplyError::Unchanged(error)) => (Outcome::Unchanged, Some(error)),
            Err(ApplyError::MayHaveChanged(error)) => (Outcome::NotUndone, Some(error)),
        };
        self.stage = Stage::Acted(outcome);
        self.engine.audit_outcome(pass, id, outcome);
        match error {
            Some(error) => Err(error),
            None if order.saves => journal.mark_saved().await,
            None => Ok(()),
        }
    }

    async fn prepare(&mut self) -> Result<()> {
        self.admitted.target.stage().await?;
        if let Some(timer) = self.timer
            && !self.admitted.target.arm(timer).await?
        {
            (self.timer, self.guarantee) = (None, Rollback::Host);
            let advice = "The device did not start its timer: see `warnings`.";
            check_guarantee(self.guarantee, &self.admitted.terms, Some(advice))?;
        }
        Ok(())
    }

    async fn verify(&mut self) -> Result<()> {
        // A timer that comes with a commit starts when the commit ends, however long that took.
        self.applied = Instant::now();
        let after = self.read_anew().await?;
        self.after = Some(after.clone());
        let Admitted { target, journal, id, write, pass, .. } = &mut *self.admitted;
        journal.keep_result(id, &after).await?;
        target.verify(&self.before, &after)?;
        self.own_start = target.without_change(&self.before, Some(&after), &after)?;
        write.check_reached(pass, &after)?;
        self.hold_against_plan(&after)?;

        let settling = self.admitted.target.settling_time();
        if self.has_changed() && !settling.is_zero() {
            sleep(settling).await;
            let later = self.read_anew().await?;
            if let Err(error) = self.admitted.target.check_settled(&after, &later) {
                // The damage is then the change's to undo.
                self.after = Some(later);
                return Err(error);
            }
            self.check_still_there(&later, "a moment later")?;
        }
        Ok(())
    }

    /// A later step may have cut this device off, and only its timer could then bring it back.
    pub async fn verify_again(&mut self) -> Result<()> {
        if self.stage != Stage::Changed {
            return Ok(());
        }
        let now = self.read_anew().await?;
        self.check_still_there(&now, "after the last step")
    }

    pub fn check_timer_runs(&self) -> Result<()> {
        match self.timer.is_some_and(|timer| self.applied.elapsed() >= timer) {
            true => Err(ErrorCode::ChangeFailed
                .error("the device's timer ran out before the change was confirmed")),
            false => Ok(()),
        }
    }

    pub async fn confirm(&mut self) -> Result<()> {
        if self.timer.is_none() {
            return Ok(());
        }
        self.admitted.target.confirm().await?;
        // Some platforms accept a confirmation that comes too late without a word.
        let confirmed = self.admitted.target.read().await?;
        self.check_still_there(&confirmed, "once confirmed, as if its timer ran out")?;
        self.timer = None;
        Ok(())
    }

    fn has_changed(&self) -> bool {
        self.after.as_ref().is_some_and(|after| !after.matches(&self.own_start))
    }

    async fn read_anew(&mut self) -> Result<Snapshot> {
        let mut retries = 0;
        loop {
            let started = Instant::now();
            let mut error = match self.admitted.target.read().await {
                Ok(reading) => return Ok(reading),
                Err(error) => error,
            };
            let was_reset = started.elapsed() < QUICK_FAILURE
                && matches!(error.code, ErrorCode::DeviceUnreachable | ErrorCode::SessionLimit);
            if !was_reset || retries == LOGIN_RETRIES {
                let cause = &error.message;
                error.message =
                    format!("the change could not be verified over a new connection: {cause}");
                return Err(error);
            }
            retries += 1;
            sleep(LOGIN_PAUSE).await;
        }
    }

    fn hold_against_plan(&self, after: &Snapshot) -> Result<()> {
        let Some(planned) = self.planned else { return Ok(()) };
        let unplanned = self.admitted.target.unplanned(&self.before, after, planned.preview())?;
        if unplanned.is_empty() {
            return Ok(());
        }
        let message =
            "the device removed or replaced lines that the plan did not show: see `unplanned`";
        Err((ErrorCode::ChangeFailed.error(message).with_detail("unplanned", unplanned))
            .with_detail("diff", unified_diff(&planned.name, &self.before.shown, &after.shown)))
    }

    fn check_still_there(&self, now: &Snapshot, when: &str) -> Result<()> {
        let without =
            || self.admitted.target.without_change(&self.before, self.after.as_ref(), now);
        match self.has_changed() && without()?.matches(now) {
            true => Err(ErrorCode::ChangeFailed.error(format!("the change was gone {when}"))),
            false => Ok(()),
        }
    }

    /// Completes the journal's record, which the next start would otherwise undo. One that shares
    /// a commit stays unsettled until that is stored.
    pub async fn conclude(&mut self) -> Result<()> {
        let Some(after) = &self.after else { return Ok(()) };
        let Admitted { journal, id, target, order, .. } = &*self.admitted;
        let result = self.own_start.matches(&self.before).then_some(&after.fingerprint);
        let (unverified, has_changed) = (target.facts().unverified, self.has_changed());
        let concluded = journal.update(|history| {
            // After a repeated call, a rollback should undo the first one.
            let is_repeat = !has_changed
                && matches!(&history.records[..], [.., earlier, own]
                    if earlier.request == own.request && earlier.state == State::Applied);
            let is_point = order.rollback_point && !is_repeat;
            if let Some(record) = history.record(id) {
                if record.commit.is_none() {
                    record.state = State::Applied;
                }
                (record.after, record.rollback_point) = (result.cloned(), is_point);
                (record.timer_until, record.unverified) = (None, unverified.clone());
            }
            (is_point, history.take_old_device_checkpoints(&order.writer))
        });
        (self.rollback_point, self.old_checkpoints) = concluded.await?;
        Ok(())
    }

    /// Ends a change that is kept.
    pub async fn keep(mut self) -> Report {
        let (changed, device) = (self.has_changed(), self.admitted.name().to_owned());
        let effect = self.after.as_ref().map(|after| Effect::Change {
            changed,
            checkpoint_id: self.admitted.id.clone(),
            rollback_point: self.rollback_point,
            diff: unified_diff(&device, &self.before.shown, &after.shown),
        });
        if effect.is_some() {
            self.note(Ok(()), Outcome::Applied);
            if !self.own_start.matches(&self.before) {
                self.warnings.push(FOREIGN_DIFFERENCES.into());
            }
        }
        for checkpoint in std::mem::take(&mut self.old_checkpoints) {
            self.admitted.target.forget(&checkpoint).await;
        }
        let (facts, guarantee) = (self.close().await, self.guarantee);
        let outcome = Outcome::Applied;
        Report { device, facts, outcome, guarantee, effect, impact: None, repeated: false }
    }

    /// Ends a change that is not kept, by taking back as much as there is of it.
    pub async fn take_back(mut self, cause: Error) -> Failure {
        let mut failure = match self.stage {
            Stage::Untouched => cause.into(),
            Stage::Staged => self.abandon(cause).await,
            Stage::Changed => self.undo(cause).await,
            Stage::Acted(outcome) => {
                Failure::new(outcome, cause).with(json!({"guarantee": Rollback::None}))
            }
        };
        let facts = self.close().await;
        let is_restored = failure.outcome == Some(Outcome::Restored);
        if is_restored {
            failure.error.message += &caveats(&facts);
        }
        if failure.outcome == Some(Outcome::Unknown) {
            self.engine.recover_later(&self.admitted.journal);
        }
        let undone = facts.commands_applied.as_ref().filter(|_| is_restored);
        let undone = undone.map(|lines| json!({"commands_undone": lines}));
        failure.with(json!({"device": self.admitted.name()})).with(&facts).with(undone)
    }

    async fn close(&mut self) -> Facts {
        self.admitted.target.close().await;
        let mut facts = self.admitted.target.facts();
        facts.warnings.extend(self.warnings.drain(..).map(Into::into));
        facts
    }

    /// Gives up a change that has not touched the running configuration.
    async fn abandon(&mut self, mut cause: Error) -> Failure {
        let recorded = match self.admitted.target.revert(self.timer.is_some()).await {
            Ok(()) => self.erase().await,
            // Recovery discards what is still staged.
            Err(_) => {
                self.engine.recover_later(&self.admitted.journal);
                let unknown = |record: &mut Record| {
                    (record.state, record.rollback_point) = (State::Unknown, false)
                };
                self.admitted.journal.amend(&self.admitted.id, unknown).await
            }
        };
        self.note(recorded, Outcome::Unchanged);
        cause.message += "; the running configuration was not changed";
        Failure::new(Outcome::Unchanged, cause)
    }

    async fn undo(&mut self, cause: Error) -> Failure {
        let timer_ends = self.timer.map(|timer| Instant::now() + at_most(timer));
        let undo = Undo::new(&mut *self.admitted.target, &self.before, self.after.as_ref());
        let ending = undo.revert(timer_ends).await;
        let recorded = match &ending {
            Ending::Restored { .. } => self.erase().await,
            _ => {
                self.admitted.journal.amend(&self.admitted.id, |record| ending.record(record)).await
            }
        };
        self.note(recorded, ending.outcome());
        let details = json!({"guarantee": self.guarantee, "cause": cause.code.as_str()});
        ending.explain(cause, self.admitted.name(), &self.admitted.id).with(details)
    }

    async fn erase(&mut self) -> Result<()> {
        self.admitted.journal.erase(&self.admitted.id).await?;
        for checkpoint in self.old_checkpoints.iter().chain(&self.before.device_checkpoint) {
            self.admitted.target.forget(checkpoint).await;
        }
        Ok(())
    }

    fn note(&self, recorded: Result<()>, outcome: Outcome) {
        if let Err(error) = recorded {
            tracing::error!(%error, "the outcome of a change could not be stored");
        }
        self.engine.audit_outcome(&self.admitted.pass, &self.admitted.id, outcome);
    }
}

/// What must be said beside `restored`.
fn caveats(facts: &Facts) -> String {
    let unverified = ". No reading shows the lines in `unverified`, so they may still be in force";
    let overwritten = ". Going back also undid other people's edits: see `overwritten`";
    let reordered = ". The lines in `reordered` are back in another order";
    let all = [
        (&facts.unverified, unverified),
        (&facts.overwritten, overwritten),
        (&facts.reordered, reordered),
    ];
    all.into_iter().filter(|(lines, _)| !lines.is_empty()).map(|(_, text)| text).collect()
}

fn check_guarantee(guarantee: Rollback, terms: &Changes, advice: Option<&str>) -> Result<()> {
    if guarantee >= terms.min_rollback {
        return Ok(());
    }
    let message = format!(
        "the policy's changes.min_rollback is {}, and this device offers only {}",
        json!(terms.min_rollback),
        json!(guarantee)
    );
    let error = ErrorCode::CommandDenied.error(message).with_detail("guarantee", json!(guarantee));
    Err(error.with_hint(
        advice.unwrap_or("Only the operator can accept a weaker guarantee for this device."),
    ))
}
