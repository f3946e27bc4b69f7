//! The network as far as a trace has needed it. Devices are read when a packet gets to them.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::iter::successors;
use std::net::IpAddr;
use std::rc::Rc;

use ipnet::IpNet;
use netsluice_sdk::host::facts::{Answer, Snapshot, Unread};
use netsluice_sdk::{ErrorCode, Result};
use serde::Deserialize;
use serde_json::json;

use super::filter::Filters;
use super::packet::Packet;
use super::rows::{self, Address, Arp, Interface, Link, MacEntry, Route, Row, Setting};

/// A port may be in a LAG, which is in a bridge, which has a VLAN interface.
const MAX_STACKED: usize = 4;

pub struct Network<'a> {
    pub snapshot: &'a Snapshot,
    pub addresses: Vec<Address>,
    /// The devices whose addresses may be missing, so that any address may be theirs.
    pub unread: Vec<Unread>,
    pub devices: HashSet<String>,
    by_address: HashMap<IpAddr, Vec<usize>>,
    by_device: HashMap<String, Vec<usize>>,
    /// The addresses that each new device is asked about at once, which saves a query for each.
    sought: RefCell<BTreeSet<IpAddr>>,
    nodes: RefCell<HashMap<String, Rc<Node>>>,
    lookups: RefCell<HashMap<String, Lookups>>,
    links: RefCell<HashMap<String, Vec<Link>>>,
}

/// What a device says of itself.
#[derive(Default)]
pub struct Node {
    pub interfaces: HashMap<String, Interface>,
    pub settings: Vec<Setting>,
    pub filters: Filters,
    pub unread: Vec<Unread>,
}

/// The little of a device's routes and ARP entries that has been fetched.
#[derive(Default)]
struct Lookups {
    asked: BTreeSet<IpAddr>,
    routes: Vec<Route>,
    arp: Vec<Arp>,
}

#[derive(Deserialize)]
struct Named {
    device: String,
}

impl Node {
    pub fn interface(&self, name: &str) -> Option<&Interface> {
        self.interfaces.get(name)
    }

    pub fn mac(&self, interface: &str) -> Option<&str> {
        self.interface(interface)?.mac.as_deref()
    }

    pub fn has_mac(&self, mac: &str) -> bool {
        self.interfaces.values().any(|it| it.mac.as_deref() == Some(mac))
    }

    pub fn lacks(&self, table: &str) -> bool {
        self.unread.iter().any(|it| it.tables.iter().any(|name| name == table))
    }

    /// The value for the first of the scopes that has one.
    pub fn setting(&self, name: &str, scopes: &[Option<&str>]) -> Option<&Setting> {
        scopes.iter().find_map(|scope| {
            self.settings.iter().find(|it| it.name == name && it.scope.as_deref() == *scope)
        })
    }

    /// Whether what an interface sends goes out of a port: itself, its parent or a member.
    pub fn uses_port(&self, interface: &str, port: &str) -> bool {
        let parent = |it: &&str| self.interface(it)?.parent.as_deref();
        // A member of a bridge does not send by the other members.
        let is_member = |it: &Interface| it.is("ethernet") || it.is("lag") || it.is("vxlan");
        let below = |it: &&str| self.interface(it).filter(|it| !is_member(it))?.parent.as_deref();
        let mut own = successors(Some(interface), below).take(MAX_STACKED);
        own.any(|one| successors(Some(port), parent).take(MAX_STACKED).any(|other| one == other))
    }
}

impl<'a> Network<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Result<Self> {
        let answer = snapshot.query(rows::ADDRESSES, (), &[], u32::MAX)?;
        Ok(Self::with(snapshot, whole(&answer)?.records()?, answer.unread))
    }

    /// For addresses that are known already, so that no device is asked for them.
    pub fn with(snapshot: &'a Snapshot, addresses: Vec<Address>, unread: Vec<Unread>) -> Self {
        let (mut by_address, mut by_device) =
            (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (place, it) in addresses.iter().enumerate() {
            by_address.entry(it.address).or_default().push(place);
            by_device.entry(it.device.clone()).or_default().push(place);
        }
        Self {
            snapshot,
            addresses,
            unread,
            devices: snapshot.devices().into_iter().collect(),
            by_address,
            by_device,
            sought: RefCell::default(),
            nodes: RefCell::default(),
            lookups: RefCell::default(),
            links: RefCell::default(),
        }
    }

    /// The devices that have been read.
    pub fn loaded(&self) -> Vec<String> {
        self.nodes.borrow().keys().cloned().collect()
    }

    pub fn holders(&self, address: IpAddr) -> impl Iterator<Item = &Address> {
        self.by_address.get(&address).into_iter().flatten().map(|at| &self.addresses[*at])
    }

    pub fn addresses_of(&self, device: &str) -> impl Iterator<Item = &Address> + use<'_, 'a> {
        self.by_device.get(device).into_iter().flatten().map(|at| &self.addresses[*at])
    }

    pub fn addresses_on(&self, device: &str, interface: &str) -> Vec<&Address> {
        self.addresses_of(device).filter(|it| it.interface == interface).collect()
    }

    /// The other devices in an interface's subnets.
    pub fn subnet_mates(&self, device: &str, interface: &str) -> Vec<String> {
        let own = self.addresses_on(device, interface);
        let is_mate = |it: &&Address| {
            it.device != device
                && own.iter().any(|own| own.reaches(it.address) && it.reaches(own.address))
        };
        distinct(self.addresses.iter().filter(is_mate).map(|it| &*it.device))
    }

    pub fn held(&self, device: &str, vrf: &str, address: IpAddr) -> Vec<&Address> {
        self.holders(address).filter(|it| it.device == device && it.vrf == vrf).collect()
    }

    pub fn seek(&self, address: IpAddr) {
        self.sought.borrow_mut().insert(address);
    }

    /// Reads devices side by side.
    pub fn load<'n>(&self, devices: impl IntoIterator<Item = &'n str>) -> Result<()> {
        let devices = missing(&self.nodes.borrow(), devices);
        if devices.is_empty() {
            return Ok(());
        }
        let sought = self.sought.borrow().clone();
        let nodes = self.fetch(&rows::hops(), &devices, &sought)?;
        self.nodes.borrow_mut().extend(nodes.into_iter().map(|(name, node)| (name, Rc::new(node))));
        Ok(())
    }

    pub fn node(&self, device: &str) -> Result<Rc<Node>> {
        self.load([device])?;
        Ok(self.nodes.borrow().get(device).cloned().unwrap_or_default())
    }

    /// The next hops of the longest prefix that covers an address.
    pub fn best_routes(&self, device: &str, vrf: &str, address: IpAddr) -> Result<Vec<Route>> {
        self.load([device])?;
        if !self.lookups.borrow().get(device).is_some_and(|it| it.asked.contains(&address)) {
            self.seek(address);
            self.fetch(&rows::lookups(), &[device.to_owned()], &[address].into())?;
        }
        let lookups = self.lookups.borrow();
        let routes = lookups.get(device).into_iter().flat_map(|it| &it.routes);
        let covering = routes.filter(|it| it.vrf == vrf && it.prefix.contains(&address));
        let rank = |it: &Route| {
            // These two share load between next hops of unequal metrics.
            let metric = it.metric.filter(|_| !it.is_from(&["bgp", "eigrp"]));
            (std::cmp::Reverse(it.prefix.prefix_len()), it.distance, metric)
        };
        let best = covering.clone().map(rank).min();
        Ok(covering.filter(|it| Some(rank(it)) == best).cloned().collect())
    }

    /// A route that is only for some sources, which drivers give in a VRF such as `default from PREFIX`.
    pub fn special_route(&self, device: &str, vrf: &str, packet: &Packet) -> Option<Route> {
        let applies = |it: &&Route| {
            let sources = it.vrf.strip_prefix(vrf).and_then(|it| it.strip_prefix(" from "));
            let covers = |sources: &str| {
                sources
                    .parse::<IpNet>()
                    .ok()
                    .zip(packet.source)
                    .is_none_or(|(all, own)| all.contains(&own))
            };
            it.prefix.contains(&packet.destination) && sources.is_some_and(covers)
        };
        self.lookups.borrow().get(device)?.routes.iter().find(applies).cloned()
    }

    /// The entry of an address that has been looked up, or of a next hop that this gave.
    pub fn arp(&self, device: &str, interface: &str, address: IpAddr) -> Option<Arp> {
        let lookups = self.lookups.borrow();
        let entries = lookups.get(device)?.arp.iter().filter(|it| it.address == address);
        let here =
            entries.filter(|it| it.interface.as_deref().is_none_or(|name| name == interface));
        here.max_by_key(|it| it.mac.is_some()).cloned()
    }

    pub fn load_links<'n>(&self, devices: impl IntoIterator<Item = &'n str>) -> Result<()> {
        let devices = missing(&self.links.borrow(), devices);
        if devices.is_empty() {
            return Ok(());
        }
        let found: Vec<Link> = self.snapshot.select(&rows::links(), [&devices], &devices)?;
        let mut links = self.links.borrow_mut();
        links.extend(devices.into_iter().map(|it| (it, Vec::new())));
        for link in found {
            links.entry(link.device.clone()).or_default().push(link);
        }
        Ok(())
    }

    /// The devices of the inventory that announce themselves on the ports of an interface.
    pub fn links(&self, device: &str, interface: &str) -> Result<Vec<Link>> {
        let node = self.node(device)?;
        self.load_links([device])?;
        let links = self.links.borrow();
        let is_wanted = |it: &&Link| {
            self.devices.contains(&it.peer) && node.uses_port(interface, &it.interface)
        };
        Ok(links.get(device).into_iter().flatten().filter(is_wanted).cloned().collect())
    }

    pub fn mac_entries(&self, devices: &[String], mac: &str) -> Result<Vec<MacEntry>> {
        self.among(&rows::macs(), devices, mac)
    }

    /// Those of the devices that have an interface with a MAC.
    pub fn with_mac(&self, devices: &[String], mac: &str) -> Result<Vec<String>> {
        Ok(self
            .among(&rows::with_mac(), devices, mac)?
            .into_iter()
            .map(|it: Named| it.device)
            .collect())
    }

    /// Those of the devices that have themselves heard from an address.
    pub fn with_neighbor(&self, devices: &[String], address: IpAddr) -> Result<Vec<String>> {
        let found = self.among(&rows::with_neighbor(), devices, &address.to_string())?;
        Ok(found.into_iter().map(|it: Named| it.device).collect())
    }

    /// Those of the devices that route packets of an address's family, or may.
    pub fn forwarding(&self, devices: &[String], address: IpAddr) -> Result<Vec<String>> {
        let name = if address.is_ipv4() { "ipv4_forwarding" } else { "ipv6_forwarding" };
        let off: Vec<Named> = self.among(&rows::switched_off(), devices, name)?;
        Ok(devices.iter().filter(|it| off.iter().all(|off| off.device != **it)).cloned().collect())
    }

    fn among<T: serde::de::DeserializeOwned>(
        &self,
        sql: &str,
        devices: &[String],
        value: &str,
    ) -> Result<Vec<T>> {
        // To the snapshot, no devices would mean all.
        if devices.is_empty() {
            Ok(Vec::new())
        } else {
            self.snapshot.select(sql, (devices, value), devices)
        }
    }

    fn fetch(
        &self,
        sql: &str,
        devices: &[String],
        addresses: &BTreeSet<IpAddr>,
    ) -> Result<HashMap<String, Node>> {
        let covering = |&address: &IpAddr| {
            (0..=128).map_while(move |length| {
                Some(IpNet::new(address, length).ok()?.trunc().to_string())
            })
        };
        let prefixes: BTreeSet<_> = addresses.iter().flat_map(covering).collect();
        let (nodes, others) =
            read(self.snapshot, sql, json!([devices, addresses, prefixes]), devices)?;
        let mut lookups = self.lookups.borrow_mut();
        // A prefix that covers an address asked about before is there already.
        for (device, row) in others {
            let known = lookups.entry(device).or_default();
            match row {
                Row::Routes(it) if !known.asked.iter().any(|old| it.prefix.contains(old)) => {
                    known.routes.push(it)
                }
                Row::Arp(it) => known.arp.push(it),
                _ => {}
            }
        }
        for device in devices {
            lookups.entry(device.clone()).or_default().asked.extend(addresses);
        }
        Ok(nodes)
    }
}

type Read = (HashMap<String, Node>, Vec<(String, Row)>);

/// A node for each device, and the rows that nodes do not hold.
pub fn read(
    snapshot: &Snapshot,
    sql: &str,
    parameters: serde_json::Value,
    devices: &[String],
) -> Result<Read> {
    let unexpected = |cause| ErrorCode::PluginFailed.error(format!("unexpected row: {cause}"));
    let answer = snapshot.query(sql, parameters, devices, u32::MAX)?;
    let rows: Vec<(String, String)> =
        serde_json::from_str(&whole(&answer)?.rows).map_err(unexpected)?;
    let mut nodes: HashMap<_, _> = devices.iter().map(|it| (it.clone(), Node::default())).collect();
    let (mut filters, mut others) = (HashMap::<_, (Vec<_>, Vec<_>)>::new(), Vec::new());
    for (device, row) in rows {
        let Some(node) = nodes.get_mut(&device) else { continue };
        match serde_json::from_str(&row).map_err(unexpected)? {
            Row::Interfaces(it) => drop(node.interfaces.insert(it.name.clone(), it)),
            Row::Settings(it) => node.settings.push(it),
            Row::FilterHooks(it) => filters.entry(device).or_default().0.push(it),
            Row::Filters(it) => filters.entry(device).or_default().1.push(*it),
            other => others.push((device, other)),
        }
    }
    for (device, (hooks, entries)) in filters {
        nodes.entry(device).or_default().filters = Filters::new(hooks, entries);
    }
    for unread in answer.unread {
        nodes.entry(unread.device.clone()).or_default().unread.push(unread);
    }
    Ok((nodes, others))
}

pub fn whole(answer: &Answer) -> Result<&Answer> {
    let cut = || ErrorCode::LimitExceeded.error("the devices on the path have too many rows");
    (!answer.is_cut).then_some(answer).ok_or_else(cut)
}

fn missing<'n, T>(
    known: &HashMap<String, T>,
    names: impl IntoIterator<Item = &'n str>,
) -> Vec<String> {
    distinct(names.into_iter().filter(|it| !known.contains_key(*it)))
}

/// Names in order, each once.
pub fn distinct<'n>(names: impl IntoIterator<Item = &'n str>) -> Vec<String> {
    names.into_iter().collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
}

/// Keeps the items that pass a test, unless none does: evidence that is missing rules nothing out.
pub fn prefer<T>(items: &mut Vec<T>, test: impl Fn(&T) -> bool) {
    if items.iter().any(&test) {
        items.retain(test);
    }
}
