//! The whole running datastore with its secrets, for the operator's backups. No import leads here.

use std::sync::Arc;

use netsluice_api::manifest::Grant;
use netsluice_api::{ErrorCode, Result};
use netsluice_gate::{Caller, Purpose};
use netsluice_inventory::Device;
use netsluice_netconf::rpc::{self, Datastore};
use netsluice_netconf::{Client, Reply};
use netsluice_xml::{Element, Tree};

use crate::remote::Remote;
use crate::session::Query;
use crate::{Netconf, SchemaOptions, Session};

struct Everything;

impl Query for Everything {
    type Answer = Reply;

    async fn ask(&self, client: &mut Client) -> netsluice_netconf::Result<Reply> {
        client.call(rpc::get_all_config(Datastore::Running)).await
    }
}

impl Netconf {
    /// The `config` element that `copy-config` and `edit-config` take, indented and not redacted.
    /// It takes none of the caller's sessions, and needs no schema.
    pub async fn back_up(&self, caller: &Arc<Caller>, device: &Device) -> Result<String> {
        let remote = Remote::of_testbed(device)?;
        let session = Session::new(device.name.clone(), remote, SchemaOptions::default(), true);
        let pass = self.pin(caller, &session, Purpose::Read).await?.enter(Grant::NetconfRead)?;
        let what = rpc::get_all_config(Datastore::Running).to_string();
        let reply = self.query(&pass, &session, &what, &Everything).await;
        self.pool.close(&session.pool_key).await;
        let reply = reply?;
        let unfit = |cause: &str| Err(ErrorCode::ProtocolError.error(cause));
        match reply.data_or_nothing()?.filter(|data| data.has_children()) {
            None => unfit("the device showed an empty configuration"),
            Some(_) if reply.document.is_lossy() => unfit("the configuration is not UTF-8"),
            Some(data) => {
                Ok(format!("{:#}\n", Tree::base("config").with_all(data.children().map(copy))))
            }
        }
    }
}

/// A plain attribute, such as one that turns a node off, is configuration. One with a namespace is
/// an annotation, such as the time of the last commit.
fn copy(element: Element<'_>) -> Tree {
    let tree = match element.has_children() {
        true => {
            Tree::new(element.namespace(), element.name()).with_all(element.children().map(copy))
        }
        false => element.to_tree(),
    };
    let plain = element.attributes().filter(|(namespace, ..)| namespace.is_empty());
    plain.fold(tree, |tree, (_, name, value)| tree.with_attribute(name, value))
}
