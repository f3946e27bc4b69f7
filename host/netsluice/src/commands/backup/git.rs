//! Runs the `git` program on one repository, cut off from the user's own settings.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;

/// These outrank the repository's own configuration too.
const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.sharedRepository=false",
    "core.fsync=committed",
    "gc.autoDetach=false",
    "init.defaultBranch=main",
    "safe.directory=*",
];

pub struct Git(pub PathBuf);

impl Git {
    pub fn check_installed() -> Result<()> {
        Self(Path::new("/").to_owned()).run(&["version"]).map(drop)
    }

    pub fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.feed(arguments, |_| Ok(()))
    }

    /// As [`Self::run`], for an answer of one line or none.
    pub fn ask(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments)?).trim_end().to_owned())
    }

    /// Gives the command's output. `input` is written meanwhile, so that neither pipe fills up.
    pub fn feed(
        &self,
        arguments: &[&str],
        input: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send,
    ) -> Result<Vec<u8>> {
        let mut child =
            self.command().args(arguments).spawn().map_err(|cause| match cause.kind() {
                io::ErrorKind::NotFound => {
                    "backups need the `git` program, which is not on the PATH".into()
                }
                _ => format!("`git` cannot be started: {cause}"),
            })?;
        let mut pipe = BufWriter::new(child.stdin.take().ok_or("`git` takes no input")?);
        let (written, output) = std::thread::scope(|scope| {
            let writer = scope.spawn(move || input(&mut pipe).and_then(|()| pipe.flush()));
            let output = child.wait_with_output();
            (writer.join().is_ok_and(|written| written.is_ok()), output)
        });
        let output = output?;
        if written && output.status.success() {
            return Ok(output.stdout);
        }
        let (place, cause) = (self.0.display(), String::from_utf8_lossy(&output.stderr));
        Err(format!("`git {}` failed in {place}: {}", arguments[0], cause.trim()).into())
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command
            .current_dir(&self.0)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            // Without HOME it finds no settings, and with GIT_DIR no repository further up.
            .envs([("GIT_DIR", ".git"), ("GIT_CONFIG_NOSYSTEM", "1")])
            .envs([("GIT_ATTR_NOSYSTEM", "1"), ("GIT_NO_REPLACE_OBJECTS", "1"), ("LC_ALL", "C")])
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }
}
