use netsluice_sdk::host::http::{self, Destination, Request};
use netsluice_sdk::{Result, Schema, tool};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::answer::{Answer, scalar};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Deserialize, Schema)]
pub struct XpressoRequest {
    /// GET, POST, PUT, PATCH or DELETE.
    method: String,
    /// Such as /api/v2/testbeds.
    path: String,
    payload: Option<Map<String, Value>>,
    /// The query.
    params: Option<Map<String, Value>>,
    #[schema(default = 30, min = 1, max = 3600)]
    timeout: u32,
}

/// Call the XPresso API. Check `status_code`. Writes need policy.
#[tool(
    effect = "destructive", toolset = "http", needs = ["XPRESSO_URL"],
    grants = ["http_read", "http_write"], memory_mib = 512,
)]
pub fn pyats_xpresso_request(arguments: XpressoRequest) -> Result<Answer> {
    let XpressoRequest { method, path, payload, params, timeout } = arguments;
    let method = method.trim().to_uppercase();
    let request = Request {
        body: payload.map(|payload| Value::Object(payload).to_string()),
        timeout_sec: timeout,
        ..Request::new(&method, &with_query(path.trim(), &params.unwrap_or_default())?)
    };
    let response = http::send(&Destination::Service("xpresso".to_owned()), &request)
        .map_err(|error| error.with_detail("method", method.as_str()))?;
    let url = response.url.split('?').next().unwrap_or_default().to_owned();
    Answer::new(response, &[("method", &method), ("url", &url)])
}

/// A list repeats its name, and null is left out.
fn with_query(path: &str, params: &Map<String, Value>) -> Result<String> {
    let mut target = path.to_owned();
    for (name, value) in params {
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        for value in values.iter().filter(|value| !value.is_null()) {
            target.push(if target.contains('?') { '&' } else { '?' });
            target.extend(utf8_percent_encode(name, RESERVED));
            target.push('=');
            target.extend(utf8_percent_encode(&scalar(name, value)?, RESERVED));
        }
    }
    Ok(target)
}

#[cfg(test)]
mod tests {
    use netsluice_sdk::{Tool, mock};
    use serde_json::json;

    use super::*;

    #[test]
    fn parameters_stay_text_in_the_query() {
        let sent = "/jobs?a=1&q=x%26y%3D%23&tag=1&tag=true";
        mock::http_answer("xpresso", "GET", sent, 200, json!({"count": 0}));
        let params = json!({"q": "x&y=#", "skip": null, "tag": [1, true]});
        let arguments =
            json!({"method": "get", "path": "/jobs?a=1", "params": params, "timeout": 1});
        let answer = <pyats_xpresso_request as Tool>::call(&arguments.to_string()).unwrap();
        let answer: Value = serde_json::from_str(&answer).unwrap();
        assert_eq!((&answer["status_code"], &answer["url"]), (&json!(200), &json!("/jobs")));
    }
}
