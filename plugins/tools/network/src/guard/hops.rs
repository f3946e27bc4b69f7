//! Which of the watched devices a route leads to.

use std::collections::HashMap;
use std::net::IpAddr;

use super::baseline::Baseline;
use super::reading::Readings;
use super::routes::Way;
use crate::DEFAULT_VRF;
use crate::trace::{Address, is_link_local};

/// One reading of the watched devices.
pub struct Hops<'a> {
    pub readings: &'a Readings,
    baseline: &'a Baseline,
    holders: HashMap<IpAddr, Vec<&'a Address>>,
}

impl<'a> Hops<'a> {
    pub fn new(readings: &'a Readings, baseline: &'a Baseline) -> Self {
        let mut holders = HashMap::<_, Vec<_>>::new();
        for own in readings.values().flat_map(|it| &it.addresses) {
            holders.entry(own.address).or_default().push(own);
        }
        Self { readings, baseline, holders }
    }

    /// The devices other than this one that have an address.
    pub fn others(&self, device: &str, address: IpAddr) -> Vec<&'a Address> {
        let all = self.holders.get(&address).into_iter().flatten();
        all.copied().filter(|it| it.device != device).collect()
    }

    /// The next device and its VRF, if its routes were read.
    pub fn beyond(&self, device: &str, vrf: &str, way: &Way) -> Option<(&'a str, &'a str)> {
        let (next_hop, port) = (way.next_hop?, way.interface.as_deref().unwrap_or_default());
        let cabled: Vec<_> = self.baseline.links_on(device, port).collect();
        let rank =
            |it: &&Address| (cabled.iter().any(|link| link.peer == it.device), it.vrf == vrf);
        let holder = self.others(device, next_hop).into_iter().max_by_key(rank);
        let unnumbered = || {
            let mut sessions = self.baseline.readings.get(device)?.working();
            let session = sessions.find(|it| it.interface == way.interface && it.peer.is_some());
            let peer = session.and_then(|it| it.peer.as_deref());
            let peer = peer.or(cabled.first().map(|it| &*it.peer));
            Some((peer.filter(|_| is_link_local(next_hop))?, DEFAULT_VRF))
        };
        let next = holder.map(|it| (&*it.device, &*it.vrf)).or_else(unnumbered)?;
        self.readings.get(next.0)?.has("routes").then_some(next)
    }
}
