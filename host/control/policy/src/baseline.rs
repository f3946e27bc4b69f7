//! The deny lists that hold under every driver. `baseline.toml` explains each list.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use ipnet::IpNet;
use netsluice_platform::Style;
use netsluice_platform::words::Form;
use serde::Deserialize;

use crate::pattern::Glob;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Baseline {
    pub whole_words: Vec<String>,
    pub reserved_networks: Vec<IpNet>,
    pub exec: Exec,
    pub hazards: Hazards,
    pub pipes: Pipes,
    pub probes: Probes,
    pub shell: Shell,
    pub steps: Steps,
    pub config: Config,
    pub secrets: Secrets,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Secrets {
    pub exceptions: Vec<String>,
    pub client_sections: Vec<String>,
    pub client_nodes: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Exec {
    pub escapes: Vec<Glob>,
    pub actions: Vec<Glob>,
    pub write_words: Vec<String>,
    pub file_commands: Vec<Glob>,
    pub file_words: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Hazards {
    pub changing: Vec<String>,
    pub endless: Vec<String>,
    pub diagnostics: Vec<Form>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pipes {
    pub denied: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Probes {
    pub floods: Vec<String>,
    pub limits: BTreeMap<String, [f64; 2]>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Shell {
    pub denied_programs: Vec<String>,
    pub secret_files: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Steps {
    pub never: Vec<Glob>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    pub switches: Vec<String>,
    pub wrappers: Vec<String>,
    never: Vec<Glob>,
    never_set: Vec<Glob>,
    never_keyword: Vec<Glob>,
    guarded: Vec<Glob>,
    guarded_set: Vec<Glob>,
    guarded_keyword: Vec<Glob>,
}

impl Config {
    pub fn never(&self, style: Style) -> &[Glob] {
        match style {
            Style::Indented => &self.never,
            Style::Set => &self.never_set,
            Style::Keyword => &self.never_keyword,
        }
    }

    pub fn guarded(&self, style: Style) -> &[Glob] {
        match style {
            Style::Indented => &self.guarded,
            Style::Set => &self.guarded_set,
            Style::Keyword => &self.guarded_keyword,
        }
    }
}

pub(crate) fn baseline() -> &'static Baseline {
    static BASELINE: LazyLock<Baseline> = LazyLock::new(|| {
        toml::from_str(include_str!("baseline.toml")).expect("the built-in baseline is valid")
    });
    &BASELINE
}
