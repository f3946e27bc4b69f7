//! The folder of drop-in plugins.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::Plugin;

const MAX_FILE_BYTES: u64 = 256 << 20;

/// Enough of a file's metadata to notice that it was rewritten or replaced.
type Stamp = (u64, u64, i64, i64);

pub(crate) struct Folder {
    path: PathBuf,
    files: BTreeMap<PathBuf, (Stamp, Result<Arc<Plugin>, String>)>,
}

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self { path, files: BTreeMap::new() }
    }

    /// Loads the files that are new or different, and says whether anything was.
    pub fn scan(&mut self) -> io::Result<bool> {
        let entries = match fs::read_dir(&self.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            entries => entries?.collect::<io::Result<_>>()?,
        };
        let mut known = std::mem::take(&mut self.files);
        let mut changed = false;
        for path in entries.iter().map(fs::DirEntry::path) {
            let is_component =
                path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wasm"));
            let Some(metadata) = path.metadata().ok().filter(|it| is_component && it.is_file())
            else {
                continue;
            };
            let stamp = (metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec());
            let file =
                known.remove(&path).filter(|(seen, _)| *seen == stamp).unwrap_or_else(|| {
                    changed = true;
                    (stamp, load(&path, metadata.len()))
                });
            self.files.insert(path, file);
        }
        Ok(changed || !known.is_empty())
    }

    /// Each file's plugin or its fault, by file name.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &Result<Arc<Plugin>, String>)> {
        self.files.iter().map(|(path, (_, plugin))| (path.as_path(), plugin))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

fn load(path: &Path, length: u64) -> Result<Arc<Plugin>, String> {
    if length > MAX_FILE_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20));
    }
    let bytes = fs::read(path).map_err(|cause| cause.to_string())?;
    Plugin::from_file(path, bytes).map(Arc::new).map_err(|cause| cause.to_string())
}
