//! Checks that any parser should pass, run over a folder of samples.
//!
//! A sample is `NAME.txt`, whose first line is the command and whose other lines are its output,
//! beside `NAME.json`, the expected result.

use std::fs;
use std::path::Path;

use netsluice_sdk::{Answer, Parser, Question};
use serde_json::Value;

const MUTATIONS: usize = 60;
const GARBAGE: &str = "~~ qzx ?! ~~";

struct Sample {
    question: Question,
    output: String,
    expected: Value,
}

/// Checks each sample in `folder`: its result, with any line ends; that no damage to it causes a
/// panic or broken JSON; and that a line of garbage is declined, or else shows in the result.
///
/// # Panics
/// If a check fails.
pub fn check_samples<P: Parser>(os: &str, folder: impl AsRef<Path>) {
    let paths = fs::read_dir(folder)
        .expect("a folder of samples")
        .map(|entry| entry.expect("a sample").path());
    let samples: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "txt")).collect();
    assert!(!samples.is_empty(), "no samples");
    for path in samples {
        let sample = Sample::read(os, &path);
        println!("{}", path.display());
        sample.check_result::<P>();
        sample.check_garbage::<P>();
        sample.check_damage::<P>();
    }
}

impl Sample {
    fn read(os: &str, path: &Path) -> Self {
        let text = fs::read_to_string(path).expect("a sample in UTF-8");
        let (command, output) = text.split_once('\n').expect("a command, then its output");
        let expected = fs::read(path.with_extension("json")).expect("an expected result");
        let expected = serde_json::from_slice(&expected).expect("an expected result in JSON");
        Self {
            question: Question::new(os, command),
            output: output.to_owned(),
            expected: by_value(expected),
        }
    }

    fn parse<P: Parser>(&self, output: &str) -> Result<Value, String> {
        match P::parse(&self.question, output, &[]) {
            Answer::Parsed(json) => {
                Ok(by_value(serde_json::from_str(&json).expect("well-formed JSON")))
            }
            Answer::Declined(reason) | Answer::Needs(reason) => Err(reason),
        }
    }

    fn check_result<P: Parser>(&self) {
        assert!(P::knows(&self.question));
        let saved = format!(
            "\u{feff}r1#{}\r\n{}\r\nr1#",
            self.question.command,
            self.output.replace('\n', "\r\n")
        );
        for output in [&self.output, &saved] {
            assert_eq!(self.parse::<P>(output).as_ref(), Ok(&self.expected));
        }
    }

    fn check_garbage<P: Parser>(&self) {
        let lines: Vec<_> = self.output.lines().collect();
        for at in 0..=lines.len() {
            let output = [&lines[..at], &[GARBAGE], &lines[at..]].concat().join("\n");
            if let Ok(result) = self.parse::<P>(&output) {
                assert!(
                    result.to_string().contains(GARBAGE),
                    "garbage after line {at} went unnoticed"
                );
            }
        }
    }

    fn check_damage<P: Parser>(&self) {
        let mut rng = fastrand::Rng::with_seed(self.output.len() as u64);
        for _ in 0..MUTATIONS {
            let mut text: Vec<char> = self.output.chars().collect();
            let start = rng.usize(..text.len());
            let end = text.len().min(start + rng.usize(1..120));
            match rng.u8(..4) {
                0 => drop(text.drain(start..end)),
                1 => text.truncate(start),
                2 => text.extend_from_within(start..end),
                _ => {
                    text[start] =
                        rng.choice(['é', '"', '\\', '\n', ' ', '9', '/', '\0']).unwrap_or_default()
                }
            }
            // Either verdict will do.
            let _ = self.parse::<P>(&text.into_iter().collect::<String>());
        }
    }
}

/// Makes `100` and `100.0` equal, as they are in JSON.
fn by_value(value: Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(by_value).collect(),
        Value::Object(members) => {
            members.into_iter().map(|(key, value)| (key, by_value(value))).collect()
        }
        other => other,
    }
}
