//! `show lldp neighbors detail` and `show lldp entry`

use netsluice_parse::shared::lldp::{Capabilities, banner};
use netsluice_parse::text::{is_plain, items};
use netsluice_parse::{Input, Line, Node, Parsed, Result, interface, scan, templates};

const CAPABILITIES: Capabilities = Capabilities { bridge: "mac_bridge", repeats_name: true };

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let (mut local, mut port, mut neighbor) = (tree.nowhere(), tree.nowhere(), tree.nowhere());
    // A neighbour is filed under its name, which comes after these fields.
    let mut identity = tree.nowhere();
    let local_interface = |name: &str| {
        let local = tree.at("interfaces").at(name);
        local.set("if_name", name);
        local
    };
    let mut lines = input.lines().filter(|line| !line.is_rule()).peekable();
    while let Some(line) = lines.next() {
        scan!(match line as m {
            "Local Intf: {_name}" => {
                local = local_interface(&interface::expand(m.get("_name")));
                (identity, neighbor) = (tree.root().draft(), tree.nowhere());
            }
            "Chassis id: {chassis_id...}" =>
                (identity, neighbor) = (tree.root().draft().with(&m), tree.nowhere()),
            "Port id: {_id...}" => {
                if local.is_nowhere() {
                    local = local_interface("N/A");
                }
                let id = interface::expand(m.get("_id"));
                port = local.at("port_id").at(&id);
                identity.set("port_id", id);
            }
            "Port Description: {port_description...}"
                if is_plain(m.get("port_description"), "/.-") =>
                identity.fill(&m),
            "System Name<:| -> {system_name...}" => {
                neighbor = port.at("neighbors").at(m.get("system_name"));
                neighbor.set("neighbor_id", m.get("system_name"));
                neighbor.with(&m).copy_from(identity);
            }
            "System Description:{*}" => {
                neighbor.set(
                    "system_description",
                    banner(&mut lines).map(|line| kept_of_banner(&line)).collect::<String>(),
                );
            }
            "<System{_role=system}|Enabled{_role=enabled}> Capabilities: {_codes...}" =>
                CAPABILITIES.file(neighbor, &line, &m)?,
            "Time remaining: {time_remaining:int} seconds"
            | "<IP|IPV6>: {management_address}"
            | "Management Addresses - {management_address:not advertised}"
            | "Auto Negotiation - {auto_negotiation...}"
            | "Media Attachment Unit type: {unit_type:int}"
            | "Vlan ID: {vlan_id:int}" => neighbor.fill(&m),
            "Physical media capabilities:" => _ = neighbor.list("physical_media_capabilities"),
            "{...}(<HD|FD>)" => neighbor.list("physical_media_capabilities").push(line.text),
            "Total entries displayed: {total_entries:int}" => tree.root().fill(&m),
            "MED Information:" => _ = tree.at("med_information"),
            _ => media_endpoint(tree.root(), &line)?,
        });
    }
    tree.finish()
}

/// The schema has one `med_information` for the whole output.
fn media_endpoint(root: Node, line: &Line) -> Result {
    let med = || root.at("med_information");
    scan!(match line as m {
        "H/W revision: {h/w_revision}"
        | "F/W revision: {f/w_revision}"
        | "S/W revision: {s/w_revision}"
        | "Serial number: {serial_number}"
        | "Manufacturer: {manufacturer...}"
        | "Model: {model...}"
        | "Device type: {device_type...}"
        | "{device_type:PD device}, Power source: {power_source}, Power Priority: {power_priority}, Wattage: {wattage:float}"
        | "Location - {location...}" => med().fill(&m),
        "Capabilities: {_list...}" => med().set_list("capabilities", items(m.get("_list"))),
        "Network Policy(<Voice{_use=voice}|Voice Signal{_use=voice_signal}>): VLAN {vlan:int}, tagged{tagged=true}, Layer-2 priority: {layer_2_priority:int}, DSCP: {dscp:int}" =>
            med().at("network_policy").at(m.get("_use")).fill(&m),
        "{...} - not advertised"
        | "<Capability codes|MED Codes|Management Addresses|Power via MDI|Capabilities|OID>:"
        | "({:alnum}) {...}"
        | "<Port Description|Local Intf service instance|Peer Source MAC|Other|OID|Asset id>:{*}"
        | "<H/W|F/W|S/W> revision:{*}"
        | "{:digits}.{:digits}.{}"
        | "Other/unknown"
        | "Network Policy({...}):{*}"
        | "Power {...}: {...}"
        | "<PD|PSE> device, {...}" => {}
    });
    Ok(())
}

/// `system_description` holds only the lines of a banner that open in one of these ways.
fn kept_of_banner(line: &Line) -> String {
    if line.fits(templates!["<Cisco IOS Software|Technical Support|Copyright|Cisco IP Phone>{*}"]) {
        format!("{}\n", line.text)
    } else if line.fits(templates!["<Compile|Avaya|IP Phone|\\{>{*}"]) {
        line.text.to_owned()
    } else {
        String::new()
    }
}
