//! `show version`

use netsluice_parse::text::is_plain;
use netsluice_parse::{Input, Parsed, Template, scan, templates};

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let (mut platform, mut in_packages) = (tree.nowhere(), false);
    for line in input.lines() {
        scan!(match line as m {
            "Cisco {name:alnum} Operating System ({os}) Software" =>
                platform = tree.at("platform").with(&m),
            "BIOS: version {bios_version}" | "BIOS compile time: {bios_compile_time}"
                if line.text.rsplit(' ').next().is_some_and(is_dotted_number) =>
                platform.at("software").fill(&m),
            "<Host >NXOS: version {_version}{*}" =>
                platform.at("software").set_default("system_version", m.get("_version")),
            "kickstart: version {kickstart_version...}"
            | "system: version {system_version...}"
            | "kickstart image file is: {kickstart_image_file}"
            | "kickstart compile time: {kickstart_compile_time...}"
            | "<system|NXOS> image file is: {system_image_file}"
            | "<system|NXOS> compile time: {system_compile_time...}" =>
                platform.at("software").fill(&m),
            // The schema spells a missing slot count or supervisor as "None".
            "cisco {model...} <({slots:digits} Slot) |{slots=None}><C|c>hassis< (\"{rp...}\")|{rp=None}>" =>
                platform.at("hardware").with(&m).set("chassis", m.get("model")),
            "<{cpu...} |{cpu=}>with {memory...} of memory."
            | "Processor Board ID {processor_board_id}"
            | "Device name: {device_name}"
            | "bootflash: {bootflash...}"
            | "slot0: {slot0...} (expansion flash)" => platform.at("hardware").fill(&m),
            "Kernel uptime is {days:int} day(s), {hours:int} hour(s), {minutes:int} minute(s), {seconds:int} second(s)" =>
                platform.at("kernel_uptime").fill(&m),
            "Reason: {reason...}" if is_plain(m.get("reason"), "-") && !line.text.contains('_') =>
                platform.fill(&m),
            "System version: {system_version}" if is_dotted_number(m.get("system_version")) =>
                platform.fill(&m),
            "Active Package(s)<:>" => in_packages = true,
            "{}" if in_packages && is_plain(line.text, ".-") => {}
            _ => line.expect(outside_schema())?,
        });
    }
    tree.finish()
}

/// The schema keeps some versions only when they hold no letters.
fn is_dotted_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit() || b"./()".contains(&byte))
}

fn outside_schema() -> &'static [Template] {
    templates![
        "<Software|Hardware|plugin>",
        "<TAC support|Documents|NXOS boot mode|Service|Reason|System version|BIOS compile time>:{*}",
        "<BIOS|PE|loader|power-seq|uC|SFP uC|QSFP uC|Power Sequencer Firmware|Microcontroller Firmware|QSFP Microcontroller Firmware|CXP Microcontroller Firmware|Fabric Power Sequencer Firmware>:{*}",
        "Module <{:int}: {...}|not detected>",
        "usb{:int}: {:int} kB{*}",
        "CMP <(Module {:int}) {...}|Software|<BIOS|Image> <version|compile time>: {...}>",
        "cisco {...} (<\"{...}\"|{...} Series>)",
        "Last reset{*}",
        "Core Plugin{*}",
        "Copyright (<c|C>) {...}",
        "All rights reserved.",
        // The end of the address above, on 80 columns.
        "s_home.html",
        "http://<www.><opensource|gnu>.org/{...}",
        "<The copyrights to certain|owned by other third|other third parties and|licenses, such as|license. Certain components|otherwise stated, there|limited to warranties> {...}",
        "<Certain components of|Some parts of this software|License. A copy of|A copy of each|such license is> {...}",
        "<the GNU|GNU|Lesser> General Public License {...}",
        "<Nexus 9000v|NX-OSv9K|NX-OSv> is a demo version of the Nexus Operating System",
        "<Nexus 9000v|NX-OSv9K|NX-OSv> is strictly limited {...}",
    ]
}
