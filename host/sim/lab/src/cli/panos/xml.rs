//! The running configuration as `set cli op-command-xml-output on` has it shown.
//!
//! The wrapping and the named entries follow public output. Paths are those of the `set` form, without
//! the `devices` and `vsys` levels, and a list of one member is shown as a plain value.

use crate::config::Config;

/// Their children have names of the user's choosing.
const LISTS: [&str; 8] =
    ["address", "ethernet", "gateway", "ip", "rules", "users", "virtual-router", "zone"];

pub fn response(version: &str, config: &Config) -> String {
    let body = elements("  ", "", &config.children);
    format!(
        "<response status=\"success\"><result><config version=\"{version}\" urldb=\"paloaltonetworks\">\n{body}</config></result></response>\n"
    )
}

fn elements(margin: &str, parent: &str, nodes: &[Config]) -> String {
    let escape = |text: &str| {
        text.trim_matches('"').replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
    };
    let print = |node: &Config| {
        let (name, attribute, value) = match node.line.split_once(' ') {
            _ if LISTS.contains(&parent) => {
                ("entry", format!(" name=\"{}\"", escape(&node.line)), String::new())
            }
            Some((name, value)) => (name, String::new(), escape(value)),
            None => (node.line.as_str(), String::new(), String::new()),
        };
        let inner = match elements(&format!("{margin}  "), name, &node.children) {
            none if none.is_empty() => none,
            lines => format!("\n{lines}{margin}"),
        };
        format!("{margin}<{name}{attribute}>{value}{inner}</{name}>\n")
    };
    nodes.iter().map(print).collect()
}
