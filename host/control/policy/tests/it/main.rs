//! The guards, with the grammars of the bundled drivers.
#![allow(clippy::unwrap_used)]

mod config;
mod driver_lines;
mod file;
mod properties;
mod reads;
mod secrets;

use netsluice_platform::Driver;
use netsluice_policy::{Grammar, Policy, Subject};

const ROUTERS: [&str; 9] =
    ["ios", "iosxr", "nxos", "eos", "junos", "panos", "asa", "frr", "generic"];
const HOSTS: [&str; 2] = ["linux", "windows"];
const R1: Subject = Subject { role: Some("edge"), ..Subject::new("r1", "iosxe") };

fn grammar(os: &str) -> Grammar {
    Driver::bundled(os).unwrap_or_else(|error| panic!("{os}: {error}")).commands
}

/// A drop-in that is granted every step that it asks for.
fn drop_in(tables: &str) -> Driver {
    let mut driver =
        Driver::from_profile("acme", &format!("session.prompts.exec = '#'\n{tables}")).unwrap();
    driver.commands.granted = driver.steps();
    driver
}

fn policy(yaml: &str) -> Policy {
    Policy::from_yaml(yaml).unwrap()
}

/// Fails with every case that is wrong, not only the first.
#[track_caller]
fn assert_none(wrong: impl IntoIterator<Item = String>) {
    let wrong: Vec<String> = wrong.into_iter().collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
