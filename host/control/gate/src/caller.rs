//! Who is asking, and with what rights.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use netsluice_api::manifest::Grant;
use netsluice_api::{ErrorCode, Result};
use netsluice_store::random_id;
use parking_lot::Mutex;
use secrecy::SecretString;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::DeviceScope;
use crate::locks::Holdings;

/// Receives `done`, `total` and a message.
pub type ProgressSink = Arc<dyn Fn(u64, Option<u64>, &str) + Send + Sync>;

/// The person or program behind a call: a named token, or the local user.
#[derive(Clone, Debug)]
pub struct Identity {
    pub name: String,
    /// `None` is every device.
    pub devices: Option<DeviceScope>,
    pub may_write: bool,
}

impl Identity {
    pub fn local() -> Self {
        Self { name: "local".to_owned(), devices: None, may_write: true }
    }
}

/// What one tool may do, as far as its manifest and the operator agree.
#[derive(Clone, Debug, Default)]
pub struct Rights {
    pub grants: BTreeSet<Grant>,
    /// `None` is every device.
    pub devices: Option<DeviceScope>,
}

/// Where a call comes from.
#[derive(Clone)]
pub struct Origin {
    pub identity: Arc<Identity>,
    /// Stops reads and scripts. A change that has begun runs to its end.
    pub cancel: CancellationToken,
    pub progress: Option<ProgressSink>,
}

impl Origin {
    pub fn local() -> Self {
        Self {
            identity: Arc::new(Identity::local()),
            cancel: CancellationToken::new(),
            progress: None,
        }
    }
}

/// One running call of one tool.
pub struct Caller {
    pub origin: Origin,
    pub id: String,
    pub plugin: String,
    pub tool: String,
    /// The tool that called this one. Its rights bound this one's.
    pub parent: Option<Arc<Caller>>,
    /// The changes that this call and its relatives have begun, which outlive a cancelled script.
    pub changes: TaskTracker,
    rights: Rights,
    watches_change: bool,
    secrets: Mutex<Vec<(String, SecretString)>>,
    withheld: Mutex<Vec<String>>,
    pub(crate) holdings: Holdings,
    pub(crate) audited: AtomicUsize,
}

impl Caller {
    pub fn new(origin: Origin, plugin: &str, tool: &str, rights: Rights) -> Self {
        Self {
            origin,
            id: random_id(),
            plugin: plugin.to_owned(),
            tool: tool.to_owned(),
            parent: None,
            changes: TaskTracker::new(),
            rights,
            watches_change: false,
            secrets: Mutex::default(),
            withheld: Mutex::default(),
            holdings: Holdings::default(),
            audited: AtomicUsize::default(),
        }
    }

    pub fn child(self: &Arc<Self>, plugin: &str, tool: &str, rights: Rights) -> Self {
        let origin = Origin { progress: None, ..self.origin.clone() };
        let changes = self.changes.clone();
        Self { parent: Some(self.clone()), changes, ..Self::new(origin, plugin, tool, rights) }
    }

    /// For the host's own reads on behalf of a change that has been let in. They meet no rate limit
    /// or breaker, wait for no device's turn, and outlast the call's cancellation.
    pub fn watching(mut self) -> Self {
        (self.watches_change, self.origin.cancel) = (true, CancellationToken::new());
        self
    }

    /// A watching call with this one's rights.
    pub fn watcher(self: &Arc<Self>) -> Arc<Self> {
        Arc::new(self.child(&self.plugin, &self.tool, self.rights.clone()).watching())
    }

    /// A call with this one's rights, for an identity that may not write.
    pub fn reader(self: &Arc<Self>) -> Arc<Self> {
        let mut reader = self.child(&self.plugin, &self.tool, self.rights.clone());
        Arc::make_mut(&mut reader.origin.identity).may_write = false;
        Arc::new(reader)
    }

    pub(crate) fn is_watching(&self) -> bool {
        self.lineage().any(|caller| caller.watches_change)
    }

    /// The identity's name, which owns whatever this call stores.
    pub fn owner(&self) -> &str {
        &self.origin.identity.name
    }

    /// This call, then each call that led to it.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |caller| caller.parent.as_deref())
    }

    pub fn require(&self, grant: Grant) -> Result<()> {
        if let Some(lacking) = self.lineage().find(|caller| !caller.rights.grants.contains(&grant))
        {
            return Err(ErrorCode::GrantDenied
                .error(format!("{} does not have the `{grant}` grant", lacking.tool)));
        }
        if grant.writes() && !self.origin.identity.may_write {
            return Err(ErrorCode::GrantDenied
                .error(format!("the token `{}` is for reading only", self.owner())));
        }
        Ok(())
    }

    /// `name` is an inventory name, never an alias, or else an ad hoc target's address.
    pub fn may_use(&self, name: &str) -> bool {
        self.scopes().all(|scope| scope.matches(name))
    }

    /// Whether there may be devices that it cannot use.
    pub fn is_scoped(&self) -> bool {
        self.scopes().next().is_some()
    }

    /// Whether its own rights come from the policy file, as a drop-in's do.
    pub fn is_confined(&self) -> bool {
        self.rights.devices.is_some()
    }

    fn scopes(&self) -> impl Iterator<Item = &DeviceScope> {
        self.lineage()
            .map(|caller| &caller.rights.devices)
            .chain([&self.origin.identity.devices])
            .flatten()
    }

    /// How much this call, and those that it made, have added to the audit log.
    pub fn audited_bytes(&self) -> usize {
        self.audited.load(Ordering::Relaxed)
    }

    pub fn report_progress(&self, done: u64, total: Option<u64>, message: &str) {
        if let Some(sink) = &self.origin.progress {
            sink(done, total, message);
        }
    }

    /// Keeps a secret argument in the host, and returns the handle that the guest gets instead.
    pub fn conceal(&self, secret: SecretString) -> String {
        let handle = format!("secret-{}", random_id());
        self.secrets.lock().push((handle.clone(), secret));
        handle
    }

    /// Keeps an ordinary argument that has turned out to be a secret out of this call's audit record,
    /// and out of those of the calls that led to it.
    pub fn withhold(&self, secret: &str) {
        for caller in self.lineage().filter(|_| !secret.is_empty()) {
            caller.withheld.lock().push(secret.to_owned());
        }
    }

    /// Masks what is withheld.
    pub fn mask(&self, text: &str) -> String {
        let mask = |text: String, secret: &String| text.replace(secret, crate::REDACTED);
        self.withheld.lock().iter().fold(text.to_owned(), mask)
    }

    /// The secret behind a handle of this call or of one that led to it. An empty handle is no secret.
    pub fn reveal(&self, handle: &str) -> Result<Option<SecretString>> {
        if handle.is_empty() {
            return Ok(None);
        }
        let own = |caller: &Self| {
            caller
                .secrets
                .lock()
                .iter()
                .find(|(known, _)| known == handle)
                .map(|(_, it)| it.clone())
        };
        let secret = self.lineage().find_map(own);
        secret
            .map(Some)
            .ok_or_else(|| ErrorCode::GrantDenied.error("that is not a secret handle of this call"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rights(grants: &[Grant], devices: &str) -> Rights {
        Rights {
            grants: grants.iter().copied().collect(),
            devices: Some(DeviceScope::new(&[devices.into()]).unwrap()),
        }
    }

    #[test]
    fn a_called_tool_gains_nothing_over_its_caller() {
        let outer =
            Arc::new(Caller::new(Origin::local(), "p", "outer", rights(&[Grant::Show], "edge-*")));
        let inner = outer.child("p", "inner", rights(&[Grant::Show, Grant::Configure], "*"));
        assert!(inner.require(Grant::Show).is_ok());
        assert!(inner.require(Grant::Configure).unwrap_err().message.starts_with("outer"));
        assert!(inner.may_use("edge-1") && !inner.may_use("core-1"));
    }

    #[test]
    fn a_secret_handle_is_good_for_one_call() {
        let call = || Caller::new(Origin::local(), "p", "t", Rights::default());
        let (first, second) = (call(), call());
        let handle = first.conceal("hunter2".into());
        assert!(first.reveal(&handle).unwrap().is_some());
        assert!(second.reveal(&handle).is_err());
    }
}
