mod folder;
mod junit;
mod secrets;

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::{Map, Value, json};

use self::folder::Folder;
use super::call::call;
use crate::host::{Host, HostArgs};
use crate::{Result, output};

/// A tool with this argument is given the devices that the file names.
const DEVICES: &str = "device_names";
/// A tool with this argument is given the files around the test.
const FILES: &str = "files";
/// A tool with this argument is told the test's `path` among them, its working `folder`, `argv` and `env`.
const LAUNCH: &str = "launch";
/// A tool with this argument takes parameters and a selection.
const ARGUMENTS: &str = "arguments";

#[derive(clap::Args)]
#[command(after_help = "Exits with 1 if a test fails, and with 2 if the file cannot be run.

Examples:
  netsluice test --demo examples/scripts/interfaces.py
  netsluice test --testbed testbed.yaml checks.robot
  netsluice test --testbed testbed.yaml job.py --groups sanity --parameter mtu=9000 -- --site ams")]
pub struct Args {
    /// An AEtest script or job file (.py), a Robot Framework suite (.robot), a Blitz test (.yaml) or a script component (.wasm)
    file: PathBuf,
    /// Stop the run after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    timeout: u32,
    /// Print the whole result as JSON
    #[arg(long)]
    json: bool,
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// The folder that the test may read, but for its secrets [default: the working folder if the test is below it, else the test's own]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// A script parameter, whose value is JSON or else text; repeatable
    #[arg(long, short, value_name = "NAME=VALUE", value_parser = assignment)]
    parameter: Vec<(String, String)>,
    /// An AEtest datafile
    #[arg(long, value_name = "FILE")]
    datafile: Option<String>,
    /// Run only these sections: a pattern, or logic such as "Or('setup', Not('bgp'))"
    #[arg(long, value_name = "LOGIC")]
    uids: Option<String>,
    /// Run only the test cases of these groups, written as for --uids
    #[arg(long, value_name = "LOGIC")]
    groups: Option<String>,
    /// A variable for the test's environment, which is otherwise empty; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    #[command(flatten)]
    host: HostArgs,
    /// The script's own command line
    #[arg(last = true, value_name = "ARGUMENT")]
    argv: Vec<String>,
}

fn assignment(text: &str) -> std::result::Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub async fn run(mut args: Args) -> Result {
    (args.host.max_result_bytes, args.host.toolsets) = (0, None);
    let name = args.file.display();
    let write_junit = |result: &Value| match &args.junit {
        Some(path) => std::fs::write(path, junit::render(&name.to_string(), result))
            .map_err(|cause| format!("{}: {cause}", path.display())),
        None => Ok(()),
    };
    // So that an earlier run's file never stands for this one, and a bad path shows before any change.
    write_junit(&json!({"message": "the run did not finish"}))?;
    let prepared =
        Host::start(&args.host).await.and_then(|host| Ok((call_for(&host, &args)?, host)));
    if let Err(cause) = &prepared {
        write_junit(&json!({"message": cause.to_string()}))?;
    }
    let ((tool, mut arguments), host) = prepared?;
    arguments["timeout"] = args.timeout.into();
    let outcome = call(&host, &tool, arguments).await?;
    host.stop().await;

    let result: Value = serde_json::from_str(&outcome.json)?;
    write_junit(&result)?;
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

/// The tool that runs the file, and its arguments.
fn call_for(host: &Host, args: &Args) -> Result<(String, Value)> {
    let file = &args.file;
    let name = file.display();
    let given = script_arguments(args);
    let require = |is_taken: bool| match is_taken {
        true => Ok(()),
        false => Err(format!("{name} takes no parameters, selection, variables or command line")),
    };
    let has_launch_options = !args.argv.is_empty() || !args.env.is_empty();
    if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wasm")) {
        require(!has_launch_options)?;
        let plugin = super::plugin::open(file)?;
        let tool = plugin.manifest.script_tool.clone().ok_or(format!("{name} has no script"))?;
        host.runtime.plugins.try_out(&plugin).map_err(|cause| format!("{name}: {cause}"))?;
        return Ok((tool, json!({ARGUMENTS: given})));
    }
    let source = std::fs::read_to_string(file).map_err(|cause| format!("{name}: {cause}"))?;
    let (tool, argument) = runner_for(host, file)?;
    let mut arguments = json!({});
    let schema = &host.runtime.find_tool(&tool)?.manifest.schema;
    let takes = |name: &str| schema.get("properties").is_some_and(|it| it.get(name).is_some());
    require((given.is_empty() || takes(ARGUMENTS)) && (!has_launch_options || takes(LAUNCH)))?;
    if !given.is_empty() {
        arguments[ARGUMENTS] = given.into();
    }
    let folder = Folder::around(file, args.folder.as_deref())?;
    if takes(FILES) {
        // Reading the inventory teaches the gate its passwords. Without one there are none.
        let _ = host.runtime.gate.inventory();
        arguments[FILES] = folder.read(&host.runtime.gate, &private_paths(host, &args.host)).into();
    }
    if takes(LAUNCH) {
        let env: Map<_, _> = args.env.iter().map(|it| (it.0.clone(), json!(it.1))).collect();
        arguments[LAUNCH] = json!({"path": folder.path(), "folder": folder.working(), "argv": args.argv, "env": env});
    }
    if takes(DEVICES) {
        // One that reads other files finds the names itself.
        let named = if takes(LAUNCH) { Vec::new() } else { devices_named_in(host, &source)? };
        arguments[DEVICES] = named.into();
    }
    arguments[argument] = source.into();
    Ok((tool, arguments))
}

fn script_arguments(args: &Args) -> Map<String, Value> {
    let typed = |text: &String| serde_json::from_str(text).unwrap_or_else(|_| json!(text));
    let parameters = args.parameter.iter().map(|(name, value)| (name.clone(), typed(value)));
    let options = [("datafile", &args.datafile), ("uids", &args.uids), ("groups", &args.groups)];
    let options = options.map(|(name, value)| Some((name.to_owned(), json!(value.as_ref()?))));
    parameters.chain(options.into_iter().flatten()).collect()
}

/// What the host itself reads and writes, wherever it lies and whatever it is called.
fn private_paths(host: &Host, args: &HostArgs) -> Vec<PathBuf> {
    let (settings, places) = (&host.settings, &args.places);
    let always = [settings.state.path(), settings.database.as_path(), settings.audit_log.as_path()];
    let named = [&args.testbed, &settings.testbed, &places.policy, &places.state.env_file];
    always.into_iter().map(Path::to_owned).chain(named.into_iter().flatten().cloned()).collect()
}

fn devices_named_in(host: &Host, source: &str) -> Result<Vec<String>> {
    let is_separator = |it: char| it.is_whitespace() || "\"',:[]{}".contains(it);
    let words: HashSet<&str> = source.split(is_separator).collect();
    let is_named = |name: &String| {
        words.contains(name.as_str()) || (name.contains(is_separator) && source.contains(name))
    };
    let inventory = host.runtime.gate.inventory()?;
    let named =
        inventory.devices().iter().filter(|it| it.alias.iter().chain([&it.name]).any(is_named));
    Ok(named.map(|device| device.name.clone()).collect())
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
            format!(
                "{} is not a test: its name must end in {} or .wasm",
                file.display(),
                known.join(", ")
            )
        })?;
    Ok((tool.name().to_owned(), argument.clone()))
}
