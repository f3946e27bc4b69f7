#![allow(clippy::unwrap_used)]

mod connections;
mod files;
mod identity;
mod inventories;
mod jump_hosts;
mod lookup;
mod markup;

use std::sync::Arc;

use netsluice_api::{ErrorCode, Result};
use netsluice_inventory::{Device, Environment, Inventory};
use secrecy::{ExposeSecret, SecretString};

/// Loads the first of `files`.
fn load_files(files: &[(&str, &str)], variables: &[(&str, &str)]) -> Result<Inventory> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    Inventory::load(
        &folder.path().join(files[0].0),
        &Environment::from_pairs(variables.iter().copied()),
    )
}

fn try_load(text: &str) -> Result<Inventory> {
    load_files(&[("testbed.yaml", text)], &[])
}

fn load(text: &str) -> Inventory {
    try_load(text).unwrap()
}

/// A device called r1 with these keys, in flow style.
fn device(keys: &str) -> Arc<Device> {
    load(&format!("devices: {{r1: {{{keys}}}}}")).find("r1").unwrap()
}

fn exposed(secret: &Option<SecretString>) -> Option<&str> {
    secret.as_ref().map(ExposeSecret::expose_secret)
}

#[track_caller]
fn assert_fault<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.code, ErrorCode::InventoryError, "{error}");
    assert!(error.message.contains(cause), "no `{cause}` in: {error}");
    assert!(!error.message.contains("hunter2"), "{error}");
}
