//! The change engine, set up for one device and one driver.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use netsluice_access_cli::write::{self, Observer, Writes};
use netsluice_access_cli::{Cli, Driver, Platforms, Settings, Terminals};
use netsluice_api::manifest::Grant;
use netsluice_api::{ErrorCode, Result};
use netsluice_changes::{Check, CheckReader, Engine, Order, Output, Writer, to_object};
use netsluice_gate::{Caller, Gate, Origin, Pinned, Rights};
use netsluice_platform::TrialLines;
use tokio::sync::Notify;

pub(super) struct Rig {
    pub engine: Arc<Engine>,
    pub caller: Arc<Caller>,
    pub driver: Arc<Driver>,
    pub device: String,
    pub lines: TrialLines,
    pub hold: Arc<Hold>,
    cli: Arc<Cli>,
}

impl Rig {
    pub fn new(
        gate: Arc<Gate>,
        driver: Arc<Driver>,
        terminals: Arc<dyn Terminals>,
        device: &str,
        lines: TrialLines,
    ) -> Self {
        // No session is kept, so that a replay logs in just where the recording did.
        let settings = Settings { idle: Duration::ZERO };
        let cli = Cli::new(gate.clone(), Arc::new(OneDriver(driver.clone())), &settings);
        cli.open_through(terminals);
        let (hold, writer) = (Arc::new(Hold::default()), Arc::new(Writes::new(cli.clone())));
        let engine = Engine::new(gate, hold.clone(), [(Writes::NAME, writer as Arc<dyn Writer>)]);
        let grants = BTreeSet::from([Grant::Show, Grant::Plan, Grant::Configure]);
        let caller = Caller::new(Origin::local(), "", "qualify", Rights { grants, devices: None });
        Self {
            engine,
            caller: Arc::new(caller),
            driver,
            device: device.to_owned(),
            lines,
            hold,
            cli,
        }
    }

    pub fn gate(&self) -> &Arc<Gate> {
        &self.cli.gate
    }

    pub fn change(&self) -> Order {
        write::lines(&self.lines.change)
    }

    /// The change, with a check that waits at the [`Hold`].
    pub fn held_change(&self) -> Order {
        let mut order = self.change();
        let (command, include) = ("the timer's expiry".to_owned(), Some(".".to_owned()));
        order.checks.checks.push(Check::of_command(command, include, None, None));
        order
    }

    pub fn failing_change(&self) -> Order {
        write::lines(&[self.lines.change.clone(), self.lines.refused.clone()].concat())
    }

    /// Asks the policy about all the lines.
    pub async fn judge(&self) -> Result<()> {
        let judged = self.engine.judge(&self.caller, &self.device, &self.failing_change()).await?;
        if to_object(judged).get("needs_approval").is_some_and(|needs| needs == true) {
            let message = format!("the policy wants each change of {} approved", self.device);
            return Err(ErrorCode::CommandDenied.error(message));
        }
        Ok(())
    }

    pub async fn observer(&self) -> Result<Observer> {
        Observer::new(&self.cli, &self.caller, &self.device).await
    }

    pub async fn close(&self) {
        self.engine.shut_down().await;
        self.cli.close_all().await;
    }
}

/// Stops a change at its check: after it is verified, and before it is confirmed. The check then fails.
#[derive(Default)]
pub(super) struct Hold {
    pub reached: Notify,
    pub released: Notify,
}

#[async_trait]
impl CheckReader for Hold {
    async fn judge(&self, _: &Pinned, _: &str) -> Result<()> {
        Ok(())
    }

    async fn read(&self, _: &Pinned, _: &str, _: bool) -> Result<Output> {
        self.reached.notify_one();
        self.released.notified().await;
        Err(ErrorCode::ChangeFailed.error("the change was left unconfirmed on purpose"))
    }
}

struct OneDriver(Arc<Driver>);

#[async_trait]
impl Platforms for OneDriver {
    async fn driver(&self, _: &str) -> Result<Arc<Driver>> {
        Ok(self.0.clone())
    }

    fn engines(&self, _: &str) -> Vec<Box<dyn netsluice_access_cli::Engine>> {
        Vec::new()
    }
}
