//! How to reach a device, with everything that the testbed says about it resolved.

use std::path::PathBuf;
use std::time::Duration;

pub use netsluice_http::Verify;
use secrecy::{ExposeSecret, SecretString};

use crate::StoredLogin;

/// An address, and what is needed to log in there.
#[derive(Clone, Debug)]
pub struct Endpoint {
    /// What errors call it: the device's name, or a jump host's.
    pub label: String,
    pub host: String,
    pub port: u16,
    /// Whether no one gave the port, so that ssh_config may.
    pub port_is_default: bool,
    pub username: Option<String>,
    pub password: Option<SecretString>,
    /// The words of `ssh_options`, and those after `ssh` in `protocol`, as OpenSSH would get them.
    pub ssh_options: Vec<String>,
    /// Whether the agent, default key files and the user's ssh_config may be used.
    /// False for an address that did not come from the testbed.
    pub local_identity: bool,
    /// Whether others can edit the address, so that the host key is pinned under the label.
    pub is_pinned_by_name: bool,
    /// A key file named by the credentials, and its passphrase.
    pub key_file: Option<PathBuf>,
    pub key_passphrase: Option<SecretString>,
    /// What the gate fetches and fills in above, before it dials.
    pub stored: StoredLogin,
    /// Offer the SHA-1, CBC and DSA algorithms of old devices.
    pub legacy_algorithms: bool,
    pub connect_timeout: Duration,
    /// SSH hosts to go through, nearest first. They have no jump hosts of their own.
    pub jump_hosts: Vec<Endpoint>,
}

impl Endpoint {
    pub const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

    /// A direct address with no credentials, which is offered no local keys.
    pub fn new(host: &str, port: u16) -> Self {
        Self {
            label: format!("{host}:{port}"),
            host: host.to_owned(),
            port,
            port_is_default: false,
            username: None,
            password: None,
            ssh_options: Vec::new(),
            local_identity: false,
            is_pinned_by_name: false,
            key_file: None,
            key_passphrase: None,
            stored: StoredLogin::default(),
            legacy_algorithms: false,
            connect_timeout: Self::DEFAULT_CONNECT_TIMEOUT,
            jump_hosts: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CliProtocol {
    Ssh,
    Telnet,
}

#[derive(Clone, Debug)]
pub struct CliConnection {
    pub protocol: CliProtocol,
    pub endpoint: Endpoint,
    /// For a login that the device asks for in the session itself, as behind a terminal server.
    pub login_username: Option<String>,
    pub login_password: Option<SecretString>,
    pub enable_password: Option<SecretString>,
    /// Those of the three that have yet to be fetched.
    pub stored: StoredLogin,
    /// Detect the platform instead of trusting `os`.
    pub learn_os: bool,
    /// pyATS's `mit`: send no set-up commands.
    pub skip_setup: bool,
    /// Replaces the driver's set-up commands. Each line still passes the gate.
    pub init_exec_commands: Option<Vec<String>>,
    /// The operator lets the driver acknowledge a login disclaimer.
    pub accept_banner: bool,
    /// Set if the connection leads to the device's console.
    pub console: Option<ConsoleLine>,
}

impl CliConnection {
    /// The device's name. The endpoint may be a console server's.
    pub fn label(&self) -> &str {
        self.console.as_ref().map_or(&self.endpoint.label, |console| &console.device)
    }

    /// What is typed at the endpoint to get to the device.
    pub fn console_command(&self) -> Option<&str> {
        self.console.as_ref()?.command.as_deref()
    }
}

/// A console is one line, which outlives a connection and is shared by all that are made to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConsoleLine {
    pub device: String,
    /// Typed at the console server's prompt, unless its port already leads to the line.
    pub command: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NetconfConnection {
    pub endpoint: Endpoint,
    /// Offer only NETCONF 1.0 framing.
    pub pin_base_1_0: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RestConnection {
    pub endpoint: Endpoint,
    pub https: bool,
    pub verify: Verify,
}

/// Derives `PartialEq` for a struct that holds secrets, which have none. A field that is left out fails to compile.
macro_rules! compare_fields {
    ($name:ty: $($plain:ident),+; secrets: $($secret:ident),+) => {
        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                let Self { $($plain,)+ $($secret,)+ } = self;
                $(*$plain == other.$plain)&&+ && $(exposed($secret) == exposed(&other.$secret))&&+
            }
        }
    };
}

compare_fields!(Endpoint: label, host, port, port_is_default, username, ssh_options, local_identity, key_file, stored,
    is_pinned_by_name, legacy_algorithms, connect_timeout, jump_hosts; secrets: password, key_passphrase);
compare_fields!(CliConnection: protocol, endpoint, login_username, stored, learn_os, skip_setup,
    init_exec_commands, accept_banner, console; secrets: login_password, enable_password);

fn exposed(secret: &Option<SecretString>) -> Option<&str> {
    secret.as_ref().map(ExposeSecret::expose_secret)
}
