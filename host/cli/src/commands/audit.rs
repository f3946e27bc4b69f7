use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::host::StateArgs;
use crate::{Result, output};

const FOLLOW_INTERVAL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
#[command(after_help = "Prints one line a record on a terminal, and the JSON lines in a pipe.

Examples:
  netsluice audit --device r1 --event write --since 2h
  netsluice audit --errors --follow")]
pub struct Args {
    #[arg(long)]
    device: Option<String>,
    #[arg(long)]
    tool: Option<String>,
    /// A token's name
    #[arg(long)]
    identity: Option<String>,
    /// Such as call, send, write or denied
    #[arg(long)]
    event: Option<String>,
    /// Only failures and refusals
    #[arg(long)]
    errors: bool,
    /// An age such as 90m, or a time such as 2027-01-31T08:00Z
    #[arg(long, value_parser = moment)]
    since: Option<Timestamp>,
    /// Only the newest N that match
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<usize>,
    /// Keep printing records as they are written
    #[arg(long, short)]
    follow: bool,
    /// [default: audit.jsonl in the state directory]
    #[arg(long, value_name = "FILE")]
    audit_log: Option<PathBuf>,
    #[command(flatten)]
    state: StateArgs,
}

fn moment(text: &str) -> std::result::Result<Timestamp, jiff::Error> {
    text.parse::<SignedDuration>()
        .and_then(|age| Timestamp::now().checked_sub(age))
        .or_else(|_| text.parse())
}

pub fn run(args: Args) -> Result {
    let path = args
        .audit_log
        .clone()
        .map_or_else(|| args.state.open().map(|stored| stored.audit_log), Ok)?;
    let mut log =
        BufReader::new(File::open(&path).map_err(|cause| format!("{}: {cause}", path.display()))?);
    let (mut line, mut held, mut last) = (Vec::new(), VecDeque::new(), args.last);
    loop {
        // A record that is still being written stays in `line` until its end arrives.
        if log.read_until(b'\n', &mut line)? > 0 {
            if line.ends_with(b"\n") {
                held.extend(args.select(&std::mem::take(&mut line)));
            }
            match last {
                Some(last) => drop(held.drain(..held.len().saturating_sub(last))),
                None => held.drain(..).try_for_each(|text| output::print(&text))?,
            }
            continue;
        }
        held.drain(..).try_for_each(|text| output::print(&text))?;
        if !args.follow {
            return Ok(ExitCode::SUCCESS);
        }
        last = None;
        std::thread::sleep(FOLLOW_INTERVAL);
    }
}

impl Args {
    /// How to print the record, if it matches.
    fn select(&self, line: &[u8]) -> Option<String> {
        let record: Value = serde_json::from_slice(line)
            .inspect_err(|_| tracing::warn!("a damaged record is skipped"))
            .ok()?;
        let wanted = [
            ("device_id", &self.device),
            ("tool", &self.tool),
            ("identity", &self.identity),
            ("event", &self.event),
        ];
        let time = || record["timestamp"].as_str()?.parse::<Timestamp>().ok();
        let matches = wanted
            .iter()
            .all(|(key, value)| value.as_ref().is_none_or(|value| record[key] == **value))
            && (!self.errors || record["error_code"].is_string())
            && (self.since.is_none() || time() >= self.since);
        matches
            .then(|| if io::stdout().is_terminal() { summary(&record) } else { record.to_string() })
    }
}

fn summary(record: &Value) -> String {
    let field = |key: &str| record[key].as_str().unwrap_or("-");
    let what = record["line"]
        .as_str()
        .map(str::to_owned)
        .or(record.get("params").map(Value::to_string))
        .unwrap_or_default();
    let (time, code) = (
        field("timestamp").split('.').next().unwrap_or_default(),
        record["error_code"].as_str().unwrap_or_default(),
    );
    let line = format!(
        "{time}Z {} {:6} {} {} {what} {code}",
        field("identity"),
        field("event"),
        field("device_id"),
        field("tool")
    );
    // An agent chose this text, so it must not be able to steer the reader's terminal.
    line.trim_end().replace(char::is_control, "\u{fffd}")
}
