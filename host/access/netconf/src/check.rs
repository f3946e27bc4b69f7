//! Judging writes without touching the device.

use std::sync::Arc;

use netsluice_api::manifest::Grant;
use netsluice_api::{ErrorCode, Result};
use netsluice_gate::{Caller, Pinned, Purpose};
use netsluice_policy::Policy;
use netsluice_redact::Placeholder;
use netsluice_yang::Catalog;
use netsluice_yang_data::{Edit, EditRequest, SetRules};

use crate::write::secrets::fill;
use crate::{Netconf, Session};

/// A write that the policy allows and the schema accepts.
pub struct Checked {
    /// Masked if it is a secret.
    pub value: String,
    /// Restrictions of the type that only the device can check.
    pub unchecked: Vec<String>,
}

/// Refuses a policy with a path that cannot be understood.
pub fn check_policy(policy: &Policy) -> Result<()> {
    policy.set_policies().try_for_each(|paths| SetRules::new(paths).map(drop))?;
    policy.secrets().try_for_each(|(_, secret)| SetRules::new(&secret.allowed_paths()).map(drop))
}

impl Netconf {
    /// Checks policy, path and type. It counts against the rate limit as the write would.
    pub async fn check(
        &self,
        caller: &Arc<Caller>,
        session: &Session,
        request: &EditRequest,
    ) -> Result<Checked> {
        let device = self.pin(caller, session, Purpose::Change).await?;
        device.enter(Grant::NetconfWrite)?;
        let schema = self.schema_for_edits(&device, session, std::slice::from_ref(request)).await?;
        let refuse = |error| device.refuse(&caller.mask(&request.path), error);
        let (filled, secret) = fill(&device, schema.catalog(), request).map_err(refuse)?;
        let edit = judge(&device, schema.catalog(), &filled).map_err(refuse)?;
        let value = match secret {
            Some(_) => request.value.clone(),
            None => edit.masked(&|secret| self.gate.redactor.token(secret)).value,
        };
        Ok(Checked { value, unchecked: edit.to_tree()?.1 })
    }

    /// The policy's forbidding and bounding rules that name nothing on this device.
    pub async fn idle_rules(&self, caller: &Arc<Caller>, session: &Session) -> Result<Vec<String>> {
        let Some(schema) = session.known_schema().filter(|schema| !schema.catalog().is_empty())
        else {
            return Ok(Vec::new());
        };
        let rules = rules(&self.pin(caller, session, Purpose::Read).await?)?;
        let mut idle: Vec<_> = rules
            .iter()
            .flat_map(|rules| rules.idle_rules(schema.catalog()))
            .map(str::to_owned)
            .collect();
        idle.sort_unstable();
        idle.dedup();
        Ok(idle)
    }
}

/// The rules of every testbed entry that the device may be. All of them apply.
pub(crate) fn rules(device: &Pinned) -> Result<Vec<SetRules>> {
    let policy = device.gate().policy();
    device.subjects().map(|subject| SetRules::new(&policy.set_policy(&subject))).collect()
}

pub(crate) fn judge<'a>(
    device: &Pinned,
    catalog: &'a Catalog,
    request: &EditRequest,
) -> Result<Edit<'a>> {
    let resolved = Edit::resolve(catalog, request);
    resolved.iter().flat_map(Edit::secrets).for_each(|secret| device.caller().withhold(secret));
    for rules in rules(device)? {
        rules.admit(catalog, request)?;
    }
    if let Some(found) = Placeholder::find(&request.value).or(Placeholder::find(&request.path)) {
        let error = ErrorCode::SetRejected.error(format!("the write holds {found}"));
        return Err(error.with_hint(found.hint()));
    }
    resolved
}
