//! One check: what it reads, and what must be true of that.

use netsluice_api::{Error, ErrorCode, Result};
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Output;

const MAX_PATTERN_BYTES: usize = 1 << 20;

/// A read, and assertions about its redacted output. All of them must hold.
///
/// A plan's digest covers this form, so a key that stored plans lack is written only if it is given.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// One SELECT over the model of the network.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sql: Option<String>,
    /// A YANG path, which is read over NETCONF.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The one device to read, in place of each that is changed. For `sql`, a selector.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device_name: Option<String>,
    /// A regular expression that the text must match somewhere.
    pub include: Option<String>,
    /// One that it must not match.
    pub exclude: Option<String>,
    /// A Dq query that must find something in the parsed output.
    pub query: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Read<'a> {
    Command(&'a str),
    Sql(&'a str),
    Path(&'a str),
}

impl<'a> Read<'a> {
    /// Its key in a check, and its text.
    pub fn argument(self) -> (&'static str, &'a str) {
        match self {
            Self::Command(line) => ("command", line),
            Self::Sql(sql) => ("sql", sql),
            Self::Path(path) => ("path", path),
        }
    }
}

impl Check {
    pub fn of_command(
        command: String,
        include: Option<String>,
        exclude: Option<String>,
        query: Option<String>,
    ) -> Self {
        Self { command: Some(command), include, exclude, query, ..Self::default() }
    }

    pub(super) fn read(&self) -> Result<Read<'_>> {
        match (&self.command, &self.sql, &self.path) {
            (Some(line), None, None) => Ok(Read::Command(line)),
            (None, Some(sql), None) => Ok(Read::Sql(sql)),
            (None, None, Some(path)) => Ok(Read::Path(path)),
            _ => Err(ErrorCode::InvalidArgument
                .error("each check needs exactly one of `command`, `sql` and `path`")),
        }
    }

    pub(super) fn has_patterns(&self) -> bool {
        self.include.is_some() || self.exclude.is_some()
    }

    fn has_assertions(&self) -> bool {
        self.has_patterns() || self.query.is_some()
    }

    pub(super) fn validate(&self) -> Result<()> {
        let invalid = |message: &str| Err(ErrorCode::InvalidArgument.error(message));
        if matches!(self.read()?, Read::Command(_)) && !self.has_assertions() {
            return invalid("a check of a command needs `include`, `exclude` or `query`");
        }
        let Self { command, sql, path, device_name, include, exclude, query } = self;
        let texts = [command, sql, path, device_name, include, exclude, query];
        if texts.iter().any(|text| text.as_deref() == Some("")) {
            return invalid("no key of a check may be empty");
        }
        include.iter().chain(exclude).try_for_each(|text| pattern(text).map(drop))?;
        query.iter().try_for_each(|query| {
            netsluice_query::dq(&json!({}), query).map(drop).or_else(tolerate_missing_data(query))
        })
    }

    /// Says why the output fails. A command's was `parsed` for the query, or else is for the patterns.
    pub(super) fn test(&self, output: &Output, parsed: bool) -> Result<(), String> {
        match output {
            Output::Text(text) | Output::Parsed(text) if !parsed => self.test_text(text),
            Output::Text(_) => Err("no parser understands its output".to_owned()),
            Output::Parsed(json) => {
                self.test_query(&serde_json::from_str(json).map_err(|it| it.to_string())?)
            }
            Output::Data { lack: None, .. } if !self.has_assertions() => Ok(()),
            Output::Data { is_cut: true, .. } => Err("it finds too much to be judged".to_owned()),
            Output::Data { lack: Some(lack), .. } if !self.has_assertions() => {
                Err((*lack).to_owned())
            }
            Output::Data { text, tree, .. } => self.test_text(text).and(self.test_query(tree)),
        }
    }

    fn test_text(&self, text: &str) -> Result<(), String> {
        for (expression, wanted) in [(&self.include, true), (&self.exclude, false)] {
            if let Some(expression) = expression
                && pattern(expression).map_err(|error| error.message)?.is_match(text) != wanted
            {
                let verb = if wanted { "does not match" } else { "matches" };
                return Err(format!("its output {verb} `{expression}`"));
            }
        }
        Ok(())
    }

    fn test_query(&self, parsed: &Value) -> Result<(), String> {
        let Some(query) = &self.query else { return Ok(()) };
        let is_empty = match netsluice_query::dq(parsed, query).map_err(|error| error.message)? {
            Value::Null | Value::Bool(false) => true,
            Value::Number(count) => count.as_f64() == Some(0.0),
            Value::Array(items) => items.is_empty(),
            Value::Object(keys) => keys.is_empty(),
            Value::Bool(true) | Value::String(_) => false,
        };
        if is_empty { Err(format!("`{query}` finds nothing")) } else { Ok(()) }
    }
}

/// `raw` fails on a document that lacks its keys, which says nothing about its syntax.
fn tolerate_missing_data(query: &str) -> impl Fn(Error) -> Result<()> {
    move |error| if query.contains("raw(") { Ok(()) } else { Err(error) }
}

fn pattern(text: &str) -> Result<Regex> {
    let built = RegexBuilder::new(text).multi_line(true).size_limit(MAX_PATTERN_BYTES).build();
    built.map_err(|cause| {
        ErrorCode::InvalidArgument.error(format!("`{text}` is not a regular expression: {cause}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_check_is_written_as_it_was_read() {
        let stored = r#"{"command":"show clock","include":"UTC","exclude":null,"query":null}"#;
        assert_eq!(json!(serde_json::from_str::<Check>(stored).unwrap()).to_string(), stored);
    }

    #[test]
    fn what_was_cut_proves_no_assertion() {
        let cut = Output::Data { text: "up".into(), tree: json!({}), lack: None, is_cut: true };
        assert!(Check::default().test(&cut, false).is_ok());
        let check = Check { exclude: Some("down".into()), ..Check::default() };
        assert!(check.test(&cut, false).unwrap_err().contains("too much"));
    }
}
