//! What must hold after a change for it to be kept.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use netsluice_api::{Error, ErrorCode, Result};
use netsluice_gate::{Caller, ChangePass, Pinned};
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

const MAX_CHECKS: usize = 20;
const MAX_SECONDS: u32 = 600;
const MAX_PATTERN_BYTES: usize = 1 << 20;
const QUOTED_CHARACTERS: usize = 2000;
/// For each check, so that polling does not load the device.
const PAUSE: Duration = Duration::from_millis(250);

/// Runs the commands of checks, on the device of a change and under its pass.
#[async_trait]
pub trait CheckReader: Send + Sync {
    /// Refuses a command that could not be run, or that would not only read.
    async fn judge(&self, pass: &Pinned, command: &str) -> Result<()>;

    async fn read(&self, pass: &Pinned, command: &str, parse: bool) -> Result<Output>;
}

/// What a check's command printed, redacted.
pub enum Output {
    Text(String),
    /// As JSON.
    Parsed(String),
}

/// A read, and assertions about its redacted output. All of them must hold.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Check {
    pub command: String,
    /// A regular expression that the text must match somewhere.
    pub include: Option<String>,
    /// One that it must not match.
    pub exclude: Option<String>,
    /// A Dq query that must find something in the parsed output.
    pub query: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Checks {
    pub checks: Vec<Check>,
    /// How long they may take to become true.
    pub wait_sec: u32,
    /// How long they must then stay true, since damage can take a moment to show.
    pub hold_sec: u32,
}

impl Checks {
    pub(crate) fn longest(&self) -> Duration {
        Duration::from_secs(if self.checks.is_empty() {
            0
        } else {
            u64::from(self.wait_sec) + u64::from(self.hold_sec)
        })
    }

    /// Those that a canary can pass by itself, before another device is changed.
    pub(crate) fn of_canary(&self) -> Self {
        self.clone()
    }

    /// Refuses checks that could never run, before any change depends on them.
    pub(crate) async fn validate(
        &self,
        reader: &dyn CheckReader,
        _caller: &Arc<Caller>,
        changed: &[&ChangePass],
    ) -> Result<()> {
        if self.checks.is_empty() {
            return Ok(());
        }
        if self.checks.len() > MAX_CHECKS || self.wait_sec.max(self.hold_sec) > MAX_SECONDS {
            return Err(ErrorCode::LimitExceeded.error(format!(
                "a plan may have {MAX_CHECKS} checks, and wait {MAX_SECONDS} seconds for them"
            )));
        }
        for check in &self.checks {
            for pass in changed {
                reader.judge(pass, &check.command).await?;
            }
            check.validate()?;
        }
        Ok(())
    }

    pub(crate) async fn await_passing(
        &self,
        reader: &dyn CheckReader,
        _caller: &Arc<Caller>,
        changed: &[&ChangePass],
    ) -> Result<()> {
        if self.checks.is_empty() {
            return Ok(());
        }
        let deadline = Instant::now() + Duration::from_secs(self.wait_sec.into());
        let mut passing_since = None;
        loop {
            let round = Instant::now();
            let each = changed.iter().map(|pass| self.run_all(reader, pass));
            match futures::future::join_all(each).await.into_iter().collect() {
                Ok(())
                    if round - *passing_since.get_or_insert(round)
                        >= Duration::from_secs(self.hold_sec.into()) =>
                {
                    return Ok(());
                }
                Ok(()) => {}
                Err(failure) if Instant::now() >= deadline => return Err(failure),
                Err(_) => passing_since = None,
            }
            sleep(PAUSE * self.checks.len() as u32).await;
        }
    }

    async fn run_all(&self, reader: &dyn CheckReader, pass: &ChangePass) -> Result<()> {
        for check in &self.checks {
            let read = async |parse| match reader.read(pass, &check.command, parse).await {
                Ok(output) => Ok(output),
                Err(error) => Err(check.failure(&error.message, "")),
            };
            if check.include.is_some() || check.exclude.is_some() {
                let (Output::Text(text) | Output::Parsed(text)) = read(false).await?;
                check.test_text(&text)?;
            }
            if let Some(query) = &check.query {
                check.test_query(query, read(true).await?)?;
            }
        }
        Ok(())
    }
}

impl Check {
    pub fn of_command(
        command: String,
        include: Option<String>,
        exclude: Option<String>,
        query: Option<String>,
    ) -> Self {
        Self { command, include, exclude, query }
    }

    fn validate(&self) -> Result<()> {
        let assertions = [&self.include, &self.exclude, &self.query];
        if assertions.iter().all(|it| it.is_none())
            || assertions.iter().any(|it| it.as_deref() == Some(""))
        {
            return Err(ErrorCode::InvalidArgument
                .error("each check needs `include`, `exclude` or `query`, and none may be empty"));
        }
        self.include.iter().chain(&self.exclude).try_for_each(|text| pattern(text).map(drop))?;
        self.query.iter().try_for_each(|query| {
            netsluice_query::dq(&json!({}), query).map(drop).or_else(tolerate_missing_data(query))
        })
    }

    fn test_text(&self, text: &str) -> Result<()> {
        for (expression, wanted) in [(&self.include, true), (&self.exclude, false)] {
            if let Some(expression) = expression
                && pattern(expression)?.is_match(text) != wanted
            {
                let verb = if wanted { "does not match" } else { "matches" };
                return Err(self.failure(&format!("its output {verb} `{expression}`"), text));
            }
        }
        Ok(())
    }

    fn test_query(&self, query: &str, output: Output) -> Result<()> {
        let json = match output {
            Output::Parsed(json) => json,
            Output::Text(text) => {
                return Err(self.failure("no parser understands its output", &text));
            }
        };
        let parsed: Value =
            serde_json::from_str(&json).map_err(|cause| self.failure(&cause.to_string(), &json))?;
        let is_empty = match netsluice_query::dq(&parsed, query)
            .map_err(|error| self.failure(&error.message, &json))?
        {
            Value::Null | Value::Bool(false) => true,
            Value::Number(count) => count.as_f64() == Some(0.0),
            Value::Array(items) => items.is_empty(),
            Value::Object(keys) => keys.is_empty(),
            Value::Bool(true) | Value::String(_) => false,
        };
        if is_empty {
            Err(self.failure(&format!("`{query}` finds nothing"), &json))
        } else {
            Ok(())
        }
    }

    fn failure(&self, reason: &str, output: &str) -> Error {
        let output: String = output.chars().take(QUOTED_CHARACTERS).collect();
        (ErrorCode::ChangeFailed.error(format!("the check `{}` failed: {reason}", self.command)))
            .with_detail("failed_check", json!({"command": self.command, "output_start": output}))
    }
}

/// `raw` fails on a document that lacks its keys, which says nothing about its syntax.
fn tolerate_missing_data(query: &str) -> impl Fn(Error) -> Result<()> {
    move |error| if query.contains("raw(") { Ok(()) } else { Err(error) }
}

fn pattern(text: &str) -> Result<Regex> {
    let built = RegexBuilder::new(text).multi_line(true).size_limit(MAX_PATTERN_BYTES).build();
    built.map_err(|cause| {
        ErrorCode::InvalidArgument.error(format!("`{text}` is not a regular expression: {cause}"))
    })
}
