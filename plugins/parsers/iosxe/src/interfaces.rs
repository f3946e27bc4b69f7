//! `show interfaces`

use netsluice_parse::shared::fields::{flow_control, ipv4_address, load_interval};
use netsluice_parse::text::is_plain;
use netsluice_parse::{
    Input, Line, Match, Node, Parsed, Result, Template, Tree, interface, scan, templates,
};

struct Interfaces<'t, 'a> {
    tree: &'t Tree,
    port: Node<'t>,
    name: &'a str,
    last_clear: Option<&'a str>,
    /// A pseudowire lists its counters under `RX` and `TX`.
    is_receiving: bool,
    /// Each interface's name with an address of its own.
    addressed: Vec<(&'a str, &'a str)>,
    /// Each unnumbered interface with the name and address that it borrows.
    unnumbered: Vec<(Node<'t>, &'a str, &'a str)>,
}

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let mut interfaces = Interfaces {
        tree: &tree,
        port: tree.nowhere(),
        name: "",
        last_clear: None,
        is_receiving: true,
        addressed: Vec::new(),
        unnumbered: Vec::new(),
    };
    for line in input.lines() {
        if line.text.starts_with(|first: char| first.is_ascii_digit()) {
            interfaces.counters(&line)?;
        } else {
            interfaces.settings(&line)?;
        }
    }
    interfaces.lend_addresses();
    tree.finish()
}

impl<'a> Interfaces<'_, 'a> {
    fn settings(&mut self, line: &Line<'a>) -> Result {
        let port = self.port;
        scan!(match line as m {
            "Description:< >{description*}"
            | "MTU {mtu:int} bytes, <sub MTU {sub_mtu:int}, >BW {bandwidth:int} Kbit</sec>, <RxBW {:int} Kbit</sec>, >DLY {delay:int} usec,"
            | "MTU {mtu:int} bytes, BW {bandwidth:not configured}"
            | "reliability {reliability}, txload {txload}, rxload {rxload}"
            | "Keepalive set ({keepalive:int} sec)"
            | "ARP type: {arp_type:lower}, ARP Timeout {arp_timeout}"
            | "Last input {last_input}, output {last_output}, output hang {output_hang}"
            | "Hardware is not present{is_present=false}" => port.fill(&m),
            "Input queue: {input_queue_size:int}/{input_queue_max:int}/{input_queue_drops:int}/{input_queue_flushes:int} (size/max/drops/flushes); Total output drops: {total_output_drop:int}"
            | "Queueing strategy: {queue_strategy}{*}"
            | "Output queue: {output_queue_size:int}/{output_queue_max:int}</{threshold:int}/{drops:int}> (size/max{*}" =>
                port.at("queues").fill(&m),
            "Received {in_broadcast_pkts:int} broadcasts ({in_multicast_pkts:int} <IP >multicasts)"
            | "Output {out_broadcast_pkts:int} broadcasts ({out_multicast_pkts:int} <IP >multicasts)" =>
                port.at("counters").fill(&m),
            "Last clearing of \"show interface\" counters {_when}" =>
                self.last_clear = m.find("_when"),
            "Hardware is {type...}<, address is {mac_address:mac}< >(bia {phys_address:mac})>"
                if is_plain(m.get("type"), "-/\\+()") =>
                port.fill(&m),
            "Internet <a|A>ddress is {_address}" => {
                ipv4_address(port, m.get("_address"));
                self.addressed.push((self.name, m.get("_address")));
            }
            "Encapsulation<(s):> {_kind...}<, {_detail...}>" => encapsulation(port, line, &m),
            "input flow-control is {_receive:alnum}, output flow-control is {_send:alnum}"
            | "output flow-control is {_send:alnum}, input flow-control is {_receive:alnum}" =>
                flow_control(port, &m),
            "{_duplex:alnum}<-| ><d|D>uplex, {_speed...}<<, link type is {link_type}>,< media type is>< {_media...}>>"
                if is_plain(m.get("_speed"), "/-") && is_plain(m.get("_media"), "/-.()") =>
                duplex(port, &m),
            "{_name} is {_state...}, line protocol is {line_protocol:alnum}<< >({_note})| , Autostate {autostate:flag}|>{*}"
            | "{_name:interface} is {_state:up|down}" => self.heading(&m),
            _ => self.special_kinds(line)?,
        });
        Ok(())
    }

    fn counters(&mut self, line: &Line<'a>) -> Result {
        let port = self.port;
        scan!(match line as m {
            "{_length:digits} {_unit:alnum} input rate {rate.in_rate:int} bits/sec, {rate.in_rate_pkts:int} packets/sec" =>
            {
                let counters = port.at("counters");
                counters
                    .at("rate")
                    .set("load_interval", load_interval(m.get("_length"), m.get("_unit")));
                counters.with(&m).set("last_clear", self.last_clear);
            }
            "{:int} {:alnum} output rate {rate.out_rate:int} bits/sec, {rate.out_rate_pkts:int} packets/sec"
            | "{in_pkts:int} packets input, {in_octets:int} bytes<, {in_no_buffer:int} no buffer>"
            | "{in_runts:int} runts, {in_giants:int} giants, {in_throttles:int} throttles"
            | "{in_errors:int} input errors, {in_crc_errors:int} CRC, {in_frame:int} frame, {in_overrun:int} overrun, {in_ignored:int} ignored<, {in_abort:int} abort>"
            | "{in_watchdog:int} watchdog, {in_multicast_pkts:int} multicast, {in_mac_pause_frames:int} pause input"
            | "{in_with_dribble:int} input packets with dribble condition detected"
            | "{out_pkts:int} packets output, {out_octets:int} bytes<, {out_underruns:int} underruns>"
            | "{out_errors:int} output errors, <{out_collision:int} collisions, >{out_interface_resets:int} interface resets"
            | "{out_unknown_protocl_drops:int} unknown protocol drops"
            | "{out_babble:int} babbles, {out_late_collision:int} late collision, {out_deferred:int} deferred"
            | "{out_lost_carrier:int} lost carrier, {out_no_carrier:int} no carrier<, {out_mac_pause_frames:int} pause output>"
            | "{out_buffer_failure:int} output buffer failures, {out_buffers_swapped:int} output buffers swapped out" =>
                port.at("counters").fill(&m),
            "{in_pkts:int} packets {in_octets:int} bytes {in_drops:int} drops"
                if self.is_receiving =>
                port.at("counters").fill(&m),
            "{out_pkts:int} packets {out_octets:int} bytes {out_drops:int} drops" =>
                port.at("counters").fill(&m),
            "{carrier_transitions:int} carrier transitions"
            | "{maximum_active_vcs:digits} maximum active VCs, {vcs_per_vp:digits} VCs per VP, {current_vccs:digits} current VCCs" =>
                port.fill(&m),
            "{:int} watchdog<, {:int} multicast>"
            | "{:int} lost carrier, {:int} no carrier, {:int} PAUSE output"
            | "{:int} <carrier transitions|maximum active VCs,|packets input,|packets output,|input errors,> {...}" =>
                {}
        });
        Ok(())
    }

    /// Channels, tunnels, pseudowires, ATM, PPP and serial lines.
    fn special_kinds(&mut self, line: &Line<'a>) -> Result {
        let port = self.port;
        scan!(match line as m {
            "Secondary Address is {_address}" =>
                ipv4_address(port, m.get("_address")).set("secondary", true),
            "Interface is unnumbered. Using address of {_lender} ({_ip})" =>
                self.unnumbered.push((port, m.get("_lender"), m.get("_ip"))),
            "Members in this channel: {_members...}" => self.channel(m.get("_members")),
            "Member {:int} : {_member} , {}, {}" =>
                port.at("port_channel").list("port_channel_member_intfs").push(m.get("_member")),
            "No. of active members in this channel: {active_members:int}{port_channel_member=true}"
            | "No. of PF_JUMBO supported members in this channel : {num_of_pf_jumbo_supported_members:int}" =>
                port.at("port_channel").fill(&m),
            "{_direction:RX|TX}" => self.is_receiving = m.get("_direction") == "RX",
            "Carrier delay is {carrier_delay:int} {}"
            | "Asymmetric Carrier-Delay <Up Timer is {carrier_delay_up:int}|Down Timer is {carrier_delay_down:int}> {}"
            | "Tunnel source <{tunnel_source_ip:ip}|{tunnel_source_ip:UNKNOWN}>< ({tunnel_source_interface})><, destination <{tunnel_destination_ip:ip}|UNKNOWN>>"
            | "Tunnel protocol/transport {tunnel_protocol}<, {...}>"
            | "Tunnel TTL {tunnel_ttl:int}{*}"
            | "Tunnel transport MTU {tunnel_transport_mtu:int} bytes"
            | "Tunnel transmit bandwidth {tunnel_transmit_bandwidth:int} (kbps)"
            | "Tunnel receive bandwidth {tunnel_receive_bandwidth:int} (kbps)"
            | "Tunnel protection via {tunnel_protection} (profile \"{tunnel_profile}\")"
            | "Peer IP {peer_ip}, VC ID {vc_id:int}"
            | "VC Auto Creation {vc_auto_creation}."
            | "VC idle disconnect time: {vc_idle_disconnect_time:digits} seconds"
            | "{} CRC errors : {aal5_crc_errors:int}"
            | "{} SAR Timeouts : {aal5_sar_timeouts:int}"
            | "{} Oversized SDUs : {aal5_oversized_sdus:int}"
            | "LCP {lcp_state}<, loopback {lcp_loopack...}>"
            | "Base PPPoATM {base_pppoatm}"
            | "Vaccess status {vaccess_status}, loopback {vaccess_loopback...}"
            | "DTR is pulsed for {dtr_pulsed:digits} seconds on reset" => port.fill(&m),
            "RTS {rts}, CTS {cts}, DTR {dtr}, DCD {dcd}, DSR {dsr}" =>
                port.at("serial_signals").fill(&m),
            "X.25 DTE{dte=true}, version {version:digits}, address {address:digits}, state {state}, modulo {modulo:int}, timer {timer:int}"
            | "Defaults: idle VC timeout {idle_vc_timeout:int}"
            | "{encapsulation:cisco} encapsulation"
            | "input/output window sizes {input_window_size:int}/{output_window_size:int}, packet sizes {input_packet_size:int}/{output_packet_size:int}"
            | "Timers: T20 {timers.t20:int}, T21 {timers.t21:int}, T22 {timers.t22:int}, T23 {timers.t23:int}"
            | "Channels: Incoming-only {channels.incoming_only}, Two-way {channels.two_way}, Outgoing-only {channels.outgoing_only}"
            | "RESTARTs {restarts} CALLs {calls} DIAGs {diags}" => port.at("x25").fill(&m),
            "LAPB DTE{dte=true}, state {state}, modulo {modulo:int}, k {k:int}, N1 {n1:int}, N2 {n2:int}"
            | "T1 {t1:int}, T2 {t2:int}, interface outage (partial T3) {t3:int}, T4 {t4:int}"
            | "VS {vs:int}, VR {vr:int}, tx NR {tx_nr:int}, Remote VR {remote_vr:int}, Retransmissions {retransmissions:int}"
            | "Queues: U/S frames {queues.u_s_frames:int}, I frames {queues.i_frames:int}, unack. {queues.unack:int}, reTx {queues.retx:int}"
            | "IFRAMEs {iframes} RNRs {rnrs} REJs {rejs} SABM/Es {sabm_es} FRMRs {frmrs} DISCs {discs}" =>
                port.at("lapb").fill(&m),
            _ => line.expect(outside_schema())?,
        });
        Ok(())
    }

    fn heading(&mut self, m: &Match<'a>) {
        (self.name, self.last_clear) = (m.get("_name"), None);
        let (port, state) = (self.tree.at(&interface::expand(self.name)), m.get("_state"));
        port.at("port_channel").set_default("port_channel_member", false);
        port.set("is_deleted", state == "deleted");
        port.set("enabled", state != "deleted" && !state.starts_with("administratively down"));
        port.with(m).set("oper_status", m.find("line_protocol"));
        if let Some(note) = m.find("_note") {
            port.set("connected", note == "connected");
            port.set("err_disabled", note == "err-disabled");
            port.set("suspended", note == "suspended");
        }
        self.port = port;
    }

    fn channel(&self, members: &str) {
        let members = members.split_ascii_whitespace().map(interface::expand);
        self.port.at("port_channel").set("port_channel_member", true);
        self.port.at("port_channel").set_list("port_channel_member_intfs", members.clone());
        for member in members {
            let membership = self.tree.at(&member).at("port_channel");
            membership.set("port_channel_member", true);
            membership.set("port_channel_int", interface::expand(self.name));
        }
    }

    fn lend_addresses(&mut self) {
        self.addressed.sort_unstable();
        for &(port, lender, ip) in &self.unnumbered {
            let next =
                self.addressed.get(self.addressed.partition_point(|&owned| owned < (lender, ip)));
            if let Some((_, address)) =
                next.filter(|(name, address)| *name == lender && address.starts_with(ip))
            {
                ipv4_address(port, address);
                port.path("ipv4.unnumbered").set("interface_ref", lender);
            }
        }
    }
}

fn encapsulation<'a>(port: Node, line: &Line<'a>, m: &Match<'a>) {
    let kind = m.get("_kind").to_ascii_lowercase();
    let encapsulations = port.at("encapsulations");
    encapsulations.set("encapsulation", if kind == "802.1q virtual lan" { "dot1q" } else { &kind });
    let tags = templates![
        "Vlan ID {first_dot1q:digits}{*}",
        "outer ID {first_dot1q:digits}, inner ID {second_dot1q:digits}"
    ];
    if let Some(tags) = line.part(m.get("_detail")).first_match(tags) {
        encapsulations.fill(&tags);
    }
}

fn duplex(port: Node, m: &Match) {
    port.set("duplex_mode", m.get("_duplex").to_ascii_lowercase());
    port.set("port_speed", m.get("_speed").to_ascii_lowercase().trim_end_matches("-speed"));
    port.with(m).set("auto_negotiate", m.find("link_type").map(|link| link.contains("auto")));
    port.set(
        "media_type",
        m.find("_media").map(|media| if media.contains("nknown") { "unknown" } else { media }),
    );
}

fn outside_schema() -> &'static [Template] {
    templates![
        "Keepalive <not set|not supported|set ({:int} sec), retries {:int}>",
        "Unknown<,| duplex,> {...}",
        "Fec is {...}",
        "Media-type configured as {...}",
        "Internet address will be negotiated using {...}",
        "Secondary address {:prefix}",
        "Received {:int} broadcasts<, {...}|({...}| ({:int} <IP >multicast)|>",
        "ARP type: {}, ARP Timeout {...}",
        "Last input {...}, output {...}",
        "Input queue: {} (size/max/drops</flushes>){*}",
        "Total output drops: {:int}",
        "Output queue<:| {},> {...}",
        "Output queue (queue priority: {}):",
        "high: {}, medium: {}, normal: {}, low: {}",
        "<Reserved >Conversations {...}",
        "Available Bandwidth {:int} kilobits/sec",
        "<L2 Switched|L3 in Switched|L3 out Switched>: ucast: {...}",
        "Clock mode is {}",
        "Transport mode {...}",
        "Tunnel <linestate evaluation {...}|Subblocks:|TOS{...}|is transmit only|is receive only>",
        "src-track:",
        "{} source tracking subblock associated with {}",
        "Set of tunnels with source {...}",
        "Key {}, sequencing {}",
        "Checksumming of packets {...}",
        "Fast tunneling {:flag}",
        "Path MTU Discovery, {...}",
        "No. of passive members in this channel: {:int}",
        "<Open|Listen|Closed|Stopped>: {...}",
        "LCP {}, multilink {...}",
        "CRC checking {:flag}",
        "Restart-Delay is {:int} secs",
        "Timeslot(s) Used:{...}",
        "DCD={} DSR={} DTR={} RTS={} CTS={}",
        "Interface is bound to {...}",
        "Bound to{...}",
        "<Base {}|PPPoATM|PPPoE|PPPoVPDN|MLP Bundle> vaccess{*}",
        "Protocol {}, tunnel id {...}",
        "Last clearing of \"<show interface>\" counters {...}",
        "Members in this channel:",
        "LMI {...}",
        "FR SVC {...}",
        "Broadcast queue {...}",
    ]
}
