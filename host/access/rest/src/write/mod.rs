//! A write, as the change engine drives it. Each is sent once, on a connection of its own.

mod alterations;
mod position;
mod restore;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use hyper::header::{ACCEPT, CONTENT_TYPE, ETAG, HeaderMap, HeaderValue, IF_MATCH, IF_NONE_MATCH};
use hyper::{Method, StatusCode};
use netsluice_api::manifest::Grant;
use netsluice_api::{Error, ErrorCode, Result};
use netsluice_changes::{
    Alteration, ApplyError, Facts, JsonObject, Opening, Report, Snapshot, Target, Write, Writer,
    to_object,
};
use netsluice_gate::{Caller, ChangePass, Gate, Lease, Pinned, Query};
use netsluice_policy::{Changes, Rollback};
use netsluice_yang_data::{Seen, SetRules, SubtreeEdit};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::answer::as_value;
use crate::body::Syntax;
use crate::call::{Call, Purpose};
use crate::read::Fetch;
use crate::request::Message;
use crate::restconf;
use crate::sessions::{Connection, Reply, permit};
use crate::site::Kind;
use crate::{Destination, Request, Response, Rest, invalid};

const STATUS: &str = "status_code";
const BODY: &str = "body";
const LOSSY: &str = "invalid_utf8_replaced";
/// With these, a server has turned a request away without looking at its data.
const TURNED_AWAY: [u16; 8] = [401, 403, 404, 405, 409, 412, 423, 429];

/// What plans and checkpoints keep.
#[derive(Deserialize, Serialize)]
pub struct Order {
    pub to: Destination,
    pub request: Request,
}

/// HTTP as a writer of the change engine.
pub struct Writes(pub Arc<Rest>);

impl Writes {
    pub const NAME: &str = "http";
}

struct Prepared {
    rest: Arc<Rest>,
    call: Arc<Call>,
}

struct Change {
    rest: Arc<Rest>,
    pass: ChangePass,
    call: Arc<Call>,
    /// Opened ahead, so that a failure to connect is known to have changed nothing.
    connection: Option<Lease<Connection>>,
    /// The headers that make a write depend on the latest reading.
    conditions: HeaderMap,
    has_sent: bool,
    /// The first reading after the request was sent.
    first_reading: Option<Snapshot>,
    facts: JsonObject,
    warnings: Vec<Value>,
    unverified: Vec<String>,
}

#[async_trait]
impl Writer for Writes {
    async fn prepare(
        &self,
        caller: &Arc<Caller>,
        device: &str,
        order: &Value,
        purpose: netsluice_gate::Purpose,
    ) -> Result<Box<dyn Write>> {
        let Order { mut to, request } = Order::deserialize(order)
            .map_err(|cause| invalid(format!("this is not an HTTP request: {cause}")))?;
        if let Destination::Device(name) = &mut to {
            device.clone_into(name);
        }
        let call = Call::prepare(&self.0.cli, caller, &to, &request, purpose).await?;
        Ok(Box::new(Prepared { rest: self.0.clone(), call: Arc::new(call) }))
    }
}

impl Write for Prepared {
    fn device(&self) -> &Pinned {
        &self.call.device
    }

    fn grant(&self) -> Grant {
        Grant::HttpWrite
    }

    fn target(&self, pass: ChangePass, _id: &str) -> Box<dyn Target> {
        let (rest, call) = (self.rest.clone(), self.call.clone());
        Box::new(Change {
            rest,
            pass,
            call,
            connection: None,
            conditions: HeaderMap::new(),
            has_sent: false,
            first_reading: None,
            facts: JsonObject::new(),
            warnings: Vec::new(),
            unverified: Vec::new(),
        })
    }
}

#[async_trait]
impl Target for Change {
    fn describe(&self) -> Vec<String> {
        let message = &self.call.message;
        let mut lines = self.call.describe(self.gate(), self.pass.caller(), message);
        // Whoever approves should know of them, though their values may be secret.
        let added = message.headers.keys().filter(|name| ![ACCEPT, CONTENT_TYPE].contains(name));
        lines.extend(added.map(|name| format!("with the header {name}")));
        lines
    }

    fn judge(&self) -> Result<Changes> {
        self.call.judge(self.gate())
    }

    fn alterations(&self, _before: &Snapshot) -> Option<Vec<Alteration>> {
        self.edit().map(alterations::of)
    }

    async fn open(&mut self) -> Result<Opening> {
        if self.edit().is_none() {
            self.stage().await?;
            let before = Snapshot::new(Vec::new(), &[], String::new());
            return Ok(Opening { before, guarantee: Rollback::None, advice: None });
        }
        let mut before = self.take_snapshot(false).await?;
        self.note_position(&mut before).await?;
        if let Some(edit) = self.edit() {
            let stored = restconf::stored(&before)?;
            restconf::check_against(edit, &stored)?;
            // The device's data may show that a leaf which passed for a key is none.
            self.judge_by(|rules| edit.judge(rules, Some(&stored)))?;
        }
        let advice = "RESTCONF has no timer. Make the change over NETCONF or the command line.";
        Ok(Opening { before, guarantee: Rollback::Host, advice: Some(advice.to_owned()) })
    }

    async fn preview(&mut self, before: &Snapshot) -> Result<String> {
        Ok(match self.edit() {
            Some(edit) => {
                let redact = |body: &str| self.call.redact(self.gate(), body);
                restconf::preview(edit, self.pass.name(), &self.call.message.body, before, redact)?
            }
            None => self.describe().iter().map(|line| format!("+{line}\n")).collect(),
        })
    }

    async fn stage(&mut self) -> Result<()> {
        self.connection = Some(self.connection().await?);
        Ok(())
    }

    async fn apply(&mut self, _timer: Option<Duration>) -> Result<(), ApplyError> {
        let mut message = self.call.message.clone();
        // The caller's own condition is the older one, and so the stricter.
        if !message.headers.contains_key(IF_MATCH) {
            message.headers.extend(self.conditions(&message.method));
        }
        self.has_sent = true;
        let reply = self.send_as(&self.call.filled(&message), &message).await?;
        let response = self.call.response(self.gate(), &reply);
        self.facts.insert(STATUS.to_owned(), response.status.into());
        self.facts.insert(BODY.to_owned(), as_value(response.body));
        self.facts.extend(response.lossy.then(|| (LOSSY.to_owned(), true.into())));
        Ok(())
    }

    async fn read(&mut self) -> Result<Snapshot> {
        let now = self.take_snapshot(true).await?;
        if self.has_sent {
            self.first_reading.get_or_insert_with(|| now.clone());
        }
        Ok(now)
    }

    fn verify(&mut self, before: &Snapshot, after: &Snapshot) -> Result<()> {
        let Some(edit) = self.edit() else { return Ok(()) };
        let (prediction, found) =
            (edit.predict(restconf::stored(before)?), restconf::stored(after)?);
        let made = prediction.as_made_in(&found, Seen::AtOnce)?;
        self.judge_by(|rules| edit.judge_effect(rules, &prediction.before, &made))?;
        let unverified = prediction.verify(&found, &|secret| self.gate().redactor.token(secret))?;
        self.unverified = unverified;
        Ok(())
    }

    async fn confirm(&mut self) -> Result<()> {
        Ok(())
    }

    async fn revert(&mut self, _timer_may_run: bool) -> Result<()> {
        Ok(())
    }

    fn without_change(
        &self,
        before: &Snapshot,
        after: Option<&Snapshot>,
        now: &Snapshot,
    ) -> Result<Snapshot> {
        let Some(edit) = self.edit() else { return Ok(before.clone()) };
        let (reading, seen) = match after.or(self.first_reading.as_ref()) {
            Some(after) => (after, Seen::AtOnce),
            None => (now, Seen::Later),
        };
        let redact = |body: &str| self.call.redact(self.gate(), body);
        restconf::without_change(edit, [before, reading, now], seen, redact)
    }

    async fn restore(&mut self, wanted: &Snapshot, now: &Snapshot) -> Result<()> {
        self.put_back(wanted, now).await?;
        self.restore_position(wanted).await
    }

    async fn close(&mut self) {
        self.connection = None;
    }

    fn facts(&self) -> Facts {
        Facts {
            own: self.facts.clone(),
            warnings: self.warnings.clone(),
            unverified: self.unverified.clone(),
            ..Facts::default()
        }
    }
}

impl Change {
    fn gate(&self) -> &Gate {
        self.pass.gate()
    }

    fn edit(&self) -> Option<&SubtreeEdit> {
        if let Purpose::Edit(edit) = &self.call.purpose { Some(edit) } else { None }
    }

    /// Asks the set policy, and audits a refusal.
    fn judge_by(&self, judge: impl FnOnce(&SetRules) -> Result<()>) -> Result<()> {
        let rules = SetRules::new(&self.gate().policy().set_policy(&self.pass.subject()))?;
        judge(&rules).map_err(|error| self.pass.refuse(&self.describe().join(" "), error))
    }

    async fn connection(&mut self) -> Result<Lease<Connection>> {
        match self.connection.take() {
            Some(connection) => Ok(connection),
            None => self.pass.connect(&self.rest.login(&self.call)).await,
        }
    }

    /// A request of the host's own for a resource, without the caller's headers.
    fn own_message(&self, method: Method, path: &str, body: &str) -> Result<Message> {
        let Call { site, message: asked, .. } = &*self.call;
        let Kind::Device { driver } = &site.kind else {
            return Err(ErrorCode::Unsupported.error("only a device's data can be read back"));
        };
        let media = driver.http.restconf_media();
        let (target, headers) = (path.to_owned(), HeaderMap::new());
        let mut message =
            Message { method, target, headers, body: body.to_owned(), timeout: asked.timeout };
        // The checkpoint has the syntax of the request, so that the two can be compared.
        message.set(ACCEPT, Syntax::of(&asked.body).media_type(&media).unwrap_or("*/*"))?;
        if let Some(name) = Syntax::of(body).media_type(&media).filter(|_| !body.is_empty()) {
            message.set(CONTENT_TYPE, name)?;
        }
        Ok(message)
    }

    /// Asks for the configuration at a path, and returns the reply whatever its status.
    async fn get(&self, path: &str, needs_new_connection: bool) -> Result<Reply> {
        let Self { rest, pass, call, .. } = self;
        let plain = self.own_message(Method::GET, path, "")?;
        let narrow =
            Message { target: format!("{}?content=config", plain.target), ..plain.clone() };
        let (login, fetch) = (rest.login(call), Fetch { call, message: &narrow });
        let mut reply = match needs_new_connection {
            true => fetch.ask(pass, &mut pass.connect(&login).await?).await?,
            false => pass.query(&login, &fetch).await?,
        };
        // Some servers know no query parameters.
        if reply.status == StatusCode::BAD_REQUEST {
            reply = pass.query(&login, &Fetch { call, message: &plain }).await?;
        }
        Ok(reply)
    }

    async fn take_snapshot(&mut self, needs_new_connection: bool) -> Result<Snapshot> {
        let call = &self.call;
        let reply = self.get(call.message.path(), needs_new_connection).await?;
        let mut conditions = HeaderMap::new();
        let original = if reply.status == StatusCode::NOT_FOUND {
            conditions.insert(IF_NONE_MATCH, HeaderValue::from_static("*"));
            Vec::new()
        } else {
            let Reply { headers, body, .. } = call.check_status(self.gate(), reply)?;
            // A weak tag never matches.
            let tag = headers.get(ETAG).filter(|tag| !tag.as_bytes().starts_with(b"W/"));
            conditions.extend(tag.map(|tag| (IF_MATCH, tag.clone())));
            body
        };
        let snapshot = restconf::snapshot(original, |body| call.redact(self.gate(), body))?;
        self.conditions = conditions;
        Ok(snapshot)
    }

    /// Only a PUT is meant for a resource that does not exist.
    fn conditions(&self, method: &Method) -> HeaderMap {
        let mut conditions = self.conditions.clone();
        if method != Method::PUT {
            conditions.remove(IF_NONE_MATCH);
        }
        conditions
    }

    async fn send(&mut self, message: &Message) -> Result<Reply, ApplyError> {
        self.send_as(message, message).await
    }

    /// The audit log gets `shown`. A failure says what the write may have done.
    async fn send_as(&mut self, message: &Message, shown: &Message) -> Result<Reply, ApplyError> {
        let mut lease = self.connection().await.map_err(ApplyError::Unchanged)?;
        let Self { pass, call, .. } = &*self;
        let permit = permit(pass, &call.site).await.map_err(ApplyError::Unchanged)?;
        let line = call.describe(pass.gate(), pass.caller(), shown).join(" ");
        let connection = pass.write(&mut lease, &line).await.map_err(ApplyError::Unchanged)?;
        let reply = connection.exchange(pass, &call.site, permit, message).await;
        pass.report(&reply);
        // After an edit, the engine reads the device to find out what happened.
        let is_action = self.edit().is_none();
        let reply = reply.map_err(|error| match is_action {
            true => ErrorCode::OutcomeUnknown
                .error(format!("the request was sent, but {}", error.message)),
            false => error,
        })?;
        let is_turned_away = TURNED_AWAY.contains(&reply.status.as_u16());
        call.check_status(pass.gate(), reply).map_err(|error| match is_turned_away {
            true => ApplyError::Unchanged(error),
            false if is_action => {
                ApplyError::MayHaveChanged(Error { retry_after_sec: None, ..error })
            }
            false => ApplyError::MayHaveChanged(error),
        })
    }
}

/// Takes the server's answer back out of the engine's report.
pub fn response(url: String, mut report: Report) -> Response {
    let mut own = std::mem::take(&mut report.facts.own);
    let status = own.get(STATUS).and_then(|it| u16::try_from(it.as_u64()?).ok());
    let body = own.shift_remove(BODY).unwrap_or_default().to_string();
    let mut change = to_object(report);
    change.shift_remove("device");
    Response {
        url,
        status: status.unwrap_or_default(),
        body,
        lossy: own.contains_key(LOSSY),
        change: Some(change),
    }
}
