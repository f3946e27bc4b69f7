//! A testbed loads the same as Notepad saves it, and no message quotes a password.
#![no_main]

use std::sync::LazyLock;

use netsluice_fuzz::saved_on_windows;
use netsluice_inventory::{Environment, Inventory};
use tempfile::NamedTempFile;

const PASSWORD: &str = "Zq81xW7p";
const CREDENTIALS: &str = "testbed: {credentials: {default: {username: u, password: Zq81xW7p}}}\n";

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The first two would read other files, and the others may show the password on purpose.
    if ["extends", "INCLUDE", PASSWORD, "credentials.default"]
        .iter()
        .any(|word| text.contains(word))
    {
        return;
    }
    let text = format!("{CREDENTIALS}{text}");
    let loaded = describe(&text);
    assert!(!loaded.contains(PASSWORD), "{loaded}");
    if let Some(saved) = saved_on_windows(&text) {
        assert_eq!(describe(&saved), loaded);
    }
});

fn describe(text: &str) -> String {
    std::fs::write(FILE.path(), text).unwrap();
    let inventory =
        match Inventory::load(FILE.path(), &Environment::from_pairs([("HOST", "192.0.2.1")])) {
            Ok(inventory) => inventory,
            Err(error) => return error.to_string(),
        };
    let mut description = format!("{:?} {}", inventory.warnings(), inventory.topology());
    for device in inventory.devices() {
        assert_eq!(inventory.find(&device.name).unwrap().name, device.name);
        // An address that is not known as the device's could be dialled without the device's rules.
        let endpoints = [
            device.cli().map(|cli| cli.endpoint),
            device.netconf().map(|netconf| netconf.endpoint),
            device.rest().map(|rest| rest.endpoint),
        ];
        for endpoint in endpoints.iter().flatten() {
            assert!(
                inventory.at_address(&endpoint.host).iter().any(|it| it.name == device.name),
                "{endpoint:?}"
            );
        }
        description += &format!("{:?}", (&device.name, &device.os, &device.fault, endpoints));
    }
    description
}
