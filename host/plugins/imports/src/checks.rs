//! Reads for the checks of a change: commands, queries over the model, and YANG paths.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use netsluice_access_cli::Cli;
use netsluice_access_netconf::{Netconf, Update, Window};
use netsluice_api::{Error, ErrorCode, Result};
use netsluice_changes::{CheckReader, Output};
use netsluice_collector::{Collector, Moment, Unread};
use netsluice_gate::{Caller, Pinned};
use serde_json::{Map, Value, json};

const MAX_ROWS: usize = 100_000;
const NAMED_DEVICES: usize = 5;

pub(crate) struct Reader {
    pub cli: Arc<Cli>,
    pub collector: Arc<Collector>,
    pub netconf: Arc<Netconf>,
}

#[async_trait]
impl CheckReader for Reader {
    async fn judge(&self, device: &Pinned, command: &str) -> Result<()> {
        CheckReader::judge(&*self.cli, device, command).await
    }

    async fn read(&self, device: &Pinned, command: &str, parse: bool) -> Result<Output> {
        CheckReader::read(&*self.cli, device, command, parse).await
    }

    async fn select(
        &self,
        caller: &Arc<Caller>,
        devices: Option<&str>,
        sql: &str,
    ) -> Result<Output> {
        let devices = devices.into_iter().map(str::to_owned).collect();
        let mut snapshot = self.collector.open(caller, devices, Moment::within(Duration::ZERO))?;
        let (answer, extent) = snapshot.query(sql.to_owned(), Vec::new(), &[], MAX_ROWS).await?;
        check_all_read(extent.unread)?;
        let rows: Vec<Vec<Value>> = serde_json::from_str(&answer.rows)
            .map_err(|cause| ErrorCode::StorageFailed.error(cause.to_string()))?;
        let lack = match rows.iter().filter_map(|row| row.first()).any(is_true) {
            true => None,
            false if rows.is_empty() => Some("it returns no row"),
            false => Some("the first value of each row is 0, false or NULL"),
        };
        let line = |row: &Vec<Value>| row.iter().map(word).collect::<Vec<_>>().join(" ");
        let text = rows.iter().map(line).collect::<Vec<_>>().join("\n");
        let object = |row: Vec<Value>| answer.columns.iter().cloned().zip(row).collect::<Value>();
        let tree = json!({"rows": rows.into_iter().map(object).collect::<Value>()});
        Ok(Output::Data { text, tree, lack, is_cut: answer.is_cut })
    }

    async fn get(&self, caller: &Arc<Caller>, device: &str, path: &str) -> Result<Output> {
        let session = self.netconf.session_or_place(caller, device).await?;
        let all = Window { offset: 0, limit: Window::MAX_LIMIT };
        let is_assumed = || {
            let entry = self.cli.gate.inventory().and_then(|inventory| inventory.find(device));
            entry.is_ok_and(|entry| !entry.declares_netconf)
        };
        let reading = match self.netconf.read(caller, &session, path, all).await {
            Err(error) if error.code == ErrorCode::DeviceUnreachable && is_assumed() => {
                let message = format!("the testbed gives it no NETCONF: {}", error.message);
                return Err(ErrorCode::Unsupported.error(message));
            }
            reading => reading?,
        };
        if let Some(misfit) = reading.warnings.into_iter().find(|it| it.tag == "incomplete") {
            return Err(ErrorCode::ProtocolError.error(misfit.message.unwrap_or_default()));
        }
        // Without their paths, or `up` would match an interface named `uplink` that is down.
        let values: Vec<_> = reading.updates.iter().map(|update| &*update.value).collect();
        Ok(Output::Data {
            text: values.join("\n"),
            tree: by_parent(&reading.updates),
            lack: values.is_empty().then_some("there is no data at this path"),
            is_cut: reading.total > values.len(),
        })
    }
}

/// The error has the code of a failure that waiting cannot mend, if there is one.
fn check_all_read(mut unread: Vec<Unread>) -> Result<()> {
    let may_pass = |code: ErrorCode| code.retry_after_sec().is_some();
    unread.sort_by_key(|it| (may_pass(it.error.code), it.error.code == ErrorCode::CommandRejected));
    let Some(worst) = unread.first() else { return Ok(()) };
    let cause =
        |it: &Unread| format!("{} of {} ({})", it.tables.join(", "), it.device, it.error.message);
    let mut causes: Vec<_> = unread.iter().take(NAMED_DEVICES).map(cause).collect();
    if unread.len() > NAMED_DEVICES {
        causes.push(format!("and {} more", unread.len() - NAMED_DEVICES));
    }
    let message = format!("these could not be read: {}", causes.join("; "));
    Err(Error { message, ..worst.error.clone() }.with_hint(
        "Give the check a selector as `device_name`, to leave out what it does not need.",
    ))
}

fn is_true(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => text != "0" && !text.eq_ignore_ascii_case("false"),
        other => !other.is_null(),
    }
}

fn word(value: &Value) -> String {
    match value {
        Value::Null => "NULL".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Each leaf under the path of its parent. A leaf-list's values make a list.
fn by_parent(updates: &[Update]) -> Value {
    let mut parents = Value::Object(Map::new());
    for Update { path, value, steps } in updates {
        let leaf = steps.last().map_or("", |(_, name)| name);
        let parent = path.rsplit_once('/').map_or("", |(parent, _)| parent);
        match &mut parents[parent][leaf] {
            Value::Array(values) => values.push(json!(value)),
            vacant @ Value::Null => *vacant = json!(value),
            first => *first = json!([first.take(), value]),
        }
    }
    parents
}
