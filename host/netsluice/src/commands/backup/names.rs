//! The name of each device's file. It is plain on every file system, and stays the same once given.

use std::collections::{HashMap, HashSet};

use netsluice_access_cli::BackupFormat as Format;

const EXTENSIONS: [&str; 2] = ["cfg", "xml"];
/// Leaves room for a digest, a number and an extension within the usual 255 bytes.
const MAX_STEM_BYTES: usize = 200;
/// Comes before a number that tells apart the names which differ only in case.
const TWIN: char = '~';

pub struct Names {
    /// The stem and extension of each device's file, by its escaped name.
    known: HashMap<String, (String, String)>,
    /// Stems in lower case, since some file systems ignore case.
    taken: HashSet<String>,
}

impl Names {
    pub fn new<'a>(files: impl Iterator<Item = &'a str>) -> Self {
        let mut names = Self { known: HashMap::new(), taken: HashSet::new() };
        for (stem, extension) in files.filter_map(|file| file.rsplit_once('.')) {
            let (escaped, number) = stem.split_once(TWIN).unwrap_or((stem, "0"));
            if EXTENSIONS.contains(&extension) && number.parse::<u32>().is_ok() {
                names.known.insert(escaped.to_owned(), (stem.to_owned(), extension.to_owned()));
                names.taken.insert(stem.to_lowercase());
            }
        }
        names
    }

    pub fn existing(&self, device: &str) -> Option<String> {
        self.known.get(&escape(device)).map(|(stem, extension)| format!("{stem}.{extension}"))
    }

    pub fn assign(&mut self, device: &str, format: Format) -> String {
        let escaped = escape(device);
        let mut stem = self.known.get(&escaped).map_or(&escaped, |(stem, _)| stem).clone();
        let mut number = 1;
        while !self.known.contains_key(&escaped) && !self.taken.insert(stem.to_lowercase()) {
            number += 1;
            stem = format!("{escaped}{TWIN}{number}");
        }
        format!("{stem}.{}", EXTENSIONS[usize::from(format == Format::Xml)])
    }
}

/// As in a URL. A leading dot would hide the file, and a leading hyphen make an option of it.
fn escape(device: &str) -> String {
    let mut stem = String::new();
    for byte in device.bytes() {
        if byte.is_ascii_alphanumeric() || byte == b'_' || b".-".contains(&byte) && !stem.is_empty()
        {
            stem.push(byte.into());
        } else {
            stem += &format!("%{byte:02X}");
        }
    }
    if stem.len() <= MAX_STEM_BYTES {
        return stem;
    }
    // FNV-1a, which unlike the standard library's hash is the same in every release.
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let digest = device.bytes().fold(0xcbf2_9ce4_8422_2325, step);
    format!("{}+{digest:016x}", &stem[..MAX_STEM_BYTES])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_device_has_a_plain_file_of_its_own_and_finds_it_again() {
        let long = "x".repeat(300);
        let pieces = ["", "a", "A", ".", "/", "~2", "%41", "é", "-", "\n", "\"", ".cfg", &long];
        let mut devices = Vec::new();
        for first in pieces {
            devices
                .extend(pieces.iter().flat_map(|it| pieces.map(|last| [first, it, last].concat())));
        }
        let devices =
            Vec::from_iter(std::collections::BTreeSet::from_iter(devices).into_iter().skip(1));

        let mut names = Names::new(std::iter::empty());
        let files: Vec<_> = devices.iter().map(|it| names.assign(it, Format::Text)).collect();
        let folded: HashSet<_> = files.iter().map(|file| file.to_lowercase()).collect();
        assert_eq!(folded.len(), devices.len());
        let later = Names::new(files.iter().map(String::as_str));
        for (device, file) in devices.iter().zip(&files) {
            assert!(file.len() < 250 && !file.starts_with(['.', '-']), "{file}");
            assert!(!file.contains(['/', '\n', '"']), "{file}");
            assert_eq!(later.existing(device).as_ref(), Some(file));
        }
    }
}
