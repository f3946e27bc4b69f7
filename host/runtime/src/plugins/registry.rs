//! Which plugin offers what, and with what rights. A registry never changes; a new one replaces it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use netsluice_api::manifest::Tool;
use netsluice_gate::{DeviceScope, Rights};
use netsluice_policy::{PluginGrants, Policy};
use serde_json::{Value, json};

use super::Plugin;
use super::folder::Folder;
use super::platforms::{DriverEntry, ParserEntry};
use crate::call::{SELECT, schema};

pub struct ToolEntry {
    pub plugin: Arc<Plugin>,
    pub manifest: Tool,
    pub rights: Rights,
}

impl ToolEntry {
    fn new(plugin: &Arc<Plugin>, mut manifest: Tool, rights: Rights) -> Self {
        if manifest.select
            && let Value::Object(properties) =
                manifest.schema.entry("properties").or_insert_with(|| json!({}))
        {
            properties.insert(
                SELECT.to_owned(),
                json!({"type": "string", "description": "A jq filter for the result."}),
            );
        }
        Self { plugin: plugin.clone(), manifest, rights }
    }

    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    pub fn toolset(&self) -> &str {
        self.manifest.toolset.as_deref().unwrap_or(self.plugin.name())
    }

    /// Whether it may wait on a device or a script.
    pub fn is_slow(&self) -> bool {
        self.rights.grants.iter().any(|grant| grant.is_slow())
    }

    /// Whether it exists to write, unlike a test runner, whose scripts merely might.
    pub(crate) fn changes_devices(&self) -> bool {
        let grants = &self.rights.grants;
        self.plugin.is_bundled()
            && grants.iter().any(|grant| grant.writes())
            && !grants.contains(&netsluice_api::manifest::Grant::Scripts)
    }

    pub(crate) fn secret_arguments(&self) -> impl Iterator<Item = &str> {
        let secret = schema::properties(&self.manifest.schema)
            .filter(|(_, property)| property[schema::SECRET] == true);
        secret.map(|(name, _)| name.as_str())
    }
}

/// A file in the plugins folder that is not in use.
#[derive(Clone, Debug)]
pub struct Problem {
    pub file: PathBuf,
    pub cause: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the plugin {} is not loaded: {}", self.file.display(), self.cause)
    }
}

#[derive(Default)]
pub struct Registry {
    /// Bundled ones first.
    pub plugins: Vec<Arc<Plugin>>,
    pub problems: Vec<Problem>,
    tools: IndexMap<String, Arc<ToolEntry>>,
    pub(crate) selector: Option<Arc<ToolEntry>>,
    pub(crate) drivers: BTreeMap<String, DriverEntry>,
    /// In the order that they are asked.
    pub(crate) parsers: Vec<Arc<ParserEntry>>,
}

impl Registry {
    pub(super) fn new(bundled: &[Arc<Plugin>], folder: &Folder, policy: &Policy) -> Self {
        let mut registry = Self::default();
        for plugin in bundled {
            registry.add(plugin, |tool| Rights {
                grants: tool.grants.iter().copied().collect(),
                devices: None,
            });
        }
        for (file, plugin) in folder.files() {
            if let Err(cause) =
                plugin.clone().and_then(|plugin| registry.add_drop_in(&plugin, policy))
            {
                registry.problems.push(Problem { file: file.to_owned(), cause });
            }
        }
        registry.parsers.sort_by_key(|parser| parser.rank());
        registry
    }

    pub fn tool(&self, name: &str) -> Option<&Arc<ToolEntry>> {
        self.tools.get(name)
    }

    pub fn tools(&self) -> impl Iterator<Item = &Arc<ToolEntry>> {
        self.tools.values()
    }

    /// All of the plugin is taken, or none of it.
    fn add_drop_in(&mut self, plugin: &Arc<Plugin>, policy: &Policy) -> Result<(), String> {
        let granted = policy.plugin(plugin.name()).cloned().unwrap_or_default();
        if !granted.accepts_digest(&plugin.fingerprint) {
            return Err(format!(
                "its SHA-256 is {}, which is not the one pinned in the policy",
                plugin.fingerprint
            ));
        }
        self.check_clashes(plugin, &granted)?;
        let devices = Some(DeviceScope::new(&granted.devices).map_err(|error| error.message)?);
        self.add(plugin, |tool| Rights {
            grants: tool.grants.iter().copied().filter(|grant| granted.allows(*grant)).collect(),
            devices: devices.clone(),
        });
        Ok(())
    }

    fn check_clashes(&self, plugin: &Plugin, granted: &PluginGrants) -> Result<(), String> {
        if self.plugins.iter().any(|other| other.name() == plugin.name()) {
            return Err(format!("another plugin is named {}", plugin.name()));
        }
        if let Some(taken) = plugin.manifest.tools.iter().find_map(|tool| self.tool(&tool.name)) {
            return Err(format!(
                "the tool {} already comes from {}",
                taken.name(),
                taken.plugin.name()
            ));
        }
        for os in plugin.manifest.driver.iter().flat_map(|driver| &driver.os) {
            match self.drivers.get(os).map(|entry| &entry.plugin) {
                Some(other) if !other.is_bundled() => {
                    return Err(format!("{} is already the driver for {os}", other.name()));
                }
                Some(_) if !granted.may_replace(os) => {
                    let name = plugin.name();
                    return Err(format!(
                        "{os} has a bundled driver; to replace it, list it under plugins.{name}.replaces"
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add(&mut self, plugin: &Arc<Plugin>, rights: impl Fn(&Tool) -> Rights) {
        for tool in &plugin.manifest.tools {
            let entry = Arc::new(ToolEntry::new(plugin, tool.clone(), rights(tool)));
            if !tool.selector {
                self.tools.insert(tool.name.clone(), entry);
            } else if plugin.is_bundled() {
                self.selector = Some(entry);
            }
        }
        for os in plugin.manifest.driver.iter().flat_map(|driver| &driver.os) {
            self.drivers.insert(os.clone(), DriverEntry::new(plugin.clone()));
        }
        self.parsers.extend(
            plugin.manifest.parser.clone().map(|it| Arc::new(ParserEntry::new(plugin.clone(), it))),
        );
        self.plugins.push(plugin.clone());
    }
}
