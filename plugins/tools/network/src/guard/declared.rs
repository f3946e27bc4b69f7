//! `expect_loss`: what a change is meant to take down.

use std::net::IpAddr;

use ipnet::IpNet;
use netsluice_sdk::host::facts::Snapshot;
use netsluice_sdk::{Error, ErrorCode, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::altered::is_same_interface;
use super::reading::{Named, Session, rows, sessions};
use super::watch::{Sight, Watch};

/// As a peer, it stands for the connection over which a device is read.
pub const OURSELVES: &str = "netsluice";
pub const MAX_ENTRIES: usize = 500;
/// Of the devices that an entry chooses, no more are read to check it.
const MAX_ASKED: usize = 25;
const MAX_OFFERED: usize = 12;

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Entry {
    device: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    peer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    interface: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prefix: Option<String>,
}

#[derive(Clone)]
pub struct Declared {
    pub entry: Entry,
    /// Only those that the caller may see, so that a glob does not reach past its scope.
    pub devices: Vec<String>,
    pub target: Target,
}

#[derive(Clone)]
pub enum Target {
    Peer(String),
    Interface(String),
    Prefix(IpNet),
}

impl Entry {
    fn refusal(&self, code: ErrorCode, cause: &str) -> Error {
        code.error(format!("expect_loss {}: {cause}", json!(self)))
    }

    fn target(&self) -> Result<Target> {
        let invalid = |cause: &str| self.refusal(ErrorCode::InvalidArgument, cause);
        let [peer, interface, prefix] = [&self.peer, &self.interface, &self.prefix]
            .map(|it| it.as_deref().map(str::trim).filter(|it| !it.is_empty()));
        match (peer, interface, prefix) {
            (Some(peer), None, None) => Ok(Target::Peer(match peer.parse::<IpAddr>() {
                Ok(address) => address.to_string(),
                Err(_) => peer.to_owned(),
            })),
            (None, Some(name), None) => Ok(Target::Interface(name.to_owned())),
            (None, None, Some(text)) => parse_prefix(text)
                .map(Target::Prefix)
                .ok_or_else(|| invalid("that is no prefix, such as 192.0.2.0/24")),
            _ => Err(invalid("give just one of peer, interface and prefix")),
        }
    }
}

impl Declared {
    pub fn all(watch: &Watch, sight: &Sight) -> Result<Vec<Self>> {
        if watch.expect_loss.len() > MAX_ENTRIES {
            return Err(ErrorCode::LimitExceeded
                .error(format!("expect_loss has more than {MAX_ENTRIES} entries"))
                .with_hint("Use globs, and prefixes that hold several."));
        }
        let declared = |entry: &Entry| {
            let target = entry.target()?;
            let mut devices = match watch.changes(&entry.device) {
                true => vec![entry.device.clone()],
                false => Snapshot::open(std::slice::from_ref(&entry.device), 0)
                    .map_or(Vec::new(), |it| it.devices()),
            };
            devices.retain(|it| sight.sees(it));
            if devices.is_empty() {
                return Err(entry.refusal(ErrorCode::DeviceNotFound, "there is no such device"));
            }
            Ok(Self { entry: entry.clone(), devices, target })
        };
        watch.expect_loss.iter().map(declared).collect()
    }

    pub fn new(device: &str, target: Target) -> Self {
        let mut entry = Entry { device: device.to_owned(), ..Entry::default() };
        match &target {
            Target::Peer(peer) => entry.peer = Some(peer.clone()),
            Target::Interface(name) => entry.interface = Some(name.clone()),
            Target::Prefix(prefix) => entry.prefix = Some(prefix.to_string()),
        }
        Self { entry, devices: vec![device.to_owned()], target }
    }

    /// Refuses an interface or a peer that none of its devices has. One that cannot be read may have any.
    pub fn check(&self, snapshot: &Snapshot, sight: &Sight) -> Result<()> {
        let devices = &self.devices;
        if devices.len() > MAX_ASKED {
            return Ok(());
        }
        let names = |sql| -> Result<Vec<String>> {
            Ok(rows(snapshot, sql, devices)?.into_iter().map(|(_, Named { name })| name).collect())
        };
        let (noun, tables, mut known): (_, &[&str], _) = match &self.target {
            Target::Prefix(_) => return Ok(()),
            Target::Peer(peer) if peer == OURSELVES => return Ok(()),
            Target::Peer(peer) if sight.visible().iter().any(|it| fits(peer, it)) => return Ok(()),
            Target::Peer(peer) => {
                let found = sessions(snapshot, devices, true)?;
                let mut known = names("SELECT device, peer AS name FROM links WHERE peer NOTNULL")?;
                known.retain(|it| sight.sees(it));
                if found.iter().any(|(_, it)| names_peer(peer, it, sight))
                    || known.iter().any(|it| fits(peer, it))
                {
                    return Ok(());
                }
                known.extend(
                    found.iter().filter_map(|(_, it)| peer_of(it, sight)).map(str::to_owned),
                );
                ("peer", &["bgp", "ospf", "isis"], known)
            }
            Target::Interface(given) => {
                let known = names("SELECT device, name FROM interfaces WHERE name NOTNULL")?;
                if known.iter().any(|it| names_port(given, it)) {
                    return Ok(());
                }
                ("interface", &["interfaces"], known)
            }
        };
        let unread = names("SELECT device, table_name AS name FROM coverage WHERE error NOTNULL")?;
        if unread.iter().any(|it| tables.contains(&&**it)) {
            return Ok(());
        }
        known.sort_unstable();
        known.dedup();
        let more = if known.len() > MAX_OFFERED { " and more" } else { "" };
        known.truncate(MAX_OFFERED);
        let cause = format!("{} has no such {noun}", self.entry.device);
        let error = self.entry.refusal(ErrorCode::InvalidArgument, &cause);
        Err(match known.join(", ") {
            none if none.is_empty() => error.with_hint("It has none."),
            some => error.with_hint(format!("It has: {some}{more}.")),
        })
    }
}

/// A lone address is a prefix of one host.
pub fn parse_prefix(text: &str) -> Option<IpNet> {
    let host = || text.parse::<IpAddr>().ok().map(IpNet::from);
    text.parse::<IpNet>().ok().or_else(host).map(|it| it.trunc())
}

/// What to call a session's peer: by its name, unless that is hidden.
pub fn peer_of<'a>(session: &'a Session, sight: &Sight) -> Option<&'a str> {
    let known = [&session.peer, &session.address, &session.id].into_iter().flatten();
    known.map(String::as_str).find(|it| sight.sees(it))
}

pub fn names_peer(given: &str, session: &Session, sight: &Sight) -> bool {
    let mut known = [&session.peer, &session.address, &session.id].into_iter().flatten();
    given == "*" || known.any(|it| sight.sees(it) && fits(given, it))
}

/// The first letters may be cut short, as in `Gi2`.
pub fn names_port(given: &str, name: &str) -> bool {
    fits(given, name) || is_same_interface(given, name)
}

/// A glob with `*` and `?`, in any letter case.
pub fn fits(glob: &str, name: &str) -> bool {
    let (glob, name) = (glob.as_bytes(), name.as_bytes());
    let (mut at, mut place, mut star) = (0, 0, None);
    while place < name.len() {
        match (glob.get(at), star) {
            (Some(b'*'), _) => (at, star) = (at + 1, Some((at + 1, place))),
            (Some(it), _) if *it == b'?' || it.eq_ignore_ascii_case(&name[place]) => {
                (at, place) = (at + 1, place + 1);
            }
            (_, Some((after, from))) => {
                (at, place, star) = (after, from + 1, Some((after, from + 1)))
            }
            (_, None) => return false,
        }
    }
    glob[at..].iter().all(|it| *it == b'*')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_fits_what_its_regular_expression_does() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut text = |letters: &[u8]| -> String {
            (0..random.u8(0..6))
                .map(|_| char::from(letters[random.usize(..letters.len())]))
                .collect()
        };
        for _ in 0..1000 {
            let (glob, name) = (text(b"ab*?"), text(b"aAb"));
            let pattern = format!("(?i)^{}$", glob.replace('?', ".").replace('*', ".*"));
            let expected = regex_lite::Regex::new(&pattern).expect("a pattern").is_match(&name);
            assert_eq!(fits(&glob, &name), expected, "{glob} {name}");
        }
    }
}
