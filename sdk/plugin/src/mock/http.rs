//! HTTP servers that answer what they have been taught, and 404 otherwise.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde_json::Value;

use crate::ErrorCode;
use crate::bindings::imports::netsluice::plugin::types::Error;
use crate::host::http::{Destination, Request, Response};

thread_local! {
    static ANSWERS: RefCell<BTreeMap<[String; 3], (u16, Value)>> = RefCell::default();
}

/// Teaches one answer to a device, service or origin.
pub fn http_answer(to: &str, method: &str, path: &str, status: u16, body: Value) {
    let key = [to, method, path].map(str::to_owned);
    ANSWERS.with_borrow_mut(|answers| answers.insert(key, (status, body)));
}

pub fn send(to: &Destination, request: &Request) -> Result<Response, Error> {
    let (Destination::Device(name) | Destination::Service(name) | Destination::Origin(name)) = to;
    let key = [name, &request.method, &request.path].map(String::clone);
    let answer = ANSWERS.with_borrow(|answers| answers.get(&key).cloned());
    let (status, body) = answer.unwrap_or((404, Value::Null));
    if matches!(to, Destination::Device(_)) && !(200..300).contains(&status) {
        let error = ErrorCode::CommandRejected.error(format!("{name} answered {status}"));
        return Err(error.with_detail("status_code", status).with_detail("body", body).into());
    }
    let url = request.path.clone();
    Ok(Response { url, status, body: body.to_string(), lossy: false, change: None })
}
