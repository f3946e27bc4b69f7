//! Searching, comparing and hashing eight bytes at a time.
//!
//! In WebAssembly the library's routines go byte by byte, and each turn of a loop checks the clock.

use std::hash::Hasher;

const ONES: u64 = u64::MAX / 0xff;
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// Sets the top bit of the first byte below `limit`, if there is one, and maybe of later bytes.
#[inline(always)]
pub(crate) fn below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7)
}

/// As [`below`], for the first byte that equals `byte`.
#[inline(always)]
pub(crate) fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ (ONES * u64::from(byte)), 1)
}

/// Where the first byte that `marks` picks out is, or else the length.
#[inline(always)]
pub(crate) fn position(bytes: &[u8], marks: impl Fn(u64) -> u64) -> usize {
    let first = |word: u64| (marks(word).trailing_zeros() / 8) as usize;
    let mut at = 0;
    while let Some(word) = bytes[at..].first_chunk() {
        match first(u64::from_le_bytes(*word)) {
            8 => at += 8,
            found => return at + found,
        }
    }
    bytes.len().min(at + first(tail(bytes)))
}

/// The first eight bytes, padded with zeros.
#[inline(always)]
pub(crate) fn first_word(bytes: &[u8]) -> u64 {
    bytes.first_chunk().map_or_else(|| tail(bytes), |word| u64::from_le_bytes(*word))
}

/// The bytes after the last whole word, padded with zeros.
#[inline(always)]
fn tail(bytes: &[u8]) -> u64 {
    let length = bytes.len() % 8;
    if let Some(last) = bytes.last_chunk() {
        return u64::from_le_bytes(*last).unbounded_shr(64 - 8 * length as u32);
    }
    let half = |half: &[u8; 4]| u64::from(u32::from_le_bytes(*half));
    let byte = |at: usize| bytes.get(at).map_or(0, |&byte| u64::from(byte) << (8 * at));
    match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(low), Some(high)) => half(low) | (half(high) << (8 * (length - 4))),
        _ => byte(0) | byte(1) | byte(2),
    }
}

#[inline(always)]
pub(crate) fn starts_with(bytes: &[u8], prefix: &[u8]) -> bool {
    let Some(start) = bytes.get(..prefix.len()) else { return false };
    for (left, right) in start.as_chunks().0.iter().zip(prefix.as_chunks().0) {
        if u64::from_le_bytes(*left) != u64::from_le_bytes(*right) {
            return false;
        }
    }
    tail(start) == tail(prefix)
}

/// The [`Mixer`] hash of some bytes.
#[inline(always)]
pub fn hash(bytes: &[u8]) -> u64 {
    let mut mixer = Mixer::default();
    mixer.write(bytes);
    mixer.finish()
}

/// A multiplicative hash, several times cheaper than the standard one on short keys. Output crafted
/// to collide only runs the parse into the sandbox's time limit.
#[derive(Default)]
pub struct Mixer(u64);

impl Hasher for Mixer {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        bytes.as_chunks().0.iter().for_each(|word| self.write_u64(u64::from_le_bytes(*word)));
        self.write_u64(tail(bytes));
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        let product = (self.0 ^ word).wrapping_mul(SPREAD);
        self.0 = product ^ (product >> 32);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0.wrapping_mul(SPREAD).rotate_left(32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_agree_with_bytes() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..5000 {
            let bytes: Vec<u8> = (0..rng.usize(..30)).map(|_| rng.u8(..) >> rng.u8(..3)).collect();
            let expected = bytes.iter().position(|&byte| byte < 4 || byte == b'0');
            assert_eq!(
                position(&bytes, |word| below(word, 4) | equal(word, b'0')),
                expected.unwrap_or(bytes.len())
            );

            let mut prefix = bytes[..rng.usize(..=bytes.len())].to_vec();
            assert!(starts_with(&bytes, &prefix));
            if let Some(byte) = rng.choice(&mut prefix) {
                *byte ^= 1;
                assert!(!starts_with(&bytes, &prefix));
            }
        }
    }
}
