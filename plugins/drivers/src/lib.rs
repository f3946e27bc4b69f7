//! The bundled platform drivers. Each is data: the files of one folder, joined into one profile.

use netsluice_sdk::{Driver, export_driver};

macro_rules! profile {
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
            "asa" => profile!("asa"),
            "eos" => profile!("eos"),
            "frr" => profile!("frr"),
            "generic" => profile!("generic"),
            "ios" | "iosxe" => profile!("ios"),
            "iosxr" => profile!("iosxr"),
            "junos" => profile!("junos"),
            "linux" => profile!("linux"),
            "nxos" => profile!("nxos"),
            "panos" => profile!("panos"),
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
