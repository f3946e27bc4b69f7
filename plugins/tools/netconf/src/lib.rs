//! Tools that find, read and write YANG paths over NETCONF.

mod catalog;
mod health;
mod page;
mod read;
mod sessions;
mod write;

use netsluice_sdk::Schema;
use serde::Deserialize;

netsluice_sdk::export_tools!(
    catalog::find_paths,
    catalog::list_capabilities,
    catalog::search_paths,
    health::device_health,
    health::doctor,
    read::get_telemetry,
    read::subscribe_once,
    sessions::connect_device,
    sessions::disconnect_device,
    sessions::list_devices,
    write::set_config,
);

#[derive(Deserialize, Schema)]
pub struct OneDevice {
    device_id: String,
}

fn tenths(seconds: f64) -> f64 {
    (seconds * 10.0).round() / 10.0
}
