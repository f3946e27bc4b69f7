//! The network before a change: the changed devices, their neighbours, and the flows.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant, SystemTime};

use netsluice_sdk::Result;
use netsluice_sdk::host::facts::Snapshot;
use serde::{Deserialize, Serialize};

use super::declared::{Declared, Target, fits};
use super::flows::Flows;
use super::reading::{self, ESSENTIAL, Named, Readings, rows};
use super::slow;
use super::watch::{Losses, Sight, Watch};
use crate::diagnose::obstacles;
use crate::trace::Atlas;

const MAX_NEIGHBORS: usize = 100;
/// No more devices are asked for their addresses just to learn whether they are peers.
const MAX_STRANGERS: usize = 32;
const LINKS: &str = "SELECT device, interface, peer, peer_interface FROM links l
    WHERE interface NOTNULL AND peer NOTNULL AND NOT EXISTS (
        SELECT 1 FROM interfaces WHERE device = l.device AND name = l.interface AND kind = 'management')";
const SWITCHED: &str =
    "SELECT DISTINCT device, interface AS name FROM vlans WHERE interface NOTNULL";

#[derive(Default, Deserialize, Serialize)]
pub struct Baseline {
    /// Unix time.
    pub taken_sec: f64,
    pub reading_sec: f64,
    pub readings: Readings,
    /// Those of the changed devices, from both ends.
    pub links: Vec<Link>,
    /// The changed devices' ports that are in a VLAN.
    pub switched: BTreeSet<(String, String)>,
    pub gaps: Vec<Gap>,
    /// The mismatches that sessions have lived with, and that are not the change's.
    pub old_obstacles: BTreeSet<String>,
    pub flows: Flows,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Link {
    pub device: String,
    pub interface: String,
    pub peer: String,
    pub peer_interface: Option<String>,
}

#[derive(Deserialize)]
struct LinkRow {
    interface: String,
    peer: String,
    peer_interface: Option<String>,
}

/// Tables of a device that are not compared.
#[derive(Deserialize, Serialize)]
pub struct Gap {
    pub device: String,
    pub tables: Vec<String>,
    pub reason: String,
}

pub fn now_sec() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or(Duration::ZERO).as_secs_f64()
}

impl Baseline {
    pub fn take(watch: &Watch, sight: &Sight) -> Result<Self> {
        let (started, snapshot) = (Instant::now(), Snapshot::open(&[], 0)?);
        let mut baseline = Self::default();
        if watch.losses != Losses::Ignored {
            baseline.read(&snapshot, watch, sight)?;
        }
        baseline.flows = Flows::before(&snapshot, watch, sight)?;
        (baseline.taken_sec, baseline.reading_sec) = (now_sec(), started.elapsed().as_secs_f64());
        Ok(baseline)
    }

    /// Whether there is nothing to compare.
    pub fn is_empty(&self) -> bool {
        self.readings.is_empty() && self.flows.is_empty()
    }

    pub fn watched(&self) -> Vec<String> {
        self.readings.keys().cloned().collect()
    }

    pub fn links_on(&self, device: &str, interface: &str) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |it| it.device == device && it.interface == interface)
    }

    fn read(&mut self, snapshot: &Snapshot, watch: &Watch, sight: &Sight) -> Result<()> {
        let (changed, unlisted): (Vec<_>, Vec<_>) =
            watch.changed().into_iter().partition(|it| sight.inventory.contains(it));
        self.skip(unlisted, "it is not in the testbed");
        reading::collect(snapshot, &changed, &["settings", "devices", "links", "vlans"])?;
        let mut neighbors = self.find_neighbors(snapshot, &changed, watch, sight)?;
        let rest = neighbors.split_off(neighbors.len().min(MAX_NEIGHBORS));
        self.skip(rest, &format!("only {MAX_NEIGHBORS} neighbours are watched"));
        reading::collect(snapshot, &neighbors, &[])?;
        self.readings =
            reading::read(snapshot, &[&changed[..], &neighbors].concat(), &changed, true)?;

        let switched = rows(snapshot, SWITCHED, &changed)?;
        self.switched =
            switched.into_iter().map(|(device, Named { name })| (device, name)).collect();
        self.links = links(snapshot, &changed)?;
        for link in self.links.clone() {
            let Some(interface) = link.peer_interface else { continue };
            let (device, peer, peer_interface) = (link.peer, link.device, Some(link.interface));
            let back = Link { device, interface, peer, peer_interface };
            self.links.extend((!self.links.contains(&back)).then_some(back));
        }
        for (device, reading) in &self.readings {
            let mut unread =
                reading.unread.iter().filter(|it| ESSENTIAL.contains(&&**it.0)).peekable();
            let Some(reason) = unread.peek().map(|it| it.1.clone()) else { continue };
            let tables = unread.map(|it| it.0.clone()).collect();
            self.gaps.push(Gap { device: device.clone(), tables, reason });
        }
        self.readings.retain(|_, it| !it.is_blank());

        let at_risk = slow::at_risk(self, watch);
        if !at_risk.is_empty() {
            let found = obstacles(snapshot, &at_risk)?;
            self.old_obstacles = found.into_iter().map(|it| it.finding.message).collect();
        }
        Ok(())
    }

    fn skip(&mut self, devices: Vec<String>, reason: &str) {
        let tables = ESSENTIAL.map(str::to_owned).to_vec();
        let gap = |device| Gap { device, tables: tables.clone(), reason: reason.to_owned() };
        self.gaps.extend(devices.into_iter().map(gap));
    }

    /// Routing peers first. A peer is known by the name that it gives itself, or by an address that
    /// has been read.
    fn find_neighbors(
        &self,
        snapshot: &Snapshot,
        changed: &[String],
        watch: &Watch,
        sight: &Sight,
    ) -> Result<Vec<String>> {
        let inventory: HashSet<_> = sight.inventory.iter().collect();
        let search = || -> Result<(Vec<String>, bool)> {
            let sessions = reading::sessions(snapshot, changed, true)?;
            let peers = sessions.into_iter().filter(|(_, it)| it.is_up()).map(|(_, it)| it.peer);
            let peers: Vec<_> = peers.map(|it| it.filter(|it| inventory.contains(it))).collect();
            let has_stranger = peers.contains(&None);
            let cabled = links(snapshot, changed)?.into_iter().map(|it| it.peer);
            let mut seen: HashSet<_> = changed.iter().cloned().collect();
            let found = peers.into_iter().flatten().chain(cabled);
            let found = found.filter(|it| inventory.contains(it) && seen.insert(it.clone()));
            Ok((found.collect(), has_stranger))
        };
        let (mut likely, has_stranger) = search()?;
        if !has_stranger {
            return Ok(likely);
        }
        for declared in Declared::all(watch, sight)? {
            if let Target::Peer(peer) = declared.target {
                likely.extend(sight.visible().into_iter().find(|it| fits(&peer, it)));
            }
        }
        likely.truncate(MAX_NEIGHBORS);
        reading::collect(snapshot, &likely, &[])?;
        let (found, has_stranger) = search()?;
        if !has_stranger || watch.is_hasty() {
            return Ok(found);
        }
        let strangers = Atlas::recall()?.lacking(sight.inventory.clone());
        if (1..=MAX_STRANGERS).contains(&strangers.len()) {
            snapshot.collect(&["addresses"], &strangers)?;
        }
        Ok(search()?.0)
    }
}

fn links(snapshot: &Snapshot, devices: &[String]) -> Result<Vec<Link>> {
    let link = |(device, LinkRow { interface, peer, peer_interface })| Link {
        device,
        interface,
        peer,
        peer_interface,
    };
    Ok(rows(snapshot, LINKS, devices)?.into_iter().map(link).collect())
}
