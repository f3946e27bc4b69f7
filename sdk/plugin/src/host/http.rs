//! HTTP requests. The host adds the credentials, verifies TLS and redacts the answer.
//! Grants: `http_read`, and `http_write` for a request that changes something.

use serde::de::DeserializeOwned;

use super::{backend, from_json};
use crate::Result;
pub use crate::bindings::imports::netsluice::plugin::http::{Destination, Request, Response};

impl Request {
    /// No headers, no body, and 30 seconds.
    pub fn new(method: &str, path: &str) -> Self {
        Self {
            method: method.to_owned(),
            path: path.to_owned(),
            headers: Vec::new(),
            content_type: None,
            body: None,
            timeout_sec: 30,
        }
    }
}

impl Response {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        from_json(&self.body)
    }
}

/// From a device, any status but 2xx is an error with the details `status_code` and `body`.
pub fn send(to: &Destination, request: &Request) -> Result<Response> {
    Ok(backend::http::send(to, request)?)
}
