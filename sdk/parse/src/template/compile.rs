//! Turns a template into steps for the matcher.

use super::kind::Kind;
use crate::tree::Key;

pub(super) enum Step {
    /// Text in which a space stands for any run of white space.
    Literal(&'static str),
    ColumnGap,
    Capture {
        name: &'static str,
        kind: Kind,
        place: Option<Place>,
    },
    /// Go on; if that fails, resume at this step.
    Otherwise(usize),
    Jump(usize),
}

/// Where in the result a capture goes.
pub(crate) struct Place {
    pub parents: Option<&'static str>,
    pub key: Key<'static>,
}

impl Place {
    fn of(name: &'static str) -> Option<Self> {
        let (parents, key) =
            name.rsplit_once(['.']).map_or((None, name), |(parents, key)| (Some(parents), key));
        (!name.is_empty() && !name.starts_with('_')).then(|| Self { parents, key: Key::new(key) })
    }
}

pub(super) fn compile(source: &'static str) -> Vec<Step> {
    let mut compiler = Compiler { rest: source, steps: Vec::with_capacity(source.len() / 6 + 2) };
    compiler.sequence(false);
    compiler.steps
}

struct Compiler {
    rest: &'static str,
    steps: Vec<Step>,
}

impl Compiler {
    fn take(&mut self, length: usize) -> &'static str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// Compiles up to the end, or to the end of one alternative of a group.
    fn sequence(&mut self, in_group: bool) {
        loop {
            let step = match self.rest.as_bytes() {
                [] => return,
                [b'|' | b'>', ..] if in_group => return,
                [b'<', ..] => {
                    self.group();
                    continue;
                }
                [b'{', ..] => self.capture(),
                [b'\\', ..] => Step::Literal(&self.take(2)[1..]),
                [b' ', b' ', ..] => {
                    self.take(2);
                    Step::ColumnGap
                }
                bytes => {
                    let is_syntax = |at: &usize| {
                        matches!(
                            bytes[*at..],
                            [b'<' | b'>' | b'|' | b'{' | b'\\', ..] | [b' ', b' ', ..]
                        )
                    };
                    Step::Literal(
                        self.take((1..bytes.len()).find(is_syntax).unwrap_or(bytes.len())),
                    )
                }
            };
            self.steps.push(step);
        }
    }

    fn capture(&mut self) -> Step {
        let length = self.rest.bytes().take_while(|&byte| byte != b'}').count();
        let inside = &self.take(length + 1)[1..length];
        let text = inside.strip_suffix("...");
        let inside = text.unwrap_or(inside);
        let (name, form) = inside.split_at(
            inside.bytes().take_while(|byte| !matches!(byte, b':' | b'=' | b'*')).count(),
        );
        Step::Capture { name, kind: Kind::named(form, text.is_some()), place: Place::of(name) }
    }

    fn group(&mut self) {
        let mut exits = Vec::new();
        self.take(1);
        loop {
            let fork = self.steps.len();
            self.steps.push(Step::Jump(fork + 1));
            self.sequence(true);
            let is_last = self.take(1) == ">";
            if !is_last {
                exits.push(self.steps.len());
                self.steps.push(Step::Jump(0));
            }
            // The last of several alternatives has nothing to fall back on; a lone one is optional.
            if !is_last || exits.is_empty() {
                self.steps[fork] = Step::Otherwise(self.steps.len());
            }
            if is_last {
                break;
            }
        }
        for exit in exits {
            self.steps[exit] = Step::Jump(self.steps.len());
        }
    }
}
