//! Where Vault is, and one exchange with it.

use std::time::{Duration, Instant};

use netsluice_api::{Error, Result};
use netsluice_http::{Method, Request, Service, StatusCode, Verify};
use netsluice_inventory::Environment;
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::{FAILURE_LIFETIME, fault};

const PATIENCE: Duration = Duration::from_secs(10);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');
const LONGEST_QUOTE: usize = 200;
/// Vault's own client would connect differently with these, so they are not passed over.
const UNSUPPORTED: [&str; 7] = [
    "VAULT_CAPATH",
    "VAULT_CACERT_BYTES",
    "VAULT_CLIENT_CERT",
    "VAULT_TLS_SERVER_NAME",
    "VAULT_PROXY_ADDR",
    "VAULT_HTTP_PROXY",
    "VAULT_WRAP_TTL",
];

pub(super) struct Api {
    service: Service,
    namespace: Option<String>,
    /// So that a thousand paths do not each wait for a server that is away.
    outage: Mutex<Option<(Instant, Error)>>,
    pub warning: Option<&'static str>,
}

/// It has no `Debug`, since it holds secrets.
pub(super) struct Reply {
    pub status: StatusCode,
    /// Null if it is not JSON.
    pub body: Value,
}

impl Api {
    pub fn new(environment: &Environment) -> Result<Self> {
        let setting = |name| environment.setting(name);
        let address = setting("VAULT_AGENT_ADDR").or(setting("VAULT_ADDR"));
        let address =
            address.ok_or_else(|| fault("VAULT_ADDR is not set in the process's environment"))?;
        if let Some(name) = UNSUPPORTED.into_iter().find(|name| setting(name).is_some()) {
            return Err(fault(format!("{name} is not supported; unset it")));
        }
        let verify = match (environment.flag("VAULT_SKIP_VERIFY"), setting("VAULT_CACERT")) {
            (Some(true), _) => Verify::Nothing,
            (_, Some(file)) => Verify::CaFile(file.into()),
            _ => Verify::SystemRoots,
        };
        let is_unchecked = verify == Verify::Nothing;
        let patience = setting("VAULT_CLIENT_TIMEOUT").map_or(Ok(PATIENCE), seconds)?;
        let service = Service::new("Vault", address, verify, patience)?;
        let warning = match (service.is_in_clear(), is_unchecked) {
            (true, _) => {
                Some("VAULT_ADDR is http, so all that Vault sends can be read on the network")
            }
            (_, true) => Some("VAULT_SKIP_VERIFY is set, so Vault's certificate is not checked"),
            _ => None,
        };
        let namespace = setting("VAULT_NAMESPACE").map(str::to_owned);
        Ok(Self { service, namespace, outage: Mutex::default(), warning })
    }

    pub fn get(&self, path: &str, token: &SecretString) -> Result<Reply> {
        self.send(&Method::GET, path, token.expose_secret(), "")
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Reply> {
        self.send(&Method::POST, path, "", &body.to_string())
    }

    fn send(&self, method: &Method, path: &str, token: &str, body: &str) -> Result<Reply> {
        if let Some((_, error)) =
            self.outage.lock().as_ref().filter(|(at, _)| at.elapsed() < FAILURE_LIFETIME)
        {
            return Err(error.clone());
        }
        let mut headers = vec![("x-vault-request", "true")];
        headers.extend((!token.is_empty()).then_some(("x-vault-token", token)));
        headers.extend(self.namespace.as_deref().map(|name| ("x-vault-namespace", name)));
        let target = &format!("/v1/{}", utf8_percent_encode(path, ESCAPED));
        let answer = self.service.send(Request { method, target, headers: &headers, body });
        let answer = answer
            .inspect_err(|error| *self.outage.lock() = Some((Instant::now(), error.clone())))?;
        Ok(Reply {
            status: answer.status,
            body: serde_json::from_slice(&answer.body).unwrap_or_default(),
        })
    }
}

impl Reply {
    /// Vault's own words for what went wrong, on one line.
    pub fn errors(&self) -> String {
        let errors = self.body["errors"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let words: Vec<_> = errors.flat_map(str::split_whitespace).collect();
        words.join(" ").chars().filter(|c| !c.is_control()).take(LONGEST_QUOTE).collect()
    }

    /// Old versions answer this as they do a path that is denied.
    pub fn refuses_token(&self) -> bool {
        self.status == StatusCode::FORBIDDEN && self.errors().contains("invalid token")
    }

    pub fn failure(&self) -> Error {
        let (status, errors) = (self.status, self.errors());
        fault(match status {
            _ if self.refuses_token() => {
                "the login to Vault has expired or is not valid".to_owned()
            }
            StatusCode::SERVICE_UNAVAILABLE if errors.contains("sealed") => {
                "Vault is sealed".to_owned()
            }
            _ if status.is_redirection() => {
                "Vault redirects, which is not followed; set VAULT_ADDR to the active node"
                    .to_owned()
            }
            _ if status.is_success() => {
                "the answer from VAULT_ADDR is not in Vault's form".to_owned()
            }
            _ if errors.is_empty() => format!("Vault answered {status}"),
            _ => format!("Vault answered {status}: {errors}"),
        })
    }
}

/// `30`, `30s` or `2m`.
fn seconds(text: &str) -> Result<Duration> {
    let (number, unit) =
        text.strip_suffix('m').map_or((text.trim_end_matches('s'), 1), |it| (it, 60));
    let number = number.parse::<u16>().ok().filter(|number| *number > 0);
    let number =
        number.ok_or_else(|| fault("VAULT_CLIENT_TIMEOUT must look like 30, 30s or 2m"))?;
    Ok(Duration::from_secs(u64::from(number) * unit))
}
