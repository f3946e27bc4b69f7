//! What must hold after a change for it to be kept.

mod check;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
pub use check::Check;
use check::Read;
use futures::future::join_all;
use indexmap::IndexMap;
use netsluice_api::{Error, ErrorCode, Result};
use netsluice_gate::{Caller, ChangePass, Peer, Pinned, Protocol, Purpose};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::{Instant, sleep};

const MAX_CHECKS: usize = 20;
const MAX_SECONDS: u32 = 600;
/// For each check, so that polling does not load the device.
const PAUSE: Duration = Duration::from_millis(250);
/// The same for a query, which may send several commands to every device.
const QUERY_PAUSE: Duration = Duration::from_secs(1);

/// Does the reading for checks. What it returns is redacted.
#[async_trait]
pub trait CheckReader: Send + Sync {
    /// Refuses a command that could not be run, or that would not only read.
    async fn judge(&self, device: &Pinned, command: &str) -> Result<()>;

    async fn read(&self, device: &Pinned, command: &str, parse: bool) -> Result<Output>;

    /// One SELECT over the devices of a selector, or over all. A device that cannot be read is an error.
    async fn select(&self, _: &Arc<Caller>, _devices: Option<&str>, _sql: &str) -> Result<Output> {
        Err(ErrorCode::Unsupported.error("there is no model of the network here"))
    }

    /// The values at and below a YANG path.
    async fn get(&self, _: &Arc<Caller>, _device: &str, _path: &str) -> Result<Output> {
        Err(ErrorCode::Unsupported.error("there is no NETCONF here"))
    }
}

/// What a check has read.
pub enum Output {
    Text(String),
    /// As JSON.
    Parsed(String),
    /// Rows or values, which can pass a check by themselves.
    Data {
        text: String,
        tree: Value,
        /// Why they fail a check that has no assertion, if they do.
        lack: Option<&'static str>,
        is_cut: bool,
    },
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Checks {
    pub checks: Vec<Check>,
    /// How long they may take to become true.
    pub wait_sec: u32,
    /// How long they must then stay true, since damage can take a moment to show.
    pub hold_sec: u32,
}

/// One check in one place.
struct Run<'a> {
    check: &'a Check,
    read: Read<'a>,
    /// For a query, its selector if it has one.
    device: Option<String>,
    /// The device's pass, if it is among the changed.
    pass: Option<&'a ChangePass>,
}

/// Where the checks of one change are read.
struct Reading<'a> {
    reader: &'a dyn CheckReader,
    caller: &'a Arc<Caller>,
    changed: &'a [&'a ChangePass],
}

impl Checks {
    pub(crate) fn longest(&self) -> Duration {
        Duration::from_secs(if self.checks.is_empty() {
            0
        } else {
            u64::from(self.wait_sec) + u64::from(self.hold_sec)
        })
    }

    /// Those that a canary can pass by itself, before another device is changed.
    pub(crate) fn of_canary(&self) -> Self {
        let is_own = |check: &&Check| check.device_name.is_none() && check.sql.is_none();
        Self { checks: self.checks.iter().filter(is_own).cloned().collect(), ..*self }
    }

    /// Refuses checks that could never run, before any change depends on them. Commands are judged,
    /// and queries and paths are tried.
    pub(crate) async fn validate(
        &self,
        reader: &dyn CheckReader,
        caller: &Arc<Caller>,
        changed: &[&ChangePass],
    ) -> Result<()> {
        if self.checks.is_empty() {
            return Ok(());
        }
        if self.checks.len() > MAX_CHECKS || self.wait_sec.max(self.hold_sec) > MAX_SECONDS {
            return Err(ErrorCode::LimitExceeded.error(format!(
                "a plan may have {MAX_CHECKS} checks, and wait {MAX_SECONDS} seconds for them"
            )));
        }
        self.checks.iter().try_for_each(Check::validate)?;
        let reading = Reading { reader, caller, changed };
        in_order(&reading.runs(&self.checks)?, |run| reading.try_out(run)).await
    }

    pub(crate) async fn await_passing(
        &self,
        reader: &dyn CheckReader,
        caller: &Arc<Caller>,
        changed: &[&ChangePass],
    ) -> Result<()> {
        if self.checks.is_empty() {
            return Ok(());
        }
        let reading = Reading { reader, caller: &caller.watcher(), changed };
        let runs = reading.runs(&self.checks)?;
        let pause = |check: &Check| if check.sql.is_some() { QUERY_PAUSE } else { PAUSE };
        let deadline = Instant::now() + Duration::from_secs(self.wait_sec.into());
        let mut passing_since = None;
        loop {
            let round = Instant::now();
            match in_order(&runs, |run| reading.test(run)).await {
                Ok(())
                    if round - *passing_since.get_or_insert(round)
                        >= Duration::from_secs(self.hold_sec.into()) =>
                {
                    return Ok(());
                }
                Ok(()) => {}
                Err(failure) if Instant::now() >= deadline => return Err(failure),
                Err(_) => passing_since = None,
            }
            sleep(self.checks.iter().map(pause).sum()).await;
        }
    }
}

/// Devices side by side, and the queries after them, so that no device needs a second session.
async fn in_order<'a, F: Future<Output = Result<()>>>(
    runs: &'a [Run<'a>],
    work: impl Fn(&'a Run<'a>) -> F,
) -> Result<()> {
    let (mut by_device, mut queries) = (IndexMap::<_, Vec<_>>::new(), Vec::new());
    for run in runs {
        match run.read {
            Read::Sql(_) => queries.push(work(run)),
            _ => by_device.entry(run.device.clone()).or_default().push(work(run)),
        }
    }
    let each: Vec<_> = by_device.into_values().map(one_by_one).collect();
    join_all(each).await.into_iter().collect::<Result<()>>()?;
    one_by_one(queries).await
}

async fn one_by_one(all: Vec<impl Future<Output = Result<()>>>) -> Result<()> {
    for work in all {
        work.await?;
    }
    Ok(())
}

impl<'a> Reading<'a> {
    fn runs(&self, checks: &'a [Check]) -> Result<Vec<Run<'a>>> {
        let mut runs = Vec::new();
        for check in checks {
            let read = check.read()?;
            let places = match (&check.device_name, read) {
                (selector, Read::Sql(_)) => vec![selector.clone()],
                (Some(name), _) => vec![Some(self.inventory_name(name))],
                (None, _) => self.changed.iter().map(|it| Some(it.name().to_owned())).collect(),
            };
            for device in places {
                let pass = self.changed.iter().find(|it| Some(it.name()) == device.as_deref());
                runs.push(Run { check, read, device, pass: pass.copied() });
            }
        }
        Ok(runs)
    }

    /// Any other name is left for the reader, which may know it as a session.
    fn inventory_name(&self, name: &str) -> String {
        let entry = self.changed.first().and_then(|it| it.gate().inventory().ok()?.find(name).ok());
        let entry = entry.filter(|entry| self.caller.may_use(&entry.name));
        entry.map_or(name.to_owned(), |entry| entry.name.clone())
    }

    async fn pin(&self, run: &Run<'_>) -> Result<Pinned> {
        if let Some(pass) = run.pass {
            return Ok(Pinned::clone(pass));
        }
        let nothing = || ErrorCode::InvalidArgument.error("a check needs a device that is changed");
        let gate = self.changed.first().ok_or_else(nothing)?.gate();
        let device = gate.device(self.caller, run.name())?;
        gate.pin(self.caller, Peer::device(device), Protocol::Cli, Purpose::Read).await
    }

    async fn fetch(&self, run: &Run<'_>, parse: bool) -> Result<Output> {
        match run.read {
            Read::Command(line) => self.reader.read(&self.pin(run).await?, line, parse).await,
            Read::Sql(sql) => self.reader.select(self.caller, run.device.as_deref(), sql).await,
            Read::Path(path) => self.reader.get(self.caller, run.name(), path).await,
        }
    }

    async fn try_out(&self, run: &Run<'_>) -> Result<()> {
        let tried = match run.read {
            Read::Command(line) => {
                async { self.reader.judge(&self.pin(run).await?, line).await }.await
            }
            _ => self.fetch(run, false).await.map(drop),
        };
        match tried {
            Err(error) if !may_mend(error.code) => {
                let message = format!("{} cannot run{}: {}", run.title(), run.on(), error.message);
                Err(Error { message, ..error })
            }
            _ => Ok(()),
        }
    }

    async fn test(&self, run: &Run<'_>) -> Result<()> {
        let check = run.check;
        // A command's text and its parsed form are two readings.
        let readings: &[bool] = match (run.read, check.has_patterns(), check.query.is_some()) {
            (Read::Command(_), true, true) => &[false, true],
            (_, _, parse) => &[parse],
        };
        for &parse in readings {
            let output = self.fetch(run, parse).await.map_err(|it| run.failure(&it.message, ""))?;
            check.test(&output, parse).map_err(|reason| run.failure(&reason, output.text()))?;
        }
        Ok(())
    }
}

/// Whether time, or the change itself, may put an end to such a failure.
fn may_mend(code: ErrorCode) -> bool {
    code.retry_after_sec().is_some() || code == ErrorCode::CommandRejected
}

impl Output {
    fn text(&self) -> &str {
        let (Self::Text(text) | Self::Parsed(text) | Self::Data { text, .. }) = self;
        text
    }
}

impl Run<'_> {
    const QUOTED_CHARACTERS: usize = 2000;

    fn name(&self) -> &str {
        self.device.as_deref().unwrap_or_default()
    }

    fn title(&self) -> String {
        format!("the check `{}`", self.read.argument().1)
    }

    fn on(&self) -> String {
        self.device.as_ref().map(|name| format!(" on {name}")).unwrap_or_default()
    }

    fn failure(&self, reason: &str, output: &str) -> Error {
        let output: String = output.chars().take(Self::QUOTED_CHARACTERS).collect();
        let device = self.device.as_deref().map(|name| ("device", name));
        let facts = [self.read.argument()].into_iter().chain(device);
        let facts: Value = facts.chain([("output_start", &*output)]).collect();
        (ErrorCode::ChangeFailed.error(format!("{} failed{}: {reason}", self.title(), self.on())))
            .with_detail("failed_check", facts)
    }
}
