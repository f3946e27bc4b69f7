//! Bearer tokens. Named ones are stored as hashes only.

use std::sync::Weak;

use netsluice_api::{ErrorCode, Result};
use netsluice_gate::{DeviceScope, Gate, Identity};
use netsluice_store::{StateDir, Store, random_id};
use ring::digest::{SHA256, SHA256_OUTPUT_LEN, digest};
use serde::{Deserialize, Serialize};

use crate::tasks;

const KIND: &str = "token";
const DEFAULT_NAME: &str = "default";

/// A secret's SHA-256.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Fingerprint([u8; SHA256_OUTPUT_LEN]);

impl Fingerprint {
    fn of(secret: &str) -> Self {
        let mut bytes = [0; SHA256_OUTPUT_LEN];
        bytes.copy_from_slice(digest(&SHA256, secret.as_bytes()).as_ref());
        Self(bytes)
    }

    fn stored_key(self) -> String {
        hex::encode(self.0)
    }
}

/// What a token's holder may do.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Token {
    pub name: String,
    /// Globs and selectors; every device if there are none.
    pub devices: Vec<String>,
    pub may_write: bool,
}

impl Token {
    pub(super) fn identity(&self, gate: Weak<Gate>) -> Result<Identity> {
        let devices = (!self.devices.is_empty())
            .then(|| DeviceScope::selecting(&self.devices, gate))
            .transpose()?;
        Ok(Identity { name: self.name.clone(), devices, may_write: self.may_write })
    }
}

pub struct Tokens {
    store: Store,
    default_secret: String,
    default_fingerprint: Fingerprint,
}

impl Tokens {
    /// The default token, which may do everything, is `chosen`, or else generated once and kept.
    pub fn new(state: &StateDir, store: Store, chosen: Option<String>) -> Result<Self> {
        let default_secret = match chosen {
            Some(secret) if secret.bytes().all(|byte| byte.is_ascii_graphic()) => secret,
            Some(_) => {
                let rule =
                    "NETSLUICE_TOKEN goes into an HTTP header, so it must be ASCII without spaces";
                return Err(ErrorCode::InvalidArgument.error(rule));
            }
            None => format!("nsl_{}", hex::encode(state.key("bearer.key")?)),
        };
        Ok(Self { store, default_fingerprint: Fingerprint::of(&default_secret), default_secret })
    }

    pub fn default_secret(&self) -> &str {
        &self.default_secret
    }

    /// Returns the secret, which cannot be shown again.
    pub async fn add(&self, token: &Token) -> Result<String> {
        let name = token.name.as_str();
        let invalid = |problem: &str| {
            Err(ErrorCode::InvalidArgument.error(format!("the token name `{name}` {problem}")))
        };
        if name.is_empty()
            || !name.chars().all(|it| it.is_ascii_alphanumeric() || "-_.@".contains(it))
        {
            return invalid("may hold only letters, digits and - _ . @");
        }
        if name == DEFAULT_NAME
            || name == Identity::local().name
            || self.list().await?.iter().any(|it| it.name == name)
        {
            return invalid("is taken");
        }
        token.identity(Weak::new())?;
        let secret = format!("nsl_{}{}", random_id(), random_id());
        self.store.namespace(KIND, "").put(&Fingerprint::of(&secret).stored_key(), token).await?;
        Ok(secret)
    }

    pub async fn list(&self) -> Result<Vec<Token>> {
        Ok(self.store.all_sound(KIND).await?.into_iter().map(|object| object.value).collect())
    }

    /// Also cancels its unfinished tasks, which would otherwise go on using its rights.
    pub async fn remove(&self, name: &str) -> Result<()> {
        let found = self
            .store
            .all_sound::<Token>(KIND)
            .await?
            .into_iter()
            .find(|object| object.value.name == name);
        let found = found
            .ok_or_else(|| ErrorCode::NotFound.error(format!("no token is named `{name}`")))?;
        self.store.namespace(KIND, "").delete(&found.key).await?;
        Ok(tasks::cancel_all(&self.store, name).await?)
    }

    /// Fingerprints are compared, so timing says nothing about a secret.
    /// The database is asked each time, so removing a token takes effect at once.
    pub(super) async fn find(&self, secret: &str) -> Result<Option<(Fingerprint, Token)>> {
        let presented = Fingerprint::of(secret);
        Ok(self.with_fingerprint(presented).await?.map(|token| (presented, token)))
    }

    pub(super) async fn with_fingerprint(&self, fingerprint: Fingerprint) -> Result<Option<Token>> {
        if fingerprint == self.default_fingerprint {
            let name = DEFAULT_NAME.to_owned();
            return Ok(Some(Token { name, devices: Vec::new(), may_write: true }));
        }
        Ok(self.store.namespace(KIND, "").get(&fingerprint.stored_key()).await?)
    }
}
