//! From a device's name to the right to send to it.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use netsluice_api::manifest::Grant;
use netsluice_api::{Error, ErrorCode, Result};
use netsluice_inventory::{Device, Endpoint};
use netsluice_policy::{Changes, Subject};
use netsluice_transport::{Dialer, LoginGuard};

use crate::credentials::{Fetched, RotationGuard};
use crate::gate::out_of_scope;
use crate::named_secrets::FetchedSecrets;
use crate::sockets::Network;
use crate::{Caller, Gate, Peer, Protocol, SessionLog, subject};

/// What a peer is pinned for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Read,
    Change,
    /// A rollback or a recovery. No rate limit, breaker or other device's login pause turns it away,
    /// so that nothing which other callers do can hold it up.
    Undo,
}

/// A peer in the caller's scope, as it was at one moment.
#[derive(Clone)]
pub struct Pinned {
    pub(crate) gate: Arc<Gate>,
    pub(crate) caller: Arc<Caller>,
    pub(crate) peer: Arc<Peer>,
    pub(crate) protocol: Protocol,
    /// It is part of a change that has been let in, or of an undo.
    pub(crate) is_admitted: bool,
    is_undo: bool,
    /// For each entry whose rules apply, in the peer's order.
    oses: Arc<[String]>,
    /// The password is known to be good here, or is needed to undo a change.
    ignores_other_refusals: Arc<AtomicBool>,
    pub(crate) fetched: Arc<Fetched>,
    pub(crate) fetched_secrets: Arc<FetchedSecrets>,
}

/// The right to connect to one peer, and to send what changes nothing.
#[derive(Clone)]
pub struct Pass(Pinned);

/// The right to change one peer. It was admitted once, whole: nothing that is done with it, nor with
/// what [`Pinned::over`] makes of it, meets the rate limit or the breaker again.
#[derive(Clone)]
pub struct ChangePass(Pass);

impl Gate {
    /// Checks the caller's scope, and finds the os of the peer. Where the inventory does not give
    /// that, it takes a login the first time.
    pub async fn pin(
        self: &Arc<Self>,
        caller: &Arc<Caller>,
        peer: Peer,
        protocol: Protocol,
        purpose: Purpose,
    ) -> Result<Pinned> {
        self.check_scope(caller, &peer)?;
        let is_undo = purpose == Purpose::Undo;
        let pinned =
            Pinned { is_undo, ..Pinned::as_declared(self, caller, peer, protocol, is_undo) };
        // NETCONF needs no driver, so the command line is asked only if a rule depends on the answer.
        let needs_os = protocol != Protocol::Netconf
            || purpose != Purpose::Read && self.policy().has_os_rules();
        if needs_os { pinned.with_detected_os().await } else { Ok(pinned) }
    }

    /// As [`Self::pin`] for a read, with the os that the inventory gives. It is for trying out a driver.
    pub fn pin_undetected(
        self: &Arc<Self>,
        caller: &Arc<Caller>,
        peer: Peer,
        protocol: Protocol,
    ) -> Result<Pinned> {
        self.check_scope(caller, &peer)
            .map(|()| Pinned::as_declared(self, caller, peer, protocol, false))
    }

    fn check_scope(&self, caller: &Caller, peer: &Peer) -> Result<()> {
        match peer.names().all(|name| caller.may_use(name)) {
            true => Ok(()),
            false => Err(self.refuse(caller, None, peer.name(), out_of_scope(peer.name()))),
        }
    }
}

impl Pinned {
    fn as_declared(
        gate: &Arc<Gate>,
        caller: &Arc<Caller>,
        peer: Peer,
        protocol: Protocol,
        is_admitted: bool,
    ) -> Self {
        Self {
            gate: gate.clone(),
            caller: caller.clone(),
            oses: peer.rule_givers().map(|entry| entry.os.clone().unwrap_or_default()).collect(),
            ignores_other_refusals: Arc::new(is_admitted.into()),
            peer: Arc::new(peer),
            protocol,
            is_admitted: is_admitted || caller.is_watching(),
            is_undo: false,
            fetched: Arc::default(),
            fetched_secrets: Arc::default(),
        }
    }

    async fn with_detected_os(mut self) -> Result<Self> {
        for (index, entry) in self.peer.rule_givers().enumerate() {
            if entry.os.is_some() && !entry.learns_os() || entry.cli().is_err() {
                continue;
            }
            if !self.caller.may_use(&entry.name) {
                let message = "the rules for this address depend on a device that is out of scope";
                return Err(self.refuse(self.name(), ErrorCode::GrantDenied.error(message)));
            }
            let peer = Peer::device(entry.clone());
            let unknown =
                Self::as_declared(&self.gate, &self.caller, peer, Protocol::Cli, self.is_admitted);
            Arc::make_mut(&mut self.oses)[index] = self.gate.detect_os(&unknown, entry).await?;
        }
        Ok(self)
    }

    /// The same inventory entry over another protocol, on the same terms.
    pub async fn over(&self, protocol: Protocol) -> Result<Self> {
        if protocol == self.protocol {
            return Ok(self.clone());
        }
        let peer = Peer::device(self.entry()?.clone());
        let pinned = Self::as_declared(&self.gate, &self.caller, peer, protocol, self.is_admitted);
        Self { ignores_other_refusals: self.ignores_other_refusals.clone(), ..pinned }
            .with_detected_os()
            .await
    }

    pub fn gate(&self) -> &Arc<Gate> {
        &self.gate
    }

    pub fn caller(&self) -> &Arc<Caller> {
        &self.caller
    }

    pub fn peer(&self) -> &Peer {
        &self.peer
    }

    /// Whether it was pinned for a rollback or a recovery, which never send their old request again.
    pub fn is_undo(&self) -> bool {
        self.is_undo
    }

    pub fn name(&self) -> &str {
        self.peer.name()
    }

    /// Its entry in the inventory, as that was when it was pinned.
    pub fn entry(&self) -> Result<&Arc<Device>> {
        let unlisted =
            || ErrorCode::Unsupported.error(format!("{} is not in the testbed", self.name()));
        self.peer.entry().ok_or_else(unlisted)
    }

    /// The peer as the policy sees it. Use [`Self::subjects`] where it may be several entries.
    pub fn subject(&self) -> Subject<'_> {
        self.subjects().next().unwrap_or(self.bare_subject())
    }

    /// Every identity that the policy knows the peer by. The rules of all of them apply.
    pub fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        let entries =
            self.peer.rule_givers().zip(&*self.oses).map(|(entry, os)| subject(entry, os));
        (!self.peer.has_entries()).then(|| self.bare_subject()).into_iter().chain(entries)
    }

    fn bare_subject(&self) -> Subject<'_> {
        Subject::new(self.name(), "")
    }

    /// The strictest terms for a change among those of its subjects.
    pub fn terms(&self) -> Changes {
        let policy = self.gate.policy();
        let each = self.subjects().map(|subject| policy.changes(&subject));
        each.reduce(Changes::strictest).unwrap_or_else(|| policy.default_changes())
    }

    /// Audits the refusal of `what`, and hands the error back.
    pub fn refuse(&self, what: &str, error: Error) -> Error {
        self.gate.refuse(&self.caller, Some(self.name()), what, error)
    }

    /// Checks the grant, the breaker and the rate limit for one operation.
    pub fn enter(&self, grant: Grant) -> Result<Pass> {
        self.enter_for(grant, 1)
    }

    /// As [`Self::enter`], for a request that counts as this many operations.
    pub fn enter_for(&self, grant: Grant, operations: usize) -> Result<Pass> {
        let admitted = self.caller.require(grant).and_then(|()| self.check_limits(operations));
        admitted.map_err(|error| self.refuse(&format!("grant: {grant}"), error))?;
        Ok(Pass(self.clone()))
    }

    /// Admits a change, or the preview of one.
    pub fn enter_change(&self, grant: Grant) -> Result<ChangePass> {
        let Pass(pinned) = self.enter(grant)?;
        Ok(ChangePass(Pass(Self { is_admitted: true, ..pinned })))
    }

    /// Admits the undoing of an unfinished change. That needs no grant: it is the host's own work,
    /// whichever caller comes across it.
    pub fn enter_recovery(&self) -> ChangePass {
        ChangePass(Pass(Self { is_admitted: true, ..self.clone() }))
    }

    /// Admits what the host must find out before it can judge anything, such as an os or a schema.
    /// Any grant that reaches devices will do, and the rate limit does not count it.
    pub fn enter_discovery(&self) -> Result<Pass> {
        let needing = [
            Grant::Probe,
            Grant::Shell,
            Grant::Facts,
            Grant::Plan,
            Grant::Configure,
            Grant::Action,
        ];
        let others =
            [Grant::NetconfRead, Grant::NetconfWrite, Grant::NetconfConnect, Grant::HttpRead];
        let held =
            needing.into_iter().chain(others).find(|grant| self.caller.require(*grant).is_ok());
        self.enter_for(held.unwrap_or(Grant::Show), 0)
    }

    /// Whether it is part of an undo, or of a change that has logged in.
    pub(crate) fn is_spared(&self) -> bool {
        self.is_admitted && self.ignores_other_refusals.load(Ordering::Relaxed)
    }

    pub(crate) fn check_limits(&self, operations: usize) -> Result<()> {
        match self.is_admitted {
            true => Ok(()),
            false => self.gate.limiter.admit(self.name(), self.protocol, operations),
        }
    }
}

impl Pass {
    /// The same pass, with nothing fetched yet.
    pub(crate) fn for_login(&self) -> Self {
        Self(Pinned { fetched: Arc::default(), ..self.0.clone() })
    }

    pub(crate) async fn dialer(&self, mut endpoint: Endpoint) -> Result<Dialer> {
        self.fill_endpoint(&mut endpoint).await?;
        let known_hosts = self.gate.state.path().join("known_hosts");
        Ok(Dialer::new(endpoint, Arc::new(Network), &known_hosts, self.login_guard()))
    }

    /// Guards every password against lock-out. Ask it before sending one outside a login.
    pub fn login_guard(&self) -> Arc<dyn LoginGuard> {
        Arc::new(RotationGuard {
            inner: self.gate.logins.guard(self.is_spared()),
            gate: self.gate.clone(),
            fetched: self.fetched.clone(),
            may_turn_back: !self.is_spared(),
        })
    }

    /// Records that the peer has taken the password. Lending a session that has logged in does this.
    pub fn note_login(&self) {
        self.ignores_other_refusals.store(true, Ordering::Relaxed);
    }

    /// Where a session records the lines that it types of its own accord.
    pub fn session_log(&self) -> SessionLog {
        SessionLog::new(&self.gate, Some(self.caller.clone()), self.name())
    }

    /// Tells the breaker how an exchange with the peer ended.
    pub fn report<T>(&self, outcome: &Result<T>) {
        self.gate.limiter.report(
            self.name(),
            self.protocol,
            outcome.as_ref().err().map(|error| error.code),
        );
    }
}

impl Deref for Pass {
    type Target = Pinned;

    fn deref(&self) -> &Pinned {
        &self.0
    }
}

impl Deref for ChangePass {
    type Target = Pass;

    fn deref(&self) -> &Pass {
        &self.0
    }
}
