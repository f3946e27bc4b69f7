//! The types of `plugins/drivers/base/vocabulary.toml`, which explains each list.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::Style;
use crate::load::{VOCABULARY, base_file};
use crate::words::Form;

pub fn vocabulary() -> &'static Vocabulary {
    static WORDS: LazyLock<Vocabulary> = LazyLock::new(|| {
        toml::from_str(base_file(VOCABULARY).unwrap_or_default())
            .expect("the bundled vocabulary is valid")
    });
    &WORDS
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vocabulary {
    pub reads: Reads,
    pub pipes: Pipes,
    pub entries: Entries,
    pub probes: Probes,
    pub steps: KnownSteps,
    pub secrets: Secrets,
    pub config: Config,
    pub netconf: Vec<NetconfDialect>,
    pub services: BTreeMap<String, Service>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Secrets {
    lines: Vec<String>,
    lines_set: Vec<String>,
    lines_keyword: Vec<String>,
    pub own_nodes: Vec<String>,
}

impl Secrets {
    pub fn lines(&self, style: Style) -> &[String] {
        match style {
            Style::Indented => &self.lines,
            Style::Set => &self.lines_set,
            Style::Keyword => &self.lines_keyword,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reads {
    pub verbs: Vec<String>,
    pub reads: Vec<Form>,
    pub listings: Vec<Form>,
    pub paths: Vec<Form>,
    pub wrappers: Vec<String>,
    pub harmless: Vec<Form>,
    pub nouns: Vec<String>,
    pub naming: Vec<String>,
    pub patterns: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pipes {
    pub formats: Vec<String>,
    pub json: Vec<String>,
    pub synonyms: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entries {
    pub actions: Vec<String>,
    pub comparisons: BTreeMap<String, usize>,
    pub fillers: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Probes {
    pub pings: Vec<String>,
    pub traces: Vec<String>,
    pub counts: Vec<String>,
    pub flags: Vec<String>,
    pub options: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownSteps {
    pub session: Vec<Form>,
    pub contexts: Vec<Form>,
    pub dispensable: Vec<Form>,
    pub change: Vec<Form>,
    pub save: Vec<Form>,
    pub piped: Vec<Form>,
    pub comparisons: Vec<Form>,
    pub enter: Vec<Form>,
    pub leave: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub keywords: Vec<String>,
    pub interface: String,
    pub ranged: Vec<String>,
    pub range: String,
    pub certain_sections: Vec<String>,
    pub banners: Vec<String>,
    pub code: Vec<Form>,
    pub blocks: BTreeMap<String, BlockRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BlockRule {
    pub opens: Vec<Form>,
    /// The lines that end it. Without any, a delimiter does.
    pub ends: Vec<String>,
    pub body: Body,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Text,
    Hex,
    Code,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Service {
    pub url: String,
    /// The first of these that is set replaces the system's roots.
    pub ca_file: Vec<String>,
    /// The section of the policy file that allows its writes.
    pub policy: String,
    pub headers: Vec<ServiceHeader>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ServiceHeader {
    pub name: String,
    #[serde(default)]
    pub prefix: String,
    pub setting: String,
    #[serde(default)]
    pub secret: bool,
}

/// Where one family of NETCONF servers goes beyond the standard, or differs from it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NetconfDialect {
    /// How one of its capabilities, or the namespace of one of its modules, starts.
    pub announces: String,
    /// A lock on the candidate covers running too.
    pub one_lock: bool,
    /// An entry is placed with `insert="after" name="a"`, in no namespace.
    pub unqualified_insert: bool,
    /// What is committed is still there after a restart.
    pub commit_saves: bool,
    /// The XML of the operation that saves, if there is no startup datastore.
    pub save: Option<String>,
    /// A word that the reply to `save` holds after a success, if more than the lack of an error.
    pub saved: String,
}
