//! The inventories that other tools keep in files.

mod ansible;
mod containerlab;
mod csv;
mod fields;
mod format;
mod nornir;
mod reader;

use std::path::PathBuf;

use netsluice_api::Result;

pub use self::format::Format;
use self::reader::{Reader, Seen};
use crate::{Environment, Provider, Records, fault};

const MAX_DEVICES: usize = 100_000;

/// A file or folder in one of the formats, with all the files that belong to it.
#[derive(Debug)]
pub struct InventoryFiles {
    format: Format,
    path: PathBuf,
    /// What the last good read looked at.
    seen: Seen,
}

impl InventoryFiles {
    /// Reads nothing yet, but refuses a path that leads nowhere.
    pub fn new(format: Format, path: &str) -> Result<Self> {
        // No shell expands the `~` in `csv:~/devices.csv`.
        let path = crate::document::locate("".as_ref(), path);
        path.metadata().map_err(|cause| {
            fault(format!("the inventory {} cannot be read: {cause}", path.display()))
        })?;
        Ok(Self { format, path, seen: Seen::default() })
    }
}

impl Provider for InventoryFiles {
    fn label(&self) -> String {
        format!("{}:{}", self.format, self.path.display())
    }

    fn read(&mut self, environment: &Environment) -> Result<Records> {
        let mut reader = Reader::new(environment);
        let read = match self.format {
            Format::Ansible => ansible::read,
            Format::Nornir => nornir::read,
            Format::Containerlab => containerlab::read,
            Format::Csv => csv::read,
        };
        let devices = read(&self.path, &mut reader).map_err(|mut error| {
            if let Some(other) = Format::of(&self.path).filter(|it| *it != self.format) {
                error.message += &format!("; {}", other.advice(&self.path));
            }
            error
        })?;
        let records;
        (records, self.seen) = reader.finish(devices);
        Ok(records)
    }

    fn has_changed(&mut self) -> bool {
        self.seen.has_changed()
    }
}

fn check_device_count(count: usize) -> Result<()> {
    if count > MAX_DEVICES {
        return Err(fault(format!("there are more than {MAX_DEVICES} devices")));
    }
    Ok(())
}
