//! Files and folders that only their owner can read.

use std::fs::{DirBuilder, File, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

/// Creates a folder, and any missing folders above it.
pub fn create_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Opens a file for reading and appending, creating it and its folders if need be.
pub fn open(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        create_dir(folder)?;
    }
    OpenOptions::new().read(true).append(true).create(true).mode(0o600).open(path)
}

/// From now on, whatever this process and its children create is for its owner alone.
pub fn create_all_privately() {
    rustix::process::umask(rustix::fs::Mode::RWXG | rustix::fs::Mode::RWXO);
}

/// Takes every right of other users from a file or folder, which must be this user's.
pub fn restrict(path: &Path) -> io::Result<()> {
    let metadata = path.metadata()?;
    if metadata.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other(format!("{} belongs to another user", path.display())));
    }
    match metadata.mode() & 0o077 {
        0 => Ok(()),
        _ => std::fs::set_permissions(path, Permissions::from_mode(metadata.mode() & 0o700)),
    }
}

/// The same for all that is in a folder. Links are not followed.
pub fn restrict_all(folder: &Path) -> io::Result<()> {
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let (kind, path) = (entry.file_type()?, entry.path());
        if !kind.is_symlink() {
            restrict(&path)?;
        }
        if kind.is_dir() {
            restrict_all(&path)?;
        }
    }
    Ok(())
}

/// Whether this user owns the path, and nobody else can write to it.
pub fn is_writable_by_owner_alone(path: &Path) -> io::Result<bool> {
    let metadata = path.metadata()?;
    Ok(metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0)
}

/// Whether the mode keeps everyone else out.
pub fn is_for_owner_alone(metadata: &std::fs::Metadata) -> bool {
    metadata.mode() & 0o077 == 0
}
