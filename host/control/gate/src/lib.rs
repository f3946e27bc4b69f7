//! The only way to a device.
//!
//! A [`Caller`] is one running call, with its identity and rights. To reach a device it goes through
//! three types, each of which can only be had from the one before:
//!
//! 1. [`Gate::pin`] checks the caller's scope, and fixes a [`Peer`], its address and the os that the
//!    policy sees. The [`Pinned`] device that it returns can be judged, but not reached.
//! 2. [`Pinned::enter`] checks a grant, the breaker and the rate limit, and returns a [`Pass`]. Only
//!    a pass can dial, and only to its own peer. A [`ChangePass`] can also write, and covers a whole
//!    change with its checks and its restore.
//! 3. A pass lends a [`Session`] from a [`Pool`] as a [`Lease`]. The session can be sent on only
//!    through [`Pass::send`] or [`ChangePass::write`], which audit first.
//!
//! Every protocol takes these same steps, and brings only a [`Connector`] that logs in. What comes
//! back goes through [`Gate::redact`].

mod audit;
mod caller;
mod consoles;
mod credentials;
mod descriptors;
mod gate;
mod history;
mod lease;
mod limits;
mod locks;
mod logins;
mod named_secrets;
mod pass;
mod peer;
mod pool;
mod scope;
mod secrets;
mod selectors;
mod sockets;

pub use audit::{Audit, SessionLog};
pub use caller::{Caller, Identity, Origin, ProgressSink, Rights};
pub use gate::{Gate, OsDetector, Settings};
pub use history::FoundCalls;
pub use lease::{Connector, Lease, Query};
pub use limits::Breaker;
pub use locks::DeviceLock;
pub use named_secrets::SecretValue;
pub use netsluice_redact::REDACTED;
pub use pass::{ChangePass, Pass, Pinned, Purpose};
pub use peer::{Peer, Protocol, subject};
pub use pool::{Pool, Session};
pub use scope::DeviceScope;
