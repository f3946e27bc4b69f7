//! Fetches what `%VAULT{}` and `%KEYRING{}` name, and keeps it briefly, in memory alone.
//!
//! Whoever takes a value from here must have it masked. Only the gate does.

mod keyring;
mod vault;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use netsluice_api::{Error, ErrorCode, Result};
use netsluice_inventory::{Environment, StoredSecret};
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::{Mutex as Queue, Semaphore, oneshot};

use crate::vault::Vault;

const VALUE_LIFETIME: Duration = Duration::from_secs(60);
/// Long enough for all the devices of one call to share a failure.
const FAILURE_LIFETIME: Duration = Duration::from_secs(3);
const VAULT_READS_AT_ONCE: usize = 8;

/// One secret's fields. Those that are not text have no value.
type Fields = HashMap<String, Option<SecretString>>;

pub struct Stores {
    environment: Environment,
    vault: OnceLock<Result<Arc<Vault>>>,
    vault_reads: Arc<Semaphore>,
    /// By secret, without its field: a user name and its password come from one read.
    entries: Mutex<HashMap<StoredSecret, Arc<Entry>>>,
    last_values: Mutex<HashMap<StoredSecret, SecretString>>,
}

#[derive(Default)]
struct Entry {
    /// Those who wait here share the read that is under way.
    turns: Arc<Queue<()>>,
    read: Mutex<Option<(Instant, Result<Arc<Fields>>)>>,
}

impl Entry {
    fn fresh(&self) -> Option<Result<Arc<Fields>>> {
        let (at, outcome) = self.read.lock().clone()?;
        let lifetime = if outcome.is_ok() { VALUE_LIFETIME } else { FAILURE_LIFETIME };
        (at.elapsed() < lifetime).then_some(outcome)
    }
}

impl Stores {
    /// Reads no setting and reaches no store yet.
    pub fn new(environment: Environment) -> Self {
        Self {
            environment,
            vault: OnceLock::new(),
            vault_reads: Arc::new(Semaphore::new(VAULT_READS_AT_ONCE)),
            entries: Mutex::default(),
            last_values: Mutex::default(),
        }
    }

    /// One line of text. The error names the secret, and has no part of any value.
    pub async fn get(&self, secret: &StoredSecret) -> Result<SecretString> {
        let fields = match secret {
            StoredSecret::Vault { .. } => self.fields(secret).await,
            StoredSecret::Keyring { .. } => keyring::patiently(self.fields(secret)).await,
        };
        let value = fields.and_then(|fields| {
            value_of(secret, &fields).inspect_err(|_| self.doubt(secret, FAILURE_LIFETIME))
        });
        let value = value.map_err(|cause| {
            fault(format!("{} (at {secret})", cause.message))
                .with_hint("Only the operator can correct this. No login was tried.")
        })?;
        self.last_values.lock().insert(secret.clone(), value.clone());
        Ok(value)
    }

    /// What [`Self::get`] last gave, however long ago.
    pub fn last_value(&self, secret: &StoredSecret) -> Option<SecretString> {
        self.last_values.lock().get(secret).cloned()
    }

    /// Has the secret read anew at its next use, if what is known of it is at least this old.
    pub fn doubt(&self, secret: &StoredSecret, age: Duration) {
        self.entry(secret).read.lock().take_if(|(at, _)| at.elapsed() >= age);
    }

    /// What the operator should know of the way to Vault, once that has been used.
    pub fn warning(&self) -> Option<&'static str> {
        self.vault.get()?.as_ref().ok()?.warning()
    }

    fn entry(&self, secret: &StoredSecret) -> Arc<Entry> {
        let mut key = secret.clone();
        if let StoredSecret::Vault { field, .. } = &mut key {
            field.clear();
        }
        self.entries.lock().entry(key).or_default().clone()
    }

    async fn fields(&self, secret: &StoredSecret) -> Result<Arc<Fields>> {
        let entry = self.entry(secret);
        let turn = entry.turns.clone().lock_owned().await;
        if let Some(known) = entry.fresh() {
            return known;
        }
        let read: Box<dyn FnOnce() -> Result<Fields> + Send> = match secret.clone() {
            StoredSecret::Vault { path, .. } => {
                let vault = self.vault.get_or_init(|| Vault::new(&self.environment).map(Arc::new));
                let (vault, place) =
                    (vault.clone()?, self.vault_reads.clone().acquire_owned().await);
                Box::new(move || {
                    let _place = place;
                    vault.read(&path)
                })
            }
            StoredSecret::Keyring { service, user } => Box::new(move || {
                Ok(Fields::from([(String::new(), Some(keyring::read(&service, &user)?))]))
            }),
        };
        // On a thread that nothing waits for at the end: a keyring may ask a person who is not there.
        let (sender, outcome) = oneshot::channel();
        let thread = std::thread::Builder::new().spawn(move || {
            let fields = read().map(Arc::new);
            *entry.read.lock() = Some((Instant::now(), fields.clone()));
            drop(turn);
            sender.send(fields).ok();
        });
        thread.map_err(|cause| fault(format!("no thread can be started: {cause}")))?;
        outcome.await.map_err(|_| fault("the read broke off"))?
    }
}

fn value_of(secret: &StoredSecret, fields: &Fields) -> Result<SecretString> {
    let name = match secret {
        StoredSecret::Vault { field, .. } => field,
        StoredSecret::Keyring { .. } => "",
    };
    let value = fields.get(name).ok_or_else(|| fault("the entry in Vault has no such field"))?;
    let value = value.as_ref().ok_or_else(|| fault("the value is neither text nor a number"))?;
    match value.expose_secret() {
        "" => Err(fault("the value is empty")),
        // It may be typed into a session, where a line break would start a command.
        text if text.contains(char::is_control) => {
            Err(fault("the value holds a line break or a control character"))
        }
        _ => Ok(value.clone()),
    }
}

/// Never `AUTH_FAILED` or `DEVICE_UNREACHABLE`, which would count against a device or its account.
fn fault(message: impl Into<String>) -> Error {
    ErrorCode::InventoryError.error(message)
}
