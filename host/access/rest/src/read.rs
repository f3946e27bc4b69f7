//! Requests that change nothing.

use hyper::Method;
use hyper::header::LOCATION;
use netsluice_api::manifest::Grant;
use netsluice_api::{ErrorCode, Result};
use netsluice_gate::{Lease, Pass, Query};
use url::Position;

use crate::answer::is_redirect;
use crate::call::{Call, Purpose};
use crate::request::Message;
use crate::sessions::{Connection, Login, Reply, permit};
use crate::{Destination, Request, Response, Rest};

const MAX_REDIRECTS: usize = 3;

impl Rest {
    /// A GET follows a redirect on the same origin, as a new request that is judged again.
    pub(crate) async fn read(
        &self,
        to: &Destination,
        mut request: Request,
        mut call: Call,
    ) -> Result<Response> {
        let gate = &*self.cli.gate;
        for _ in 0..=MAX_REDIRECTS {
            let operations =
                if let Purpose::Read { operations } = call.purpose { operations } else { 1 };
            let pass = call.device.enter_for(Grant::HttpRead, operations)?;
            let reply = pass
                .query(&self.login(&call), &Fetch { call: &call, message: &call.message })
                .await;
            // With a password that has been replaced, the same path is asked for again.
            let path = match pass.has_newer_credentials().await {
                true => Some(request.path.clone()),
                false => reply.as_ref().ok().and_then(|reply| next_path(&call, reply)),
            };
            let Some(path) = path else {
                let reply = reply?;
                let is_stray = is_redirect(reply.status);
                let checked = call.check_status(gate, reply).map_err(|error| match is_stray {
                    true => pass.refuse("a redirect", error),
                    false => error,
                });
                return Ok(call.response(gate, &checked?));
            };
            request.path = path;
            call = Call::prepare(
                &self.cli,
                pass.caller(),
                to,
                &request,
                netsluice_gate::Purpose::Read,
            )
            .await?;
        }
        let message = format!("{} redirected more than {MAX_REDIRECTS} times", call.site.name);
        Err(ErrorCode::ProtocolError.error(message))
    }

    pub(crate) fn login<'a>(&'a self, call: &'a Call) -> Login<'a> {
        Login { pool: &self.pool, site: &call.site, patience: call.message.timeout }
    }
}

/// A message for a call's site that changes nothing.
pub(crate) struct Fetch<'a> {
    pub call: &'a Call,
    pub message: &'a Message,
}

impl Query<Connection> for Fetch<'_> {
    type Answer = Reply;

    async fn ask(&self, pass: &Pass, lease: &mut Lease<Connection>) -> Result<Reply> {
        let Self { call, message } = *self;
        let permit = permit(pass, &call.site).await?;
        let line = call.describe(pass.gate(), pass.caller(), message).join(" ");
        pass.send(lease, &line).await?.exchange(pass, &call.site, permit, message).await
    }
}

fn next_path(call: &Call, reply: &Reply) -> Option<String> {
    let Call { site, message, .. } = call;
    if message.method != Method::GET || !is_redirect(reply.status) {
        return None;
    }
    let asked = site.root.join(&format!("{}{}", site.base(), message.target)).ok()?;
    let next = asked.join(reply.headers.get(LOCATION)?.to_str().ok()?).ok()?;
    let path = next[Position::BeforePath..Position::AfterQuery].strip_prefix(site.base())?;
    (next.origin() == site.root.origin() && path.starts_with('/')).then(|| path.to_owned())
}
