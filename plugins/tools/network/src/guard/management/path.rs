//! The addresses, routes, sessions and ports that carry a login.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::net::IpAddr;

use netsluice_sdk::Result;
use netsluice_sdk::host::facts::flag;
use serde::Deserialize;
use serde_json::json;

use crate::guard::altered::{Address, Device, Port, Route, Session};

/// Each is a query, and a route reflector may have hundreds of peers.
const MAX_LOOKUPS: usize = 64;

#[derive(Deserialize, PartialEq)]
struct Login {
    local_address: Option<IpAddr>,
    remote_address: Option<IpAddr>,
    vrf: Option<String>,
    #[serde(deserialize_with = "flag")]
    own: Option<bool>,
}

/// The paths of all logins that may be the host's.
#[derive(Default)]
pub struct Survey {
    pub paths: Vec<Path>,
    /// What could not be worked out.
    pub doubts: Vec<String>,
    pub ports: Vec<Port>,
    pub addresses: Vec<Address>,
}

#[derive(Default)]
pub struct Path {
    local: Option<IpAddr>,
    pub remote: Option<IpAddr>,
    /// The device's addresses that the login, or a session under it, ends at.
    pub ends: Vec<Address>,
    pub legs: Vec<Leg>,
    /// The BGP sessions from which a leg's route may have come.
    pub sessions: Vec<Session>,
    /// Each interface, and what it does for the path.
    pub carriers: BTreeMap<String, String>,
    pub vlans: BTreeSet<i64>,
}

/// How the device reaches the host, or an address on which that depends.
pub struct Leg {
    pub vrf: String,
    /// NULL where the device does not say where a login comes from.
    pub target: Option<IpAddr>,
    /// With none, a default gateway serves.
    pub routes: Vec<Route>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
struct Hop {
    vrf: String,
    next_hop: IpAddr,
}

impl Survey {
    pub fn of(device: &Device, dialled: Option<IpAddr>) -> Result<Self> {
        let sql = "SELECT DISTINCT local_address, remote_address, vrf, own FROM logins
            WHERE device = ?1 AND own IS NOT 0";
        let mut logins: Vec<Login> = device.select(sql, &[])?;
        if logins.iter().any(|it| it.own == Some(true)) {
            logins.retain(|it| it.own == Some(true));
        }
        // A relay on the device itself hides where the connection really comes from.
        let is_relayed =
            |it: &Login| it.remote_address.is_some_and(|it| it.to_canonical().is_loopback());
        let mut survey = Self::default();
        if logins.iter().any(is_relayed) {
            survey.doubt("it sees the connection come from a loopback address");
            logins.retain(|it| !is_relayed(it));
        }
        let dialled = dialled.filter(|it| !it.is_loopback());
        if !logins.is_empty() || dialled.is_some() {
            device.collect(&["interfaces", "addresses", "routes"])?;
            (survey.ports, survey.addresses) = (device.ports()?, device.addresses()?);
        }
        let dialled = dialled.filter(|&it| survey.addresses.iter().any(|own| own.address == it));
        // Behind a NAT the address that is dialled can be the device's own by chance.
        if dialled.is_some() && logins.iter().any(|it| it.local_address == dialled) {
            logins.retain(|it| it.local_address.is_none() || it.local_address == dialled);
        }
        if logins.is_empty() {
            survey.doubt("it does not show where the connection comes from");
            let login = Login { local_address: None, remote_address: None, vrf: None, own: None };
            logins.extend(dialled.map(|_| login));
        }
        for login in logins {
            let local = login.local_address.or(dialled).map(|it| it.to_canonical());
            let remote = login.remote_address.map(|it| it.to_canonical());
            let mut path = Path { local, remote, ..Path::default() };
            survey.follow(device, &mut path, login.vrf.as_deref())?;
            survey.paths.push(path);
        }
        Ok(survey)
    }

    fn doubt(&mut self, doubt: impl Into<String>) {
        self.doubts.push(doubt.into());
    }

    pub fn port(&self, name: &str) -> Option<&Port> {
        self.ports.iter().find(|it| it.name == name)
    }

    pub fn addresses_of<'a>(&'a self, interface: &'a str) -> impl Iterator<Item = &'a Address> {
        self.addresses.iter().filter(move |it| it.interface == interface)
    }

    fn follow(&mut self, device: &Device, path: &mut Path, vrf: Option<&str>) -> Result<()> {
        let mut ends: Vec<_> = self.addresses.iter().filter(|it| self.may_end(path, it)).collect();
        if ends.iter().any(|it| Some(&*it.vrf) == vrf) {
            ends.retain(|it| Some(&*it.vrf) == vrf);
        }
        path.ends = ends.into_iter().cloned().collect();
        let mut vrfs: BTreeSet<_> = path.ends.iter().map(|it| it.vrf.clone()).collect();
        if path.local.is_none() || path.ends.is_empty() {
            self.doubt("it does not show which of its addresses the connection reaches");
            let routes = path.remote.map(|it| device.routes_over(it)).transpose()?;
            vrfs.extend(routes.into_iter().flatten().map(|it| it.vrf));
        }
        let mut open: Vec<_> = vrfs.into_iter().map(|vrf| (vrf, path.remote, false)).collect();
        let mut seen = BTreeSet::new();
        while let Some((vrf, target, is_on_link)) = open.pop() {
            if !seen.insert((vrf.clone(), target, is_on_link)) {
                continue;
            }
            if seen.len() > MAX_LOOKUPS {
                self.doubt("the route back depends on too many others");
                break;
            }
            let routes = self.routes_to(device, &vrf, target)?;
            if is_on_link && !routes.iter().any(Route::is_connected) {
                continue;
            }
            let leg = Leg { vrf, target, routes };
            open.extend(self.next_targets(device, path, &leg)?);
            path.legs.push(leg);
        }
        self.find_carriers(device, path)
    }

    /// Without a word from the device, a login may end at any port that is there for management.
    fn may_end(&self, path: &Path, address: &Address) -> bool {
        match path.local {
            Some(local) => address.address == local && address.borrowed_from.is_none(),
            None => {
                !address.is_link_local()
                    && (self.port(&address.interface).is_none_or(|it| it.is("management"))
                        || path.remote.is_some_and(|it| address.subnet().contains(&it)))
            }
        }
    }

    fn routes_to(&self, device: &Device, vrf: &str, target: Option<IpAddr>) -> Result<Vec<Route>> {
        let Some(target) = target else { return Ok(Vec::new()) };
        let routes = device.lookup(vrf, target)?;
        if !routes.is_empty() {
            return Ok(routes);
        }
        // A switch, or a management port, may have no routing table.
        let own = self.addresses.iter().filter(|it| it.vrf == vrf && it.subnet().contains(&target));
        Ok(own.map(Address::connected_route).collect())
    }

    /// The addresses that a leg depends on, each with its VRF and whether it must be on a link.
    fn next_targets(
        &self,
        device: &Device,
        path: &mut Path,
        leg: &Leg,
    ) -> Result<Vec<(String, Option<IpAddr>, bool)>> {
        let mut targets = Vec::new();
        for route in leg.routes.iter().filter(|it| !it.is_connected()) {
            let vrf = route.next_vrf.clone().unwrap_or_else(|| leg.vrf.clone());
            targets.push((vrf, route.next_hop.or(leg.target), route.interface.is_some()));
        }
        // The table may show a static route's next hop only as it has been resolved.
        if let Some(route) = leg.routes.iter().find(|it| it.protocol == "static") {
            let sql = "SELECT coalesce(next_vrf, vrf) AS vrf, next_hop FROM static_routes
                WHERE device = ?1 AND vrf = ?2 AND prefix = ?3 AND next_hop IS NOT NULL";
            let prefix = route.prefix().map(|it| it.to_string());
            let hops: Vec<Hop> = device.select(sql, &[json!(leg.vrf), json!(prefix)])?;
            let is_recursive =
                |hop: &Hop| !self.addresses.iter().any(|it| it.subnet().contains(&hop.next_hop));
            let hops = hops.into_iter().filter(is_recursive);
            targets.extend(hops.map(|it| (it.vrf, Some(it.next_hop), false)));
        }
        if leg.routes.iter().any(|it| it.protocol == "bgp") {
            for session in self.sources_of(leg, device.sessions()?) {
                let is_source = |it: &&Address| Some(it.address) == session.local_address;
                let sources = self.addresses.iter().filter(is_source);
                path.ends.extend(
                    sources.filter(|it| it.vrf == session.vrf && !it.is_link_local()).cloned(),
                );
                targets.extend(session.address().map(|it| (session.vrf.clone(), Some(it), false)));
                path.sessions.push(session);
            }
        }
        Ok(targets)
    }

    /// The tables do not say which peer a route came from. It is the next hop if that is an external
    /// peer, and else any that can pass on another's next hop.
    fn sources_of(&self, leg: &Leg, mut sessions: Vec<Session>) -> Vec<Session> {
        if sessions.iter().any(|it| it.vrf == leg.vrf) {
            sessions.retain(|it| it.vrf == leg.vrf);
        }
        let is_hop = |session: &Session, route: &Route| match session.address() {
            Some(address) => {
                // Over IPv6 the next hop in use is the peer's link-local address.
                let is_beside = |it: &Address| address.is_ipv6() && it.subnet().contains(&address);
                route.next_hop == Some(address)
                    || route.interface.iter().flat_map(|it| self.addresses_of(it)).any(is_beside)
            }
            None => route.interface.as_ref() == Some(&session.peer_address),
        };
        let is_direct =
            |route: &Route| sessions.iter().any(|it| !it.is_internal && is_hop(it, route));
        let are_direct = leg.routes.iter().all(is_direct);
        let is_remote = |session: &Session| {
            let is_beside =
                |address| self.addresses.iter().any(|it| it.subnet().contains(&address));
            session.is_internal || session.address().is_some_and(|it| !is_beside(it))
        };
        let is_source = |it: &&Session| {
            leg.routes.iter().any(|route| is_hop(it, route)) || !are_direct && is_remote(it)
        };
        let sources: Vec<_> = sessions.iter().filter(is_source).cloned().collect();
        if sources.is_empty() { sessions } else { sources }
    }

    fn find_carriers(&mut self, device: &Device, path: &mut Path) -> Result<()> {
        let holders =
            path.ends.iter().map(|it| (it.interface.clone(), format!("holds {}", it.address)));
        let exits = path.exits().map(|it| (it.to_owned(), "the route back leads over".to_owned()));
        // Each with whether its members carry the path too. Those of a member's bridge do not.
        let mut open: Vec<_> =
            exits.chain(holders).map(|(name, role)| (name, role, true)).collect();
        while let Some((name, role, is_above)) = open.pop() {
            if path.carriers.contains_key(&name) {
                continue;
            }
            let under =
                |port: &str, is_above| (port.to_owned(), format!("{name} depends on"), is_above);
            let lenders = self.addresses_of(&name).filter_map(|it| it.borrowed_from.as_deref());
            open.extend(lenders.map(|it| under(it, false)));
            if let Some(port) = self.port(&name) {
                path.vlans.extend(port.vlan.filter(|_| port.is("vlan") || port.is("subinterface")));
                open.extend(port.parent.as_deref().map(|it| under(it, port.rests_on_parent())));
                if is_above {
                    open.extend(self.members(device, path, port)?.iter().map(|it| under(it, true)));
                }
                if port.is("tunnel") || port.is("vxlan") {
                    self.doubt(format!("what the tunnel {name} runs over is not followed"));
                }
            }
            path.carriers.insert(name, role);
        }
        Ok(())
    }

    /// Of a VLAN or bridge, only the ports behind which the path's neighbours are, if that is known.
    fn members(&self, device: &Device, path: &Path, port: &Port) -> Result<Vec<String>> {
        let own = self.ports.iter().filter(|it| it.parent.as_ref() == Some(&port.name));
        let mut members: Vec<_> =
            own.filter(|it| !it.rests_on_parent()).map(|it| it.name.clone()).collect();
        if port.is("vlan") && port.parent.is_none() {
            let sql = "SELECT interface AS name FROM vlans
                WHERE device = ?1 AND vlan = ?2 AND interface IS NOT NULL";
            members.extend(
                device.select(sql, &[json!(port.vlan)])?.into_iter().map(|it: Named| it.name),
            );
        } else if !port.is("bridge") {
            return Ok(members);
        }
        // Without a route, any station on the link may be the gateway.
        let sql = "SELECT DISTINCT macs.interface AS name FROM arp JOIN macs USING (device, mac)
            WHERE device = ?1 AND macs.interface IS NOT NULL AND (?3 IS NULL OR macs.vlan = ?3)
            AND arp.address COLLATE BINARY IN (SELECT value FROM json_each(?2))";
        let targets = path.legs.iter().filter(|it| it.routes.iter().any(Route::is_connected));
        let targets: Vec<_> = targets.filter_map(|it| it.target).collect();
        let seen: Vec<Named> = device.select(sql, &[json!(targets), json!(port.vlan)])?;
        Ok(if seen.is_empty() { members } else { seen.into_iter().map(|it| it.name).collect() })
    }
}

impl Path {
    /// The interfaces by which the legs leave.
    pub fn exits(&self) -> impl Iterator<Item = &str> {
        self.legs.iter().flat_map(|it| &it.routes).filter_map(|it| it.interface.as_deref())
    }

    /// Whether the host is beyond a router, or may be.
    pub fn is_routed(&self) -> bool {
        self.legs.iter().any(|leg| !leg.routes.iter().any(Route::is_connected))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ends = [("from", self.remote), ("to", self.local)];
        let ends =
            ends.iter().filter_map(|(word, address)| Some(format!("{word} {}", (*address)?)));
        f.write_str(&ends.collect::<Vec<_>>().join(" "))
    }
}
