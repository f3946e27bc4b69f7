//! Devices in memory that fail where they are told to, and an engine that writes to them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use netsluice_api::manifest::Grant;
use netsluice_api::{ErrorCode, Result};
use netsluice_changes::{
    ApplyError, CheckReader, Engine, Failure, Opening, Order, Output, Report, Snapshot, Target,
    Write, Writer,
};
use netsluice_gate::{
    Caller, ChangePass, Gate, Origin, Peer, Pinned, Protocol, Purpose, Rights, Settings,
};
use netsluice_inventory::{Environment, TestbedFile, Watched};
use netsluice_policy::{Changes, Policy, Rollback};
use netsluice_store::{Backend, StateDir, Store};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::memory::{Life, Memory};

pub type Config = BTreeSet<String>;

pub const OLD: [&str; 1] = ["name r1"];
pub const LINES: [&str; 2] = ["first line", "second line"];
pub const NAMES: [&str; 3] = ["r1", "r2", "r3"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The device refuses the step. Of a change, it has taken the first line.
    Refused,
    /// The connection drops before the step arrives.
    LostBefore,
    /// The device does the step, and its answer is lost.
    LostAfter,
    /// The device does the step, and then cannot be reached for this long.
    Outage(Duration),
}

pub struct Device {
    pub guarantee: Rollback,
    pub running: Config,
    /// When the timer fires, and what it then goes back to.
    pub timer: Option<(Instant, Config)>,
    pub is_locked: bool,
    /// The name of each step that the engine has asked for.
    pub steps: Vec<&'static str>,
    /// Each with the index of the step that it strikes.
    pub faults: Vec<(usize, Fault)>,
    down_until: Instant,
    life: Life,
}

impl Device {
    pub fn let_timer_fire(&mut self) {
        if let Some((_, old)) = self.timer.take_if(|(end, _)| *end <= Instant::now()) {
            self.running = old;
        }
    }

    fn next_fault(&self) -> Option<Fault> {
        self.faults.iter().find(|(index, _)| *index == self.steps.len()).map(|(_, fault)| *fault)
    }

    fn step<T>(&mut self, name: &'static str, effect: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let fault = self.next_fault();
        self.steps.push(name);
        self.let_timer_fire();
        let lost = ErrorCode::DeviceUnreachable.error("the connection dropped");
        match fault {
            _ if Instant::now() < self.down_until || !self.life.spend() => Err(lost),
            None => Ok(effect(self)),
            Some(Fault::Refused) => Err(ErrorCode::CommandRejected.error("refused")),
            Some(Fault::LostBefore) => Err(lost),
            Some(fault) => {
                effect(self);
                if let Fault::Outage(length) = fault {
                    self.down_until = Instant::now() + length;
                }
                Err(lost)
            }
        }
    }

    fn snapshot(&mut self) -> Snapshot {
        let text: String = self.running.iter().map(|line| format!("{line}\n")).collect();
        Snapshot::new(text.clone().into_bytes(), text.as_bytes(), text.clone())
    }
}

pub fn config<'a>(lines: impl IntoIterator<Item = &'a str>) -> Config {
    lines.into_iter().map(str::to_owned).collect()
}

struct FakeWriter {
    gate: Arc<Gate>,
    devices: Vec<Arc<Mutex<Device>>>,
}

#[async_trait]
impl Writer for FakeWriter {
    async fn prepare(
        &self,
        caller: &Arc<Caller>,
        device: &str,
        _: &Value,
        purpose: Purpose,
    ) -> Result<Box<dyn Write>> {
        let peer = Peer::device(self.gate.device(caller, device)?);
        let pinned = self.gate.pin(caller, peer, Protocol::Cli, purpose).await?;
        let place = NAMES.iter().position(|name| *name == device).unwrap();
        Ok(Box::new(FakeTarget { pinned, device: self.devices[place].clone() }))
    }
}

#[derive(Clone)]
struct FakeTarget {
    pinned: Pinned,
    device: Arc<Mutex<Device>>,
}

impl Write for FakeTarget {
    fn device(&self) -> &Pinned {
        &self.pinned
    }

    fn grant(&self) -> Grant {
        Grant::Configure
    }

    fn target(&self, _: ChangePass, _: &str) -> Box<dyn Target> {
        Box::new(self.clone())
    }
}

#[async_trait]
impl Target for FakeTarget {
    fn describe(&self) -> Vec<String> {
        LINES.map(str::to_owned).into()
    }

    fn judge(&self) -> Result<Changes> {
        Ok(self.pinned.terms())
    }

    async fn open(&mut self) -> Result<Opening> {
        self.device.lock().step("open", |device| {
            device.is_locked = true;
            Opening { before: device.snapshot(), guarantee: device.guarantee, advice: None }
        })
    }

    async fn preview(&mut self, _: &Snapshot) -> Result<String> {
        self.device.lock().step("preview", |_| String::new())
    }

    async fn stage(&mut self) -> Result<()> {
        self.device.lock().step("stage", |_| ())
    }

    async fn arm(&mut self, timer: Duration) -> Result<bool> {
        self.device.lock().step("arm", |device| {
            device.timer = Some((Instant::now() + timer, device.running.clone()));
            true
        })
    }

    async fn apply(&mut self, _: Option<Duration>) -> Result<(), ApplyError> {
        let mut device = self.device.lock();
        if device.next_fault() == Some(Fault::Refused) {
            device.running.insert(LINES[0].to_owned());
        }
        Ok(device.step("apply", |device| device.running.extend(config(LINES)))?)
    }

    async fn read(&mut self) -> Result<Snapshot> {
        self.device.lock().step("read", Device::snapshot)
    }

    async fn confirm(&mut self) -> Result<()> {
        self.device.lock().step("confirm", |device| device.timer = None)
    }

    async fn revert(&mut self, timer_may_run: bool) -> Result<()> {
        self.device.lock().step("revert", |device| {
            if let Some((_, old)) = device.timer.take_if(|_| timer_may_run) {
                device.running = old;
            }
        })
    }

    async fn restore(&mut self, wanted: &Snapshot, _: &Snapshot) -> Result<()> {
        self.device.lock().step("restore", |device| device.running = config(wanted.shown.lines()))
    }

    async fn close(&mut self) {
        self.device.lock().is_locked = false;
    }
}

struct NoChecks;

#[async_trait]
impl CheckReader for NoChecks {
    async fn judge(&self, _: &Pinned, _: &str) -> Result<()> {
        Err(ErrorCode::Unsupported.error("this device has no commands"))
    }

    async fn read(&self, _: &Pinned, _: &str, _: bool) -> Result<Output> {
        Err(ErrorCode::Unsupported.error("this device has no commands"))
    }
}

pub struct Lab {
    pub devices: Vec<Arc<Mutex<Device>>>,
    pub engine: Arc<Engine>,
    pub memory: Memory,
    folder: tempfile::TempDir,
}

impl Lab {
    /// With a device for each guarantee.
    pub fn new(guarantees: &[Rollback]) -> Self {
        let (folder, memory) = (tempfile::tempdir().unwrap(), Memory::default());
        let entry = |(name, port): (&str, u16)| {
            (
                name.to_owned(),
                json!({"os": "fake", "connections": {"cli": {"ip": "127.0.0.1", "port": port}}}),
            )
        };
        let testbed = json!({"devices": Value::from_iter(NAMES.into_iter().zip(1..).map(entry))});
        std::fs::write(folder.path().join("testbed.yaml"), testbed.to_string()).unwrap();
        let device = |&guarantee| Device {
            guarantee,
            running: config(OLD),
            timer: None,
            is_locked: false,
            steps: Vec::new(),
            faults: Vec::new(),
            down_until: Instant::now(),
            life: memory.life.clone(),
        };
        let devices: Vec<_> = guarantees.iter().map(|it| Arc::new(device(it).into())).collect();
        Self { engine: start(folder.path(), &memory, &devices), devices, memory, folder }
    }

    /// Ends the process, and starts another on what that has stored.
    pub async fn restart(&mut self) {
        self.engine.shut_down().await;
        self.memory.life.renew();
        self.engine = start(self.folder.path(), &self.memory, &self.devices);
        tokio::time::sleep(Duration::from_secs(1)).await;
        self.engine.report_unsettled().await.into_iter().for_each(|it| self.engine.recover(it));
    }

    pub async fn change(&self) -> Result<Report, Failure> {
        self.engine.write(&caller(), "r1", Order::new("fake", json!(LINES))).await
    }

    pub async fn roll_back(&self) -> Result<Report, Failure> {
        self.engine.roll_back(&caller(), "r1", None).await
    }
}

fn start(folder: &Path, memory: &Memory, devices: &[Arc<Mutex<Device>>]) -> Arc<Engine> {
    let state = StateDir::open(&folder.join("state")).unwrap();
    let local =
        Backend::local(&state, &folder.join("unused"), &folder.join("audit.jsonl")).unwrap();
    let testbed = TestbedFile::new(folder.join("testbed.yaml"));
    let gate = Gate::open(Settings {
        backend: Backend { store: Store::new(memory.clone()), ..local },
        state,
        environment: Environment::default(),
        inventory: Some(Watched::new(testbed, Environment::default())),
        policy: Policy::from_yaml("cli_policy: {allowed_config: ['*']}").unwrap(),
        max_per_minute: None,
    });
    let writer = FakeWriter { gate: gate.unwrap(), devices: devices.to_vec() };
    Engine::new(writer.gate.clone(), Arc::new(NoChecks), [("fake", Arc::new(writer) as _)])
}

pub fn caller() -> Arc<Caller> {
    let rights = Rights { grants: [Grant::Plan, Grant::Configure].into(), devices: None };
    Arc::new(Caller::new(Origin::local(), "tests", "change", rights))
}
