//! `show ip interface brief`. With `vrf` the schema differs: each interface names its VRF.

use netsluice_parse::{Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let names_vrf = input.argument("vrf").is_some();
    let (mut vrf, mut row, mut address) = (None, tree.nowhere(), "");
    for line in input.lines() {
        scan!(match line as m {
            "{_name:interface} {ip_address} {interface_status}"
                if m.get("interface_status").starts_with("protocol-") =>
            {
                (row, address) = (tree.at("interface").at(m.get("_name")), m.get("ip_address"));
                match m.get("_name").strip_prefix("Vlan") {
                    _ if names_vrf => row.set("vrf", vrf),
                    Some(id) => row = row.at("vlan_id").at(id),
                    None => {}
                }
                row.fill(&m);
            }
            // The interface that lends an unnumbered one its address.
            "({:interface})" =>
                row.set("ip_address", (!names_vrf).then(|| [address, line.text].concat())),
            "IP Interface Status for VRF \"{_vrf}\"({:int})" => vrf = m.find("_vrf"),
            "Interface IP Address Interface Status" => {}
        });
    }
    tree.finish()
}
