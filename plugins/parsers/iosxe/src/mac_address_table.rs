//! `show mac address-table`

use netsluice_parse::text::{is_digits, items};
use netsluice_parse::{Input, Match, Node, Parsed, Tree, Value, interface, scan};

/// One row of the table. Its ports may run on over further lines.
struct Row<'t, 'a> {
    address: Node<'t>,
    columns: Match<'a>,
}

pub fn parse(input: &Input) -> Parsed {
    let tree = Tree::new();
    let mut row = None::<Row>;
    // Rows come grouped by VLAN, so its place is looked up once for each group.
    let mut vlan = ("", tree.nowhere());
    for line in input.lines() {
        scan!(match line as m {
            "{vlan:digits} {mac:mac} {type:alnum} {ports}"
            | "<{entry:*|R|S|D|#} >< ><{:R|S|D} >{vlan} {mac:mac} {type:alnum}< {learn:Yes|No} <{age:int}|{}>| {protocols:ip,ipx,assigned,other|ip,ipx,assigned|ip,ipx,other|ip,ipx|ip,assigned|ip,other|ip|ipx|assigned|other}|>< {ports...}>" =>
            {
                if vlan.0 != m.get("vlan") {
                    vlan = (m.get("vlan"), addresses_in(&tree, m.get("vlan")));
                }
                let address = vlan.1.at(m.get("mac"));
                address.set("mac_address", m.get("mac"));
                let ports = m.get("ports");
                row.insert(Row { address, columns: m }).add_ports(ports);
            }
            "Total Mac Addresses for this criterion: {total_mac_addresses:int}" =>
                tree.root().fill(&m),
            "Mac Address Table"
            | "<Unicast|Multicast> Entries"
            | "<Vlan|vlan> <Mac Address|mac address> {...}"
            | "<Legend: >{:*|age|n/a|S|R|D|#} - {...}"
            | "Displaying entries from {...}"
            | "<Active |Standby |>Supervisor:"
            | "Module {}:" => row = None,
            _ => match &row {
                _ if line.is_rule() => {}
                Some(row) if items(line.text).all(is_port) => row.add_ports(line.text),
                _ => line.expect_noise()?,
            },
        });
    }
    tree.finish()
}

fn addresses_in<'t>(tree: &'t Tree, vlan: &str) -> Node<'t> {
    let name = vlan.to_ascii_lowercase();
    let entry = tree.path("mac_table.vlans").at(&name);
    entry.set("vlan", if is_digits(vlan) { Value::Number(vlan) } else { name.into() });
    entry.at("mac_addresses")
}

fn is_port(word: &str) -> bool {
    let is_numbered = word.starts_with(char::is_uppercase)
        && word.ends_with(char::is_numeric)
        && !word.contains(' ');
    is_numbered || matches!(word, "Router" | "Switch" | "CPU" | "Stby-Switch")
}

impl Row<'_, '_> {
    fn add_ports(&self, ports: &str) {
        let [entry_type, entry, learn, protocols] =
            ["type", "entry", "learn", "protocols"].map(|name| self.columns.find(name));
        let entry_type = entry_type.unwrap_or_default().to_ascii_lowercase();
        if ports.eq_ignore_ascii_case("drop") {
            self.address.at("drop").set("drop", true);
            return self.address.at("drop").set("entry_type", &*entry_type);
        }
        // Only the layout with a learn column has port names with spaces, such as "vPC Peer-Link".
        for name in ports
            .split(|c| c == ',' || (c == ' ' && learn.is_none()))
            .filter(|name| !name.is_empty())
        {
            let name = interface::expand(name.trim_ascii());
            let port = self.address.at("interfaces").at(&name);
            port.set("interface", name);
            port.set("entry_type", &*entry_type);
            port.set("entry", entry);
            if learn.is_some() {
                port.set("learn", learn);
                port.set("age", self.columns.value("age"));
            }
            if let Some(protocols) = protocols {
                port.set_list("protocols", items(protocols));
            }
        }
    }
}
