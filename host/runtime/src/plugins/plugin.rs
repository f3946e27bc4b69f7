use std::borrow::Cow;
use std::path::{Path, PathBuf};

use ring::digest::{SHA256, digest};
use tokio::sync::OnceCell;
use wasmtime::component::InstancePre;

use super::{Manifest, ManifestError};
use crate::sandbox::Guest;

/// A component that is part of the binary.
#[derive(Clone, Copy)]
pub struct Bundled {
    pub bytes: &'static [u8],
    /// Differs whenever the bytes do, so that start-up need not hash them.
    pub fingerprint: &'static str,
}

/// One component. It owns its bytes, so running calls outlive the removal of its file.
pub struct Plugin {
    pub manifest: Manifest,
    /// `None` for a bundled plugin.
    pub file: Option<PathBuf>,
    /// The SHA-256 of a file, in hexadecimal.
    pub fingerprint: String,
    pub(crate) bytes: Cow<'static, [u8]>,
    pub(crate) linked: OnceCell<netsluice_api::Result<InstancePre<Guest>>>,
}

impl Plugin {
    pub fn bundled(bundled: Bundled) -> Result<Self, ManifestError> {
        Self::new(bundled.bytes.into(), None, bundled.fingerprint.to_owned())
    }

    pub fn from_file(path: &Path, bytes: Vec<u8>) -> Result<Self, ManifestError> {
        let fingerprint = hex::encode(digest(&SHA256, &bytes));
        Self::new(bytes.into(), Some(path.to_owned()), fingerprint)
    }

    fn new(
        bytes: Cow<'static, [u8]>,
        file: Option<PathBuf>,
        fingerprint: String,
    ) -> Result<Self, ManifestError> {
        Ok(Self {
            manifest: Manifest::read(&bytes)?,
            file,
            fingerprint,
            bytes,
            linked: OnceCell::new(),
        })
    }

    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    pub fn is_bundled(&self) -> bool {
        self.file.is_none()
    }
}
