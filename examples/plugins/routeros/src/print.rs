//! The two regular forms of `print`. A line that fits neither declines the whole output.

use serde_json::{Map, Value};

type Reader = fn(&str) -> Result<Value, String>;

pub fn reader_for(command: &str) -> Option<Reader> {
    let words: Vec<_> =
        command.split(['/', ' ']).filter(|it| !["", "without-paging"].contains(it)).collect();
    match words[..] {
        ["system", "resource" | "identity" | "clock" | "routerboard", "print"] => Some(settings),
        [.., "print", "terse"] => Some(items),
        _ => None,
    }
}

/// Lines of `name: value`.
fn settings(output: &str) -> Result<Value, String> {
    let setting = |line: &str| {
        let (name, value) =
            line.split_once(':').filter(|(name, _)| is_name(name)).ok_or_else(|| unknown(line))?;
        Ok((name.to_owned(), value.trim().into()))
    };
    Ok(Value::Object(lines(output)?.into_iter().map(setting).collect::<Result<_, String>>()?))
}

/// Lines of a number, flags, and then `name=value` pairs.
fn items(output: &str) -> Result<Value, String> {
    let rows = lines(output)?.into_iter().filter(|line| !line.starts_with("Flags:"));
    rows.map(|line| item(line).ok_or_else(|| unknown(line))).collect()
}

fn item(line: &str) -> Option<Value> {
    let mut words = line.split(' ');
    let number: u64 = words.next()?.parse().ok()?;
    let mut pairs = vec![("flags", String::new())];
    for word in words {
        let (is_first, (_, value)) = (pairs.len() == 1, pairs.last_mut()?);
        let is_quoted = value.starts_with('"') && (value.len() == 1 || !value.ends_with('"'));
        match word.split_once('=').filter(|(name, _)| is_name(name) && !is_quoted) {
            Some((name, value)) => pairs.push((name, value.to_owned())),
            None if is_first => value.push_str(word),
            // Values with spaces are not always quoted.
            None => *value += &format!(" {word}"),
        }
    }
    let mut item = Map::from_iter([("number".to_owned(), number.into())]);
    for (name, value) in &pairs {
        // A name that comes twice was part of a comment, and so the line cannot be split reliably.
        item.insert(name.to_string(), value.trim().trim_matches('"').into())
            .is_none()
            .then_some(())?;
    }
    (pairs.len() > 1).then(|| item.into())
}

fn lines(output: &str) -> Result<Vec<&str>, String> {
    let lines: Vec<_> = output.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    if lines.is_empty() { Err("the output is empty".to_owned()) } else { Ok(lines) }
}

fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_lowercase())
        && word
            .chars()
            .all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || "-.".contains(it))
}

fn unknown(line: &str) -> String {
    format!("this line is not understood: {line}")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_may_hold_spaces_and_quotes() {
        let parsed = items(" 3 A S comment=to the core name=\"a b=c\" mtu=1500 \n").unwrap();
        let item = json!({"number": 3, "flags": "AS", "comment": "to the core", "name": "a b=c", "mtu": "1500"});
        assert_eq!(parsed, json!([item]));
    }

    #[test]
    fn a_stray_line_or_a_misleading_comment_declines() {
        assert!(items(" 0 name=ether1\n17:20:06 echo: login failure").is_err());
        assert!(items(" 0 comment=was mtu=9000 name=ether1 mtu=1500").is_err());
        assert!(settings("  uptime: 1d\nsomething else").is_err());
    }
}
