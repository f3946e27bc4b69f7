//! The files around a test. The run gets a read-only copy, so no path or link of its own choosing
//! ever reaches the disk.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, DirEntry, Metadata};
use std::path::{Path, PathBuf};
use std::{env, io};

use netsluice_gate::Gate;
use netsluice_os::private::is_for_owner_alone;
use serde_json::{Map, Value};

use super::secrets;
use crate::Result;

const MAX_ENTRIES: usize = 2000;
const MAX_FILE_BYTES: u64 = 2 << 20;
const MAX_BYTES: u64 = 8 << 20;
/// By custom, the scripts of a job in such a folder lie one level up.
const JOB_FOLDERS: [&str; 2] = ["job", "jobs"];
/// Folders that programs fill, by name and by a file that marks them.
const GENERATED: [&str; 2] = ["__pycache__", "node_modules"];
const MARKS_OF_GENERATED: [&str; 2] = ["pyvenv.cfg", "CACHEDIR.TAG"];

pub struct Folder {
    root: PathBuf,
    test: PathBuf,
    working: Option<PathBuf>,
}

impl Folder {
    /// `chosen`, or else the working folder if the test lies below it, or else the test's own.
    pub fn around(file: &Path, chosen: Option<&Path>) -> Result<Self> {
        let real = |path: &Path| {
            path.canonicalize().map_err(|cause| format!("{}: {cause}", path.display()))
        };
        let test = real(file)?;
        let own = test.parent().unwrap_or(&test);
        let working = env::current_dir().and_then(fs::canonicalize).ok();
        let root = match chosen {
            Some(chosen) => real(chosen)?,
            None => {
                let is_for_jobs = JOB_FOLDERS.iter().any(|name| own.ends_with(name));
                let wider = [working.as_deref(), own.parent().filter(|_| is_for_jobs)];
                let usable = wider.into_iter().flatten();
                let usable = usable.filter(|it| own.starts_with(it) && !holds_home(it));
                usable.min_by_key(|it| it.as_os_str().len()).unwrap_or(own).to_owned()
            }
        };
        if !own.starts_with(&root) {
            return Err(format!("{} is not below {}", file.display(), root.display()).into());
        }
        Ok(Self { root, test, working })
    }

    /// The test's own name among the files.
    pub fn path(&self) -> String {
        self.name_of(&self.test).unwrap_or_default()
    }

    /// Where the run's relative paths start.
    pub fn working(&self) -> String {
        let places = [self.working.as_deref(), self.test.parent()];
        places.into_iter().flatten().find_map(|it| self.name_of(it)).unwrap_or_default()
    }

    /// Each file's text, nearest first until the limits are met. What is left out has `null`, so
    /// that a test which needs it fails and cannot take it for absent. A folder's name ends in `/`.
    pub fn read(&self, gate: &Gate, private: &[PathBuf]) -> Map<String, Value> {
        let private: HashSet<_> = private.iter().filter_map(|it| it.canonicalize().ok()).collect();
        // Under a strict umask every file is its owner's alone, and that says nothing.
        let is_mode_telling = self.test.metadata().is_ok_and(|it| !is_for_owner_alone(&it));
        let (mut files, mut room, mut seen) = (Map::new(), MAX_BYTES, HashSet::new());
        let is_private = |real: &Path| {
            let mut below_root = real.ancestors().take_while(|it| !self.test.starts_with(it));
            !real.starts_with(&self.root)
                || below_root.any(secrets::is_named_so)
                || private.iter().any(|it| real.starts_with(it) && !self.test.starts_with(it))
        };
        let mut text_of = |path: &Path| {
            let real = path.canonicalize().ok().filter(|real| !is_private(real))?;
            let metadata = real.metadata().ok().filter(Metadata::is_file)?;
            let is_guarded = is_mode_telling && is_for_owner_alone(&metadata);
            if is_guarded || metadata.len() > MAX_FILE_BYTES.min(room) {
                return None;
            }
            room -= metadata.len();
            secrets::without_secrets(gate, &real, &fs::read_to_string(&real).ok()?)
        };

        let starts = self.test.ancestors().skip(1).take_while(|it| it.starts_with(&self.root));
        for start in starts {
            let mut waiting = VecDeque::from([start.to_owned()]);
            while let Some(folder) = waiting.pop_front() {
                if !seen.insert(folder.clone()) {
                    continue;
                }
                let is_open = folder == start
                    || (files.len() < MAX_ENTRIES
                        && !is_private(&folder)
                        && !is_generated(&folder));
                let entries = is_open.then(|| entries_of(&folder).ok()).flatten();
                if let Some(name) = self.name_of(&folder).filter(|name| !name.is_empty()) {
                    files.insert(format!("{name}/"), entries.as_ref().map(|_| "").into());
                }
                for entry in entries.into_iter().flatten() {
                    let path = entry.path();
                    let Some(name) = self.name_of(&path).filter(|_| path != self.test) else {
                        continue;
                    };
                    if entry.file_type().is_ok_and(|it| it.is_dir()) {
                        waiting.push_back(path);
                    } else if path.is_dir() {
                        files.insert(format!("{name}/"), Value::Null);
                    } else {
                        let is_wanted = !secrets::is_named_so(&path);
                        files.insert(name, is_wanted.then(|| text_of(&path)).flatten().into());
                    }
                }
            }
        }
        files
    }

    fn name_of(&self, path: &Path) -> Option<String> {
        let parts = path.strip_prefix(&self.root).ok()?.iter().map(|part| part.to_string_lossy());
        Some(parts.collect::<Vec<_>>().join("/"))
    }
}

fn entries_of(folder: &Path) -> io::Result<Vec<DirEntry>> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(DirEntry::file_name);
    Ok(entries)
}

fn holds_home(folder: &Path) -> bool {
    let home = dirs::home_dir().and_then(|home| home.canonicalize().ok());
    folder.parent().is_none() || home.is_some_and(|home| home.starts_with(folder))
}

fn is_generated(folder: &Path) -> bool {
    GENERATED.iter().any(|name| folder.ends_with(name))
        || MARKS_OF_GENERATED.iter().any(|name| folder.join(name).exists())
}
