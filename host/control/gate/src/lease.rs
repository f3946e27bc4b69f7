//! Getting a session with a pass, and sending on it.

use std::ops::Deref;
use std::sync::Arc;

use netsluice_api::{ErrorCode, Result};
use netsluice_inventory::Endpoint;
use netsluice_transport::Dialer;

use crate::consoles::Claim;
use crate::pool::Open;
use crate::{ChangePass, DeviceLock, Pass, Pool, Session};

/// How one protocol logs in.
pub trait Connector: Sync {
    type Session: Session;

    fn pool(&self) -> &Arc<Pool<Self::Session>>;

    /// What the pool keeps the session under, if not the peer's name.
    fn key(&self) -> Option<&str> {
        None
    }

    /// Whether an idle session to the same peer is still the one to use.
    fn accepts(&self, _session: &Self::Session) -> bool {
        true
    }

    fn connect(
        &self,
        pass: &Pass,
        dialer: &Dialer,
    ) -> impl Future<Output = Result<Self::Session>> + Send;
}

/// An exchange that changes nothing, and so may be repeated.
pub trait Query<S: Session>: Sync {
    type Answer: Send;

    fn ask(
        &self,
        pass: &Pass,
        lease: &mut Lease<S>,
    ) -> impl Future<Output = Result<Self::Answer>> + Send;
}

/// The use of a session. It can be looked at freely, but only a pass gives the mutable access that
/// sending takes. Dropping the lease returns the session to its pool, if it is fit for that.
pub struct Lease<S: Session> {
    open: Option<Open<S>>,
    key: String,
    pool: Arc<Pool<S>>,
    is_reused: bool,
    turn: Option<DeviceLock>,
}

impl Pass {
    /// Asks on the peer's idle session, or on a new one if there is none or the peer has closed it.
    pub async fn query<C: Connector, Q: Query<C::Session>>(
        &self,
        connector: &C,
        query: &Q,
    ) -> Result<Q::Answer> {
        let answer = async {
            let mut lease = self.lease(connector).await?;
            match query.ask(self, &mut lease).await {
                Err(error) if lease.is_reused && error.code == ErrorCode::DeviceUnreachable => {
                    let turn = lease.turn.take();
                    lease.discard();
                    let mut lease = self.connect(connector).await?;
                    lease.turn = turn;
                    query.ask(self, &mut lease).await
                }
                answer => answer,
            }
        };
        let answer = answer.await;
        self.report(&answer);
        answer
    }

    /// Waits for the peer's turn, and gives its idle session or a new one.
    pub async fn lease<C: Connector>(&self, connector: &C) -> Result<Lease<C::Session>> {
        let turn = match self.peer.takes_turns() {
            true => self.turn().await?,
            false => None,
        };
        let mut lease = match self.idle_session(connector).await {
            Some(open) => self.lend(connector, open, true),
            None => {
                // Those ahead in the queue may have opened the breaker meanwhile.
                self.check_limits(0)?;
                self.connect(connector).await?
            }
        };
        lease.turn = turn;
        Ok(lease)
    }

    pub(crate) async fn idle_session<C: Connector>(
        &self,
        connector: &C,
    ) -> Option<Open<C::Session>> {
        let fits =
            |idle: &Open<_>| idle.peer.has_route_of(&self.peer) && connector.accepts(&idle.session);
        connector.pool().take(connector.key().unwrap_or(self.name()), fits).await
    }

    /// A new session, which takes no turn: for a caller that holds the peer already. On a console,
    /// it is the session that is there, if one is.
    pub async fn connect<C: Connector>(&self, connector: &C) -> Result<Lease<C::Session>> {
        let mut line = None;
        if self.has_one_line() {
            match Box::pin(self.claim_console(connector)).await? {
                Claim::Idle(open) => return Ok(self.lend(connector, open, true)),
                Claim::Free(held) => line = Some(held),
            }
        }
        let mut failure =
            ErrorCode::DeviceUnreachable.error(format!("{} has no address", self.name()));
        let place = self.gate.descriptors.take(!self.is_admitted).await;
        for endpoint in self.peer.endpoints(self.protocol)? {
            // Boxed, because a login's state is large and most calls need none.
            match Box::pin(self.log_in(connector, endpoint)).await {
                Ok(session) => {
                    let open = Open { session, peer: self.peer.clone(), place, line };
                    return Ok(self.lend(connector, open, false));
                }
                Err(error) if error.code == ErrorCode::DeviceUnreachable => failure = error,
                Err(error) => return Err(error),
            }
        }
        Err(failure)
    }

    /// Tries once more if a credential was refused, and its store has a newer one.
    async fn log_in<C: Connector>(&self, connector: &C, endpoint: Endpoint) -> Result<C::Session> {
        let mut is_first = true;
        loop {
            let pass = self.for_login();
            let outcome = connector.connect(&pass, &pass.dialer(endpoint.clone()).await?).await;
            // Even a session that opened may lack privileges, for an old enable password.
            if !(std::mem::take(&mut is_first) && pass.has_newer_credentials().await) {
                return outcome;
            }
        }
    }

    /// Audits something that changes nothing, and returns the session to send it on. `what` must be redacted.
    pub async fn send<'a, S: Session>(
        &self,
        lease: &'a mut Lease<S>,
        what: &str,
    ) -> Result<&'a mut S> {
        self.audit("send", lease, what).await
    }

    async fn audit<'a, S: Session>(
        &self,
        event: &'static str,
        lease: &'a mut Lease<S>,
        what: &str,
    ) -> Result<&'a mut S> {
        let session = lease
            .open
            .as_mut()
            .filter(|it| it.session.is_usable() && it.peer.has_route_of(&self.peer))
            .map(|it| &mut it.session);
        let lost = || {
            ErrorCode::DeviceUnreachable
                .error(format!("the connection to {} was lost", self.name()))
        };
        let session = session.ok_or_else(lost)?;
        self.gate.audit.line(event, Some(&self.caller), self.name(), what)?;
        self.gate.audit.flush().await?;
        Ok(session)
    }

    fn lend<C: Connector>(
        &self,
        connector: &C,
        open: Open<C::Session>,
        is_reused: bool,
    ) -> Lease<C::Session> {
        if open.session.has_logged_in() {
            self.note_login();
        }
        Lease {
            open: Some(open),
            key: connector.key().unwrap_or(self.name()).to_owned(),
            pool: connector.pool().clone(),
            is_reused,
            turn: None,
        }
    }
}

impl ChangePass {
    /// Audits something that may change the peer, and returns the session to send it on, once.
    /// `what` must be redacted. After an error, nothing has been sent.
    pub async fn write<'a, S: Session>(
        &self,
        lease: &'a mut Lease<S>,
        what: &str,
    ) -> Result<&'a mut S> {
        self.audit("write", lease, what).await
    }
}

impl<S: Session> Lease<S> {
    /// Whether it came from the pool, so that the peer may have closed it unnoticed.
    pub fn is_reused(&self) -> bool {
        self.is_reused
    }

    /// Logs out in the background, instead of returning the session to the pool.
    pub fn discard(mut self) {
        if let Some(open) = self.open.take() {
            self.pool.log_out(open);
        }
    }

    /// Logs out, and waits for that.
    pub async fn close(mut self) {
        if let Some(open) = self.open.take() {
            self.pool.closing(open).await;
        }
    }
}

impl<S: Session> Deref for Lease<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.open.as_ref().expect("a lease has its session until it ends").session
    }
}

impl<S: Session> Drop for Lease<S> {
    fn drop(&mut self) {
        if let Some(open) = self.open.take().filter(|it| it.session.is_reusable()) {
            self.pool.put(std::mem::take(&mut self.key), open);
        }
    }
}
