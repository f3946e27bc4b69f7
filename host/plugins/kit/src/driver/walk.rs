//! Takes a driver through its modes, set-up, commands, errors and pager. It changes nothing.

use netsluice_api::{Error, ErrorCode, Result};
use netsluice_config_text::{ConfigTree, Dialect};
use netsluice_inventory::CliProtocol;
use netsluice_policy::Subject;
use netsluice_terminal::{ComplaintKind, Limits, Mode, Reply};

use super::device::Conversation;
use super::{Described, Device};
use crate::{Findings, Status};

const MAX_OUTPUT_BYTES: usize = 16 << 20;
const QUOTED_BYTES: usize = 200;
/// The named commands that are run. The longest output tests the pager.
const PURPOSES: [&str; 2] = ["version", "running_config"];
const NONSENSE: &str = "netsluice no such words";

/// `configure` is the command that enters configuration mode, which is then left at once.
pub async fn walk(
    described: &Described,
    device: &mut Device,
    configure: Option<&str>,
    findings: &mut Findings,
) {
    let mut walk = Walk { described, device, findings, step: "login" };
    if let Err(error) = walk.run(configure).await {
        let detail = walk.explain(&error);
        walk.note(Status::Error, detail);
    }
}

struct Walk<'a> {
    described: &'a Described,
    device: &'a mut Device,
    findings: &'a mut Findings,
    step: &'static str,
}

impl Walk<'_> {
    async fn run(&mut self, configure: Option<&str>) -> Result<()> {
        let mut session = self.log_in().await?;
        self.repeat_set_up(&mut session).await?;
        let mut outputs = self.run_named(&mut session).await?;
        self.provoke_error(&mut session, &outputs[0].0).await?;
        if let Some(line) = configure {
            self.visit_config_mode(&mut session, line).await?;
        }
        self.close(session).await;
        self.try_exec_channel(&outputs[0].0).await?;
        outputs.sort_by_key(|(_, output)| std::cmp::Reverse(output.len()));
        self.meet_pager(&outputs[0].0, &outputs[0].1).await
    }

    async fn log_in(&mut self) -> Result<Conversation> {
        let (session, climbed) = self.device.open(&self.described.driver, true).await?;
        let way = if climbed.is_empty() {
            "at once".to_owned()
        } else {
            format!("after {}", climbed.join(" and "))
        };
        let prompt = self.waiting_line();
        match session.mode() {
            Mode::Exec => {
                self.note(Status::Ok, format!("reached the exec prompt `{prompt}` {way}"))
            }
            _ => self
                .note(Status::Warning, format!("stopped at `{prompt}`, which has no privileges")),
        }
        Ok(session)
    }

    /// A session does without a line that the device refuses, and says nothing of it.
    async fn repeat_set_up(&mut self, session: &mut Conversation) -> Result<()> {
        self.step = "set-up";
        let described = self.described;
        for line in described
            .driver
            .session
            .setup
            .iter()
            .filter(|_| !self.device.connection.skip_setup)
            .collect::<Vec<_>>()
        {
            let terminal = self.device.send_own(session, &described.driver, line).await?;
            match terminal.converse(line, &[], self.limits()).await?.complaint {
                Some(complaint) => self.note(
                    Status::Warning,
                    format!("`{line}` is refused: {}", self.quote(&complaint.text)),
                ),
                None => self.note(Status::Ok, format!("`{line}` is accepted")),
            }
        }
        Ok(())
    }

    /// At least one command, each with its output.
    async fn run_named(&mut self, session: &mut Conversation) -> Result<Vec<(String, Vec<u8>)>> {
        self.step = "commands";
        let mut outputs = Vec::new();
        let named = &self.described.driver.commands.named;
        for line in PURPOSES.iter().filter_map(|purpose| named.get(*purpose)) {
            let reply = self.read(session, line).await?;
            match (reply.complaint, lines_of(&reply.bytes).count()) {
                (Some(complaint), _) => self.note(
                    Status::Error,
                    format!("`{line}` is refused: {}", self.quote(&complaint.text)),
                ),
                (None, 0) => self.note(Status::Error, format!("`{line}` prints nothing")),
                (None, count) => self.note(Status::Ok, format!("`{line}` prints {count} lines")),
            }
            outputs.push((line.clone(), reply.bytes));
        }
        let missing = || {
            ErrorCode::Unsupported
                .error("[commands.named] has neither `version` nor `running_config`")
        };
        Some(outputs).filter(|outputs| !outputs.is_empty()).ok_or_else(missing)
    }

    async fn provoke_error(&mut self, session: &mut Conversation, command: &str) -> Result<()> {
        self.step = "errors";
        let line = format!("{command} {NONSENSE}");
        match self.read(session, &line).await {
            Ok(Reply { complaint: Some(complaint), .. })
                if complaint.kind == ComplaintKind::Rejected =>
            {
                self.note(
                    Status::Ok,
                    format!("a mistake is recognised: {}", self.quote(&complaint.text)),
                );
            }
            Ok(reply) => {
                let answer = self.quote(&String::from_utf8_lossy(&reply.bytes));
                self.note(
                    Status::Error,
                    format!("no `rejected` pattern matches the answer to `{line}`: {answer}"),
                );
            }
            Err(error) if error.code == ErrorCode::CommandDenied => {
                self.note(
                    Status::Warning,
                    format!("not tried, since `{line}` is not among the driver's reads"),
                );
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    async fn visit_config_mode(&mut self, session: &mut Conversation, enter: &str) -> Result<()> {
        self.step = "config mode";
        let (driver, known) = (&self.described.driver, &netsluice_platform::vocabulary().steps);
        let own_leave = driver.changes.leave.iter().find(|_| driver.changes.candidate.is_none());
        let enters = netsluice_platform::words::any_fits(
            &known.enter,
            &enter.split_whitespace().collect::<Vec<_>>(),
        ) || driver.changes.enter.iter().any(|step| step.send == enter);
        if !enters {
            let message =
                format!("`{enter}` is not a way into configuration mode that the driver has");
            return Err(ErrorCode::InvalidArgument.error(message));
        }
        let subject = Subject::new(self.device.name(), &driver.os);
        self.device.gate.policy().judge_change_step(&driver.commands, &subject, enter)?;
        let leave = driver.session.leave_config.as_ref().or(own_leave.map(|step| &step.send));
        let (before, leave) = (session.mode(), leave.unwrap_or(&known.leave).as_str());
        let astray = |line: &str, mode| {
            ErrorCode::ProtocolError.error(format!("`{line}` did not lead to the {mode} prompt"))
        };
        if self.device.send(session, enter).await?.converse(enter, &[], self.limits()).await?.mode
            != Mode::Config
        {
            return Err(astray(enter, "config"));
        }
        let prompt = self.waiting_line();
        let terminal = self.device.send_own(session, driver, leave).await?;
        if terminal.converse(leave, &[], self.limits()).await?.mode != before {
            return Err(astray(leave, "exec"));
        }
        self.note(Status::Ok, format!("`{enter}` leads to `{prompt}`, and `{leave}` leads back"));
        Ok(())
    }

    /// Where a driver asks for it, real calls use no terminal.
    async fn try_exec_channel(&mut self, command: &str) -> Result<()> {
        let (driver, device) = (&self.described.driver, &*self.device);
        if driver.session.exec_check.is_none() || device.connection.protocol != CliProtocol::Ssh {
            return Ok(());
        }
        self.step = "exec channel";
        let Some(mut session) = device.open_untapped(driver).await? else { return Ok(()) };
        let reply = self.read(&mut session, command).await?;
        self.close(session).await;
        let count = lines_of(&reply.bytes).count();
        let status =
            if reply.complaint.is_none() && count > 0 { Status::Ok } else { Status::Error };
        self.note(status, format!("`{command}` prints {count} lines; this is not recorded"));
        Ok(())
    }

    /// Logs in again without the set-up lines, which are what turns a pager off.
    async fn meet_pager(&mut self, command: &str, whole: &[u8]) -> Result<()> {
        self.step = "pager";
        let (mut session, _) = self.device.open(&self.described.driver, false).await?;
        let paged = self.read(&mut session, command).await?.bytes;
        self.close(session).await;

        let pagers = &self.described.driver.session.pagers;
        let is_marker = |line: &String| pagers.iter().any(|pager| pager.marker.is_match(line));
        let breaks = self.waiting_lines().into_iter().filter(is_marker).count();
        // Without its set-up, a device may also put a timestamp in front.
        let is_same = self.lasting_text(&paged).ends_with(&self.lasting_text(whole));
        if breaks == 0 {
            self.note(Status::Warning, format!("not tested, since `{command}` met no pager"));
        } else if is_same {
            self.note(
                Status::Ok,
                format!("`{command}` reads the same across {breaks} page breaks"),
            );
        } else {
            self.note(Status::Error, format!("`{command}` reads differently through the pager"));
        }
        Ok(())
    }

    /// Without clocks, counters and salted secrets, which move, and blanks, since a narrow terminal wraps lines.
    fn lasting_text(&self, output: &[u8]) -> String {
        let (driver, text) = (&self.described.driver, String::from_utf8_lossy(output));
        let (dialect, is_salted) = (Dialect::of(driver), !driver.changes.lines.salted.is_empty());
        let tree = is_salted.then(|| ConfigTree::parse(&driver.commands.config, &text).ok());
        let unsalted = tree.flatten().map(|tree| dialect.render(&dialect.unsalted(tree.nodes)));
        let moves = |it: char| it.is_ascii_digit() || it.is_ascii_whitespace();
        unsalted.as_deref().unwrap_or(&text).replace(moves, "")
    }

    async fn read(&self, session: &mut Conversation, command: &str) -> Result<Reply> {
        let line =
            self.described.judge_read(&self.device.gate.policy(), self.device.name(), command)?;
        self.device.send(session, &line).await?.run(&line, self.limits()).await
    }

    async fn close(&self, session: Conversation) {
        self.device.close(session, &self.described.driver).await;
    }

    fn limits(&self) -> Limits {
        Limits {
            timeout: self.device.connection.endpoint.connect_timeout,
            max_bytes: MAX_OUTPUT_BYTES,
        }
    }

    fn note(&mut self, status: Status, detail: String) {
        self.findings.add(status, self.step, detail);
    }

    fn quote(&self, text: &str) -> String {
        let gate = &self.device.gate;
        gate.guest_text(gate.redact(&self.described.driver.secrets, text).trim(), QUOTED_BYTES)
    }

    fn waiting_lines(&self) -> Vec<String> {
        let lines =
            |log: &super::tap::Log| log.lock().iter().map(|turn| turn.waiting_line()).collect();
        self.device.logs.last().map(lines).unwrap_or_default()
    }

    fn waiting_line(&self) -> String {
        self.quote(&self.waiting_lines().pop().unwrap_or_default())
    }

    /// Adds what an author needs most: the line that no pattern matched.
    fn explain(&self, error: &Error) -> String {
        let error = self.device.gate.redact_error(error.clone());
        match (self.device.departure(), self.waiting_line()) {
            (Some(departure), _) => format!("{departure}; if that is intended, record again"),
            (None, line)
                if !line.is_empty()
                    && matches!(error.code, ErrorCode::Timeout | ErrorCode::ProtocolError) =>
            {
                format!("{error}; the device is waiting at `{line}`")
            }
            _ => error.to_string(),
        }
    }
}

fn lines_of(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty())
}
