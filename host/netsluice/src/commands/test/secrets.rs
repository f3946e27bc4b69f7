//! Keeps the secrets that lie beside a test from it.

use std::borrow::Cow;
use std::path::Path;

use netsluice_gate::Gate;

const SECRET_EXTENSIONS: [&str; 10] =
    ["env", "pem", "key", "ppk", "p12", "pfx", "kdbx", "keytab", "tfstate", "tfvars"];
const SECRET_WORDS: [&str; 11] = [
    "credential",
    "credentials",
    "creds",
    "env",
    "pass",
    "passwd",
    "password",
    "passwords",
    "secret",
    "secrets",
    "token",
];
/// Redacting these as device output would break their syntax.
const CODE_EXTENSIONS: [&str; 8] =
    ["py", "robot", "resource", "j2", "jinja", "jinja2", "textfsm", "ttp"];
/// Files of these kinds name their values, so their secrets can be found.
const KEYED_EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// No device is ever sent a line that holds this.
const MASK: &str = "***REDACTED***";

/// Whether a file or folder is hidden, or named as those are that hold secrets.
pub fn is_named_so(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_bare = !has_extension(path, &CODE_EXTENSIONS) && !has_extension(path, &KEYED_EXTENSIONS);
    let stem = name.split('.').next().unwrap_or_default();
    let last_word = stem.rsplit(['_', '-', ' ']).next().unwrap_or_default();
    stem.is_empty()
        || has_extension(path, &SECRET_EXTENSIONS)
        || (is_bare && SECRET_WORDS.contains(&last_word))
        || (has_extension(path, &KEYED_EXTENSIONS) && SECRET_WORDS.contains(&stem))
}

/// The text with its secrets masked, or nothing if the whole file is to be kept back.
pub fn without_secrets(gate: &Gate, path: &Path, text: &str) -> Option<String> {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains("PRIVATE KEY-----") || text.contains('\0') {
        return None;
    }
    if has_extension(path, &CODE_EXTENSIONS) {
        return Some(text.split_inclusive('\n').map(|line| masked_code(gate, line)).collect());
    }
    let mut columns = text.lines().next().unwrap_or_default().split([',', ';', '\t']);
    let lists_logins = has_extension(path, &["csv", "tsv"])
        && columns.any(|name| names_secret(gate, name.trim_matches(['"', ' '])));
    (!lists_logins && !is_testbed(text)).then(|| gate.redact_text(text).into_owned())
}

fn is_testbed(text: &str) -> bool {
    let has_key =
        |key: &str| text.contains(&format!("{key}:")) || text.contains(&format!("{key}\":"));
    (has_key("devices") && has_key("connections")) || (has_key("testbed") && has_key("credentials"))
}

/// Masks the strings that are assigned to a secret's name, or are a password of the inventory.
fn masked_code<'a>(gate: &Gate, line: &'a str) -> Cow<'a, str> {
    // A variable of Robot Framework.
    if let Some((name, value)) = line.strip_prefix("${").and_then(|rest| rest.split_once('}'))
        && let value = value.trim_start_matches([' ', '=', '\t']).trim_end()
        && is_secret(gate, name, value)
    {
        return format!("${{{name}}}    {MASK}\n").into();
    }
    let (mut masked, mut rest) = (String::new(), line);
    while let Some(start) = rest.find(['"', '\'']) {
        let (before, quoted) = rest.split_at(start + 1);
        let quote = &before[start..];
        let Some((value, after)) = quoted.split_once(quote) else { break };
        masked.push_str(before);
        let name = assigned_name(&masked[..masked.len() - 1]);
        let value = if is_secret(gate, name, value) { MASK } else { value };
        masked.extend([value, quote]);
        rest = after;
    }
    if masked.is_empty() { line.into() } else { (masked + rest).into() }
}

/// The name in `name =`, `"name":` or `["name"] =`.
fn assigned_name(before: &str) -> &str {
    let target = before.trim_end().strip_suffix(['=', ':']).unwrap_or_default();
    let target = target.trim_end_matches([' ', '"', '\'', ']']);
    target.rsplit(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default()
}

fn is_secret(gate: &Gate, name: &str, value: &str) -> bool {
    let is_template = ["{{", "${", "%{"].iter().any(|start| value.starts_with(start));
    let is_word = value.len() < 200 && !value.contains([' ', '=', ':', '{', '\\']);
    !value.is_empty()
        && !is_template
        && (names_secret(gate, name) || (is_word && gate.redact_text(value) != value))
}

fn names_secret(gate: &Gate, name: &str) -> bool {
    const VALUE: &str = "Xq7vT2pLw9";
    !name.is_empty() && !gate.redact_text(&format!(r#"{{"{name}": "{VALUE}"}}"#)).contains(VALUE)
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|it| known.iter().any(|known| it.eq_ignore_ascii_case(known)))
}
