//! What the options say about trusting a host.

use std::path::PathBuf;

use russh::keys::Algorithm;

use super::algorithms;
use crate::dialer::Hop;
use crate::failure::Failure;
use crate::named::Named;

/// What happens to a host whose key is not on record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Unknown {
    Pin,
    /// It is pinned, unless a certificate authority should have vouched for it.
    #[default]
    PinUnlessCovered,
    /// It needs a confirmation that cannot be had here, for this reason. Earlier pins count.
    Unconfirmed(&'static str),
    /// Only the user's files count.
    Refuse,
}

#[derive(Default)]
pub(super) struct Trust {
    /// The host's name or its `HostKeyAlias`, which a certificate must list.
    pub principal: String,
    /// The port, if known_hosts writes it.
    pub port: Option<u16>,
    pub files: Vec<PathBuf>,
    pub revoked: Option<PathBuf>,
    pub unknown: Unknown,
    pub least_rsa_bits: u32,
    /// How a certificate may be signed.
    pub signatures: Vec<Algorithm>,
    /// The device, if its key has to follow its name.
    pub named: Option<Named>,
}

impl Trust {
    pub fn of(hop: &Hop) -> Result<Self, Failure> {
        let Hop { endpoint, options, .. } = hop;
        let alias = options.get("hostkeyalias");
        let strictness = options.get("stricthostkeychecking").map(str::to_ascii_lowercase);
        let asks_dns = options.get("verifyhostkeydns").is_some()
            && options.flag("verifyhostkeydns") != Some(false);
        let unknown = match strictness.as_deref() {
            Some("yes" | "true") => Unknown::Refuse,
            Some("ask") => Unknown::Unconfirmed("StrictHostKeyChecking is ask, with no one to ask"),
            Some(_) => Unknown::Pin,
            None if asks_dns => Unknown::Unconfirmed("VerifyHostKeyDNS is not supported"),
            None => Unknown::PinUnlessCovered,
        };
        Ok(Self {
            principal: alias.unwrap_or(&endpoint.host).to_ascii_lowercase(),
            port: Some(endpoint.port).filter(|&port| port != 22 && alias.is_none()),
            files: options.known_hosts_files()?,
            revoked: options.revoked_keys_file()?,
            unknown,
            least_rsa_bits: options.least_rsa_bits.unwrap_or(0),
            signatures: algorithms::authority_signatures(hop)?,
            named: Named::of(endpoint),
        })
    }

    /// The name under which OpenSSH records the host.
    pub fn name(&self) -> String {
        let host = &self.principal;
        self.port.map_or_else(|| host.clone(), |port| format!("[{host}]:{port}"))
    }
}
