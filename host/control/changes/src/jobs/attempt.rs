//! One change on one locked device.

use std::sync::Arc;
use std::time::Duration;

use netsluice_api::{Error, ErrorCode, Result};
use netsluice_os::clock;
use netsluice_policy::{Changes, Rollback};
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::engine::Admitted;
use crate::journal::{Record, State};
use crate::plan::Planned;
use crate::timer::{self, at_most};
use crate::undo::{Ending, Undo};
use crate::{
    ApplyError, Effect, Engine, Facts, Failure, Opening, Order, Outcome, Report, Snapshot,
    unified_diff,
};

/// Some devices take only one new connection a second, and reset the others at once.
const LOGIN_RETRIES: u32 = 2;
const LOGIN_PAUSE: Duration = Duration::from_millis(1200);
const QUICK_FAILURE: Duration = Duration::from_secs(5);
const FOREIGN_DIFFERENCES: &str =
    "`diff` also has differences that this change does not explain; a rollback leaves those";

struct Attempt<'a> {
    engine: &'a Engine,
    admitted: &'a mut Admitted,
    order: &'a Order,
    planned: Option<&'a Planned>,
    before: Snapshot,
    /// The first reading after the request was applied.
    after: Option<Snapshot>,
    guarantee: Rollback,
    timer: Option<Duration>,
}

struct Success {
    guarantee: Rollback,
    effect: Option<Effect>,
    has_foreign_differences: bool,
}

impl Engine {
    /// `planned` is what the device must still look like.
    pub(super) async fn attempt(
        self: &Arc<Self>,
        admitted: &mut Admitted,
        order: &Order,
        planned: Option<&Planned>,
    ) -> Result<Report, Failure> {
        let result = self.attempt_while_open(admitted, order, planned).await;
        admitted.target.close().await;
        let (device, mut facts) = (admitted.name().to_owned(), admitted.target.facts());
        match result {
            Ok(Success { guarantee, effect, has_foreign_differences }) => {
                facts.warnings.extend(has_foreign_differences.then(|| FOREIGN_DIFFERENCES.into()));
                let outcome = Outcome::Applied;
                Ok(Report { device, facts, outcome, guarantee, effect, repeated: false })
            }
            Err(mut failure) => {
                if failure.outcome == Some(Outcome::Restored) {
                    failure.error.message += &caveats(&facts);
                }
                if failure.outcome == Some(Outcome::Unknown) {
                    self.recover_later(&admitted.journal);
                }
                let undone = facts
                    .commands_applied
                    .as_ref()
                    .filter(|_| failure.outcome == Some(Outcome::Restored));
                let undone = undone.map(|lines| json!({"commands_undone": lines}));
                Err(failure.with(json!({"device": device})).with(&facts).with(undone))
            }
        }
    }

    /// Settles any earlier change, opens the target, and checks what it found against policy and plan.
    pub(super) async fn open(
        &self,
        admitted: &mut Admitted,
        planned: Option<&Planned>,
    ) -> Result<Opening> {
        self.require_settled(admitted).await?;
        let opening = admitted.target.open().await;
        admitted.pass.report(&opening);
        let opening = opening?;
        if opening.guarantee != Rollback::None {
            check_guarantee(opening.guarantee, &admitted.terms, opening.advice.as_deref())
                .map_err(|error| admitted.refuse(error))?;
        }
        planned
            .map_or(Ok(()), |planned| planned.check_fresh(admitted.pass.peer(), &opening.before))?;
        Ok(opening)
    }

    async fn attempt_while_open(
        &self,
        admitted: &mut Admitted,
        order: &Order,
        planned: Option<&Planned>,
    ) -> Result<Success, Failure> {
        let started = Instant::now();
        let Opening { before, guarantee, .. } = self.open(admitted, planned).await?;
        let lines = admitted.target.describe();
        let announcement =
            json!({"change_id": admitted.id, "guarantee": guarantee, "request": lines});
        self.announce(&admitted.pass, announcement).await?;
        if guarantee == Rollback::None {
            self.act(admitted).await?;
            if order.saves {
                admitted.journal.mark_saved().await?;
            }
            return Ok(Success { guarantee, effect: None, has_foreign_differences: false });
        }

        let timer = (guarantee == Rollback::DeviceTimer)
            .then(|| timer::length(&*admitted.target, started.elapsed(), &order.checks));
        let timer_until = timer.map(|it| clock::now().as_second() + at_most(it).as_secs() as i64);
        let record = Record { timer_until, ..admitted.record(order, &before).await? };
        admitted.journal.begin(record, order, &before).await?;
        Attempt { engine: self, admitted, order, planned, before, after: None, guarantee, timer }
            .run()
            .await
    }

    /// Carries out a request that cannot be undone, and so has no checkpoint.
    async fn act(&self, admitted: &mut Admitted) -> Result<(), Failure> {
        let acted = match admitted.target.stage().await {
            Ok(()) => admitted.target.apply(None).await,
            Err(error) => Err(ApplyError::Unchanged(error)),
        };
        let (outcome, error) = match acted {
            Ok(()) => (Outcome::Applied, None),
            Err(ApplyError::Unchanged(error)) => (Outcome::Unchanged, Some(error)),
            Err(ApplyError::MayHaveChanged(error)) => (Outcome::NotUndone, Some(error)),
        };
        self.audit_outcome(&admitted.pass, &admitted.id, outcome);
        error.map_or(Ok(()), |error| {
            Err(Failure::new(outcome, error).with(json!({"guarantee": Rollback::None})))
        })
    }
}

impl Attempt<'_> {
    async fn run(mut self) -> Result<Success, Failure> {
        if let Err(error) = self.prepare().await {
            return Err(self.abandon(error).await);
        }
        let (after, own_start) = match self.change().await {
            Ok(readings) => readings,
            Err(ApplyError::Unchanged(cause)) => return Err(self.abandon(cause).await),
            Err(ApplyError::MayHaveChanged(cause)) => return Err(self.fail(cause).await),
        };
        // A change that the journal still shows as running would be undone by the next start.
        let (rollback_point, old_checkpoints) = match self.conclude(&after, &own_start).await {
            Ok(concluded) => concluded,
            Err(cause) => return Err(self.fail(cause).await),
        };
        self.note(Ok(()), Outcome::Applied);
        for checkpoint in old_checkpoints {
            self.admitted.target.forget(&checkpoint).await;
        }
        let effect = Effect::Change {
            changed: !after.matches(&own_start),
            checkpoint_id: self.admitted.id.clone(),
            rollback_point,
            diff: unified_diff(self.admitted.name(), &self.before.shown, &after.shown),
        };
        let has_foreign_differences = !own_start.matches(&self.before);
        Ok(Success { guarantee: self.guarantee, effect: Some(effect), has_foreign_differences })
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

    /// Returns the reading that followed the change, and what that would be without the change.
    async fn change(&mut self) -> Result<(Snapshot, Snapshot), ApplyError> {
        self.admitted.target.apply(self.timer).await?;
        // A timer that comes with a commit starts when the commit ends, however long that took.
        let applied = Instant::now();
        let after = self.read_anew().await?;
        self.after = Some(after.clone());
        let Admitted { target, journal, id, .. } = &mut *self.admitted;
        journal.keep_result(id, &after).await?;
        target.verify(&self.before, &after)?;
        let own_start = target.without_change(&self.before, Some(&after), &after)?;
        self.hold_against_plan(&after)?;

        let has_changed = !own_start.matches(&after);
        let settling = self.admitted.target.settling_time();
        if has_changed && !settling.is_zero() {
            sleep(settling).await;
            let later = self.read_anew().await?;
            if let Err(error) = self.admitted.target.check_settled(&after, &later) {
                // The damage is then the change's to undo.
                self.after = Some(later);
                return Err(error.into());
            }
            self.check_still_there(&after, &later, "a moment later")?;
        }
        let pass = &self.admitted.pass;
        self.order
            .checks
            .of_canary()
            .await_passing(&*self.engine.reader, pass.caller(), &[pass])
            .await?;
        if let Some(timer) = self.timer {
            if applied.elapsed() >= timer {
                let message = "the device's timer ran out before the change was confirmed";
                return Err(ErrorCode::ChangeFailed.error(message).into());
            }
            self.admitted.target.confirm().await?;
            // Some platforms accept a confirmation that comes too late without a word.
            let confirmed = self.admitted.target.read().await?;
            if has_changed {
                self.check_still_there(
                    &after,
                    &confirmed,
                    "once confirmed, as if its timer ran out",
                )?;
            }
        }
        Ok((after, own_start))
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

    fn check_still_there(&self, after: &Snapshot, now: &Snapshot, when: &str) -> Result<()> {
        match self.admitted.target.without_change(&self.before, Some(after), now)?.matches(now) {
            true => Err(ErrorCode::ChangeFailed.error(format!("the change was gone {when}"))),
            false => Ok(()),
        }
    }

    /// Returns whether the change is a rollback point, and the checkpoints to remove from the device.
    async fn conclude(
        &self,
        after: &Snapshot,
        own_start: &Snapshot,
    ) -> Result<(bool, Vec<String>)> {
        let Admitted { journal, id, target, .. } = &*self.admitted;
        let result = own_start.matches(&self.before).then_some(&after.fingerprint);
        let unverified = target.facts().unverified;
        let concluded = journal.update(|history| {
            // After a repeated call, a rollback should undo the first one.
            let is_repeat = after.matches(own_start)
                && matches!(&history.records[..], [.., earlier, own]
                    if earlier.request == own.request && earlier.state == State::Applied);
            let is_point = self.order.rollback_point && !is_repeat;
            if let Some(record) = history.record(id) {
                (record.state, record.timer_until) = (State::Applied, None);
                (record.after, record.rollback_point) = (result.cloned(), is_point);
                record.unverified.clone_from(&unverified);
            }
            (is_point, history.take_old_device_checkpoints(&self.order.writer))
        });
        concluded.await
    }

    /// Gives up a change that has not touched the running configuration.
    async fn abandon(mut self, mut cause: Error) -> Failure {
        let recorded = match self.admitted.target.revert(self.timer.is_some()).await {
            Ok(()) => self.erase().await,
            // Recovery discards what is still staged.
            Err(_) => {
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

    async fn fail(mut self, cause: Error) -> Failure {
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
        if let Some(checkpoint) = &self.before.device_checkpoint {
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
