//! `parse --batch`: a JSON line in and one out for each case, in order.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::os::fd::AsFd;

use futures::{StreamExt, stream};
use netsluice_broker::compact;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::Parsers;
use crate::process;

const CASES_AT_ONCE: usize = 8;
const BUFFER_BYTES: usize = 256 << 10;

#[derive(Deserialize)]
struct Case {
    #[serde(default)]
    id: Value,
    os: String,
    command: String,
    output: String,
}

pub async fn run(parsers: Parsers, input: impl Read + Send + 'static) -> io::Result<()> {
    process::widen_pipes();
    let (sender, cases) = mpsc::channel(CASES_AT_ONCE);
    std::thread::Builder::new().spawn(move || {
        if let Err(cause) = read_cases(input, &sender) {
            let _ = sender.blocking_send(Err(cause));
        }
    })?;
    // On a worker, a lone case is parsed and answered without waking another thread.
    tokio::spawn(answer_cases(parsers, cases)).await?
}

async fn answer_cases(
    parsers: Parsers,
    mut cases: mpsc::Receiver<io::Result<Case>>,
) -> io::Result<()> {
    let parsers = &parsers;
    let answers = stream::poll_fn(|context| cases.poll_recv(context)).map(|case| async move {
        let Case { id, os, command, output } = case?;
        io::Result::Ok((id, parsers.parse(&os, &command, output).await))
    });
    let mut answers = std::pin::pin!(answers.buffered(CASES_AT_ONCE));
    // `Stdout` would search every result for line ends.
    let out = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    while let Some(answer) = answers.next().await {
        match answer? {
            (id, Ok((engine, parsed))) => {
                let has_lines = memchr::memchr2(b'\n', b'\r', parsed.as_bytes()).is_some();
                let parsed = if has_lines { compact(&parsed) } else { parsed };
                writeln!(out, r#"{{"id":{id},"engine":{},"parsed":{parsed}}}"#, json!(engine))?
            }
            (id, Err(reasons)) => {
                let declined = json!({"id": id, "engine": null, "parsed": null, "reason": reasons});
                writeln!(out, "{declined}")?
            }
        }
        out.flush()?;
    }
    Ok(())
}

fn read_cases(input: impl Read, cases: &mpsc::Sender<io::Result<Case>>) -> io::Result<()> {
    let (mut input, mut line) = (BufReader::with_capacity(BUFFER_BYTES, input), Vec::new());
    for number in 1_u64.. {
        line.clear();
        if input.read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if json.is_empty() {
            continue;
        }
        let case = serde_json::from_slice(json).map_err(|cause| {
            io::Error::other(format!(
                "line {number} is not an object of os, command and output: {cause}"
            ))
        })?;
        if cases.blocking_send(Ok(case)).is_err() {
            break;
        }
    }
    Ok(())
}
