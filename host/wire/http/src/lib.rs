//! TLS, and a small HTTP client for the services that the operator names, such as an inventory or a vault.
//!
//! A [`Service`] opens its own sockets, so its address must never come from an agent, a plugin or
//! an answer. Requests to devices go through the gate, and share only [`Tls`] with it.

mod blocking;
mod service;
mod tls;

use std::error::Error as _;
use std::time::Duration;

pub use blocking::off_runtime;
pub use hyper::header::HeaderMap;
pub use hyper::{Method, StatusCode};
use netsluice_api::{Error, ErrorCode};
pub use service::{Answer, Request, Service};
pub use tls::{Tls, Verify};

/// The error for a connection to `name` that failed after it was made.
pub fn broken(name: &str, cause: &hyper::Error) -> Error {
    let code =
        if cause.is_parse() { ErrorCode::ProtocolError } else { ErrorCode::DeviceUnreachable };
    let detail = cause.source().map(|source| format!(": {source}")).unwrap_or_default();
    code.error(format!("the connection to {name} failed: {cause}{detail}"))
}

pub fn late(name: &str, patience: Duration) -> Error {
    ErrorCode::Timeout.error(format!("{name} did not answer in {} s", patience.as_secs()))
}
