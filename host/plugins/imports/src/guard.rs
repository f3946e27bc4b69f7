//! Puts the change engine's questions about the network to the bundled tool that answers them.

use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use netsluice_api::{ErrorCode, Result};
use netsluice_changes::{Altered, Baseline, Guard, Impact, Losses, Watch};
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
        let state = match self.ask(caller, "baseline", json!(watch)).await {
            Ok(state) => state,
            // What the plan declares no longer fits the inventory.
            Err(error) if error.code == ErrorCode::DeviceNotFound => return Err(error),
            Err(mut error) if !watch.keep.is_empty() || !watch.policy_keep.is_empty() => {
                error.message = format!("the kept flows cannot be guarded: {}", error.message);
                return Err(error);
            }
            Err(error) => json!({"impact": unguarded(&error.message)}),
        };
        let longest = Duration::from_secs(state["longest_sec"].as_u64().unwrap_or(0));
        Ok(Baseline { state, longest })
    }

    async fn compare(&self, caller: &Arc<Caller>, watch: &Watch, baseline: Baseline) -> Impact {
        let Baseline { mut state, longest } = baseline;
        if let Some(report) = state.get_mut("impact") {
            return Impact { report: report.take(), harm: None };
        }
        let mut change = json!({"watch": watch});
        change["baseline"] = state["baseline"].take();
        let late = |_| {
            let message = format!("it was not read within {} seconds", longest.as_secs());
            Err(ErrorCode::Timeout.error(message))
        };
        let answer = tokio::time::timeout(longest, self.ask(caller, "compare", change)).await;
        match answer.unwrap_or_else(late) {
            Ok(mut answer) => {
                let said = |key: &str| answer["harm"][key].as_str();
                let harm = said("message").zip(said("hint"));
                let harm = harm.map(|(it, hint)| ErrorCode::ChangeFailed.error(it).with_hint(hint));
                Impact { report: answer["impact"].take(), harm }
            }
            // It could be judged before the change, so the change may be why it cannot now.
            Err(error) => {
                let reason =
                    format!("the network cannot be judged after the change: {}", error.message);
                let is_binding = watch.losses == Losses::Undone
                    || !watch.keep.is_empty()
                    || !watch.policy_keep.is_empty();
                let harm = is_binding.then(|| ErrorCode::ChangeFailed.error(&reason));
                Impact { report: unguarded(&reason), harm }
            }
        }
    }
}

fn unguarded(reason: &str) -> Value {
    json!({"guarded": false, "not_guarded": [{"reason": reason}]})
}
