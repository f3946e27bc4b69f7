//! What a request is for, and whether the policy allows it.

use std::sync::Arc;

use hyper::Method;
use hyper::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use netsluice_access_cli::Cli;
use netsluice_api::manifest::Grant;
use netsluice_api::{Error, Result};
use netsluice_gate::{Caller, Gate, Pinned};
use netsluice_policy::{Changes, Class};
use netsluice_yang_data::{SetRules, SubtreeEdit};

use crate::baseline::BASELINE;
use crate::body::{Body, Syntax};
use crate::commands::Envelope;
use crate::commands::Judge;
use crate::request::{Message, reserved_header};
use crate::restconf::{self, Resource, Write};
use crate::site::{Kind, Site};
use crate::{Destination, Request, denied, invalid};
use netsluice_platform::http::{HttpProfile, Media};

pub struct Call {
    pub device: Pinned,
    pub site: Site,
    /// With any markers of secrets, as it is shown.
    pub message: Message,
    /// The body with their values, if it has any.
    filled_body: Option<String>,
    pub purpose: Purpose,
    /// The names in the path, which decide what is secret in a body.
    pub resource: Resource,
}

pub enum Purpose {
    /// `operations` count against the rate limit.
    Read { operations: usize },
    /// RESTCONF data, which can be put back.
    Edit(Box<SubtreeEdit>),
    /// Cannot be undone. Commands are allowed by the command policy, and the rest by method and path.
    Action { is_commands: bool },
}

impl Call {
    /// Sends nothing, and audits a refusal.
    pub async fn prepare(
        cli: &Cli,
        caller: &Arc<Caller>,
        to: &Destination,
        request: &Request,
        purpose: netsluice_gate::Purpose,
    ) -> Result<Self> {
        let gate = &*cli.gate;
        let (site, device) = Site::find(cli, caller, to, purpose).await?;
        let name = site.name.clone();
        let resource = Resource::parse(request.path.trim());
        restconf::withhold_secrets(caller, &resource, request.body.as_deref().unwrap_or_default());
        device.fetch_secrets(request.body.as_deref().unwrap_or_default()).await;
        let understood = Message::new(request).and_then(|message| {
            let purpose = Purpose::Read { operations: 1 };
            let mut call = Self { device, site, message, filled_body: None, purpose, resource };
            call.understand(gate, caller).map(|()| call)
        });
        understood.map_err(|error| {
            let asked: String = request.path.chars().take(500).collect();
            let what = caller.mask(&format!("{:.10} {asked}", request.method));
            gate.refuse(caller, Some(&name), &what, gate.redact_error(error))
        })
    }

    fn understand(&mut self, gate: &Gate, caller: &Caller) -> Result<()> {
        let may_bring_account = matches!(self.site.kind, Kind::Origin);
        let mut reserved = self.site.credentials.keys().cloned().collect::<Vec<_>>();
        reserved.extend((!may_bring_account).then_some(AUTHORIZATION));
        if let Some(name) = reserved.iter().find(|name| self.message.headers.contains_key(*name)) {
            return Err(reserved_header(name.as_str()));
        }
        let mut media = Media::named("application/json", "application/xml");
        if self.message.method != Method::GET {
            self.purpose = Purpose::Action { is_commands: false };
        }
        if let Kind::Device { driver } = &self.site.kind {
            let (profile, path) = (&driver.clone().http, self.message.plain_path()?);
            let is_get = self.message.method == Method::GET;
            if is_get && !self.message.body.is_empty() {
                return Err(invalid("a GET takes no body"));
            }
            let runs_commands =
                crate::listed(&BASELINE.command_paths, &path) || profile.runs_commands(&path);
            if runs_commands && !(is_get && profile.only_reads(&path)) {
                media = self.understand_commands(gate, caller, profile)?;
            } else if restconf::serves(&path) {
                media = profile.restconf_media();
                if !is_get && let Write::Edit(mut edit) = Write::parse(&mut self.message)? {
                    let Self { device, resource, message, .. } = &*self;
                    self.filled_body =
                        restconf::fill_secrets(device, resource, &mut edit, &message.body)?;
                    self.purpose = Purpose::Edit(edit);
                }
            }
        }
        if !matches!(self.purpose, Purpose::Read { .. }) {
            self.filled(&self.message).check_has_no_placeholder()?;
        }
        self.name_media(&media)
    }

    /// The call's own message, with whatever headers, as it is sent.
    pub fn filled(&self, message: &Message) -> Message {
        let mut filled = message.clone();
        filled.body = self.filled_body.clone().unwrap_or(filled.body);
        filled
    }

    fn understand_commands(
        &mut self,
        gate: &Gate,
        caller: &Caller,
        profile: &HttpProfile,
    ) -> Result<Media> {
        let Self { device, site, message, .. } = self;
        let envelopes: Vec<_> = profile.envelopes(&message.plain_path()?).collect();
        let (Kind::Device { driver }, false) = (&site.kind, envelopes.is_empty()) else {
            return Err(opaque());
        };
        if message.method != Method::POST || message.target.contains('?') {
            return Err(denied("commands are sent with POST, and without a query"));
        }
        let mut body = Body::parse(&message.body)?;
        let envelope = envelopes.into_iter().find(|envelope| Envelope(envelope).fits(&mut body));
        let envelope =
            envelope.ok_or_else(|| denied("the body is not a message that this path takes"))?;
        let policy = gate.policy();
        let judge = Judge { policy: &policy, grammar: &driver.commands, subject: device.subject() };
        let classes = Envelope(envelope).judge(&mut body, &judge)?;
        classes.iter().try_for_each(|class| caller.require(grant_for(*class)))?;

        // The media type decides how the device reads the body, so it is not the caller's to choose.
        message.headers.remove(CONTENT_TYPE);
        (message.target, message.body) = (envelope.path.clone(), body.to_string());
        self.purpose = match classes.contains(&Class::Action) {
            true => Purpose::Action { is_commands: true },
            false => Purpose::Read { operations: classes.len() },
        };
        Ok(envelope.media.clone())
    }

    /// Fills in `Content-Type` and `Accept`.
    fn name_media(&mut self, media: &Media) -> Result<()> {
        let message = &mut self.message;
        let asked = message.header(&CONTENT_TYPE).map(str::to_owned);
        let syntax = asked.as_deref().map_or(Some(Syntax::of(&message.body)), Syntax::named);
        let name = syntax.and_then(|syntax| syntax.media_type(media)).map(str::to_owned).or(asked);
        let Some(name) = name else { return Ok(()) };
        if message.body.is_empty() {
            message.headers.remove(CONTENT_TYPE);
        } else {
            message.set(CONTENT_TYPE, &name)?;
        }
        if !message.headers.contains_key(ACCEPT) {
            let is_structured = name.contains("json") || name.contains("xml");
            let is_restconf = restconf::serves(message.path());
            let fallback = if is_restconf { "" } else { ", */*;q=0.1" };
            let accepted = if is_structured { format!("{name}{fallback}") } else { "*/*".into() };
            message.set(ACCEPT, &accepted)?;
        }
        Ok(())
    }

    /// Judges a write, and returns the terms on which it may be made.
    pub fn judge(&self, gate: &Gate) -> Result<Changes> {
        let policy = gate.policy();
        let (method, path) = (self.message.method.as_str(), self.message.target.as_str());
        let subject = match &self.site.kind {
            Kind::Device { .. } => self.device.subject(),
            Kind::Service(service) => {
                policy.judge_service(&service.policy, method, path)?;
                return Ok(policy.default_changes());
            }
            // The plugin's `origins` and `access: write` are the allow list.
            Kind::Origin => return Ok(policy.default_changes()),
        };
        policy.check_rest_not_forbidden(&subject, method, path)?;
        let rules = || SetRules::new(&policy.set_policy(&subject));
        match &self.purpose {
            Purpose::Edit(edit) => edit.judge(&rules()?, None)?,
            Purpose::Action { is_commands: false } => {
                policy.judge_rest(&subject, method, path)?;
                if self.resource.is_data {
                    rules()?.judge_path(&self.resource.segments)?;
                }
            }
            Purpose::Action { is_commands: true } | Purpose::Read { .. } => {}
        }
        Ok(policy.changes(&subject))
    }

    pub fn url(&self) -> String {
        match self.site.kind {
            Kind::Device { .. } => self.message.path().to_owned(),
            _ => format!("{}{}{}", self.site.name, self.site.base(), self.message.path()),
        }
    }

    /// A message to this call's resource as the audit log and a person see it: its first line, then any body.
    pub fn describe(&self, gate: &Gate, caller: &Caller, message: &Message) -> Vec<String> {
        let first = caller.mask(&format!("{} {}", message.method, message.target));
        let body = Some(&message.body).filter(|body| !body.is_empty());
        let body = body.map(|body| caller.mask(&self.redact(gate, body)));
        [self.site.redact(gate, &first)].into_iter().chain(body).collect()
    }

    pub fn redact(&self, gate: &Gate, body: &str) -> String {
        self.resource.redact(body, |text| self.site.redact(gate, text))
    }
}

fn opaque() -> Error {
    denied("this path can run commands, in a form that the policy cannot judge for this platform")
        .with_hint("Check the device's `os`, or use the command line or NETCONF.")
}

fn grant_for(class: Class) -> Grant {
    match class {
        Class::Show => Grant::HttpRead,
        Class::Probe => Grant::Probe,
        Class::Shell => Grant::Shell,
        Class::Action => Grant::Action,
    }
}
