//! `show version`

use netsluice_parse::{Declined, Input, Parsed, scan};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let software = tree.at("software-information");
    let packages = software.list("package-information");
    for line in input.lines().filter(|line| !line.is_rule()) {
        scan!(match line as m {
            "Hostname: {host-name}" | "Junos: {junos-version}" => software.fill(&m),
            "Model: {product-model}" =>
                software.with(&m).set("product-name", m.get("product-model")),
            "JUNOS {comment...}" => {
                let title = m.get("comment").split('[').next().unwrap_or_default();
                let words: Vec<_> =
                    title.split_ascii_whitespace().filter(|&word| word != "JUNOS").collect();
                packages.push_object().with(&m).set("name", words.join("-").to_lowercase());
            }
            "<fpc{:int}|node{:int}|re{:int}|localre>:"
            | "<Family|Serial Number|QFabric System ID|Yocto|Linux Kernel>: {}"
            | "cRPD package version : {...}"
            | "{...} [{}]"
            | "Junos for Automation Enhancement" => {}
        });
    }
    if !software.has("junos-version") {
        return Err(Declined::Lacks("a software version"));
    }
    tree.finish()
}
