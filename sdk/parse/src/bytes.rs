//! Searching, comparing and hashing eight bytes at a time.
//!
//! In WebAssembly the library's routines go byte by byte, and each turn of a loop checks the clock.

use std::hash::Hasher;

const ONES: u64 = u64::MAX / 0xff;
const TOP_BITS: u64 = ONES << 7;
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// Sets the top bit of the first byte below `limit`, if there is one, and maybe of later bytes.
#[inline(always)]
pub(crate) fn below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & TOP_BITS
}

/// As [`below`], for the first byte that equals `byte`.
#[inline(always)]
pub(crate) fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ (ONES * u64::from(byte)), 1)
}

/// Sets the top bit of every byte from `low` to `high`, which are ASCII.
#[inline(always)]
pub(crate) fn within(word: u64, low: u8, high: u8) -> u64 {
    let ascii = word & !TOP_BITS;
    let at_least = |limit: u8| ascii + ONES * u64::from(0x80 - limit);
    at_least(low) & !at_least(high + 1) & !word & TOP_BITS
}

/// How many leading bytes `marks` picks out. It must be exact, as [`within`] is.
#[inline(always)]
pub(crate) fn span(bytes: &[u8], marks: impl Fn(u64) -> u64) -> usize {
    position(bytes, |word| !marks(word) & TOP_BITS)
}

/// How often a byte occurs, which is ASCII and not zero.
#[inline(always)]
pub(crate) fn count(bytes: &[u8], byte: u8) -> u32 {
    let in_word = |word| within(word, byte, byte).count_ones();
    let words = bytes.as_chunks().0.iter();
    words.fold(in_word(tail(bytes)), |sum, word| sum + in_word(u64::from_le_bytes(*word)))
}

/// How many leading bytes two texts share.
#[inline(always)]
pub(crate) fn shared_length(left: &[u8], right: &[u8]) -> usize {
    let most = left.len().min(right.len());
    let mut at = 0;
    loop {
        let difference = first_word(&left[at..]) ^ first_word(&right[at..]);
        at += (difference.trailing_zeros() / 8) as usize;
        if difference != 0 || at >= most {
            return at.min(most);
        }
    }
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
    shared_length(bytes, prefix) == prefix.len()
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

            assert_eq!(
                span(&bytes, |word| within(word, 1, b'z')),
                bytes.iter().take_while(|byte| (1..=b'z').contains(byte)).count()
            );

            assert_eq!(count(&bytes, 3) as usize, bytes.iter().filter(|&&byte| byte == 3).count());

            let mut prefix = bytes[..rng.usize(..=bytes.len())].to_vec();
            assert!(starts_with(&bytes, &prefix));
            if let Some(byte) = rng.choice(&mut prefix) {
                *byte ^= 1;
                assert!(!starts_with(&bytes, &prefix));
            }
        }
    }
}
