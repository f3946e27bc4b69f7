//! HashiCorp Vault's key-value engine, read as `vault kv get` reads it.

mod api;
mod login;

use netsluice_api::Result;
use netsluice_http::StatusCode;
use netsluice_inventory::Environment;
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use self::api::{Api, Reply};
use self::login::Login;
use crate::{Fields, fault};

pub(crate) struct Vault {
    api: Api,
    login: Login,
    mounts: Mutex<Vec<Mount>>,
}

#[derive(Clone)]
struct Mount {
    /// With a slash at its end. One mount never lies inside another.
    path: String,
    is_versioned: bool,
}

impl Vault {
    pub fn new(environment: &Environment) -> Result<Self> {
        Ok(Self {
            api: Api::new(environment)?,
            login: Login::new(environment)?,
            mounts: Mutex::default(),
        })
    }

    pub fn warning(&self) -> Option<&'static str> {
        self.api.warning
    }

    /// The newest version at a path that starts with its mount.
    pub fn read(&self, path: &str) -> Result<Fields> {
        let mount = self.mount_of(path)?;
        let inner = &path[mount.path.len()..];
        let (infix, place) =
            if mount.is_versioned { ("data/", "/data/data") } else { ("", "/data") };
        let reply = self.get(&format!("{}{infix}{inner}", mount.path))?;
        if let (StatusCode::OK, Some(Value::Object(fields))) =
            (reply.status, reply.body.pointer(place))
        {
            return Ok(fields.iter().map(|(name, value)| (name.clone(), text(value))).collect());
        }
        // The mount may have been moved, or upgraded.
        self.mounts.lock().retain(|known| known.path != mount.path);
        Err(match reply.status {
            StatusCode::NOT_FOUND if reply.body.pointer("/data/metadata").is_some() => {
                fault("the newest version in Vault has been deleted")
            }
            StatusCode::NOT_FOUND if mount.is_versioned && inner.starts_with("data/") => fault(
                "Vault has nothing at that path; write it as for `vault kv get`, without `data/`",
            ),
            StatusCode::NOT_FOUND => fault("Vault has nothing at that path"),
            StatusCode::FORBIDDEN if !reply.refuses_token() => {
                fault("Vault denies reading that path")
            }
            _ => reply.failure(),
        })
    }

    /// Only Vault knows where a mount's name ends. It tells anyone who has any right under it.
    fn mount_of(&self, path: &str) -> Result<Mount> {
        let mut mounts = self.mounts.lock();
        if let Some(known) = mounts.iter().find(|mount| path.starts_with(&mount.path)) {
            return Ok(known.clone());
        }
        let reply = self.get(&format!("sys/internal/ui/mounts/{path}"))?;
        let data = &reply.body["data"];
        let name = match (reply.status, data["path"].as_str()) {
            (StatusCode::OK, Some(name)) => name,
            (StatusCode::FORBIDDEN, _) if !reply.refuses_token() => {
                return Err(fault("Vault denies reading that path, or has no such mount"));
            }
            _ => return Err(reply.failure()),
        };
        // Reading from another engine may have effects, such as making an account.
        if !matches!(data["type"].as_str(), Some("kv" | "generic")) {
            return Err(fault("that mount of Vault is not a key-value engine"));
        }
        // A path may start with namespaces, which the answer leaves out.
        let start = format!("/{path}").find(&format!("/{name}")).filter(|_| name.ends_with('/'));
        let start =
            start.ok_or_else(|| fault("that path names a mount of Vault, and nothing in it"))?;
        let mount = Mount {
            path: path[..start + name.len()].to_owned(),
            is_versioned: data["options"]["version"] == "2",
        };
        mounts.push(mount.clone());
        Ok(mount)
    }

    fn get(&self, path: &str) -> Result<Reply> {
        let token = self.login.token(&self.api)?;
        let reply = self.api.get(path, &token)?;
        if reply.status == StatusCode::FORBIDDEN && token.expose_secret().is_empty() {
            return Err(fault(
                "there is no login to Vault; set VAULT_TOKEN, or VAULT_ROLE_ID for AppRole",
            ));
        }
        if reply.status == StatusCode::FORBIDDEN
            && self.login.drop_if_dead(&self.api, &token, &reply)
        {
            return self.api.get(path, &self.login.token(&self.api)?);
        }
        Ok(reply)
    }
}

fn text(value: &Value) -> Option<SecretString> {
    match value {
        Value::String(text) => Some(text.as_str().into()),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}
