//! Tool calls, and the host's side of each WIT interface.
//!
//! [`Plugins`] holds the [`Registry`] of which component offers what, and runs drivers and parsers.
//! [`Runtime`] adds the services that tools import, and is the way in for every tool call: it checks
//! the arguments, runs the tool in a fresh instance of the [`Sandbox`], and audits the [`Outcome`].
//! A running tool's imports are methods of [`Guest`], which translate WIT types and leave every
//! decision to the gate.

mod bindings;
mod call;
mod checks;
mod guard;
mod guest;
mod imports;
mod plugins;

use std::sync::Arc;

pub use call::{Outcome, ToolListing};
pub use guest::{Guest, Plugin, Sandbox};
use netsluice_access_cli::{self as cli, Cli};
use netsluice_access_netconf::{self as netconf, Netconf};
use netsluice_access_rest::{self as rest, Rest};
use netsluice_changes::{Engine, Writer};
use netsluice_collector::Collector;
use netsluice_gate::Gate;
use netsluice_sandbox::Slots;
pub use netsluice_sandbox::{Bundled, Manifest, ManifestError, Mount, compile_for_parent};
pub use plugins::{Plugins, Problem, Registry, ToolEntry};

/// For whoever asks a plain `cargo install` for what only the Python component does.
pub const HOW_TO_GET_PYTHON: &str = "Genie, learn, AEtest and Robot need Python support, which comes with \
    `pip install .` in netsluice's source folder. A plain `cargo install` leaves it out.";

/// In the state directory. Each plugin that is granted a folder has one in it.
const DATA_FOLDER: &str = "data";

#[derive(Clone, Debug)]
pub struct Settings {
    /// Larger results are stored and paged. 0 is no limit.
    pub max_result_bytes: usize,
    /// The toolsets that agents get; `None` is every tool that can work here.
    pub toolsets: Option<Vec<String>>,
    /// How many audit records `history` returns.
    pub history_length: usize,
    /// Where test runs leave their files; `None` if they keep none.
    pub artifacts: Option<std::path::PathBuf>,
    pub cli: cli::Settings,
    pub netconf: netconf::Settings,
}

pub struct Runtime {
    pub gate: Arc<Gate>,
    pub cli: Arc<Cli>,
    pub netconf: Arc<Netconf>,
    pub rest: Arc<Rest>,
    pub changes: Arc<Engine>,
    pub collector: Arc<Collector>,
    pub plugins: Arc<Plugins>,
    pub settings: Settings,
    slots: Slots,
}

impl Runtime {
    pub fn new(gate: Arc<Gate>, plugins: Arc<Plugins>, settings: Settings) -> Arc<Self> {
        plugins.report_to(gate.clone());
        let cli = Cli::new(gate.clone(), plugins.clone(), &settings.cli);
        let (netconf, rest) =
            (Netconf::new(gate.clone(), settings.netconf.clone()), Rest::new(cli.clone()));
        let writers: [(_, Arc<dyn Writer>); _] = [
            (cli::write::Writes::NAME, Arc::new(cli::write::Writes::new(cli.clone()))),
            (netconf::Writes::NAME, Arc::new(netconf::Writes(netconf.clone()))),
            (rest::Writes::NAME, Arc::new(rest::Writes(rest.clone()))),
        ];
        let collector = Collector::new(cli.clone(), plugins.clone());
        let reader = checks::Reader {
            cli: cli.clone(),
            collector: collector.clone(),
            netconf: netconf.clone(),
        };
        let changes = Engine::new(gate.clone(), Arc::new(reader), writers);
        let runtime = Arc::new(Self {
            collector,
            gate,
            cli,
            netconf,
            rest,
            changes,
            plugins,
            settings,
            slots: Slots::default(),
        });
        runtime.changes.guard_with(Arc::new(guard::GuardTool(Arc::downgrade(&runtime))));
        runtime
    }

    /// The folders of which some plugin or script may see a part.
    pub fn folders_of_guests(&self) -> Vec<std::path::PathBuf> {
        let mounted = self.plugins.mounts.values().flatten().map(|mount| mount.host.clone());
        let own = [Some(self.gate.state.path().join(DATA_FOLDER)), self.settings.artifacts.clone()];
        mounted.chain(own.into_iter().flatten()).collect()
    }

    /// Lets the changes that have begun come to their end, then logs out of every device.
    pub async fn shut_down(&self) {
        self.changes.shut_down().await;
        tokio::join!(self.cli.close_all(), self.netconf.close_all());
        self.gate.close().await;
    }
}
