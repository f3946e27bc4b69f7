//! The one path to a device, whatever the protocol.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use netsluice_api::{Error, Result};
use netsluice_inventory::Endpoint;
use tokio::io::BufReader;
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::Stream;
use crate::failure::Failure;
use crate::guard::LoginGuard;
use crate::named::Named;
use crate::options::Options;
use crate::socket::{QuickAck, Socket};
use crate::ssh::{Acknowledge, SshConnection};
use crate::telnet::Telnet;

const MOST_JUMPS: usize = 8;

/// Opens TCP connections.
#[async_trait]
pub trait Sockets: Send + Sync {
    async fn connect(&self, host: &str, port: u16) -> io::Result<TcpStream>;
}

/// The way to one endpoint, and to no other.
pub struct Dialer {
    endpoint: Endpoint,
    sockets: Arc<dyn Sockets>,
    pub(crate) pins: Arc<Path>,
    guard: Arc<dyn LoginGuard>,
    home: Option<Arc<Path>>,
}

impl Dialer {
    /// `known_hosts` is where keys are pinned on first use. Processes may share it.
    pub fn new(
        endpoint: Endpoint,
        sockets: Arc<dyn Sockets>,
        known_hosts: &Path,
        guard: Arc<dyn LoginGuard>,
    ) -> Self {
        Self {
            endpoint,
            sockets,
            pins: known_hosts.into(),
            guard,
            home: std::env::home_dir().map(Into::into),
        }
    }

    /// For callers that send a password themselves, as in a Telnet login.
    pub fn login_guard(&self) -> &dyn LoginGuard {
        &*self.guard
    }

    /// Looks for `.ssh` here instead of in the user's home directory.
    pub fn with_home(self, home: &Path) -> Self {
        Self { home: Some(home.into()), ..self }
    }

    /// Connects, checks the host key and logs in.
    pub async fn ssh(&self) -> Result<SshConnection> {
        self.ssh_acknowledging(&|_| None).await
    }

    /// As [`Self::ssh`], with a way to answer a disclaimer that is put as a login challenge.
    pub async fn ssh_acknowledging(&self, acknowledge: &Acknowledge<'_>) -> Result<SshConnection> {
        let target = self.hop(self.endpoint.clone(), None)?.for_ssh()?;
        let (stream, via) = self.reach(&target).await?;
        Box::pin(SshConnection::establish(stream, &target, &via, self, acknowledge))
            .await
            .map_err(|failure| target.blame(failure))
    }

    /// A Telnet session, with option negotiation taken care of. The login is the caller's.
    pub async fn telnet(&self) -> Result<Stream> {
        Ok(Box::new(Telnet::new(self.tcp().await?)))
    }

    /// A plain connection to the endpoint's port.
    pub async fn tcp(&self) -> Result<Stream> {
        let target = self.hop(self.endpoint.clone(), None)?;
        let (stream, _) = self.reach(&target).await?;
        // Only now, so that an address at which nothing ever answered can be corrected freely.
        if let Some(named) = Named::of(&self.endpoint) {
            named.hold_address(&self.pins).map_err(|failure| target.blame(failure))?;
        }
        Ok(stream)
    }

    /// Returns a stream to the target, and the addresses of the jump hosts that carry it.
    async fn reach(&self, target: &Hop) -> Result<(Stream, Vec<String>)> {
        let route = self.route(target)?;
        let mut stream = route.first().unwrap_or(target).connect(&*self.sockets).await?;
        let mut via = Vec::new();
        for (index, hop) in route.iter().enumerate() {
            let next = route.get(index + 1).unwrap_or(target);
            let onward = async {
                let connection =
                    SshConnection::establish(stream, hop, &via, self, &|_| None).await?;
                connection.forward(next).await
            };
            stream = Box::pin(onward).await.map_err(|failure| hop.blame(failure))?;
            via.push(hop.address());
        }
        Ok((stream, via))
    }

    /// The jump hosts before `target`, nearest first. The nearest may name jump hosts of its own.
    fn route(&self, target: &Hop) -> Result<Vec<Hop>> {
        let mut route: Vec<Hop> = Vec::new();
        loop {
            let nearest = route.first().unwrap_or(target);
            let jumps = match &nearest.endpoint.jump_hosts[..] {
                [] => nearest
                    .options
                    .jump_hosts(&nearest.endpoint)
                    .map_err(|failure| nearest.blame(failure))?,
                listed => listed.to_vec(),
            };
            let hops = jumps.into_iter().map(|jump| self.hop(jump, Some(target))?.for_ssh());
            let mut hops = hops.collect::<Result<Vec<_>>>()?;
            // `Host *` with a ProxyJump also matches the jump host, which is not reached through itself.
            if !route.is_empty() {
                hops.truncate(
                    hops.iter()
                        .position(|hop| hop.address() == nearest.address())
                        .unwrap_or(hops.len()),
                );
            }
            if hops.is_empty() {
                return Ok(route);
            }
            route.splice(..0, hops);
            if route.len() > MOST_JUMPS {
                return Err(target.blame(Failure::Setting(format!(
                    "its route has over {MOST_JUMPS} jump hosts"
                ))));
            }
        }
    }

    fn hop(&self, endpoint: Endpoint, towards: Option<&Hop>) -> Result<Hop> {
        let options = Options::resolve(&endpoint, self.home.as_deref());
        let mut hop = Hop {
            endpoint,
            options: Options::default(),
            quick_ack: QuickAck::default(),
            towards: towards.map(|hop| hop.endpoint.label.clone()),
        };
        hop.options = options.map_err(|failure| hop.blame(failure))?;
        Ok(hop)
    }
}

/// Words to follow a device's name, since a lost connection may be a jump host's doing. Empty if it has none.
pub fn route_note(endpoint: &Endpoint) -> String {
    endpoint.jump_hosts.iter().rev().map(|jump| format!(" behind {}", jump.label)).collect()
}

/// A device or a jump host, with its options resolved.
pub(crate) struct Hop {
    pub endpoint: Endpoint,
    pub options: Options,
    /// That of its own socket. It has no effect on a hop that is reached through another.
    pub quick_ack: QuickAck,
    /// For a jump host, the device that it leads to.
    towards: Option<String>,
}

impl Hop {
    /// Checks the options of a login, and applies `HostName` and `Port`.
    fn for_ssh(mut self) -> Result<Self> {
        self.options.check().map_err(|failure| self.blame(failure))?;
        (self.endpoint.host, self.endpoint.port) = (self.options.host(), self.options.port());
        Ok(self)
    }

    /// For connecting, and again for the key exchange. The login has the testbed's time.
    pub fn handshake_timeout(&self) -> Duration {
        self.options.connect_timeout.unwrap_or(self.endpoint.connect_timeout)
    }

    pub fn address(&self) -> String {
        let Endpoint { host, port, .. } = &self.endpoint;
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }

    /// How messages name it.
    pub fn place(&self) -> String {
        let (label, address) = (&self.endpoint.label, self.address());
        let name = if *label == address { address } else { format!("{label} ({address})") };
        match &self.towards {
            Some(device) => format!("jump host {name} on the way to {device}"),
            None => name + &route_note(&self.endpoint),
        }
    }

    fn blame(&self, failure: Failure) -> Error {
        let error = failure.at(&self.place());
        if self.towards.is_some() {
            error.with_detail("hop", self.endpoint.label.as_str())
        } else {
            error
        }
    }

    async fn connect(&self, sockets: &dyn Sockets) -> Result<Stream> {
        let (Endpoint { host, port, .. }, limit) = (&self.endpoint, self.handshake_timeout());
        let socket = timeout(limit, sockets.connect(host, *port))
            .await
            .map_err(|_| self.blame(Failure::ConnectTimeout(limit)))?
            .and_then(|stream| Socket::new(stream, self.quick_ack.clone()))
            .map_err(|error| self.blame(Failure::Connect(error)))?;
        // SSH reads each packet's length and body separately; a buffer makes that one system call.
        Ok(Box::new(BufReader::with_capacity(4096, socket)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Offline;

    #[async_trait]
    impl Sockets for Offline {
        async fn connect(&self, _: &str, _: u16) -> io::Result<TcpStream> {
            Err(io::ErrorKind::Unsupported.into())
        }
    }

    fn route(config: &str, options: &str) -> Result<Vec<String>> {
        let home = tempfile::tempdir().unwrap();
        std::fs::create_dir(home.path().join(".ssh")).unwrap();
        std::fs::write(home.path().join(".ssh/config"), config).unwrap();
        let endpoint = Endpoint {
            ssh_options: shell_words::split(options).unwrap(),
            local_identity: true,
            password: Some("device-only".into()),
            ..Endpoint::new("r1", 22)
        };
        let dialer = Dialer::new(
            endpoint.clone(),
            Arc::new(Offline),
            Path::new(""),
            Arc::new(crate::Unguarded),
        );
        let dialer = dialer.with_home(home.path());
        let route = dialer.route(&dialer.hop(endpoint, None)?)?;
        assert!(route.iter().all(|hop| hop.endpoint.password.is_none()));
        Ok(route.iter().map(Hop::address).collect())
    }

    #[test]
    fn jump_hosts_are_resolved_nearest_first() {
        assert_eq!(
            route("", "-J ops@a:2222,[2001:db8::1]").unwrap(),
            ["a:2222", "[2001:db8::1]:22"]
        );
        assert_eq!(route("Port 2\n", "-J a:22,%h-gate").unwrap(), ["a:22", "r1-gate:2"]);
        let config = "Host r1\n ProxyJump inner\nHost inner\n HostName in.example\n Port 23\n ProxyJump outer\n";
        assert_eq!(route(config, "").unwrap(), ["outer:22", "in.example:23"]);
        assert!(route(config, "-o ProxyJump=none").unwrap().is_empty());
    }

    #[test]
    fn a_jump_that_depends_on_a_program_is_never_left_out() {
        let config = "Match host r1 !exec on-site\n ProxyJump gate\n";
        assert!(route(config, "").unwrap_err().message.contains("`Match exec` at"));
        assert_eq!(route(config, "-J gate").unwrap(), ["gate:22"]);
    }

    #[test]
    fn a_jump_host_is_not_reached_through_itself() {
        assert_eq!(route("Host *\n ProxyJump a,b\n", "").unwrap(), ["a:22", "b:22"]);
        let circle = route("Host r1 b\n ProxyJump a\nHost a\n ProxyJump b\n", "").unwrap_err();
        assert!(circle.message.contains("over 8 jump hosts"), "{circle}");
    }

    #[test]
    fn a_proxy_command_is_refused_rather_than_bypassed() {
        let refusal = route("", "-o 'ProxyCommand=nc %h %p'").unwrap_err();
        assert!(
            refusal.message.contains("ProxyCommand") && refusal.message.contains("ProxyJump"),
            "{refusal}"
        );
        assert_eq!(
            route("ProxyCommand nc %h %p\nHost a\n", "-o ProxyCommand=none").unwrap(),
            [""; 0]
        );
    }
}
