//! A direct write: one order on one device, with no plan.

use std::collections::HashMap;
use std::slice;
use std::sync::Arc;
use std::time::Instant;

use netsluice_api::Result;
use netsluice_gate::{Caller, subject};
use serde::Serialize;

use super::preview::Previewed;
use super::rollout::Rollout;
use super::watch::Kind;
use crate::blast_radius::check_count;
use crate::engine::Intent;
use crate::plan::Job;
use crate::{Engine, Failure, Order, Report};

/// An order that the policy allows.
#[derive(Serialize)]
pub struct Judgement {
    device: String,
    request: Vec<String>,
    needs_approval: bool,
}

impl Engine {
    /// Makes one change on one device or, if it needs approval, fails with a plan for it.
    pub async fn write(
        self: &Arc<Self>,
        caller: &Arc<Caller>,
        device: &str,
        order: Order,
    ) -> Result<Report, Failure> {
        let (device, arrived) = (device.to_owned(), Instant::now());
        self.spawn(caller, move |engine, caller| async move {
            let order = Arc::new(order);
            let mut admitted =
                engine.admit(&caller, &device, order.clone(), Intent::Change).await?;
            let _locks = engine.claim(&caller, slice::from_ref(&admitted)).await?;
            if admitted.needs_approval() {
                let Previewed { planned, .. } = engine.preview(&mut admitted).await?;
                let job = Job::Change(Arc::unwrap_or_clone(order));
                return Err(engine.await_approval(&caller, job, vec![planned]).await.into());
            }
            if let Some(first) = engine.repeats.recall(&caller, admitted.name(), &order, arrived) {
                return first;
            }
            let safeguards = order.checks.clone().into();
            let rollout = Rollout::new(&engine, &caller, &safeguards, Kind::Direct);
            let result = rollout.run_alone(&mut admitted).await;
            engine.repeats.remember(&caller, admitted.name(), &order, &result);
            result
        })
        .await
    }

    /// Asks the policy about an order, without sending anything of it.
    pub async fn judge(
        &self,
        caller: &Arc<Caller>,
        device: &str,
        order: &Order,
    ) -> Result<Judgement> {
        let admitted = self.admit(caller, device, order.clone().into(), Intent::Plan).await?;
        Ok(Judgement {
            device: admitted.name().to_owned(),
            request: admitted.target.describe(),
            needs_approval: admitted.needs_approval(),
        })
    }

    /// Refuses a set of testbed devices that is too large for one change, before any is touched.
    pub fn check_size(&self, caller: &Caller, names: &[String]) -> Result<()> {
        let (policy, inventory) = (self.gate.policy(), self.gate.inventory()?);
        let known = names.iter().filter_map(|name| inventory.find(name).ok());
        let limits: HashMap<_, _> = known
            .filter(|device| caller.may_use(&device.name))
            .map(|device| {
                let os = self.gate.known_os(&device).unwrap_or_default();
                (device.name.clone(), policy.changes(&subject(&device, &os)).max_devices)
            })
            .collect();
        check_count(
            &self.gate,
            caller,
            limits.len(),
            limits.values().copied().min().unwrap_or(usize::MAX),
        )
    }
}
