//! What was there before a change, and is not now.

use ipnet::IpNet;

use super::baseline::Baseline;
use super::hops::Hops;
use super::prefixes::{Comparison, Fate};
use super::reading::{ESSENTIAL, Port, Reading, Readings, Session};
use super::watch::Watch;
use crate::finding::Finding;
use crate::trace::is_link_local;

/// A session that came up less long ago may be flapping.
const YOUNG_SEC: f64 = 300.0;
/// A port may be in a LAG, which has a subinterface.
const MAX_STACKED: usize = 4;

#[derive(Clone)]
pub struct Loss<'a> {
    pub device: &'a str,
    pub what: What<'a>,
    pub state: String,
    pub cause: Option<Finding>,
    /// Waiting will not bring it back.
    pub is_final: bool,
    /// Why it is no harm, even if it was not declared.
    pub excuse: Option<&'static str>,
}

#[derive(Clone)]
pub enum What<'a> {
    Link(&'a Port),
    Session(&'a Session),
    Prefixes {
        vrf: String,
        fate: Fate,
        list: Vec<IpNet>,
    },
    /// The device can no longer be read.
    Access,
}

impl<'a> Loss<'a> {
    pub fn new(device: &'a str, what: What<'a>, state: impl Into<String>) -> Self {
        Self { device, what, state: state.into(), cause: None, is_final: false, excuse: None }
    }

    pub fn session(&self) -> Option<&'a Session> {
        match self.what {
            What::Session(session) => Some(session),
            _ => None,
        }
    }

    pub fn is_of(&self, session: &Session) -> bool {
        self.session().is_some_and(|it| std::ptr::eq(it, session))
    }

    pub fn prefixes(&self) -> &[IpNet] {
        match &self.what {
            What::Prefixes { list, .. } => list,
            _ => &[],
        }
    }

    /// Causes come before what follows from them.
    pub fn rank(&self) -> u8 {
        match self.what {
            What::Link(_) => u8::from(!self.is_final),
            What::Session(it) if !it.is_bgp() => 2,
            What::Session(it) => 3 + u8::from(it.far_address().is_some()),
            What::Access => 5,
            What::Prefixes { .. } => 6,
        }
    }
}

pub fn between<'a>(baseline: &'a Baseline, readings: &Readings, watch: &Watch) -> Vec<Loss<'a>> {
    let (before, after) = (Hops::new(&baseline.readings, baseline), Hops::new(readings, baseline));
    let mut losses = Vec::new();
    for (device, old) in &baseline.readings {
        let Some(new) = readings.get(device) else { continue };
        let failed = ESSENTIAL.iter().filter(|it| old.has(it)).find_map(|it| new.unread.get(*it));
        losses.extend(failed.map(|error| Loss::new(device, What::Access, error)));
        if old.has("interfaces") && new.has("interfaces") {
            losses
                .extend(old.ports.values().filter_map(|it| link(baseline, watch, device, it, new)));
        }
        let altered = watch.altered(device);
        let comparison = Comparison { before: &before, after: &after, device, old, new, altered };
        for ((vrf, fate), list) in comparison.lost() {
            let is_typed = |prefix: &IpNet| {
                let route = old.routes.covering(vrf, *prefix);
                route.is_some_and(|it| it.is_local()) && !new.holds(prefix.addr())
            };
            let is_final = fate.is_trap() || list.iter().any(is_typed);
            let what = What::Prefixes { vrf: vrf.to_owned(), fate, list };
            let loss = Loss::new(device, what, fate.words());
            losses.push(Loss { is_final: is_final && altered.is_some(), ..loss });
        }
        for it in old.working().filter(|it| old.has(it.table()) && new.has(it.table())) {
            let lost = session(device, it, old, new).or_else(|| cut_off(device, it, old, &losses));
            losses.extend(lost.map(|lost| Loss { excuse: flaps(&lost, it, watch), ..lost }));
        }
    }
    losses
}

/// Of a neighbour's ports, only those that face a changed device are of interest.
fn link<'a>(
    baseline: &'a Baseline,
    watch: &Watch,
    device: &'a str,
    port: &'a Port,
    new: &Reading,
) -> Option<Loss<'a>> {
    let (state, is_final) = match new.ports.get(&port.name) {
        _ if !port.is_up => return None,
        Some(now) if now.is_up => return None,
        Some(now) if now.is_enabled => ("down", false),
        Some(_) => ("shut down", true),
        None => ("removed", true),
    };
    let is_used = match watch.changes(device) {
        true => carries(baseline, device, port, MAX_STACKED),
        false => {
            let link = baseline.links_on(device, &port.name).next()?;
            let near = baseline.readings.get(&link.peer).zip(link.peer_interface.as_ref());
            let near = near.and_then(|(reading, name)| reading.ports.get(name));
            near.is_none_or(|it| carries(baseline, &link.peer, it, MAX_STACKED))
        }
    };
    let excuse = (!is_used).then_some("it had no address, VLAN or session");
    Some(Loss { is_final, excuse, ..Loss::new(device, What::Link(port), state) })
}

/// Where a table that would tell is missing, it may.
fn carries(baseline: &Baseline, device: &str, port: &Port, depth: usize) -> bool {
    let Some(reading) = baseline.readings.get(device) else { return true };
    let name = Some(&port.name);
    let is_member = |it: &Port| it.is(&["lag", "bridge"]) && Some(&it.name) == port.parent.as_ref();
    let is_above = |it: &Port| it.parent.as_ref() == name && it.is(&["subinterface", "vlan"]);
    !reading.has("addresses")
        || !reading.has("vlans") && port.is(&["ethernet", "lag"])
        || reading.addresses_on(&port.name).any(|it| !is_link_local(it.address))
        || reading.working().any(|it| it.interface.as_ref() == name)
        || baseline.switched.contains(&(device.to_owned(), port.name.clone()))
        || reading.ports.values().any(|it| {
            is_member(it) || is_above(it) && depth > 0 && carries(baseline, device, it, depth - 1)
        })
        || reading.routes.ways().any(|it| it.interface.as_ref() == name)
}

fn session<'a>(
    device: &'a str,
    was: &'a Session,
    old: &Reading,
    new: &Reading,
) -> Option<Loss<'a>> {
    let (now, loss) = (new.same(was), |state| Loss::new(device, What::Session(was), state));
    if let Some(now) = now.filter(|it| it.is_up()) {
        let gone: Vec<_> = was.families.difference(&now.families).map(String::as_str).collect();
        let is_known = new.has("bgp_families") && !gone.is_empty();
        return is_known.then(|| loss(format!("up without {}", gone.join(", "))));
    }
    let fresh = || new.sessions.iter().filter(|it| it.state.is_some() && old.same(it).is_none());
    // The same peer may have a new id, or be reached at a new address.
    let takes_over = |it: &Session| match was.is_bgp() {
        true => {
            it.is_bgp()
                && it.id.is_some()
                && (&it.id, &it.vrf) == (&was.id, &was.vrf)
                && it.families.is_superset(&was.families)
        }
        false => it.shares_circuit(was),
    };
    if fresh().any(|it| it.is_up() && takes_over(it)) {
        return None;
    }
    let circuit = new.sessions.iter().find(|it| it.shares_circuit(was));
    let (state, is_final) = match (now, circuit) {
        (Some(now), _) if was.is_bgp() => {
            let said: Vec<_> = now.state.iter().chain(&now.reason).map(String::as_str).collect();
            (said.join(": "), now.is_off)
        }
        (None, _) if was.is_bgp() => {
            ("removed".to_owned(), !was.is_dynamic && fresh().next().is_none())
        }
        (_, Some(circuit)) if circuit.is_off => ("passive".to_owned(), true),
        (now, _) => (now.and_then(|it| it.state.clone()).unwrap_or("down".to_owned()), false),
    };
    Some(Loss { is_final, ..loss(state) })
}

/// A session that has no route to its peer only waits for its timer.
fn cut_off<'a>(
    device: &'a str,
    was: &'a Session,
    old: &Reading,
    losses: &[Loss],
) -> Option<Loss<'a>> {
    let peer = IpNet::from(was.far_address()?);
    let route = old.routes.covering(&was.vrf, peer)?;
    let is_same_vrf =
        |it: &&Loss| matches!(&it.what, What::Prefixes { vrf, .. } if *vrf == was.vrf);
    let mut own = losses.iter().filter(|it| it.device == device).filter(is_same_vrf);
    own.any(|it| it.prefixes().binary_search(&route.prefix).is_ok()).then(|| {
        Loss::new(device, What::Session(was), "still up, but the route to its peer is lost")
    })
}

/// A change reaches a session between two other devices on one link only by the routes that it sends.
fn flaps(loss: &Loss, session: &Session, watch: &Watch) -> Option<&'static str> {
    let is_apart = !watch.changes(loss.device)
        && session.interface.is_some()
        && session.peer.as_deref().is_none_or(|it| !watch.changes(it));
    let said = loss.state.to_lowercase();
    let overflows = ["prefix", "pfx", "max"].iter().any(|it| said.contains(it));
    (is_apart && !overflows && session.uptime_sec.is_some_and(|it| it < YOUNG_SEC))
        .then_some("neither end was changed, and it had only just come up")
}
