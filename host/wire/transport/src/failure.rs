//! What can go wrong on the way to a device, and how an agent is told.

use std::io;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use netsluice_api::{Error, ErrorCode};
use regex::Regex;
use russh::{AlgorithmKind, ChannelOpenFailure};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{0}")]
    Setting(String),
    #[error("cannot use {}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("cannot record the host key in {}: {source}", path.display())]
    Pin { path: PathBuf, source: io::Error },
    #[error("cannot connect: {0}")]
    Connect(io::Error),
    #[error("no answer to the connection within {0:?}")]
    ConnectTimeout(Duration),
    #[error("connected, but the SSH login did not finish within {0:?}")]
    LoginTimeout(Duration),
    #[error("did not forward to {target}: {reason}")]
    Forwarding { target: String, reason: &'static str },
    #[error("closed the connection{}", if .0.is_empty() { String::new() } else { format!(": {}", .0) })]
    Closed(String),
    #[error("does not speak SSH 2 on this port")]
    NotSsh,
    #[error(
        "no {what} in common: it offers {theirs}; netsluice offers {ours}. For an old device, set \
         `legacy_algorithms: true` on its connection, or add `-o {option}=+NAME` to its ssh_options"
    )]
    NoCommonAlgorithm { what: &'static str, option: &'static str, ours: String, theirs: String },
    #[error(
        "the host key has changed: it presents {presented}, which is not the key at {}:{line}. If that is \
         expected, run: ssh-keygen -R '{name}' -f '{}'", path.display(), path.display()
    )]
    KeyChanged { presented: String, name: String, path: PathBuf, line: usize },
    #[error(
        "its address was {from}, and no host key shows that this is the same device. If it is, \
         delete line {line} of {}", path.display()
    )]
    Moved { from: String, path: PathBuf, line: usize },
    #[error("its host key {presented} is revoked at {place}")]
    KeyRevoked { presented: String, place: String },
    #[error("its host key {presented} is not in known_hosts, and {reason}")]
    KeyUnknown { presented: String, reason: String },
    #[error("{0}")]
    Login(String),
    #[error("has no free session: {0}")]
    NoSession(String),
    #[error("refused {0}")]
    Refused(String),
    #[error("the output is larger than {0} bytes")]
    TooLarge(usize),
    #[error("SSH failed: {0}")]
    Protocol(russh::Error),
    #[error("{}", .0.message)]
    Guard(Error),
}

impl Failure {
    /// The peer hung up, perhaps saying why.
    pub fn closed(words: &str) -> Self {
        if mentions_session_limit(words) {
            Self::NoSession(excerpt(words))
        } else {
            Self::Closed(excerpt(words))
        }
    }

    /// The error for an agent, naming the place where it happened.
    pub fn at(self, place: &str) -> Error {
        let error = self.code().error(format!("{place}: {self}"));
        match self {
            Self::NoCommonAlgorithm { .. } => error.with_hint(
                "Ask the operator to set legacy_algorithms on this connection in the testbed.",
            ),
            Self::Setting(_) => error.with_hint(
                "Ask the operator to correct the connection's ssh_options, or ssh_config.",
            ),
            Self::Guard(refusal) => refusal,
            _ => error,
        }
    }

    fn code(&self) -> ErrorCode {
        match self {
            Self::Setting(_) | Self::File { .. } => ErrorCode::InventoryError,
            Self::Guard(refusal) => refusal.code,
            Self::Pin { .. } => ErrorCode::StorageFailed,
            Self::Connect(_)
            | Self::ConnectTimeout(_)
            | Self::Forwarding { .. }
            | Self::Closed(_) => ErrorCode::DeviceUnreachable,
            Self::LoginTimeout(_) => ErrorCode::Timeout,
            Self::NotSsh | Self::NoCommonAlgorithm { .. } | Self::Protocol(_) => {
                ErrorCode::ProtocolError
            }
            Self::KeyChanged { .. }
            | Self::KeyRevoked { .. }
            | Self::KeyUnknown { .. }
            | Self::Moved { .. } => ErrorCode::HostKeyChanged,
            Self::Login(_) => ErrorCode::AuthFailed,
            Self::NoSession(_) => ErrorCode::SessionLimit,
            Self::Refused(_) => ErrorCode::Unsupported,
            Self::TooLarge(_) => ErrorCode::LimitExceeded,
        }
    }
}

impl From<russh::Error> for Failure {
    fn from(error: russh::Error) -> Self {
        use russh::Error as Ssh;
        match error {
            Ssh::NoCommonAlgo { kind, ours, theirs } => {
                let (what, option) = match kind {
                    AlgorithmKind::Kex => ("key exchange", "KexAlgorithms"),
                    AlgorithmKind::Key => ("host key type", "HostKeyAlgorithms"),
                    AlgorithmKind::Cipher => ("cipher", "Ciphers"),
                    AlgorithmKind::Mac => ("MAC", "MACs"),
                    AlgorithmKind::Compression => {
                        return Self::Refused("to work without compression".into());
                    }
                };
                Self::NoCommonAlgorithm {
                    what,
                    option,
                    ours: ours.join(","),
                    theirs: excerpt(&theirs.join(",")),
                }
            }
            Ssh::Version => Self::NotSsh,
            Ssh::Disconnect | Ssh::HUP | Ssh::SendError | Ssh::RecvError => {
                Self::Closed(String::new())
            }
            Ssh::IO(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Self::Closed(String::new())
            }
            Ssh::IO(error) => Self::Closed(error.to_string()),
            Ssh::KeepaliveTimeout => Self::Closed("it stopped answering keepalives".into()),
            Ssh::ChannelOpenFailure(ChannelOpenFailure::UnknownChannelType) => {
                Self::Refused("a session".into())
            }
            // Servers at their limit give any of the other reasons; OpenSSH says "connect failed".
            Ssh::ChannelOpenFailure(_) => {
                Self::NoSession("it accepted the login but would not open a channel".into())
            }
            other => Self::Protocol(other),
        }
    }
}

/// Whether a device's parting words say that all of its lines are taken.
pub fn mentions_session_limit(words: &str) -> bool {
    static LIMIT: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(
            r"(?ix-u)
              (too\ many|max(imum|\.)?|no\ (more|free|available)|exceed\w*|limit\ (of|on))
                [\ -~]{0,40}? \b(session|connection|login|user|line|vty|tty)s?\b
            | (session|connection|login|user|line|vty)s?\ (limit|table\ (is\ )?full)
            | \b(line|port|vty|session|connection)s?\ (are\ |is\ )?(all\ |already\ )?(busy|in\ use)
            | maxstartups",
        )
        .ok()
    });
    LIMIT.as_ref().is_some_and(|limit| limit.is_match(words))
}

/// The end of a peer's text, on one line and short enough for a message.
pub fn excerpt(text: &str) -> String {
    const LONGEST: usize = 400;
    let start = text.ceil_char_boundary(text.len().saturating_sub(LONGEST));
    let words = text[start..]
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty());
    (start > 0).then_some("...").into_iter().chain(words).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parting_words_tell_a_full_device_from_a_closed_one() {
        for words in [
            "% Maximum number of sessions reached",
            "Too many logins for 'admin'.",
            "Session limit exceeded",
            "All vty lines are busy",
            "No more connections allowed",
            "Exceeded MaxStartups",
            "% No free vty",
            "Port already in use",
        ] {
            assert_eq!(Failure::closed(words).code(), ErrorCode::SessionLimit, "{words}");
        }
        for words in
            ["", "Too many authentication failures", "Authorized users only", "System going down"]
        {
            assert_eq!(Failure::closed(words).code(), ErrorCode::DeviceUnreachable, "{words}");
        }
    }

    #[test]
    fn an_excerpt_is_one_short_line() {
        assert_eq!(excerpt("\r\n a\x07\n\nb "), "a b");
        assert!(excerpt(&"€".repeat(1000)).len() < 410);
    }
}
