//! Which plugin offers what, and with what rights. A registry never changes; a new one replaces it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use netsluice_api::manifest::{Grant, Tool};
use netsluice_gate::Rights;
use netsluice_policy::Policy;
use serde_json::{Value, json};

use super::Plugin;
use super::drivers::{DriverEntry, DriverGrants};
use super::folder::Folder;
use super::platforms::ParserEntry;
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

    pub(crate) fn limits(&self) -> netsluice_sandbox::Limits {
        self.plugin.limits(self.manifest.memory_mib, self.manifest.cpu_sec)
    }

    /// Whether it is the bundled tool that pages and filters stored results.
    pub(crate) fn reads_results(&self) -> bool {
        self.rights.grants.contains(&Grant::Results) && self.plugin.is_bundled()
    }

    /// Whether only other tools can call it.
    pub fn is_internal(&self) -> bool {
        self.name().starts_with('_')
    }

    pub fn toolset(&self) -> &str {
        self.manifest.toolset.as_deref().unwrap_or(self.plugin.name())
    }

    /// Every name in `--toolsets` that offers it.
    pub fn toolsets(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.toolset()).chain(self.manifest.agent.then_some("agent"))
    }

    /// Whether it may wait on a device or a script.
    pub fn is_slow(&self) -> bool {
        self.rights.grants.iter().any(|grant| grant.is_slow())
    }

    /// Whether it exists to write, unlike a test runner, whose scripts merely might.
    pub fn changes_devices(&self) -> bool {
        let grants = &self.rights.grants;
        self.plugin.is_bundled()
            && grants.iter().any(|grant| grant.writes())
            && !grants.contains(&Grant::Scripts)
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
    pub(crate) guard: Option<Arc<ToolEntry>>,
    pub(crate) drivers: BTreeMap<String, Arc<DriverEntry>>,
    /// In the order that they are asked.
    pub(crate) parsers: Vec<Arc<ParserEntry>>,
}

impl Registry {
    /// `trial` takes the place of any installed plugin of the same name.
    pub(super) fn new(
        bundled: &[Arc<Plugin>],
        folder: &Folder,
        trial: Option<&Arc<Plugin>>,
        policy: &Policy,
    ) -> Self {
        let mut registry = Self::default();
        for plugin in bundled {
            let entitled = |tool: &Tool| {
                (
                    tool.clone(),
                    Rights { grants: tool.grants.iter().copied().collect(), devices: None },
                )
            };
            registry.add(
                plugin,
                plugin.manifest.tools.iter().map(entitled).collect(),
                &DriverGrants::default(),
            );
        }
        let mut files: Vec<_> =
            folder.files().map(|(file, loaded)| (file, loaded.clone())).collect();
        if let Some((trial, file)) = trial.and_then(|trial| Some((trial, trial.file()?))) {
            files.retain(|(_, loaded)| !loaded.as_ref().is_ok_and(|it| it.name() == trial.name()));
            files.push((file, Ok(trial.clone())));
        }
        // In a clash, a plugin that the operator has named comes first.
        files.sort_by_key(|(_, loaded)| {
            !loaded.as_ref().is_ok_and(|it| policy.plugin(it.name()).is_some())
        });
        for (file, loaded) in files {
            if let Err(cause) = loaded.and_then(|plugin| registry.add_drop_in(&plugin, policy)) {
                registry.problems.push(Problem { file: file.to_owned(), cause });
            }
        }
        registry.parsers.sort_by_key(|parser| parser.rank());
        registry
    }

    /// Keeps the drivers and parsers that have not changed, and with them their sessions and instances.
    pub(super) fn inheriting(mut self, previous: &Self) -> Self {
        for (os, entry) in &mut self.drivers {
            if let Some(same) = previous.drivers.get(os).filter(|old| old.is_same(entry)) {
                *entry = same.clone();
            }
        }
        for entry in &mut self.parsers {
            if let Some(same) =
                previous.parsers.iter().find(|old| Arc::ptr_eq(&old.plugin, &entry.plugin))
            {
                *entry = same.clone();
            }
        }
        self
    }

    pub fn tool(&self, name: &str) -> Option<&Arc<ToolEntry>> {
        self.tools.get(name)
    }

    pub fn tools(&self) -> impl Iterator<Item = &Arc<ToolEntry>> {
        self.tools.values()
    }

    pub(super) fn add(
        &mut self,
        plugin: &Arc<Plugin>,
        tools: Vec<(Tool, Rights)>,
        driver_grants: &DriverGrants,
    ) {
        for (tool, rights) in tools {
            let entry = Arc::new(ToolEntry::new(plugin, tool, rights));
            if entry.manifest.selector {
                self.selector = Some(entry);
            } else if entry.manifest.guard {
                self.guard = Some(entry);
            } else {
                self.tools.insert(entry.name().to_owned(), entry);
            }
        }
        for os in plugin.manifest.driver.iter().flat_map(|driver| &driver.os) {
            self.drivers.insert(
                os.clone(),
                Arc::new(DriverEntry::new(plugin.clone(), driver_grants.clone())),
            );
        }
        self.parsers.extend(
            plugin.manifest.parser.clone().map(|it| Arc::new(ParserEntry::new(plugin.clone(), it))),
        );
        self.plugins.push(plugin.clone());
    }
}
