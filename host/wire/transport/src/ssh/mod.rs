//! An authenticated SSH connection and its channels.

mod algorithms;
mod channel;
mod handler;
mod identities;
mod known_hosts;
mod login;
mod revoked;
mod trust;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use netsluice_api::{Error, Result};
use russh::client::{self, GexParams, Handle};
use russh::{ChannelOpenFailure, Disconnect, SshId};
use tokio::time::timeout;

pub use channel::ExecOutput;
pub(crate) use known_hosts::open_locked;
pub use login::Acknowledge;

use self::channel::Channel;
use self::handler::{Client, PartingWords, Tethered};
use self::known_hosts::HostKeys;
use self::login::Login;
use self::trust::Trust;
use crate::Stream;
use crate::dialer::{Dialer, Hop};
use crate::failure::{Failure, mentions_session_limit};
use crate::socket::QuickAck;

/// The widest terminal that every platform accepts.
pub(crate) const TERMINAL_COLUMNS: u16 = 511;
/// Tall, for devices whose pager cannot be turned off.
pub(crate) const TERMINAL_ROWS: u16 = 511;
pub(crate) const TERMINAL_TYPE: &str = "vt100";

/// Clones share the connection, which ends when the last of them and of its streams is dropped.
#[derive(Clone)]
pub struct SshConnection(Arc<Shared>);

struct Shared {
    handle: Handle<Client>,
    place: String,
    parting_words: PartingWords,
    request_timeout: Duration,
    quick_ack: QuickAck,
}

impl SshConnection {
    pub(crate) async fn establish(
        stream: Stream,
        hop: &Hop,
        via: &[String],
        dialer: &Dialer,
        acknowledge: &Acknowledge<'_>,
    ) -> Result<Self, Failure> {
        let Hop { endpoint, options, .. } = hop;
        let host_keys = HostKeys::load(Trust::of(hop)?, via, &dialer.pins)?;
        let mut config = client::Config::default();
        config.client_id =
            SshId::Standard(concat!("SSH-2.0-netsluice_", env!("CARGO_PKG_VERSION")).into());
        config.preferred =
            algorithms::offer(hop, &host_keys.known_types(), host_keys.has_authority())?;
        config.gex = GexParams::new(2048, 2048, 8192)?;
        config.keepalive_interval = options.alive_interval;
        config.keepalive_max = options.alive_count.unwrap_or(3);
        config.limits = rekey_limits(options.rekey_limit()?);

        let parting_words = PartingWords::default();
        let (stream, tether) = Tethered::new(stream, parting_words.clone());
        let client = Client { host_keys, parting_words: parting_words.clone() };
        let login = async {
            let handshake = client::connect_stream(Arc::new(config), stream, client);
            let mut handle = within(hop.handshake_timeout(), handshake).await?;
            parting_words.lock().clear();
            let authentication = async {
                let outcome = Login::run(&mut handle, hop, dialer.login_guard(), acknowledge).await;
                if outcome.is_err() {
                    handle.disconnect(Disconnect::ByApplication, "", "").await.ok();
                }
                outcome
            };
            within(endpoint.connect_timeout, authentication).await?;
            Ok(handle)
        };
        let request_timeout = endpoint.connect_timeout;
        let handle = login.await.map_err(|failure| explained(failure, &parting_words))?;
        tether.send(()).ok();
        let (place, quick_ack) = (hop.place(), hop.quick_ack.clone());
        Ok(Self(Arc::new(Shared { handle, place, parting_words, request_timeout, quick_ack })))
    }

    /// An interactive session on a wide terminal.
    pub async fn shell(&self) -> Result<Stream> {
        self.request(async {
            let mut channel = self.session().await?;
            let (columns, rows) = (TERMINAL_COLUMNS.into(), TERMINAL_ROWS.into());
            channel.writer.request_pty(false, TERMINAL_TYPE, columns, rows, 0, 0, &[]).await?;
            channel.writer.request_shell(true).await?;
            let first = channel.granted("a terminal session").await?;
            self.0.quick_ack.stop();
            Ok(channel.into_stream(first, true))
        })
        .await
    }

    pub async fn subsystem(&self, name: &str) -> Result<Stream> {
        self.request(async {
            let mut channel = self.session().await?;
            channel.writer.request_subsystem(true, name).await?;
            let first = channel.granted(&format!("the {name} subsystem")).await?;
            Ok(channel.into_stream(first, false))
        })
        .await
    }

    /// Runs a command without a terminal. Dropping the future closes its channel.
    pub async fn exec(&self, command: &str, max_bytes: usize) -> Result<ExecOutput> {
        let channel = self.request(self.session()).await?;
        channel.exec(command, max_bytes).await.map_err(|failure| self.blame(failure))
    }

    pub fn is_closed(&self) -> bool {
        self.0.handle.is_closed()
    }

    /// Waits for the server to answer a request that does nothing.
    pub async fn ping(&self) -> Result<()> {
        self.0.handle.send_ping().await.ok();
        if self.is_closed() { Err(self.blame(Failure::Closed(String::new()))) } else { Ok(()) }
    }

    /// Says goodbye, which ends every stream of this connection.
    pub async fn close(&self) {
        let goodbye = self.0.handle.disconnect(Disconnect::ByApplication, "", "");
        timeout(Duration::from_secs(1), goodbye).await.ok();
    }

    /// A stream to `next`, with this connection as the jump host.
    pub(crate) async fn forward(&self, next: &Hop) -> Result<Stream, Failure> {
        let endpoint = &next.endpoint;
        let opening = self.0.handle.channel_open_direct_tcpip(
            &endpoint.host,
            endpoint.port.into(),
            "127.0.0.1",
            0,
        );
        let reason = match timeout(next.handshake_timeout(), opening).await {
            Ok(Ok(channel)) => {
                return Ok(Channel::new(channel, self.clone()).into_stream(Bytes::new(), false));
            }
            Ok(Err(russh::Error::ChannelOpenFailure(ChannelOpenFailure::ConnectFailed))) => {
                "it could not connect"
            }
            Ok(Err(russh::Error::ChannelOpenFailure(_))) => "it refuses forwarding",
            Ok(Err(other)) => return Err(other.into()),
            Err(_) => "it got no answer in time",
        };
        Err(Failure::Forwarding { target: next.address(), reason })
    }

    async fn session(&self) -> Result<Channel, Failure> {
        Ok(Channel::new(self.0.handle.channel_open_session().await?, self.clone()))
    }

    async fn request<T>(&self, request: impl Future<Output = Result<T, Failure>>) -> Result<T> {
        within(self.0.request_timeout, request).await.map_err(|failure| self.blame(failure))
    }

    fn blame(&self, failure: Failure) -> Error {
        explained(failure, &self.0.parting_words).at(&self.0.place)
    }
}

impl fmt::Debug for SshConnection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SshConnection").field(&self.0.place).finish()
    }
}

async fn within<T>(
    limit: Duration,
    step: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    timeout(limit, step).await.unwrap_or(Err(Failure::LoginTimeout(limit)))
}

/// `RekeyLimit` can only bring the renewal of keys forward.
fn rekey_limits((bytes, time): (u64, Duration)) -> russh::Limits {
    let usual = russh::Limits::default();
    let bytes = usize::try_from(bytes).ok().filter(|&bytes| bytes > 0).unwrap_or(usize::MAX);
    let time = if time.is_zero() { Duration::MAX } else { time };
    russh::Limits::new(
        bytes.min(usual.rekey_write_limit),
        bytes.min(usual.rekey_read_limit),
        time.min(usual.rekey_time_limit),
    )
}

/// Prefers the server's own account of why it hung up.
fn explained(failure: Failure, parting_words: &PartingWords) -> Failure {
    let words = parting_words.lock();
    match failure {
        _ if words.is_empty() => failure,
        Failure::Closed(_) | Failure::Login(_) | Failure::NotSsh
            if mentions_session_limit(&words) =>
        {
            Failure::closed(&words)
        }
        Failure::Closed(_) => Failure::closed(&words),
        // It spoke, but not SSH: a Telnet port, for instance.
        Failure::LoginTimeout(_) => Failure::NotSsh,
        other => other,
    }
}
