//! Who is at the other end, and whose rules and locks apply there.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use futures::{StreamExt, stream};
use netsluice_api::{ErrorCode, Result};
use netsluice_gate::{Caller, Gate, Peer};
use netsluice_inventory::{Device, Endpoint, Inventory};
use netsluice_yang::Folder;
use secrecy::SecretString;

use crate::{Connector, Simulators};

pub(crate) const SIMULATED: &str = "sim://";
const LOOKUPS_AT_ONCE: usize = 64;

/// A device as a caller names it.
pub struct Address {
    /// A testbed name or alias, `sim://PROFILE`, a host name or an IP address.
    pub host: String,
    pub port: u16,
    pub username: String,
    pub password: Option<SecretString>,
}

pub(crate) enum Route {
    /// Looked up for each operation, so that it follows the testbed.
    Testbed,
    /// With the caller's own credentials. Each address has been judged.
    Given(Vec<Endpoint>),
    /// `instance` is never the same for two devices.
    Simulated { connect: Connector, instance: String },
}

pub(crate) struct Remote {
    /// What the gate counts, audits and locks it under.
    pub name: String,
    pub host: String,
    pub port: u16,
    pub route: Route,
    /// The addresses at which testbed entries lend it their rules.
    addresses: Vec<String>,
    /// Host names of the testbed that did not resolve. Any may be this device, so their rules apply too.
    unresolved: Vec<String>,
}

impl Remote {
    pub fn of_testbed(device: &Device) -> Result<Self> {
        let Endpoint { host, port, .. } = device.netconf()?.endpoint;
        Ok(Self {
            name: device.name.clone(),
            host,
            port,
            route: Route::Testbed,
            addresses: Vec::new(),
            unresolved: Vec::new(),
        })
    }

    /// `name` tells this instance from others of its profile.
    pub async fn simulated(
        simulators: Simulators,
        host: &str,
        name: String,
        yang_dir: Option<Folder>,
    ) -> Result<Self> {
        let profile = host.trim_start_matches(SIMULATED).to_owned();
        let connect = crate::compute(move || simulators(&profile, yang_dir)).await??;
        Ok(Self {
            name,
            host: host.to_owned(),
            port: 830,
            route: Route::Simulated { connect, instance: netsluice_store::random_id() },
            addresses: Vec::new(),
            unresolved: Vec::new(),
        })
    }

    /// A testbed device, entered with the caller's credentials and no others.
    pub fn with_login(device: &Device, address: Address) -> Result<Self> {
        let own = device.netconf()?.endpoint;
        let endpoint = Endpoint {
            username: Some(address.username),
            password: address.password,
            key_file: None,
            key_passphrase: None,
            stored: Default::default(),
            // Its route and host key settings still hold, but no local key is offered.
            ssh_options: [&["-oPubkeyAuthentication=no".to_owned()], &own.ssh_options[..]].concat(),
            ..own
        };
        Ok(Self { route: Route::Given(vec![endpoint]), ..Self::of_testbed(device)? })
    }

    /// An address that the caller chose. It is resolved once, so that what is dialled is what was judged.
    pub async fn ad_hoc(gate: &Gate, caller: &Caller, address: Address) -> Result<Self> {
        let Address { host, port, username, password } = address;
        let unresolved = |cause| {
            ErrorCode::DeviceUnreachable
                .error(format!("{host} is no testbed device, and does not resolve: {cause}"))
        };
        let ips = resolve(&host).await.map_err(unresolved)?;
        gate.policy()
            .judge_connect(&host, &ips, port)
            .map_err(|error| gate.refuse(caller, None, &host, error))?;

        let (names, unresolved) = sort_names(look_up_testbed(gate).await?, &ips);

        let endpoint = |ip: &IpAddr| Endpoint {
            username: Some(username.clone()),
            password: password.clone(),
            ..Endpoint::new(&ip.to_string(), port)
        };
        let mut remote = Self {
            name: ips.first().map(|ip| SocketAddr::new(*ip, port).to_string()).unwrap_or_default(),
            route: Route::Given(ips.iter().map(endpoint).collect()),
            addresses: ips
                .iter()
                .map(IpAddr::to_string)
                .chain([host.clone()])
                .chain(names)
                .collect(),
            unresolved,
            host,
            port,
        };
        let entries = remote.entries(gate)?;
        let same_port =
            entries.iter().find(|entry| entry.netconf().is_ok_and(|it| it.endpoint.port == port));
        if let Some(entry) = same_port.or(entries.first().filter(|_| caller.is_scoped())) {
            remote.name.clone_from(&entry.name);
        }
        Ok(remote)
    }

    /// The testbed entries that this remote is, or may be.
    pub fn entries(&self, gate: &Gate) -> Result<Vec<Arc<Device>>> {
        if matches!(self.route, Route::Simulated { .. }) {
            return Ok(Vec::new());
        }
        let inventory = gate.inventory()?;
        if self.addresses.is_empty() {
            return Ok(vec![inventory.find(&self.name)?]);
        }
        Ok(at(&inventory, &self.addresses))
    }

    /// The device as the inventory has it now.
    pub fn peer(&self, gate: &Gate) -> Result<Peer> {
        let (address, endpoints) = match &self.route {
            Route::Testbed => return Ok(Peer::device(gate.inventory()?.find(&self.name)?)),
            Route::Given(endpoints) => (self.name.clone(), endpoints.clone()),
            Route::Simulated { instance, .. } => {
                (format!("{}#{instance}", self.host), vec![Endpoint::new(&self.host, self.port)])
            }
        };
        let possible = if self.unresolved.is_empty() {
            Vec::new()
        } else {
            at(&*gate.inventory()?, &self.unresolved)
        };
        Ok(Peer::given(&self.name, address, endpoints).with_entries(self.entries(gate)?, possible))
    }

    pub fn is_open_to(&self, gate: &Gate, caller: &Caller) -> bool {
        let may_use_all =
            |entries: Vec<Arc<Device>>| entries.iter().all(|entry| caller.may_use(&entry.name));
        caller.may_use(&self.name)
            && (!caller.is_scoped() || self.entries(gate).is_ok_and(may_use_all))
    }

    /// Whether the testbed has since dropped the device, or put it elsewhere.
    pub fn has_moved(&self, gate: &Gate) -> bool {
        let (Route::Testbed, Ok(inventory)) = (&self.route, gate.inventory()) else { return false };
        let now = inventory.find(&self.name).and_then(|device| Self::of_testbed(&device));
        !now.is_ok_and(|now| {
            (&now.name, &now.host, now.port) == (&self.name, &self.host, self.port)
        })
    }
}

async fn resolve(host: &str) -> std::io::Result<Vec<IpAddr>> {
    let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), 0)).await?;
    let mut ips: Vec<IpAddr> = found.map(|socket| socket.ip().to_canonical()).collect();
    ips.sort_unstable();
    ips.dedup();
    Ok(ips)
}

fn at(inventory: &Inventory, addresses: &[String]) -> Vec<Arc<Device>> {
    let mut entries: Vec<_> =
        addresses.iter().flat_map(|address| inventory.at_address(address)).cloned().collect();
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    entries.dedup_by(|a, b| a.name == b.name);
    entries
}

/// Looks up every host name of the testbed.
async fn look_up_testbed(gate: &Gate) -> Result<Vec<(String, Option<Vec<IpAddr>>)>> {
    let names: Vec<String> = gate.inventory()?.host_names().map(str::to_owned).collect();
    let lookups = stream::iter(names).map(|name: String| async move {
        let found = resolve(&name).await.ok();
        (name, found)
    });
    Ok(lookups.buffer_unordered(LOOKUPS_AT_ONCE).collect().await)
}

/// The names that lead to one of `ips`, and those that may, because they did not resolve.
fn sort_names(
    lookups: Vec<(String, Option<Vec<IpAddr>>)>,
    ips: &[IpAddr],
) -> (Vec<String>, Vec<String>) {
    let (mut matching, mut unresolved) = (Vec::new(), Vec::new());
    for (name, found) in lookups {
        match found {
            Some(found) if found.iter().any(|ip| ips.contains(ip)) => matching.push(name),
            Some(_) => {}
            None => unresolved.push(name),
        }
    }
    (matching, unresolved)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_does_not_resolve_is_not_ruled_out() {
        let ip = |last: u8| vec![IpAddr::from([192, 0, 2, last])];
        let lookups = vec![
            ("here".into(), Some(ip(1))),
            ("elsewhere".into(), Some(ip(2))),
            ("lost".into(), None),
        ];
        assert_eq!(sort_names(lookups, &ip(1)), (vec!["here".to_owned()], vec!["lost".to_owned()]));
    }
}
