use std::collections::{BTreeSet, HashMap, HashSet};
use std::process::ExitCode;
use std::sync::Arc;

use futures::future::join_all;
use futures::{StreamExt, stream};
use netsluice_access_cli::Platforms;
use netsluice_api::manifest::Grant;
use netsluice_gate::{Caller, Origin, Rights, subject};
use netsluice_imports::Runtime;
use netsluice_inventory::{Device, Endpoint};

use crate::host::{Host, HostArgs};
use crate::{Result, output};

const LOGINS_AT_ONCE: usize = 128;
/// A lower limit on open files is worth a warning.
const USUAL_FILES: u64 = 1024;

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 1 if anything is an error.\n\nExample:\n  netsluice check --testbed testbed.yaml --connect"
)]
pub struct Args {
    /// Also log in to each device
    #[arg(long)]
    connect: bool,
    /// Print the devices as they were read, without passwords, and check nothing else
    #[arg(long, conflicts_with = "connect")]
    list: bool,
    #[command(flatten)]
    host: HostArgs,
}

#[derive(Default)]
struct Findings(Vec<[String; 3]>);

impl Findings {
    fn add(&mut self, status: &str, subject: &str, detail: impl ToString) {
        self.0.push([status.to_owned(), subject.to_owned(), detail.to_string()]);
    }

    fn add_result(&mut self, subject: &str, result: netsluice_api::Result<String>) {
        match result {
            Ok(detail) => self.add("ok", subject, detail),
            Err(error) => self.add("error", subject, error),
        }
    }
}

pub async fn run(args: Args) -> Result {
    if args.list {
        return list(&args.host).await;
    }
    let mut findings = Findings::default();
    match Host::start(&args.host).await {
        Ok(host) => {
            check_policy(&args.host, &host.runtime, &mut findings).await;
            check_machine(&host, &mut findings);
            check_plugins(&host.runtime, &mut findings).await;
            check_testbed(&host.runtime, args.connect, &mut findings).await?;
            if let Some(warning) = host.runtime.gate.stores_warning() {
                findings.add("warning", "credentials", warning);
            }
            match host.runtime.changes.unsettled().await {
                Ok(changes) => changes.iter().for_each(|it| findings.add("error", it.device(), it)),
                Err(error) => findings.add("error", "changes", error),
            }
            host.stop().await;
        }
        Err(error) => findings.add("error", "start-up", error),
    }
    let failed = findings.0.iter().any(|[status, ..]| status == "error");
    output::print_table(["status", "subject", "detail"], findings.0)?;
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

async fn list(args: &HostArgs) -> Result {
    let host = Host::start(args).await?;
    let inventory = host.runtime.gate.inventory();
    host.stop().await;
    let inventory = inventory?;
    inventory.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
    let row = |device: &Arc<Device>| {
        let text = |value: &Option<String>| value.clone().unwrap_or_default();
        let (cli, netconf, rest) = (device.cli(), device.netconf(), device.rest());
        let endpoint = (cli.map(|it| it.endpoint).or(netconf.map(|it| it.endpoint)))
            .or(rest.map(|it| it.endpoint))
            .ok();
        let of = |read: fn(&Endpoint) -> String| endpoint.as_ref().map(read).unwrap_or_default();
        [
            device.name.clone(),
            of(|it| it.host.clone()),
            of(|it| it.port.to_string()),
            text(&device.os),
            of(|it| it.username.clone().unwrap_or_default()),
            of(|it| Vec::from_iter(it.jump_hosts.iter().map(|hop| &*hop.label)).join(",")),
            text(&device.site),
            text(&device.role),
            device.tags.join(","),
            device.fault.as_ref().map(|fault| fault.message.clone()).unwrap_or_default(),
        ]
    };
    let columns =
        ["name", "address", "port", "os", "username", "via", "site", "role", "tags", "error"];
    output::print_table(columns, inventory.devices().iter().map(row))?;
    let failed = inventory.devices().iter().any(|device| device.fault.is_some());
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

async fn check_policy(args: &HostArgs, runtime: &Runtime, findings: &mut Findings) {
    match &args.places.policy {
        Some(path) => findings.add("ok", "policy", path.display()),
        None if args.demo => findings.add("ok", "policy", "changes to the demo lab are allowed"),
        None => findings.add("ok", "policy", "none: reads work, and every write is denied"),
    }
    let registry = runtime.plugins.registry();
    for name in runtime.gate.policy().plugin_names() {
        if !registry.plugins.iter().any(|plugin| plugin.name() == name) {
            findings.add(
                "warning",
                "policy",
                format!("it grants rights to {name}, which is not loaded"),
            );
        }
    }
    for (name, secret) in runtime.gate.policy().secrets() {
        match runtime.gate.fetch_secret(name, secret).await {
            Err(error) => findings.add("error", "policy", error.message),
            Ok(value) if value.expose() == secret.source() => {
                let detail =
                    format!("the file holds the value of `{name}` itself; use %ENV{{NAME}}");
                findings.add("warning", "policy", detail);
            }
            Ok(_) => findings.add("ok", "policy", format!("%SECRET{{{name}}} has a value")),
        }
    }
    if runtime.settings.cli.idle.is_zero() {
        findings.add(
            "warning",
            "environment",
            "PYATS_MCP_CONN_CACHE_TTL is 0, so every call logs in again; unset it",
        );
    }
}

fn check_machine(host: &Host, findings: &mut Findings) {
    if let Some(warning) = host.settings.storage_warning() {
        findings.add("warning", "machine", warning);
    }
    if let Some(files) = netsluice_os::resources::max_open_files().filter(|it| *it < USUAL_FILES) {
        let at_once = host.runtime.gate.devices_at_once();
        let detail = format!(
            "only {files} files may be open, so a call works on {at_once} devices at once; raise `ulimit -Hn`"
        );
        findings.add("warning", "machine", detail);
    }
}

async fn check_plugins(runtime: &Runtime, findings: &mut Findings) {
    let registry = runtime.plugins.registry();
    findings.add(
        "ok",
        "plugins",
        format!("{} plugins offer {} tools", registry.plugins.len(), runtime.list_tools().len()),
    );
    for problem in &registry.problems {
        findings.add("error", &problem.file.display().to_string(), &problem.cause);
    }
    for plugin in registry.plugins.iter().filter(|plugin| !plugin.is_bundled()) {
        let mut prepared = runtime.plugins.prepare(plugin).await;
        for os in plugin.manifest.driver.iter().flat_map(|driver| &driver.os) {
            prepared = prepared.and(runtime.plugins.describe(plugin, os).await.map(drop));
        }
        findings.add_result(
            plugin.name(),
            prepared.map(|()| format!("version {}", plugin.manifest.version)),
        );
    }
}

async fn check_testbed(
    runtime: &Arc<Runtime>,
    connect: bool,
    findings: &mut Findings,
) -> Result<()> {
    if !runtime.gate.has("testbed") {
        findings.add(
            "warning",
            "testbed",
            "none: pass --testbed or --inventory, or set PYATS_TESTBED_PATH",
        );
        return Ok(());
    }
    let inventory = runtime.gate.inventory();
    findings.add_result(
        "testbed",
        inventory.clone().map(|inventory| format!("{} devices", inventory.devices().len())),
    );
    let Ok(inventory) = inventory else { return Ok(()) };
    inventory.warnings().iter().for_each(|warning| findings.add("warning", "testbed", warning));
    let subjects =
        inventory.devices().iter().map(|it| subject(it, it.os.as_deref().unwrap_or_default()));
    for rule in runtime.gate.policy().idle_rules(&subjects.collect::<Vec<_>>()) {
        findings.add("warning", "policy", format!("{rule} matches no device"));
    }
    for (name, secret) in runtime.gate.policy().secrets() {
        if !inventory.devices().iter().any(|device| secret.is_for(&device.name)) {
            findings.add("warning", "policy", format!("%SECRET{{{name}}} is for no device"));
        }
    }

    let stored: HashSet<_> =
        inventory.devices().iter().flat_map(|it| it.stored_secrets()).collect();
    let read = join_all(stored.iter().map(|secret| runtime.gate.check_stored(secret))).await;
    if !stored.is_empty() {
        let good = read.iter().flatten().count();
        let detail = format!("{good} of {} in Vault or the keyring can be read", stored.len());
        findings.add(if good == stored.len() { "ok" } else { "error" }, "credentials", detail);
    }
    let unread: HashMap<_, _> =
        stored.iter().zip(read).filter_map(|(secret, read)| Some((*secret, read.err()?))).collect();

    let bar = super::call::progress_bar()?;
    bar.set_length(inventory.devices().len() as u64);
    let checks = stream::iter(inventory.devices()).map(async |device| {
        match device.stored_secrets().find_map(|secret| unread.get(secret)) {
            Some(error) => (device, Err(error.clone())),
            None => (device, check_device(runtime, device, connect).await),
        }
    });
    let mut checks = checks.buffered(LOGINS_AT_ONCE);
    while let Some((device, result)) = checks.next().await {
        bar.inc(1);
        if connect || result.is_err() {
            findings
                .add_result(&device.name, result.map_err(|error| runtime.gate.redact_error(error)));
        }
    }
    bar.finish_and_clear();
    Ok(())
}

async fn check_device(
    runtime: &Runtime,
    device: &Arc<Device>,
    connect: bool,
) -> netsluice_api::Result<String> {
    if let Some(fault) = &device.fault {
        return Err(fault.clone());
    }
    let cli = device.cli().ok();
    if let Some(os) = device.os.as_ref().filter(|_| cli.as_ref().is_some_and(|it| !it.learn_os)) {
        runtime.plugins.driver(os).await?;
    }
    if !connect {
        return Ok(String::new());
    }
    let grants = BTreeSet::from([Grant::Show, Grant::NetconfConnect, Grant::NetconfRead]);
    let rights = Rights { grants, devices: None };
    let caller = Arc::new(Caller::new(Origin::local(), "", "check", rights));
    if cli.is_some() {
        return match runtime.cli.log_in(&caller, device).await? {
            Some(enable_failure) => Err(enable_failure),
            None => Ok(format!(
                "logged in with the {} driver",
                runtime.cli.driver(&caller, device).await?.os
            )),
        };
    }
    if device.netconf().is_err() {
        return Ok("it has neither a command line nor NETCONF, and was not tried".to_owned());
    }
    runtime.netconf.try_login(&caller, device).await?;
    Ok("logged in over NETCONF".to_owned())
}
