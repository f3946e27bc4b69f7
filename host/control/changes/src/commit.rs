//! The one write that decides for all the devices of a plan.
//!
//! Each device has a journal of its own, and a process may die between two of them. So their
//! records name a commit. While that is stored, recovery takes them all as applied. While it is
//! not, recovery undoes them all.

use netsluice_api::Result;
use netsluice_store::{Namespace, Store, random_id};

use crate::journal::Record;

const COMMITS: &str = "change-commit";

pub(crate) struct Commit {
    pub id: String,
    commits: Namespace,
}

impl Commit {
    /// One device needs none: its own record decides.
    pub fn for_devices(store: &Store, count: usize) -> Option<Self> {
        (count > 1).then(|| Self { id: random_id(), commits: store.namespace(COMMITS, "") })
    }

    pub async fn store(&self) -> Result<()> {
        Ok(self.commits.put(&self.id, &true).await?)
    }

    pub async fn erase(&self) -> Result<()> {
        Ok(self.commits.delete(&self.id).await?)
    }

    /// Whether an unsettled change is in force.
    pub async fn covers(store: &Store, record: &Record) -> Result<bool> {
        let Some(id) = &record.commit else { return Ok(false) };
        Ok(store.namespace(COMMITS, "").get::<bool>(id).await?.is_some())
    }
}
