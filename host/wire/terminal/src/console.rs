//! A console: one line, which others may have used before us and may use beside us.

use std::time::Duration;

use netsluice_api::{ErrorCode, Result};
use netsluice_platform::session::SessionProfile;

use crate::exchange::Terminal;
use crate::link::{FOREVER, Link};
use crate::login::Context;
use crate::{Origin, Pace, keys};

/// What has come on a console since it was last listened to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Traffic {
    Nothing,
    /// Only log messages and prompts.
    Messages,
    /// Someone else has typed on it, or the login has timed out. Any key could now be taken for a login's.
    Other,
}

/// Types the command at the console server's prompt, and returns that prompt.
pub(crate) async fn attach(
    link: &mut Link,
    command: &str,
    pace: Pace,
    context: Context<'_>,
) -> Result<Vec<u8>> {
    keys::check(command, &[])?;
    loop {
        let line = link.screen.line().trim_ascii();
        let is_prompt = matches!(line.last(), Some(b'#' | b'>' | b'$' | b'%'));
        if !link.hear(if is_prompt { pace.settle } else { FOREVER }).await? {
            break;
        }
    }
    let prompt = link.screen.line().trim_ascii().to_vec();
    context.hook.before_send(command, Origin::Console)?;
    link.screen.take();
    link.press(&[command.as_bytes(), b"\r"].concat()).await?;
    Ok(prompt)
}

impl Terminal {
    /// Takes in, and forgets, what nobody here has asked for.
    pub async fn catch_up(&mut self) -> Result<Traffic> {
        self.link.allow(self.pace.patience);
        let mut wait = Duration::ZERO;
        while self.link.hear(wait).await? {
            wait = self.pace.settle;
        }
        Ok(traffic(&self.link.screen.take(), &self.profile))
    }
}

fn traffic(text: &[u8], profile: &SessionProfile) -> Traffic {
    let mut lines = text
        .split(|&byte| byte == b'\n')
        .map(|line| line[..profile.syslog_start(line).unwrap_or(line.len())].trim_ascii());
    let has_other = lines.any(|line| !line.is_empty() && profile.prompt(line).is_none());
    match (has_other, text.is_empty()) {
        (true, _) => Traffic::Other,
        (false, false) => Traffic::Messages,
        (false, true) => Traffic::Nothing,
    }
}

/// The error for a console server that is back at its own prompt.
pub(crate) fn not_opened(link: &Link) -> netsluice_api::Error {
    let reason = format!("the console server did not open it: \"{}\"", link.last_lines());
    link.error(ErrorCode::ProtocolError, &reason)
        .with_hint("Check that the device is running, and the `command` in the testbed.")
}
