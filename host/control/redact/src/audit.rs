//! Redacts the parameters of a call for the audit log.

use serde_json::{Map, Value};

use crate::fields::{is_secret_name, is_secret_path};
use crate::{Literals, Marker, Redactor, SecretRules};

/// What the audit log has in place of a secret parameter.
pub const REDACTED: &str = "***REDACTED***";

const SECRET_PARAMETERS: [&str; 7] =
    ["password", "passwd", "secret", "token", "credential", "authorization", "cookie"];

impl Redactor {
    /// Parameters named like a secret become [`REDACTED`], at any depth, as does a `value` beside a `path` that names
    /// one. Every other string is redacted as device output is.
    pub fn redact_json(&self, rules: &SecretRules, literals: &Literals, value: &Value) -> Value {
        Walk { redactor: self, rules, literals, path: Vec::new() }.value(value)
    }
}

struct Walk<'a> {
    redactor: &'a Redactor,
    rules: &'a SecretRules,
    literals: &'a Literals,
    path: Vec<&'a str>,
}

impl<'a> Walk<'a> {
    fn value(&mut self, value: &'a Value) -> Value {
        match value {
            _ if is_marker(value) => value.clone(),
            Value::String(_) if is_secret_path(&self.path) => REDACTED.into(),
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => Value::Object(self.object(fields)),
            _ => value.clone(),
        }
    }

    fn object(&mut self, fields: &'a Map<String, Value>) -> Map<String, Value> {
        let target = ["path", "api_url"].iter().find_map(|key| fields.get(*key)?.as_str());
        let targets_secret = target.is_some_and(|path| is_secret_path(&steps(path)));
        let field = |(key, value): (&'a String, &'a Value)| {
            let name = key.to_ascii_lowercase();
            let is_secret = SECRET_PARAMETERS.iter().any(|word| name.contains(word))
                || is_secret_name(key)
                || targets_secret && matches!(name.as_str(), "value" | "payload");
            self.path.push(key);
            let is_hidden = is_secret && !value.is_null() && !is_marker(value);
            let value = if is_hidden { REDACTED.into() } else { self.value(value) };
            self.path.pop();
            (self.text(key), value)
        };
        fields.iter().map(field).collect()
    }

    fn text(&self, text: &str) -> String {
        self.redactor.redact(self.rules, self.literals, text).into_owned()
    }
}

fn is_marker(value: &Value) -> bool {
    value.as_str().and_then(Marker::whole).is_some()
}

/// The steps of a path whose list keys may hold slashes.
fn steps(path: &str) -> Vec<&str> {
    let mut in_key = false;
    let separates = |c| {
        in_key = c == '[' || in_key && c != ']';
        c == '/' && !in_key
    };
    path.split(separates).filter(|step| !step.is_empty()).collect()
}
