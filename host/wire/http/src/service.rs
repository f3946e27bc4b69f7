//! One server, and one exchange with it. Nothing here retries, follows a redirect or knows a proxy.

use std::time::Duration;

use http_body_util::BodyExt;
use hyper::client::conn::http1::Builder;
use hyper::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, HOST, HeaderValue, USER_AGENT};
use hyper_util::rt::TokioIo;
use netsluice_api::{Error, ErrorCode, Result};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use url::{Host, Position, Url};

use crate::{HeaderMap, Method, StatusCode, Tls, Verify, broken, late};

const MAX_ANSWER_BYTES: usize = 128 << 20;

/// A JSON API at one origin. Whatever is asked of it goes there and nowhere else.
#[derive(Clone, Debug)]
pub struct Service {
    name: String,
    url: Url,
    verify: Verify,
    patience: Duration,
}

/// It has no `Debug`, since its headers and body may hold secrets.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub method: &'a Method,
    /// What follows the path of the service's URL: a slash, a path and any query, all percent-encoded.
    pub target: &'a str,
    pub headers: &'a [(&'static str, &'a str)],
    /// JSON, or empty.
    pub body: &'a str,
}

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Service {
    /// `name` is what errors call it. `patience` bounds each exchange, connecting included.
    /// The URL's query is not used, and no error quotes the URL.
    pub fn new(name: &str, url: &str, verify: Verify, patience: Duration) -> Result<Self> {
        let unusable =
            |why: &str| ErrorCode::InventoryError.error(format!("the URL of {name} {why}"));
        let url = Url::parse(url).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.ok_or_else(|| unusable("must look like https://host or http://host:port"))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(unusable("must not hold a user name or password"));
        }
        Ok(Self { name: name.to_owned(), url, verify, patience })
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Whether what is sent to it can be read on the network.
    pub fn is_in_clear(&self) -> bool {
        let is_local = match self.url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        self.url.scheme() == "http" && !is_local
    }

    /// Blocks until the whole answer is there, whatever its status. It works on a thread of its
    /// own, so it may be called from inside a runtime or outside one.
    pub fn send(&self, request: Request) -> Result<Answer> {
        let run = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let runtime = runtime.map_err(|cause| self.unreachable(&cause))?;
            let answer = runtime.block_on(async {
                tokio::time::timeout(self.patience, self.connect(request)).await
            });
            // A name look-up cannot be cancelled, and must not be waited for.
            runtime.shutdown_background();
            answer.map_err(|_| late(&self.name, self.patience))?
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, run);
            let outcome = thread.map_err(|cause| self.unreachable(&cause))?.join();
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    #[expect(clippy::disallowed_methods, reason = "only the operator names a service")]
    async fn connect(&self, request: Request<'_>) -> Result<Answer> {
        let request = self.written(request)?;
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_secure = self.url.scheme() == "https";
        let tls = is_secure.then(|| Tls::new(&self.name, host, &self.verify)).transpose()?;
        let port = self.url.port_or_known_default().unwrap_or_default();
        let stream = TcpStream::connect((host, port)).await.map_err(|it| self.unreachable(&it))?;
        stream.set_nodelay(true).ok();
        match tls {
            Some(tls) => self.exchange(tls.secure(stream).await?, request).await,
            None => self.exchange(stream, request).await,
        }
    }

    async fn exchange(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        request: hyper::Request<String>,
    ) -> Result<Answer> {
        let broken = |cause| broken(&self.name, &cause);
        let mut builder = Builder::new();
        let handshake = builder.title_case_headers(true).handshake(TokioIo::new(stream));
        let (mut sender, driver) = handshake.await.map_err(broken)?;
        tokio::spawn(driver);
        let (head, mut frames) = sender.send_request(request).await.map_err(broken)?.into_parts();
        let mut body = Vec::new();
        while let Some(frame) = frames.frame().await {
            body.extend_from_slice(frame.map_err(broken)?.data_ref().map_or(&[], |data| data));
            if body.len() > MAX_ANSWER_BYTES {
                let message = format!("{} sent over {} MiB", self.name, MAX_ANSWER_BYTES >> 20);
                return Err(ErrorCode::LimitExceeded.error(message));
            }
        }
        Ok(Answer { status: head.status, headers: head.headers, body })
    }

    fn written(&self, request: Request) -> Result<hyper::Request<String>> {
        let unsendable = |cause: &dyn std::fmt::Display| {
            let message = format!("the request to {} cannot be sent: {cause}", self.name);
            ErrorCode::InventoryError.error(message)
        };
        let mut written = hyper::Request::builder()
            .method(request.method)
            .uri(format!("{}{}", self.url.path().trim_end_matches('/'), request.target))
            .header(HOST, &self.url[Position::BeforeHost..Position::AfterPort])
            .header(USER_AGENT, concat!("netsluice/", env!("CARGO_PKG_VERSION")))
            .header(ACCEPT, "application/json");
        for &(name, value) in request.headers {
            let mut value = HeaderValue::from_str(value)
                .map_err(|_| unsendable(&format_args!("its {name} holds a control character")))?;
            value.set_sensitive(true);
            written = written.header(name, value);
        }
        if request.method != Method::GET {
            written = written.header(CONTENT_TYPE, "application/json");
            written = written.header(CONTENT_LENGTH, request.body.len());
        }
        written.body(request.body.to_owned()).map_err(|cause| unsendable(&cause))
    }

    fn unreachable(&self, cause: &std::io::Error) -> Error {
        ErrorCode::DeviceUnreachable.error(format!("{} cannot be reached: {cause}", self.name))
    }
}
