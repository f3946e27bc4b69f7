//! Takes a lab device, or a recording of one, through each step of a change with the real engine.

mod rig;
mod steps;
mod terminals;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use netsluice_api::{ErrorCode, Result};
use netsluice_gate::Gate;
use netsluice_inventory::{Endpoint, Environment, TestbedFile, Watched};
use netsluice_platform::Driver;
pub use netsluice_platform::TrialLines;
use netsluice_policy::Policy;
use netsluice_store::{Backend, StateDir};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use self::rig::Rig;
use self::steps::Steps;
pub use self::steps::Watching;
use self::terminals::{Player, Recorder};
use super::recording::{Changes, Recording, transcribe};
use super::{Described, Device, walk};
use crate::{Findings, Status, at};

/// The name of the device that a recording stands in for.
const RECORDED: &str = "recording";
const DEPARTURE_CHECK: Duration = Duration::from_millis(50);

/// A qualification that the policy allows, and of which nothing has been sent.
pub struct Qualification {
    rig: Rig,
    recorder: Arc<Recorder>,
}

impl Qualification {
    pub async fn prepare(
        gate: Arc<Gate>,
        driver: Arc<Driver>,
        device: &str,
        lines: TrialLines,
    ) -> Result<Self> {
        let invalid = |message: String| Err(ErrorCode::InvalidArgument.error(message));
        if driver.changes.read.is_none() {
            return invalid(format!("the {} driver makes no changes", driver.os));
        }
        for (lines, flag) in [(&lines.change, "--line"), (&lines.refused, "--refused-line")] {
            if lines.is_empty() {
                return invalid(format!(
                    "the {} driver has no `[qualify]` lines; pass {flag}",
                    driver.os
                ));
            }
            let text = lines.join("\n");
            if gate.redact(&driver.secrets, &text) != text {
                return invalid(format!("{flag} holds a secret, which a recording could not keep"));
            }
        }
        let recorder = Arc::new(Recorder::default());
        let rig = Rig::new(gate, driver, recorder.clone(), device, lines);
        rig.judge().await?;
        Ok(Self { rig, recorder })
    }

    /// Walks the driver's reads and then, if they work, its changes. `file` gets the recording.
    pub async fn run(
        self,
        watching: &Watching,
        file: &Path,
        findings: &mut Findings,
    ) -> Result<()> {
        let Self { rig, recorder } = self;
        let described = Described::installed(rig.driver.clone());
        let mut device = Device::live(rig.gate().clone(), &rig.device).await?;
        walk(&described, &mut device, None, findings).await;
        let mut recording = device.recording(&described, None);
        // It has the passwords, fetched if need be, that must be kept out of the recording.
        let mut connection = device.connection.clone();
        drop(device);
        // A file that cannot be written should show before anything is changed.
        recording.save(file)?;
        if findings.has_errors() {
            findings.add(Status::Error, "change", "not tried, since reading does not work");
            return Ok(());
        }

        connection.init_exec_commands =
            rig.gate().device(&rig.caller, &rig.device)?.cli()?.init_exec_commands;
        let locks = rig.gate().lock(&rig.caller, &[&rig.device]).await?;
        Steps::run(&rig, watching, findings).await;
        drop(locks);
        rig.close().await;
        let redact = |text: &str| rig.gate().redact(&rig.driver.secrets, text).into_owned();
        let redact_all = |lines: &Vec<String>| lines.iter().map(|line| redact(line)).collect();
        let logs = recorder.logs();
        recording.changes = Some(Changes {
            lines: rig.lines.clone(),
            set_up: connection.init_exec_commands.as_ref().map(redact_all),
            sessions: logs.iter().map(|log| transcribe(&log.lock(), &connection, redact)).collect(),
        });
        recording.save(file)
    }
}

/// Takes a driver through the changes of a recording, if that has any.
pub async fn replay_changes(
    described: Described,
    recording: Recording,
    findings: &mut Findings,
) -> Result<()> {
    let Some(Changes { lines, set_up, sessions }) = recording.changes else { return Ok(()) };
    let driver = described.with_every_step();
    let scratch = tempfile::tempdir().map_err(at(&std::env::temp_dir()))?;
    let gate = scratch_gate(scratch.path(), &driver, &lines)?;
    let endpoint = Endpoint { label: RECORDED.to_owned(), ..Endpoint::new("", 0) };
    let mut connection = recording.login.connection(endpoint);
    connection.init_exec_commands = set_up;
    let player = Arc::new(Player::new(sessions, connection, &driver));
    let rig = Rig::new(gate, driver, player.clone(), RECORDED, lines);

    // Left alone, the engine would go on trying to reach a recording that has hung up.
    let departure = async {
        while player.departure().is_none() {
            tokio::time::sleep(DEPARTURE_CHECK).await;
        }
    };
    let watching =
        Watching { patience: None, stop: CancellationToken::new(), tell: Box::new(|_| ()) };
    tokio::select! {
        () = Steps::run(&rig, &watching, findings) => {}
        () = departure => {}
    }
    if let Some(departure) = player.departure() {
        let detail = format!("{departure}; if that is intended, record again");
        findings.add(Status::Error, "replay", detail);
    }
    Ok(())
}

/// A replay has a state of its own, so that it leaves no checkpoint or audit record among real ones.
fn scratch_gate(folder: &Path, driver: &Driver, lines: &TrialLines) -> Result<Arc<Gate>> {
    // Nothing dials this address, since every terminal comes from the recording.
    let cli = json!({"protocol": "ssh", "ip": "recording.invalid"});
    let testbed = json!({"devices": {RECORDED: {"os": driver.os, "connections": {"cli": cli}}}});
    let path = folder.join("testbed.json");
    std::fs::write(&path, testbed.to_string()).map_err(at(&path))?;
    let named = lines.change.iter().chain(&lines.refused).map(|line| line.trim());
    let allowed: Vec<_> = ["*"].into_iter().chain(named).collect();
    let policy = json!({"cli_policy": {"allowed_config": allowed}});
    let (state, environment) = (StateDir::open(folder)?, Environment::default());
    Gate::open(netsluice_gate::Settings {
        backend: Backend::local(&state, &folder.join("database"), &folder.join("audit"))?,
        inventory: Some(Watched::new(TestbedFile::new(path), environment.clone())),
        policy: Policy::from_yaml(&policy.to_string())?,
        max_per_minute: Some(0),
        state,
        environment,
    })
}
