//! `api`: a function of Genie's SDK, which the Python component runs under this tool's grants.

use std::cell::Cell;

use netsluice_sdk::Result;
use netsluice_sdk::host::scripts;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Run;
use super::actions::Terms;
use crate::invalid;
use crate::variables::print;

pub struct Call {
    function: String,
    arguments: Map<String, Value>,
    has_configured: Cell<bool>,
}

#[derive(Deserialize)]
struct Answer {
    value: Value,
    /// What the change tool said of each change that the function made.
    changes: Vec<Value>,
}

impl Call {
    pub fn new(function: String, arguments: Option<Value>) -> Result<Self> {
        let Value::Object(arguments) = arguments.unwrap_or_else(|| json!({})) else {
            return Err(invalid("`arguments` must be a map"));
        };
        Ok(Self { function, arguments, has_configured: Cell::new(false) })
    }

    pub fn has_configured(&self) -> bool {
        self.has_configured.get()
    }
}

impl Run {
    pub(super) fn call_api(&mut self, call: &Call, terms: &Terms) -> Result<Value> {
        let mut arguments = call.arguments.clone();
        let own = Some(terms.device.clone()).filter(|name| !name.is_empty());
        let given = arguments.shift_remove("device").map(|it| self.devices.resolve(&print(&it)));
        let device = match (own, given.transpose()?) {
            (Some(own), Some(given)) if own != given => {
                return Err(invalid("`device` and `arguments.device` differ"));
            }
            (own, given) => own.or(given),
        };
        // The arguments may hold secrets, so the log leaves them out.
        self.log.write(&format!("Calling API '{}'", call.function));
        let timeout_sec = self.budget.timeout_sec(terms.timeout.unwrap_or(self.budget.time_left()));
        let order = json!({"device": device, "arguments": arguments});
        let Answer { value, changes } =
            scripts::run("api", &call.function, &order, timeout_sec)?.report;
        call.has_configured.set(!changes.is_empty());
        for change in &changes {
            self.note_change(device.as_deref().unwrap_or_default(), change)?;
        }
        self.log.write(&format!("It returned {}", print(&value)));
        Ok(value)
    }
}
