//! A host as an inventory names it: with ranges such as `[01:20]` or `[a:f:2]`, and perhaps a port.

use std::net::Ipv6Addr;

use netsluice_api::Result;

use crate::fault;
use crate::files::{MAX_DEVICES, check_device_count};

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const MAX_PATTERN_BYTES: usize = 512;

/// The names that it stands for, and the port.
pub(super) fn expand(text: &str) -> Result<(Vec<String>, Option<&str>)> {
    if text.len() > MAX_PATTERN_BYTES {
        return Err(fault(format!("a host's name is longer than {MAX_PATTERN_BYTES} bytes")));
    }
    let (mut rest, port) = split_port(text);
    let (mut parts, mut count) = (Vec::new(), 1usize);
    while let Some((head, after)) = rest.split_once('[') {
        let (range, tail) = after.split_once(']').ok_or_else(|| fault("a `[` is never closed"))?;
        let values = values(range)?;
        count = count.saturating_mul(values.len());
        check_device_count(count)?;
        parts.push((head, values));
        rest = tail;
    }
    let mut names = vec![rest.to_owned()];
    for (head, values) in parts.iter().rev() {
        let with = |value| names.iter().map(move |tail| format!("{head}{value}{tail}"));
        names = values.iter().flat_map(with).collect();
    }
    Ok((names, port))
}

/// Only a colon outside brackets can start a port, and then only if it is the one such colon.
fn split_port(text: &str) -> (&str, Option<&str>) {
    let is_number = |port: &str| !port.is_empty() && port.bytes().all(|it| it.is_ascii_digit());
    let Some((host, port)) = text.rsplit_once(':').filter(|(_, port)| is_number(port)) else {
        return (text, None);
    };
    let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
    let is_address = |inner: &&str| {
        inner.parse::<Ipv6Addr>().is_ok() || !inner.contains(':') || inner.contains("::")
    };
    if let Some(address) = bracketed.filter(is_address) {
        return (address, Some(port));
    }
    let mut outside = host.split('[').enumerate().map(|(index, part)| match part.split_once(']') {
        Some((_, after)) if index > 0 => after,
        _ => part,
    });
    if outside.any(|part| part.contains(':')) { (text, None) } else { (host, Some(port)) }
}

fn values(range: &str) -> Result<Vec<String>> {
    let malformed = || fault("a range must be like [1:9], [01:20], [a:f] or [0:10:2]");
    let (first, last, step) = match range.split(':').collect::<Vec<_>>()[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, step.parse().unwrap_or(0)),
        _ => return Err(malformed()),
    };
    let letter = |text: &str| LETTERS.find(text).filter(|_| text.len() == 1);
    let number = |text: &str| text.parse::<usize>().ok();
    let letters = letter(first).zip(letter(last));
    let numbers = || if first.is_empty() { Some(0) } else { number(first) }.zip(number(last));
    let (from, to) = letters.or_else(numbers).filter(|_| step > 0).ok_or_else(malformed)?;
    // Ansible would list no host at all.
    if from > to {
        return Err(fault("a range ends before it begins"));
    }
    let width = if first.starts_with('0') && first.len() > 1 { first.len() } else { 0 };
    if width > 0 && width != last.len() {
        return Err(fault("both ends of a range with leading zeros must have the same length"));
    }
    let text = |value: usize| match letters {
        Some(_) => LETTERS[value..=value].to_owned(),
        None => format!("{value:0width$}"),
    };
    // One more than the limit is enough to be refused.
    Ok((from..=to).step_by(step).take(MAX_DEVICES + 1).map(text).collect())
}
