use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;

use crate::StoreError;
use crate::directory::open_private;

const BLOCK_BYTES: u64 = 256 << 10;
const MAX_TAIL_BYTES: u64 = 64 << 20;

/// Append-only JSON lines. Each record is one write, so processes can share the file.
pub struct AuditLog {
    path: PathBuf,
    file: File,
    /// The file ends in part of a record, as after a full disk.
    torn: AtomicBool,
}

impl AuditLog {
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let file = open_private(path)?;
        let length = file.metadata().map_err(StoreError::at(path))?.len();
        let mut last = [b'\n'];
        if length > 0 {
            file.read_exact_at(&mut last, length - 1).map_err(StoreError::at(path))?;
        }
        Ok(Self { path: path.to_owned(), file, torn: AtomicBool::new(last != *b"\n") })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the number of bytes written.
    pub fn append(&self, record: &impl Serialize) -> Result<usize, StoreError> {
        let mut line = Vec::with_capacity(512);
        if self.torn.swap(false, Ordering::Relaxed) {
            line.push(b'\n');
        }
        serde_json::to_writer(&mut line, record)?;
        line.push(b'\n');
        (&self.file).write_all(&line).map(|()| line.len()).map_err(|cause| {
            self.torn.store(true, Ordering::Relaxed);
            StoreError::at(&self.path)(cause)
        })
    }

    /// Returns once everything appended so far would survive a power cut.
    pub fn sync(&self) -> Result<(), StoreError> {
        match self.file.sync_data() {
            // A pipe or terminal has nothing to flush.
            Err(cause) if cause.kind() == io::ErrorKind::InvalidInput => Ok(()),
            outcome => outcome.map_err(StoreError::at(&self.path)),
        }
    }

    /// The newest `limit` lines that are `wanted`, oldest first, from the last 64 MiB.
    pub fn tail(
        &self,
        limit: usize,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<String>, StoreError> {
        let mut start = self.file.metadata().map_err(StoreError::at(&self.path))?.len();
        let floor = start.saturating_sub(MAX_TAIL_BYTES);
        let (mut lines, mut unfinished) = (Vec::new(), Vec::new());
        while start > floor && lines.len() < limit {
            let length = BLOCK_BYTES.max(unfinished.len() as u64).min(start - floor);
            start -= length;
            let mut block = vec![0; length as usize];
            self.file.read_exact_at(&mut block, start).map_err(StoreError::at(&self.path))?;
            block.append(&mut unfinished);
            // The first line of a block may begin in the block before.
            let first_whole =
                if start == 0 { 0 } else { memchr::memchr(b'\n', &block).unwrap_or(block.len()) };
            let text = String::from_utf8_lossy(&block[first_whole..]);
            lines.extend(
                text.lines()
                    .rev()
                    .filter(|line| wanted(line))
                    .take(limit - lines.len())
                    .map(str::to_owned),
            );
            unfinished = block[..first_whole].to_vec();
        }
        lines.reverse();
        Ok(lines)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_crosses_blocks() {
        let scratch = tempfile::tempdir().unwrap();
        let log = AuditLog::open(&scratch.path().join("audit.jsonl")).unwrap();
        let record = |n: usize| format!("{n}{}", "x".repeat(n * 9001));
        (0..40).for_each(|n| log.append(&record(n)).unwrap());
        let expected: Vec<_> = (0..40).map(|n| format!("\"{}\"", record(n))).collect();
        assert!(log.tail(100, |line| !line.is_empty()).unwrap() == expected);
        assert!(log.tail(2, |line| !line.is_empty()).unwrap() == expected[38..]);
    }

    #[test]
    fn a_torn_record_does_not_spoil_the_next() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("audit.jsonl");
        std::fs::write(&path, "{\"tool\":").unwrap();
        AuditLog::open(&path).unwrap().append(&1).unwrap();
        assert_eq!(std::fs::read_to_string(path).unwrap(), "{\"tool\":\n1\n");
    }
}
