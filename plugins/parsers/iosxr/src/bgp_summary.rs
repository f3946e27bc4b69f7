//! `show bgp summary` and `show bgp instance all all all summary`

use netsluice_parse::shared::fields::as_number;
use netsluice_parse::{Declined, Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    // Output without an instance heading is filed under "all".
    let mut instance = "all";
    let unnamed_family = if input.argument("instance").is_some() { "" } else { "ipv4 unicast" };
    let mut family = input.argument("family").unwrap_or(unnamed_family).to_owned();
    // A long address has a line to itself.
    let mut wrapped = None;
    for line in input.lines().filter(|line| !line.is_rule()) {
        let vrf = |instance| tree.at("instance").at(instance).path("vrf.default");
        let figures = |instance, family: &str| vrf(instance).at("address_family").at(family);
        scan!(match line as m {
            "<{_address:ip} >{spk:int} {_as:decimal} {msg_rcvd:int} {msg_sent:int} {tbl_ver:int} {input_queue:int} {output_queue:int} {up_down} {state_pfxrcd...}" =>
            {
                let address =
                    m.find("_address").or(wrapped.take()).ok_or_else(|| line.unknown())?;
                let neighbor = vrf(instance).at("neighbor").at(address);
                if neighbor.at("address_family").has(&family) {
                    return Err(line.unknown());
                }
                neighbor.set("remote_as", as_number(m.get("_as")));
                neighbor.at("address_family").at(&family).fill(&m);
            }
            "{_address:ip}" if wrapped.is_none() => wrapped = m.find("_address"),
            "BGP instance {:int}: '{_name}'" => {
                instance = m.get("_name");
                vrf(instance);
            }
            "Address Family: {_family...}" => {
                family = m.get("_family").to_lowercase();
                figures(instance, &family);
            }
            "BGP router identifier {router_id}, local AS number {_as:decimal}" =>
                figures(instance, &family).with(&m).set("local_as", as_number(m.get("_as"))),
            "BGP generic scan interval {generic_scan_interval:int} secs"
            | "Non-stop routing is {non_stop_routing}"
            | "BGP table state: {table_state:lower}"
            | "Table ID: {table_id}< RD version: {rd_version:int}>"
            | "BGP main routing table version {bgp_table_version:int}"
            | "BGP NSR Initial initsync version {nsr_initial_initsync_version:int} ({nsr_initial_init_ver_status:lower})"
            | "BGP NSR/ISSU Sync-Group versions {nsr_issu_sync_group_versions}"
            | "BGP scan interval {scan_interval:int} secs"
            | "BGP is operating in {operation_mode:lower} mode." =>
                figures(instance, &family).fill(&m),
            "{_name:alnum} {rcvtblver:int} {brib_rib:int} {labelver:int} {importver:int} {sendtblver:int} {standbyver:int}" =>
                figures(instance, &family).at("process").at(m.get("_name")).fill(&m),
            "Process RcvTblVer bRIB/RIB LabelVer ImportVer SendTblVer StandbyVer"
            | "Neighbor Spk AS MsgRcvd MsgSent TblVer InQ OutQ Up/Down St/PfxRcd"
            | "BGP NSR Initial initsync version {:int} (Not Reached)"
            | "BGP table nexthop route policy:{*}"
            | "Dampening enabled"
            | "<Some configured eBGP|do not have both|address family. These|receiving no routes|Use the 'show bgp> {...}" =>
                {}
        });
    }
    if wrapped.is_some() {
        return Err(Declined::Lacks("the end of a row"));
    }
    tree.finish()
}
