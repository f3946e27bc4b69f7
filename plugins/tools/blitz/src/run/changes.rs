//! `configure` and the snapshots. The change tools do the writing, under the policy.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use netsluice_sdk::Result;
use netsluice_sdk::host::{Device, Output, Parsed, ReadOptions, tools};
use serde_json::{Value, json};

use super::actions::Terms;
use super::{Flow, Run};
use crate::invalid;
use crate::report::{Record, Verdict};
use crate::state::Effect;
use crate::variables::{print, sole_variable};

const READ_TIMEOUT: Duration = Duration::from_secs(180);
/// How the lines start that a running configuration prints about itself.
const REMARKS: [&str; 7] = [
    "!",
    "#",
    ": ",
    "Building configuration",
    "Current configuration",
    "Cryptochecksum",
    "ntp clock-period",
];

impl Run {
    pub(super) fn configure(
        &mut self,
        templates: &[String],
        terms: &Terms,
        step: &mut Record,
    ) -> Flow<Value> {
        let mut lines = Vec::new();
        for template in templates {
            lines.extend(self.fill_line(template)?);
        }
        // The lines may hold secrets, so the log leaves them out.
        self.log.write(&format!("Configuring '{}'", terms.device));
        let arguments = json!({"device_name": terms.device, "config_commands": lines.join("\n")});
        match tools::call::<Value>("pyats_configure_device", arguments) {
            Ok(mut answer) => {
                self.note_change(&terms.device, &answer)?;
                terms.succeeded(step);
                Ok(answer["output"].take())
            }
            Err(error) => terms.failed(step, error).map(|()| Value::Null),
        }
    }

    /// Only a variable that is a whole line may hold several.
    fn fill_line(&self, template: &str) -> Result<Vec<String>> {
        let is_whole = sole_variable(template).is_some();
        match self.state.variables.expand_text(template)? {
            Value::Array(lines) => Ok(lines.iter().map(print).collect()),
            Value::Null => Err(invalid(format!("{template} was never saved"))),
            Value::String(line) if !is_whole && line.contains(['\n', '\r']) => {
                Err(invalid("a variable inside a configuration line holds a line break"))
            }
            line => Ok(vec![print(&line)]),
        }
    }

    pub(super) fn save_snapshot(&mut self, terms: &Terms) -> Result<()> {
        let fingerprint = Some(self.fingerprint(terms)?);
        self.state.apply(Effect::Snapshot { device: terms.device.clone(), fingerprint })
    }

    pub(super) fn restore_snapshot(
        &mut self,
        terms: &Terms,
        delete: bool,
        step: &mut Record,
    ) -> Flow {
        let device = terms.device.clone();
        let Some(snapshot) = self.state.snapshots.get(&device).cloned() else {
            let advice =
                "use save_config_snapshot first, and `delete_snapshot: false` to restore it twice";
            step.conclude(Verdict::Errored, format!("{device} has no snapshot: {advice}"));
            return Ok(());
        };
        // The first is the one to go back to, unless changes in parallel took their turns otherwise.
        let mut checkpoints = snapshot.checkpoints.iter();
        while self.fingerprint(terms)? != snapshot.fingerprint {
            let Some(checkpoint) = checkpoints.next() else {
                let reason = format!(
                    "{device} differs from the snapshot by a change that this run cannot undo"
                );
                step.conclude(Verdict::Failed, reason);
                return Ok(());
            };
            let arguments = json!({"device_name": device, "checkpoint_id": checkpoint});
            if let Err(error) = tools::call::<Value>("pyats_rollback_config", arguments) {
                return terms.failed(step, error);
            }
        }
        let fingerprint = (!delete).then_some(snapshot.fingerprint);
        Ok(self.state.apply(Effect::Snapshot { device, fingerprint })?)
    }

    /// Of the running configuration. A secret's token changes with the secret.
    fn fingerprint(&self, terms: &Terms) -> Result<String> {
        let device = Device::open(&terms.device)?;
        let timeout_sec = Some(self.budget.timeout_sec(terms.timeout.unwrap_or(READ_TIMEOUT)));
        let options = ReadOptions { timeout_sec, ..ReadOptions::TEXT };
        let (Output::Text(text) | Output::Parsed(Parsed { value: text, .. })) =
            device.read(&device.command_for("running_config")?, options)?.output;
        let mut hasher = DefaultHasher::new();
        text.lines()
            .filter(|line| !line.is_empty() && !REMARKS.iter().any(|it| line.starts_with(it)))
            .for_each(|line| line.hash(&mut hasher));
        Ok(format!("{:016x}", hasher.finish()))
    }
}
