//! The inventory and the policy in force, as MCP resources.

use std::sync::Arc;

use netsluice_gate::{Caller, Gate, Identity, Origin, Rights};
use rmcp::ErrorData;
use rmcp::model::{
    CacheScope, ListResourcesResult, ReadResourceResult, Resource, ResourceContents,
};
use serde_json::{Map, Value, json};

const INVENTORY: &str = "netsluice://inventory";
const POLICY: &str = "netsluice://policy";
const JSON: &str = "application/json";

pub fn list() -> ListResourcesResult {
    let resources = [
        (INVENTORY, "inventory", "The devices that you may use, without addresses or credentials"),
        (POLICY, "policy", "The policy in force: what may be changed, and how"),
    ];
    let describe =
        |(uri, name, text)| Resource::new(uri, name).with_description(text).with_mime_type(JSON);
    ListResourcesResult::with_all_items(resources.map(describe).into())
        .with_ttl_ms(0)
        .with_cache_scope(CacheScope::Private)
}

pub fn read(
    gate: &Gate,
    identity: &Arc<Identity>,
    uri: &str,
) -> Result<ReadResourceResult, ErrorData> {
    let origin = Origin { identity: identity.clone(), ..Origin::local() };
    let reader = Caller::new(origin, "", uri, Rights::default());
    let content = match uri {
        INVENTORY => inventory(gate, &reader),
        POLICY => policy(gate, &reader),
        _ => {
            return Err(ErrorData::resource_not_found(
                "no such resource",
                Some(json!({"uri": uri})),
            ));
        }
    };
    let content = content.map_err(|error| ErrorData::internal_error(error.message, None))?;
    let contents = ResourceContents::text(content.to_string(), uri).with_mime_type(JSON);
    Ok(ReadResourceResult::new(vec![contents]).with_ttl_ms(0).with_cache_scope(CacheScope::Private))
}

/// A token that is limited to some devices does not learn the names or addresses of others.
fn policy(gate: &Gate, reader: &Caller) -> netsluice_api::Result<Value> {
    if !reader.is_scoped() {
        return Ok(json!(*gate.policy()));
    }
    let inventory = gate.inventory()?;
    let names = inventory.devices().iter().map(|device| device.name.as_str());
    let own: Vec<_> = names.filter(|name| reader.may_use(name)).collect();
    let mut policy = json!(gate.policy().naming_only(&own));
    if let Some(sections) = policy.as_object_mut() {
        sections.retain(|name, _| name != "connect" && name != "plugins");
    }
    Ok(policy)
}

fn inventory(gate: &Gate, reader: &Caller) -> netsluice_api::Result<Value> {
    let mut devices = Map::new();
    for device in if gate.has("testbed") { gate.devices(reader)? } else { Vec::new() } {
        let entry = json!({
            "alias": device.alias,
            "os": device.os,
            "platform": device.platform,
            "type": device.kind,
            "role": device.role,
            "site": device.site,
            "tags": device.tags,
            "connections": device.connections,
        });
        devices.insert(device.name.clone(), entry);
    }
    Ok(match gate.inventory()?.stale() {
        [] => json!({"devices": devices}),
        stale => json!({"stale_inventory": stale, "devices": devices}),
    })
}
