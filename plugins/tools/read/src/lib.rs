//! Tools that list devices and read from their command lines.

mod discovery;
mod log;
mod show;
mod similarity;

netsluice_sdk::export_tools!(
    discovery::pyats_list_devices,
    discovery::pyats_search_devices,
    log::pyats_get_operation_log,
    show::pyats_pcall_show_command,
    show::pyats_ping_from_network_device,
    show::pyats_run_linux_command,
    show::pyats_run_show_command,
    show::pyats_run_show_command_multi,
    show::pyats_show_logging,
    show::pyats_show_running_config,
);
