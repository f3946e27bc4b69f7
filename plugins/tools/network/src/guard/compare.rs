//! The three questions by which a change is judged: `validate`, `baseline` and `compare`.

use netsluice_sdk::host::facts::Snapshot;
use netsluice_sdk::{Error, ErrorCode, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::baseline::Baseline;
use super::declared::Declared;
use super::watch::{Sight, Watch};
use super::{flows, report, settle};

/// A change, and all that it is judged against.
pub struct Case<'a> {
    pub watch: &'a Watch,
    pub sight: &'a Sight,
    pub baseline: &'a Baseline,
    pub declared: Vec<Declared>,
}

#[derive(Deserialize)]
struct Comparison {
    watch: Watch,
    /// As text, which the host holds without taking it apart.
    baseline: String,
}

fn unexpected(cause: serde_json::Error) -> Error {
    ErrorCode::PluginFailed.error(format!("the guard does not understand the host: {cause}"))
}

impl<'a> Case<'a> {
    fn new(watch: &'a Watch, sight: &'a Sight, baseline: &'a Baseline) -> Result<Self> {
        Ok(Self { watch, sight, baseline, declared: Declared::all(watch, sight)? })
    }
}

pub fn validate(change: Value, visible: Option<&[String]>) -> Result<Value> {
    let watch: Watch = serde_json::from_value(change).map_err(unexpected)?;
    let (sight, snapshot) = (Sight::new(visible)?, Snapshot::open(&[], 0)?);
    for declared in Declared::all(&watch, &sight)? {
        declared.check(&snapshot, &sight)?;
    }
    flows::validate(&snapshot, &watch, &sight).map(|()| json!({}))
}

/// `{baseline, longest_sec}`, or `{impact}` if there is nothing to compare.
pub fn baseline(change: Value, visible: Option<&[String]>) -> Result<Value> {
    let (watch, sight) =
        (serde_json::from_value(change).map_err(unexpected)?, Sight::new(visible)?);
    let baseline = Baseline::take(&watch, &sight)?;
    let case = Case::new(&watch, &sight, &baseline)?;
    if baseline.is_empty() {
        return Ok(json!({"impact": report::unguarded(&case)}));
    }
    let text = serde_json::to_string(&baseline).map_err(unexpected)?;
    Ok(json!({"baseline": text, "longest_sec": settle::longest_sec(&case).ceil() as u64}))
}

/// `{impact, harm}`
pub fn compare(change: Value, visible: Option<&[String]>) -> Result<Value> {
    let Comparison { watch, baseline } = serde_json::from_value(change).map_err(unexpected)?;
    let (baseline, sight) =
        (serde_json::from_str(&baseline).map_err(unexpected)?, Sight::new(visible)?);
    let case = Case::new(&watch, &sight, &baseline)?;
    let mut settled = settle::settle(&case)?;
    let round = &mut settled.round;
    if round.broken().next().is_some() {
        round.flows = baseline.flows.after(&round.snapshot, &watch, &sight, true)?;
    }
    Ok(json!(report::verdict(&case, &settled)))
}
