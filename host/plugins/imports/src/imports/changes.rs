use netsluice_access_cli::write;
use netsluice_api::ErrorCode;
use netsluice_api::manifest::Grant;
use netsluice_changes::Order;
use serde_json::json;

use super::{Access, Reply, steps};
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
        let wit::Proposal { devices, request, checks, wait_sec, hold_sec } = proposal;
        let check = |wit::Check { command, include, exclude, query }| json!({"command": command, "include": include, "exclude": exclude, "query": query});
        let checks: Vec<_> = checks.into_iter().map(check).collect();
        let safeguards = json!({"checks": checks, "wait_sec": wait_sec, "hold_sec": hold_sec, "checks_canary": true});
        let step = wit::Step { devices, work: wit::Work::Request(request) };
        self.plan_steps(vec![step], safeguards.to_string()).await
    }

    async fn plan_steps(&mut self, steps: Vec<wit::Step>, safeguards: String) -> Reply<String> {
        self.serve(async move |access| {
            access.require(Grant::Plan)?;
            let safeguards = serde_json::from_str(&safeguards).map_err(|cause| {
                ErrorCode::InvalidArgument
                    .error(format!("the checks or flows are not valid: {cause}"))
            })?;
            let steps = steps::from_wit(&access, steps)?;
            access.runtime.changes.plan(&access.caller, steps, safeguards).await.map(text)
        })
        .await
    }

    async fn undo(&mut self, plan_id: String) -> Reply<String> {
        self.serve(async move |Access { runtime, caller, .. }| {
            runtime.changes.undo(&caller, &plan_id).await.map(text)
        })
        .await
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
