//! Where a request goes, and the credentials that go with it.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use hyper::header::{AUTHORIZATION, HeaderMap, HeaderName};
use netsluice_access_cli::{Cli, Driver};
use netsluice_api::{ErrorCode, Result};
use netsluice_gate::{Caller, Gate, Peer, Pinned, Protocol, Purpose};
use netsluice_inventory::{Endpoint, RestConnection, Verify};
use netsluice_redact::SecretRules;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::invalid;
use crate::request::header_value;
use netsluice_platform::vocabulary::{Service, vocabulary};

/// The driver of a platform that has none of its own, such as a controller.
const PLAIN_OS: &str = "generic";

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Destination {
    Device(String),
    Service(String),
    /// One that the policy grants to the calling plugin.
    Origin(String),
}

pub struct Site {
    /// What the gate knows it as: a device's name, or else its origin.
    pub name: String,
    pub kind: Kind,
    pub connection: RestConnection,
    /// Every path is put after this.
    pub root: Url,
    pub credentials: HeaderMap,
}

pub enum Kind {
    Device { driver: Arc<Driver> },
    Service(&'static Service),
    Origin,
}

impl Site {
    pub async fn find(
        cli: &Cli,
        caller: &Arc<Caller>,
        to: &Destination,
        purpose: Purpose,
    ) -> Result<(Self, Pinned)> {
        let gate = &cli.gate;
        let site = match to {
            Destination::Device(name) => {
                let device = gate.device(caller, name)?;
                device.rest()?;
                let pinned =
                    gate.pin(caller, Peer::device(device), Protocol::Http, purpose).await?;
                return Ok((Self::device(cli, &pinned).await?, pinned));
            }
            Destination::Service(name) => Self::service(gate, name)?,
            Destination::Origin(origin) => {
                let site = Self::at(origin, Kind::Origin).filter(|site| site.root.path() == "/");
                site.ok_or_else(|| invalid("an origin is a scheme, a host and perhaps a port"))?
            }
        };
        site.check_granted(gate, caller)?;
        let peer =
            Peer::service(&site.name, site.root.to_string(), site.connection.endpoint.clone());
        Ok((site, gate.pin(caller, peer, Protocol::Http, purpose).await?))
    }

    async fn device(cli: &Cli, pinned: &Pinned) -> Result<Self> {
        let device = pinned.entry()?;
        let mut connection = device.rest()?;
        pinned.fill_endpoint(&mut connection.endpoint).await?;
        let driver = match cli.platforms.driver(pinned.subject().os).await {
            Err(error) if error.code == ErrorCode::Unsupported => {
                cli.platforms.driver(PLAIN_OS).await
            }
            driver => driver,
        }?;

        let Endpoint { host, port, username, password, .. } = &connection.endpoint;
        let scheme = if connection.https { "https" } else { "http" };
        let host = if host.contains(':') { format!("[{host}]") } else { host.clone() };
        let root = Url::parse(&format!("{scheme}://{host}:{port}")).map_err(|cause| {
            let message = format!("the rest connection of {} is invalid: {cause}", device.name);
            ErrorCode::InventoryError.error(message)
        })?;
        let mut credentials = HeaderMap::new();
        if let (Some(username), Some(password)) = (username, password) {
            let pair = BASE64_STANDARD.encode(format!("{username}:{}", password.expose_secret()));
            cli.gate.keep_secret(&pair);
            credentials
                .insert(AUTHORIZATION, header_value(&AUTHORIZATION, &format!("Basic {pair}"))?);
        }
        let name = device.name.clone();
        Ok(Self { name, kind: Kind::Device { driver }, connection, root, credentials })
    }

    fn service(gate: &Gate, name: &str) -> Result<Self> {
        let unknown = || ErrorCode::NotFound.error(format!("no service is named `{name}`"));
        let service = vocabulary().services.get(name).ok_or_else(unknown)?;
        let unusable = |setting: &str, fault: &str| {
            (ErrorCode::Unsupported.error(format!("{setting} {fault}")))
                .with_hint("Ask the operator to set it, in the environment or in .env.")
        };
        let setting = |name: &str| gate.setting(name).ok_or_else(|| unusable(name, "is not set"));
        let mut site =
            Self::at(setting(&service.url)?, Kind::Service(service)).ok_or_else(|| {
                unusable(&service.url, "must be an http or https URL, with no account or query")
            })?;
        for header in &service.headers {
            let name = HeaderName::from_static(&header.name);
            let value = format!("{}{}", header.prefix, setting(&header.setting)?);
            let value = header_value(&name, &value)
                .map_err(|_| unusable(&header.setting, "must be one line of ASCII"))?;
            site.credentials.insert(name, value);
        }
        if let Some(file) = service.ca_file.iter().find_map(|name| setting(name).ok()) {
            site.connection.verify = Verify::CaFile(file.into());
        }
        Ok(site)
    }

    fn at(url: &str, kind: Kind) -> Option<Self> {
        let root = Url::parse(url).ok()?;
        let name = root.origin().ascii_serialization();
        let is_plain = matches!(root.scheme(), "http" | "https")
            && root.as_str() == format!("{name}{}", root.path());
        let host = root.host_str()?.trim_matches(['[', ']']);
        let connection = RestConnection {
            endpoint: Endpoint::new(host, root.port_or_known_default()?),
            https: root.scheme() == "https",
            verify: Verify::SystemRoots,
        };
        is_plain.then(|| Self { name, kind, connection, root, credentials: HeaderMap::new() })
    }

    /// Each drop-in on the way to this call must have the origin. Only a drop-in may name one itself.
    fn check_granted(&self, gate: &Gate, caller: &Caller) -> Result<()> {
        let policy = gate.policy();
        let lacks = |caller: &&Caller| {
            !policy.plugin(&caller.plugin).is_some_and(|grants| grants.allows_origin(&self.name))
        };
        let naming = matches!(self.kind, Kind::Origin).then_some(caller);
        let drop_ins = caller.lineage().filter(|caller| caller.is_confined());
        let Some(lacking) = naming.into_iter().chain(drop_ins).find(lacks) else { return Ok(()) };
        let message = format!("{} is not among the `origins` of {}", self.name, lacking.plugin);
        Err(gate.refuse(caller, None, &self.name, ErrorCode::GrantDenied.error(message)))
    }

    /// The root's path, without a slash at its end.
    pub fn base(&self) -> &str {
        self.root.path().trim_end_matches('/')
    }

    pub fn redact(&self, gate: &Gate, text: &str) -> String {
        match &self.kind {
            Kind::Device { driver } => gate.redact(&driver.secrets, text),
            _ => gate.redact(&SecretRules::default(), text),
        }
        .into_owned()
    }
}

/// Has the services' tokens masked in all output, whether or not a request is ever made.
pub fn keep_service_secrets(gate: &Gate) {
    let headers = vocabulary().services.values().flat_map(|service| &service.headers);
    (headers.filter(|header| header.secret))
        .filter_map(|header| gate.setting(&header.setting))
        .for_each(|secret| gate.keep_secret(secret));
}
