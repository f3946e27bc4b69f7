//! NETCONF as a writer of the change engine.

mod checkpoint;
pub(crate) mod secrets;
mod target;
mod transaction;

use std::sync::Arc;

use async_trait::async_trait;
use netsluice_api::manifest::Grant;
use netsluice_api::{ErrorCode, Result};
use netsluice_changes::{Target, Write, Writer};
use netsluice_gate::{Caller, ChangePass, Pinned, Purpose};
use netsluice_redact::Marker;
use netsluice_yang_data::{Edit, EditRequest};
use serde::Deserialize;
use serde_json::Value;

use crate::{Netconf, Schema, Session};

const MAX_EDITS: usize = 1000;

/// Takes requests of the form `{"edits": [{"path", "value", "operation"}]}`.
pub struct Writes(pub Arc<Netconf>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    edits: Vec<EditRequest>,
}

impl Writes {
    /// The name that the engine knows it by.
    pub const NAME: &str = "netconf";
}

#[async_trait]
impl Writer for Writes {
    async fn prepare(
        &self,
        caller: &Arc<Caller>,
        device: &str,
        request: &Value,
        purpose: Purpose,
    ) -> Result<Box<dyn Write>> {
        let invalid = |message: String| ErrorCode::InvalidArgument.error(message);
        let Request { edits } = Request::deserialize(request)
            .map_err(|cause| invalid(format!("bad YANG edits: {cause}")))?;
        if !(1..=MAX_EDITS).contains(&edits.len()) {
            return Err(invalid(format!("a change has from 1 to {MAX_EDITS} edits")));
        }
        let session = self.0.session_or_place(caller, device).await?;
        let device = self.0.pin(caller, &session, purpose).await?;
        let schema = self.0.schema_for_edits(&device, &session, &edits).await?;
        for edit in edits.iter().filter_map(|request| Edit::resolve(schema.catalog(), request).ok())
        {
            edit.secrets()
                .filter(|it| Marker::whole(it).is_none())
                .for_each(|it| caller.withhold(it));
        }
        device.fetch_secrets(&request.to_string()).await;
        Ok(Box::new(Prepared { netconf: self.0.clone(), device, session, schema, edits }))
    }
}

struct Prepared {
    netconf: Arc<Netconf>,
    device: Pinned,
    session: Arc<Session>,
    schema: Arc<Schema>,
    edits: Vec<EditRequest>,
}

impl Write for Prepared {
    fn device(&self) -> &Pinned {
        &self.device
    }

    fn grant(&self) -> Grant {
        Grant::NetconfWrite
    }

    fn target(&self, pass: ChangePass, _id: &str) -> Box<dyn Target> {
        Box::new(target::Change::new(self, pass))
    }
}
