//! Taking back an earlier change, and keeping what other people have done since.

use std::slice;
use std::sync::Arc;

use netsluice_api::manifest::Grant;
use netsluice_api::{ErrorCode, Result};
use netsluice_gate::{Caller, Peer};

use super::retreat::{Reach, Retreat};
use crate::engine::{Admitted, Intent};
use crate::journal::{History, Journal, Record, State};
use crate::plan::{Job, Planned};
use crate::{Engine, Failure, Report};

impl Engine {
    /// Restores a testbed device to a checkpoint of the caller's: by default, that of its newest
    /// change which is still in force.
    pub async fn roll_back(
        self: &Arc<Self>,
        caller: &Arc<Caller>,
        device: &str,
        checkpoint: Option<&str>,
    ) -> Result<Report, Failure> {
        self.gate.require(caller, Grant::Configure)?;
        let journal =
            Journal::of(&self.gate.store, &Peer::device(self.gate.device(caller, device)?));
        // Chosen before waiting for the lock, so that a repeated call does not go back twice.
        let record = choose(&journal.read().await?, caller, &journal.name, checkpoint)?;
        let order = journal.checkpoint(&record).await?.order;
        let reach = if checkpoint.is_some() { Reach::Named } else { Reach::Latest };
        self.spawn(caller, move |engine, caller| async move {
            let mut admitted =
                engine.admit(&caller, &journal.name, order.into(), Intent::Rollback).await?;
            let _locks = engine.claim(&caller, slice::from_ref(&admitted)).await?;
            engine.return_to(&mut admitted, &record.id, reach, None).await
        })
        .await
    }

    /// `approved` is what a person was shown, and what the device must still look like.
    pub(super) async fn return_to(
        self: &Arc<Self>,
        admitted: &mut Admitted,
        id: &str,
        reach: Reach,
        approved: Option<&Planned>,
    ) -> Result<Report, Failure> {
        let result = async {
            let mut retreat = Retreat::work_out(self, admitted, id, reach, approved).await?;
            if retreat.needs_approval() && approved.is_none() {
                let (job, caller) = (Job::Rollback(id.to_owned()), retreat.caller());
                return Err(self.await_approval(caller, job, vec![retreat.planned()]).await.into());
            }
            retreat.begin(None).await?;
            retreat.finish().await
        };
        let result = result.await;
        admitted.target.close().await;
        result
    }
}

pub(super) fn is_point(record: &Record, caller: &Caller) -> bool {
    record.owner == caller.owner()
        && (record.rollback_point || !record.state.is_settled() && !record.is_preview)
}

pub(super) fn choose(
    history: &History,
    caller: &Caller,
    device: &str,
    id: Option<&str>,
) -> Result<Record> {
    let mut own = history.records.iter().filter(|record| record.owner == caller.owner());
    let found = match id {
        Some(id) => own.find(|record| record.id == id),
        // With every change undone, another rollback finds the device already there.
        None => (own.clone().rfind(|record| is_point(record, caller)))
            .or_else(|| own.find(|record| record.state == State::Undone)),
    };
    found.cloned().ok_or_else(|| {
        let which = id.map_or("no rollback snapshot".to_owned(), |id| format!("no checkpoint `{id}`"));
        let hint = "A checkpoint is kept for each change that you make through this server, for the device at that address.";
        ErrorCode::NotFound.error(format!("{device} has {which}")).with_hint(hint)
    })
}
