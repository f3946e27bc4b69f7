//! `show interface`

use netsluice_parse::shared::fields::ipv4_address;
use netsluice_parse::text::{is_plain, items};
use netsluice_parse::{
    Input, Line, Match, Node, Parsed, Result, Template, Tree, interface, scan, templates,
};

/// The reasons that the schema knows. Any other is left out.
const DOWN_REASONS: &[&str] = &[
    "Administratively down",
    "Authorization pending",
    "Channel admin down",
    "DCX-No ACK in 100 PDUs",
    "ErrDisabled",
    "Hardware failure",
    "hpoXcvrUnsupported",
    "Link not connected",
    "linkFlapErrDisabled, port: error",
    "No operational members",
    "qsaPresent",
    "SFP checksum error",
    "SFP validation failed",
    "suspended(no LACP PDUs)",
    "Transceiver validation failed",
    "Unsupported media-type or configuration",
    "XCVR not inserted",
    "XCVR speed mismatch",
];

struct Port<'t, 'a> {
    node: Node<'t>,
    last_clear: Option<&'a str>,
    /// The same lines of counters come under `RX` and under `TX`.
    is_sending: bool,
}

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let mut port = Port { node: tree.nowhere(), last_clear: None, is_sending: false };
    for line in input.lines() {
        if line.text.starts_with(|first: char| first.is_ascii_digit()) {
            port.counters(&line)?;
            continue;
        }
        scan!(match line as m {
            "{_name:interface} is <{link_state:up|down|inactive}|{_shut:administratively down}>< ({_why...})><, line protocol is {line_protocol:alnum}><, autostate {autostate:flag}>" =>
                port = Port { node: heading(&tree, &m), last_clear: None, is_sending: false },
            _ => port.settings(&line)?,
        });
    }
    tree.finish()
}

fn heading<'t>(tree: &'t Tree, m: &Match) -> Node<'t> {
    let (port, why) = (tree.at(m.get("_name")), m.get("_why"));
    port.at("port_channel").set_default("port_channel_member", false);
    port.with(m).set("oper_status", m.find("link_state").or(m.find("line_protocol")));
    port.set("enabled", !m.has("_shut") && why != "Administratively down");
    port.set(
        "link_down_reason",
        DOWN_REASONS.iter().copied().find(|reason| why.starts_with(reason)),
    );
    port
}

impl<'a> Port<'_, 'a> {
    fn settings(&mut self, line: &Line<'a>) -> Result {
        let port = self.node;
        scan!(match line as m {
            "Description: {description...} Internet Address is {_address:prefix}" =>
                _ = ipv4_address(port.with(&m), m.get("_address")),
            "Internet Address is {_address:prefix}< secondary{secondary=true}>< tag {route_tag:digits}>" =>
                ipv4_address(port, m.get("_address")).fill(&m),
            "admin state is {admin_state:alnum}<,>< Dedicated Interface{dedicated_interface=true}><, [parent interface is {parent_interface}]>" =>
                port.with(&m).set("enabled", (m.get("admin_state") == "up").then_some(true)),
            "Belongs to {_channel}" => {
                port.at("port_channel").set("port_channel_member", true);
                port.at("port_channel")
                    .set("port_channel_int", interface::expand(m.get("_channel")));
            }
            "Members in this channel< >: {_members...}" => {
                let members = items(m.get("_members")).map(interface::expand);
                port.at("port_channel").set("port_channel_member", true);
                port.at("port_channel").set_list("port_channel_member_intfs", members);
            }
            "Hardware: {types...}, address: {mac_address:mac} (bia {phys_address:mac})"
            | "Hardware is {types...}, address is {mac_address:mac}"
                if is_plain(m.get("types"), "/") =>
                port.fill(&m),
            "Last clearing of \"show interface\" counters {last_clear_counters}" => {
                self.last_clear = m.find("last_clear_counters");
                port.fill(&m);
            }
            "auto-duplex, auto-speed" => {}
            "Description:< >{description*}"
            | "Dedicated Interface{dedicated_interface=true}"
            | "MTU {mtu:int} bytes, BW {bandwidth:int} Kbit<,< ><,> BW {:int} Kbit><< >, DLY {delay:int} usec><,>"
            | "reliability {reliability}, txload {txload}, rxload {rxload}"
            | "Encapsulation 802.1Q Virtual LAN{encapsulations.encapsulation=dot1q}, Vlan ID {encapsulations.first_dot1q:digits}, medium is {medium}"
            | "Encapsulation {encapsulations.encapsulation:lower...}, <medium is {medium:broadcast}|{...}>"
            | "Port mode is {port_mode:access|trunk|routed|private|fabricpath}"
            | "{duplex_mode:lower}-duplex, <{port_speed:digits} {port_speed_unit:Gb/s|Mb/s}|{port_speed:auto-speed}><, media type is {media_type:alnum}>"
            | "Beacon is turned {beacon}"
            | "Auto-Negotiation is turned {auto_negotiate:flag}< FEC mode is {fec_mode}>"
            | "Input flow-control is {flow_control.receive:flag}, output flow-control is {flow_control.send:flag}"
            | "Auto-mdix is turned {auto_mdix}"
            | "Switchport monitor is {switchport_monitor}"
            | "EtherType is {ethertype}"
            | "EEE (efficient-ethernet) : {efficient_ethernet}"
            | "Last link flapped {last_link_flapped...}" => port.fill(&m),
            "input rate {in_rate_bps:int} bps, {in_rate_pps:int} pps; output rate {out_rate_bps:int} bps, {out_rate_pps:int} pps" =>
                port.path("counters.rate").fill(&m),
            "<RX|Rx>{rx=true}" | "<TX|Tx>{tx=true}" => {
                self.is_sending = m.has("tx");
                port.at("counters").fill(&m);
            }
            _ => line.expect(outside_schema())?,
        });
        Ok(())
    }

    fn counters(&self, line: &Line) -> Result {
        let port = self.node;
        scan!(match line as m {
            "{interface_reset:int} interface resets" => port.fill(&m),
            // The schema has the interval as printed, whatever its unit.
            "{load_interval:int} {:alnum} input rate {in_rate:int} bits/sec, {in_rate_pkts:int} packets/sec"
            | "{load_interval:int} {:alnum} output rate {out_rate:int} bits/sec, {out_rate_pkts:int} packets/sec" =>
                port.path("counters.rate").fill(&m),
            "{in_unicast_pkts:int} unicast packets {in_multicast_pkts:int} multicast packets {in_broadcast_pkts:int} broadcast packets"
                if !self.is_sending =>
                port.at("counters").with(&m).set("last_clear", self.last_clear),
            "{in_broadcast_pkts:int} broadcast packets {in_octets:int} bytes"
                if !self.is_sending =>
                port.at("counters").fill(&m),
            "{in_pkts:int} input packets< {in_octets:int} bytes>< {in_unicast_pkts:int} unicast packets {in_multicast_pkts:int} multicast packets>"
            | "{in_jumbo_packets:int} jumbo packets <{in_storm_suppression_packets:int} storm suppression packets|{in_storm_suppression_bytes:int} storm suppression bytes>"
            | "{in_runts:int} runts {in_oversize_frame:int} giants {in_crc_errors:int} CRC</FCS> {in_no_buffer:int} no buffer"
            | "{in_errors:int} input error {in_short_frame:int} short frame {in_overrun:int} overrun {in_underrun:int} underrun {in_ignored:int} ignored"
            | "{in_watchdog:int} watchdog {in_bad_etype_drop:int} bad etype drop {in_unknown_protos:int} bad proto drop {in_if_down_drop:int} if down drop"
            | "{in_with_dribble:int} input with dribble {in_discard:int} input discard"
            | "{in_mac_pause_frames:int} Rx pause"
            | "{out_unicast_pkts:int} unicast packets {out_multicast_pkts:int} multicast packets {out_broadcast_pkts:int} broadcast packets"
            | "{out_pkts:int} output packets {out_octets:int} bytes"
            | "{out_jumbo_packets:int} jumbo packets"
            | "{out_errors:int} output error {out_collision:int} collision {out_deferred:int} deferred {out_late_collision:int} late collision"
            | "{out_lost_carrier:int} lost carrier {out_no_carrier:int} no carrier {out_babble:int} babble {out_discard:int} output discard"
            | "{out_mac_pause_frames:int} Tx pause" => port.at("counters").fill(&m),
            "{:int} <output packets|unicast packets|broadcast packets|packets input,|packets output,|output errors> {...}"
            | "{:int} <Stomped CRC|input with dribble{*}|lost carrier {...}>"
            | "{:int} {:alnum} <input|output> rate {...}"
            | "{:int} <packets input|packets output|multicast frames|input errors> {:int} {...}"
            | "{:int} out_carrier_errors"
            | "{:int} <frames input,|frames output,|discards,|CRC,|invalid CRC/FCS,|too long,|input OLS,|output OLS,> {...}"
            | "{:int} {...} B2B credit remaining" => {}
        });
        Ok(())
    }
}

fn outside_schema() -> &'static [Template] {
    templates![
        "Load-Interval #{:int}: {...}",
        "input rate {...}pps; output rate {...}",
        "Rate mode is {}",
        "Port mode is {...}",
        "Hardware<:| is> {...}",
        "admin state is {}, Hardware: {}",
        "<admin|oper> fec state is {...}",
        "Last clearing of \"<show interface>\" counters {...}",
        "<MTU {:int} bytes|BW {:int} Kbit><,>",
        "Encapsulation {}",
        "Keepalive not supported",
        "ARP type: {}",
        "L3 <in|out> Switched:",
        "ucast: {:int} pkts, {...}",
        "vPC Status: {...}",
        "No members",
        "Auto-mdix is not supported",
        "Auto-Negotiation is turned {:flag}, FEC mode is {}",
        "<Management transceiver|Active connector|Configured Media-type|Admin State|Bound Interface is>{*}",
        "Internet address is {:prefix}",
        "<Tunnel protocol/transport|Tunnel source|Tunnel interface is|Transport protocol is> {...}",
        "<Port WWN|Peer port WWN|Admin port mode|Port vsan|Port description|Speed|Receive data field Size> is {...}",
        "<Transmit|Receive> B2B Credit is {}",
        "snmp link state traps are {}",
        "last clearing of \"show interface\" counters {}",
        "Interface last changed at {...}",
    ]
}
