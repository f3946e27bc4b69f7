//! `ping`

use netsluice_parse::{Declined, Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let mut ping = tree.nowhere();
    for line in input.lines() {
        scan!(match line as m {
            "PING {address} ({source}): {data-bytes:int} data bytes"
            | "PING6({data-bytes:int}={} bytes) {source} --\\> {address}"
                if ping.is_nowhere() =>
                ping = tree.at("ping").with(&m),
            "{bytes:int} bytes from {from}<:|,> icmp_seq={icmp-seq:int} <ttl={ttl:int}|hlim={hlim:int}> time={time} ms"
            | "{bytes:int} bytes from {from}: {message...}<(MTU {mtu:int})|mtu = {mtu:int}>" =>
                ping.list("result").push_object().fill(&m),
            "{send:int} packets transmitted, {received:int} packets received, {loss-rate:int}% packet loss" =>
                ping.at("statistics").fill(&m),
            "round-trip min/avg/max/std<->dev = {min:decimal}/{avg:decimal}/{max:decimal}/{stddev:decimal} ms" =>
                ping.path("statistics.round-trip").fill(&m),
            // An error reply is followed by the header of the packet that caused it.
            "--- {} ping<6> statistics ---"
            | "ping: sendto: {...}"
            | "{:int} bytes from {}: {...}"
            | "Vr <HL TOS|TC Flow> {...}"
            | "4 5 {...} {:ipv4} {:ipv4}" => {}
            "{}" if line.text.bytes().all(|mark| matches!(mark, b'!' | b'.')) => {}
        });
    }
    if !ping.has("statistics") {
        return Err(Declined::Lacks("the statistics"));
    }
    tree.finish()
}
