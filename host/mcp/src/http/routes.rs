//! Who may ask, and what answers.

use std::collections::HashMap;
use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, WWW_AUTHENTICATE};
use hyper::{Request, StatusCode};
use netsluice_api::Result;
use netsluice_gate::Identity;
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use super::{Authentication, Token};
use crate::Server;
use crate::handler::Handler;

type Service = Arc<StreamableHttpService<Handler, LocalSessionManager>>;

pub struct Routes {
    server: Arc<Server>,
    authentication: Authentication,
    config: StreamableHttpServerConfig,
    /// One for each token, so that a session id is worthless to any other.
    services: Mutex<HashMap<String, Service>>,
}

impl Routes {
    pub fn new(
        server: Arc<Server>,
        authentication: Authentication,
        config: StreamableHttpServerConfig,
    ) -> Self {
        Self { server, authentication, config, services: Mutex::default() }
    }

    pub async fn answer(&self, request: Request<Incoming>) -> Response {
        let path = request.uri().path().trim_end_matches('/');
        match path {
            "/healthz" => return "ok\n".into_response(),
            "/mcp" | "/metrics" => {}
            _ => return (StatusCode::NOT_FOUND, "the MCP endpoint is /mcp\n").into_response(),
        }
        match self.service_for(&request) {
            Ok(Some(service)) if path == "/mcp" => service.handle(request).await.into_response(),
            Ok(Some(_)) => self.metrics(),
            Ok(None) => {
                let advice = "a bearer token is required; `netsluice client-config` prints one\n";
                (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], advice).into_response()
            }
            Err(error) => {
                tracing::error!(%error, "a token could not be checked");
                StatusCode::SERVICE_UNAVAILABLE.into_response()
            }
        }
    }

    fn service_for(&self, request: &Request<Incoming>) -> Result<Option<Service>> {
        let found = match &self.authentication {
            Authentication::None => Some((
                String::new(),
                Token { name: Identity::local().name, devices: Vec::new(), may_write: true },
            )),
            Authentication::Bearer(tokens) => {
                bearer(request).map(|secret| tokens.find(secret)).transpose()?.flatten()
            }
        };
        let Some((hash, token)) = found else { return Ok(None) };
        let mut services = self.services.lock();
        if !services.contains_key(&hash) {
            let handler =
                Handler { server: self.server.clone(), identity: Arc::new(token.identity()?) };
            let service = StreamableHttpService::new(
                move || Ok(handler.clone()),
                Arc::default(),
                self.config.clone(),
            );
            services.insert(hash.clone(), Arc::new(service));
        }
        Ok(services.get(&hash).cloned())
    }

    fn metrics(&self) -> Response {
        let Server { runtime, tasks, work, metrics } = &*self.server;
        let gauges = [
            ("calls_running", "Tool calls and tasks that have not ended", work.len()),
            ("tasks_unfinished", "Tasks that are queued or running", tasks.unfinished()),
            (
                "idle_sessions",
                "Command-line sessions waiting in the pool",
                runtime.broker.idle_sessions(),
            ),
            (
                "plugin_problems",
                "Files in the plugins folder that are not loaded",
                runtime.plugins.registry().problems.len(),
            ),
        ];
        ([(CONTENT_TYPE, "text/plain; version=0.0.4")], metrics.render(&gauges).unwrap_or_default())
            .into_response()
    }
}

fn bearer(request: &Request<Incoming>) -> Option<&str> {
    let (scheme, secret) = request.headers().get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(secret.trim())
}
