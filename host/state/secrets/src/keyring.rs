//! The system's keyring: the Secret Service, the macOS keychain or the Windows Credential Manager.

use std::time::Duration;

#[cfg(target_os = "macos")]
use apple_native_keyring_store::keychain::Store;
use keyring_core::Error;
use keyring_core::api::CredentialStoreApi;
use netsluice_api::Result;
use secrecy::SecretString;
#[cfg(windows)]
use windows_native_keyring_store::Store;
#[cfg(not(any(target_os = "macos", windows)))]
use zbus_secret_service_keyring_store::Store;

use crate::fault;

/// Time for a person to unlock it.
const PATIENCE: Duration = Duration::from_secs(30);

/// Connects anew each time, since a desktop session may have ended or begun meanwhile.
pub(crate) fn read(service: &str, user: &str) -> Result<SecretString> {
    let store =
        Store::new().map_err(|cause| fault(format!("no keyring can be reached: {cause}")))?;
    let password = store.build(service, user, None).and_then(|entry| entry.get_password());
    password.map(SecretString::from).map_err(|cause| match cause {
        Error::NoEntry => fault("the keyring has no such entry"),
        Error::Ambiguous(all) => fault(format!("the keyring has {} such entries", all.len())),
        Error::BadEncoding(_) | Error::BadDataFormat(..) => fault("the value is not UTF-8 text"),
        Error::NoStorageAccess(cause) => fault(format!("the keyring is locked: {cause}")),
        cause => fault(format!("the keyring cannot be read: {cause}")),
    })
}

pub(crate) async fn patiently<T>(reading: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(PATIENCE, reading).await.unwrap_or_else(|_| {
        let seconds = PATIENCE.as_secs();
        Err(fault(format!("the keyring did not answer in {seconds} s, and may be locked")))
    })
}
