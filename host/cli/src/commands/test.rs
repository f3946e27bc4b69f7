use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::{Value, json};

use super::call::call;
use crate::host::{Host, HostArgs};
use crate::{Result, output};

#[derive(clap::Args)]
#[command(after_help = "Exits with 1 if a test fails, and with 2 if the file cannot be run.

Examples:
  netsluice test --demo examples/scripts/interfaces.py
  netsluice test --testbed testbed.yaml checks.robot")]
pub struct Args {
    /// An AEtest script (.py) or a Robot Framework suite (.robot)
    file: PathBuf,
    /// Stop the run after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    timeout: u32,
    /// Print the whole result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostArgs,
}

pub async fn run(mut args: Args) -> Result {
    let name = args.file.display();
    let source = std::fs::read_to_string(&args.file).map_err(|cause| format!("{name}: {cause}"))?;
    (args.host.max_result_bytes, args.host.toolsets) = (0, None);
    let host = Host::start(&args.host).await?;
    let (tool, argument) = runner_for(&host, &args.file)?;
    let outcome = call(&host, &tool, json!({argument: source, "timeout": args.timeout})).await?;
    host.stop().await;

    let result: Value = serde_json::from_str(&outcome.json)?;
    let text = |key: &str| result[key].as_str().unwrap_or_default();
    if args.json {
        output::print_json(&outcome.json)?;
    } else {
        std::io::stdout().write_all(text("stdout").as_bytes())?;
        eprint!("{}", text("stderr"));
    }
    if outcome.error.is_some() {
        return Err(format!("{}\n{}", text("message"), text("remediation_hint")).into());
    }
    if !args.json {
        output::print(&format!("{name}: {}", text("overall_result")))?;
        result["artifacts_dir"]
            .as_str()
            .map(|it| output::print(&format!("Files: {it}")))
            .transpose()?;
    }
    Ok(if result["returncode"] == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The tool whose manifest claims the file's extension, and the argument that takes its text.
fn runner_for(host: &Host, file: &Path) -> Result<(String, String)> {
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let registry = host.runtime.plugins.registry();
    let claims =
        || registry.tools().flat_map(|tool| tool.manifest.runs.iter().map(move |it| (tool, it)));
    let (tool, (_, argument)) =
        claims().find(|(_, (claimed, _))| **claimed == extension).ok_or_else(|| {
            let known: Vec<_> = claims().map(|(_, (claimed, _))| format!(".{claimed}")).collect();
            format!("{} is not a test: its name must end in {}", file.display(), known.join(" or "))
        })?;
    Ok((tool.name().to_owned(), argument.clone()))
}
