//! The bundled platform drivers. Each is data: the files of one folder, joined into one profile.

use netsluice_sdk::{Driver, export_driver};

macro_rules! profile {
    ($folder:literal, configurable, http) => {
        concat!(
            profile!($folder, configurable),
            include_str!(concat!("../", $folder, "/http.toml"))
        )
    };
    ($folder:literal, configurable) => {
        concat!(
            profile!($folder),
            include_str!(concat!("../", $folder, "/changes.toml")),
            include_str!("../common/changes.toml"),
        )
    };
    ($folder:literal) => {
        concat!(
            include_str!(concat!("../", $folder, "/session.toml")),
            include_str!("../common/session.toml"),
            include_str!(concat!("../", $folder, "/commands.toml")),
        )
    };
}

struct Bundled;

impl Driver for Bundled {
    fn profile(os: &str) -> Option<String> {
        let profile = match os {
            "asa" => profile!("asa", configurable),
            "eos" => profile!("eos", configurable, http),
            "frr" => profile!("frr", configurable),
            "generic" => profile!("generic"),
            "ios" | "iosxe" => profile!("ios", configurable),
            "iosxr" => profile!("iosxr", configurable),
            "junos" => profile!("junos", configurable, http),
            "linux" => profile!("linux"),
            "nxos" => profile!("nxos", configurable, http),
            "panos" => profile!("panos", configurable, http),
            "windows" => profile!("windows"),
            _ => return None,
        };
        Some(profile.to_owned())
    }
}

export_driver!(
    Bundled,
    os = [
        "asa", "eos", "frr", "generic", "ios", "iosxe", "iosxr", "junos", "linux", "nxos", "panos",
        "windows"
    ]
);
