//! `show version`

use netsluice_parse::text::is_plain;
use netsluice_parse::{Declined, Input, Line, Match, Node, Parsed, Result, Value, scan, templates};

/// Labels of the `Label : value` lines that describe a member of a stack. Their case varies.
const SWITCH_FIELDS: &[(&str, &str)] = &[
    ("Switch uptime", "uptime"),
    ("Base Ethernet MAC Address", "mac_address"),
    ("Motherboard Assembly Number", "mb_assembly_num"),
    ("Motherboard Serial Number", "mb_sn"),
    ("Motherboard Revision Number", "mb_rev_num"),
    ("Model Revision Number", "model_rev_num"),
    ("Model Number", "model_num"),
    ("System Serial Number", "system_sn"),
    ("Power Supply Part Number", "power_supply_part_nr"),
    ("Power Supply Serial Number", "power_supply_sn"),
    ("Daughterboard Assembly Number", "db_assembly_num"),
    ("Daughterboard Serial Number", "db_sn"),
    ("Daughterboard Revision Number", "db_rev_num"),
    ("Top Assembly Part Number", "top_assembly_part_num"),
    ("Top Assembly Revision Number", "top_assembly_rev_num"),
    ("Version ID", "version_id"),
    ("CLEI Code Number", "clei_code_num"),
    ("Hardware Board Revision Number", "hb_rev_num"),
    ("System FPGA version", "system_fpga_version"),
];

/// How each line of the licence and export notices opens.
const LEGAL_NOTICES: &[&str] = &[
    "All rights reserved.",
    "licensed under the GNU",
    "software code licensed under",
    "with ABSOLUTELY NO WARRANTY",
    "GPL code under the terms",
    "(http://www.gnu.org/",
    "documentation or \"License Notice\"",
    "or the applicable URL",
    "This product contains cryptographic",
    "States and local country laws",
    "use. Delivery of Cisco",
    "third-party authority to import",
    "Importers, exporters, distributors",
    "compliance with U.S. and local",
    "agree to comply with applicable",
    "to comply with U.S. and local",
    "A summary of U.S. laws",
    "http://www.cisco.com/wwl/export/",
    "If you require further assistance",
    "export@cisco.com",
];

const PACKAGE_FIELDS: [&str; 3] = ["license_level", "license_type", "next_reload_license_level"];

struct Version<'t, 'a> {
    version: Node<'t>,
    /// The member being described. The active one comes first, before its number is known.
    switch: Node<'t>,
    active_switch: Node<'t>,
    stack: Vec<Match<'a>>,
    control_uptime: Option<&'a str>,
    licence_table: LicenceTable<'t>,
    /// Level, type and next level of the latest licence package.
    last_package: [Option<&'a str>; 3],
}

#[derive(Clone, Copy)]
enum LicenceTable<'t> {
    None,
    Suites(Node<'t>),
    Packages,
}

pub fn parse(input: &Input) -> Parsed {
    let tree = input.tree();
    let switch = tree.root().draft();
    let mut version = Version {
        version: tree.at("version"),
        switch,
        active_switch: switch,
        stack: Vec::new(),
        control_uptime: None,
        licence_table: LicenceTable::None,
        last_package: [None; 3],
    };
    for line in input.lines().filter(|line| !is_boilerplate(line)) {
        version.software(&line)?;
    }
    version.finish()?;
    tree.finish()
}

impl<'a> Version<'_, 'a> {
    fn software(&mut self, line: &Line<'a>) -> Result {
        let version = self.version;
        scan!(match line as m {
            "Cisco {...} Software, Version {xe_version...}"
            | "Compiled {compiled_date...} by {compiled_by:alnum}"
            | "Image text-base: {image.text_base}, data-base: {image.data_base}"
            | "BOOTLDR: {bootldr...}"
            | "System restarted at {system_restarted_at...}"
            | "System image file is \"{system_image...}\"{*}"
            | "Last <reload reason:|reset from> {last_reload_reason...}"
            | "Last reload type: {last_reload_type...}"
            | "Running {} software{running_default_software=true}"
            | "Router operating mode: {router_operating_mode...}"
            | "Installation mode is {installation_mode...}"
            | "Configuration register is {curr_config_register:alnum}< (will be {next_config_register} at next reload)>" =>
                version.fill(&m),
            "Cisco IOS Software, {os} Software, {platform...} Software ({image_id}), <Experimental >Version {version} {...}"
            | "{os:IOS} ({}) {platform...} Software ({image_id}), <Experimental >Version {version}, {*}RELEASE SOFTWARE {...}"
            | "Cisco {os:IOS} Software<< >[<{location:alnum}>]>, {platform...} Software ({image_id}), <Experimental >Version <{version},|{version}>< {label...}>" =>
            {
                version.with(&m).set(
                    "version_short",
                    short_version(m.get("version")).ok_or_else(|| line.unknown())?,
                );
                version.set("build_label", build_label(m.get("label")));
            }
            "Cisco {os:IOS-XE} <S|s>oftware, Copyright {...}" => version.fill(&m),
            "Copyright (c) {_years} <by |><C|c>isco Systems{*}" => {
                version.set_default("image_type", "developer image");
                version.set_default(
                    "copyright_years",
                    m.find("_years").filter(|years| years.contains('-')),
                );
            }
            "Technical Support: http://www.cisco.com/techsupport" =>
                version.set_default("image_type", "production image"),
            "ROM:" => version.set("rom", Value::Null),
            "ROM: {rom...}<BOOTLDR: {bootldr...}>" => {
                version
                    .with(&m)
                    .set_default("os", m.get("rom").strip_prefix("Bootstrap program is "));
            }
            "{hostname...} uptime is {uptime...}" => version.fill(&m),
            "Uptime for this control processor is {uptime_this_cp...}" => {
                self.control_uptime = m.find("uptime_this_cp");
                version.fill(&m);
            }
            "System returned to ROM by {_cause...}< (SP by {sp_by...})>" =>
                returned_to_rom(version, &m),
            _ => self.hardware(line)?,
        });
        Ok(())
    }

    fn hardware(&mut self, line: &Line<'a>) -> Result {
        let version = self.version;
        scan!(match line as m {
            "<Cisco|cisco|Allen-Bradley> {chassis} ({processor_type*}) {*}with {main_mem:digits}K{*}" =>
            {
                version.with(&m).set("rtr_type", router_type(m.get("chassis")));
            }
            "Processor board ID {chassis_sn:alnum}{*}"
            | "{processor.cpu_type} CPU at {processor.speed}, {processor.core} core, {processor.l2_cache} L2 <C|c>ache"
            | "{processor.cpu_type} CPU at {processor.speed}, Supervisor {processor.supervisor}"
            | "Jawa Revision {jawa_revision}, Snowtrooper Revision {snowtrooper_revision}"
            | "{interfaces.virtual_ethernet:int} Virtual Ethernet/IEEE 802.3 interface(s)"
            | "{interfaces.gigabit_ethernet:int} Gigabit Ethernet/IEEE 802.3 interface(s)"
            | "{interfaces.fastethernet:int} FastEthernet/IEEE 802.3 interface(s)" =>
                version.fill(&m),
            "{_first} Revision {_a:int}, {_second} Revision {_b:int}" => {
                version.at("revision").set(m.get("_first"), m.value("_a"));
                version.at("revision").set(m.get("_second"), m.value("_b"));
            }
            "{_count:digits} {_kind...} <interfaces|interface|line|ports|port>" =>
                version.at("number_of_intfs").set(m.get("_kind"), m.get("_count")),
            "{_size:digits}K bytes of {_kind...} <M|m>emory.{*}" =>
                version.at("mem_size").set(m.get("_kind"), m.get("_size")),
            "{disk_size:digits}K bytes of{*} at {_disk...}" => {
                let kind =
                    line.text.split_once(" of ").and_then(|(_, rest)| rest.rsplit_once(" at "));
                version
                    .at("disks")
                    .at(m.get("_disk"))
                    .with(&m)
                    .set("type_of_disk", kind.map(|(kind, _)| kind));
            }
            "{processor_board_flash} bytes {...}" => version.fill(&m),
            "Switch 0{_number:digits}" =>
                self.switch = version.at("switch_num").at(m.get("_number")),
            "<{_active:*}< >>{_number:digits} {ports:digits} {model} {sw_ver} {sw_image}< {mode}>" =>
                self.stack.push(m),
            "{_label...} :< {_value...}>" if switch_field(m.get("_label")).is_some() =>
                self.switch.set(switch_field(m.get("_label")).unwrap_or_default(), m.find("_value")),
            _ => self.licences(line)?,
        });
        Ok(())
    }

    fn licences(&mut self, line: &Line<'a>) -> Result {
        let version = self.version;
        scan!(match line as m {
            "License Level: {license_level} Type: {license_type...}"
            | "License Level: {license_level...}"
            | "License Type: {license_type...}"
            | "AIR License Level: {air_license_level...}"
            | "Next <reload|reboot> license Level: {next_reload_license_level...}"
            | "Next <reload|reboot> AIR license Level: {next_reload_air_license_level...}" =>
                version.fill(&m),
            "License UDI:" => _ = version.at("license_udi"),
            "{_number} {pid} {sn:alnum}"
                if version.has("license_udi") && m.get("_number").starts_with(['*', '0']) =>
                version.path("license_udi.device_num").at(m.get("_number")).fill(&m),
            "Suite License Information for Module:'{_module}'" =>
                self.licence_table = LicenceTable::Suites(version.at("module").at(m.get("_module"))),
            "Technology Technology-package Technology-package" =>
                self.licence_table = LicenceTable::Packages,
            "Current  Type  Next reboot" => _ = version.at("license_package"),
            _ => self.licence_row(line)?,
        });
        Ok(())
    }

    fn licence_row(&mut self, line: &Line<'a>) -> Result {
        if is_outside_schema(line) || line.is_noise() {
            return Ok(());
        }
        let in_packages = self.version.has("license_package");
        scan!(match line as m {
            "{_name}<  {_level:alnum}  {:alnum}< {:alnum}>  {_next:alnum}>"
                if is_plain(line.text, "-") =>
            {
                let kind =
                    line.text.split("  ").map(str::trim).filter(|column| !column.is_empty()).nth(2);
                match self.licence_table {
                    LicenceTable::None => return Err(line.unknown()),
                    LicenceTable::Packages => {
                        self.package(m.get("_name"), [m.find("_level"), kind, m.find("_next")])
                    }
                    LicenceTable::Suites(suites) => {
                        let suite = suites.at(m.get("_name"));
                        suite.set("suite_current", m.find("_level"));
                        suite.set("type", kind);
                        suite.set("suite_next_reboot", m.find("_next"));
                    }
                }
            }
            "{_name}  {_type...}  {_next}" if in_packages && !m.get("_type").contains("  ") =>
                self.package(m.get("_name"), [m.find("_name"), m.find("_type"), m.find("_next")]),
        });
        Ok(())
    }

    fn package(&mut self, name: &str, values: [Option<&'a str>; 3]) {
        let package = self.version.at("license_package").at(name);
        PACKAGE_FIELDS.into_iter().zip(values).for_each(|(key, value)| package.set(key, value));
        self.last_package = values;
    }

    fn finish(&self) -> Result {
        let version = self.version;
        for row in &self.stack {
            let switch = version.at("switch_num").at(row.get("_number")).with(row);
            switch.set("active", row.has("_active"));
            if row.has("_active") {
                switch.set("uptime", self.control_uptime);
                switch.copy_from(self.active_switch);
            }
        }
        if self.stack.is_empty() && !self.active_switch.is_empty() {
            let switches = version.at("switch_num");
            let first_free =
                (1..).find(|number: &usize| !switches.has(&number.to_string())).unwrap_or(1);
            switches.nth(first_free).copy_from(self.active_switch);
        }
        if version.has("license_package") && version.at("license_package").len() == 1 {
            PACKAGE_FIELDS
                .into_iter()
                .zip(self.last_package)
                .for_each(|(key, value)| version.set_default(key, value));
        }
        if version.has("version") { Ok(()) } else { Err(Declined::Lacks("a software version")) }
    }
}

fn switch_field(label: &str) -> Option<&'static str> {
    SWITCH_FIELDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(label)).map(|(_, key)| *key)
}

/// `15.2` of `15.2(4)E10`.
fn short_version(version: &str) -> Option<&str> {
    let (major, rest) = version.split_once('.')?;
    Some(&version[..major.len() + 1 + rest.bytes().take_while(u8::is_ascii_digit).count()])
}

/// `BLD_NAME_1` of `[branch-BLD_NAME_1:/path 101]`.
fn build_label(label: &str) -> Option<&str> {
    let from =
        &label[label.find("BLD_").filter(|_| label.starts_with('[') && label.ends_with(']'))?..];
    from.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
}

fn router_type(chassis: &str) -> &str {
    let families = [
        ("C3850", "Edison"),
        ("C3650", "Edison"),
        ("ASR1", "ASR1K"),
        ("CSR1000V", "CSR1000V"),
        ("C11", "ISR"),
    ];
    families
        .into_iter()
        .find(|(mark, _)| chassis.contains(mark))
        .map_or(chassis, |(_, family)| family)
}

/// The schema holds the cause only where it and its time are plain words.
fn returned_to_rom(version: Node, m: &Match) {
    let cause = m.get("_cause");
    let (by, at) = match cause.rsplit_once(" at ") {
        Some((by, at)) if cause.contains(':') => (by, Some(at)),
        _ => (cause, None),
    };
    if is_plain(by, "-") && at.is_none_or(|at| is_plain(at, ":")) {
        version.with(m).set("returned_to_rom_by", by);
        version.set("returned_to_rom_at", at);
    }
}

fn is_boilerplate(line: &Line) -> bool {
    line.is_rule()
        || LEGAL_NOTICES.iter().any(|opening| line.text.starts_with(opening))
        || line.text == "software."
}

fn is_outside_schema(line: &Line) -> bool {
    line.fits(templates![
        "Cisco Internetwork Operating System Software",
        "IOS XE Version: {}",
        "Compiled {...}",
        "System restarted by {...}",
        "Time since {} switched to active is {...}",
        "System returned to ROM{*}",
        "Running {...} Image",
        "The password-recovery mechanism is {}",
        "DRAM configuration is {...}",
        "{:int} {...} <interface(s)|interface.|interfaces.|line(s)|lines|lines.|port(s)|Module|Modules|Module(s)|Radio|Radios>",
        "{:int} {...} <controller|controllers>{*}",
        "{:int} {...} <engine|Engine|module|DSP|DSPs>{*}",
        "{} <CPU|cpu> at {...}",
        "{} Revision {}, {} Revision {...}",
        "<M860|MPC860|MPC8300> processor: part number {...}",
        "<Bridging|SuperLAT|TN3270 Emulation|X.25|Basic Rate ISDN|Primary Rate ISDN|G.703/E1> software{*}",
        "<Base ethernet MAC Address|Model <number|revision number>|System serial number|CLEI Code Number|Version ID>: {...}",
        "<Motherboard|Power supply|Daughterboard|Top Assembly> {} <n|N>umber: {...}",
        "<CIP Serial Number|System Part Number|Top Assembly Serial Number|Backplane FPGA version|SKU Brand Name|SFP Module {...}|Last reload reason|Switch Revision Number>< >:{*}",
        "Switch Ports Model SW Version SW Image< Mode>",
        "License <Info:|Information for {}|Mode: {...}|Level:|Type:>",
        "<Addon License {}:|Next reload <addon >license Level:>{*}",
        "Device# PID SN",
        "Technology Package License Information{*}",
        "Technology-package Technology-package",
        "Suite Suite Current Type Suite Next reboot",
        "Current Type Next reboot",
        "Smart Licensing Status: {...}",
        "The current <crypto >throughput level is {...}",
        "Active SMU Information:",
        "State (St): {...}",
        "Type Defect_ID Version St Filename",
        "SMU {} {} {} {}",
        "{:int} slot {} midplane, Version {}",
        "PCI bus {...}",
        "Current configuration on bus {...}",
        "This configuration is within the PCI bus capacity and is supported.",
        "Please refer to the following document {...}",
        "<Hardware Configuration Guidelines|for c7200 bandwidth points>{*}",
        "Next reload AIR License Level: {...}",
        "<Controller-managed|Autonomous>",
        "<Primary|Backup> <bootloader|ROMMON|Golden> {...}",
        "<FPGA|CPLD|Firmware|Boot ROM|Bootloader> <v|V>ersion{...}",
        "Installed image archive",
        "<Next reload >Cisco Wireless {...}",
    ])
}
