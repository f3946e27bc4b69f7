//! The values of the policy's secrets, for the writers that fill in `%SECRET{name}`.

use std::collections::HashMap;

use netsluice_api::{Error, ErrorCode, Result};
use netsluice_policy::{Policy, Secret};
use netsluice_redact::{Literals, Marker, Placeholder};
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};

use crate::{Gate, Pinned};

const LONGEST_VALUE: usize = 1024;
/// The tokens of the values that each name has had on each device, newest first.
const SENT: &str = "sent-secrets";
const MOST_SENT: usize = 64;

/// By name, what [`Pinned::fetch_secrets`] has found in Vault or the keyring.
pub(crate) type FetchedSecrets = Mutex<HashMap<String, Result<SecretValue>>>;

/// What a marker stands for. It is masked by value already.
#[derive(Clone, Debug)]
pub struct SecretValue {
    pub name: String,
    value: SecretString,
}

impl SecretValue {
    pub fn new(name: &str, value: &str) -> Self {
        Self { name: name.to_owned(), value: value.into() }
    }

    pub fn expose(&self) -> &str {
        self.value.expose_secret()
    }

    /// For a value that cannot go where its marker stands. `cause` must not tell of the value.
    pub fn unfit(&self, cause: &str) -> Error {
        unusable(&self.name, cause)
    }
}

fn unusable(name: &str, cause: &str) -> Error {
    ErrorCode::InvalidArgument
        .error(format!("{} cannot be filled in, because {cause}", Marker::text(name)))
        .with_hint("Only the operator can correct this.")
}

impl Gate {
    /// Looks the value up anew, and masks it from now on. The error has no part of it.
    pub async fn fetch_secret(&self, name: &str, secret: &Secret) -> Result<SecretValue> {
        let Ok(Some(stored)) = self.environment.stored(secret.source()) else {
            return self.secret_value(name, secret);
        };
        let value = self.stores.get(&stored).await.map_err(|it| unusable(name, &it.message))?;
        self.accept(name, "", value.expose_secret())
    }

    /// As [`Self::fetch_secret`], but it asks no store, and takes what that last gave.
    fn secret_value(&self, name: &str, secret: &Secret) -> Result<SecretValue> {
        let (source, failed) = (secret.source(), |it: Error| unusable(name, &it.message));
        let Some(stored) = self.environment.stored(source).map_err(failed)? else {
            return self.accept(name, source, &self.environment.expand(source).map_err(failed)?);
        };
        let value = self.stores.last_value(&stored);
        let value = value.ok_or_else(|| unusable(name, "it has not been fetched"))?;
        self.accept(name, "", value.expose_secret())
    }

    /// `source` is the markup that was expanded, if any was.
    fn accept(&self, name: &str, source: &str, value: &str) -> Result<SecretValue> {
        self.keep_secret(value.trim());
        // Markup that is not known is left as it is, and would become the password.
        let has_markup = |text: &str| {
            let mut signs = text.split(['%', '$']).skip(1);
            signs.any(|it| it.trim_start_matches(char::is_alphabetic).starts_with('{'))
        };
        let is_variable = |text: &str| {
            let name = text.strip_prefix('$').filter(|it| it.starts_with(char::is_uppercase));
            name.is_some_and(|it| it.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_')))
        };
        let cause = match value {
            _ if is_variable(source) || has_markup(source) && has_markup(value) => {
                "its `from` has markup that is not known; write %ENV{NAME}"
            }
            "" => "it is empty",
            it if it.contains(char::is_control) || it.trim() != it => {
                "it holds a line break or a control character, or has white space at an end"
            }
            it if it.len() > LONGEST_VALUE => "it is too long",
            it if Placeholder::find(it).is_some() => "it only stands for another value",
            it if !Literals::can_mask(it) => "it could not be told from ordinary output and masked",
            _ => return Ok(SecretValue::new(name, value)),
        };
        Err(unusable(name, cause))
    }

    /// A redacted diff whose added lines have these secrets' markers in place of their tokens.
    pub fn with_markers(&self, diff: &str, secrets: &[SecretValue]) -> String {
        let marked = |line: &str| {
            secrets.iter().filter(|_| line.starts_with('+')).fold(line.to_owned(), |line, it| {
                line.replace(&self.redactor.token(it.expose()), &Marker::text(&it.name))
            })
        };
        diff.split_inclusive('\n').map(marked).collect()
    }

    /// One that cannot be had fails only the changes that need it.
    pub(crate) fn keep_secrets_of(&self, policy: &Policy) {
        policy.secrets().for_each(|(name, secret)| _ = self.secret_value(name, secret));
    }
}

impl Pinned {
    /// The policy's entry for a name, if this device may have it.
    pub fn secret(&self, name: &str) -> Result<Secret> {
        // Whoever gives an address also chooses what listens there, and what it is called.
        if !self.peer.is_listed() {
            let marker = Marker::text(name);
            let message =
                format!("{marker} is only for devices that are reached as the testbed says");
            return Err(ErrorCode::CommandDenied.error(message));
        }
        self.gate.policy().secret(name, self.name()).cloned()
    }

    /// Fetches the secrets that a request names and this device may have. A failure is kept for
    /// [`Self::secret_value`]. An undo needs no values, so no store can hold it up.
    pub async fn fetch_secrets(&self, request: &str) {
        let names: Vec<_> =
            Marker::all(request).map(|it| it.name).filter(|_| !self.is_undo()).collect();
        for name in names {
            if let Ok(secret) = self.secret(name)
                && matches!(self.gate.environment.stored(secret.source()), Ok(Some(_)))
            {
                let value = self.gate.fetch_secret(name, &secret).await;
                self.fetched_secrets.lock().insert(name.to_owned(), value);
            }
        }
    }

    pub fn secret_value(&self, name: &str) -> Result<SecretValue> {
        let (secret, fetched) =
            (self.secret(name)?, self.fetched_secrets.lock().get(name).cloned());
        fetched.unwrap_or_else(|| self.gate.secret_value(name, &secret))
    }

    /// Keeps the token of a value that is about to be sent. A later undo can then tell it from other
    /// people's secrets, although the name may have another value by then, or none.
    pub async fn note_sent(&self, secret: &SecretValue) -> Result<()> {
        let token = self.gate.redactor.token(secret.expose());
        let note = |tokens: &mut Option<Vec<String>>| {
            let tokens = tokens.get_or_insert_default();
            tokens.retain(|it| *it != token);
            tokens.insert(0, token.clone());
            tokens.truncate(MOST_SENT);
        };
        Ok(self.gate.store.namespace(SENT, "").update(&self.sent_key(&secret.name), note).await?)
    }

    /// What [`Self::note_sent`] has kept, newest first.
    pub async fn sent_tokens(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.gate.store.namespace(SENT, "").get(&self.sent_key(name)).await?.unwrap_or_default())
    }

    fn sent_key(&self, name: &str) -> String {
        format!("{name} {}", self.name())
    }
}
