//! One request for a list of devices, with its retries.

use std::cell::Cell;
use std::mem::take;
use std::time::Duration;

use jiff::Timestamp;
use netsluice_api::{Error, ErrorCode, Result};
use netsluice_http::{Answer, Method, Request, Service, StatusCode};
use netsluice_os::clock;
use serde::Deserialize;
use serde_json::Value;
use url::form_urlencoded::Serializer;

use crate::row::plain;
use crate::{Product, fault};

pub const DEVICES: &str = "/api/dcim/devices/";
const TRIES_WHEN_BUSY: u32 = 5;
/// A server that asks for more is left alone until then, and the last copy serves.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
pub struct Page {
    pub count: usize,
    pub next: Option<String>,
    pub results: Vec<Value>,
}

/// The server, for the length of one refresh.
pub struct Api<'a> {
    pub product: Product,
    pub service: &'a Service,
    pub token: Option<&'a str>,
    /// Called for each page that arrives.
    pub on_progress: &'a dyn Fn(),
    /// How long the server last asked to be left alone, if that was not waited for.
    pub owed_pause: Cell<Duration>,
}

impl Api<'_> {
    /// A query that the server finds fault with is an `InvalidArgument`.
    pub fn list(&self, query: &[(&str, &str)]) -> Result<Page> {
        let query = Serializer::new(String::new()).extend_pairs(query).finish();
        let answer = self.get(&format!("{DEVICES}?{query}"))?;
        if answer.status != StatusCode::OK {
            return Err(self.refusal(&answer));
        }
        let page = serde_json::from_slice(&answer.body).map_err(|_| {
            let what = match answer.body.trim_ascii_start().first() {
                Some(b'<') => "a web page, perhaps a proxy's or a login form,",
                _ => "something else",
            };
            fault(format!("{} sent {what} in place of a list of devices", self.product.name()))
        })?;
        (self.on_progress)();
        Ok(page)
    }

    fn get(&self, target: &str) -> Result<Answer> {
        let authorization = self.token.map(|token| self.product.authorization(token));
        let headers: Vec<_> = authorization.iter().map(|it| ("authorization", &**it)).collect();
        let request = Request { method: &Method::GET, target, headers: &headers, body: "" };
        // A failure is tried once more, however often the server was busy before it.
        let (mut tries, mut may_fail) = (0, true);
        loop {
            tries += 1;
            let answer = match self.service.send(request) {
                Err(Error { code: ErrorCode::Timeout | ErrorCode::DeviceUnreachable, .. })
                    if take(&mut may_fail) =>
                {
                    continue;
                }
                // Only a certificate that is not trusted comes with a hint, and that is for agents.
                Err(error) if error.hint.is_some() => {
                    let advice = "name a private authority with --inventory-ca";
                    return Err(fault(format!("{}; {advice}", error.message)));
                }
                answer => answer?,
            };
            let asked = answer.headers.get("retry-after").and_then(|it| it.to_str().ok());
            let pause = match (answer.status.as_u16(), asked.and_then(|it| pause(it, clock::now())))
            {
                (429 | 503, Some(asked)) => asked,
                (429, None) => Duration::from_secs(1 << (tries - 1)),
                (502..=504, _) if take(&mut may_fail) => Duration::from_millis(250),
                _ => return Ok(answer),
            };
            if tries >= TRIES_WHEN_BUSY || pause > LONGEST_PAUSE {
                self.owed_pause.set(pause);
                return Ok(answer);
            }
            std::thread::sleep(pause);
        }
    }

    fn refusal(&self, answer: &Answer) -> Error {
        let (name, variable) = (self.product.name(), self.product.token_variable());
        let said = serde_json::from_slice::<Value>(&answer.body).ok().and_then(|body| {
            self.quoted(&body["detail"].as_str().map_or_else(|| body.to_string(), str::to_owned))
        });
        let said = said.map(|said| format!(" ({said})")).unwrap_or_default();
        let advice = match answer.status.as_u16() {
            301..=308 => {
                let place = answer.headers.get("location").and_then(|it| it.to_str().ok());
                let place = place.and_then(|it| self.quoted(it.split('?').next()?));
                format!(
                    "; the redirect to {} is not followed",
                    place.as_deref().unwrap_or("nowhere")
                )
            }
            400 => "; check the filters in the URL".to_owned(),
            401 | 403 if self.token.is_none() => format!("; set {variable}"),
            401 | 403 => format!("; check {variable}, and that it may view devices"),
            404 => format!("; the URL must be that of {name}'s front page"),
            _ => String::new(),
        };
        let is_about_query = answer.status == StatusCode::BAD_REQUEST;
        let code =
            if is_about_query { ErrorCode::InvalidArgument } else { ErrorCode::InventoryError };
        code.error(format!("{name} answered {}{said}{advice}", answer.status))
    }

    /// The server's words, which may repeat what it was sent.
    fn quoted(&self, text: &str) -> Option<String> {
        let secret = self.token.and_then(|token| token.rsplit(' ').next());
        plain(&secret.map_or_else(|| text.to_owned(), |secret| text.replace(secret, "[token]")))
    }
}

/// `Retry-After` is a number of seconds or a date.
fn pause(retry_after: &str, now: Timestamp) -> Option<Duration> {
    if let Ok(seconds) = retry_after.trim().parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let then = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(retry_after).ok()?;
    Some(now.duration_until(then).try_into().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = "2015-10-21T07:28:00Z".parse().unwrap();
        let seconds = |text| pause(text, now).map(|it| it.as_secs());
        assert_eq!(seconds("120"), Some(120));
        assert_eq!(seconds("Wed, 21 Oct 2015 07:28:09 GMT"), Some(9));
        assert_eq!(seconds("Wed, 21 Oct 2015 07:00:00 GMT"), Some(0));
        for text in ["", "soon", "-1", "NaN", "1e99"] {
            assert_eq!(seconds(text), None, "{text}");
        }
    }
}
