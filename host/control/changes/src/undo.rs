//! Taking a change back, and saying truthfully how that ended.

use std::time::Duration;

use netsluice_api::{Error, ErrorCode};
use tokio::time::{Instant, sleep_until};

use crate::journal::{Record, State};
use crate::timer::LATE_REVERT;
use crate::{Failure, Outcome, Snapshot, Target, unified_diff};

/// How long a device without a timer is given to answer again.
const PATIENCE: Duration = Duration::from_secs(3);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// A restore is made again only if the connection failed under it, and from a new reading.
const MAX_RESTORES: u32 = 3;

pub(crate) enum Ending {
    /// `kept` is the diff from the checkpoint that other people's edits still make.
    Restored {
        by_timer: bool,
        kept: Option<String>,
        now: Snapshot,
    },
    Partly {
        difference: String,
        now: Snapshot,
        cause: Option<Error>,
    },
    Unknown(Error),
}

/// Takes one change back, and reads the device until that is seen to be done or has failed.
pub(crate) struct Undo<'a> {
    target: &'a mut dyn Target,
    before: &'a Snapshot,
    after: Option<&'a Snapshot>,
    timer_ends: Option<Instant>,
    restores: u32,
    /// Of the latest restore.
    failure: Option<Error>,
}

impl<'a> Undo<'a> {
    pub fn new(
        target: &'a mut dyn Target,
        before: &'a Snapshot,
        after: Option<&'a Snapshot>,
    ) -> Self {
        Self { target, before, after, timer_ends: None, restores: 0, failure: None }
    }

    /// For a change that may be under way, and may have a timer that runs until `timer_ends`.
    pub async fn revert(mut self, timer_ends: Option<Instant>) -> Ending {
        self.timer_ends = timer_ends;
        let reverted = self.target.revert(timer_ends.is_some()).await.is_ok();
        self.finish(reverted).await
    }

    /// For a device that is at rest, and reads as `now`.
    pub async fn restore(mut self, wanted: &Snapshot, now: &Snapshot) -> Ending {
        (self.failure, self.restores) = (self.target.restore(wanted, now).await.err(), 1);
        self.finish(true).await
    }

    async fn finish(mut self, reverted: bool) -> Ending {
        let has_timer = self.timer_ends.is_some();
        let deadline = self.timer_ends.map_or(Instant::now() + PATIENCE, |ends| ends + LATE_REVERT);
        let mut pause = FIRST_PAUSE;
        // Whether the host has had no hand in it.
        let mut by_timer = has_timer && !reverted;
        let mut may_revert = !reverted;
        loop {
            let is_late = Instant::now() >= deadline;
            match self.read().await {
                Ok((now, wanted)) if now.matches(&wanted) => {
                    if may_revert {
                        let _ = self.target.revert(has_timer).await;
                    }
                    let kept = (!now.matches(self.before))
                        .then(|| unified_diff("device", &self.before.shown, &now.shown));
                    let kept = kept.filter(|diff| !diff.is_empty());
                    return Ending::Restored { by_timer, kept, now };
                }
                Ok(_) if may_revert => {
                    let _ = self.target.revert(has_timer).await;
                    (may_revert, by_timer) = (false, false);
                    continue;
                }
                Ok((now, wanted)) if self.may_restore() => {
                    self.failure = self.target.restore(&wanted, &now).await.err();
                    self.restores += 1;
                    continue;
                }
                // The device may refuse a restore for as long as the lost session holds its lock.
                Ok(_) if !is_late && has_timer && self.failure.as_ref().is_some_and(is_busy) => {
                    by_timer = true
                }
                Ok((now, wanted)) => {
                    let difference = self.target.diff("device", &wanted, &now);
                    return Ending::Partly { difference, now, cause: self.failure };
                }
                Err(error) if is_late => return Ending::Unknown(error),
                Err(_) => {}
            }
            sleep_until(deadline.min(Instant::now() + pause)).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// The device as it is, and as it should be.
    async fn read(&mut self) -> Result<(Snapshot, Snapshot), Error> {
        let now = self.target.read().await?;
        let wanted = self.target.without_change(self.before, self.after, &now)?;
        Ok((now, wanted))
    }

    fn may_restore(&self) -> bool {
        self.restores == 0
            || self.restores < MAX_RESTORES && self.failure.as_ref().is_some_and(is_lost_connection)
    }
}

/// Whether the error leaves open what the device has received.
pub fn is_lost_connection(error: &Error) -> bool {
    use ErrorCode::*;
    matches!(
        error.code,
        DeviceUnreachable | Timeout | ProtocolError | SessionLimit | OutcomeUnknown
    )
}

fn is_busy(error: &Error) -> bool {
    error.code == ErrorCode::DeviceBusy
}

impl Ending {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Restored { .. } => Outcome::Restored,
            Self::Partly { .. } => Outcome::PartlyRestored,
            Self::Unknown(_) => Outcome::Unknown,
        }
    }

    pub fn record(&self, record: &mut Record) {
        match self {
            Self::Restored { .. } => (record.state, record.timer_until) = (State::Undone, None),
            Self::Partly { now, .. } => {
                (record.state, record.after) = (State::Diverged, Some(now.fingerprint.clone()))
            }
            Self::Unknown(_) => record.state = State::Unknown,
        }
    }

    /// Adds to the failure that led here. Never retryable, as the write may have had effects.
    pub fn explain(&self, mut cause: Error, device: &str, id: &str) -> Failure {
        use ErrorCode::*;
        cause.message.truncate(cause.message.trim_end_matches('.').len());
        let mut error = match self {
            Self::Restored { by_timer, kept, .. } => {
                let is_refusal = matches!(
                    cause.code,
                    CommandRejected | CommandDenied | NotAuthorized | SetRejected
                );
                let (by, how) = match by_timer {
                    true => {
                        ("device-timer", "reverted the change by itself, under its rollback timer")
                    }
                    false => ("host", "was restored"),
                };
                let state = match kept {
                    None => "reads as it did before",
                    Some(_) => {
                        "differs from before only by `kept`, which this change does not explain"
                    }
                };
                let code = if is_refusal { cause.code } else { ChangeFailed };
                let message = format!("{}; {device} {how}, and {state}", cause.message);
                let mut error = code.error(message).with_detail("restored_by", by);
                // Any other hint is about a call that has had no effect.
                error.hint = cause.hint.filter(|_| cause.code == ChangeFailed);
                error.details.extend(kept.clone().map(|diff| ("kept".to_owned(), diff.into())));
                error
            }
            Self::Partly { difference, cause: failure, .. } => {
                let reason = failure
                    .as_ref()
                    .map(|failure| format!(" ({})", failure.message))
                    .unwrap_or_default();
                let message = format!(
                    "{}; {device} was only partly restored{reason}: see `difference`",
                    cause.message
                );
                (ChangeFailed.error(message).with_hint(BLOCKED).with_detail("checkpoint_id", id))
                    .with_detail("difference", difference.as_str())
            }
            Self::Unknown(failure) => {
                let message = format!(
                    "{}; the state of {device} is unknown, as it cannot be read: {}",
                    cause.message, failure.message
                );
                let hint = "Do not repeat the write. The checkpoint is restored once the device can be reached.";
                OutcomeUnknown.error(message).with_hint(hint).with_detail("checkpoint_id", id)
            }
        };
        error.details.extend(*cause.details);
        Failure::new(self.outcome(), error)
    }
}

pub(crate) const BLOCKED: &str = "The device takes no other change until a rollback to this checkpoint succeeds, or the \
    operator accepts it as it is with `netsluice approve --accept DEVICE`.";
