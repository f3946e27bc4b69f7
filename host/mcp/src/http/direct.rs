//! Answers a connection's later tool calls without the service that rmcp starts for each request,
//! which costs more than the call's sandbox.
//!
//! Nothing is refused here. A call is taken only if rmcp has accepted the same headers on the same
//! connection, and its body agrees with them. All else is left to rmcp.

use axum::response::{IntoResponse, Response};
use hyper::body::{Body, Incoming};
use hyper::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Method, Request, StatusCode, Uri};
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestMethod, CallToolRequestParams, ClientCapabilities, ConstString,
    JsonRpcVersion2_0, ProtocolVersion, RequestId, ServerJsonRpcMessage,
};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::handler::Handler;

const VERSION: ProtocolVersion = ProtocolVersion::V_2026_07_28;
static MCP_METHOD: HeaderName = HeaderName::from_static("mcp-method");
static MCP_NAME: HeaderName = HeaderName::from_static("mcp-name");
/// A longer body gains little, and is not worth reading before rmcp has seen the headers.
const MAX_BODY_BYTES: u64 = 64 << 10;

/// Whether the body is worth reading to find out if it is a [`PlainCall`].
pub fn may_be_plain(request: &Request<Incoming>) -> bool {
    request.method() == Method::POST
        && request.headers().get(&MCP_METHOD).is_some_and(|it| it == CallToolRequestMethod::VALUE)
        && request.body().size_hint().exact().is_some_and(|bytes| bytes <= MAX_BODY_BYTES)
}

/// The target and headers of the latest [`PlainCall`] that rmcp accepted on one connection.
#[derive(Default)]
pub struct Precedent(Mutex<Option<(Uri, HeaderMap)>>);

impl Precedent {
    pub fn set(&self, target: Uri, headers: HeaderMap) {
        *self.0.lock() = Some((target, headers));
    }

    /// Whether the request differs only in the values that follow its body.
    pub fn covers(&self, head: &Parts) -> bool {
        type Header<'a> = (&'a HeaderName, &'a HeaderValue);
        let is_same = |(then, now): (Header, Header)| {
            then.0 == now.0 && (then.1 == now.1 || now.0 == CONTENT_LENGTH || now.0 == MCP_NAME)
        };
        self.0.lock().as_ref().is_some_and(|(target, headers)| {
            *target == head.uri
                && headers.len() == head.headers.len()
                && headers.iter().zip(&head.headers).all(is_same)
        })
    }
}

/// A well-formed `tools/call` that needs no session and asks for no progress, so has one answer.
pub struct PlainCall {
    id: RequestId,
    params: CallToolRequestParams,
    client: ClientCapabilities,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<'a> {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    #[serde(rename = "method")]
    _method: CallToolRequestMethod,
    id: RequestId,
    #[serde(borrow)]
    params: &'a RawValue,
}

impl PlainCall {
    pub fn read(headers: &HeaderMap, body: &[u8]) -> Option<Self> {
        let Envelope { id, params, .. } = object(body)?;
        let mut params: CallToolRequestParams = object(params.get().as_bytes())?;
        let meta = params.meta.take()?;
        let client = meta.client_capabilities()?;
        let is_plain = meta.protocol_version()? == VERSION
            && meta.get_progress_token().is_none()
            && *headers.get(&MCP_NAME)? == *params.name
            // A header that starts so holds Base64.
            && !params.name.starts_with('=');
        is_plain.then_some(Self { id, params, client })
    }

    pub async fn answer(self, handler: &Handler) -> Response {
        let message = match handler.call(self.params, Some(self.client), None).await {
            Ok(answer) => ServerJsonRpcMessage::response(answer.into(), self.id),
            Err(error) => ServerJsonRpcMessage::error(error, Some(self.id)),
        };
        match serde_json::to_vec(&message) {
            Ok(json) => {
                let content_type = HeaderValue::from_static("application/json");
                ([(CONTENT_TYPE, content_type)], axum::body::Body::from(json)).into_response()
            }
            Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        }
    }
}

/// serde would also fill a struct from an array.
fn object<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Option<T> {
    json.starts_with(b"{").then(|| serde_json::from_slice(json).ok())?
}
