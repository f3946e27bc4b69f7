//! Credentials that are kept elsewhere. An inventory only says where; they are fetched for a login.

use std::fmt;
use std::sync::Arc;

use netsluice_api::Result;

use crate::fault;

/// What `%VAULT{}` or `%KEYRING{}` names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StoredSecret {
    /// The path starts with the mount, as `vault kv get` takes it.
    Vault {
        path: String,
        field: String,
    },
    Keyring {
        service: String,
        user: String,
    },
}

/// The parts of a login that have yet to be fetched.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StoredLogin {
    pub username: Option<Arc<StoredSecret>>,
    pub password: Option<Arc<StoredSecret>>,
    pub key_passphrase: Option<Arc<StoredSecret>>,
    pub enable_password: Option<Arc<StoredSecret>>,
}

impl StoredLogin {
    pub fn secrets(&self) -> impl Iterator<Item = &Arc<StoredSecret>> {
        let Self { username, password, key_passphrase, enable_password } = self;
        [username, password, key_passphrase, enable_password].into_iter().flatten()
    }
}

impl StoredSecret {
    /// No error quotes the argument, which may be part of a password that only looks like markup.
    pub(crate) fn vault(argument: &str) -> Result<Self> {
        let (path, field) = argument.rsplit_once('#').unwrap_or_default();
        let path = path.trim().trim_matches('/');
        let is_step = |step: &str| !matches!(step, "" | "." | "..");
        if !path.contains('/') || !path.split('/').all(is_step) || !is_name(argument, field) {
            return Err(fault("%VAULT{} takes MOUNT/PATH#FIELD, as in %VAULT{kv/lab/r1#pw}"));
        }
        Ok(Self::Vault { path: path.to_owned(), field: field.trim().to_owned() })
    }

    /// A service may be a URL, so the last slash divides.
    pub(crate) fn keyring(argument: &str) -> Result<Self> {
        let (service, user) = argument.rsplit_once('/').unwrap_or_default();
        if service.is_empty() || !is_name(argument, user) {
            return Err(fault("%KEYRING{} takes SERVICE/USER, as in %KEYRING{lab/admin}"));
        }
        Ok(Self::Keyring { service: service.to_owned(), user: user.to_owned() })
    }
}

fn is_name(argument: &str, last_part: &str) -> bool {
    !last_part.trim().is_empty() && !argument.contains(char::is_control)
}

impl fmt::Display for StoredSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vault { path, field } => write!(f, "%VAULT{{{path}#{field}}}"),
            Self::Keyring { service, user } => write!(f, "%KEYRING{{{service}/{user}}}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_is_accepted_stays_in_its_mount() {
        let mut random = fastrand::Rng::with_seed(18);
        let pieces = ["a", "é", "/", "/", "#", ".", "..", " ", "\n", "%2e", "?"];
        let mut accepted = 0;
        for _ in 0..20_000 {
            let text: String =
                (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            if let Ok(StoredSecret::Vault { path, field }) = StoredSecret::vault(&text) {
                assert!(path.split('/').all(|step| !["", ".", ".."].contains(&step)), "{text:?}");
                assert!(!field.is_empty() && !field.contains('#'), "{text:?}");
                accepted += 1;
            }
            if let Ok(secret) = StoredSecret::keyring(&text) {
                assert_eq!(secret.to_string(), format!("%KEYRING{{{text}}}"));
            }
        }
        assert!(accepted > 20, "{accepted}");
    }
}
