//! A model-driven device without a schema: values by path, which writes change.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::ErrorCode;
use crate::bindings::imports::netsluice::plugin::types::Error;
use crate::host::netconf::{
    Checked, ConnectOptions, Diagnosis, Edit, FoundNodes, SessionInfo, Update, Values, Window,
};

type Leaves = BTreeMap<String, String>;

thread_local!(static DEVICES: RefCell<BTreeMap<String, Leaves>> = RefCell::default());

/// Gives a device a value, and so makes it readable and writable under that id.
pub fn netconf_value(id: &str, path: &str, value: &str) {
    DEVICES.with_borrow_mut(|devices| {
        devices.entry(id.to_owned()).or_default().insert(path.to_owned(), value.to_owned())
    });
}

fn with_device<T>(id: &str, work: impl FnOnce(&mut Leaves) -> T) -> Result<T, Error> {
    let unknown =
        || ErrorCode::DeviceNotConnected.error(format!("no session is named {id}")).into();
    DEVICES.with_borrow_mut(|devices| devices.get_mut(id).map(work)).ok_or_else(unknown)
}

fn is_within(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '[']))
}

fn no_schema<T>() -> Result<T, Error> {
    Err(ErrorCode::Unsupported.error("the mock has no schema").into())
}

pub fn describe(id: &str) -> Result<SessionInfo, Error> {
    with_device(id, |_| SessionInfo {
        id: id.to_owned(),
        host: id.to_owned(),
        port: 830,
        connected: true,
        idle_sec: 0.0,
        uptime_sec: 0.0,
        catalog: None,
        kept_values: 0,
        consecutive_failures: 0,
        auth_failures: 0,
        breaker_sec: None,
    })
}

pub fn connect(options: &ConnectOptions) -> Result<(SessionInfo, bool), Error> {
    Ok((describe(&options.host)?, true))
}

pub fn disconnect(id: &str) -> Result<(), Error> {
    with_device(id, |_| ())
}

pub fn sessions() -> Result<Vec<SessionInfo>, Error> {
    DEVICES
        .with_borrow(|devices| Vec::from_iter(devices.keys().cloned()))
        .iter()
        .map(|id| describe(id))
        .collect()
}

pub fn diagnose(id: &str) -> Result<Diagnosis, Error> {
    Ok(Diagnosis { round_trip: Ok(0.0), idle_rules: Vec::new(), session: describe(id)? })
}

pub fn find(_id: &str, _pattern: &str, _window: Window) -> Result<FoundNodes, Error> {
    no_schema()
}

pub fn search(_id: &str, _query: &str, _top_k: u32) -> Result<String, Error> {
    no_schema()
}

pub fn read(id: &str, path: &str, window: Window) -> Result<Values, Error> {
    with_device(id, |leaves| {
        let found = leaves.iter().filter(|(leaf, _)| is_within(leaf, path));
        let shown = found.clone().skip(window.offset as usize).take(window.limit as usize);
        let updates = shown.map(|(path, value)| Update {
            path: path.clone(),
            value: value.clone(),
            steps: Vec::new(),
        });
        Values {
            updates: updates.collect(),
            total: found.count() as u64,
            timestamp_ns: 0,
            lossy: false,
            warnings: "[]".into(),
        }
    })
}

pub fn check(id: &str, edit: &Edit) -> Result<Checked, Error> {
    with_device(id, |_| Checked { value: edit.value.clone(), unchecked: Vec::new() })
}

pub fn write(id: &str, edits: &[Edit]) -> Result<String, Error> {
    with_device(id, |leaves| {
        for edit in edits {
            leaves.retain(|leaf, _| edit.operation == "merge" || !is_within(leaf, &edit.path));
            leaves.extend(
                (edit.operation != "delete").then(|| (edit.path.clone(), edit.value.clone())),
            );
        }
        "{}".to_owned()
    })
}
