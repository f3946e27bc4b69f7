//! Puts the host together from flags and the environment.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use netsluice_access_netconf::YangRoots;
use netsluice_gate::Gate;
use netsluice_imports::{Bundled, Plugins, Runtime, Sandbox};
use netsluice_inventory::{Merged, TestbedFile, Watched};
use netsluice_os::StampedFile;
use netsluice_policy::Policy;
use netsluice_sim::{Appliance, Lab, LabOptions};
use netsluice_store::StateDir;
use tempfile::TempDir;

use crate::inventories::{self, DriverNames, InventoryArg};
use crate::python::{self, Python};
use crate::remote_inventories::{RemoteArgs, Remotes};
use crate::settings::{Settings, StateArgs};
use crate::{Result, policy_file, templates};

/// These come from flags and the real environment, never from `.env`.
#[derive(clap::Args)]
pub struct Places {
    #[command(flatten)]
    pub state: StateArgs,
    /// Drop-in .wasm plugins [default: plugins in the state directory]
    #[arg(long, value_name = "DIR", env = "NETSLUICE_PLUGINS")]
    pub plugins: Option<PathBuf>,
    /// What agents may change; without one, reads work and every write is denied
    #[arg(long, value_name = "FILE", env = "NETSLUICE_POLICY")]
    pub policy: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct HostArgs {
    /// A pyATS testbed [default: $PYATS_TESTBED_PATH]
    #[arg(long, value_name = "FILE")]
    pub testbed: Option<PathBuf>,
    /// Devices from ansible:PATH, nornir:PATH, containerlab:DIR, csv:FILE, netbox:URL or nautobot:URL; repeatable, and a testbed adds to them
    #[arg(long, value_name = "KIND:WHERE")]
    pub inventory: Vec<InventoryArg>,
    #[command(flatten)]
    pub remote: RemoteArgs,
    /// Use a built-in simulated lab, and a policy that allows changes to it
    #[arg(long, conflicts_with_all = ["testbed", "inventory"])]
    pub demo: bool,
    #[command(flatten)]
    pub places: Places,
    /// [default: audit.jsonl in the state directory]
    #[arg(long, value_name = "FILE")]
    pub audit_log: Option<PathBuf>,
    /// Offer only these toolsets; `agent` is a small set with no overlap
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub toolsets: Option<Vec<String>>,
    /// For each device; 0 is no limit [default: 30 over NETCONF, 600 otherwise]
    #[arg(long, value_name = "N")]
    pub max_rpcs_per_minute: Option<u32>,
    /// Larger results are stored and paged; 0 is no limit
    #[arg(long, value_name = "N", default_value_t = 40_000)]
    pub max_result_bytes: usize,
    /// Confine connect_device's yang_dir to this folder; repeatable [default: none for serve, else any folder]
    #[arg(long, value_name = "DIR", env = "NETSLUICE_YANG_ROOTS", value_delimiter = ',')]
    pub yang_root: Vec<PathBuf>,
    /// Whether the agents are not this account's user, and so may not read all that it can.
    #[arg(skip)]
    pub is_shared: bool,
    /// Whether the process stays for further calls.
    #[arg(skip)]
    pub is_served: bool,
}

pub struct Host {
    pub runtime: Arc<Runtime>,
    pub settings: Settings,
    policy_file: Option<StampedFile>,
    _demo: Option<(Lab, TempDir)>,
}

impl Places {
    pub fn load_policy(&self) -> Result<Option<Policy>> {
        Ok(self.policy.as_deref().map(policy_file::load).transpose()?)
    }

    pub fn load_plugins(&self, state: &StateDir, policy: Arc<Policy>) -> Result<Arc<Plugins>> {
        let folder = match &self.plugins {
            Some(folder) if !folder.is_dir() => {
                return Err(format!("{} is not a folder", folder.display()).into());
            }
            Some(folder) => folder.clone(),
            None => state.path().join("plugins"),
        };
        let cache = cache_dir(state)?;
        let sandbox = Sandbox::new(cache.folder("components")?).announcing(python::spinner);
        let sandbox = sandbox.compiling_with(crate::commands::plugin::compiler);
        let python = Python::find(&cache)?;
        let mut mounts = python.as_ref().map(Python::mounts).unwrap_or_default();
        mounts.insert(templates::MOUNT.to_owned(), templates::mounts()?);
        let bundled = netsluice_bundled::COMPONENTS
            .iter()
            .map(|&(bytes, fingerprint)| Bundled { bytes, fingerprint });
        let bundled = bundled.chain(python.map(|python| python.component));
        Ok(Plugins::load(sandbox, bundled, folder, mounts, policy)?)
    }
}

/// Shared by all of a user's state directories, so that each plugin is compiled once.
fn cache_dir(state: &StateDir) -> Result<StateDir> {
    let usual = || StateDir::open(&dirs::cache_dir()?.join("netsluice")).ok();
    let cache = match std::env::var_os("NETSLUICE_CACHE_DIR") {
        Some(path) => StateDir::open(Path::new(&path))?,
        None => usual().map_or_else(|| StateDir::open(&state.path().join("cache")), Ok)?,
    };
    if !netsluice_os::private::is_writable_by_owner_alone(cache.path())? {
        return Err(format!(
            "{} holds machine code, so it must be writable by you alone",
            cache.path().display()
        )
        .into());
    }
    Ok(cache)
}

impl Host {
    pub async fn start(args: &HostArgs) -> Result<Self> {
        let mut settings = args.places.state.open()?;
        settings.audit_log = args.audit_log.clone().unwrap_or(settings.audit_log);
        let state = settings.state.clone();
        let policy_file = args.places.policy.clone().map(StampedFile::new);
        let policy = match args.places.load_policy()? {
            Some(policy) => policy,
            None if args.demo => Policy::demo()?,
            None => Policy::default(),
        };

        let demo = if args.demo { Some(start_demo(&state).await?) } else { None };
        let testbed = match &demo {
            Some((lab, folder)) => Some(lab.write_testbed(folder.path())?),
            None => args.testbed.clone().or(settings.testbed.clone()),
        };
        if let Some(path) = &testbed {
            path.metadata().map_err(|cause| {
                format!("the testbed {} cannot be read: {cause}", path.display())
            })?;
        }

        let mut remotes = Remotes::new(&args.remote, &settings, args.is_served);
        let providers = args.inventory.iter().map(|it| inventories::provider(it, &mut remotes));
        let providers: Vec<_> = providers.collect::<Result<_>>()?;
        let names = DriverNames::default();
        let inventory = (testbed.is_some() || !providers.is_empty()).then(|| {
            let merged = Merged::new(testbed.map(TestbedFile::new), providers);
            Watched::new(merged.with_os_names(names.clone()), settings.environment.clone())
        });

        let runtime = netsluice_imports::Settings {
            max_result_bytes: args.max_result_bytes,
            toolsets: args.toolsets.clone(),
            history_length: settings.history_length,
            artifacts: settings.artifacts.clone(),
            cli: settings.cli.clone(),
            netconf: netsluice_access_netconf::Settings {
                cache_dir: cache_dir(&state)?.path().to_owned(),
                simulators: crate::simulated::start,
                yang_roots: match args.yang_root.is_empty() && !args.is_shared {
                    true => YangRoots::Anywhere,
                    false => YangRoots::only(&args.yang_root)?,
                },
                idle: settings.netconf_idle,
                max_sessions: settings.netconf_sessions,
                client: settings.netconf_client.clone(),
            },
        };
        let gate = Gate::open(netsluice_gate::Settings {
            state: state.clone(),
            backend: settings.backend()?,
            environment: settings.environment.clone(),
            inventory,
            policy,
            max_per_minute: args.max_rpcs_per_minute,
        })?;
        remotes.start(&gate)?;
        let plugins = args.places.load_plugins(&state, gate.policy())?;
        names.ask(&plugins);
        plugins.registry().problems.iter().for_each(|problem| tracing::warn!("{problem}"));
        check_toolsets(&plugins, args.toolsets.as_deref().unwrap_or_default())?;
        Ok(Self {
            runtime: Runtime::new(gate, plugins, runtime),
            settings,
            policy_file,
            _demo: demo,
        })
    }

    /// Starts what only a long-running server needs.
    pub fn keep_current(&self) {
        if let Some(warning) = self.settings.storage_warning() {
            tracing::warn!("{warning}");
        }
        let changes = self.runtime.changes.clone();
        tokio::spawn(async move {
            changes.report_unsettled().await.into_iter().for_each(|change| changes.recover(change));
        });
        tokio::spawn(python::prepare_in_background(self.runtime.clone()));
        tokio::spawn(self.runtime.plugins.clone().follow(self.runtime.gate.clone()));
        if let Some(file) = self.policy_file.clone() {
            tokio::spawn(policy_file::follow(file, self.runtime.gate.clone()));
        }
    }

    pub async fn stop(self) {
        self.runtime.shut_down().await;
    }
}

async fn start_demo(state: &StateDir) -> Result<(Lab, TempDir)> {
    let options = LabOptions {
        devices: 4,
        https: true,
        key_file: Some(state.path().join("demo_host_key")),
        appliances: vec![Appliance::roadm(&[])?],
        ..LabOptions::default()
    };
    Ok((Lab::start(options).await?, TempDir::new_in(state.path())?))
}

fn check_toolsets(plugins: &Plugins, chosen: &[String]) -> Result<()> {
    let registry = plugins.registry();
    let known: std::collections::BTreeSet<_> =
        registry.tools().flat_map(|tool| tool.toolsets()).collect();
    match chosen.iter().find(|name| !known.contains(name.as_str())) {
        Some(unknown) => Err(format!(
            "no toolset is named `{unknown}`; there are: {}",
            Vec::from_iter(known).join(", ")
        )
        .into()),
        None => Ok(()),
    }
}
