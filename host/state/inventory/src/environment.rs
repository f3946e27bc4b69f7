//! The process's environment variables, over those of a `.env` file.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use netsluice_api::Result;
use netsluice_os::StampedFile;

use crate::StoredSecret;
use crate::credentials::is_secret_key;
use crate::dotenv::{self, DotEnv};
use crate::tree::parse_flag;

/// A `.env` arrives with whatever folder the server starts in, so it must not be able to choose a policy or a plugin.
const FILE_SETTING_PREFIXES: [&str; 2] = ["PYATS_", "XPRESSO_"];

/// A snapshot of the variables. The process's own environment is never changed.
#[derive(Clone, Default)]
pub struct Environment {
    process: Arc<HashMap<String, String>>,
    file: Arc<DotEnv>,
    source: Option<StampedFile>,
}

impl Environment {
    /// Reads `env_file`, which must exist, or else `.env` in the working directory if there is one.
    pub fn load(env_file: Option<&Path>) -> Result<Self> {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self::from_pairs(variables)
            .with_file(env_file.unwrap_or(Path::new(".env")), env_file.is_some())
    }

    /// An environment in which the process has just these variables, and there is no file.
    pub fn from_pairs<K: Into<String>, V: Into<String>>(
        pairs: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let process = pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { process: Arc::new(process), ..Self::default() }
    }

    /// One of the server's settings. Blank counts as unset.
    pub fn setting(&self, name: &str) -> Option<&str> {
        let value = if FILE_SETTING_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            self.variable(name)?
        } else {
            self.process.get(name)?
        };
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    /// A numeric setting, or `default` if it is unset or not a number.
    pub fn number<T: FromStr>(&self, name: &str, default: T) -> T {
        self.setting(name).and_then(|value| value.parse().ok()).unwrap_or(default)
    }

    /// A setting such as `1`, `true`, `no` or `off`.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.setting(name).and_then(parse_flag)
    }

    /// The values of the variables that are named like a secret, for the redactor.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let variables = self.process.iter().chain(&self.file.values);
        let values =
            variables.filter(|(name, _)| is_secret_key(name)).map(|(_, value)| value.trim());
        // Where a secret is kept is no secret, and errors have to name the place.
        values.filter(|value| !matches!(crate::markup::stored_alone(value, self), Ok(Some(_))))
    }

    /// A text with its markup replaced as a testbed's is, by `.env` as that is now.
    pub fn expand(&self, text: &str) -> Result<String> {
        let mut current = self.clone();
        current.refresh()?;
        crate::markup::resolve_alone(text, &current)
    }

    /// The secret that a text names, if all of it is `%VAULT{}` or `%KEYRING{}`.
    pub fn stored(&self, text: &str) -> Result<Option<Arc<StoredSecret>>> {
        let mut current = self.clone();
        current.refresh()?;
        crate::markup::stored_alone(text, &current)
    }

    /// The value of `%ENV{name}`.
    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.process.get(name).or_else(|| self.file.values.get(name)).map(String::as_str)
    }

    /// Whether both are the same snapshot.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.process, &other.process) && Arc::ptr_eq(&self.file, &other.file)
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let Some(source) = &self.source else { return Vec::new() };
        let skipped = |line| {
            format!("{} line {line} is not NAME=value, and is skipped", source.path().display())
        };
        self.file.bad_lines.iter().map(skipped).collect()
    }

    /// Reads the file again if it has changed, and says whether it had.
    pub(crate) fn refresh(&mut self) -> Result<bool> {
        let Some(source) = &mut self.source else { return Ok(false) };
        if source.is_unchanged() {
            return Ok(false);
        }
        let path = source.path().to_owned();
        *self = self.with_file(&path, false)?;
        Ok(true)
    }

    fn with_file(&self, path: &Path, is_required: bool) -> Result<Self> {
        // `.env` is also a common name for a virtual environment's folder.
        let (source, text) = crate::file::read(path);
        let text =
            if is_required || source.stamp().is_some() { text? } else { text.unwrap_or_default() };
        let file = Arc::new(dotenv::parse(&text, &self.process));
        Ok(Self { process: self.process.clone(), file, source: Some(source) })
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_sets_only_its_own_settings_and_yields_to_the_process() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text =
            "\u{feff}PYATS_A=7\r\nPYATS_B=file\r\nPYATS_C= \r\nNETSLUICE_POLICY=open.yaml\r\n";
        std::fs::write(&file, text).unwrap();
        let environment =
            Environment::from_pairs([("PYATS_B", "process")]).with_file(file.path(), true).unwrap();
        assert_eq!(environment.number("PYATS_A", 1), 7);
        assert_eq!(environment.number("PYATS_B", 1), 1);
        assert_eq!(environment.setting("PYATS_B"), Some("process"));
        assert_eq!(environment.setting("PYATS_C"), None);
        assert_eq!(environment.setting("NETSLUICE_POLICY"), None);
        assert_eq!(environment.variable("NETSLUICE_POLICY"), Some("open.yaml"));
    }

    #[test]
    fn only_a_named_file_has_to_be_there() {
        let folder = tempfile::tempdir().unwrap();
        for path in [folder.path(), &folder.path().join("absent")] {
            assert!(Environment::default().with_file(path, false).is_ok());
            assert!(Environment::default().with_file(path, true).is_err());
        }
    }
}
