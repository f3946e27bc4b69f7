//! A configuration as a device shows it: bytes in any encoding, and the rows of further reads.

use std::collections::HashSet;

use netsluice_platform::changes::FurtherRead;

/// A byte that is not UTF-8 stands as a private-use character, so that no two of them compare equal.
const STRAY_BYTES: u32 = 0x10_FF00;

pub(crate) fn is_stray_byte(character: char) -> bool {
    u32::from(character) >= STRAY_BYTES
}

pub(crate) fn decode(bytes: &[u8]) -> String {
    let stray = |&byte: &u8| char::from_u32(STRAY_BYTES + u32::from(byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().filter_map(stray));
    }
    text
}

pub(crate) fn encode(text: &str) -> Vec<u8> {
    if text.is_ascii() {
        return text.into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match u32::from(character).checked_sub(STRAY_BYTES) {
            Some(byte) => bytes.push(byte as u8),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

/// The configuration lines that the rows of a further read stand for.
pub(crate) fn lines_of_rows(read: &FurtherRead, output: &str) -> String {
    let mut lines = String::new();
    for row in read.row.captures_iter(output) {
        row.expand(&read.lines, &mut lines);
        lines.push('\n');
    }
    lines
}

/// Of `further`, the sections that are `wanted`, and whose headings `own` does not have.
pub(crate) fn new_sections<'a>(
    own: &str,
    further: impl Iterator<Item = &'a str>,
    wanted: impl Fn(&str) -> bool,
) -> Vec<&'a str> {
    let shown: HashSet<&str> = own.lines().filter(|line| !line.starts_with(' ')).collect();
    let mut is_new = false;
    let lines = further.filter(|line| {
        if !line.starts_with(' ') {
            is_new = !line.is_empty() && !shown.contains(line) && wanted(line);
        }
        is_new
    });
    lines.collect()
}
