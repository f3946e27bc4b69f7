//! `show interfaces`

use netsluice_parse::shared::fields::{flow_control, ipv4_address, load_interval};
use netsluice_parse::{Input, Line, Node, Parsed, Result, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let mut port = tree.nowhere();
    for line in input.lines() {
        if line.text.starts_with(|first: char| first.is_ascii_digit()) {
            counters(port.at("counters"), &line)?;
            continue;
        }
        scan!(match line as m {
            "{_name:interface} is {_state...}, line protocol is {line_protocol...}" => {
                port = tree.at(m.get("_name"));
                port.set(
                    "enabled",
                    !matches!(m.get("_state"), "administratively down" | "deleted"),
                );
                port.with(&m).set("oper_status", m.get("line_protocol"));
            }
            _ => settings(port, &line)?,
        });
    }
    tree.finish()
}

fn settings(port: Node, line: &Line) -> Result {
    scan!(match line as m {
        "Interface state transitions: {interface_state_transitions:int}"
        | "Hardware is {type...}<, address is {mac_address:mac}>< (bia {phys_address:mac})>"
        | "Layer 2 Transport Mode{layer2=true}"
        | "Description:< >{description*}"
        | "MTU {mtu:int} bytes, BW {bandwidth:int} Kbit< (Max: {bandwidth_max:int} Kbit)>"
        | "reliability {reliability}, txload {txload}, rxload {rxload}"
        | "Encapsulation <802.1Q Virtual LAN{encapsulations.encapsulation=dot1q}|{encapsulations.encapsulation:lower}>,< VLAN Id {encapsulations.first_dot1q:digits},>< 2nd VLAN Id {encapsulations.second_dot1q:digits},>< loopback {loopback:not set|set},>"
        | "Outer Match: {encapsulations.outer_match...}"
        | "Ethertype {encapsulations.ethertype}, MAC Match {encapsulations.mac_match...}, dest {encapsulations.dest}"
        | "Carrier delay (up) is {carrier_delay_up:int} msec<, Carrier delay (down) is {carrier_delay_down:int} msec>"
        | "loopback {loopback...},"
        | "Last link flapped {last_link_flapped}"
        | "ARP type {arp_type:lower}, ARP timeout {arp_timeout}"
        | "Last input {last_input}, output {last_output}"
        | "No. of members in this bundle: {port_channel.member_count:int}" => port.fill(&m),
        "Internet <a|A>ddress is {_address:prefix}" => _ = ipv4_address(port, m.get("_address")),
        "<{duplex_mode:lower}-duplex|Duplex {duplex_mode:unknown}>, {port_speed...}<, {media_type}><, link type is {link_type}>" =>
            port.with(&m)
                .set("auto_negotiate", m.find("link_type").map(|link| link.contains("auto"))),
        "output flow control is {_send}, input flow control is {_receive}" =>
            flow_control(port, &m),
        "{interface:interface} {duplex_mode:Full-duplex|Half-duplex|Duplex unknown} {speed...} {state:alnum}" =>
            port.path("port_channel.members").at(m.get("interface")).fill(&m),
        "Last clearing of \"show interface\" counters {last_clear}"
        | "Received {in_broadcast_pkts:int} broadcast packets, {in_multicast_pkts:int} multicast packets"
        | "Output {out_broadcast_pkts:int} broadcast packets, {out_multicast_pkts:int} multicast packets" =>
            port.at("counters").fill(&m),
        "Internet address is Unknown"
        | "Input/output data rate is disabled."
        | "Layer 1 Transport Mode is {...}"
        | "Dampening enabled: {...}"
        | "<half-life|suppress|restart-penalty|Inner Match>: {...}"
        | "Tunnel <TOS|mode|source|TTL> {...}"
        | "Keepalive is {...}" => {}
    });
    Ok(())
}

fn counters(counters: Node, line: &Line) -> Result {
    scan!(match line as m {
        "{_length:digits} {_unit:alnum} input rate {in_rate:int} bits/sec, {in_rate_pkts:int} packets/sec" =>
            counters
                .at("rate")
                .with(&m)
                .set("load_interval", load_interval(m.get("_length"), m.get("_unit"))),
        "{:int} {:alnum} output rate {rate.out_rate:int} bits/sec, {rate.out_rate_pkts:int} packets/sec"
        | "{in_pkts:int} packets input, {in_octets:int} bytes<, {in_total_drops:int} total input drops>"
        | "{in_unknown_protos:int} drops for unrecognized upper-level protocol"
        | "{in_drops:int} input drops, {in_queue_drops:int} queue drops, {in_errors:int} input errors"
        | "{in_runts:int} runts, {in_giants:int} giants, {in_throttles:int} throttles, {in_parity:int} parity"
        | "{in_errors:int} input errors, {in_crc_errors:int} CRC, {in_frame:int} frame, {in_overrun:int} overrun, {in_ignored:int} ignored, {in_abort:int} abort"
        | "{out_pkts:int} packets output, {out_octets:int} bytes<, {out_total_drops:int} total output drops>"
        | "{out_errors:int} output errors, {out_underruns:int} underruns, {out_applique:int} applique, {out_resets:int} resets"
        | "{out_drops:int} output drops, {out_queue_drops:int} queue drops, {out_errors:int} output errors"
        | "{out_buffer_failure:int} output buffer failures, {out_buffers_swapped:int} output buffers swapped out"
        | "{carrier_transitions:int} carrier transitions" => counters.fill(&m),
    });
    Ok(())
}
