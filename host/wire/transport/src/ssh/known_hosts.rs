//! Host keys: the user's known_hosts files decide if they know the host, and otherwise our pins do.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::hmac;
use russh::keys::ssh_key::public::KeyData;
use russh::keys::{Certificate, HashAlg, PublicKeyOrCertificate};

use super::revoked;
use super::trust::{Trust, Unknown};
use crate::failure::Failure;
use crate::options::{pattern, text_of};

/// What is on record for one host.
pub(super) struct HostKeys {
    trust: Trust,
    pin_name: String,
    pins: PathBuf,
    records: Vec<Record>,
    /// Those for the host without its port. They can vouch for a key, but another key is no change.
    portless: Vec<Record>,
    /// Those pinned under the device's name. They bind it whatever vouches for its address.
    named: Vec<Record>,
    /// The contents of `RevokedHostKeys`.
    revocations: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Key,
    Revoked,
    Authority,
}

#[derive(Clone)]
struct Record {
    kind: Kind,
    key_type: String,
    key: String,
    name: String,
    path: PathBuf,
    line: usize,
}

impl Record {
    fn place(&self) -> String {
        format!("{}:{}", self.path.display(), self.line)
    }
}

impl HostKeys {
    /// `via` lists the jump hosts: one private address may be a different device behind each.
    pub fn load(trust: Trust, via: &[String], pins: &Path) -> Result<Self, Failure> {
        let name = trust.name();
        if name.contains(|c: char| c.is_whitespace() || c.is_control() || "*?!,|#@".contains(c)) {
            return Err(Failure::Setting(format!("{name:?} is not a host name")));
        }
        let address =
            via.iter().rev().fold(name.clone(), |name, jump| format!("{name}/via/{jump}"));
        let (pin_name, named) = match &trust.named {
            Some(device) => (device.pin_name(), parse(&read(pins)?, &device.pin_name(), pins)),
            None => (address.clone(), Vec::new()),
        };
        let (mut records, mut portless) = (Vec::new(), Vec::new());
        for file in &trust.files {
            let text = read(file)?;
            records.extend(parse(&text, &name, file));
            if trust.port.is_some() {
                portless.extend(parse(&text, &trust.principal, file));
            }
        }
        if records.iter().any(|record| record.kind == Kind::Key) {
            portless.retain(|record| record.kind == Kind::Revoked);
        } else if trust.unknown != Unknown::Refuse {
            // A device may move to an address that was another's.
            records.extend(match named.is_empty() {
                true => parse(&read(pins)?, &address, pins),
                false => named.clone(),
            });
        }
        // Unlike a known_hosts file, this one must exist.
        let revocations = match &trust.revoked {
            Some(path) => {
                fs::read(path).map_err(|source| Failure::File { path: path.clone(), source })?
            }
            None => Vec::new(),
        };
        Ok(Self { trust, pin_name, pins: pins.into(), records, portless, named, revocations })
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Record> {
        self.records.iter().chain(&self.portless).filter(move |record| record.kind == kind)
    }

    /// The types of the recorded keys, those for this very port first.
    pub fn known_types(&self) -> Vec<&str> {
        let keys = self.named.iter().chain(self.of_kind(Kind::Key));
        keys.map(|record| record.key_type.as_str()).collect()
    }

    pub fn has_authority(&self) -> bool {
        self.of_kind(Kind::Authority).next().is_some()
    }

    /// Accepts a recorded key or a valid certificate, and may pin the key of a host that has neither.
    pub fn check(&self, presented: &PublicKeyOrCertificate) -> Result<(), Failure> {
        let public = presented.public_key();
        let certificate = match presented {
            PublicKeyOrCertificate::Certificate(certificate) => Some(certificate),
            PublicKeyOrCertificate::PublicKey { .. } => None,
        };
        let key = Presented::new(public.key_data());
        self.check_not_barred(public.key_data(), certificate, &key.fingerprint)?;
        let is_pinned_by_name = key.is_among(&self.named)?;
        let is_new = self.check_for_address(&key, certificate)?;
        match &self.trust.named {
            Some(device) if !is_pinned_by_name => device.hold_address(&self.pins)?,
            None if is_new => {}
            _ => return Ok(()),
        }
        self.pin(&key, public.algorithm().as_str())
    }

    /// True if nothing vouches for the key, and yet it may be pinned.
    fn check_for_address(
        &self,
        key: &Presented,
        certificate: Option<&Certificate>,
    ) -> Result<bool, Failure> {
        let flaw = match certificate.map(|certificate| self.flaw_of(certificate)) {
            Some(None) => return Ok(false),
            Some(Some(flaw)) => flaw,
            None => "it has no certificate",
        };
        // As in OpenSSH, a certificate that does not hold leaves a plain key.
        if self.of_kind(Kind::Key).any(|record| record.key == key.key)
            || key.is_among(&self.records)?
        {
            return Ok(false);
        }
        let reason = match (self.trust.unknown, self.of_kind(Kind::Authority).next()) {
            (Unknown::Pin, _) | (Unknown::PinUnlessCovered, None) => return Ok(true),
            (_, Some(authority)) => format!(
                "{flaw}, although the authority at {} covers it. If it is meant to have none, add its key \
                 to known_hosts",
                authority.place()
            ),
            (Unknown::Unconfirmed(reason), None) => reason.to_owned(),
            (Unknown::Refuse, None) => "StrictHostKeyChecking is yes".to_owned(),
        };
        let presented = format!("{} for {}", key.fingerprint, self.trust.name());
        Err(Failure::KeyUnknown { presented, reason })
    }

    fn check_not_barred(
        &self,
        key: &KeyData,
        certificate: Option<&Certificate>,
        fingerprint: &str,
    ) -> Result<(), Failure> {
        let revoked = |place| Err(Failure::KeyRevoked { presented: fingerprint.into(), place });
        for key in [key].into_iter().chain(certificate.map(Certificate::signature_key)) {
            let (text, least) = (Presented::new(key).key, self.trust.least_rsa_bits);
            if let Some(record) = self.of_kind(Kind::Revoked).find(|record| record.key == text) {
                return revoked(record.place());
            }
            if key.rsa().is_some_and(|rsa| rsa.key_size() < least) {
                let reason =
                    format!("its RSA key is shorter than the {least} bits of RequiredRSASize");
                return Err(Failure::Setting(reason));
            }
        }
        let Some(path) = &self.trust.revoked else { return Ok(()) };
        match revoked::is_revoked(&self.revocations, key, certificate) {
            Some(false) => Ok(()),
            Some(true) => revoked(path.display().to_string()),
            None => Err(Failure::Setting(format!(
                "{} is neither a list of public keys nor a key revocation list",
                path.display()
            ))),
        }
    }

    /// Why the certificate does not vouch for this host.
    fn flaw_of(&self, certificate: &Certificate) -> Option<&'static str> {
        let (signer, principals) = (certificate.signature_key(), certificate.valid_principals());
        let signer_text = Presented::new(signer).key;
        if self.of_kind(Kind::Authority).all(|record| record.key != signer_text) {
            Some("its certificate is from another authority")
        } else if !self.trust.signatures.contains(&certificate.signature().algorithm()) {
            Some("its certificate's signature is not among CASignatureAlgorithms")
        } else if certificate.validate([&signer.fingerprint(HashAlg::Sha256)]).is_err() {
            Some("its certificate has expired, is not yet valid or is forged")
        } else if !principals.is_empty() && !principals.contains(&self.trust.principal) {
            Some("its certificate is for another host")
        } else if !certificate.cert_type().is_host() || !certificate.critical_options().is_empty() {
            Some("its certificate is not a plain host certificate")
        } else {
            None
        }
    }

    fn pin(&self, presented: &Presented, key_type: &str) -> Result<(), Failure> {
        let unwritable = |source| Failure::Pin { path: self.pins.clone(), source };
        // Another process may have pinned a key since `load`, so look again under the lock.
        let (mut file, text) = open_locked(&self.pins).map_err(unwritable)?;
        if presented.is_among(&parse(&text, &self.pin_name, &self.pins))? {
            return Ok(());
        }
        let separator = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        let line = format!("{separator}{} {key_type} {}\n", self.pin_name, presented.key);
        file.write_all(line.as_bytes()).map_err(unwritable)
    }
}

struct Presented {
    key: String,
    fingerprint: String,
}

impl Presented {
    fn new(key: &KeyData) -> Self {
        Self {
            // No record has a blank in its key, so one that cannot be written matches none.
            key: revoked::blob(key).map_or_else(|| " ".into(), |blob| BASE64_STANDARD.encode(blob)),
            fingerprint: format!("{} {}", key.algorithm(), key.fingerprint(HashAlg::Sha256)),
        }
    }

    /// False if the host has no key on record; an error if it has only others, of whatever type.
    fn is_among(&self, records: &[Record]) -> Result<bool, Failure> {
        let mut keys = records.iter().filter(|record| record.kind == Kind::Key);
        if keys.clone().any(|record| record.key == self.key) {
            return Ok(true);
        }
        keys.next().map_or(Ok(false), |Record { name, path, line, .. }| {
            Err(Failure::KeyChanged {
                presented: self.fingerprint.clone(),
                name: name.clone(),
                path: path.clone(),
                line: *line,
            })
        })
    }
}

pub(crate) fn open_locked(path: &Path) -> io::Result<(File, String)> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.read(true).append(true).create(true).open(path)?;
    file.lock()?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok((file, text_of(&bytes)))
}

fn read(path: &Path) -> Result<String, Failure> {
    let contents = || {
        let mut file = File::open(path)?;
        // Keeps a half-written pin from being read. Not every file system has locks.
        file.lock_shared().ok();
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map(|_| bytes)
    };
    match contents() {
        Ok(bytes) => Ok(text_of(&bytes)),
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(String::new())
        }
        Err(source) => Err(Failure::File { path: path.into(), source }),
    }
}

/// The records for `name`. A damaged line for the host is kept, so that it matches no key.
fn parse(text: &str, name: &str, path: &Path) -> Vec<Record> {
    let record = |(index, line): (usize, &str)| {
        let mut fields = line.split_ascii_whitespace().peekable();
        let kind = match fields.next_if(|field| field.starts_with('@')) {
            None => Kind::Key,
            Some("@revoked") => Kind::Revoked,
            Some("@cert-authority") => Kind::Authority,
            Some(_) => return None,
        };
        let hosts = fields.next().filter(|hosts| !hosts.starts_with(['#', '@']))?;
        names_host(hosts, name).then(|| Record {
            key_type: fields.next().unwrap_or_default().to_owned(),
            key: fields.next().unwrap_or_default().to_owned(),
            kind,
            name: name.to_owned(),
            path: path.into(),
            line: index + 1,
        })
    };
    text.lines().enumerate().filter_map(record).collect()
}

fn names_host(hosts: &str, name: &str) -> bool {
    let Some((salt, hash)) = hosts.strip_prefix("|1|").and_then(|hashed| hashed.split_once('|'))
    else {
        return pattern::list_matches(hosts.split(','), name);
    };
    let (Ok(salt), Ok(hash)) = (BASE64_STANDARD.decode(salt), BASE64_STANDARD.decode(hash)) else {
        return false;
    };
    hmac::verify(
        &hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, &salt),
        name.as_bytes(),
        &hash,
    )
    .is_ok()
}

#[cfg(test)]
mod tests {
    use netsluice_inventory::Endpoint;
    use russh::keys::ssh_key::private::Ed25519Keypair;
    use tempfile::TempDir;

    use super::*;
    use crate::named::Named;

    fn key(seed: u8) -> PublicKeyOrCertificate {
        let key = Ed25519Keypair::from_seed(&[seed; 32]).public.into();
        PublicKeyOrCertificate::PublicKey { key, hash_alg: None }
    }

    fn trust(principal: &str, files: &[&Path]) -> Trust {
        let files = files.iter().map(PathBuf::from).collect();
        Trust { principal: principal.into(), port: Some(2222), files, ..Trust::default() }
    }

    fn load(folder: &TempDir, user_file: &str, via: &[String]) -> HostKeys {
        let user = folder.path().join("known_hosts");
        fs::write(&user, user_file.replace("KEY", &key(1).public_key().to_openssh().unwrap()))
            .unwrap();
        HostKeys::load(trust("r1.lab", &[&user]), via, &folder.path().join("state/pins")).unwrap()
    }

    #[test]
    fn the_first_key_is_pinned_even_when_two_logins_race() {
        let folder = TempDir::new().unwrap();
        let (first, second) = (load(&folder, "", &[]), load(&folder, "", &[]));
        first.check(&key(1)).unwrap();
        assert!(matches!(second.check(&key(2)), Err(Failure::KeyChanged { line: 1, .. })));
        second.check(&key(1)).unwrap();
        assert_eq!(fs::read_to_string(&first.pins).unwrap().lines().count(), 1);
        assert_eq!(load(&folder, "", &[]).known_types(), ["ssh-ed25519"]);
    }

    fn load_named(
        folder: &TempDir,
        user_file: &str,
        name: &str,
        host: &str,
        port: u16,
    ) -> HostKeys {
        let label = name.to_owned();
        let endpoint = Endpoint { label, is_pinned_by_name: true, ..Endpoint::new(host, port) };
        let user = folder.path().join("known_hosts");
        fs::write(&user, user_file).unwrap();
        let trust = Trust { named: Named::of(&endpoint), port: None, ..trust(host, &[&user]) };
        HostKeys::load(trust, &[], &folder.path().join("pins")).unwrap()
    }

    #[test]
    fn a_key_follows_its_name_whatever_vouches_for_either_address() {
        let line =
            |host, seed| format!("{host} {}\n", key(seed).public_key().to_openssh().unwrap());
        for user_file in [String::new(), line("old", 1) + &line("new", 2)] {
            let folder = TempDir::new().unwrap();
            let at = |host| load_named(&folder, &user_file, "r 1*", host, 22);
            at("old").check(&key(1)).unwrap();
            assert!(matches!(at("new").check(&key(2)), Err(Failure::KeyChanged { .. })));
            at("third").check(&key(1)).unwrap();
            load_named(&folder, &user_file, "r 12", "new", 22).check(&key(2)).unwrap();
        }
    }

    #[test]
    fn a_port_without_a_pin_gets_none_at_a_new_address() {
        let folder = TempDir::new().unwrap();
        load_named(&folder, "", "r1", "old", 22).check(&key(1)).unwrap();
        let moved = load_named(&folder, "", "r1", "new", 830).check(&key(2));
        assert!(matches!(moved, Err(Failure::Moved { line: 1, .. })));
        load_named(&folder, "", "r1", "old", 830).check(&key(2)).unwrap();
    }

    #[test]
    fn an_address_is_pinned_for_each_route() {
        let folder = TempDir::new().unwrap();
        load(&folder, "", &["east:22".into()]).check(&key(1)).unwrap();
        load(&folder, "", &["west:22".into()]).check(&key(2)).unwrap();
        assert!(load(&folder, "", &["east:22".into()]).check(&key(2)).is_err());
    }

    #[test]
    fn every_way_of_naming_a_host_binds_it_to_its_key() {
        let hash = hmac::sign(
            &hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, b"salt"),
            b"[r1.lab]:2222",
        );
        let hashed =
            format!("|1|{}|{} KEY", BASE64_STANDARD.encode("salt"), BASE64_STANDARD.encode(hash));
        for file in
            ["\u{feff}[r1.lab]:2222\tKEY note\r\n", "# c\n\nother,[*.lab]:22?? KEY", &hashed]
        {
            let folder = TempDir::new().unwrap();
            let keys = load(&folder, file, &[]);
            keys.check(&key(1)).unwrap();
            assert!(matches!(keys.check(&key(2)), Err(Failure::KeyChanged { .. })), "{file}");
        }
    }

    #[test]
    fn another_key_type_or_a_damaged_line_is_a_change() {
        for file in ["[r1.lab]:2222 ssh-rsa AAAAB3NzaC1yc2E=", "[r1.lab]:2222 ssh-ed25519"] {
            let folder = TempDir::new().unwrap();
            assert!(
                matches!(load(&folder, file, &[]).check(&key(1)), Err(Failure::KeyChanged { .. })),
                "{file}"
            );
        }
    }

    #[test]
    fn a_revoked_key_is_refused_although_it_is_known() {
        let folder = TempDir::new().unwrap();
        let keys = load(&folder, "[r1.lab]:2222 KEY\n@revoked * KEY\n", &[]);
        assert!(
            matches!(keys.check(&key(1)), Err(Failure::KeyRevoked { place, .. }) if place.ends_with(":2"))
        );
        load(&folder, "@revoked * KEY\n", &[]).check(&key(2)).unwrap();
    }

    #[test]
    fn an_unreadable_file_and_strict_checking_pin_nothing() {
        let folder = TempDir::new().unwrap();
        let pins = folder.path().join("pins");
        let unreadable = HostKeys::load(trust("r1", &[folder.path()]), &[], &pins);
        assert!(matches!(unreadable, Err(Failure::File { .. })));
        let strict =
            HostKeys::load(Trust { unknown: Unknown::Refuse, ..trust("r1", &[]) }, &[], &pins)
                .unwrap();
        assert!(matches!(strict.check(&key(1)), Err(Failure::KeyUnknown { .. })));
        assert!(HostKeys::load(trust("*", &[]), &[], &pins).is_err());
        assert!(!pins.exists());
    }
}
