//! Making a plan: a change that is judged and previewed now, and applied later if nothing has moved.

use std::sync::Arc;

use futures::future::join_all;
use netsluice_api::{Error, ErrorCode, Result};
use netsluice_gate::Caller;
use netsluice_os::clock;
use netsluice_policy::Rollback;
use netsluice_store::random_id;
use serde::Serialize;
use serde_json::json;

use crate::blast_radius::check_count;
use crate::engine::{Admitted, Intent, about, names};
use crate::journal::{Record, State};
use crate::plan::{Job, Plan, Planned, Progress};
use crate::{DiffSource, Engine, Facts, Order, Snapshot};

/// Far above any `changes.max_devices`; it only bounds the work of finding out.
const MAX_NAMES: usize = 10_000;

/// A new plan, as its maker is shown it.
#[derive(Serialize)]
pub struct PlanPreview {
    pub plan_id: String,
    verdict: Verdict,
    devices: Vec<DevicePreview>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Allowed,
    NeedsApproval,
}

#[derive(Serialize)]
struct DevicePreview {
    device: String,
    guarantee: Rollback,
    diff: String,
    #[serde(flatten)]
    facts: Facts,
}

impl Admitted {
    pub(super) fn planned(&self, before: &Snapshot, guarantee: Rollback, diff: String) -> Planned {
        Planned {
            handle: self.handle.clone(),
            name: self.journal.name.clone(),
            address: self.journal.address.clone(),
            before: before.fingerprint.clone(),
            guarantee,
            request: self.target.describe(),
            is_predicted: self.target.facts().diff_source == Some(DiffSource::Predicted),
            diff,
        }
    }
}

impl Engine {
    /// Judges and previews an order for each device, and stores it as a plan.
    pub async fn plan(
        self: &Arc<Self>,
        caller: &Arc<Caller>,
        devices: Vec<String>,
        order: Order,
    ) -> Result<PlanPreview> {
        if devices.is_empty() {
            return Err(ErrorCode::InvalidArgument.error("a plan needs at least one device"));
        }
        check_count(&self.gate, caller, devices.len(), MAX_NAMES)?;
        self.check_size(caller, &devices)?;
        self.spawn(caller, move |engine, caller| async move {
            engine.make_plan(&caller, &devices, order).await
        })
        .await
    }

    async fn make_plan(
        &self,
        caller: &Arc<Caller>,
        devices: &[String],
        order: Order,
    ) -> Result<PlanPreview> {
        let mut all = self.admit_all(caller, devices, &order, Intent::Plan).await?;
        for admitted in &all {
            order.checks.validate(&*self.reader, caller, &[&admitted.pass]).await?;
        }
        let _locks = self.lock(caller, names(&all)).await?;
        let previews =
            join_all(all.iter_mut().map(|admitted| self.preview(admitted, &order))).await;
        let planned: Vec<Planned> = previews.into_iter().collect::<Result<_>>()?;

        let shown = |(planned, admitted): (&Planned, &Admitted)| {
            let Facts { warnings, diff_source, .. } = admitted.target.facts();
            let facts = Facts { warnings, diff_source, ..Facts::default() };
            DevicePreview {
                device: planned.name.clone(),
                guarantee: planned.guarantee,
                diff: planned.diff.clone(),
                facts,
            }
        };
        let devices = planned.iter().zip(&all).map(shown).collect();
        let needs_approval = all.iter().any(Admitted::needs_approval);
        let plan_id = self.store_plan(caller, Job::Change(order), planned, needs_approval).await?;
        let verdict = if needs_approval { Verdict::NeedsApproval } else { Verdict::Allowed };
        Ok(PlanPreview { plan_id, verdict, devices })
    }

    pub(super) async fn preview(&self, admitted: &mut Admitted, order: &Order) -> Result<Planned> {
        let planned = async {
            let opening = self.open(admitted, None).await?;
            let diff = match admitted.target.previews_on_device() {
                true => preview_on_device(admitted, order, &opening.before).await?,
                false => admitted.target.preview(&opening.before).await?,
            };
            Ok(admitted.planned(&opening.before, opening.guarantee, diff))
        };
        let planned = planned.await;
        admitted.target.close().await;
        planned.map_err(|error| about(admitted.name(), error))
    }

    /// The failure of a direct write that has become a plan for a person to approve.
    pub(super) async fn await_approval(
        &self,
        caller: &Caller,
        job: Job,
        planned: Planned,
    ) -> Error {
        let (guarantee, diff) = (json!(planned.guarantee), planned.diff.clone());
        match self.store_plan(caller, job, vec![planned], true).await {
            Ok(id) => self
                .unapproved(caller, &id)
                .with_detail("guarantee", guarantee)
                .with_detail("diff", diff),
            Err(error) => error,
        }
    }

    pub(super) fn unapproved(&self, caller: &Caller, id: &str) -> Error {
        let error = ErrorCode::ApprovalRequired
            .error(format!("nothing was changed: the plan {id} needs a person's approval"))
            .with_hint(format!(
                "Ask a person to run `netsluice approve {id}`, then apply that plan."
            ));
        self.gate.refuse(caller, None, &format!("plan {id}"), error.with_detail("plan_id", id))
    }

    async fn store_plan(
        &self,
        caller: &Caller,
        job: Job,
        devices: Vec<Planned>,
        needs_approval: bool,
    ) -> Result<String> {
        let (id, time) = (format!("plan-{}", random_id()), clock::now_text());
        let plan = Plan {
            time,
            job,
            devices,
            needs_approval,
            saves: false,
            approved: None,
            progress: Progress::Waiting,
        };
        Plan::namespace(&self.gate.store, caller.owner()).put(&id, &plan).await?;
        Ok(id)
    }
}

/// The preview is in the journal while it has edits in a candidate, so that recovery can discard them.
async fn preview_on_device(
    admitted: &mut Admitted,
    order: &Order,
    before: &Snapshot,
) -> Result<String> {
    let record = admitted.record(order, before).await?;
    let record =
        Record { is_preview: true, rollback_point: false, device_checkpoint: None, ..record };
    let Admitted { journal, target, id, .. } = admitted;
    journal.begin(record, order, before).await?;
    let diff = target.preview(before).await;
    match target.revert(false).await {
        Ok(()) => journal.erase(id).await?,
        Err(_) => journal.amend(id, |record| record.state = State::Unknown).await?,
    }
    diff
}
