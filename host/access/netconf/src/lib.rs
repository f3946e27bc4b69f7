//! NETCONF sessions, and reads and writes by YANG path through the gate.
//!
//! [`Netconf`] keeps each identity's [`Session`]s. A session names a device; its connection and its
//! [`Schema`] are made when they are first needed, and the connection again when it is lost.
//! [`Netconf::read`] returns a [`Reading`] by path, and [`Writes`] offers edits to the change engine.

mod backup;
mod check;
mod link;
mod read;
mod remote;
mod schema;
mod session;
mod sessions;
mod upgrade;
mod write;
mod yang_dir;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use check::{Checked, check_policy};
use netsluice_api::Result;
use netsluice_gate::{Gate, Pool};
pub use netsluice_netconf::Options as ClientOptions;
use netsluice_transport::Stream;
use netsluice_yang::Folder;
pub use read::{Reading, Update, Window};
pub use remote::Address;
pub use schema::{Schema, SchemaOptions};
pub use session::Session;
pub use write::Writes;
pub use yang_dir::YangRoots;

/// Opens a stream to one simulated device.
pub type Connector = Arc<dyn Fn() -> Stream + Send + Sync>;

/// Makes the simulated device behind `sim://PROFILE`, given the caller's YANG folder, if any.
pub type Simulators = fn(profile: &str, yang_dir: Option<Folder>) -> Result<Connector>;

#[derive(Clone, Debug)]
pub struct Settings {
    /// For embedding models and their output.
    pub cache_dir: PathBuf,
    pub simulators: Simulators,
    pub yang_roots: YangRoots,
    /// How long an unused session is kept.
    pub idle: Duration,
    /// For each identity.
    pub max_sessions: usize,
    pub client: ClientOptions,
}

pub struct Netconf {
    gate: Arc<Gate>,
    settings: Settings,
    table: sessions::Table,
    pool: Arc<Pool<link::Link>>,
    compiled: schema::Shared,
}

impl Netconf {
    pub fn new(gate: Arc<Gate>, settings: Settings) -> Arc<Self> {
        let pool = Pool::new(gate.clone(), settings.idle, usize::MAX);
        Arc::new(Self {
            gate,
            settings,
            table: sessions::Table::default(),
            pool,
            compiled: schema::Shared::default(),
        })
    }
}

/// Runs work that would hold up other calls, such as compiling, on a thread of its own.
async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let failed = |cause| {
        netsluice_api::ErrorCode::Cancelled.error(format!("the work was abandoned: {cause}"))
    };
    tokio::task::spawn_blocking(work).await.map_err(failed)
}
