//! How well a query matches a name, from 0 to 1.

use std::collections::BTreeSet;

/// Both are in lower case. Rounded to three places.
pub fn score(query: &str, name: &str) -> f64 {
    if name.contains(query) {
        return 1.0;
    }
    let (wanted, present) = (words(query), words(name));
    let shared = wanted.intersection(&present).count() as f64 / wanted.len().max(1) as f64;
    let (query, name) = (Vec::from_iter(query.chars()), Vec::from_iter(name.chars()));
    let ratio = 2.0 * matching(&query, &name) as f64 / (query.len() + name.len()) as f64;
    (shared.max(ratio) * 1000.0).round() / 1000.0
}

fn words(text: &str) -> BTreeSet<&str> {
    text.split([' ', '\t', '-', '_', '.', '/']).filter(|word| !word.is_empty()).collect()
}

/// Ratcliff and Obershelp's count: the earliest longest common run, then the same on either side of it.
fn matching(a: &[char], b: &[char]) -> usize {
    let (mut a_start, mut b_start, mut length) = (0, 0, 0);
    for i in 0..a.len() {
        for j in 0..b.len() {
            let run = a[i..].iter().zip(&b[j..]).take_while(|(x, y)| x == y).count();
            if run > length {
                (a_start, b_start, length) = (i, j, run);
            }
        }
    }
    if length == 0 {
        return 0;
    }
    length
        + matching(&a[..a_start], &b[..b_start])
        + matching(&a[a_start + length..], &b[b_start + length..])
}

#[cfg(test)]
mod tests {
    use super::score;

    #[test]
    fn substrings_words_and_misspellings_all_count() {
        assert_eq!(score("core", "dc1-core-2"), 1.0);
        assert_eq!(score("core dc1", "dc1-core-2"), 1.0);
        assert_eq!(score("abcd", "bcde"), 0.75);
        assert_eq!(score("xyz", "r1"), 0.0);
    }
}
