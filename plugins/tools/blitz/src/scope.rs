//! `scope`: the part of a command's text that is checked and saved.

use netsluice_sdk::Result;
use serde_json::Value;

use crate::invalid;
use crate::pattern::Pattern;
use crate::syntax::{Argument, Fields};

#[derive(Clone)]
pub struct Scope {
    cut: Cut,
    occurrence: Occurrence,
    required: bool,
    pub save_as: Option<String>,
}

#[derive(Clone)]
enum Cut {
    Between { start: Pattern, end: Option<Pattern>, include_start: bool, include_end: bool },
    Blocks(Pattern),
    Lines(Pattern),
}

#[derive(Clone, Copy)]
enum Occurrence {
    Nth(usize),
    Last,
    All,
}

impl Argument for Occurrence {
    fn read(value: Value) -> Result<Self> {
        match String::read(value)?.trim().to_lowercase().as_str() {
            "first" => Ok(Self::Nth(0)),
            "last" => Ok(Self::Last),
            "all" => Ok(Self::All),
            other => other
                .parse()
                .map(Self::Nth)
                .map_err(|_| invalid("expected first, last, all or a number")),
        }
    }
}

impl Argument for Scope {
    fn read(value: Value) -> Result<Self> {
        let mut fields = Fields::of(value)?;
        let mut pattern = |name, flags| {
            fields
                .optional::<String>(name)?
                .map(|source| Pattern::with_flags(&source, flags))
                .transpose()
        };
        let (start, end) = (pattern("start", "m")?, pattern("end", "m")?);
        let cut = match (start, end, pattern("block_regex", "ms")?, pattern("line_regex", "m")?) {
            (Some(start), end, None, None) => Cut::Between {
                start,
                end,
                include_start: fields.or("include_start", true)?,
                include_end: fields.or("include_end", false)?,
            },
            (None, None, Some(block), None) => Cut::Blocks(block),
            (None, None, None, Some(line)) => Cut::Lines(line),
            _ => {
                return Err(invalid(
                    "expected exactly one of `start`, `block_regex` and `line_regex`",
                ));
            }
        };
        let scope = Self {
            cut,
            occurrence: fields.or("occurrence", Occurrence::Nth(0))?,
            required: fields.or("required", true)?,
            save_as: fields.optional("save_as")?,
        };
        fields.finish(scope)
    }
}

impl Scope {
    /// The chosen parts; none if a required one is missing.
    pub fn select<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let mut parts = self.cut.parts(text);
        let chosen: Vec<_> = match self.occurrence {
            Occurrence::Nth(index) => parts.nth(index).into_iter().collect(),
            Occurrence::Last => parts.last().into_iter().collect(),
            Occurrence::All => parts.collect(),
        };
        if chosen.is_empty() && !self.required { vec![text] } else { chosen }
    }
}

impl Cut {
    fn parts<'s, 'a: 's>(&'s self, text: &'a str) -> Box<dyn Iterator<Item = &'a str> + 's> {
        let line_end =
            |at: usize| text[at..].find('\n').map_or(text.len(), |offset| at + offset + 1);
        match self {
            Self::Lines(line) => {
                Box::new(text.split_inclusive('\n').filter(|it| line.is_match(it)))
            }
            Self::Blocks(block) => {
                let groups =
                    block.captures_iter(text).filter_map(|found| found.get(1).or(found.get(0)));
                Box::new(groups.map(|group| group.as_str()))
            }
            Self::Between { start, end, include_start, include_end } => {
                Box::new(start.find_iter(text).filter(|it| !it.is_empty()).map(move |opening| {
                    let from =
                        if *include_start { opening.start() } else { line_end(opening.end()) };
                    let to = match end.as_ref().and_then(|end| end.find_at(text, opening.end())) {
                        Some(closing) if *include_end => line_end(closing.end()),
                        Some(closing) => closing.start(),
                        None => text.len(),
                    };
                    &text[from..to.max(from)]
                }))
            }
        }
    }
}
