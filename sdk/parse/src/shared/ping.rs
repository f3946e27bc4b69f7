//! `ping` on IOS, IOS XE and IOS XR.

use crate::{Declined, Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let mut ping = tree.nowhere();
    for line in input.lines() {
        scan!(match line as m {
            "Sending {repeat:int}, {data_bytes:int}-byte ICMP Echos to {address...}<,> timeout is {timeout_secs:int} seconds:"
                if ping.is_nowhere() =>
                ping = tree.at("ping").with(&m),
            "Packet sent with a source address of {source}" => ping.fill(&m),
            "Success rate is {success_rate_percent:int} percent ({received:int}/{send:int})<, round-trip min/avg/max< >=< >{round_trip.min_ms:int}/{round_trip.avg_ms:int}/{round_trip.max_ms:int} ms>" =>
                ping.at("statistics").fill(&m),
            "Type escape sequence to abort."
            | "Packet sent with the DF bit set"
            | "Output Interface: {}"
            | "Packet has data pattern {}"
            | "Reply data will be validated"
            | "Translating {...}" => {}
            "{_marks}" if line.text.bytes().all(|mark| b"!.UQMB?&ANHPRTCIX@".contains(&mark)) =>
                ping.list("result_per_line").push(line.text),
        });
    }
    if !ping.has("statistics") {
        return Err(Declined::Lacks("the success rate"));
    }
    tree.finish()
}
