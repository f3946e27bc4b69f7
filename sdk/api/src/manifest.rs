//! What a component says about itself, readable without compiling it.
//!
//! The manifest is a run of JSON objects, one [`Entry`] each, in custom sections named [`SECTION`].

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub const SECTION: &str = "netsluice-manifest";

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Entry {
    Plugin(Plugin),
    Tool(Box<Tool>),
    Driver(Driver),
    Parser(Parser),
    Script(Script),
    Rule(Rule),
    /// It runs the filters of drivers' facts.
    Mapper,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Plugin {
    pub name: String,
    pub version: String,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// A flat JSON Schema for the arguments.
    pub schema: Map<String, Value>,
    pub effect: Effect,
    /// The group that `--toolsets` selects it by; the plugin's name if absent.
    pub toolset: Option<String>,
    /// It is in the `agent` toolset too, whose tools do not overlap.
    #[serde(default)]
    pub agent: bool,
    /// When to turn to it, for the server's instructions. Only a bundled tool's is used.
    pub advice: Option<String>,
    #[serde(default)]
    pub grants: Vec<Grant>,
    /// The tools that it may call.
    #[serde(default)]
    pub calls: Vec<String>,
    /// The argument that names the device, for the audit record and failures.
    pub device_argument: Option<String>,
    /// What must exist for the tool to be listed: `testbed`, or an environment variable's name.
    #[serde(default)]
    pub needs: Vec<String>,
    /// Keys that every failure of this tool carries, unless it supplies its own.
    #[serde(default)]
    pub failure_keys: Map<String, Value>,
    /// For `netsluice test`: each file extension that it runs, and the argument that takes the text.
    #[serde(default)]
    pub runs: std::collections::BTreeMap<String, String>,
    /// Agents may pass a jq filter as `select`, which the host applies to the result.
    #[serde(default)]
    pub select: bool,
    /// This is not an agent's tool but the one that carries out `select`, given `filter` and `input`.
    #[serde(default)]
    pub selector: bool,
    /// This is not an agent's tool but the one that judges what a change does to the network.
    #[serde(default)]
    pub guard: bool,
    pub memory_mib: Option<u32>,
    /// Time spent computing; waiting for a device does not count.
    pub cpu_sec: Option<u32>,
}

impl Tool {
    /// Whether only the host calls it.
    pub fn serves_host(&self) -> bool {
        self.selector || self.guard
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// Changes nothing.
    Read,
    /// Changes the server's own state, such as its sessions, but no device.
    Local,
    /// May change a device.
    Destructive,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Driver {
    /// The testbed `os` values that it serves.
    pub os: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Parser {
    /// The name that results and `--engine` use.
    pub engine: String,
    /// Lower goes first. The device's own JSON has [`Parser::NATIVE_RANK`].
    pub rank: u32,
    /// The platforms that it is asked about; all if empty.
    #[serde(default)]
    pub os: Vec<String>,
    /// Read-only folders, by the names that the host knows them under.
    #[serde(default)]
    pub mounts: Vec<String>,
    /// An instance may be kept between parses, for engines that are slow to start.
    #[serde(default)]
    pub keep_warm: bool,
    pub memory_mib: Option<u32>,
    pub cpu_sec: Option<u32>,
}

impl Parser {
    /// An engine of this rank or below accounts for every line, or declines.
    pub const STRICT_RANK: u32 = 10;
    /// A drop-in is asked after the bundled engines that follow Genie's schemas.
    pub const FIRST_DROP_IN_RANK: u32 = 25;
    pub const NATIVE_RANK: u32 = 30;
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    /// What it runs; empty for a component that is itself the test.
    #[serde(default)]
    pub languages: Vec<String>,
    /// These three are as for a [`Tool`], and apply to a component that is itself the test.
    pub description: Option<String>,
    #[serde(default)]
    pub grants: Vec<Grant>,
    #[serde(default)]
    pub calls: Vec<String>,
    #[serde(default)]
    pub mounts: Vec<String>,
    pub memory_mib: Option<u32>,
    pub cpu_sec: Option<u32>,
}

/// A check that `diagnose_network` makes.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// The `kind` of its findings.
    pub name: String,
    pub severity: Severity,
    /// It reports an effect and not a cause, so its findings come after those of other rules.
    #[serde(default)]
    pub symptom: bool,
    /// One SELECT, with a row for each finding. docs/diagnosis.md lists its columns.
    pub sql: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Major,
    Minor,
}

/// A right that a tool asks for. Policy still judges each operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    /// List the testbed.
    Inventory,
    /// Run show commands.
    Show,
    /// Run ping and traceroute.
    Probe,
    /// Run read-only commands on a host's shell.
    Shell,
    /// Read the model of the network, with the commands that drivers name for it.
    Facts,
    /// Run commands that cannot be undone, such as `clear counters`.
    Action,
    /// Plan a change, without applying it.
    Plan,
    /// Change a configuration over the command line, and roll it back.
    Configure,
    /// Open and close NETCONF sessions to addresses that the agent names.
    NetconfConnect,
    NetconfRead,
    NetconfWrite,
    HttpRead,
    HttpWrite,
    /// Run test scripts, which inherit the tool's other grants.
    Scripts,
    History,
    Results,
    Storage,
    /// A writable folder of the plugin's own, at `/data`.
    Folder,
}

impl Grant {
    /// Whether it can change a device.
    pub fn writes(self) -> bool {
        matches!(self, Self::Action | Self::Configure | Self::NetconfWrite | Self::HttpWrite)
    }

    /// Whether it can keep a call waiting on a device or a script.
    pub fn is_slow(self) -> bool {
        !matches!(
            self,
            Self::Inventory | Self::History | Self::Results | Self::Storage | Self::Folder
        )
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
