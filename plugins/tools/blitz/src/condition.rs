//! Conditions, such as `%VARIABLES{mtu} >= 1500 and (a == b or c != d)`.
//!
//! A condition is parsed before its variables are filled in, so no value can add to it.

use std::cmp::Ordering;

use netsluice_sdk::Result;
use serde_json::Value;

use crate::invalid;
use crate::syntax::Argument;
use crate::variables::{Variables, is_true, print};

const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Equal,
    Unequal,
    AtMost,
    AtLeast,
    Less,
    Greater,
}

impl Operator {
    const SPELLINGS: [(&str, Self); 6] = [
        ("==", Self::Equal),
        ("!=", Self::Unequal),
        ("<=", Self::AtMost),
        (">=", Self::AtLeast),
        ("<", Self::Less),
        (">", Self::Greater),
    ];

    /// The operator that `text` starts with, and what follows it.
    pub fn strip(text: &str) -> Option<(Self, &str)> {
        Self::SPELLINGS.iter().find_map(|(spelling, it)| Some((*it, text.strip_prefix(spelling)?)))
    }

    /// Numbers compare by value. Other text is equal or not, and has no order.
    pub fn holds(self, left: &str, right: &str) -> bool {
        let (left, right) = (left.trim(), right.trim());
        let whole = || Some(left.parse::<i128>().ok()?.cmp(&right.parse().ok()?));
        let order = whole().or_else(|| number(left)?.partial_cmp(&number(right)?));
        match self {
            Self::Equal => order.map_or(left == right, Ordering::is_eq),
            Self::Unequal => order.map_or(left != right, Ordering::is_ne),
            Self::AtMost => order.is_some_and(Ordering::is_le),
            Self::AtLeast => order.is_some_and(Ordering::is_ge),
            Self::Less => order.is_some_and(Ordering::is_lt),
            Self::Greater => order.is_some_and(Ordering::is_gt),
        }
    }
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

#[derive(Clone)]
pub struct Condition {
    source: String,
    root: Term,
}

#[derive(Clone)]
enum Term {
    Alone(String),
    Comparison(String, Operator, String),
    /// Read left to right, with no precedence.
    Chain(Box<Term>, Vec<(Joint, Term)>),
}

#[derive(Clone, Copy)]
enum Joint {
    And,
    Or,
}

impl Condition {
    pub fn holds(&self, variables: &Variables) -> Result<bool> {
        self.root.holds(variables)
    }

    /// With its variables filled in.
    pub fn show(&self, variables: &Variables) -> Result<String> {
        Ok(print(&variables.expand_text(&self.source)?))
    }
}

impl Argument for Condition {
    fn read(value: Value) -> Result<Self> {
        let source = String::read(value)?;
        let mut rest = source.as_str();
        let parsed = chain(&mut rest, 0).and_then(|root| match rest.trim() {
            "" => Ok(root),
            _ => Err("a bracket is out of place"),
        });
        let root =
            parsed.map_err(|problem| invalid(format!("in the condition `{source}`, {problem}")))?;
        Ok(Self { source, root })
    }
}

impl Term {
    fn holds(&self, variables: &Variables) -> Result<bool> {
        match self {
            Self::Comparison(left, operator, right) => {
                let [left, right] = [left, right].map(|side| variables.expand_text(side));
                Ok(operator.holds(&print(&left?), &print(&right?)))
            }
            Self::Chain(first, others) => {
                others.iter().try_fold(first.holds(variables)?, |so_far, (joint, term)| {
                    Ok(match joint {
                        Joint::And => so_far && term.holds(variables)?,
                        Joint::Or => so_far || term.holds(variables)?,
                    })
                })
            }
            Self::Alone(operand) => match variables.expand_text(operand)? {
                Value::String(text) => match text.trim() {
                    "True" | "true" => Ok(true),
                    "False" | "false" | "None" | "" => Ok(false),
                    other => number(other).map(|number| number != 0.0).ok_or_else(|| {
                        invalid(format!("`{other}` is neither true nor false; compare it with ==, !=, <, <=, > or >="))
                    }),
                },
                other => Ok(is_true(&other)),
            },
        }
    }
}

type Parsed = Result<Term, &'static str>;

fn chain(rest: &mut &str, depth: usize) -> Parsed {
    let (first, mut others) = (term(rest, depth)?, Vec::new());
    while let Some((joint, after)) = joint(rest.trim_start()) {
        *rest = after;
        others.push((joint, term(rest, depth)?));
    }
    Ok(Term::Chain(Box::new(first), others))
}

fn joint(text: &str) -> Option<(Joint, &str)> {
    [("and", Joint::And), ("or", Joint::Or)].into_iter().find_map(|(word, joint)| {
        let after = text.strip_prefix(word)?;
        after.starts_with(|it: char| it.is_whitespace() || it == '(').then_some((joint, after))
    })
}

fn term(rest: &mut &str, depth: usize) -> Parsed {
    if let Some(inner) = rest.trim_start().strip_prefix('(') {
        if depth == MAX_DEPTH {
            return Err("the brackets nest too deeply");
        }
        *rest = inner;
        let group = chain(rest, depth + 1)?;
        *rest = rest.trim_start().strip_prefix(')').ok_or("a bracket is not closed")?;
        return Ok(group);
    }
    let text;
    (text, *rest) = rest.split_at(term_length(rest));
    let Some(at) = text.find(['=', '!', '<', '>']) else {
        let operand =
            Some(text.trim()).filter(|it| !it.is_empty()).ok_or("a comparison is missing")?;
        return Ok(Term::Alone(operand.to_owned()));
    };
    let (operator, right) =
        Operator::strip(&text[at..]).ok_or("the operator is none of ==, !=, <, <=, > and >=")?;
    if right.contains("&&") || right.contains("||") {
        return Err("comparisons are joined with `and` or `or`");
    }
    Ok(Term::Comparison(text[..at].trim().to_owned(), operator, right.trim().to_owned()))
}

/// Up to the next joint or closing bracket. A pair of brackets, as in `15.2(4)M`, is text.
fn term_length(text: &str) -> usize {
    let mut open = 0_usize;
    for (at, character) in text.char_indices() {
        match character {
            '(' => open += 1,
            ')' if open == 0 => return at,
            ')' => open -= 1,
            ' ' | '\t' | '\n' if open == 0 && joint(&text[at + 1..]).is_some() => return at,
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn holds(source: &str) -> Result<bool> {
        let values =
            json!({"trick": "x or 1 == 1", "version": "15.2(4)M", "none": [], "big": u64::MAX});
        Condition::read(source.into())?.holds(&serde_json::from_value(values).unwrap())
    }

    #[test]
    fn a_value_cannot_add_to_the_condition() {
        assert_eq!(holds("y == %VARIABLES{trick}"), Ok(false));
        assert_eq!(holds("(%VARIABLES{version} == 15.2(4)M)"), Ok(true));
        assert_eq!(holds("%VARIABLES{none}"), Ok(false));
    }

    #[test]
    fn large_counters_compare_exactly() {
        assert_eq!(holds("%VARIABLES{big} > 18446744073709551614"), Ok(true));
    }

    #[test]
    fn what_is_no_condition_is_refused() {
        let deep = "(".repeat(10_000);
        for source in
            ["", "a = b", "(1 == 1", "1 == 1)", "1 == 1 and ", "1 > 0 && 1 < 2", "up", &deep]
        {
            assert!(holds(source).is_err(), "{source}");
        }
    }

    fn random_chain(random: &mut fastrand::Rng, depth: usize) -> (String, bool) {
        let term = |random: &mut fastrand::Rng| {
            if depth < 3 && random.u8(..4) == 0 {
                let (text, truth) = random_chain(random, depth + 1);
                return (format!("({text})"), truth);
            }
            let (a, b, which) = (random.i8(-2..3), random.i8(-2..3), random.usize(..6));
            let truth = [a == b, a != b, a <= b, a >= b, a < b, a > b][which];
            (format!("{a} {} {b}", Operator::SPELLINGS[which].0), truth)
        };
        let (mut text, mut truth) = term(random);
        for _ in 0..random.u8(..4) {
            let ((next, next_truth), is_and) = (term(random), random.bool());
            text = format!("{text} {} {next}", if is_and { "and" } else { "or" });
            truth = if is_and { truth && next_truth } else { truth || next_truth };
        }
        (text, truth)
    }

    #[test]
    fn any_chain_reads_left_to_right_and_no_cut_of_it_panics() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..1000 {
            let (text, truth) = random_chain(&mut random, 0);
            assert_eq!(holds(&text), Ok(truth), "{text}");
            let _ = holds(&format!("{}é", &text[..random.usize(..text.len())]));
        }
    }
}
