//! Reads a chain of Python calls with literal arguments, such as `contains('Gi1').get_values('mtu', index=0)`.

use netsluice_api::{Error, Result};
use serde_json::{Number, Value};

use crate::invalid;

const MAX_CALLS: usize = 64;
const MAX_LIST_DEPTH: usize = 16;

#[derive(Debug, PartialEq)]
pub(crate) struct Call<'a> {
    pub name: &'a str,
    positional: Vec<Value>,
    keywords: Vec<(&'a str, Value)>,
}

impl Call<'_> {
    /// Binds the arguments to `parameters` as Python would. The first `required` must be given; the others default to null.
    pub fn bind<const N: usize>(
        &self,
        parameters: [&str; N],
        required: usize,
    ) -> Result<[&Value; N]> {
        let problem =
            |what: String| invalid(format!("{}({}): {what}", self.name, parameters.join(", ")));
        if self.positional.len() > N {
            return Err(problem("too many arguments".to_owned()));
        }
        let mut bound: [Option<&Value>; N] =
            std::array::from_fn(|index| self.positional.get(index));
        for (keyword, value) in &self.keywords {
            let index = parameters.iter().position(|parameter| parameter == keyword);
            if bound[index.ok_or_else(|| problem(format!("unknown argument `{keyword}`")))?]
                .replace(value)
                .is_some()
            {
                return Err(problem(format!("`{keyword}` is given twice")));
            }
        }
        match bound.iter().take(required).position(Option::is_none) {
            Some(missing) => Err(problem(format!("`{}` is missing", parameters[missing]))),
            None => Ok(bound.map(|value| value.unwrap_or(&Value::Null))),
        }
    }
}

pub(crate) fn parse(chain: &str) -> Result<Vec<Call<'_>>> {
    let mut reader = Reader { chain, rest: chain };
    let mut calls = vec![reader.call()?];
    while !reader.rest.trim_start().is_empty() {
        if calls.len() == MAX_CALLS {
            return Err(invalid(format!("a Dq query has at most {MAX_CALLS} calls")));
        }
        reader.expect('.')?;
        calls.push(reader.call()?);
    }
    Ok(calls)
}

struct Reader<'a> {
    chain: &'a str,
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn call(&mut self) -> Result<Call<'a>> {
        let mut call = Call { name: self.word(), positional: Vec::new(), keywords: Vec::new() };
        if call.name.is_empty() {
            return Err(self.expected("a call such as contains('up')"));
        }
        self.expect('(')?;
        self.each_until(')', |reader| {
            let start = reader.rest;
            let keyword = reader.word();
            if reader.eat('=') {
                call.keywords.push((keyword, reader.literal(0)?));
                return Ok(());
            }
            reader.rest = start;
            if !call.keywords.is_empty() {
                return Err(reader.expected("a keyword argument"));
            }
            call.positional.push(reader.literal(0)?);
            Ok(())
        })?;
        Ok(call)
    }

    fn each_until(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        while !self.eat(close) {
            item(self)?;
            if !self.eat(',') {
                return self.expect(close);
            }
        }
        Ok(())
    }

    fn literal(&mut self, depth: usize) -> Result<Value> {
        if depth > MAX_LIST_DEPTH {
            return Err(invalid(format!("lists in a Dq query nest at most {MAX_LIST_DEPTH} deep")));
        }
        if self.eat('[') {
            let mut items = Vec::new();
            self.each_until(']', |reader| reader.literal(depth + 1).map(|item| items.push(item)))?;
            return Ok(items.into());
        }
        let start = self.rest;
        let word = self.take_while(|character| {
            character.is_ascii_alphanumeric() || "+-._".contains(character)
        });
        let value = match (word, self.rest.chars().next()) {
            ("" | "r" | "R", Some(quote @ ('\'' | '"'))) => {
                self.string(quote, !word.is_empty()).map(Value::from)
            }
            ("True" | "true", _) => Some(true.into()),
            ("False" | "false", _) => Some(false.into()),
            ("None" | "null", _) => Some(Value::Null),
            _ => number(word).map(Value::Number),
        };
        value.ok_or_else(|| {
            self.rest = start;
            self.expected("a string in quotes, a number, True, False, None or a list")
        })
    }

    fn string(&mut self, quote: char, is_raw: bool) -> Option<String> {
        let mut text = String::new();
        let mut characters = self.rest[1..].chars();
        loop {
            match characters.next()? {
                closing if closing == quote => break,
                '\\' => match characters.next()? {
                    escaped if is_raw => text.extend(['\\', escaped]),
                    literal @ ('\\' | '\'' | '"') => text.push(literal),
                    'n' => text.push('\n'),
                    'r' => text.push('\r'),
                    't' => text.push('\t'),
                    kind @ ('x' | 'u' | 'U') => {
                        let length = if kind == 'x' {
                            2
                        } else if kind == 'u' {
                            4
                        } else {
                            8
                        };
                        let digits: String = characters.by_ref().take(length).collect();
                        text.push(char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?);
                    }
                    other => text.extend(['\\', other]),
                },
                other => text.push(other),
            }
        }
        self.rest = characters.as_str();
        Some(text)
    }

    fn word(&mut self) -> &'a str {
        self.take_while(|character| character.is_ascii_alphanumeric() || character == '_')
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let start = self.rest.trim_start();
        self.rest = start.trim_start_matches(belongs);
        &start[..start.len() - self.rest.len()]
    }

    fn eat(&mut self, symbol: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, symbol: char) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn expected(&self, what: &str) -> Error {
        let column = self.chain[..self.chain.len() - self.rest.len()].chars().count() + 1;
        invalid(format!("the Dq query needs {what} at character {column}"))
    }
}

fn number(word: &str) -> Option<Number> {
    let integer =
        word.parse::<i64>().map(Number::from).or_else(|_| word.parse::<u64>().map(Number::from));
    integer.ok().or_else(|| Number::from_f64(word.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn literals_read_as_in_python() {
        let calls = parse(r#" f ( 'a.b(\'c\')\d', r"\n", "\x41\u20ac", -2, 1.5e3, [True, None,], k = False, ) . g()"#).unwrap();
        assert_eq!(
            json!(calls[0].positional),
            json!([r"a.b('c')\d", r"\n", "A€", -2, 1500.0, [true, null]])
        );
        assert_eq!(calls[0].keywords, [("k", json!(false))]);
        assert_eq!(calls[1].name, "g");
    }

    #[test]
    fn errors_say_where() {
        assert!(parse("contains(up)").unwrap_err().message.ends_with("at character 10"));
        for chain in [
            "",
            "f",
            "f('a",
            "f(1 2)",
            "f().",
            "f(k=1, 2)",
            "f(g())",
            &format!("f({}", "[".repeat(100_000)),
        ] {
            assert!(parse(chain).is_err(), "{chain}");
        }
    }

    #[test]
    fn any_string_survives_and_no_cut_of_it_parses() {
        let mut random = fastrand::Rng::with_seed(2);
        let alphabet = ['a', 'é', '\\', '\'', '"', '(', ')', '.', ',', '=', '\n', '\u{1}'];
        for _ in 0..500 {
            let text: String =
                (0..random.usize(..10)).map(|_| random.choice(alphabet).unwrap()).collect();
            let chain = format!("f({})", json!(text));
            assert_eq!(parse(&chain).unwrap()[0].positional, [json!(text)]);
            assert!(chain.char_indices().all(|(cut, _)| parse(&chain[..cut]).is_err()));
        }
    }
}
