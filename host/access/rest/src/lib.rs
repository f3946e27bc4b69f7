//! HTTP requests to devices and services, through the gate.
//!
//! A [`Request`] for a [`Destination`] becomes a `Call`, which knows what it is for: a read, an
//! edit of RESTCONF data, or an action that cannot be undone. [`Rest`] sends reads, and [`Writes`]
//! offers the others to the change engine. What is sent is always written out again from what was judged, so
//! that a server cannot read it differently.

mod answer;
mod baseline;
mod body;
mod call;
mod commands;
mod failure;
mod read;
mod request;
mod restconf;
mod sessions;
mod site;
mod write;

use std::sync::Arc;
use std::time::Duration;

use netsluice_access_cli::Cli;
use netsluice_api::manifest::Grant;
use netsluice_api::{Error, ErrorCode, Result};
use netsluice_changes::{Engine, JsonObject, Order};
use netsluice_gate::{Caller, Pool};
pub use request::Request;
use serde_json::json;
pub use site::Destination;
pub use write::Writes;

use crate::call::{Call, Purpose};
use crate::sessions::Connection;

const MAX_IDLE_CONNECTIONS: usize = 256;
/// Shorter than the minute or so after which servers drop an idle connection.
const IDLE_LIFETIME: Duration = Duration::from_secs(50);

pub struct Rest {
    /// For devices' drivers.
    cli: Arc<Cli>,
    pool: Arc<Pool<Connection>>,
}

/// Holds nothing secret.
#[derive(Debug)]
pub struct Response {
    /// A device's own address is left out.
    pub url: String,
    pub status: u16,
    /// JSON text: the server's own, else its text as a string, or null.
    pub body: String,
    pub lossy: bool,
    pub change: Option<JsonObject>,
}

impl Rest {
    pub fn new(cli: Arc<Cli>) -> Arc<Self> {
        site::keep_service_secrets(&cli.gate);
        Arc::new(Self {
            pool: Pool::new(cli.gate.clone(), IDLE_LIFETIME, MAX_IDLE_CONNECTIONS),
            cli,
        })
    }

    /// Sends a read, or hands anything else to the `engine`.
    pub async fn send(
        &self,
        engine: &Arc<Engine>,
        caller: &Arc<Caller>,
        to: Destination,
        request: Request,
    ) -> Result<Response> {
        self.cli.gate.require(caller, Grant::HttpRead)?;
        let call =
            Call::prepare(&self.cli, caller, &to, &request, netsluice_gate::Purpose::Read).await?;
        let url = call.url();
        let response = match call.purpose {
            Purpose::Read { .. } => self.read(&to, request, call).await,
            Purpose::Edit(_) | Purpose::Action { .. } => {
                let order = Order::new(Writes::NAME, json!(write::Order { to, request }));
                let report = engine.write(caller, &call.site.name, order).await;
                report.map(|report| write::response(url.clone(), report)).map_err(Error::from)
            }
        };
        response.map_err(|error| {
            Error { message: caller.mask(&error.message), ..error }.with_detail("url", url)
        })
    }
}

fn invalid(message: impl Into<String>) -> Error {
    ErrorCode::InvalidArgument.error(message)
}

fn denied(message: impl Into<String>) -> Error {
    ErrorCode::CommandDenied.error(message)
}

/// Whether one of the patterns matches. `*` is the only wildcard, and case is ignored.
fn listed(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|pattern| netsluice_policy::wildcard(pattern, text))
}
