//! Runs drivers and parsers for the broker. Neither is given any access to the host.

use std::sync::Arc;

use async_trait::async_trait;
use netsluice_api::manifest::Parser;
use netsluice_api::{ErrorCode, Result};
use netsluice_broker::{Answer, Driver, Engine, FollowUp, Platforms, Question};
use tokio::sync::{OnceCell, Semaphore};

use super::{Plugin, Plugins};
use crate::bindings::guest::parse_output as wit;
use crate::sandbox::{Instance, Limits, Mount, Sandbox, Setup, apart, call_export};

/// A drop-in parser is asked after the bundled ones that follow Genie's schemas.
const FIRST_DROP_IN_RANK: u32 = Parser::NATIVE_RANK - 5;
const DRIVER_LIMITS: (Option<u32>, Option<u32>) = (Some(64), Some(2));

pub(crate) struct DriverEntry {
    pub plugin: Arc<Plugin>,
    described: OnceCell<Result<Arc<Driver>>>,
}

impl DriverEntry {
    pub fn new(plugin: Arc<Plugin>) -> Self {
        Self { plugin, described: OnceCell::new() }
    }

    async fn describe(&self, sandbox: &Sandbox, os: &str) -> Result<Arc<Driver>> {
        let setup = Setup {
            limits: Limits::asked(DRIVER_LIMITS.0, DRIVER_LIMITS.1),
            mounts: Vec::new(),
            access: None,
        };
        let mut instance = sandbox.instantiate(&self.plugin, setup).await?;
        let profile = call_export!(instance, describe_driver.call_profile(os))?;
        let missing = || {
            ErrorCode::PluginFailed.error(format!("{} has no profile for {os}", self.plugin.name()))
        };
        Driver::from_profile(os, &profile.ok_or_else(missing)?).map(Arc::new)
    }
}

pub(crate) struct ParserEntry {
    plugin: Arc<Plugin>,
    manifest: Parser,
    /// Parsing never waits for a device, so more instances than processors would only take memory.
    slots: Semaphore,
    warm: parking_lot::Mutex<Vec<Instance>>,
}

impl ParserEntry {
    pub fn new(plugin: Arc<Plugin>, mut manifest: Parser) -> Self {
        if !plugin.is_bundled() {
            manifest.rank = manifest.rank.max(FIRST_DROP_IN_RANK);
        }
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        let slots =
            Semaphore::new(if manifest.keep_warm { processors.min(4) } else { processors * 4 });
        Self { plugin, manifest, slots, warm: parking_lot::Mutex::default() }
    }

    pub fn rank(&self) -> u32 {
        self.manifest.rank
    }
}

#[derive(Clone)]
struct SandboxedEngine {
    entry: Arc<ParserEntry>,
    sandbox: Arc<Sandbox>,
    mounts: Vec<Mount>,
}

impl SandboxedEngine {
    async fn instance(&self) -> Result<Instance> {
        let warm = self.entry.warm.lock().pop();
        if let Some(instance) = warm {
            return Ok(instance);
        }
        let limits = Limits::asked(self.entry.manifest.memory_mib, self.entry.manifest.cpu_sec);
        self.sandbox
            .instantiate(
                &self.entry.plugin,
                Setup { limits, mounts: self.mounts.clone(), access: None },
            )
            .await
    }

    /// Only for an instance whose call returned: one that trapped cannot be entered again.
    fn release(&self, instance: Instance) {
        if self.entry.manifest.keep_warm && instance.is_lean() {
            self.entry.warm.lock().push(instance);
        }
    }
}

#[async_trait]
impl Engine for SandboxedEngine {
    fn name(&self) -> &str {
        &self.entry.manifest.engine
    }

    fn rank(&self) -> u32 {
        self.entry.rank()
    }

    async fn knows(&self, question: &Question) -> Result<bool> {
        let (engine, question) = (self.clone(), to_wit(question));
        apart(async move {
            let _slot = engine.entry.slots.acquire().await;
            let mut instance = engine.instance().await?;
            let knows = call_export!(instance, parse_output.call_knows(&question))?;
            engine.release(instance);
            Ok(knows)
        })
        .await
    }

    async fn parse(
        &self,
        question: &Question,
        output: Arc<String>,
        follow_ups: &[FollowUp],
    ) -> Result<Answer> {
        let (engine, question) = (self.clone(), to_wit(question));
        let follow_up = |it: &FollowUp| wit::FollowUp {
            command: it.command.clone(),
            output: it.output.clone(),
        };
        let follow_ups: Vec<_> = follow_ups.iter().map(follow_up).collect();
        apart(async move {
            let _slot = engine.entry.slots.acquire().await;
            let mut instance = engine.instance().await?;
            let answer =
                call_export!(instance, parse_output.call_parse(&question, &output, &follow_ups))?;
            engine.release(instance);
            Ok(match answer {
                wit::Answer::Parsed(json) => Answer::Parsed(json),
                wit::Answer::Declined(reason) => Answer::Declined(reason),
                wit::Answer::Needs(command) => Answer::Needs(command),
            })
        })
        .await
    }
}

fn to_wit(question: &Question) -> wit::Question {
    let Question { os, platform, model, command } = question.clone();
    wit::Question { os, platform, model, command }
}

#[async_trait]
impl Platforms for Plugins {
    async fn driver(&self, os: &str) -> Result<Arc<Driver>> {
        let registry = self.registry();
        let entry = registry.drivers.get(os).ok_or_else(|| {
            let known: Vec<_> = registry.drivers.keys().map(String::as_str).collect();
            ErrorCode::Unsupported
                .error(format!("no driver serves the os `{os}`; there are: {}", known.join(", ")))
        })?;
        entry.described.get_or_init(|| entry.describe(&self.sandbox, os)).await.clone()
    }

    fn engines(&self, os: &str) -> Vec<Box<dyn Engine>> {
        let serves = |entry: &&Arc<ParserEntry>| {
            entry.manifest.os.is_empty() || entry.manifest.os.iter().any(|it| it == os)
        };
        let engine = |entry: &Arc<ParserEntry>| {
            let mounts = self.mounts_for(&entry.plugin, &entry.manifest.mounts);
            Box::new(SandboxedEngine {
                entry: entry.clone(),
                sandbox: self.sandbox.clone(),
                mounts,
            }) as Box<dyn Engine>
        };
        self.registry().parsers.iter().filter(serves).map(engine).collect()
    }
}
