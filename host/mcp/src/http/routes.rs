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
use rmcp::transport::streamable_http_server::StreamableHttpServerConfig;

use super::endpoint::Endpoint;
use super::tokens::Fingerprint;
use super::{Authentication, Token};
use crate::Server;

pub struct Routes {
    server: Arc<Server>,
    authentication: Authentication,
    config: StreamableHttpServerConfig,
    /// One for each token, so that a session id is worthless to any other.
    endpoints: Mutex<HashMap<Fingerprint, Arc<Endpoint>>>,
}

impl Routes {
    pub fn new(
        server: Arc<Server>,
        authentication: Authentication,
        config: StreamableHttpServerConfig,
    ) -> Self {
        Self { server, authentication, config, endpoints: Mutex::default() }
    }

    pub async fn answer(&self, request: Request<Incoming>) -> Response {
        let path = request.uri().path().trim_end_matches('/');
        match path {
            "/healthz" => return "ok\n".into_response(),
            "/mcp" | "/metrics" => {}
            _ => return (StatusCode::NOT_FOUND, "the MCP endpoint is /mcp\n").into_response(),
        }
        match self.endpoint_for(bearer(&request)).await {
            Ok(Some(endpoint)) if path == "/mcp" => endpoint.answer(request).await,
            Ok(Some(_)) => self.metrics().await,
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

    async fn endpoint_for(&self, secret: Option<&str>) -> Result<Option<Arc<Endpoint>>> {
        let found = match &self.authentication {
            Authentication::None => Some((
                Fingerprint::default(),
                Token { name: Identity::local().name, devices: Vec::new(), may_write: true },
            )),
            Authentication::Bearer(tokens) => match secret {
                Some(secret) => tokens.find(secret).await?,
                None => None,
            },
        };
        let Some((fingerprint, token)) = found else { return Ok(None) };
        if let Some(known) = self.endpoints.lock().get(&fingerprint) {
            return Ok(Some(known.clone()));
        }
        self.drop_removed_tokens().await?;
        let identity = token.identity(Arc::downgrade(&self.server.runtime.gate))?;
        let endpoint = Endpoint::new(self.server.clone(), identity, self.config.clone());
        Ok(Some(self.endpoints.lock().entry(fingerprint).or_insert(Arc::new(endpoint)).clone()))
    }

    /// Done whenever an endpoint is added, so there are never more than there have been tokens at once.
    async fn drop_removed_tokens(&self) -> Result<()> {
        let Authentication::Bearer(tokens) = &self.authentication else { return Ok(()) };
        let known: Vec<_> = self.endpoints.lock().keys().copied().collect();
        for fingerprint in known {
            if tokens.with_fingerprint(fingerprint).await?.is_none() {
                self.endpoints.lock().remove(&fingerprint);
            }
        }
        Ok(())
    }

    async fn metrics(&self) -> Response {
        let endpoints: Vec<_> = self.endpoints.lock().values().cloned().collect();
        let mut sessions = 0;
        for endpoint in endpoints {
            sessions += endpoint.sessions().await;
        }
        let Server { runtime, tasks, work, metrics } = &*self.server;
        let gauges = [
            ("calls_running", "Tool calls and tasks that have not ended", work.len()),
            ("tasks_unfinished", "Tasks that are queued or running", tasks.unfinished()),
            ("mcp_sessions", "Sessions of clients from before 2026-07-28", sessions),
            (
                "idle_sessions",
                "Command-line sessions waiting in the pool",
                runtime.cli.idle_sessions(),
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
