//! `show version`

use netsluice_parse::text::is_plain;
use netsluice_parse::{Declined, Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let root = tree.root();
    for line in input.lines() {
        scan!(match line as m {
            "Cisco IOS XR Software{operating_system=IOSXR}, Version <{software_version}[Default]|{software_version}>< LNT>"
            | "{...} uptime is {uptime...}"
            | "System image file is \"{image}\""
            | "cisco {device_family...} () processor"
            | "Built By : {built_by}"
            | "Built On : {built_on...}"
            | "Built Host : {built_host}" => root.fill(&m),
            "cisco {device_family...} ({processor...}) processor with {processor_memory_bytes} bytes of memory."
                if is_plain(m.get("processor"), "") =>
                root.with(&m).set("main_mem", line.text),
            "cisco {chassis_detail...} ({processor...}) processor with {processor_memory_bytes} of memory" =>
                root.with(&m).set("main_mem", line.text),
            "Configuration register on node {_node} is {config_register}" => {
                root.with(&m).set(
                    "rp_config_register",
                    m.get("_node").contains("CPU0").then(|| m.get("config_register")),
                );
            }
            "{*}Chassis{*}" => root.set_default("chassis_detail", line.text),
            "Copyright (c) {...}"
            | "Build Information:"
            | "<ROM|Build Host|Workspace|Version|Location|Label>< >:{*}"
            | "{...} processor at {...}"
            | "cisco {...} ({...})"
            | "cisco {...} processor with {} <bytes >of memory<.>"
            | "<cisco >XRd {...}"
            | "Cisco {:digits}{...}"
            | "{:int} {...}"
            | "{:int}<k|K|M> bytes of {...}"
            | "<Boot device|Package active> on node {...}"
            | "{}, V {}, Cisco Systems, at {}"
            | "Built on {...}"
            | "By {} in {} for pie" => {}
        });
    }
    if !root.has("software_version") {
        return Err(Declined::Lacks("a software version"));
    }
    tree.finish()
}
