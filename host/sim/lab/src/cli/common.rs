//! Commands that are much the same on IOS, NX-OS, IOS XR and EOS.

use std::net::Ipv4Addr;

use super::personality::not_authorized;
use super::session::{Answer, Target};
use super::{Command, Context, format};
use crate::Platform;
use crate::config::{Config, render};
use crate::fault::Fault;
use crate::pattern::Args;
use crate::platform::Port;

pub const COMMANDS: &[Command] = &[
    ("enable [<0-15>]", |context, _| enable(context, 3)),
    ("# disable", |context, _| {
        context.session.privileged = !context.platform.has_user_mode();
        String::new()
    }),
    ("exit|logout|quit", log_out),
    ("terminal length <0-512>", set_length),
    ("terminal width <0-32767>", set_up),
    ("terminal [no] monitor", |_, _| String::new()),
    ("terminal session-timeout <0-525600>", set_up),
    ("show privilege", |context, _| {
        format!("Current privilege level is {}\n", if context.session.privileged { 15 } else { 1 })
    }),
    ("show clock", clock),
    ("show users", |context, _| {
        format!(
            "    Line       User       Host(s)              Idle       Location\n*  1 vty 0     {:<10} idle                 00:00:00 {}\n",
            context.session.user,
            login_ends(context).1
        )
    }),
    ("show filler <0-268435456>", filler),
    ("# show running-config", |context, _| show_config(context, &context.router().running)),
    ("# show running-config interface <interface>", show_interface_config),
    ("traceroute [vrf <word>] <ip> [<text>]", traceroute),
    ("# clear counters [<interface>]", |context, _| {
        context.confirm("Clear \"show interface\" counters on all interfaces ", clear_counters)
    }),
    ("# reload", |context, _| context.confirm("Proceed with reload? ", reload)),
];

/// The device's address and the client's, as the device sees them.
pub fn login_ends(context: &Context) -> (String, String) {
    let Some(station) = context.faults.text(Fault::Station) else {
        return (Ipv4Addr::LOCALHOST.to_string(), Ipv4Addr::LOCALHOST.to_string());
    };
    (context.view().identity().address(Port::Management).addr().to_string(), station.to_owned())
}

pub fn log_out(context: &mut Context, _: &Args) -> String {
    context.session.closed = true;
    String::new()
}

fn enable(context: &mut Context, attempts: u8) -> String {
    if context.session.privileged {
        return String::new();
    }
    context.ask("Password: ", Answer::Hidden, move |context, password| {
        context.session.privileged = password == context.device.enable_password();
        if attempts == 1 && !context.session.privileged {
            "% Bad secrets\n\n".to_owned()
        } else {
            enable(context, attempts - 1)
        }
    })
}

/// Accepts a terminal setting, unless AAA refuses it.
pub fn set_up(context: &mut Context, args: &Args) -> String {
    let refused = context
        .faults
        .text(Fault::RefuseSetup)
        .is_some_and(|when| when == "always" || !context.session.privileged);
    if refused { not_authorized(context.platform, &args.line()) } else { String::new() }
}

pub fn set_length(context: &mut Context, args: &Args) -> String {
    let refusal = set_up(context, args);
    if !refusal.is_empty() {
        return refusal;
    }
    let length = args.number(0).unwrap_or(if args.has("on") { 24 } else { 0 });
    context.session.length = length as usize;
    match context.platform {
        Platform::Eos if length == 0 => "Pagination disabled.\n".to_owned(),
        Platform::Junos => format!("Screen length set to {length}\n"),
        _ => String::new(),
    }
}

pub fn configure(context: &mut Context, _: &Args) -> String {
    context.start_editing(Target::Running);
    if context.platform == Platform::Eos {
        ""
    } else {
        "Enter configuration commands, one per line.  End with CNTL/Z.\n"
    }
    .to_owned()
}

fn clock(context: &mut Context, _: &Args) -> String {
    format::now(match context.platform {
        Platform::Eos => "%a %b %e %H:%M:%S %Y\nTimezone: UTC\nClock source: local\n",
        Platform::Nxos => "%H:%M:%S%.3f UTC %a %b %d %Y\nTime source is NTP\n",
        _ => "%H:%M:%S%.3f UTC %a %b %-d %Y\n",
    })
}

/// Numbered lines of 64 bytes, as many as make up the size asked for.
pub fn filler(_: &mut Context, args: &Args) -> String {
    let lines = args.number(0).unwrap_or(0).div_ceil(64);
    (1..=lines)
        .map(|number| {
            format!("{number:010} abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ\n")
        })
        .collect()
}

/// A configuration under the heading that the platform gives it.
pub fn show_config(context: &Context, config: &Config) -> String {
    let (text, (time, user), version) =
        (context.file_text(config), &context.router().changed, context.platform.version());
    let changed = time.strftime("%a %b %e %H:%M:%S %Y");
    match context.platform {
        Platform::Nxos => {
            let now = format::now("%a %b %e %H:%M:%S %Y");
            format!(
                "\n!Command: show running-config\n!Running configuration last done at: {changed}\n!Time: {now}\n\n{text}"
            )
        }
        Platform::Iosxr => format!(
            "Building configuration...\n!! IOS XR Configuration {version}\n!! Last configuration change at {changed} by {user}\n!\n{text}\n"
        ),
        Platform::Eos => format!(
            "! Command: show running-config\n! device: {} (vEOS-lab, EOS-{version})\n!\n{text}",
            context.hostname()
        ),
        _ => {
            let (size, changed) = (text.len(), time.strftime("%H:%M:%S UTC %a %b %-d %Y"));
            format!(
                "Building configuration...\n\nCurrent configuration : {size} bytes\n!\n! Last configuration change at {changed} by {user}\n!\n{text}\n"
            )
        }
    }
}

fn show_interface_config(context: &mut Context, args: &Args) -> String {
    let Some(section) = context.router().running.child(&format!("interface {}", args.value(0)))
    else {
        return context.no_such(args);
    };
    let text = render::sections(context.platform, [section]);
    if context.platform.is_ios() {
        format!(
            "Building configuration...\n\nCurrent configuration : {} bytes\n!\n{text}end\n\n",
            text.len()
        )
    } else {
        text
    }
}

/// The log, each line under a time stamp of this format.
pub fn log_lines(context: &Context, stamp: &str, host: bool) -> String {
    let host = if host { format!(" {}", context.hostname()) } else { String::new() };
    context
        .router()
        .log
        .iter()
        .map(|(time, message)| format!("{}{host} {message}\n", time.strftime(stamp)))
        .collect()
}

/// The address that a ping or trace aims at, whether it answers, and the routers on the way.
pub fn probe(context: &Context, args: &Args) -> (Ipv4Addr, bool, Vec<Ipv4Addr>) {
    let target =
        args.values().find_map(|value| value.parse().ok()).unwrap_or(Ipv4Addr::UNSPECIFIED);
    let vrf = args.after("vrf").or_else(|| option(args, "vrf")).filter(|vrf| *vrf != "default");
    let trace = context.view().trace(vrf, target);
    (target, trace.reached, trace.hops)
}

/// The word after `name` among a command's trailing options.
fn option<'a>(args: &'a Args, name: &str) -> Option<&'a str> {
    args.values()
        .last()?
        .split_whitespace()
        .skip_while(|word| word.len() < 3 || !name.starts_with(word))
        .nth(1)
}

fn ping_count(args: &Args) -> usize {
    option(args, "repeat")
        .or_else(|| option(args, "count"))
        .and_then(|count| count.parse().ok())
        .unwrap_or(5)
        .clamp(1, 10_000)
}

pub fn cisco_ping(context: &mut Context, args: &Args) -> String {
    let ((target, reached, _), count) = (probe(context, args), ping_count(args));
    let size = option(args, "size").unwrap_or("100");
    let mut out = format!(
        "Type escape sequence to abort.\nSending {count}, {size}-byte ICMP Echos to {target}, timeout is 2 seconds:\n"
    );
    out += &format::line_if(
        "Packet sent with a source address of ",
        option(args, "source").filter(|source| source.parse::<Ipv4Addr>().is_ok()),
    );
    if reached {
        say!(
            out,
            "{}\nSuccess rate is 100 percent ({count}/{count}), round-trip min/avg/max = 1/1/2 ms",
            "!".repeat(count)
        );
    } else {
        say!(out, "{}\nSuccess rate is 0 percent (0/{count})", ".".repeat(count));
    }
    out
}

pub fn unix_ping(context: &mut Context, args: &Args) -> String {
    let ((target, reached, hops), count, platform) =
        (probe(context, args), ping_count(args), context.platform);
    let mut out = match platform {
        Platform::Eos => format!("PING {target} ({target}) 72(100) bytes of data.\n"),
        _ => format!("PING {target} ({target}): 56 data bytes\n"),
    };
    for sequence in 0..count {
        if reached {
            say!(
                out,
                "64 bytes from {target}: icmp_seq={sequence} ttl={} time=1.000 ms",
                65 - hops.len()
            );
        } else if platform == Platform::Nxos {
            say!(out, "Request {sequence} timed out");
        }
    }
    let (received, loss) = if reached { (count, 0) } else { (0, 100) };
    let (counts, times) = match platform {
        Platform::Eos => (
            format!("received, {loss}% packet loss, time 4ms"),
            "rtt min/avg/max/mdev = 1.000/1.000/1.000/0.000 ms",
        ),
        Platform::Nxos => (
            format!("packets received, {loss}.00% packet loss"),
            "round-trip min/avg/max = 1.000/1.000/1.000 ms",
        ),
        _ => (
            format!("packets received, {loss}% packet loss"),
            "round-trip min/avg/max/stddev = 1.000/1.000/1.000/0.000 ms",
        ),
    };
    say!(
        out,
        "\n--- {target} ping statistics ---\n{count} packets transmitted, {received} {counts}"
    );
    out + &format::line_if("", reached.then_some(times))
}

pub fn traceroute(context: &mut Context, args: &Args) -> String {
    let (target, reached, hops) = probe(context, args);
    let is_cisco = context.platform.is_ios() || context.platform == Platform::Iosxr;
    let mut out = if is_cisco {
        format!(
            "Type escape sequence to abort.\nTracing the route to {target}\nVRF info: (vrf in name/id, vrf out name/id)\n"
        )
    } else {
        format!("traceroute to {target} ({target}), 30 hops max, 40 byte packets\n")
    };
    for (number, hop) in (1..).zip(&hops) {
        let times = if is_cisco {
            "1 msec 1 msec 1 msec".to_owned()
        } else {
            format!("({hop})  1.000 ms  1.000 ms  1.000 ms")
        };
        say!(out, "{number:>3} {hop} {times}");
    }
    if !reached {
        say!(out, "{:>3}  *  *  *", hops.len() + 1);
    }
    out
}

fn clear_counters(context: &mut Context) -> String {
    for clock in &mut context.router_mut().clocks {
        clock.earlier = std::time::Duration::ZERO;
        clock.up_since = clock.up_since.map(|_| std::time::Instant::now());
    }
    String::new()
}

/// Drops every session and loses what was not saved. Platforms that commit have nothing unsaved.
pub fn reload(context: &mut Context) -> String {
    let commits = context.platform == Platform::Iosxr || context.platform.uses_statements();
    let router = context.router_mut();
    if !commits {
        router.running = router.startup.clone();
    }
    (router.timer, router.candidate) = (None, None);
    router.sessions.clear();
    router.note("%SYS-5-RESTART: System restarted".to_owned());
    context.site.changed(context.at, "system");
    context.device.drop_connections();
    String::new()
}
