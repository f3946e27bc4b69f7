//! PAN-OS: one shared candidate, locks that are asked for, and saved files in place of a timer.

mod network;
mod xml;

use super::pipe::Form;
use super::session::Target;
use super::{Command, Context, common, files, format, junos};
use crate::config::{Config, render, statements};
use crate::fault::Fault;
use crate::network::Commit;
use crate::pattern::Args;
use crate::platform::Port;

pub const COMMANDS: &[Command] = &[
    ("show system info", system_info),
    ("show system resources", resources),
    ("show interface all", |context, args| {
        network::hardware(context, args) + &network::logical(context, args)
    }),
    ("show interface hardware", network::hardware),
    ("show interface logical", network::logical),
    ("show routing route", network::routes),
    ("show arp all", network::arp),
    ("show mac all", network::macs),
    // The firewall runs none of these.
    ("show routing protocol bgp summary", |_, _| String::new()),
    ("show routing protocol ospf|ospfv3 neighbor", |_, _| String::new()),
    ("show lldp neighbors all", |_, _| String::new()),
    ("show neighbor interface all", |_, _| String::new()),
    ("show clock", |_, _| format::now("%a %b %e %H:%M:%S UTC %Y\n")),
    ("show log system [<text>]", |context, _| {
        common::log_lines(context, "%Y/%m/%d %H:%M:%S info general", false)
    }),
    ("show filler <0-268435456>", common::filler),
    ("show config running", |context, _| {
        if context.session.as_xml {
            return xml::response(context.platform.version(), &context.router().running);
        }
        format!(
            "config {{\n{}}}\n",
            statements::as_braces("  ", &context.router().running.children)
        )
    }),
    ("show config diff", |context, _| {
        let [old, new] = [&context.router().running, &context.candidate()]
            .map(|config| statements::as_braces("", &config.children));
        render::unified_diff(("running", &old), ("candidate", &new))
    }),
    ("show jobs all", jobs),
    ("delete config saved <word>", |context, args| {
        match context.router_mut().files.remove(args.value(0)) {
            Some(_) => String::new(),
            None => format!("Server error : {} does not exist\n", args.value(0)),
        }
    }),
    ("show config-locks|commit-locks", |context, _| {
        format::line_if("Locked by ", context.router().lock.as_ref().map(|(_, user)| user))
    }),
    ("request config-lock|commit-lock add [comment <text>]", |context, _| {
        match check_unlocked(context) {
            Err(error) => error,
            Ok(()) => {
                context.take_lock();
                "Successfully acquired lock\n".to_owned()
            }
        }
    }),
    ("request config-lock|commit-lock remove", |context, _| {
        let id = context.session.id;
        context.router_mut().lock.take_if(|(holder, _)| *holder == id);
        "Lock released\n".to_owned()
    }),
    ("ping [count <word>] host <ip>", common::unix_ping),
    ("set cli pager on|off", common::set_length),
    ("set cli scripting-mode on|off", common::set_up),
    ("set cli terminal width|height <1-500>", common::set_up),
    ("set cli config-output-format set|default", |context, args| {
        context.session.as_set = args.has("set") && !args.has("default");
        String::new()
    }),
    ("set cli op-command-xml-output on|off", |context, args| {
        context.session.as_xml = args.has("on");
        String::new()
    }),
    ("configure", |context, _| {
        context.start_editing(Target::Shared);
        "Entering configuration mode\n".to_owned()
    }),
    ("exit|quit", common::log_out),
];

pub const EDITING: &[Command] = &[
    ("show [<text>]", |context, args| {
        if context.session.as_set {
            context.form = Form::Set;
        }
        junos::show_statements(context, args, &context.candidate(), "")
    }),
    ("check pending-changes", pending),
    ("commit [force] [description <text>]", |context, _| {
        commit(context).unwrap_or_else(|error| error)
    }),
    ("revert config", |context, _| {
        set_candidate(
            context,
            Ok(context.router().running.clone()),
            "All changes were reverted from configuration",
        )
    }),
    ("load config from <word>", |context, args| {
        set_candidate(
            context,
            files::read_config(context, args.value(0)),
            &format!("Config loaded from {}", args.value(0)),
        )
    }),
    ("save config to <word>", |context, args| {
        files::write(context, args.value(0), context.file_text(&context.candidate()))
            .err()
            .unwrap_or_else(|| format!("Config saved to {}\n", args.value(0)))
    }),
];

fn system_info(context: &mut Context, _: &Args) -> String {
    let (view, platform, (days, hours, minutes, seconds)) =
        (context.view(), context.platform, format::parts(context.view().uptime()));
    let address = view.facts().port(Port::Management).and_then(|port| port.address());
    let [address, mask] = address.map_or(["unknown"; 2].map(str::to_owned), |it| {
        [it.addr(), it.netmask()].map(|it| it.to_string())
    });
    let mac = view.identity().mac(Some(Port::Management)).colons();
    let (host, model, serial, version) =
        (context.hostname(), platform.model(), view.identity().serial(), platform.version());
    format!(
        "\nhostname: {host}\nip-address: {address}\nnetmask: {mask}\nmac-address: {mac}\nuptime: {days} days, {hours}:{minutes:02}:{seconds:02}\nfamily: vm\nmodel: {model}\nserial: {serial}\nsw-version: {version}\noperational-mode: normal\n"
    )
}

fn resources(context: &mut Context, _: &Args) -> String {
    let (load, (total, used, free)) = (context.cpu_percent(), context.memory());
    format!(
        "%Cpu(s): {load:>2}.0 us,  0.0 sy,  0.0 ni, {:>2}.0 id,  0.0 wa,  0.0 hi,  0.0 si,  0.0 st
KiB Mem : {total:>8} total, {free:>8} free, {used:>8} used,        0 buff/cache
KiB Swap:        0 total,        0 free,        0 used. {free:>8} avail Mem
",
        100 - load
    )
}

fn jobs(context: &mut Context, _: &Args) -> String {
    let mut out = format!(
        "\nEnqueued              Dequeued           ID  PositionInQ                              Type                         Status Result Completed\n{}\n",
        "-".repeat(138)
    );
    let mut row = |time: jiff::Timestamp, id: u64, state: &str| {
        let time = time.strftime("%Y/%m/%d %H:%M:%S   %H:%M:%S");
        say!(out, "{time} {id:>12} {:>46} {state:>43}", "Commit");
    };
    let router = context.router();
    if router.committing > 0 {
        row(jiff::Timestamp::now(), router.commits[0].id + 1, "ACT   PEND      55%");
    }
    for commit in &router.commits {
        row(commit.time, commit.id, &format!("FIN     OK {}", commit.time.strftime("%H:%M:%S")));
    }
    out
}

fn pending(context: &mut Context, _: &Args) -> String {
    if context.has_uncommitted() { "yes\n" } else { "no\n" }.to_owned()
}

fn check_unlocked(context: &Context) -> Result<(), String> {
    context.router().locked_against(context.session.id).map_or(Ok(()), |user| {
        Err(format!("Server error : Config is currently locked by {user}\n"))
    })
}

fn set_candidate(context: &mut Context, config: Result<Config, String>, done: &str) -> String {
    match check_unlocked(context)
        .and(config.map_err(|_| "Server error : the file cannot be loaded\n".to_owned()))
    {
        Ok(config) => context.router_mut().candidate = Some(config),
        Err(error) => return error,
    }
    format!("{done}\n")
}

fn commit(context: &mut Context) -> Result<String, String> {
    check_unlocked(context)?;
    if !context.has_uncommitted() {
        return Ok("There are no changes to commit.\n".to_owned());
    }
    if context.faults.has(Fault::CommitFails) {
        return Err("Validation Error:\n configuration is invalid\nCommit failed\n".to_owned());
    }
    context.commit(Commit::new(context.session.user, context.candidate()));
    // A commit releases the lock of whoever made it.
    context.router_mut().lock = None;
    Ok(format!(
        "\nCommit job {} is in progress. Use Ctrl+C to return to command prompt\n...100%\nConfiguration committed successfully\n",
        context.router().commits[0].id
    ))
}
