//! Reaches a device: SSH, Telnet and jump hosts.
//!
//! A [`Dialer`] turns one inventory endpoint into a [`Stream`] or an [`SshConnection`]. It cannot open
//! a socket by itself: it is made with [`Sockets`], which only the gate has. Every protocol
//! takes the same route through the endpoint's jump hosts, each of which has its own
//! credentials and host key. Nothing falls back to a direct connection.

mod dialer;
mod failure;
mod guard;
mod named;
mod options;
mod socket;
mod ssh;
mod telnet;

use tokio::io::{AsyncRead, AsyncWrite};

pub use dialer::{Dialer, Sockets, route_note};
pub use failure::{excerpt, mentions_session_limit};
pub use guard::{LoginGuard, LoginPermit, Unguarded};
pub use ssh::{Acknowledge, ExecOutput, SshConnection};

/// Bytes to and from a device. It keeps the connections under it open until it is dropped.
pub type Stream = Box<dyn Duplex>;

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
