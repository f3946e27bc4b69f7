//! The far end of a walk. A live device is reached through the gate, like any other caller's.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use netsluice_access_cli::{CliSession, Driver, OwnLines};
use netsluice_api::manifest::Grant;
use netsluice_api::{ErrorCode, Result};
use netsluice_gate::{
    Caller, Connector, DeviceLock, Gate, Lease, Pass, Peer, Pinned, Pool, Protocol, Rights,
};
use netsluice_inventory::{CliConnection, Endpoint};
use netsluice_terminal::{Mode, Origin, Pace, SendHook, Session};
use netsluice_transport::{Dialer, LoginGuard, Stream, Unguarded};
use parking_lot::Mutex;

use super::recording::{self, Recording, Turn, transcribe};
use super::replay::Replay;
use super::tap::{Log, Tap, dial};

/// A recording answers at once, so only a line that no pattern matches takes this long.
const REPLAY_TIMEOUT: Duration = Duration::from_secs(6);

pub struct Device {
    pub(super) gate: Arc<Gate>,
    pub(super) connection: CliConnection,
    /// What the testbed or the recording says.
    pub os: Option<String>,
    end: End,
    pub(super) logs: Vec<Log>,
}

enum End {
    Live { device: Pinned, _locks: Vec<DeviceLock> },
    Recorded { sessions: VecDeque<Vec<Turn>>, replay: Arc<Replay> },
}

impl Device {
    /// Keeps other calls off the device until it is dropped.
    pub async fn live(gate: Arc<Gate>, name: &str) -> Result<Self> {
        let rights = Rights { grants: BTreeSet::from([Grant::Show]), devices: None };
        let caller =
            Arc::new(Caller::new(netsluice_gate::Origin::local(), "", "plugin check", rights));
        let entry = gate.device(&caller, name)?;
        let mut connection = entry.cli()?;
        connection.init_exec_commands = None;
        let _locks = gate.lock(&caller, &[&entry.name]).await?;
        // The walk brings its own driver, so none has to be detected.
        let device = gate.pin_undetected(&caller, Peer::device(entry.clone()), Protocol::Cli)?;
        device.fill_login(&mut connection).await?;
        Ok(Self {
            gate,
            connection,
            os: entry.os.clone(),
            end: End::Live { device, _locks },
            logs: Vec::new(),
        })
    }

    pub fn recorded(gate: Arc<Gate>, recording: &Recording) -> Self {
        let label = "the recording".to_owned();
        let endpoint = Endpoint { label, connect_timeout: REPLAY_TIMEOUT, ..Endpoint::new("", 0) };
        let end =
            End::Recorded { sessions: recording.sessions.clone().into(), replay: Arc::default() };
        Self {
            gate,
            connection: recording.login.connection(endpoint),
            os: Some(recording.os.clone()),
            end,
            logs: Vec::new(),
        }
    }

    /// Everything so far, redacted.
    pub fn recording(&self, described: &super::Described, configure: Option<&str>) -> Recording {
        let redact = |text: &str| self.gate.redact(&described.driver.secrets, text).into_owned();
        Recording {
            os: described.driver.os.clone(),
            configure: configure.map(str::to_owned),
            login: recording::Login::of(&self.connection),
            sessions: self
                .logs
                .iter()
                .map(|log| transcribe(&log.lock(), &self.connection, redact))
                .collect(),
            changes: None,
        }
    }

    pub(super) fn name(&self) -> &str {
        self.connection.label()
    }

    pub(super) fn departure(&self) -> Option<&String> {
        match &self.end {
            End::Live { .. } => None,
            End::Recorded { replay, .. } => replay.departure(),
        }
    }

    /// Admits and audits a line that has been judged, and returns the terminal to type it on.
    pub(super) async fn send<'a>(
        &self,
        conversation: &'a mut Conversation,
        line: &str,
    ) -> Result<&'a mut Session> {
        match conversation {
            Conversation::Live(pass, lease) => {
                Ok(&mut pass.enter(Grant::Show)?.send(lease, line).await?.terminal)
            }
            Conversation::Recorded(session) => Ok(session),
        }
    }

    /// As [`Self::send`], for one of the lines that a session types of its own accord.
    pub(super) async fn send_own<'a>(
        &self,
        conversation: &'a mut Conversation,
        driver: &Driver,
        line: &str,
    ) -> Result<&'a mut Session> {
        self.gate.policy().judge_driver_line(&driver.commands, line)?;
        self.send(conversation, line).await
    }

    /// A recorded conversation on a terminal, and the lines that took it to its mode.
    pub(super) async fn open(
        &mut self,
        driver: &Arc<Driver>,
        set_up: bool,
    ) -> Result<(Conversation, Vec<String>)> {
        let connection = CliConnection {
            init_exec_commands: (!set_up).then(Vec::new),
            ..self.connection.clone()
        };
        let login = Login::new(&self.gate, connection, driver, true);
        let conversation = match &mut self.end {
            End::Live { device, .. } => login.converse_with(device).await,
            End::Recorded { sessions, replay } => {
                let turns = sessions
                    .pop_front()
                    .ok_or_else(|| ErrorCode::NotFound.error("the recording ends here"))?;
                // Without the gate's guard: a recorded refusal must not count against a real account.
                let session = login.over(replay.start(turns), &Unguarded, None).await;
                session.map(|session| Conversation::Recorded(Box::new(session)))
            }
        };
        self.logs.extend(login.log.into_inner());
        Ok((conversation?, login.climbed.into_inner()))
    }

    /// A conversation as any call would have it, which is not recorded. A recording has none.
    pub(super) async fn open_untapped(&self, driver: &Arc<Driver>) -> Result<Option<Conversation>> {
        let End::Live { device, .. } = &self.end else { return Ok(None) };
        Login::new(&self.gate, self.connection.clone(), driver, false)
            .converse_with(device)
            .await
            .map(Some)
    }

    pub(super) async fn close(&self, conversation: Conversation, driver: &Driver) {
        match conversation {
            Conversation::Live(_, lease) => lease.close().await,
            Conversation::Recorded(session) => {
                session
                    .close(&WalkHook {
                        gate: &self.gate,
                        driver,
                        live: None,
                        climbed: &Mutex::default(),
                    })
                    .await
            }
        }
    }
}

pub(super) enum Conversation {
    Live(Pass, Box<Lease<CliSession>>),
    Recorded(Box<Session>),
}

impl Conversation {
    pub(super) fn mode(&self) -> Mode {
        match self {
            Self::Live(_, lease) => lease.terminal.mode(),
            Self::Recorded(session) => session.mode(),
        }
    }
}

/// One login of a walk. Its session is never pooled.
struct Login<'a> {
    gate: &'a Gate,
    pool: Arc<Pool<CliSession>>,
    connection: CliConnection,
    driver: &'a Arc<Driver>,
    is_tapped: bool,
    log: OnceLock<Log>,
    climbed: Mutex<Vec<String>>,
}

impl<'a> Login<'a> {
    fn new(
        gate: &'a Arc<Gate>,
        connection: CliConnection,
        driver: &'a Arc<Driver>,
        is_tapped: bool,
    ) -> Self {
        let pool = Pool::new(gate.clone(), Duration::ZERO, 0);
        Self {
            gate,
            pool,
            connection,
            driver,
            is_tapped,
            log: OnceLock::new(),
            climbed: Mutex::default(),
        }
    }

    async fn converse_with(&self, device: &Pinned) -> Result<Conversation> {
        let pass = device.enter(Grant::Show)?;
        let lease = pass.connect(self).await?;
        Ok(Conversation::Live(pass, Box::new(lease)))
    }

    async fn over(
        &self,
        stream: Stream,
        guard: &dyn LoginGuard,
        pass: Option<&Pass>,
    ) -> Result<Session> {
        let (stream, log) = Tap::on(stream);
        self.log.get_or_init(|| log);
        let profile = self.driver.session.clone();
        Session::over(stream, guard, &self.connection, profile, &self.hook(pass), Pace::default())
            .await
    }

    fn hook(&self, pass: Option<&Pass>) -> WalkHook<'_> {
        let live = pass.map(|pass| OwnLines { log: pass.session_log(), driver: self.driver });
        WalkHook { gate: self.gate, driver: self.driver, live, climbed: &self.climbed }
    }
}

impl Connector for Login<'_> {
    type Session = CliSession;

    fn pool(&self) -> &Arc<Pool<CliSession>> {
        &self.pool
    }

    async fn connect(&self, pass: &Pass, dialer: &Dialer) -> Result<CliSession> {
        let terminal = if self.is_tapped {
            let stream = dial(dialer, &self.connection).await?;
            self.over(stream, dialer.login_guard(), Some(pass)).await?
        } else {
            Session::open(
                dialer,
                &self.connection,
                self.driver.session.clone(),
                &self.hook(Some(pass)),
            )
            .await?
        };
        Ok(CliSession { terminal, driver: self.driver.clone() })
    }
}

struct WalkHook<'a> {
    gate: &'a Gate,
    driver: &'a Driver,
    /// A recording's lines are judged, but not audited.
    live: Option<OwnLines<'a>>,
    climbed: &'a Mutex<Vec<String>>,
}

impl SendHook for WalkHook<'_> {
    fn before_send(&self, line: &str, origin: Origin) -> Result<()> {
        match &self.live {
            None => self.gate.policy().judge_driver_line(&self.driver.commands, line)?,
            Some(live) => live.before_send(line, origin)?,
        }
        self.climbed.lock().extend((origin == Origin::Mode).then(|| format!("`{line}`")));
        Ok(())
    }
}
