//! Configuration lines as a target.

mod alterations;
mod evidence;
mod hushing;
mod judging;
mod own_work;
mod secrets;
mod typing;
mod undoing;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use netsluice_api::manifest::Grant;
use netsluice_api::{ErrorCode, Result};
use netsluice_gate::Pinned;
use netsluice_policy::{Changes, Rollback};
use serde_json::json;
use tokio::time::Instant;

use self::evidence::Replies;
use self::own_work::{OthersEdits, Verified};
use self::secrets::Secrets;
pub(super) use self::secrets::with_markers;
use super::console::{Console, recorded};
use super::retype::Restoring;
use crate::Driver;
use netsluice_changes::is_lost_connection;
use netsluice_changes::{
    Alteration, ApplyError, DiffSource, Opening, Preview, Snapshot, TIME_PER_LINE, Target,
    to_object, unified_diff,
};
use netsluice_config_text::{Dialect, Statement, parse_change, with_body};
use netsluice_platform::changes::{ChangeProfile, Timer};
use netsluice_platform::{any_matches, fill_with_samples};

/// The longest that a commit has been seen to take is 150 seconds.
const LONGEST_COMMIT: Duration = Duration::from_secs(180);

pub(super) struct Configure {
    console: Console,
    profile: Arc<ChangeProfile>,
    lines: Vec<String>,
    /// Empty if the lines cannot be parsed, which `judge` reports.
    statements: Vec<Statement>,
    secrets: Secrets,
    before: Option<Snapshot>,
    phase: Phase,
    is_locked: bool,
    /// Lines may be waiting in a candidate.
    is_staged: bool,
    has_device_checkpoint: bool,
    /// Until this change has asked for a timer, any that runs is someone else's.
    may_own_timer: bool,
    /// When a timer that was started before the first line fires.
    armed_until: Option<Instant>,
    /// When a commit was sent that got no answer, until it is known to have ended.
    unanswered_commit: Option<Instant>,
    /// How long the device takes to answer a line.
    line_time: Duration,
    replies: Replies,
    /// A second connection, which reads while the first is in the middle of a section.
    observer: Option<Console>,
    /// The reading over the change's own connection, after a change that failed before it was read back.
    own_reading: Option<Snapshot>,
    verified: Option<Verified>,
    restoring: Option<Restoring>,
    others_edits: OnceLock<OthersEdits>,
    /// Other people's lines that hold a part of the change, which therefore cannot be taken back.
    adopted: OnceLock<Vec<String>>,
    last_reading: Option<Snapshot>,
    facts: Facts,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Preparing,
    /// The running configuration may have changed.
    Applying {
        has_timer: bool,
    },
    /// Confirmed or being undone, so a new connection has nothing more to prove.
    Ending,
}

#[derive(Default)]
struct Facts {
    /// The first statements, as far as the running configuration has taken them.
    applied: Vec<String>,
    /// The places of the statements whose effect no reading shows.
    unverified: BTreeSet<usize>,
    /// And of those that the device was seen not to have taken.
    refused: BTreeSet<usize>,
    output: String,
    warnings: Vec<String>,
    diff_source: Option<DiffSource>,
}

impl Configure {
    pub fn new(mut console: Console, profile: Arc<ChangeProfile>, lines: Vec<String>) -> Self {
        let statements = parse_change(&console.driver.commands.config, &lines).unwrap_or_default();
        console.read_further_for(&statements);
        Self {
            secrets: Secrets::of(&console.pass, &console.driver.commands.config, &statements),
            statements,
            before: None,
            phase: Phase::Preparing,
            is_locked: false,
            is_staged: false,
            has_device_checkpoint: true,
            may_own_timer: false,
            armed_until: None,
            unanswered_commit: None,
            line_time: Duration::ZERO,
            replies: Replies::default(),
            observer: None,
            own_reading: None,
            verified: None,
            restoring: None,
            others_edits: OnceLock::new(),
            adopted: OnceLock::new(),
            last_reading: None,
            facts: Facts::default(),
            console,
            profile,
            lines,
        }
    }

    fn recorded(&self, statement: &Statement) -> String {
        self.console.recorded(&statement.parents, &with_body(&statement.line, &statement.body))
    }

    async fn inspect(&mut self, profile: &ChangeProfile) -> Result<Opening> {
        self.console.steps(&profile.lock).await?;
        self.is_locked = true;
        self.console.steps(&profile.inspect).await?;
        // A timer that keeps its session in configuration mode would leave no line to verify on.
        let fits =
            |timer: &&Timer| timer.can_start() && !(timer.stays && self.console.is_only_line());
        let has_timer = match profile.timer.as_ref().filter(fits) {
            Some(timer) => {
                let started = Instant::now();
                let refusal = self.console.try_steps(&timer.available).await?;
                self.line_time = started.elapsed() / timer.available.len().max(1) as u32;
                refusal.is_none()
            }
            None => false,
        };
        let mut before = self.console.snapshot(profile).await?;
        before.device_checkpoint = (!profile.restore.is_empty()).then(|| self.console.id.clone());
        self.before = Some(before.clone());
        let guarantee = if has_timer { Rollback::DeviceTimer } else { Rollback::Host };
        Ok(Opening {
            before,
            guarantee,
            advice: profile.timer.as_ref().and_then(|timer| timer.advice.clone()),
        })
    }

    /// Typing into a candidate is a write, so it takes the right to write. A secret is not sent for a
    /// preview, which nobody has approved yet, and a stand-in would give a false difference.
    fn candidate_show(&self) -> Option<&String> {
        let caller = self.console.pass.caller();
        let may_write = caller.origin.identity.may_write
            && (!caller.is_confined() || caller.require(Grant::Configure).is_ok());
        self.profile
            .candidate
            .as_ref()?
            .show
            .as_ref()
            .filter(|_| may_write && !self.secrets.are_used())
    }

    /// A commit outlives the session that sent it, and holds the device's lock until it ends.
    async fn check_commit_has_ended(
        &mut self,
        profile: &ChangeProfile,
        now: &Snapshot,
    ) -> Result<()> {
        let has_landed = self.before.as_ref().is_some_and(|before| !before.matches(now));
        if self.unanswered_commit.is_some_and(|sent| sent.elapsed() < LONGEST_COMMIT && !has_landed)
        {
            match self.console.try_steps(&profile.enter).await? {
                Some(refusal) if refusal.code == ErrorCode::DeviceBusy => {
                    let message = format!("its commit may still land: {}", refusal.message);
                    return Err(ErrorCode::DeviceBusy.error(message));
                }
                _ => self.leave().await?,
            }
            // It may have landed since the reading.
            self.unanswered_commit = None;
            if !self.console.snapshot(profile).await?.matches(now) {
                return Err(ErrorCode::DeviceBusy.error("its commit has only just landed"));
            }
        }
        self.unanswered_commit = None;
        Ok(())
    }

    /// A console is one line, so a new connection would be this one again.
    async fn read_on_own_line(&mut self, profile: &ChangeProfile) -> Result<Snapshot> {
        const UNTRIED: &str =
            "it was verified over its console, so no login over the network was tried";
        if !self.facts.warnings.iter().any(|it| it == UNTRIED) {
            self.facts.warnings.push(UNTRIED.to_owned());
        }
        self.console.connect().await?;
        let (after, timer) = (self.console.snapshot(profile).await?, self.running_timer(profile));
        check_running(&mut self.console, timer).await?;
        self.console.lend();
        Ok(after)
    }

    fn check_timer_runs(&self) -> Result<()> {
        match self.armed_until.is_some_and(|end| Instant::now() + self.line_time * 2 >= end) {
            true => Err(ErrorCode::ChangeFailed.error("the device's timer was about to run out")),
            false => Ok(()),
        }
    }

    fn running_timer<'a>(&self, profile: &'a ChangeProfile) -> Option<&'a Timer> {
        profile.timer.as_ref().filter(|_| {
            self.phase == Phase::Applying { has_timer: true } && !self.console.found_nothing
        })
    }
}

#[async_trait]
impl Target for Configure {
    fn describe(&self) -> Vec<String> {
        match self.statements.is_empty() {
            true => vec![self.console.redact(&self.lines.join("\n"))],
            false => self.statements.iter().map(|it| self.console.described(it)).collect(),
        }
    }

    fn judge(&self) -> Result<Changes> {
        let (policy, subject) = (self.console.gate().policy(), self.console.subject());
        policy.judge_config(&self.console.driver.commands, &subject, &self.lines)?;
        self.judge_secrets()?;
        // A step that is refused halfway would leave the change neither made nor undone.
        for step in self.profile.essential_steps() {
            let line = fill_with_samples(&step.send);
            policy.judge_change_step(&self.console.driver.commands, &subject, &line)?;
        }
        Ok(policy.changes(&subject))
    }

    async fn open(&mut self) -> Result<Opening> {
        let profile = self.profile.clone();
        self.load_secrets_sent().await?;
        loop {
            let was_pooled = self.console.borrow().await?;
            match self.inspect(&profile).await {
                Err(error) if was_pooled && error.code == ErrorCode::DeviceUnreachable => {}
                opening => return opening,
            }
        }
    }

    fn alterations(&self, before: &Snapshot) -> Option<Vec<Alteration>> {
        self.predicted_alterations(before)
    }

    async fn preview(&mut self, before: &Snapshot) -> Result<String> {
        let profile = self.profile.clone();
        self.judge_against(before, !profile.restore.is_empty())?;
        if let Some(show) = &self.candidate_show().cloned() {
            self.console.gate().audit.sync().await?;
            self.type_lines(&profile).await?;
            self.facts.diff_source = Some(DiffSource::Device);
            // Redaction knows configurations, but not each platform's way of showing a difference.
            let candidate = self.console.snapshot_by(show, &profile).await?;
            self.judge_reading(before, &candidate)?;
            return Ok(unified_diff(self.console.pass.name(), &before.shown, &candidate.shown));
        }
        self.facts.diff_source = Some(DiffSource::Predicted);
        let old = self.console.tree(&profile, before)?.nodes;
        let dialect = Dialect::of(&self.console.driver);
        let new = dialect.predict(old.clone(), &self.as_typed(&[], &[]));
        let shown = |nodes| self.console.redact(&dialect.render(&dialect.unsalted(nodes)));
        let [old, new] = [old, new].map(shown);
        let diff = unified_diff(self.console.pass.name(), &old, &new);
        Ok(self.console.gate().with_markers(&diff, &self.secrets.values()))
    }

    fn previews_on_device(&self) -> bool {
        self.candidate_show().is_some()
    }

    fn apply_time(&self) -> Duration {
        TIME_PER_LINE.max(self.line_time * 2) * self.statements.len() as u32
    }

    async fn stage(&mut self) -> Result<()> {
        let (profile, before) = (self.profile.clone(), self.before.clone().unwrap_or_default());
        self.has_device_checkpoint = false;
        self.judge_against(&before, !profile.restore.is_empty())?;
        self.note_secrets_sent().await?;
        self.checkpoint(&profile).await?;
        if !self.has_device_checkpoint {
            self.judge_against(&before, false)?;
        }
        let Some(candidate) = &profile.candidate else { return Ok(()) };
        self.type_lines(&profile).await?;
        self.judge_candidate(&before).await?;
        if candidate.overwrites && !self.console.snapshot(&profile).await?.matches(&before) {
            return Err(ErrorCode::DeviceBusy
                .error(format!("someone else changed {} meanwhile", self.console.pass.name())));
        }
        Ok(())
    }

    fn shortest_timer(&self) -> Duration {
        Duration::from_secs(self.profile.timer.as_ref().map_or(0, |it| it.shortest_sec.into()))
    }

    async fn arm(&mut self, length: Duration) -> Result<bool> {
        let profile = self.profile.clone();
        let Some(timer) = &profile.timer else { return Ok(false) };
        self.console.timer = length;
        if !self.has_device_checkpoint && timer.arm.iter().any(|step| step.names_checkpoint()) {
            return Ok(false);
        }
        self.may_own_timer = true;
        let started = Instant::now();
        match self.console.try_steps(&timer.arm).await? {
            Some(refusal) if refusal.code == ErrorCode::DeviceBusy => {
                self.may_own_timer = false;
                Err(refusal)
            }
            Some(refusal) => {
                self.facts
                    .warnings
                    .push(format!("the device's timer did not start: {}", refusal.message));
                // If it has started after all, it must not undo a change that is reported as kept.
                self.leave().await?;
                self.console.try_steps(&timer.confirm).await?;
                Ok(false)
            }
            None => {
                self.armed_until = (!timer.arm.is_empty()).then(|| started + length);
                Ok(true)
            }
        }
    }

    async fn apply(&mut self, length: Option<Duration>) -> Result<(), ApplyError> {
        let profile = self.profile.clone();
        let timer = profile.timer.as_ref().filter(|_| length.is_some());
        self.phase = Phase::Applying { has_timer: timer.is_some() };
        let Some(candidate) = &profile.candidate else {
            self.type_lines(&profile).await?;
            // Some sections take effect, or are refused, only as they are left.
            self.console.printed.clear();
            self.console.steps(&profile.leave).await?;
            self.note_reply_to_leaving();
            return Ok(());
        };
        let sent = Instant::now();
        let commit =
            self.console.steps(timer.map_or(&candidate.commit, |timer| &timer.commit)).await;
        // A commit that got no answer may well have been carried out.
        if commit.as_ref().err().is_none_or(is_lost_connection) {
            self.facts.applied =
                self.statements.iter().map(|statement| self.recorded(statement)).collect();
        }
        self.unanswered_commit = commit.as_ref().is_err_and(is_lost_connection).then_some(sent);
        commit?;
        self.is_staged = false;
        if timer.is_some_and(|timer| timer.stays) {
            Ok(())
        } else {
            Ok(self.leave_committed(&profile).await?)
        }
    }

    async fn read(&mut self) -> Result<Snapshot> {
        let profile = self.profile.clone();
        if !matches!(self.phase, Phase::Applying { .. }) {
            self.load_secrets_sent().await?;
            self.console.connect().await?;
            let may_be_committing = self.console.has_unanswered_step || self.before.is_none();
            if let Some(candidate) = profile.candidate.as_ref().filter(|_| may_be_committing) {
                self.console.steps(&candidate.at_rest).await?;
            }
            let now = self.console.snapshot(&profile).await?;
            self.check_commit_has_ended(&profile, &now).await?;
            self.last_reading = Some(now.clone());
            return Ok(now);
        }
        if self.console.is_only_line() {
            return self.read_on_own_line(&profile).await;
        }
        let mut second = self.console.twin();
        let is_local =
            self.statements.iter().any(|it| any_matches(&profile.session_local, &it.line));
        // It then goes to the pool, where the checks find it.
        second.connect().await?;
        let after = second.snapshot(&profile).await?;
        if is_local {
            std::mem::swap(&mut self.console, &mut second);
        }
        check_running(&mut second, self.running_timer(&profile)).await?;
        Ok(after)
    }

    fn verify(&mut self, before: &Snapshot, after: &Snapshot) -> Result<()> {
        self.account_for_lines(before, after)
    }

    fn unplanned(&self, _: &Snapshot, _: &Snapshot, plan: Preview) -> Result<Vec<String>> {
        Ok(self.verified.as_ref().map(|it| it.unplanned(plan)).unwrap_or_default())
    }

    fn settling_time(&self) -> Duration {
        let settling = self.profile.settling.as_ref().filter(|settling| {
            let mut outermost =
                self.statements.iter().map(|it| it.parents.first().unwrap_or(&it.line));
            outermost.any(|line| settling.sections.is_match(line))
        });
        Duration::from_secs(settling.map_or(0, |settling| settling.seconds.into()))
    }

    fn check_settled(&mut self, after: &Snapshot, later: &Snapshot) -> Result<()> {
        // The first reading no longer holds all that the change has done.
        self.check_no_section_vanished(after, later).inspect_err(|_| self.verified = None)
    }

    async fn confirm(&mut self) -> Result<()> {
        self.check_timer_runs()?;
        let profile = self.profile.clone();
        let steps = self.running_timer(&profile).map_or(&[][..], |timer| &timer.confirm);
        self.console.steps(steps).await?;
        self.leave_committed(&profile).await?;
        self.phase = Phase::Ending;
        Ok(())
    }

    async fn revert(&mut self, timer_may_run: bool) -> Result<()> {
        self.take_back(timer_may_run).await
    }

    async fn restore(&mut self, wanted: &Snapshot, now: &Snapshot) -> Result<()> {
        self.return_to(wanted, now).await
    }

    fn without_change(
        &self,
        before: &Snapshot,
        after: Option<&Snapshot>,
        now: &Snapshot,
    ) -> Result<Snapshot> {
        self.without_own_work(before, after, now)
    }

    /// A merged configuration has none of the device's comments and separators, so neither side may.
    fn diff(&self, device: &str, old: &Snapshot, new: &Snapshot) -> String {
        let [old, new] = [old, new].map(|snapshot| {
            let tree = self.console.tree(&self.profile, snapshot);
            let bare = tree.and_then(|it| self.console.snapshot_of_tree(&self.profile, &it.nodes));
            bare.map_or_else(|_| snapshot.shown.clone(), |bare| bare.shown)
        });
        unified_diff(device, &old, &new)
    }

    fn check_restorable(&self, before: &Snapshot, wanted: &Snapshot, now: &Snapshot) -> Result<()> {
        self.check_others_would_stay(before, wanted, now)
    }

    fn is_doubtful(&self, before: &Snapshot, now: &Snapshot) -> bool {
        self.has_doubtful_removals(before, now).unwrap_or(true)
    }

    async fn save(&mut self) -> Result<()> {
        self.console.steps(&self.profile.clone().save).await
    }

    async fn forget(&mut self, device_checkpoint: &str) {
        if self.console.is_connected()
            && (self.has_device_checkpoint || device_checkpoint != self.console.id)
        {
            self.console.device_checkpoint = device_checkpoint.to_owned();
            let _ = self.console.steps(&self.profile.clone().forget).await;
        }
    }

    async fn close(&mut self) {
        self.observer = None;
        let _ = self.leave().await;
        let profile = self.profile.clone();
        if let Some(candidate) =
            profile.candidate.as_ref().filter(|it| self.is_staged && !it.abandon.is_empty())
            && self.console.connect().await.is_ok()
        {
            let _ = self.abandon(&profile, candidate).await;
        }
        if std::mem::take(&mut self.is_locked)
            && !profile.unlock.is_empty()
            && self.console.connect().await.is_ok()
        {
            let _ = self.console.steps(&profile.unlock).await;
        }
        self.console.release();
    }

    fn facts(&self) -> netsluice_changes::Facts {
        let Facts { applied, unverified, refused, output, warnings, diff_source } = &self.facts;
        let mut own = to_object(json!({"output": output}));
        own.extend(self.profile.survives_reboot().map(|it| ("survives_reboot".into(), it.into())));
        let seen = applied
            .iter()
            .enumerate()
            .filter(|(place, _)| !unverified.contains(place) && !refused.contains(place));
        netsluice_changes::Facts {
            commands_applied: Some(seen.map(|(_, line)| line.clone()).collect()),
            unverified: (unverified.iter().map(|&at| self.recorded(&self.statements[at])))
                .chain(self.adopted.get().into_iter().flatten().cloned())
                .collect(),
            overwritten: self.overwritten(),
            reordered: self.reordered(),
            warnings: warnings.iter().map(|it| json!(it)).collect(),
            diff_source: *diff_source,
            own,
        }
    }
}

async fn check_running(console: &mut Console, timer: Option<&Timer>) -> Result<()> {
    match console.try_steps(timer.map_or(&[], |timer| &timer.running)).await? {
        Some(refusal) => Err(ErrorCode::ChangeFailed
            .error(format!("its timer is no longer running: {}", refusal.message))),
        None => Ok(()),
    }
}

/// The call's audit record is redacted without the driver's rules, and without sections, so it would
/// miss some secrets.
pub(super) fn withhold_secrets(device: &Pinned, driver: &Driver, lines: &[String]) {
    let statements = parse_change(&driver.commands.config, lines).unwrap_or_default();
    let placed =
        statements.iter().map(|statement| (&statement.parents[..], statement.line.as_str()));
    let unplaced = lines.iter().flat_map(|item| item.lines()).map(|line| (&[][..], line.trim()));
    for (parents, line) in placed.chain(unplaced.filter(|_| statements.is_empty())) {
        if recorded(device.gate(), driver, parents, line) != device.gate().redact_text(line) {
            device.caller().withhold(line);
        }
    }
}
