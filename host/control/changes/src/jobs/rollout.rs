//! A change to one device or to several, in order, and on all of them or none.
//!
//! No device is confirmed until the last is changed and the checks and the guard have passed.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::future::{BoxFuture, FutureExt, join_all};
use futures::stream::FuturesUnordered;
use netsluice_api::{Error, ErrorCode, Result};
use netsluice_gate::Caller;
use netsluice_policy::Rollback;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::attempt::Attempt;
use super::summary::{Finished, summarise};
use super::watch::{Kind, Watching, risks_management};
use crate::commit::Commit;
use crate::engine::Admitted;
use crate::journal::State;
use crate::plan::{Planned, waves};
use crate::{Checks, Engine, Failure, Outcome, Report, Safeguards};

/// Steps are undone last first. One that takes longer than this may be cut off by an earlier
/// step, which is therefore not kept waiting.
const HEAD_START: Duration = Duration::from_secs(10);

pub(super) struct Rollout<'a> {
    engine: &'a Arc<Engine>,
    caller: &'a Arc<Caller>,
    safeguards: &'a Safeguards,
    kind: Kind,
    attempts: Vec<Attempt<'a>>,
    waves: Vec<Range<usize>>,
    impact: Option<Value>,
}

/// Why a change is not kept.
enum Cause {
    /// With the error of each device that failed, by its place.
    Devices(Vec<(usize, Error)>),
    /// A check, the guard or the store, which speak for all.
    Whole(Error),
}

impl From<Error> for Cause {
    fn from(error: Error) -> Self {
        Self::Whole(error)
    }
}

impl<'a> Rollout<'a> {
    pub fn new(
        engine: &'a Arc<Engine>,
        caller: &'a Arc<Caller>,
        safeguards: &'a Safeguards,
        kind: Kind,
    ) -> Self {
        let (attempts, waves) = Default::default();
        Self { engine, caller, safeguards, kind, attempts, waves, impact: None }
    }

    /// For a write that has no plan.
    pub async fn run_alone(mut self, admitted: &'a mut Admitted) -> Result<Report, Failure> {
        self.waves.push(0..1);
        self.attempts.push(Attempt::new(self.engine, admitted, None));
        match self.change().await {
            Ok(()) => Ok(Report { impact: self.impact, ..self.attempts.remove(0).keep().await }),
            Err(cause) => Err(self.take_back(&cause).await.remove(0).with(self.impact_key())),
        }
    }

    pub async fn run(
        mut self,
        all: &'a mut [Admitted],
        planned: &'a [Planned],
    ) -> Result<Finished, Failure> {
        if all.is_empty() {
            return Ok(Finished::new(Outcome::Unchanged, Vec::new()));
        }
        self.waves = waves(planned);
        let attempt = |(admitted, planned)| Attempt::new(self.engine, admitted, Some(planned));
        self.attempts = all.iter_mut().zip(planned).map(attempt).collect();
        let Err(cause) = self.change().await else {
            let results = join_all(self.attempts.into_iter().map(Attempt::keep)).await;
            return Ok(Finished {
                impact: self.impact,
                ..Finished::new(Outcome::Applied, results)
            });
        };
        let is_untouched = self.attempts.iter().all(Attempt::is_untouched);
        let mut endings = self.take_back(&cause).await;
        let (error, at_fault) = match cause {
            Cause::Devices(failed) if is_untouched => return Err(endings.remove(failed[0].0)),
            Cause::Whole(error) if is_untouched => return Err(error.into()),
            Cause::Devices(failed) => {
                let (places, first) = (Vec::from_iter(failed.iter().map(|it| it.0)), failed[0].0);
                (planned[first].blame(endings[first].error.clone()), places)
            }
            Cause::Whole(error) => (error, Vec::new()),
        };
        Err(summarise(error, planned, endings, &at_fault).with(self.impact_key()))
    }

    async fn change(&mut self) -> Result<(), Cause> {
        let Self { engine, caller, safeguards, kind, .. } = *self;
        let all = 0..self.attempts.len();
        if kind == Kind::Plan {
            let passes: Vec<_> = self.attempts.iter().map(|it| &it.admitted.pass).collect();
            safeguards.checks.validate(&*engine.reader, caller, &passes).await?;
        }
        // No device is touched for a plan that is stale, or refused, somewhere else.
        self.each(all.clone(), |it| it.survey().boxed()).await?;
        let devices = self.attempts.iter().map(|it| (&*it.admitted, it.altered.clone()));
        let watching = match self.attempts.iter().all(|it| it.guarantee == Rollback::None) {
            true => Watching::No(None),
            false => Watching::new(engine, devices, safeguards, kind),
        };
        let reads_network = matches!(watching, Watching::Yes(..))
            || self
                .attempts
                .iter()
                .any(|it| risks_management(it.admitted, it.guarantee, &it.altered));
        let waiting = self.attempts.iter_mut().skip(usize::from(!reads_network));
        join_all(waiting.map(Attempt::release)).await;
        self.each(all.clone(), |it| it.check_management().boxed()).await?;
        let baseline = watching.baseline(caller).await?;

        let commit = Commit::for_devices(&engine.gate.store, all.len()).map(Arc::new);
        let judging = baseline.as_ref().map_or(Duration::ZERO, |it| it.longest);
        self.change_in_waves(judging + safeguards.checks.longest(), commit.clone()).await?;
        self.await_checks(&safeguards.checks, all.clone()).await?;
        if let Some(impact) = watching.compare(caller, baseline).await {
            self.impact = Some(impact.report);
            impact.harm.map_or(Ok(()), Err)?;
        }
        // By now, any step may have cut off the device of another.
        if all.len() > 1 {
            self.each(all.clone(), |it| it.verify_again().boxed()).await?;
        }
        self.each(all.clone(), |it| async { it.check_timer_runs() }.boxed()).await?;
        self.each(all.clone(), |it| it.confirm().boxed()).await?;
        self.each(all, |it| it.conclude().boxed()).await?;
        match commit {
            Some(commit) => Ok(self.commit(&commit).await?),
            None => Ok(()),
        }
    }

    /// `judging` is the time that the checks and the guard may take after the last.
    async fn change_in_waves(
        &mut self,
        judging: Duration,
        commit: Option<Arc<Commit>>,
    ) -> Result<(), Cause> {
        let total = self.attempts.len();
        let of_canary = self.safeguards.checks.of_canary();
        let longest =
            |wave: &Range<usize>| self.attempts[wave.clone()].iter().map(|it| it.work).max();
        let work: Vec<_> = self.waves.iter().filter_map(longest).collect();
        for (number, wave) in self.waves.clone().into_iter().enumerate() {
            let is_canary = number == 0 && total > 1 && self.safeguards.checks_canary;
            let own_checks = if is_canary { of_canary.longest() } else { Duration::ZERO };
            let afterwards = own_checks + work[number + 1..].iter().sum() + judging;
            if self.kind == Kind::Plan {
                let message = format!("changing {}", self.attempts[wave.start].admitted.name());
                self.caller.report_progress(wave.start as u64, Some(total as u64), &message);
            }
            self.each(wave.clone(), |it| {
                let commit = commit.clone();
                async move { it.change(afterwards, commit.as_deref()).await }.boxed()
            })
            .await?;
            if is_canary {
                let passed = self.await_checks(&of_canary, wave).await;
                passed.map_err(|error| Cause::Devices(vec![(0, error)]))?;
            }
        }
        Ok(())
    }

    async fn await_checks(&self, checks: &Checks, devices: Range<usize>) -> Result<()> {
        let passes: Vec<_> = self.attempts[devices].iter().map(|it| &it.admitted.pass).collect();
        checks.await_passing(&*self.engine.reader, self.caller, &passes).await
    }

    /// Takes one step on some devices side by side, and lets each come to its end.
    async fn each(
        &mut self,
        places: Range<usize>,
        step: impl for<'s> Fn(&'s mut Attempt<'a>) -> BoxFuture<'s, Result<()>>,
    ) -> Result<(), Cause> {
        let results = join_all(self.attempts[places.clone()].iter_mut().map(step)).await;
        let failed = places.zip(results).filter_map(|(place, it)| Some((place, it.err()?)));
        Some(Vec::from_iter(failed))
            .filter(|it| !it.is_empty())
            .map(Cause::Devices)
            .map_or(Ok(()), Err)
    }

    /// Once the commit is stored the change is in force, and recovery can settle what is left here.
    async fn commit(&self, commit: &Commit) -> Result<()> {
        if let Err(error) = commit.store().await {
            let _ = commit.erase().await;
            return Err(error);
        }
        let settled = async {
            for Admitted { journal, id, .. } in
                self.attempts.iter().map(|it| &*it.admitted).collect::<Vec<_>>()
            {
                journal.amend(id, |record| record.state = State::Applied).await?;
            }
            commit.erase().await
        };
        if let Err(error) = settled.await {
            tracing::error!(%error, "a plan is in force, and not every journal says so yet");
        }
        Ok(())
    }

    /// What became of each device.
    async fn take_back(&mut self, cause: &Cause) -> Vec<Failure> {
        let is_alone = self.attempts.len() == 1;
        let of_device = |place| match cause {
            Cause::Devices(failed) => failed.iter().find(|it| it.0 == place).map(|it| it.1.clone()),
            Cause::Whole(error) => is_alone.then(|| error.clone()),
        };
        let (mut running, mut endings) = (FuturesUnordered::new(), Vec::new());
        for wave in self.waves.clone().into_iter().rev() {
            for (place, attempt) in wave.clone().zip(self.attempts.split_off(wave.start)) {
                let shared = || ErrorCode::ChangeFailed.error("the plan failed");
                let ending = attempt.take_back(of_device(place).unwrap_or_else(shared));
                running.push(ending.map(move |ending| (place, ending)).boxed());
            }
            let patience = if wave.start == 0 { Duration::MAX } else { HEAD_START };
            let all_done = async {
                while let Some(ending) = running.next().await {
                    endings.push(ending);
                }
            };
            let _ = timeout(patience, all_done).await;
        }
        endings.sort_by_key(|(place, _)| *place);
        endings.into_iter().map(|(_, ending)| ending).collect()
    }

    fn impact_key(&self) -> Option<Value> {
        self.impact.as_ref().map(|impact| json!({"impact": impact}))
    }
}
