//! Running the commands of checks on a device's command line, whatever protocol made the change.

use async_trait::async_trait;
use netsluice_api::{ErrorCode, Result};
use netsluice_changes::{CheckReader, Output as Printed};
use netsluice_gate::{Pinned, Protocol};
use netsluice_policy::Class;

use crate::{Cli, Output, ReadOptions};

#[async_trait]
impl CheckReader for Cli {
    async fn judge(&self, device: &Pinned, command: &str) -> Result<()> {
        let device = device.over(Protocol::Cli).await?;
        device.entry()?.cli()?;
        let driver = self.driver_of(&device).await?;
        let judged = self.gate.policy().judge_command(&driver.commands, &device.subject(), command);
        match judged.map_err(|error| device.refuse(command, error))?.class {
            Class::Action => {
                Err(ErrorCode::CommandDenied.error("the command of a check must only read"))
            }
            _ => Ok(()),
        }
    }

    async fn read(&self, device: &Pinned, command: &str, parse: bool) -> Result<Printed> {
        let (device, options) =
            (device.over(Protocol::Cli).await?, ReadOptions { parse, ..ReadOptions::TEXT });
        let driver = self.driver_of(&device).await?;
        Ok(match self.read_pinned(&device, driver, command, options).await?.output {
            Output::Text(text) => Printed::Text(text),
            Output::Parsed { json, .. } => Printed::Parsed(json),
        })
    }
}
