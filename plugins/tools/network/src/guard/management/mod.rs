//! Whether a change would cut the host's own connection to a device.

mod path;
mod threats;

use std::net::IpAddr;

use netsluice_sdk::host::facts::Snapshot;
use netsluice_sdk::{ErrorCode, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use self::path::Survey;
use super::altered::{Alteration, Device, Kind};

#[derive(Deserialize)]
struct Change {
    device: String,
    alterations: Option<Vec<Alteration>>,
    /// What the testbed dials, which may be a name, or a relay's address.
    address: Option<String>,
}

/// Refuses the change, or else says in `warning` what could not be checked.
pub fn answer(change: Value) -> Result<Value> {
    let Change { device: name, alterations, address } = serde_json::from_value(change)
        .map_err(|cause| ErrorCode::InvalidArgument.error(cause.to_string()))?;
    let warn = |extent: &str, why: &str| {
        Ok(json!({"warning": format!("the management path of {name} was {extent}: {why}")}))
    };
    let Some(all) = alterations else {
        return warn("not checked", "what the request alters cannot be told");
    };
    let risky: Vec<_> = all.iter().filter(|it| !it.is_harmless() && !it.is_list()).collect();
    if risky.is_empty() {
        return Ok(json!({}));
    }

    let snapshot = Snapshot::open(std::slice::from_ref(&name), 0)?;
    let device = Device::new(&snapshot, &name);
    let dialled = address.and_then(|it| it.trim_matches(['[', ']']).parse::<IpAddr>().ok());
    let survey = Survey::of(&device, dialled)?;
    for path in &survey.paths {
        let threat = |it: &&Alteration| Some((it.to_string(), survey.threat(path, it, &all)?));
        if let Some((line, harm)) = risky.iter().find_map(threat) {
            let message = format!(
                "{line} {harm}. That may cut netsluice's own connection to {name} ({path}), and no \
                 timer on the device would bring it back, so it needs `changes.allow_management_path: true` in the policy"
            );
            let hint =
                "Leave that line out, or ask the operator to make the change from a console.";
            return Err(ErrorCode::CommandDenied.error(message).with_hint(hint));
        }
    }

    let may_matter = |it: &Alteration| match it.protocol {
        Some(_) => survey.paths.iter().any(|path| survey.routing_threat(path, it).is_some()),
        None => it.interface.is_none(),
    };
    let unknown = risky.iter().find(|it| it.kind == Kind::Other && may_matter(it));
    let unknown = unknown.map(|it| format!("the effect of {it} is not known"));
    match device.unread().or_else(|| survey.doubts.first().cloned()).or(unknown) {
        Some(why) if survey.paths.is_empty() => warn("not checked", &why),
        Some(why) => warn("checked only in part", &why),
        None => Ok(json!({})),
    }
}
