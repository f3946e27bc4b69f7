//! Connections, and one exchange on one. Nothing here retries, follows a redirect or knows a proxy.

use std::error::Error as _;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper::header::{CONTENT_ENCODING, CONTENT_LENGTH, HOST, HeaderMap, TRANSFER_ENCODING};
use hyper::{Method, StatusCode};
use hyper_util::rt::TokioIo;
use netsluice_api::{ErrorCode, Result};
use netsluice_gate::{Connector, Pass, Pool, Session, SessionLog};
use netsluice_http::{Tls, broken, late};
use netsluice_inventory::{Endpoint, RestConnection};
use netsluice_transport::{Dialer, LoginPermit};
use tokio::task::AbortHandle;
use tokio::time::timeout;
use url::Position;

use crate::body::Body;
use crate::invalid;
use crate::request::Message;
use crate::site::Site;

const MAX_ANSWER_BYTES: usize = 32 << 20;

pub struct Connection {
    sender: SendRequest<String>,
    task: AbortHandle,
    /// False during an exchange, so that one which fails or is dropped leaves it false.
    is_in_step: bool,
}

impl Session for Connection {
    fn is_usable(&self) -> bool {
        self.is_in_step
    }

    fn is_reusable(&self) -> bool {
        self.is_in_step && !self.sender.is_closed()
    }

    fn has_logged_in(&self) -> bool {
        false
    }

    async fn wake(&mut self, _: Duration) -> bool {
        !self.sender.is_closed()
    }

    async fn close(self, _: SessionLog) {}
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// An answer with its secrets.
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// The way to one site.
pub struct Login<'a> {
    pub pool: &'a Arc<Pool<Connection>>,
    pub site: &'a Site,
    pub patience: Duration,
}

impl Connector for Login<'_> {
    type Session = Connection;

    fn pool(&self) -> &Arc<Pool<Connection>> {
        self.pool
    }

    async fn connect(&self, _: &Pass, dialer: &Dialer) -> Result<Connection> {
        let Self { site, patience, .. } = *self;
        let RestConnection { endpoint, https, verify } = &site.connection;
        let tls = https.then(|| Tls::new(&endpoint.label, &endpoint.host, verify)).transpose()?;
        let connecting = async {
            let mut stream = dialer.tcp().await?;
            if let Some(tls) = tls {
                stream = Box::new(tls.secure(stream).await?);
            }
            let mut builder = Builder::new();
            let handshake = builder.title_case_headers(true).handshake(TokioIo::new(stream));
            let (sender, driver) = handshake.await.map_err(|cause| broken(&site.name, &cause))?;
            Ok(Connection { sender, task: tokio::spawn(driver).abort_handle(), is_in_step: true })
        };
        timeout(patience, connecting).await.map_err(|_| late(&site.name, patience))?
    }
}

/// Leave to send the site's password, if it has one.
pub async fn permit(pass: &Pass, site: &Site) -> Result<Option<Box<dyn LoginPermit>>> {
    let Endpoint { username: Some(username), password: Some(password), .. } =
        &site.connection.endpoint
    else {
        return Ok(None);
    };
    // An account may be good for the command line and not for the API.
    let label = format!("{} over HTTP", site.name);
    pass.login_guard().permit(&label, username, password).await.map(Some)
}

impl Connection {
    pub async fn exchange(
        &mut self,
        pass: &Pass,
        site: &Site,
        permit: Option<Box<dyn LoginPermit>>,
        message: &Message,
    ) -> Result<Reply> {
        let request = request(site, message)?;
        self.is_in_step = false;
        let exchange = async {
            let sender = &mut self.sender;
            let answering =
                async { sender.ready().await.map(|()| sender.send_request(request))?.await };
            let (head, mut frames) =
                answering.await.map_err(|it| broken(&site.name, &it))?.into_parts();
            // A server may give any other status before it looks at the password.
            let is_verdict = head.status.is_success() || head.status == StatusCode::UNAUTHORIZED;
            if let Some(permit) = permit.filter(|_| is_verdict) {
                permit.report(head.status.is_success());
            }
            if head.status != StatusCode::UNAUTHORIZED {
                pass.note_login();
            }
            if head.headers.get(CONTENT_ENCODING).is_some_and(|coding| coding != "identity") {
                let message = format!("{} compressed its answer without being asked", site.name);
                return Err(ErrorCode::ProtocolError.error(message));
            }
            let mut body = Vec::new();
            while let Some(frame) = frames.frame().await {
                let frame = match frame {
                    Err(cause) if ends_by_closing(&head.headers, &body, &cause) => break,
                    frame => frame.map_err(|cause| broken(&site.name, &cause))?,
                };
                body.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
                if body.len() > MAX_ANSWER_BYTES {
                    let message = format!("the answer is over {} MiB", MAX_ANSWER_BYTES >> 20);
                    return Err(ErrorCode::LimitExceeded.error(message));
                }
            }
            Ok(Reply { status: head.status, headers: head.headers, body })
        };
        let reply = timeout(message.timeout, exchange).await;
        let reply = reply.map_err(|_| late(&site.name, message.timeout))??;
        self.is_in_step = true;
        Ok(reply)
    }
}

fn request(site: &Site, message: &Message) -> Result<hyper::Request<String>> {
    let mut request = hyper::Request::builder()
        .method(message.method.clone())
        .uri(format!("{}{}", site.base(), message.target))
        .header(HOST, &site.root[Position::BeforeHost..Position::AfterPort])
        .body(message.body.clone())
        .map_err(|cause| invalid(format!("the request cannot be sent: {cause}")))?;
    let headers = request.headers_mut();
    headers.extend(message.headers.clone());
    headers.extend(site.credentials.clone());
    if message.method != Method::GET {
        headers.insert(CONTENT_LENGTH, message.body.len().into());
    }
    Ok(request)
}

/// Small servers end an answer by closing the connection, without TLS's own farewell. JSON and XML
/// show whether all of it came.
fn ends_by_closing(headers: &HeaderMap, body: &[u8], cause: &hyper::Error) -> bool {
    let io = cause.source().and_then(|source| source.downcast_ref::<std::io::Error>());
    let text = String::from_utf8_lossy(body);
    io.is_some_and(|io| io.kind() == std::io::ErrorKind::UnexpectedEof)
        && ![CONTENT_LENGTH, TRANSFER_ENCODING].iter().any(|name| headers.contains_key(name))
        && (!text.trim_start().starts_with(['{', '[', '<']) || Body::is_whole(&text))
}
