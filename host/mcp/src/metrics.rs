//! Counts of tool calls, in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::time::Duration;

use netsluice_api::ErrorCode;
use parking_lot::Mutex;

const BUCKETS: [f64; 8] = [0.001, 0.01, 0.1, 0.5, 2.0, 10.0, 60.0, f64::INFINITY];

#[derive(Default)]
struct Calls {
    by_result: BTreeMap<&'static str, u64>,
    within: [u64; BUCKETS.len()],
    total: Duration,
}

#[derive(Default)]
pub struct Metrics(Mutex<BTreeMap<String, Calls>>);

impl Metrics {
    pub fn record(&self, tool: &str, error: Option<ErrorCode>, took: Duration) {
        let mut tools = self.0.lock();
        let calls = tools.entry(tool.to_owned()).or_default();
        *calls.by_result.entry(error.map_or("ok", ErrorCode::as_str)).or_default() += 1;
        calls
            .within
            .iter_mut()
            .zip(BUCKETS)
            .for_each(|(count, bound)| *count += u64::from(took.as_secs_f64() <= bound));
        calls.total += took;
    }

    /// Each gauge is a name, its meaning and its value.
    pub fn render(&self, gauges: &[(&str, &str, usize)]) -> Result<String, fmt::Error> {
        let tools = self.0.lock();
        let mut text = String::new();
        heading(&mut text, "calls_total", "counter", "Tool calls that have ended")?;
        for (tool, calls) in tools.iter() {
            for (result, count) in &calls.by_result {
                writeln!(
                    text,
                    r#"netsluice_calls_total{{tool="{tool}",result="{result}"}} {count}"#
                )?;
            }
        }
        heading(&mut text, "call_seconds", "histogram", "How long tool calls took")?;
        for (tool, calls) in tools.iter() {
            for (bound, count) in BUCKETS.iter().zip(calls.within) {
                let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".to_owned() };
                writeln!(
                    text,
                    r#"netsluice_call_seconds_bucket{{tool="{tool}",le="{bound}"}} {count}"#
                )?;
            }
            writeln!(
                text,
                r#"netsluice_call_seconds_sum{{tool="{tool}"}} {}"#,
                calls.total.as_secs_f64()
            )?;
            writeln!(
                text,
                r#"netsluice_call_seconds_count{{tool="{tool}"}} {}"#,
                calls.by_result.values().sum::<u64>()
            )?;
        }
        for (name, meaning, value) in gauges {
            heading(&mut text, name, "gauge", meaning)?;
            writeln!(text, "netsluice_{name} {value}")?;
        }
        Ok(text)
    }
}

fn heading(text: &mut String, name: &str, kind: &str, meaning: &str) -> fmt::Result {
    writeln!(text, "# HELP netsluice_{name} {meaning}.\n# TYPE netsluice_{name} {kind}")
}
