//! A walk as the screen showed it, without secrets.
//!
//! Text is kept as rendered, since escape sequences could hide a secret from redaction, and a
//! driver's patterns never see them anyway.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use netsluice_api::{ErrorCode, Result};
use netsluice_inventory::{CliConnection, CliProtocol, Endpoint};
use netsluice_platform::TrialLines;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use super::tap::RawTurn;
use crate::at;

/// Stands for every password, in the recording and when it is replayed.
const PASSWORD: &str = "<password>";

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Recording {
    pub os: String,
    /// The command with which the walk entered configuration mode.
    pub configure: Option<String>,
    pub(super) login: Login,
    pub(super) sessions: Vec<Vec<Turn>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) changes: Option<Changes>,
}

/// What a qualification did after the walk.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Changes {
    pub lines: TrialLines,
    /// The testbed's replacement for the driver's set-up.
    pub set_up: Option<Vec<String>>,
    /// In the order of their logins.
    pub sessions: Vec<Vec<Turn>>,
}

/// The settings of the connection that decide what a session types.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Login {
    telnet: bool,
    username: Option<String>,
    has_enable_password: bool,
    accept_banner: bool,
    skip_setup: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Turn {
    pub typed: String,
    /// From the line that was typed on, to the line on which the device then waited.
    pub shown: Vec<String>,
}

impl Recording {
    pub fn load(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).map_err(at(path))?;
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| {
            ErrorCode::InvalidArgument
                .error(format!("{} is not a recording: {cause}", path.display()))
        })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
        file.and_then(|mut file| writeln!(file, "{}", serde_json::to_string_pretty(self)?))
            .map_err(at(path))
    }
}

impl Login {
    pub fn of(connection: &CliConnection) -> Self {
        Self {
            telnet: connection.protocol == CliProtocol::Telnet,
            username: connection.login_username.clone(),
            has_enable_password: connection.enable_password.is_some(),
            accept_banner: connection.accept_banner,
            skip_setup: connection.skip_setup,
        }
    }

    pub fn connection(&self, endpoint: Endpoint) -> CliConnection {
        CliConnection {
            protocol: if self.telnet { CliProtocol::Telnet } else { CliProtocol::Ssh },
            endpoint,
            login_username: self.username.clone(),
            login_password: Some(PASSWORD.into()),
            enable_password: self.has_enable_password.then(|| PASSWORD.into()),
            learn_os: false,
            skip_setup: self.skip_setup,
            init_exec_commands: None,
            accept_banner: self.accept_banner,
            console: None,
            stored: Default::default(),
        }
    }
}

/// Renders one session, and takes out its passwords and whatever `redact` does.
pub(super) fn transcribe(
    raw: &[RawTurn],
    connection: &CliConnection,
    redact: impl Fn(&str) -> String,
) -> Vec<Turn> {
    let mut turns: Vec<Turn> = Vec::new();
    for RawTurn { typed, shown } in raw {
        let waiting = turns.last().and_then(|turn| turn.shown.last()).cloned().unwrap_or_default();
        let rendered = netsluice_terminal::render(&[waiting.as_bytes(), shown].concat());
        let mut turn = Turn {
            typed: String::from_utf8_lossy(typed).replace('\r', "\n"),
            shown: String::from_utf8_lossy(&rendered).split('\n').map(str::to_owned).collect(),
        };
        if is_password(turn.typed.trim_end_matches('\n'), &waiting, connection) {
            // The first line would hold any echo of it.
            (turn.typed, turn.shown[0]) = (format!("{PASSWORD}\n"), waiting);
        } else if is_keystroke(&turn) {
            // A pager's marker that the device leaves standing would hide the start of the line.
            turn.shown[0] =
                turn.shown[0].strip_prefix(&waiting).unwrap_or(&turn.shown[0]).to_owned();
        } else if connection.login_username.as_deref() != Some(turn.typed.trim_end()) {
            // An undo may type lines of the device's own.
            turn.typed = redact(&turn.typed);
        }
        turns.push(turn);
    }
    for pages in turns.chunk_by_mut(|_, next| is_keystroke(next) || next.typed == "\n") {
        redact_as_one(pages, &redact);
    }
    turns
}

fn is_keystroke(turn: &Turn) -> bool {
    turn.typed.len() == 1 && turn.typed != "\n"
}

fn is_password(typed: &str, waiting: &str, connection: &CliConnection) -> bool {
    let mut passwords =
        [&connection.login_password, &connection.enable_password].into_iter().flatten();
    let is_username = connection.login_username.as_deref() == Some(typed)
        && !waiting.to_lowercase().contains("password");
    !typed.is_empty() && !is_username && passwords.any(|password| password.expose_secret() == typed)
}

/// A secret can span lines, or depend on a heading, so the pages of one output are redacted together.
fn redact_as_one(pages: &mut [Turn], redact: &impl Fn(&str) -> String) {
    let finished = pages.iter().flat_map(|page| &page.shown[..page.shown.len() - 1]);
    let redacted = redact(&finished.map(|line| format!("{line}\n")).collect::<String>());
    let mut lines = redacted.lines();
    for (waiting, finished) in pages.iter_mut().filter_map(|page| page.shown.split_last_mut()) {
        finished.fill_with(|| lines.next().unwrap_or_default().to_owned());
        *waiting = redact(waiting);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn transcribed(turns: &[(&str, &str)]) -> String {
        let login = Login {
            telnet: true,
            username: None,
            has_enable_password: false,
            accept_banner: false,
            skip_setup: false,
        };
        let mut connection = login.connection(Endpoint::new("r1", 23));
        connection.login_password = Some("cisco".into());
        let raw = |(typed, shown): &(&str, &str)| RawTurn {
            typed: (*typed).into(),
            shown: (*shown).into(),
        };
        let redact = |text: &str| text.replace("key-chain\nhunter2\n", "key-chain\nMASKED\n");
        format!("{:?}", transcribe(&turns.iter().map(raw).collect::<Vec<_>>(), &connection, redact))
    }

    #[test]
    fn a_password_and_its_echo_are_left_out() {
        let text = transcribed(&[("", "Password: "), ("cisco\n", "cisco\r\nr1#")]);
        assert!(
            !text.contains("cisco") && text.contains(PASSWORD) && text.contains("r1#"),
            "{text}"
        );
    }

    #[test]
    fn a_secret_is_found_across_a_page_break_and_escape_sequences() {
        for erasure in ["", "\r\x1b[K", "\x08\x08\x08\x08    \x08\x08\x08\x08"] {
            let second_page = format!("{erasure}hun\x1b[1mter2\r\nr1#");
            let text = transcribed(&[
                ("", "r1#"),
                ("show\n", "show\r\nkey-chain\r\nMore"),
                (" ", &second_page),
            ]);
            assert!(
                !text.contains("hunter2") && text.contains("MASKED") && text.contains("More"),
                "{text}"
            );
        }
    }
}
