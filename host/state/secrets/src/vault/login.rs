//! The token that Vault is asked with: the operator's own, or one from AppRole.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use netsluice_api::{Error, Result};
use netsluice_http::StatusCode;
use netsluice_inventory::Environment;
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;

use super::api::{Api, Reply};
use crate::fault;

/// By default, Vault locks a role after five failed logins that are under 15 minutes apart.
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(16 * 60);

pub(super) enum Login {
    Token(Given),
    AppRole(AppRole),
    /// An agent or proxy may add its own.
    Anonymous,
}

/// A file is read at each use, since an agent may replace what it holds.
pub(super) enum Given {
    Value(SecretString),
    File(PathBuf),
}

pub(super) struct AppRole {
    path: String,
    role_id: Given,
    secret_id: Option<Given>,
    state: Mutex<State>,
}

#[derive(Default)]
enum State {
    #[default]
    LoggedOut,
    /// `until` is absent for a token that does not expire.
    LoggedIn {
        token: SecretString,
        until: Option<Instant>,
    },
    Refused {
        request: SecretString,
        at: Instant,
        error: Error,
    },
}

impl Given {
    fn of(environment: &Environment, name: &str) -> Option<Self> {
        let value = environment.setting(name).map(|value| Self::Value(value.into()));
        value.or_else(|| Some(Self::File(environment.setting(&format!("{name}_FILE"))?.into())))
    }

    fn read(&self) -> Result<SecretString> {
        match self {
            Self::Value(value) => Ok(value.clone()),
            Self::File(path) => read_file(path).map_err(|cause| unreadable(path, &cause)),
        }
    }
}

impl Login {
    pub fn new(environment: &Environment) -> Result<Self> {
        let given = |name| Given::of(environment, name);
        Ok(match (given("VAULT_ROLE_ID"), given("VAULT_SECRET_ID"), given("VAULT_TOKEN")) {
            (Some(role_id), secret_id, _) => {
                let mount = environment.setting("VAULT_APPROLE_MOUNT").unwrap_or("approle");
                let path = format!("auth/{}/login", mount.trim_matches('/'));
                Self::AppRole(AppRole { path, role_id, secret_id, state: Mutex::default() })
            }
            (None, Some(_), _) => return Err(fault("AppRole also needs VAULT_ROLE_ID")),
            (None, None, Some(token)) => Self::Token(token),
            (None, None, None) => Self::Anonymous,
        })
    }

    /// Empty if there is none.
    pub fn token(&self, api: &Api) -> Result<SecretString> {
        match self {
            Self::Token(token) => token.read(),
            Self::AppRole(role) => role.token(api),
            Self::Anonymous => {
                // Where `vault login` leaves it.
                let Some(home) = std::env::home_dir() else { return Ok("".into()) };
                let path = home.join(".vault-token");
                match read_file(&path) {
                    Err(cause) if cause.kind() == ErrorKind::NotFound => Ok("".into()),
                    read => read.map_err(|cause| unreadable(&path, &cause)),
                }
            }
        }
    }

    /// After a refusal: whether the token was the cause, and another can be had.
    pub fn drop_if_dead(&self, api: &Api, token: &SecretString, refusal: &Reply) -> bool {
        let Self::AppRole(role) = self else { return false };
        let is_dead = refusal.refuses_token()
            || api
                .get("auth/token/lookup-self", token)
                .is_ok_and(|it| it.status == StatusCode::FORBIDDEN);
        let mut state = role.state.lock();
        // Another read may have logged in since.
        if is_dead
            && matches!(&*state, State::LoggedIn { token: own, .. } if own.expose_secret() == token.expose_secret())
        {
            *state = State::LoggedOut;
        }
        is_dead
    }
}

impl AppRole {
    fn token(&self, api: &Api) -> Result<SecretString> {
        let mut state = self.state.lock();
        if let State::LoggedIn { token, until } = &*state
            && until.is_none_or(|until| Instant::now() < until)
        {
            return Ok(token.clone());
        }
        let mut body = json!({"role_id": self.role_id.read()?.expose_secret()});
        if let Some(secret_id) = &self.secret_id {
            body["secret_id"] = secret_id.read()?.expose_secret().into();
        }
        let request = SecretString::from(body.to_string());
        if let State::Refused { request: refused, at, error } = &*state
            && refused.expose_secret() == request.expose_secret()
            && at.elapsed() < PAUSE_AFTER_REFUSAL
        {
            return Err(error.clone());
        }
        let (at, reply) = (Instant::now(), api.post(&self.path, &body)?);
        let auth = &reply.body["auth"];
        match (reply.status, auth["client_token"].as_str()) {
            (StatusCode::OK, Some(token)) => {
                let lease = auth["lease_duration"].as_u64().filter(|seconds| *seconds > 0);
                let until = lease.and_then(|it| at.checked_add(Duration::from_secs(it) / 10 * 9));
                *state = State::LoggedIn { token: token.into(), until };
                Ok(token.into())
            }
            (StatusCode::BAD_REQUEST | StatusCode::FORBIDDEN, _) => {
                let error =
                    fault(format!("Vault refused the AppRole login: \"{}\"", reply.errors()));
                *state = State::Refused { request, at, error: error.clone() };
                Err(error)
            }
            _ => Err(reply.failure()),
        }
    }
}

fn read_file(path: &Path) -> std::io::Result<SecretString> {
    Ok(std::fs::read_to_string(path)?.trim().into())
}

fn unreadable(path: &Path, cause: &std::io::Error) -> Error {
    fault(format!("{} cannot be read: {cause}", path.display()))
}
