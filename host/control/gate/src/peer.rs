//! What is at the other end of a connection, and whose rules apply there.

use std::sync::Arc;

use netsluice_api::Result;
use netsluice_inventory::{Device, Endpoint};
use netsluice_policy::Subject;

/// A way into a device. Each has its own rate limit and breaker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Protocol {
    Cli,
    Netconf,
    Http,
}

impl Protocol {
    fn endpoint(self, device: &Device) -> Result<Endpoint> {
        match self {
            Self::Cli => device.cli().map(|cli| cli.endpoint),
            Self::Netconf => device.netconf().map(|netconf| netconf.endpoint),
            Self::Http => device.rest().map(|rest| rest.endpoint),
        }
    }

    pub(crate) fn default_per_minute(self) -> u32 {
        match self {
            Self::Cli | Self::Http => 600,
            Self::Netconf => 30,
        }
    }
}

/// A device or a service. It is a copy, so a later edit of the inventory does not move it.
#[derive(Clone, Debug)]
pub struct Peer {
    name: String,
    route: Route,
    /// The inventory's entries for it. Their rules, scopes and locks all apply.
    entries: Vec<Arc<Device>>,
    /// Entries that could not be ruled out. They lend only their rules.
    possible_entries: Vec<Arc<Device>>,
}

#[derive(Clone, Debug)]
enum Route {
    Inventory(Arc<Device>),
    /// Tried in order, until one can be reached.
    Given {
        address: String,
        endpoints: Vec<Endpoint>,
    },
    Service {
        address: String,
        endpoint: Box<Endpoint>,
    },
}

impl Peer {
    /// An entry of the inventory, with its own address and credentials.
    pub fn device(device: Arc<Device>) -> Self {
        Self {
            entries: vec![device.clone()],
            ..Self::new(&device.name, Route::Inventory(device.clone()))
        }
    }

    /// A device at an address, or with credentials, that the caller gave.
    pub fn given(name: &str, address: String, endpoints: Vec<Endpoint>) -> Self {
        Self::new(name, Route::Given { address, endpoints })
    }

    /// A server that is no device, and so takes any number of calls at once.
    pub fn service(name: &str, address: String, endpoint: Endpoint) -> Self {
        Self::new(name, Route::Service { address, endpoint: Box::new(endpoint) })
    }

    fn new(name: &str, route: Route) -> Self {
        Self { name: name.to_owned(), route, entries: Vec::new(), possible_entries: Vec::new() }
    }

    /// Adds the inventory's entries at the same address, and those that may be.
    pub fn with_entries(
        self,
        entries: Vec<Arc<Device>>,
        possible_entries: Vec<Arc<Device>>,
    ) -> Self {
        Self { entries, possible_entries, ..self }
    }

    /// What it is counted, audited and locked under: its inventory name, or else its address.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The entry that has its name, if there is one.
    pub fn entry(&self) -> Option<&Arc<Device>> {
        self.entries.iter().find(|entry| entry.name == self.name)
    }

    /// Where the name leads. An entry has one address for all protocols, so that it has one journal.
    pub fn address(&self) -> String {
        match (self.entry(), &self.route) {
            (Some(device), _) | (None, Route::Inventory(device)) => {
                let protocols = [Protocol::Cli, Protocol::Netconf, Protocol::Http];
                let endpoint = protocols.iter().find_map(|protocol| protocol.endpoint(device).ok());
                let hops = endpoint.iter().flat_map(|last| last.jump_hosts.iter().chain([last]));
                // All of a console server's devices are at its address.
                let command = device.cli().ok().and_then(|cli| cli.console?.command);
                let hops = hops.map(|hop| format!("{}:{}", hop.host, hop.port));
                hops.chain(command).collect::<Vec<_>>().join(" > ")
            }
            (None, Route::Given { address, .. } | Route::Service { address, .. }) => {
                address.clone()
            }
        }
    }

    /// Its own name and those of its entries.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str()).chain([self.name()])
    }

    pub(crate) fn rule_givers(&self) -> impl Iterator<Item = &Arc<Device>> {
        self.entries.iter().chain(&self.possible_entries)
    }

    /// Whether it is reached as the inventory says, and not as a caller does.
    pub(crate) fn is_listed(&self) -> bool {
        matches!(self.route, Route::Inventory(_))
    }

    pub(crate) fn has_entries(&self) -> bool {
        !self.entries.is_empty()
    }

    pub(crate) fn takes_turns(&self) -> bool {
        !matches!(self.route, Route::Service { .. })
    }

    pub(crate) fn endpoints(&self, protocol: Protocol) -> Result<Vec<Endpoint>> {
        Ok(match &self.route {
            Route::Inventory(device) => vec![protocol.endpoint(device)?],
            Route::Given { endpoints, .. } => endpoints.clone(),
            Route::Service { endpoint, .. } => vec![(**endpoint).clone()],
        })
    }

    /// Whether a session that was opened to one is good for the other. The inventory keeps an entry's
    /// identity for as long as nothing in it changes.
    pub(crate) fn has_route_of(&self, other: &Self) -> bool {
        match (&self.route, &other.route) {
            (Route::Inventory(own), Route::Inventory(other)) => Arc::ptr_eq(own, other),
            (Route::Given { address: own, .. }, Route::Given { address: other, .. })
            | (Route::Service { address: own, .. }, Route::Service { address: other, .. }) => {
                own == other
            }
            _ => false,
        }
    }
}

/// A device as the policy's per-device rules see it. `os` is its driver's name.
pub fn subject<'a>(device: &'a Device, os: &'a str) -> Subject<'a> {
    Subject {
        name: &device.name,
        os,
        written_os: device.written_os_for(os),
        role: device.role.as_deref(),
        site: device.site.as_deref(),
        tags: &device.tags,
    }
}
