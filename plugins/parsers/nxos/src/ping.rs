//! `ping`

use netsluice_parse::{Declined, Input, Parsed, Value, scan};

const DEFAULT_COUNT: &str = "5";

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let mut ping = tree.nowhere();
    for line in input.lines() {
        scan!(match line as m {
            "PING {address} ({ip})< from {source}>: {data_bytes:int} data bytes"
                if ping.is_nowhere() =>
            {
                ping = tree.at("ping").with(&m);
                ping.set("repeat", Value::Number(input.argument("count").unwrap_or(DEFAULT_COUNT)));
            }
            "{:int} bytes from {...}" | "Request {:int} timed out" | "ping: sendto {...}" =>
                ping.list("result_per_line").push(line.text),
            "{send:int} packets transmitted, {received:int} packets received, {_loss:float}% packet loss" =>
            {
                let success = 100.0 - m.get("_loss").parse::<f64>().map_err(|_| line.unknown())?;
                ping.at("statistics")
                    .with(&m)
                    .set("success_rate_percent", Value::Number(&success.to_string()));
            }
            "round-trip min/avg/max = {min_ms:float}/{avg_ms:float}/{max_ms:float} ms" =>
                ping.path("statistics.round_trip").fill(&m),
            "--- {} ping statistics ---" => {}
        });
    }
    if !ping.has("statistics") {
        return Err(Declined::Lacks("the statistics"));
    }
    tree.finish()
}
