//! A person's side: reading a plan, and approving exactly that.

use std::fmt::Write;
use std::num::NonZeroU32;

use netsluice_api::{Error, ErrorCode, Result};
use netsluice_gate::Gate;
use netsluice_store::random_id;
use ring::pbkdf2::{self, PBKDF2_HMAC_SHA256};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::journal::{Journal, Record, State};
use crate::plan::{Job, PLANS, Plan, Progress};

const APPROVER: &str = "approver";
const ITERATIONS: NonZeroU32 = NonZeroU32::new(600_000).unwrap();
const SHORTEST_SECRET: usize = 8;

const PREDICTED: &str = "This diff is predicted, not the device's own. If the device removes or replaces \
    anything more, the change is undone.\n";

#[derive(Deserialize, Serialize)]
struct SecretHash {
    iterations: NonZeroU32,
    salt: String,
    hash: [u8; 32],
}

/// A plan as it was when it was read.
pub struct Review {
    pub id: String,
    pub owner: String,
    plan: Plan,
}

/// No tool can reach this.
pub struct Approvals<'a>(pub &'a Gate);

impl Approvals<'_> {
    pub async fn has_secret(&self) -> Result<bool> {
        Ok(self.stored_hash().await?.is_some())
    }

    /// `current` must be the secret that is set, if one is.
    pub async fn set_secret(&self, current: &str, new: &str) -> Result<()> {
        if self.has_secret().await? {
            self.verify(current, "a new approver secret").await?;
        }
        if new.chars().count() < SHORTEST_SECRET {
            return Err(ErrorCode::InvalidArgument
                .error(format!("the secret needs at least {SHORTEST_SECRET} characters")));
        }
        let mut stored =
            SecretHash { iterations: ITERATIONS, salt: random_id() + &random_id(), hash: [0; 32] };
        pbkdf2::derive(
            PBKDF2_HMAC_SHA256,
            ITERATIONS,
            stored.salt.as_bytes(),
            new.as_bytes(),
            &mut stored.hash,
        );
        self.0.audit.append("approver_secret", None, None, json!({}))?;
        Ok(self.0.store.namespace(APPROVER, "").put("secret", &stored).await?)
    }

    /// The plans that wait for approval, oldest first.
    pub async fn waiting(&self) -> Result<Vec<Review>> {
        let mut reviews = self.unapplied().await?;
        reviews.retain(|review| review.plan.needs_approval && !review.plan.is_approved());
        Ok(reviews)
    }

    pub async fn review(&self, id: &str) -> Result<Review> {
        self.unapplied()
            .await?
            .into_iter()
            .find(|review| review.id == id)
            .ok_or_else(|| no_plan(id))
    }

    pub async fn approve(&self, review: &Review, secret: &str) -> Result<()> {
        let (id, digest) = (&review.id, review.plan.digest());
        self.verify(secret, id).await?;
        self.0.audit.append(
            "approval",
            None,
            None,
            json!({"plan_id": id, "digest": digest, "devices": review.devices()}),
        )?;
        self.0.audit.sync().await?;
        Plan::namespace(&self.0.store, &review.owner)
            .update(id, |plan: &mut Option<Plan>| match plan {
                Some(plan) if plan.digest() == digest => {
                    plan.approved = Some(digest.clone());
                    Ok(())
                }
                Some(_) => Err(ErrorCode::StalePlan
                    .error("the plan changed while you were reading it; read it again")),
                None => Err(no_plan(id)),
            })
            .await?
    }

    /// Takes a device as it is, although a change to it was not settled or its journal is damaged.
    /// Returns what was accepted.
    /// The secret is needed if one is set.
    pub async fn accept(&self, device: &str, secret: &str) -> Result<Vec<String>> {
        if self.has_secret().await? {
            self.verify(secret, device).await?;
        }
        let mut accepted = Vec::new();
        for (journal, history) in Journal::all(&self.0.store).await? {
            if journal.name != device {
                continue;
            }
            let Ok(history) = history else {
                journal.set_aside().await?;
                accepted.push("a damaged journal".to_owned());
                continue;
            };
            for Record { id, state, .. } in history.records {
                let is_at_work = match &state {
                    State::Running(process) => self.0.liveness.is_alive(process).await,
                    _ => false,
                };
                if !state.is_settled() && !is_at_work {
                    // A server may have begun to work on it since it was read.
                    let accept = |record: &mut Record| {
                        if record.state == state {
                            (record.state, record.rollback_point) = (State::Applied, false);
                        }
                    };
                    journal.amend(&id, accept).await?;
                    accepted.push(id);
                }
            }
        }
        if accepted.is_empty() {
            return Err(ErrorCode::NotFound.error(format!("{device} has no unfinished change")));
        }
        self.0.audit.append("acceptance", None, Some(device), json!({"change_ids": accepted}))?;
        Ok(accepted)
    }

    async fn unapplied(&self) -> Result<Vec<Review>> {
        let plans = self.0.store.all_sound::<Plan>(PLANS).await?.into_iter();
        let waiting = plans.filter(|object| matches!(object.value.progress, Progress::Waiting));
        Ok(waiting
            .map(|object| Review { id: object.key, owner: object.owner, plan: object.value })
            .collect())
    }

    async fn stored_hash(&self) -> Result<Option<SecretHash>> {
        Ok(self.0.store.namespace(APPROVER, "").get("secret").await?)
    }

    async fn verify(&self, secret: &str, purpose: &str) -> Result<()> {
        let unset = || {
            ErrorCode::AuthFailed
                .error("no approver secret is set; run `netsluice approve --set-secret` first")
        };
        let SecretHash { iterations, salt, hash } = self.stored_hash().await?.ok_or_else(unset)?;
        if pbkdf2::verify(PBKDF2_HMAC_SHA256, iterations, salt.as_bytes(), secret.as_bytes(), &hash)
            .is_ok()
        {
            return Ok(());
        }
        self.0.audit.append(
            "denied",
            None,
            None,
            json!({"line": format!("approve: {purpose}"), "error_code": "AUTH_FAILED"}),
        )?;
        Err(ErrorCode::AuthFailed.error("that is not the approver secret"))
    }
}

impl Review {
    pub fn time(&self) -> &str {
        &self.plan.time
    }

    pub fn devices(&self) -> Vec<&str> {
        self.plan.devices.iter().map(|planned| planned.name.as_str()).collect()
    }

    /// All that an approval covers. Nothing in it can move a terminal's cursor.
    pub fn text(&self) -> String {
        let mut text = format!("Plan {} by {}, made {}\n", self.id, self.owner, self.plan.time);
        for planned in &self.plan.devices {
            let step = planned.step.map(|it| format!("Step {it}: ")).unwrap_or_default();
            let _ = writeln!(
                text,
                "\n{step}{} ({}), guarantee {}",
                planned.name,
                planned.address,
                json!(planned.guarantee)
            );
            text.extend(
                planned
                    .request
                    .iter()
                    .flat_map(|item| item.lines())
                    .map(|line| format!("  > {line}\n")),
            );
            if planned.is_predicted {
                text += PREDICTED;
            }
            text += &planned.diff;
        }
        match &self.plan.job {
            Job::Change(order) => text += &listed("Check", &order.checks.checks),
            Job::Steps { safeguards, impact, .. } => {
                text += &listed("Check", &safeguards.checks.checks);
                text += &listed("Must keep", &safeguards.keep);
                text += &listed("May take DOWN", &safeguards.expect_loss);
                text += &listed("Predicted impact", impact.as_slice());
            }
            Job::Rollback(_) | Job::Undo(_) => {}
        }
        if self.plan.saves {
            text += "\nThe running configuration is then SAVED to startup.";
        }
        text.trim_end().replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
    }
}

fn listed(label: &str, items: &[impl Serialize]) -> String {
    items.iter().map(|item| format!("\n{label}: {}", json!(item))).collect()
}

fn no_plan(id: &str) -> Error {
    ErrorCode::NotFound
        .error(format!("no plan `{id}` is waiting; it may have been applied, or have expired"))
}
