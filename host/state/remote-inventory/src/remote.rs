//! What tool calls see of a source: its last good copy, and whether that is current.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use netsluice_api::Result;
use netsluice_http::{Service, Verify, off_runtime};
use netsluice_inventory::{Environment, Provider, Records};
use parking_lot::{Condvar, Mutex};
use ring::digest::{SHA256, digest};

use crate::api::DEVICES;
use crate::copy::LastCopy;
use crate::filters::Filters;
use crate::{AddressLimits, Product, Refresher, fault};

/// How long a server's calls wait for the first listing, with a stored copy and without.
const SERVER_WAITS: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(10)];
/// How long a command that has a stored copy waits for each page. It has no later chance.
const COMMAND_WAITS: Duration = Duration::from_secs(10);
const MOST_IDS_SHOWN: usize = 10;

/// What the operator says of all remote sources.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Where copies are kept. It must exist.
    pub folder: PathBuf,
    pub verify: Verify,
    /// For each request.
    pub timeout: Duration,
    pub interval: Duration,
    pub addresses: AddressLimits,
    /// Whether the process stays, so that a call had better not wait for a slow source.
    pub is_served: bool,
    pub environment: Environment,
}

#[derive(Debug)]
pub struct Remote {
    product: Product,
    label: String,
    addresses: AddressLimits,
    is_in_clear: bool,
    shared: Arc<Shared>,
    /// When a call first wanted the devices. All calls share one wait.
    wanted_at: Option<Instant>,
}

#[derive(Debug)]
pub(crate) struct Shared {
    pub state: Mutex<State>,
    updated: Condvar,
}

#[derive(Debug)]
pub(crate) struct State {
    pub copy: Option<Arc<LastCopy>>,
    /// Whether this process has finished a refresh, well or badly.
    pub has_tried: bool,
    /// Why the latest refresh failed.
    pub failure: Option<String>,
    /// When the latest page arrived.
    pub heard_at: Instant,
    pub is_served: bool,
    is_unread: bool,
}

impl Shared {
    pub fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        state.is_unread = true;
        self.updated.notify_all();
    }
}

impl Remote {
    /// Checks the URL, and sends nothing until the refresher is started.
    pub fn new(product: Product, url: &str, settings: Settings) -> Result<(Self, Refresher)> {
        let Settings { folder, verify, timeout, interval, addresses, is_served, environment } =
            settings;
        let (place, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        let url = format!("{}{query}", front_page(place));
        let service = Service::new(product.name(), &url, verify, timeout)?;
        if service.url().fragment().is_some() {
            return Err(fault(format!("write `#` as %23 in the URL of {}", product.name())));
        }
        let (label, filters) = (format!("{product}:{url}"), Filters::of(product, service.url())?);
        // Other filters are another list, which must not stand in for this one.
        let key = hex::encode(&digest(&SHA256, label.as_bytes()).as_ref()[..8]);
        let state = Mutex::new(State {
            copy: None,
            has_tried: false,
            failure: None,
            heard_at: Instant::now(),
            is_served,
            is_unread: false,
        });
        let shared = Arc::new(Shared { state, updated: Condvar::new() });
        let remote = Self {
            product,
            label: label.clone(),
            addresses,
            is_in_clear: service.is_in_clear(),
            shared: shared.clone(),
            wanted_at: None,
        };
        let file = folder.join(format!("{product}-{key}.json"));
        let refresher =
            Refresher { product, label, service, filters, file, interval, environment, shared };
        Ok((remote, refresher))
    }

    fn wait_for_first_listing(&self, wanted_at: Instant) {
        let mut state = self.shared.state.lock();
        while !state.has_tried {
            let deadline = match (state.is_served, &state.copy) {
                (true, copy) => wanted_at + SERVER_WAITS[usize::from(copy.is_none())],
                (false, Some(_)) => state.heard_at + COMMAND_WAITS,
                // Each request has its own limit, and there is nothing else to go on with.
                (false, None) => Instant::now() + COMMAND_WAITS,
            };
            if Instant::now() >= deadline {
                return;
            }
            self.shared.updated.wait_until(&mut state, deadline);
        }
    }

    fn warnings(&self, copy: &LastCopy) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.is_in_clear {
            warnings
                .push("the token and the addresses cross the network in clear; use https".into());
        }
        if copy.rows.is_empty() {
            let advice = "check the filters and the token's rights";
            warnings.push(format!(
                "it lists no devices; {advice} (by default, only active ones count)"
            ));
        }
        let nameless = copy.rows.iter().filter(|row| row.name.is_none());
        let ids: Vec<&str> = nameless.map(|row| &*row.id).collect();
        if !ids.is_empty() {
            let shown = ids[..ids.len().min(MOST_IDS_SHOWN)].join(", ");
            let more = if ids.len() > MOST_IDS_SHOWN { ", ..." } else { "" };
            let count = ids.len();
            warnings.push(format!("left out, having no usable name: {count} (id {shown}{more})"));
        }
        warnings
    }
}

impl Provider for Remote {
    fn label(&self) -> String {
        self.label.clone()
    }

    fn read(&mut self, _: &Environment) -> Result<Records> {
        let wanted_at = *self.wanted_at.get_or_insert_with(Instant::now);
        off_runtime(|| self.wait_for_first_listing(wanted_at));
        let mut state = self.shared.state.lock();
        state.is_unread = false;
        let unfinished = || format!("{} has not sent its list yet", self.product.name());
        let trouble = state.failure.clone().or_else(|| (!state.has_tried).then(unfinished));
        let Some(copy) = state.copy.clone() else {
            let message = format!("there is no earlier copy, and {}", trouble.unwrap_or_default());
            return Err(fault(message).with_hint("Try again shortly, or tell the operator."));
        };
        drop(state);
        let records = copy.rows.iter().filter_map(|row| row.record(self.product, &self.addresses));
        Ok(Records {
            devices: records.collect(),
            warnings: self.warnings(&copy),
            stale: trouble.map(|why| format!("the copy of {} is in use: {why}", copy.read_at)),
            ..Records::default()
        })
    }

    fn has_changed(&mut self) -> bool {
        self.shared.state.lock().is_unread
    }
}

/// People also paste the address of the API, or of the list of devices.
fn front_page(url: &str) -> &str {
    let url = url.trim_end_matches('/');
    let endings = [DEVICES.trim_end_matches('/'), "/dcim/devices", "/api"];
    let shorter = endings.into_iter().find_map(|ending| url.strip_suffix(ending));
    shorter.filter(|rest| !rest.ends_with('/')).unwrap_or(url)
}
