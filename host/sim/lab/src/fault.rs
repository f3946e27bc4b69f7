//! Ways in which a device can be told to misbehave.

use std::str::FromStr;
use std::time::Duration;

use crate::SimError;

/// What follows a fault's name, with the default where there is one.
#[derive(Clone, Copy)]
enum Takes {
    Nothing,
    Number(&'static str),
    Text(&'static str),
    OneOf(&'static str),
    /// A count of lines from now, or text that a line holds.
    Line,
}

macro_rules! faults {
    ($($variant:ident $name:literal $takes:expr, $help:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Fault { $($variant),* }

        const CATALOG: &[(Fault, &str, Takes, &str)] = {
            use Takes::*;
            &[$((Fault::$variant, $name, $takes, $help)),*]
        };
    };
}

faults! {
    Banner "banner" Number("300"), "A login banner with lines that end in # and >, then a pause in ms";
    Acknowledge "acknowledge" Nothing, "A disclaimer waits for a key before the first prompt";
    PasswordChange "password-change" Nothing, "The device demands a new password at login";
    PromptInOutput "prompt-in-output" Number("50"), "A description ends like a prompt, and output pauses for some ms after such lines";
    LongHostname "long-hostname" Nothing, "A hostname that IOS cuts short in configuration mode";
    Syslog "syslog" OneOf("all|login|echo|prompt"), "Log messages arrive at login, inside the echo or after the prompt";
    Ansi "ansi" Nothing, "Prompts and the pager carry escape sequences";
    WrappedEcho "wrapped-echo" OneOf("scroll|repaint|wrap"), "The terminal stays 80 columns wide and long commands are redrawn";
    RefuseSetup "refuse-setup" OneOf("always|until-enable"), "Commands that turn off paging or set the width are refused";
    UserMode "user-mode" Nothing, "Logins start in user mode and need `enable`";
    NonUtf8 "non-utf8" Nothing, "A description holds Latin-1 bytes";
    SlowEcho "slow-echo" Number("1000"), "The echo of each line waits some ms";
    SlowOutput "slow-output" Number("1000"), "Each `show` is silent for some ms";
    Routes "routes" Number("100000"), "The routing table holds this many more routes";
    ByteAtATime "byte-at-a-time" Nothing, "Every byte is written on its own";
    NotAuthorized "not-authorized" Text("show"), "Commands that hold the text are refused by AAA";
    IgnorePipes "ignore-pipes" Nothing, "Output filters are accepted and not applied";
    HighCpu "high-cpu" Number("97"), "CPU use in percent";
    HighMemory "high-memory" Number("95"), "Memory use in percent";
    InterfaceErrors "interface-errors" Number("4242"), "CRC errors on the port to the next router";
    IdleDrop "idle-drop" Number("1000"), "A session idle for some ms is closed";
    IdleFreeze "idle-freeze" Number("1000"), "A session idle for some ms never answers again";
    VtyLimit "vty-limit" Number("0"), "Only this many sessions fit; the next is told so and closed";
    Lockout "lockout" Number("3"), "This many failed logins, across the lab, lock the account";
    RejectLogin "reject-login" Nothing, "Every password is wrong";
    Unreachable "unreachable" Nothing, "Connections are dropped and new ones reset";
    SilentCut "silent-cut" Nothing, "While the device is unreachable, connections hang instead of closing";
    DropBefore "drop-before" Line, "Once, the connection drops before the line runs";
    DropAfter "drop-after" Line, "Once, the line runs and the connection drops before the reply";
    HangAfter "hang-after" Line, "Once, the line runs and the session never answers again";
    RejectLine "reject-line" Text(""), "Configuration lines that hold the text are rejected";
    IgnoreLine "ignore-line" Text(""), "Configuration lines that hold the text are dropped without a word";
    Notice "notice" Text(""), "Configuration lines that hold the text take effect, and print a notice that starts with %";
    VtpServer "vtp-server" Nothing, "IOS keeps VLANs 1 to 1005 out of its configuration, where no replace or timer reaches them, and refuses higher ones";
    SlowCommit "slow-commit" Number("1000"), "A commit takes effect after some ms, even if its session has ended";
    LateRevert "late-revert" Number("60"), "A timer goes back some seconds after it has run out";
    SshRateLimit "ssh-rate-limit" Number("1000"), "An SSH connection within some ms of the last accepted one is reset";
    CommitFails "commit-fails" Nothing, "Commits fail and change nothing";
    OtherEngineDown "other-engine-down" Nothing, "Each Junos commit first prints an error about the other routing engine";
    StuckRollback "stuck-rollback" Text("description"), "A replace or rollback cannot remove lines that hold the text";
    NoArchive "no-archive" Nothing, "IOS has no `archive`, and so no rollback timer";
    Eos432 "eos-4.32" Nothing, "EOS lists a session whose timer runs as committed, as it does from release 4.32";
    FileSystem "file-system" Text("unix"), "IOS has only this file system, in place of flash and bootflash";
    NewImage "new-image" Nothing, "IOS asks before it saves over the configuration of another image";
    NoFlash "no-flash" Nothing, "Files cannot be written";
    Legacy "legacy" OneOf("group14|group1"), "SSH offers only SHA-1, ssh-rsa and CBC ciphers";
    Gex2048 "gex-2048" OneOf("sha256|sha1"), "SSH offers only group exchange, with a 2048-bit group";
    NistOnly "nist-only" Nothing, "SSH offers only ecdh-sha2-nistp256";
    KeyboardInteractive "keyboard-interactive" OneOf("password|empty-round|disclaimer|second-factor"), "SSH offers only keyboard-interactive login";
    Rekey "rekey" Number("65536"), "SSH exchanges keys again after this many bytes";
    ChangedHostKey "changed-host-key" Nothing, "SSH presents another host key";
    BehindBastion "behind-bastion" Nothing, "Only the bastion reaches the device; set at the start, it adds the bastion";
    NoForwarding "no-forwarding" Nothing, "The bastion refuses to forward";
    Redirect "redirect" Text(""), "Every HTTP request is answered with a redirect to this URL";
    Station "station" Text("172.16.255.1"), "Logins are seen to come from this address to the management port, as behind a NAT";
    TerminalServer "terminal-server" Nothing, "Telnet reaches a console: silent until Enter, and left as the last user left it";
}

/// One line per fault: how it is written, and what it does.
pub fn describe_faults() -> String {
    let describe = |(_, name, takes, help): &(Fault, &str, Takes, &str)| {
        let usage = match takes {
            Takes::Nothing => (*name).to_owned(),
            Takes::Text("") => format!("{name}=TEXT"),
            Takes::Number(value) | Takes::Text(value) | Takes::OneOf(value) => {
                format!("{name}[={value}]")
            }
            Takes::Line => format!("{name}=N|TEXT"),
        };
        format!("{usage}\n    {help}\n")
    };
    CATALOG.iter().map(describe).collect()
}

impl Fault {
    fn look_up(name: &str) -> Result<(Self, &'static str, Takes), SimError> {
        let entry = CATALOG.iter().find(|entry| entry.1 == name);
        entry
            .map(|entry| (entry.0, entry.1, entry.2))
            .ok_or_else(|| SimError::UnknownFault(name.to_owned()))
    }

    pub fn named(name: &str) -> Result<Self, SimError> {
        Self::look_up(name).map(|entry| entry.0)
    }
}

/// A fault with its checked value, written `NAME[=VALUE]`.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub fault: Fault,
    value: String,
}

impl FromStr for Setting {
    type Err = SimError;

    fn from_str(text: &str) -> Result<Self, SimError> {
        let (name, given) = text.split_once('=').unwrap_or((text, ""));
        let (fault, name, takes) = Fault::look_up(name)?;
        let or = |default| if given.is_empty() { default } else { given };
        let (value, expected) = match takes {
            Takes::Nothing => (given.is_empty().then_some(""), "no value"),
            Takes::Number(default) => {
                (Some(or(default)).filter(|value| value.parse::<u32>().is_ok()), "a whole number")
            }
            Takes::Text(default) => {
                (Some(or(default)).filter(|value| !value.is_empty()), "some text")
            }
            Takes::OneOf(all) => {
                (all.split('|').find(|choice| given.is_empty() || *choice == given), all)
            }
            Takes::Line => (
                Some(given).filter(|value| !matches!(*value, "" | "0")),
                "a line count from 1, or some text",
            ),
        };
        let value = value.ok_or(SimError::FaultValue { name, expected })?;
        Ok(Self { fault, value: value.to_owned() })
    }
}

/// The faults that are switched on for one device.
#[derive(Clone, Debug, Default)]
pub(crate) struct Faults(Vec<Setting>);

impl Faults {
    pub fn set(&mut self, setting: Setting) {
        self.clear(setting.fault);
        self.0.push(setting);
    }

    pub fn clear(&mut self, fault: Fault) {
        self.0.retain(|setting| setting.fault != fault);
    }

    pub fn active(&self) -> Vec<Fault> {
        self.0.iter().map(|setting| setting.fault).collect()
    }

    pub fn has(&self, fault: Fault) -> bool {
        self.text(fault).is_some()
    }

    pub fn text(&self, fault: Fault) -> Option<&str> {
        self.0.iter().find(|setting| setting.fault == fault).map(|setting| setting.value.as_str())
    }

    pub fn number(&self, fault: Fault) -> Option<u64> {
        self.text(fault)?.parse().ok()
    }

    pub fn pause(&self, fault: Fault) -> Option<Duration> {
        self.number(fault).map(Duration::from_millis)
    }

    /// Whether the fault's text occurs in the line.
    pub fn matches(&self, fault: Fault, line: &str) -> bool {
        self.text(fault).is_some_and(|text| line.contains(text))
    }

    /// Counts a line against a fault that strikes once, and switches the fault off if it does.
    pub fn strikes(&mut self, fault: Fault, line: &str) -> bool {
        let struck = match self.number(fault) {
            Some(left @ 2..) => {
                self.set(Setting { fault, value: (left - 1).to_string() });
                false
            }
            Some(_) => true,
            None => self.matches(fault, line),
        };
        if struck {
            self.clear(fault);
        }
        struck
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_settings_name_the_cause() {
        let error = |text: &str| text.parse::<Setting>().unwrap_err().to_string();
        assert!(error("gremlins").contains("no fault named `gremlins`"));
        assert!(error("ansi=1").contains("no value"));
        assert!(error("banner=soon").contains("whole number"));
        assert!(error("syslog=never").contains("all|login"));
        assert!(error("drop-after").contains("line count"));
    }

    #[test]
    fn a_counted_fault_strikes_once() {
        let mut faults = Faults::default();
        faults.set("drop-after=3".parse().unwrap());
        let struck: Vec<_> = (0..5).map(|_| faults.strikes(Fault::DropAfter, "3")).collect();
        assert_eq!(struck, [false, false, true, false, false]);
    }

    #[test]
    fn the_manual_lists_every_fault() {
        let manual = include_str!("../../../../docs/simulator.md");
        for (_, name, ..) in CATALOG {
            assert!(manual.contains(&format!("`{name}")), "{name}");
        }
    }
}
