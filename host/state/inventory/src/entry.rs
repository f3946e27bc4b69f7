//! A device's entry in the testbed, and which of its connections serves which purpose.

use std::path::{Path, PathBuf};
use std::time::Duration;

use netsluice_api::Result;

use crate::document::locate;
use crate::ssh_words::{SshWords, parse_host};
use crate::tree::Field;
use crate::{CliProtocol, Endpoint, Environment, fault};

/// What the pyATS server takes an unreadable `PYATS_MCP_CONNECTION_TIMEOUT` for.
const FALLBACK_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;

/// What all entries share.
pub(crate) struct Testbed<'a> {
    /// The `testbed` section.
    pub shared: Field<'a>,
    pub devices: Field<'a>,
    pub folder: &'a Path,
    pub environment: &'a Environment,
}

#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub testbed: &'a Testbed<'a>,
    pub fields: Field<'a>,
}

/// One connection of an entry.
#[derive(Clone, Copy)]
pub(crate) struct Connection<'a> {
    pub entry: Entry<'a>,
    pub fields: Field<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Cli,
    Netconf,
    Rest,
    Other,
}

impl<'a> Entry<'a> {
    pub fn name(self) -> &'a str {
        self.fields.key
    }

    pub fn connections(self) -> Result<impl Iterator<Item = Connection<'a>>> {
        let all = self.fields.get("connections")?.entries()?;
        Ok(all
            .filter(|fields| fields.key != "defaults")
            .map(move |fields| Connection { entry: self, fields }))
    }

    pub fn connection(self, name: &str) -> Result<Connection<'a>> {
        let found = self.connections()?.find(|connection| connection.fields.key == name);
        found.ok_or_else(|| {
            fault(format!(
                "`via` names the connection `{name}`, which {} does not have",
                self.name()
            ))
        })
    }

    /// `defaults.via`, else the connection with the usual name, else the first; SSH goes before Telnet.
    pub fn choose(self, purpose: Purpose) -> Result<Option<Connection<'a>>> {
        if let Some(name) = self.defaults()?.get("via")?.texts()?.first() {
            let chosen = self.connection(name)?;
            if chosen.purpose() == purpose {
                return Ok(Some(chosen));
            }
        }
        Ok(self.connections()?.filter(|connection| connection.purpose() == purpose).min_by_key(
            |connection| {
                let has_usual_name = matches!(connection.fields.key, "cli" | "netconf" | "rest");
                // Some entries only hold another tool's settings, as `clean` does.
                let leads_somewhere =
                    ["ip", "host", "proxy", "command"].iter().any(|key| connection.has(key));
                let is_telnet = connection.protocol() == "telnet";
                (!has_usual_name, !leads_somewhere, connection.has("command"), is_telnet)
            },
        ))
    }

    fn defaults(self) -> Result<Field<'a>> {
        self.fields.get("connections")?.get("defaults")
    }
}

impl<'a> Connection<'a> {
    pub fn get(self, key: &str) -> Result<Field<'a>> {
        self.fields.get(key)
    }

    pub fn has(self, key: &str) -> bool {
        self.get(key).is_ok_and(Field::is_set)
    }

    /// A connect option. Each may be given in several places, of which the most specific wins.
    pub fn option(self, key: &str) -> Result<Field<'a>> {
        // `custom` is free-form, so whatever else it holds is no reason to fail.
        let custom =
            self.entry.fields.get("custom").and_then(|custom| custom.get("connection_args"));
        let places = [
            self.fields,
            self.get("arguments")?,
            custom.unwrap_or(Field::UNSET),
            self.entry.defaults()?.get("arguments")?,
        ];
        places.into_iter().try_fold(Field::UNSET, |found, place| Ok(found.or(place.get(key)?)))
    }

    pub fn switch(self, key: &str) -> Result<bool> {
        Ok(self.option(key)?.flag()?.unwrap_or(false))
    }

    pub fn host(self) -> Result<Option<&'a str>> {
        let read = |key| self.get(key)?.parse("an IP address or a host name", parse_host);
        read("ip")?.map_or_else(|| read("host"), |ip| Ok(Some(ip)))
    }

    pub fn path(self, field: Field) -> Result<Option<PathBuf>> {
        Ok(field.text()?.map(|path| locate(self.entry.testbed.folder, path)))
    }

    pub fn timeout(self) -> Result<Duration> {
        let parse = |text: &str| {
            let seconds = text
                .parse()
                .ok()
                .filter(|&seconds| seconds > 0.0 && seconds <= MAX_TIMEOUT_SECONDS)?;
            Some(Duration::from_secs_f64(seconds))
        };
        let own = self
            .option("connection_timeout")?
            .parse("a number of seconds, above 0 and at most a day", parse)?;
        let setting = self.entry.testbed.environment.setting("PYATS_MCP_CONNECTION_TIMEOUT");
        let general = setting.map(|text| parse(text).unwrap_or(FALLBACK_TIMEOUT));
        Ok(own.or(general).unwrap_or(Endpoint::DEFAULT_CONNECT_TIMEOUT))
    }

    pub fn cli_protocol(self) -> Result<CliProtocol> {
        let field = self.get("protocol")?;
        field.text()?;
        match self.protocol().as_str() {
            "" | "ssh" => Ok(CliProtocol::Ssh),
            "telnet" => Ok(CliProtocol::Telnet),
            _ => Err(field.expected("ssh or telnet")),
        }
    }

    /// The words after `ssh` in `protocol`, then those of `ssh_options`.
    pub fn ssh_words(self) -> Result<SshWords> {
        let mut words = SshWords::default();
        if let Some((program, options)) =
            self.get("protocol")?.text()?.and_then(|text| text.split_once(char::is_whitespace))
            && program.eq_ignore_ascii_case("ssh")
        {
            words.read(options)?;
        }
        words.read(&self.get("ssh_options")?.texts()?.join(" "))?;
        if !words.operands.is_empty() {
            return Err(fault(
                "the ssh options hold a word that is not an option; give the address as `ip` or `host`",
            ));
        }
        Ok(words)
    }

    /// The first word of `protocol`, in lower case.
    pub fn protocol(self) -> String {
        self.hint("protocol").split_whitespace().next().unwrap_or_default().to_owned()
    }

    /// A broken connection still has a purpose, so that using it reports what is wrong.
    fn purpose(self) -> Purpose {
        let (name, class, protocol) =
            (self.fields.key.to_ascii_lowercase(), self.hint("class"), self.protocol());
        let is_other =
            |word: &str| ["gnmi", "grpc", "snmp"].iter().any(|other| word.contains(other));
        match (name.as_str(), protocol.as_str()) {
            _ if is_other(&class) => Purpose::Other,
            _ if class.contains("netconf") => Purpose::Netconf,
            _ if class.starts_with("rest.") => Purpose::Rest,
            (_, "netconf") | ("netconf", _) => Purpose::Netconf,
            (_, "http" | "https") | ("rest" | "restconf", _) => Purpose::Rest,
            (_, "ssh" | "telnet") | ("cli", _) => Purpose::Cli,
            (name, "") if !is_other(name) => Purpose::Cli,
            _ if self.has("command") => Purpose::Cli,
            _ => Purpose::Other,
        }
    }

    fn hint(self, key: &str) -> String {
        self.get(key).and_then(Field::text).ok().flatten().unwrap_or_default().to_ascii_lowercase()
    }
}
