//! Sessions that die slowly. One that a change may have upset is in doubt until its peer is heard
//! from, or until a mismatch, a filter or its silence shows that it will not last.

use std::collections::{BTreeSet, HashMap, HashSet};

use netsluice_sdk::Result;
use netsluice_sdk::host::facts::Snapshot;

use super::altered::{Alteration, Kind};
use super::baseline::{Baseline, now_sec};
use super::compare::Case;

use super::losses::{Loss, What};
use super::reading::{Reading, Readings, Session};
use super::watch::Watch;
use crate::diagnose::{End, Obstacle, bgp_filter, obstacles, ospf_filter};
use crate::finding::Finding;
use crate::trace::is_link_local;

/// Devices show their timers in whole seconds.
const ROUNDING_SEC: f64 = 1.0;
/// For a session that does not say how often its peer is heard: the usual hold time of IS-IS.
const USUAL_HOLD_SEC: f64 = 30.0;
const MAX_PATIENCE_SEC: f64 = 200.0;
const MAX_PROBES: usize = 64;

/// What has been learned of the sessions since the change, by device and key.
#[derive(Default)]
pub struct Vigil {
    heard: HashSet<Id>,
    /// The last reading of its timer, and when that round had ended.
    timers: HashMap<Id, (f64, f64)>,
    /// The devices that were compared, and what was found.
    obstacles: (Vec<String>, Vec<Obstacle>),
    blocked: Option<HashMap<Id, Finding>>,
}

type Id = (String, String);

/// A session whose peer has not been heard from since the change.
pub struct Doubt<'a> {
    pub device: &'a str,
    pub session: &'a Session,
    /// Waiting can settle it.
    pub shows_timer: bool,
}

/// One reading after the change, between two moments that count from the change.
pub struct Moment<'a> {
    pub snapshot: &'a Snapshot,
    pub readings: &'a Readings,
    pub started_sec: f64,
    pub ended_sec: f64,
}

/// The working sessions of changed devices that their lines may doom.
fn exposed<'a>(
    baseline: &'a Baseline,
    watch: &'a Watch,
) -> impl Iterator<Item = (&'a str, &'a Session)> {
    watch.devices.iter().flat_map(|altered| {
        let all = baseline.readings.get(&altered.device).into_iter().flat_map(Reading::working);
        all.filter(|it| altered.may_upset(it)).map(|it| (&*altered.device, it))
    })
}

fn ends<'a>(
    baseline: &Baseline,
    sessions: impl Iterator<Item = (&'a str, &'a Session)>,
) -> Vec<String> {
    let named = sessions.flat_map(|(device, it)| [Some(device), it.peer.as_deref()]).flatten();
    let watched: BTreeSet<_> = named.filter(|it| baseline.readings.contains_key(*it)).collect();
    watched.into_iter().map(str::to_owned).collect()
}

/// The devices at the ends of the sessions that the change may doom.
pub fn at_risk(baseline: &Baseline, watch: &Watch) -> Vec<String> {
    ends(baseline, exposed(baseline, watch))
}

pub fn may_reset_ospf(baseline: &Baseline, watch: &Watch) -> bool {
    exposed(baseline, watch).any(|(_, it)| it.table() == "ospf")
}

/// The longest that a doubt is worth waiting for.
pub fn patience_sec(baseline: &Baseline, watch: &Watch) -> f64 {
    // A session that may go has to be gone before the flows show what they do without it.
    let waits_out = watch.has_flows() && !watch.expect_loss.is_empty();
    let each =
        exposed(baseline, watch).filter(|(_, it)| it.expires_sec.is_some()).map(|(_, it)| {
            let whole = it.hold_sec.unwrap_or(USUAL_HOLD_SEC);
            overdue_sec(it).filter(|_| !waits_out).unwrap_or(whole) + 2.0 * ROUNDING_SEC
        });
    each.fold(0.0, f64::max).min(MAX_PATIENCE_SEC)
}

/// A hello may be lost on its way. TCP sends a keepalive again.
fn overdue_sec(session: &Session) -> Option<f64> {
    let intervals = if session.is_bgp() { 1.25 } else { 2.0 };
    session.interval_sec.map(|it| it * intervals + 3.0 * ROUNDING_SEC)
}

impl Vigil {
    /// Adds the sessions that will not last to the losses, and the causes of those that have gone.
    pub fn examine<'a>(
        &mut self,
        case: &Case<'a>,
        moment: &Moment,
        losses: &mut Vec<Loss<'a>>,
    ) -> Result<Vec<Doubt<'a>>> {
        let baseline = case.baseline;
        let pairs = baseline.readings.iter().flat_map(|(device, old)| {
            let new = moment.readings.get(device);
            old.working().map(move |it| (&**device, it, new.and_then(|new| new.same(it))))
        });
        let pairs: Vec<_> = pairs.collect();
        let is_touched = |(device, old, _): &&(&str, &Session, Option<&Session>)| {
            let new = moment.readings.get(*device).filter(|it| it.has(old.table()));
            let circuit =
                || new?.sessions.iter().find(|it| !old.is_bgp() && it.shares_circuit(old));
            let now = new.and_then(|it| it.same(old)).or_else(circuit);
            let mut lines = case.watch.altered(device).into_iter().flat_map(|it| it.lines());
            now.is_some_and(|it| it.settings != old.settings) || lines.any(|it| upsets(it, old))
        };
        let touched: Vec<_> = pairs.iter().filter(is_touched).map(|it| (it.0, it.1)).collect();
        let devices = ends(baseline, touched.iter().copied());
        if devices.iter().any(|it| !self.obstacles.0.contains(it)) {
            let mut found = obstacles(moment.snapshot, &devices)?;
            found.retain(|it| !baseline.old_obstacles.contains(&it.finding.message));
            self.obstacles = (devices, found);
        }
        if self.blocked.is_none() {
            self.blocked = Some(blocked(case)?);
        }

        let mut doubts = Vec::new();
        for (device, old, now) in pairs {
            let id = (device.to_owned(), old.key());
            let filter = self.blocked.as_ref().and_then(|it| it.get(&id)).cloned();
            let is_suspect = touched.iter().any(|(own, it)| {
                std::ptr::eq(*it, old) || old.peer.as_deref() == Some(own) && it.faces(device, old)
            });
            if !is_suspect && filter.is_none() {
                continue;
            }
            let found = self.obstacles.1.iter().find(|it| stops(it, device, old));
            let cause = filter.or(found.map(|it| it.finding.clone()));
            if let Some(loss) = losses.iter_mut().find(|it| it.is_of(old)) {
                loss.is_final |= cause.as_ref().is_some_and(is_fatal);
                loss.cause = cause;
                continue;
            }
            let Some(now) = now.filter(|it| it.is_up()) else { continue };
            // A session that has come up under its new settings has shown that it can.
            if now.uptime_sec.is_some_and(|it| it + ROUNDING_SEC < now_sec() - baseline.taken_sec)
                && self.blocked.as_ref().is_none_or(|it| !it.contains_key(&id))
            {
                continue;
            }
            let is_heard = self.hears(id, old, now, moment);
            let overdue = overdue_sec(old).into_iter().chain(overdue_sec(now)).reduce(f64::max);
            let shows_timer = now.expires_sec.is_some();
            let is_overdue = shows_timer
                && old.hold_sec == now.hold_sec
                && overdue.is_some_and(|it| moment.started_sec >= it);
            let misses_routes = |it: &Loss| {
                !it.prefixes().is_empty()
                    && (it.device == device || old.peer.as_deref() == Some(it.device))
            };
            let is_idle =
                cause.as_ref().is_some_and(stops_routes) && losses.iter().any(misses_routes);
            let fatal = cause.as_ref().filter(|it| is_fatal(it));
            let state = match fatal {
                Some(fatal) if is_latent(fatal) => Some("still up, but could not come up again"),
                _ if is_idle => Some("still up, but carries no routes"),
                _ if is_heard => None,
                Some(_) => Some("still up, but will time out"),
                None => is_overdue.then_some("still up, but its peer is no longer heard"),
            };
            if let Some(state) = state {
                let loss = Loss::new(device, What::Session(old), state);
                losses.push(Loss { is_final: true, cause, ..loss });
            }
            doubts.extend((!is_heard).then_some(Doubt { device, session: old, shows_timer }));
        }
        Ok(doubts)
    }

    /// Whether the session's timer has been started again since the change.
    fn hears(&mut self, id: Id, old: &Session, now: &Session, moment: &Moment) -> bool {
        let Some(left) = now.expires_sec else { return false };
        let whole = now.hold_sec.filter(|it| Some(*it) == old.hold_sec && left <= *it);
        let is_recent = whole.is_some_and(|it| it - left + ROUNDING_SEC <= moment.started_sec);
        let earlier = self.timers.get(&id).copied();
        let is_extended = earlier.is_some_and(|(was_left, ended_sec)| {
            left > was_left || moment.started_sec + left > ended_sec + was_left + 2.0 * ROUNDING_SEC
        });
        if earlier.is_none_or(|(was_left, _)| left != was_left) {
            self.timers.insert(id.clone(), (left, moment.ended_sec));
        }
        if is_recent || is_extended {
            self.heard.insert(id.clone());
        }
        self.heard.contains(&id)
    }
}

/// For settings that the tables do not show, such as a key that the device has hashed.
fn upsets(line: &Alteration, session: &Session) -> bool {
    let is_key = || session.may_have_key && line.to_string().contains("key");
    (line.kind == Kind::Session || line.kind == Kind::Other && is_key())
        && session.is_subject_of(line)
}

fn stops(obstacle: &Obstacle, device: &str, session: &Session) -> bool {
    let Session { protocol, vrf, peer, .. } = session;
    let (port, address) = (session.interface.as_deref(), session.address.as_deref());
    let things = match session.is_bgp() {
        true => vec![format!("bgp {device} {vrf} {}", address.unwrap_or_default())],
        false => {
            [protocol, "mtu"].map(|it| format!("{it} {device} {}", port.unwrap_or_default())).into()
        }
    };
    let is_between_them =
        obstacle.finding.devices.iter().all(|it| it == device || Some(it) == peer.as_ref());
    obstacle
        .breaks
        .iter()
        .any(|it| things.contains(it) && is_between_them || *it == format!("{protocol} {device}"))
}

/// Ends may differ in these and still work: while keys are rolled over, or one family is added.
fn is_fatal(cause: &Finding) -> bool {
    !["isis_family_mismatch", "isis_metric_style_mismatch"].contains(&&*cause.kind)
        && !cause.message.contains("key id")
}

/// An adjacency may form in spite of it, and yet not be used.
fn stops_routes(cause: &Finding) -> bool {
    ["network_type", "metric_style", "family"].iter().any(|it| cause.kind.contains(it))
}

/// Hellos and keepalives go on in spite of it.
fn is_latent(cause: &Finding) -> bool {
    let kind = &*cause.kind;
    kind.starts_with("bgp_") || kind.contains("duplicate") || kind == "mtu_mismatch"
}

/// The sessions that a filter of a changed device blocks, its own or those that pass through it.
fn blocked(case: &Case) -> Result<HashMap<Id, Finding>> {
    let (watch, baseline) = (case.watch, case.baseline);
    let filters = |device: &str| watch.altered(device).is_some_and(|it| it.may_filter_packets());
    let mut found = HashMap::new();
    if watch.is_hasty() || !baseline.readings.keys().any(|it| filters(it)) {
        return Ok(found);
    }
    let snapshot = Snapshot::open(&baseline.watched(), 0)?;
    let all = baseline
        .readings
        .iter()
        .flat_map(|(device, reading)| reading.working().map(move |it| (device, reading, it)));
    let at_risk = all.filter(|(device, _, it)| filters(device) || it.far_address().is_some());
    let mut at_risk: Vec<_> = at_risk.collect();
    at_risk.sort_by_key(|(device, ..)| !filters(device));
    for (device, reading, session) in at_risk.into_iter().take(MAX_PROBES) {
        let (port, Some(far)) = (session.interface.as_deref(), session.ip()) else { continue };
        let mut own = reading.addresses_on(port.unwrap_or_default()).map(|it| it.address);
        let own = own
            .find(|it| it.is_ipv4() == far.is_ipv4() && is_link_local(*it) == is_link_local(far));
        let near = End {
            device: Some(device),
            port,
            vrf: &session.vrf,
            address: session.local_address.or(own),
        };
        let peer = session.peer.as_ref().and_then(|it| baseline.readings.get(it));
        let holder = peer.and_then(|it| it.addresses.iter().find(|it| it.address == far));
        let vrf = holder.map_or(&session.vrf, |it| &it.vrf);
        let far = End { device: holder.map(|it| &*it.device), port: None, vrf, address: Some(far) };
        let filter = match session.is_bgp() {
            true => bgp_filter(&snapshot, &near, &far)?,
            false => ospf_filter(&snapshot, &near, &far)?,
        };
        let is_ours =
            |it: &Finding| it.kind == "packet_filter" && it.devices.iter().any(|it| filters(it));
        found.extend(filter.filter(is_ours).map(|it| ((device.clone(), session.key()), it)));
    }
    Ok(found)
}
