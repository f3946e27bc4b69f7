//! Credentials from Vault or the keyring: fetched for a login, and again if a device refuses them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use netsluice_api::{ErrorCode, Result};
use netsluice_inventory::{CliConnection, Endpoint, StoredLogin, StoredSecret};
use netsluice_transport::{LoginGuard, LoginPermit};
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};

use crate::{Gate, Pinned};

/// How long an undo waits for a store, if it has an earlier value to go on with.
const HASTE: Duration = Duration::from_secs(2);
/// While a password is paused, all the devices of a call share one look for a newer one.
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

/// What has been fetched for one login.
#[derive(Default)]
pub(crate) struct Fetched {
    values: Mutex<Vec<(Arc<StoredSecret>, SecretString)>>,
    is_doubted: AtomicBool,
}

impl Fetched {
    fn doubt(&self, gate: &Gate, age: Duration) {
        self.is_doubted.store(true, Ordering::Relaxed);
        self.values.lock().iter().for_each(|(secret, _)| gate.stores.doubt(secret, age));
    }

    /// Whether a store has another value by now.
    async fn is_outdated(&self, gate: &Gate) -> bool {
        let values = self.values.lock().clone();
        for (secret, old) in values {
            if gate
                .stores
                .get(&secret)
                .await
                .is_ok_and(|new| new.expose_secret() != old.expose_secret())
            {
                return true;
            }
        }
        false
    }
}

impl Gate {
    /// Whether a value can be had. It is not handed out.
    pub async fn check_stored(&self, secret: &StoredSecret) -> Result<()> {
        self.stores.get(secret).await.map(drop)
    }

    /// What the operator should know of the way to the stores that have been used.
    pub fn stores_warning(&self) -> Option<&'static str> {
        self.stores.warning()
    }
}

impl Pinned {
    /// Fetches what an endpoint and its jump hosts need.
    pub async fn fill_endpoint(&self, endpoint: &mut Endpoint) -> Result<()> {
        for hop in &mut endpoint.jump_hosts {
            self.fill_hop(hop).await?;
        }
        self.fill_hop(endpoint).await
    }

    /// Fetches what may be asked for in the session itself.
    pub async fn fill_login(&self, connection: &mut CliConnection) -> Result<()> {
        let StoredLogin { username, password, enable_password, .. } =
            std::mem::take(&mut connection.stored);
        self.fill_name(&mut connection.login_username, username).await?;
        self.fill(&mut connection.login_password, password).await?;
        self.fill(&mut connection.enable_password, enable_password).await
    }

    /// After a login: whether something was refused, and the store has a newer value to try.
    pub async fn has_newer_credentials(&self) -> bool {
        self.fetched.is_doubted.load(Ordering::Relaxed)
            && self.fetched.is_outdated(&self.gate).await
    }

    async fn fill_hop(&self, hop: &mut Endpoint) -> Result<()> {
        let StoredLogin { username, password, key_passphrase, .. } =
            std::mem::take(&mut hop.stored);
        self.fill_name(&mut hop.username, username).await?;
        self.fill(&mut hop.password, password).await?;
        self.fill(&mut hop.key_passphrase, key_passphrase).await
    }

    /// A user name is no secret, and masking it would spoil output.
    async fn fill_name(
        &self,
        place: &mut Option<String>,
        secret: Option<Arc<StoredSecret>>,
    ) -> Result<()> {
        if let Some(secret) = secret {
            *place = Some(self.fetch(secret).await?.expose_secret().trim().to_owned());
        }
        Ok(())
    }

    async fn fill(
        &self,
        place: &mut Option<SecretString>,
        secret: Option<Arc<StoredSecret>>,
    ) -> Result<()> {
        if let Some(secret) = secret {
            self.gate.keep_secret(place.insert(self.fetch(secret).await?).expose_secret());
        }
        Ok(())
    }

    async fn fetch(&self, secret: Arc<StoredSecret>) -> Result<SecretString> {
        let stores = &self.gate.stores;
        // A change may itself have cut the way to Vault, and must still be verified or undone.
        let value = match stores.last_value(&secret).filter(|_| self.is_spared()) {
            Some(last) => match tokio::time::timeout(HASTE, stores.get(&secret)).await {
                Ok(Ok(value)) => value,
                _ => last,
            },
            None => stores.get(&secret).await.map_err(|mut error| {
                error.message = format!("device {}: {}", self.name(), error.message);
                error
            })?,
        };
        self.fetched.values.lock().push((secret, value.clone()));
        Ok(value)
    }
}

/// Keeps a password that has been replaced from being sent again, since each try counts towards a lock-out.
#[derive(Clone)]
pub(crate) struct RotationGuard {
    pub inner: Arc<dyn LoginGuard>,
    pub gate: Arc<Gate>,
    pub fetched: Arc<Fetched>,
    /// False in a change that is under way, which must not wait for a store.
    pub may_turn_back: bool,
}

#[async_trait]
impl LoginGuard for RotationGuard {
    async fn permit(
        &self,
        label: &str,
        username: &str,
        password: &SecretString,
    ) -> Result<Box<dyn LoginPermit>> {
        let permit = self.inner.permit(label, username, password).await;
        let inner = permit.inspect_err(|_| self.fetched.doubt(&self.gate, BETWEEN_LOOKS))?;
        // The login that this one has waited for may have been refused.
        if self.may_turn_back && self.fetched.is_outdated(&self.gate).await {
            self.fetched.is_doubted.store(true, Ordering::Relaxed);
            let message =
                format!("{label} was not tried, because its credentials have just been replaced");
            return Err(ErrorCode::AuthLockout.error(message).with_retry_after(1.0));
        }
        Ok(Box::new(Permit { inner, guard: self.clone() }))
    }
}

struct Permit {
    inner: Box<dyn LoginPermit>,
    guard: RotationGuard,
}

impl LoginPermit for Permit {
    fn report(self: Box<Self>, accepted: bool) {
        // First, because the report lets the next login go.
        if !accepted {
            self.guard.fetched.doubt(&self.guard.gate, Duration::ZERO);
        }
        self.inner.report(accepted);
    }
}
