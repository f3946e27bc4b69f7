use netsluice_access_cli::write;
use netsluice_access_netconf::Writes;
use netsluice_api::ErrorCode;
use netsluice_api::manifest::Grant;
use netsluice_changes::{Check, Checks, Order};
use serde_json::{Value, json};

use super::{Access, Reply};
use crate::bindings::wit::changes::{self as wit, Host};
use crate::guest::Guest;

impl Host for Guest {
    async fn configure(
        &mut self,
        device: String,
        lines: Vec<String>,
        rollback_point: bool,
    ) -> Reply<String> {
        self.serve(async move |access| {
            access.require(Grant::Configure)?;
            let order = Order { rollback_point, ..write::lines(&lines) };
            Ok(text(access.runtime.changes.write(&access.caller, &device, order).await?))
        })
        .await
    }

    async fn roll_back(&mut self, device: String, checkpoint: Option<String>) -> Reply<String> {
        self.serve(async move |Access { runtime, caller, .. }| {
            Ok(text(runtime.changes.roll_back(&caller, &device, checkpoint.as_deref()).await?))
        })
        .await
    }

    async fn execute(
        &mut self,
        device: String,
        commands: Vec<String>,
        dry_run: bool,
    ) -> Reply<String> {
        self.serve(async move |Access { runtime, caller, .. }| {
            let order = write::commands(&commands);
            match dry_run {
                true => runtime.changes.judge(&caller, &device, &order).await.map(text),
                false => Ok(text(runtime.changes.write(&caller, &device, order).await?)),
            }
        })
        .await
    }

    async fn save(&mut self, device: String) -> Reply<String> {
        self.serve(async move |Access { runtime, caller, .. }| {
            Ok(text(runtime.changes.write(&caller, &device, write::save()).await?))
        })
        .await
    }

    async fn check_size(&mut self, devices: Vec<String>) -> Reply<()> {
        self.serve(async move |access| {
            access.require(Grant::Configure)?;
            access.runtime.changes.check_size(&access.caller, &devices)
        })
        .await
    }

    async fn plan(&mut self, proposal: wit::Proposal) -> Reply<String> {
        self.serve(async move |access| {
            access.require(Grant::Plan)?;
            let wit::Proposal { devices, request, checks, wait_sec, hold_sec } = proposal;
            let order = match request {
                wit::Request::Lines(lines) => write::lines(&lines),
                wit::Request::YangEdits(edits) => {
                    let invalid = |cause| {
                        ErrorCode::InvalidArgument.error(format!("the edits are not JSON: {cause}"))
                    };
                    let edits: Value = serde_json::from_str(&edits).map_err(invalid)?;
                    Order::new(Writes::NAME, json!({"edits": edits}))
                }
            };
            let check = |wit::Check { command, include, exclude, query }| {
                Check::of_command(command, include, exclude, query)
            };
            let checks =
                Checks { checks: checks.into_iter().map(check).collect(), wait_sec, hold_sec };
            access
                .runtime
                .changes
                .plan(&access.caller, devices, Order { checks, ..order })
                .await
                .map(text)
        })
        .await
    }

    async fn plan_steps(&mut self, _: Vec<wit::Step>, _: String) -> Reply<String> {
        self.serve(async |_| Err(ErrorCode::Unsupported.error("not yet"))).await
    }

    async fn undo(&mut self, _: String) -> Reply<String> {
        self.serve(async |_| Err(ErrorCode::Unsupported.error("not yet"))).await
    }

    async fn apply(&mut self, plan_id: String, save: bool) -> Reply<String> {
        self.serve(async move |Access { runtime, caller, .. }| {
            runtime.changes.apply(&caller, &plan_id, save).await.map(text)
        })
        .await
    }
}

fn text(report: impl serde::Serialize) -> String {
    json!(report).to_string()
}
