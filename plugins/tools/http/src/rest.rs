use netsluice_sdk::host::http::{self, Destination, Request};
use netsluice_sdk::{Result, Schema, tool};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::answer::{Answer, scalar};

#[derive(Deserialize, Schema)]
pub struct RestRequest {
    device_name: String,
    /// GET, POST, PUT, PATCH or DELETE.
    method: String,
    /// A path, such as /restconf/data/...
    api_url: String,
    payload: Option<String>,
    /// json, xml or a media type.
    content_type: Option<String>,
    headers: Option<Map<String, Value>>,
    #[schema(default = 30, min = 1, max = 3600)]
    timeout: u32,
}

/// Send a RESTCONF, NX-API or eAPI request to a device. Writes need policy.
#[tool(
    effect = "destructive", toolset = "http", needs = ["testbed"], select = true,
    grants = ["http_read", "http_write", "show", "probe", "action"],
    device_argument = "device_name", failure_keys = { command = null }, memory_mib = 512,
)]
pub fn pyats_rest_request(arguments: RestRequest) -> Result<Answer> {
    let RestRequest { device_name, method, api_url, payload, content_type, headers, timeout } =
        arguments;
    let method = method.trim().to_uppercase();
    let header = |(name, value): (&String, &Value)| Ok((name.clone(), scalar(name, value)?));
    let request = Request {
        headers: headers.iter().flatten().map(header).collect::<Result<_>>()?,
        content_type,
        body: payload,
        timeout_sec: timeout,
        ..Request::new(&method, &api_url)
    };
    let response =
        http::send(&Destination::Device(device_name.clone()), &request).map_err(|error| {
            error.with_detail("method", method.as_str()).with_detail("api_url", api_url.as_str())
        })?;
    Answer::new(response, &[("device", &device_name), ("method", &method), ("api_url", &api_url)])
}
