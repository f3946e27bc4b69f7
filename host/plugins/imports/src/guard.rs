//! Puts the change engine's questions about the network to the bundled tool that answers them.

use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use netsluice_api::{ErrorCode, Result};
use netsluice_changes::{Altered, Baseline, Guard, Impact, Watch};
use netsluice_gate::{Caller, ChangePass, Identity, Origin};
use serde_json::{Value, json};

use crate::Runtime;
use crate::imports::Access;

pub(crate) struct GuardTool(pub Weak<Runtime>);

impl GuardTool {
    /// The tool sees every device, so that no token's scope hides a loss from it. It is told which
    /// of them it may speak of.
    async fn ask(&self, asker: &Caller, question: &str, change: Value) -> Result<Value> {
        let stopping = || ErrorCode::Cancelled.error("the server is stopping");
        let runtime = self.0.upgrade().ok_or_else(stopping)?;
        let missing = || ErrorCode::Unsupported.error("no plugin guards changes");
        let tool = runtime.plugins.registry().guard.clone().ok_or_else(missing)?;
        let visible = asker.is_scoped().then(|| runtime.gate.devices(asker)).transpose()?;
        let visible = visible.map(|all| Vec::from_iter(all.iter().map(|it| it.name.clone())));
        let identity = Identity { name: asker.owner().to_owned(), devices: None, may_write: false };
        let origin = Origin { identity: Arc::new(identity), ..Origin::local() };
        let caller = Caller::new(origin, tool.plugin.name(), tool.name(), tool.rights.clone());
        let access = Access {
            runtime: runtime.clone(),
            caller: Arc::new(caller.watching()),
            tool: tool.clone(),
            wants_whole: true,
            unparsed: Arc::default(),
        };
        let arguments = json!({"question": question, "visible": visible, "change": change});
        let answer = runtime.invoke(&tool, Some(access), tool.limits(), arguments.to_string());
        let invalid = |cause: serde_json::Error| ErrorCode::PluginFailed.error(cause.to_string());
        serde_json::from_str(&answer.await?).map_err(invalid)
    }
}

#[async_trait]
impl Guard for GuardTool {
    async fn validate(&self, caller: &Arc<Caller>, watch: &Watch) -> Result<()> {
        self.ask(caller, "validate", json!(watch)).await.map(drop)
    }

    async fn predict(&self, caller: &Arc<Caller>, watch: &Watch) -> Value {
        let predicted = self.ask(caller, "predict", json!(watch)).await;
        predicted.unwrap_or_else(|error| json!({"predicted": false, "reason": error.message}))
    }

    async fn check_management(
        &self,
        pass: &ChangePass,
        device: &Altered,
    ) -> Result<Option<String>> {
        let mut change = json!(device);
        change["address"] =
            json!(pass.entry().and_then(|it| it.cli()).ok().map(|it| it.endpoint.host));
        match self.ask(pass.caller(), "management", change).await {
            Ok(answer) => Ok(answer["warning"].as_str().map(str::to_owned)),
            Err(error) if error.code == ErrorCode::CommandDenied => Err(error),
            Err(error) => {
                Ok(Some(format!("the management path was not checked: {}", error.message)))
            }
        }
    }

    async fn baseline(&self, caller: &Arc<Caller>, watch: &Watch) -> Result<Baseline> {
        let state = self.ask(caller, "baseline", json!(watch)).await?;
        Ok(Baseline { state, longest: Duration::ZERO })
    }

    async fn compare(&self, caller: &Arc<Caller>, watch: &Watch, baseline: Baseline) -> Impact {
        let change = json!({"watch": watch, "baseline": baseline.state});
        let report = self.ask(caller, "compare", change).await;
        let report = report.unwrap_or_else(|it| json!({"guarded": false, "reason": it.message}));
        Impact { report, harm: None }
    }
}
