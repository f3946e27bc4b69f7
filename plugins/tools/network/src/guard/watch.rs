//! What the host tells the guard of a change, and what the guard may say in return.

use std::collections::HashSet;

use netsluice_sdk::Result;
use netsluice_sdk::host::facts::Snapshot;
use serde::Deserialize;

use super::altered::Kind::*;
use super::altered::{Alteration, Kind};
use super::declared::Entry;
use super::reading::Session;
use crate::finding::Finding;
use crate::trace::Wanted;

#[derive(Deserialize)]
pub struct Watch {
    pub devices: Vec<Altered>,
    pub losses: Losses,
    pub keep: Vec<Wanted>,
    pub policy_keep: Vec<Wanted>,
    pub expect_loss: Vec<Entry>,
    pub wait_sec: u32,
    pub hold_sec: u32,
    pub is_plan: bool,
}

#[derive(Deserialize)]
pub struct Altered {
    pub device: String,
    /// `None` if they cannot be told.
    alterations: Option<Vec<Alteration>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Losses {
    Ignored,
    Reported,
    Undone,
}

/// The devices of the inventory, and those that the caller must learn nothing of.
pub struct Sight {
    pub inventory: Vec<String>,
    hidden: HashSet<String>,
}

impl Watch {
    pub fn changed(&self) -> Vec<String> {
        self.devices.iter().map(|it| it.device.clone()).collect()
    }

    pub fn altered(&self, device: &str) -> Option<&Altered> {
        self.devices.iter().find(|it| it.device == device)
    }

    pub fn changes(&self, device: &str) -> bool {
        self.altered(device).is_some()
    }

    pub fn has_flows(&self) -> bool {
        !self.keep.is_empty() || !self.policy_keep.is_empty()
    }

    /// Nothing depends on the answer, and somebody waits for it.
    pub fn is_hasty(&self) -> bool {
        !self.is_plan && self.losses != Losses::Undone && !self.has_flows()
    }

    pub fn lines(&self) -> impl Iterator<Item = &Alteration> {
        self.devices.iter().flat_map(Altered::lines)
    }
}

impl Altered {
    pub fn lines(&self) -> impl Iterator<Item = &Alteration> {
        self.alterations.iter().flatten()
    }

    /// Whether a line passes the test, or nothing is known of what the lines do.
    fn may(&self, test: impl Fn(&Alteration) -> bool) -> bool {
        self.alterations.is_none() || self.lines().any(test)
    }

    pub fn may_filter_packets(&self) -> bool {
        self.may(|it| {
            matches!(it.kind, Other | FilterBinding | ControlFilter) && it.protocol.is_none()
        })
    }

    /// Whether routes may be refused or withdrawn.
    pub fn may_filter_routes(&self) -> bool {
        self.may(|it| matches!(it.kind, Other | Import | Export | Origin) && !it.is_harmless())
    }

    /// Whether the session may be doomed, and yet stay up for a while.
    pub fn may_upset(&self, session: &Session) -> bool {
        self.may(|it| match it.kind {
            Other | Kind::Session | Passive | Circuit | Process | Neighbor | Link | Address => {
                session.is_subject_of(it)
            }
            _ => false,
        })
    }
}

impl Sight {
    pub fn new(visible: Option<&[String]>) -> Result<Self> {
        let inventory = Snapshot::open(&[], 0)?.devices();
        let mut hidden: HashSet<_> = visible.iter().flat_map(|_| &inventory).cloned().collect();
        visible.into_iter().flatten().for_each(|it| _ = hidden.remove(it));
        Ok(Self { inventory, hidden })
    }

    pub fn is_whole(&self) -> bool {
        self.hidden.is_empty()
    }

    pub fn sees(&self, name: &str) -> bool {
        !self.hidden.contains(name)
    }

    pub fn visible(&self) -> Vec<String> {
        self.inventory.iter().filter(|it| self.sees(it)).cloned().collect()
    }

    /// A finding's words, unless they speak of a hidden device.
    pub fn quote<'a>(&self, finding: &'a Finding) -> Option<&'a str> {
        let words = finding.message.split([' ', ',', '(', ')', ';', '\'']);
        let names = finding.devices.iter().map(String::as_str);
        let mut named = names.chain(words.map(|it| it.trim_end_matches(['.', ':'])));
        named.all(|it| self.sees(it)).then_some(&finding.message)
    }
}
