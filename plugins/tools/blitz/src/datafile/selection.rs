//! `uids` and `groups`: patterns, or pyATS's logic such as `And('bgp', Not('slow'))`.

use netsluice_sdk::Result;
use serde_json::Value;

use crate::invalid;
use crate::pattern::Pattern;
use crate::syntax::Argument;

const MAX_DEPTH: usize = 16;
const OPERATORS: [&str; 3] = ["And(", "Or(", "Not("];

#[derive(Clone)]
pub enum Logic {
    Matches(Pattern),
    All(Vec<Logic>),
    Any(Vec<Logic>),
    NoneOf(Vec<Logic>),
}

impl Argument for Logic {
    fn read(value: Value) -> Result<Self> {
        if value.is_array() {
            // A list names its triggers exactly.
            let exact = |name: &String| Pattern::new(&format!("^(?:{name})$")).map(Self::Matches);
            return Vec::<String>::read(value)?
                .iter()
                .map(exact)
                .collect::<Result<_>>()
                .map(Self::Any);
        }
        let text = String::read(value)?;
        if !OPERATORS.iter().any(|it| text.trim_start().starts_with(it)) {
            return Pattern::new(&text).map(Self::Matches);
        }
        match parse(&text, 0)? {
            (logic, rest) if rest.trim().is_empty() => Ok(logic),
            _ => Err(malformed()),
        }
    }
}

impl Logic {
    /// Without logic, everything is chosen.
    pub fn admits(logic: Option<&Self>, names: &[String]) -> Result<bool> {
        let verdicts = |terms: &[Self]| -> Result<Vec<bool>> {
            terms.iter().map(|it| Self::admits(Some(it), names)).collect()
        };
        Ok(match logic {
            None => true,
            Some(Self::Matches(pattern)) => {
                let found = names.iter().map(|name| pattern.is_in(name));
                found.collect::<Result<Vec<_>>>()?.contains(&true)
            }
            Some(Self::All(terms)) => !verdicts(terms)?.contains(&false),
            Some(Self::Any(terms)) => verdicts(terms)?.contains(&true),
            Some(Self::NoneOf(terms)) => !verdicts(terms)?.contains(&true),
        })
    }
}

/// One term, and the text after it.
fn parse(text: &str, depth: usize) -> Result<(Logic, &str)> {
    let text = text.trim_start();
    if let Some(quote) = text.chars().next().filter(|it| "'\"".contains(*it)) {
        let (pattern, rest) = text[1..].split_once(quote).ok_or_else(malformed)?;
        return Ok((Logic::Matches(Pattern::new(pattern)?), rest));
    }
    let (operator, mut rest) =
        text.split_once('(').filter(|_| depth < MAX_DEPTH).ok_or_else(malformed)?;
    let combine: fn(Vec<Logic>) -> Logic = match operator {
        "And" => Logic::All,
        "Or" => Logic::Any,
        "Not" => Logic::NoneOf,
        _ => return Err(malformed()),
    };
    let mut terms = Vec::new();
    loop {
        let (term, after) = parse(rest, depth + 1)?;
        terms.push(term);
        if let Some(after) = after.trim_start().strip_prefix(')') {
            return Ok((combine(terms), after));
        }
        rest = after.trim_start().strip_prefix(',').ok_or_else(malformed)?;
    }
}

fn malformed() -> netsluice_sdk::Error {
    invalid("expected a pattern, or logic such as And('bgp', Not('slow'))")
}
