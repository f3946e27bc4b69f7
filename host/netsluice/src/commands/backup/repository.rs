//! The repository of backups. Its last commit is the truth, and the files in its folder are copies.
//!
//! A commit is made in one step, and never through the index or a filter. So a run that is killed
//! leaves the old commit or the new, and the next run brings the copies up to date.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use netsluice_os::private;

use super::git::Git;
use crate::Result;

/// Marks a repository as one of backups. A run holds its lock.
const MARK: &str = ".git/netsluice-backup";
const DRAFT: &str = ".git/netsluice-draft";
/// So that the user's own git commands give the same bytes too.
const ATTRIBUTES: (&str, &str) =
    (".git/info/attributes", "* -text -filter -ident -working-tree-encoding\n");
/// How long someone else's git command has to give up a lock, before that counts as left behind.
const LOCK_PATIENCE: (u32, Duration) = (40, Duration::from_millis(50));

pub struct Repository {
    git: Git,
    branch: String,
    /// The last commit, unless there is none yet.
    head: Option<String>,
    /// Its files, with the ids of their contents.
    files: BTreeMap<String, String>,
    _lock: File,
}

pub struct Edit {
    pub file: String,
    pub bytes: Vec<u8>,
    /// The same device's file in another format.
    pub replaces: Option<String>,
}

impl Repository {
    /// Makes it if need be, and waits until no other run has it. It must not lie in a folder that is `exposed`.
    pub fn open(folder: &Path, exposed: &[PathBuf]) -> Result<Self> {
        Git::check_installed()?;
        let (git, lock) =
            claim(folder, exposed).map_err(|cause| format!("{}: {cause}", folder.display()))?;
        clear_locks(&git.0, &["config", "HEAD", "index", "packed-refs"])?;
        git.run(&["init", "--quiet", "--template="])?;
        let branch = git.ask(&["symbolic-ref", "HEAD"]).map_err(|_| {
            format!("{} is on no branch; go back to one with `git switch`", folder.display())
        })?;
        clear_locks(&git.0, &[&branch])?;
        private::create_dir(&git.0.join(".git/info"))?;
        put(&git.0, ATTRIBUTES.0, ATTRIBUTES.1.as_bytes())?;
        let head = git.ask(&["for-each-ref", "--count=1", "--format=%(objectname)", &branch])?;
        let head = Some(head).filter(|id| !id.is_empty());
        let files = head.as_ref().map(|id| files_of(&git, id)).transpose()?.unwrap_or_default();
        Ok(Self { git, branch, head, files, _lock: lock })
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// What the last commit holds in these files.
    pub fn contents<'a>(
        &self,
        files: impl Iterator<Item = &'a String>,
    ) -> Result<HashMap<String, Vec<u8>>> {
        let wanted: Vec<_> = files.filter_map(|file| self.files.get_key_value(file)).collect();
        let ask =
            |pipe: &mut dyn Write| wanted.iter().try_for_each(|(_, id)| writeln!(pipe, "{id}"));
        let output = self.git.feed(&["cat-file", "--batch=%(objectsize)"], ask)?;
        let mut rest = &output[..];
        let mut next = || {
            let (size, after) = rest.split_at(memchr::memchr(b'\n', rest)?);
            let size: usize = str::from_utf8(size).ok()?.parse().ok()?;
            let bytes = after.get(1..=size)?;
            rest = after.get(size + 2..)?;
            Some(bytes.to_vec())
        };
        let content = |&(file, _): &(&String, _)| match next() {
            Some(bytes) => Ok((file.clone(), bytes)),
            None => Err(format!("the repository has lost {file}; see `git fsck`").into()),
        };
        wanted.iter().map(content).collect()
    }

    /// Commits the edits, if there are any. Then the folder has them, and the files that are `kept`.
    pub fn save(
        &self,
        edits: &[Edit],
        message: &str,
        kept: &HashMap<String, Vec<u8>>,
    ) -> Result<()> {
        if !edits.is_empty() {
            let import = |pipe: &mut dyn Write| self.write_commit(pipe, edits, message);
            self.git.feed(&["fast-import", "--quiet", "--done"], import)?;
        } else if self.head.is_none() {
            return Ok(());
        }
        let folder = &self.git.0;
        for (file, bytes) in edits.iter().map(|edit| (&edit.file, &edit.bytes)).chain(kept) {
            put(folder, file, bytes).map_err(|cause| format!("{file} is not written: {cause}"))?;
        }
        for file in edits.iter().filter_map(|edit| edit.replaces.as_ref()) {
            remove(&folder.join(file))?;
        }
        self.git.run(&["read-tree", "--reset", "-i", &self.branch])?;
        if !edits.is_empty()
            && let Err(error) = self.git.run(&["gc", "--auto", "--quiet"])
        {
            tracing::warn!(%error, "the repository was not packed");
        }
        Ok(())
    }

    /// In the language of `git fast-import`.
    fn write_commit(&self, pipe: &mut dyn Write, edits: &[Edit], message: &str) -> io::Result<()> {
        let now = netsluice_os::clock::now().as_second();
        writeln!(pipe, "commit {}", self.branch)?;
        writeln!(pipe, "committer netsluice <netsluice@localhost> {now} +0000")?;
        writeln!(pipe, "data {}\n{message}", message.len())?;
        self.head.iter().try_for_each(|id| writeln!(pipe, "from {id}"))?;
        for Edit { file, bytes, replaces } in edits {
            replaces.iter().try_for_each(|old| writeln!(pipe, "D {old}"))?;
            writeln!(pipe, "M 100644 inline {file}\ndata {}", bytes.len())?;
            pipe.write_all(bytes)?;
            writeln!(pipe)?;
        }
        writeln!(pipe, "\ndone")
    }
}

/// Makes sure that the folder is ours to use, closes it to others, and takes its lock.
fn claim(folder: &Path, exposed: &[PathBuf]) -> Result<(Git, File)> {
    let place = resolved(folder)?;
    if let Some(outer) =
        exposed.iter().find(|it| resolved(it).is_ok_and(|it| place.starts_with(it)))
    {
        return Err(format!("plugins can reach what is in {}", outer.display()).into());
    }
    private::create_dir(&place)?;
    let git = Git(place.canonicalize()?);
    let mark = git.0.join(MARK);
    let is_marked = || mark.is_file() && !git.0.join(".git").is_symlink();
    // The second look is for another first run, which marks the folder before it fills it.
    if !is_marked() && !is_blank(&git)? && !is_marked() {
        return Err(format!(
            "it is neither empty nor a repository of backups. If it is a clone of one, create {MARK} in it"
        )
        .into());
    }
    private::restrict(&git.0)?;
    let lock = private::open(&mark)?;
    if lock.try_lock().is_err() {
        eprintln!("netsluice: waiting for another backup to {}", folder.display());
        lock.lock()?;
    }
    // A git command that outlives this process then keeps the next run waiting.
    rustix::io::fcntl_setfd(&lock, rustix::io::FdFlags::empty())?;
    private::restrict_all(&git.0)?;
    Ok((git, lock))
}

/// Without links, as far as it exists.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let real = |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
    Ok(path.ancestors().find_map(real).unwrap_or(path.clone()))
}

/// Whether it holds nothing, or only a repository that has no commit and no remote.
fn is_blank(git: &Git) -> Result<bool> {
    for entry in fs::read_dir(&git.0)? {
        let entry = entry?;
        let is_silent = |command| git.run(&[command]).is_ok_and(|output| output.is_empty());
        if entry.file_name() != ".git"
            || !entry.file_type()?.is_dir()
            || fs::read_dir(entry.path())?.next().is_some()
                && !(is_silent("for-each-ref") && is_silent("remote"))
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Git leaves its locks behind when it is killed.
fn clear_locks(folder: &Path, names: &[&str]) -> io::Result<()> {
    let locks: Vec<_> = names.iter().map(|name| folder.join(format!(".git/{name}.lock"))).collect();
    let (looks, pause) = LOCK_PATIENCE;
    for _ in 0..looks {
        if !locks.iter().any(|lock| lock.exists()) {
            return Ok(());
        }
        std::thread::sleep(pause);
    }
    locks.iter().try_for_each(|lock| remove(lock))
}

fn files_of(git: &Git, commit: &str) -> Result<BTreeMap<String, String>> {
    let listing = git.run(&["ls-tree", "-z", commit])?;
    let file = |entry: &str| {
        let (about, name) = entry.split_once('\t')?;
        Some((name.to_owned(), about.split_once(" blob ")?.1.to_owned()))
    };
    Ok(String::from_utf8_lossy(&listing).split('\0').filter_map(file).collect())
}

/// Replaces a file whole, unless it is right already. A link is replaced, not followed.
fn put(folder: &Path, file: &str, bytes: &[u8]) -> io::Result<()> {
    let (path, draft) = (folder.join(file), folder.join(DRAFT));
    if !path.is_symlink() && fs::read(&path).is_ok_and(|held| held == bytes) {
        return Ok(());
    }
    remove(&draft)?;
    private::open(&draft)?.write_all(bytes)?;
    fs::rename(draft, path)
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|cause| match cause.kind() {
        io::ErrorKind::NotFound => Ok(()),
        _ => Err(cause),
    })
}
