//! Which username and passwords a connection uses.

use std::path::PathBuf;
use std::sync::Arc;

use netsluice_api::Result;
use secrecy::SecretString;

use crate::entry::Connection;
use crate::tree::{Field, Node};
use crate::{StoredLogin, StoredSecret};

#[derive(Default)]
pub(crate) struct Login {
    pub username: Option<String>,
    pub password: Option<SecretString>,
    pub key_file: Option<PathBuf>,
    pub key_passphrase: Option<SecretString>,
    pub stored: StoredLogin,
}

impl<'a> Connection<'a> {
    /// The credential set of that name, else `default`, else the keys from before pyATS had credential sets.
    pub fn login(self, name: &str) -> Result<Login> {
        let set = self.credential_set(name)?.or(self.credential_set("default")?);
        let (username, password) = if set.is_set() {
            (set.get("username")?.or(self.get("username")?), set.get("password")?)
        } else {
            self.old_login()?
        };
        let (username, stored_username) = username.stored();
        let (password, stored_password) = password.stored();
        let (passphrase, stored_passphrase) = set.get("passphrase")?.stored();
        Ok(Login {
            username: one_line(username)?
                .map(str::trim)
                .filter(|name| !name.is_empty())
                .map(str::to_owned),
            password: secret(password)?,
            key_file: self.path(set.get("key_file")?.or(self.get("key_filename")?))?,
            key_passphrase: secret(passphrase)?,
            stored: StoredLogin {
                username: stored_username,
                password: stored_password,
                key_passphrase: stored_passphrase,
                enable_password: None,
            },
        })
    }

    /// The names of the sets that open the connection and that log in to the device. They differ behind a terminal server.
    pub fn login_names(self) -> Result<(&'a str, &'a str)> {
        let field = self.option("login_creds")?;
        match field.texts()?[..] {
            [] => Ok(("default", "default")),
            [only] => Ok((only, only)),
            [terminal_server, device] => Ok((terminal_server, device)),
            _ => Err(field.expected(
                "one or two names: the terminal server's credentials, then the device's",
            )),
        }
    }

    /// In unicon's order. It ends with the login password.
    pub fn enable_password(
        self,
        login_name: &str,
    ) -> Result<(Option<SecretString>, Option<Arc<StoredSecret>>)> {
        let default = self.credential_set("default")?;
        let login = self.credential_set(login_name)?.or(default);
        let mut found = login.get("enable_password")?;
        for (place, key) in
            [(default, "enable_password"), (self.credential_set("enable")?, "password")]
        {
            if !found.is_set() {
                found = place.get(key)?;
            }
        }
        let (written, stored) = found.or(self.old_key("passwords", "enable")?).stored();
        match (secret(written)?, stored) {
            (None, None) => self.login(login_name).map(|it| (it.password, it.stored.password)),
            found => Ok(found),
        }
    }

    pub fn has_credentials(self, name: &str) -> Result<bool> {
        Ok(self.credential_set(name)?.is_set())
    }

    /// As in pyATS, the nearest set replaces the whole set of that name.
    fn credential_set(self, name: &str) -> Result<Field<'a>> {
        nearest(&[self.fields, self.entry.fields, self.entry.testbed.shared], "credentials", name)
    }

    fn old_login(self) -> Result<(Field<'a>, Field<'a>)> {
        let is_linux =
            self.entry.fields.get("os")?.text()?.is_some_and(|os| os.eq_ignore_ascii_case("linux"));
        let own = if is_linux { self.old_key("passwords", "linux")? } else { Field::UNSET };
        let password =
            own.or(self.old_key("passwords", "tacacs")?).or(self.old_key("passwords", "line")?);
        Ok((
            self.get("username")?.or(self.old_key("tacacs", "username")?),
            self.get("password")?.or(password),
        ))
    }

    fn old_key(self, section: &str, key: &str) -> Result<Field<'a>> {
        nearest(&[self.entry.fields, self.entry.testbed.shared], section, key)
    }
}

/// Looks no further than it must, so that a fault in what is overridden does no harm.
fn nearest<'a>(levels: &[Field<'a>], section: &str, key: &str) -> Result<Field<'a>> {
    for level in levels {
        let found = level.get(section)?.get(key)?;
        if found.is_set() {
            return Ok(found);
        }
    }
    Ok(Field::UNSET)
}

/// Credentials are typed into sessions, where a line break would start a command.
fn one_line(field: Field<'_>) -> Result<Option<&str>> {
    match field.verbatim()? {
        Some(text) if text.contains(char::is_control) => {
            Err(field.expected("one line, without control characters"))
        }
        text => Ok(text),
    }
}

fn secret(field: Field) -> Result<Option<SecretString>> {
    Ok(one_line(field)?.map(SecretString::from))
}

pub(crate) fn is_secret_key(key: &str) -> bool {
    let ends_with = |suffix: &&str| {
        key.len()
            .checked_sub(suffix.len())
            .and_then(|at| key.get(at..))
            .is_some_and(|end| end.eq_ignore_ascii_case(suffix))
    };
    ["password", "passwords", "passwd", "passphrase", "secret", "secret_id", "token", "api_key"]
        .iter()
        .any(ends_with)
}

/// Every password in the document, once each.
pub(crate) fn secrets(root: &Node) -> Vec<SecretString> {
    let mut found = indexmap::IndexSet::new();
    root.for_each_leaf("", "", &mut |parent, key, value| {
        if let Node::Scalar { text, plain } = value
            && (parent == "passwords" || is_secret_key(key))
            && !text.is_empty()
            // A switch such as `use_token: true` is no secret, and redacting the word would spoil output.
            && !(*plain && key != "password" && matches!(&**text, "true" | "false" | "True" | "False"))
        {
            found.insert(&**text);
        }
    });
    found.into_iter().map(SecretString::from).collect()
}
