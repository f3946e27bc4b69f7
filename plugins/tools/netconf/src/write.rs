use netsluice_sdk::host::netconf::{self, Edit};
use netsluice_sdk::{Result, Schema, tool};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize, Schema)]
pub struct Write {
    device_id: String,
    /// With every list key
    path: String,
    value: String,
    /// merge, replace or delete
    #[schema(default = "merge")]
    operation: String,
    /// Only check policy, path and type
    #[schema(default = false)]
    dry_run: bool,
}

/// Write one YANG leaf, or delete a node (value ""), if the policy allows. A write that fails is undone.
#[tool(effect = "destructive", toolset = "netconf", grants = ["netconf_write"], device_argument = "device_id", failure_keys = { error = true })]
pub fn set_config(Write { device_id, path, value, operation, dry_run }: Write) -> Result<Value> {
    let mut result = json!({"device_id": device_id, "path": path, "operation": operation});
    let edit = Edit { path, value, operation };
    if dry_run {
        let checked = netconf::check(&device_id, &edit)?;
        result["value"] = checked.value.into();
        result["dry_run"] = true.into();
        result["policy_check"] = "passed".into();
        if !checked.unchecked.is_empty() {
            result["unchecked"] = checked.unchecked.into();
        }
        return Ok(result);
    }
    for (key, fact) in netconf::write(&device_id, &[edit])? {
        result[key] = fact;
    }
    Ok(result)
}
