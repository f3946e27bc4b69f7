//! Opening, finding and closing sessions. Each belongs to one identity.

use std::collections::BTreeMap;
use std::sync::{Arc, Once, Weak};
use std::time::Duration;

use futures::future::join_all;
use netsluice_api::manifest::Grant;
use netsluice_api::{Error, ErrorCode, Result};
use netsluice_gate::{Caller, Purpose};
use netsluice_inventory::Device;
use netsluice_store::random_id;
use parking_lot::Mutex;

use crate::remote::{Remote, SIMULATED};
use crate::session::Greeting;
use crate::{Address, Netconf, SchemaOptions, Session};

const MAX_ID_BYTES: usize = 128;

/// Owner and id.
type Key = (String, String);

pub(crate) struct Table {
    sessions: Mutex<BTreeMap<Key, Arc<Session>>>,
    sweeper: Once,
}

impl Default for Table {
    fn default() -> Self {
        Self { sessions: Mutex::default(), sweeper: Once::new() }
    }
}

/// Takes a session out again unless it is kept, so that a failed or cancelled connect leaves nothing.
struct Tentative<'a>(&'a Table, Option<Key>);

impl Drop for Tentative<'_> {
    fn drop(&mut self) {
        if let Some(key) = &self.1 {
            self.0.sessions.lock().remove(key);
        }
    }
}

fn key(caller: &Caller, id: &str) -> Key {
    (caller.owner().to_owned(), id.to_owned())
}

impl Netconf {
    /// Logs in, and builds the schema if `with_schema`. Returns false with a session that the id already named.
    pub async fn connect(
        self: &Arc<Self>,
        caller: &Arc<Caller>,
        address: Address,
        id: Option<String>,
        schema_options: SchemaOptions,
        with_schema: bool,
    ) -> Result<(Arc<Session>, bool)> {
        self.gate.require(caller, Grant::NetconfConnect)?;
        if let Some(known) = id
            .as_ref()
            .and_then(|id| self.find(caller, id))
            .filter(|known| known.has_ever_connected())
        {
            return Ok((known, false));
        }
        let (id, remote) = self.identify(caller, address, id, &schema_options).await?;
        let fresh = Session::new(id, remote, schema_options, false);
        let session = self.enter(caller, fresh.clone())?;
        let is_new = Arc::ptr_eq(&session, &fresh);
        let mut tentative = Tentative(&self.table, is_new.then(|| key(caller, &session.id)));
        let device = self.pin(caller, &session, Purpose::Read).await?;
        if with_schema && session.known_schema().is_none() {
            self.build_schema(&device, &session).await?;
        }
        if !session.has_ever_connected() {
            self.query(&device.enter_discovery()?, &session, "hello", &Greeting).await?;
        }
        tentative.1 = None;
        Ok((session, is_new))
    }

    /// Logs in to a testbed device and out again, without taking one of the caller's sessions.
    pub async fn try_login(self: &Arc<Self>, caller: &Arc<Caller>, device: &Device) -> Result<()> {
        let remote = Remote::of_testbed(device)?;
        let session = Session::new(device.name.clone(), remote, SchemaOptions::default(), true);
        let pass = self.pin(caller, &session, Purpose::Read).await?.enter_discovery()?;
        let greeted = self.query(&pass, &session, "hello", &Greeting).await;
        self.pool.close(&session.pool_key).await;
        greeted.map(drop)
    }

    /// The session's id, and its remote.
    async fn identify(
        &self,
        caller: &Caller,
        address: Address,
        id: Option<String>,
        schema_options: &SchemaOptions,
    ) -> Result<(String, Remote)> {
        let invalid = |message: String| Err(ErrorCode::InvalidArgument.error(message));
        if id.as_ref().is_some_and(|id| id.len() > MAX_ID_BYTES || id.contains(char::is_control)) {
            return invalid(format!(
                "an id has at most {MAX_ID_BYTES} bytes, and no control characters"
            ));
        }
        // Judged now, though it may be read only later.
        schema_options
            .yang_dir
            .as_deref()
            .map(|folder| self.settings.yang_roots.locate(folder))
            .transpose()?;
        // A testbed that does not load must not turn its names into addresses that escape its rules.
        let inventory = if address.host.starts_with(SIMULATED) {
            self.gate.inventory().unwrap_or_default()
        } else {
            self.gate.inventory()?
        };
        let suffix: String = random_id().chars().take(8).collect();
        let (id, remote) = if let Some(profile) = address.host.strip_prefix(SIMULATED) {
            let id = id.unwrap_or_else(|| format!("sim_{profile}_{suffix}"));
            let name =
                if id == address.host { id.clone() } else { format!("{}/{id}", address.host) };
            (
                id,
                Remote::simulated(
                    self.settings.simulators,
                    &address.host,
                    name,
                    self.read_yang_dir(schema_options).await?,
                )
                .await?,
            )
        } else if inventory.find(&address.host).is_ok() {
            let device = self.gate.device(caller, &address.host)?;
            match address.password {
                None => (id.unwrap_or_else(|| device.name.clone()), Remote::of_testbed(&device)?),
                Some(_) => (
                    id.unwrap_or_else(|| format!("{}_{suffix}", device.name)),
                    Remote::with_login(&device, address)?,
                ),
            }
        } else {
            let id = id.unwrap_or_else(|| format!("{}_{}_{suffix}", address.host, address.port));
            (id, Remote::ad_hoc(&self.gate, caller, address).await?)
        };
        // Such an id connects on demand, so it must never lead anywhere else.
        if inventory.find(&id).is_ok_and(|device| device.name != remote.name)
            || id.starts_with(SIMULATED) && id != remote.host
        {
            return invalid(format!("the id `{id}` is the name of another device"));
        }
        Ok((id, remote))
    }

    /// The session with this id. A testbed name or `sim://PROFILE` gets one, which connects when it is used.
    pub async fn session(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<Arc<Session>> {
        if let Some(session) = self.find(caller, id) {
            return Ok(session);
        }
        let remote = if id.starts_with(SIMULATED) {
            Remote::simulated(self.settings.simulators, id, id.to_owned(), None).await?
        } else {
            match self.gate.inventory()?.find(id) {
                Ok(device) if caller.may_use(&device.name) => Remote::of_testbed(&device)?,
                _ => return Err(not_connected(id)),
            }
        };
        match self.find(caller, &remote.name) {
            Some(session) => Ok(session),
            None => self.enter(
                caller,
                Session::new(remote.name.clone(), remote, SchemaOptions::default(), true),
            ),
        }
    }

    /// As [`Self::session`], but also by the name that stored changes know a session's device by.
    pub async fn session_or_place(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
    ) -> Result<Arc<Session>> {
        self.session(caller, name).await.or_else(|error| {
            self.own(caller).into_iter().find(|it| it.remote.name == name).ok_or(error)
        })
    }

    fn find(&self, caller: &Caller, id: &str) -> Option<Arc<Session>> {
        let session = self.table.sessions.lock().get(&key(caller, id)).cloned()?;
        if session.remote.has_moved(&self.gate) {
            self.table.sessions.lock().remove(&key(caller, id));
            self.close_later(session);
            return None;
        }
        session.remote.is_open_to(&self.gate, caller).then_some(session)
    }

    /// Returns the session that holds the id afterwards, which is another if that came first.
    fn enter(self: &Arc<Self>, caller: &Caller, session: Arc<Session>) -> Result<Arc<Session>> {
        let out_of_scope = |remote: &Remote| {
            let message = format!(
                "{} is not among the devices that this token or plugin may use",
                remote.host
            );
            Err(self.gate.refuse(caller, None, &remote.host, ErrorCode::GrantDenied.error(message)))
        };
        if !session.remote.is_open_to(&self.gate, caller) {
            return out_of_scope(&session.remote);
        }
        self.table
            .sweeper
            .call_once(|| drop(tokio::spawn(sweep(Arc::downgrade(self), self.settings.idle))));
        let mut sessions = self.table.sessions.lock();
        match sessions.get(&key(caller, &session.id)) {
            Some(failed) if is_unused(failed) && !failed.has_ever_connected() => {}
            Some(earlier) if earlier.remote.is_open_to(&self.gate, caller) => {
                return Ok(earlier.clone());
            }
            Some(_) => {
                return Err(
                    ErrorCode::InvalidArgument.error(format!("the id `{}` is in use", session.id))
                );
            }
            None => self.make_room(caller, &mut sessions)?,
        }
        sessions.insert(key(caller, &session.id), session.clone());
        Ok(session)
    }

    fn make_room(&self, caller: &Caller, sessions: &mut BTreeMap<Key, Arc<Session>>) -> Result<()> {
        let own = sessions.iter().filter(|((owner, _), _)| owner == caller.owner());
        if own.clone().count() < self.settings.max_sessions {
            return Ok(());
        }
        // A simulated device would lose its configuration.
        let spare = own.filter(|(_, session)| {
            session.on_demand && is_unused(session) && !session.id.starts_with(SIMULATED)
        });
        let oldest =
            spare.max_by_key(|(_, session)| session.idle_time()).map(|(key, _)| key.clone());
        let Some(oldest) = oldest.and_then(|key| sessions.remove(&key)) else {
            let full = ErrorCode::SessionLimit
                .error(format!("all {} NETCONF sessions are in use", self.settings.max_sessions));
            return Err(full.with_hint("Disconnect a device that is no longer needed."));
        };
        self.close_later(oldest);
        Ok(())
    }

    /// The caller's sessions that have reached their device, by id.
    pub fn sessions(&self, caller: &Caller) -> Result<Vec<Arc<Session>>> {
        self.gate.require(caller, Grant::NetconfRead)?;
        Ok(self.own(caller))
    }

    fn own(&self, caller: &Caller) -> Vec<Arc<Session>> {
        let mut own: Vec<_> = self
            .table
            .sessions
            .lock()
            .iter()
            .filter(|((owner, _), _)| owner == caller.owner())
            .map(|(_, it)| it.clone())
            .collect();
        own.retain(|session| {
            session.has_ever_connected() && session.remote.is_open_to(&self.gate, caller)
        });
        own
    }

    pub async fn disconnect(&self, caller: &Caller, id: &str) -> Result<()> {
        self.gate.require(caller, Grant::NetconfConnect)?;
        let by_alias = || self.find(caller, &self.gate.inventory().ok()?.find(id).ok()?.name);
        let session = self.find(caller, id).or_else(by_alias).ok_or_else(|| not_connected(id))?;
        self.table.sessions.lock().remove(&key(caller, &session.id));
        self.pool.close(&session.pool_key).await;
        Ok(())
    }

    /// Logs out of every device.
    pub async fn close_all(&self) {
        self.close_where(|_| true).await;
        self.pool.close_all().await;
    }

    fn close_later(&self, session: Arc<Session>) {
        let pool = self.pool.clone();
        tokio::spawn(async move { pool.close(&session.pool_key).await });
    }

    async fn close_where(&self, is_over: impl Fn(&Arc<Session>) -> bool) {
        let ended: Vec<_> =
            self.table.sessions.lock().extract_if(.., |_, session| is_over(session)).collect();
        join_all(ended.iter().map(|(_, session)| self.pool.close(&session.pool_key))).await;
    }
}

/// Whether only the table holds it.
fn is_unused(session: &Arc<Session>) -> bool {
    Arc::strong_count(session) == 1
}

async fn sweep(netconf: Weak<Netconf>, idle: Duration) {
    loop {
        tokio::time::sleep((idle / 4).min(Duration::from_secs(15))).await;
        let Some(netconf) = netconf.upgrade() else { return };
        netconf.close_where(|session| is_unused(session) && session.idle_time() >= idle).await;
        netconf
            .table
            .sessions
            .lock()
            .values()
            .for_each(|session| drop(session.kept.lock().take_if(|kept| kept.is_stale())));
    }
}

fn not_connected(id: &str) -> Error {
    ErrorCode::DeviceNotConnected.error(format!("`{id}` is neither a session nor a testbed device"))
}
