//! Devices whose address comes from a source that other people can edit.
//!
//! Their host keys are pinned under their names, so a key has to follow its device to a new
//! address. Where no key vouches for a device, it must be at the address of its first connection.

use std::io::Write;
use std::path::Path;

use netsluice_inventory::Endpoint;

use crate::failure::Failure;
use crate::ssh::open_locked;

/// Beside the pinned keys, since `ssh-keygen -R` refuses a file that holds anything else.
const ADDRESSES: &str = "known_addresses";

#[derive(Clone)]
pub(crate) struct Named {
    /// The device's name as one word, in which no pattern of known_hosts has a meaning.
    word: String,
    host: String,
    port: u16,
}

impl Named {
    pub fn of(endpoint: &Endpoint) -> Option<Self> {
        let spell = |byte: u8| match byte {
            b'-' | b'.' | b'_' => char::from(byte).to_string(),
            _ if byte.is_ascii_alphanumeric() => char::from(byte).to_ascii_lowercase().to_string(),
            _ => format!("%{byte:02x}"),
        };
        endpoint.is_pinned_by_name.then(|| Self {
            word: endpoint.label.bytes().map(spell).collect(),
            host: endpoint.host.clone(),
            port: endpoint.port,
        })
    }

    /// What its key is pinned under. Each port may have its own.
    pub fn pin_name(&self) -> String {
        format!("device/{}:{}", self.word, self.port)
    }

    /// Records the address if it is the device's first, and fails if it is another.
    pub fn hold_address(&self, pins: &Path) -> Result<(), Failure> {
        let path = pins.with_file_name(ADDRESSES);
        let unwritable = |source| Failure::Pin { path: path.clone(), source };
        let (mut file, text) = open_locked(&path).map_err(unwritable)?;
        let known = text.lines().zip(1..).find_map(|(line, number)| {
            Some((line.strip_prefix(&self.word)?.strip_prefix(' ')?.trim(), number))
        });
        match known {
            Some((address, _)) if address == self.host => Ok(()),
            Some((address, line)) => Err(Failure::Moved { from: address.to_owned(), path, line }),
            None => {
                let separator = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
                let line = format!("{separator}{} {}\n", self.word, self.host);
                file.write_all(line.as_bytes()).map_err(unwritable)
            }
        }
    }
}
