//! `show bgp vrf all all summary`

use netsluice_parse::text::is_address;
use netsluice_parse::{Declined, Input, Parsed, scan};

/// A neighbour's row has this many columns. Wide values wrap it over up to three lines.
const COLUMNS: usize = 10;

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let (mut vrf, mut family) = (None, String::new());
    // The schema repeats the address family's figures under each neighbour.
    let mut figures = tree.nowhere();
    // EVPN lists its neighbours again, with counts by route type that the schema lacks.
    let mut route_type_columns = None;
    let mut lines = input.lines();
    while let Some(line) = lines.next() {
        let mut row = line.text.to_owned();
        let columns = route_type_columns.unwrap_or(COLUMNS);
        if line.text.split_ascii_whitespace().next().is_some_and(is_address) {
            while row.split_ascii_whitespace().count() < columns {
                row =
                    [&row, lines.next().ok_or(Declined::Lacks("the end of a row"))?.text].join(" ");
            }
        }
        let line = line.part(&row);
        scan!(match line as m {
            "{:ip} {:I|E} {:float} {...}" if route_type_columns.is_some() => {}
            "{_address:ip} {neighbor_table_version:int} {as:float} {msg_rcvd:int} {msg_sent:int} {tbl_ver:int} {inq:int} {outq:int} {up_down} <{prefix_received:digits}{state=established}< {_note...}>|{state:lower...}>" =>
            {
                let neighbors =
                    tree.at("vrf").at(vrf.as_deref().ok_or_else(|| line.unknown())?).at("neighbor");
                let neighbor =
                    neighbors.at(m.get("_address")).at("address_family").at(&family).with(&m);
                let shown = [m.find("prefix_received").or(m.find("state")), m.find("_note")];
                neighbor.set(
                    "state_pfxrcd",
                    shown.into_iter().flatten().collect::<Vec<_>>().join(" ").to_lowercase(),
                );
                neighbor.copy_from(figures);
            }
            "BGP summary information for VRF {_vrf}, address family {_family...}" => {
                (vrf, family) = (Some(m.get("_vrf").to_owned()), m.get("_family").to_lowercase());
                (figures, route_type_columns) = (figures.draft(), None);
            }
            "Neighbor T AS PfxRcd Type-{...}" =>
                route_type_columns = Some(line.text.split_ascii_whitespace().count()),
            "BGP router identifier {route_identifier}, local AS number {local_as:int}" => {
                tree.at("vrf").at(vrf.as_deref().ok_or_else(|| line.unknown())?);
                figures.fill(&m);
            }
            "{prefixes.total_entries:int} network entries and {path.total_entries:int} paths using {prefixes.memory_usage:int} bytes of memory" =>
                figures.with(&m).at("path").set("memory_usage", m.value("prefixes.memory_usage")),
            "BGP table version is {bgp_table_version:int}, {...} config peers {config_peers:int}, capable peers {capable_peers:int}"
            | "BGP attribute entries {attribute_entries}, BGP AS path entries {as_path_entries}"
            | "BGP community entries {community_entries}, BGP clusterlist entries {clusterlist_entries}"
            | "Dampening configured{dampening=true}, {history_paths:int} history paths, {dampened_paths:int} dampened paths"
            | "{soft_reconfig_recvd_paths:int} received paths for inbound soft reconfiguration"
            | "{soft_reconfig_identical_paths:int} identical, {soft_reconfig_combo_paths:int} modified, {soft_reconfig_filtered_recvd:int} filtered received paths using {soft_reconfig_bytes:int} bytes" =>
                figures.fill(&m),
            "Neighbor V AS MsgRcvd MsgSent TblVer InQ OutQ Up/Down State/PfxRcd" => {}
        });
    }
    tree.finish()
}
