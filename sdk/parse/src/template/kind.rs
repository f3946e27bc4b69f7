//! What a capture fits, and what it stores.

use crate::Value;
use crate::bytes::{below, count, position};
use crate::text::{address_bytes, digits};

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// The longest run of bytes of one form that lets the rest fit.
    Run(Form),
    /// The shortest text that lets the rest fit.
    Text {
        lower: bool,
        may_be_empty: bool,
    },
    OneOf(&'static str),
    Constant(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Word,
    Lower,
    Int,
    Float,
    Digits,
    Decimal,
    Alnum,
    Ipv4,
    Ip,
    Prefix,
    Mac,
    Interface,
    Age,
    Flag,
}

impl Kind {
    /// `form` is what follows the name between the braces.
    pub(super) fn named(form: &'static str, is_text: bool) -> Self {
        Self::Run(match form {
            _ if is_text => return Self::Text { lower: form == ":lower", may_be_empty: false },
            "" => Form::Word,
            ":int" => Form::Int,
            "*" => return Self::Text { lower: false, may_be_empty: true },
            ":lower" => Form::Lower,
            ":float" => Form::Float,
            ":digits" => Form::Digits,
            ":decimal" => Form::Decimal,
            ":alnum" => Form::Alnum,
            ":ipv4" => Form::Ipv4,
            ":ip" => Form::Ip,
            ":prefix" => Form::Prefix,
            ":mac" => Form::Mac,
            ":interface" => Form::Interface,
            ":flag" => Form::Flag,
            ":age" => Form::Age,
            _ if form.starts_with('=') => return Self::Constant(&form[1..]),
            _ => return Self::OneOf(&form[1..]),
        })
    }

    #[inline(always)]
    pub(super) fn value(self, text: &str) -> Value<'_> {
        match self {
            Self::Run(Form::Int | Form::Float) => Value::Number(text),
            Self::Run(Form::Lower) | Self::Text { lower: true, .. } => {
                text.to_ascii_lowercase().into()
            }
            Self::Run(Form::Flag) => flag(text.as_bytes()).into(),
            Self::Constant("true") => true.into(),
            Self::Constant("false") => false.into(),
            Self::Constant(number) if Form::Int.run(number.as_bytes()) > 0 => Value::Number(number),
            Self::Constant(constant) => constant.into(),
            _ => text.into(),
        }
    }
}

impl Form {
    /// How many leading bytes could belong to this form.
    pub(super) fn run(self, bytes: &[u8]) -> usize {
        fn leading(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
            bytes.iter().position(|&byte| !belongs(byte)).unwrap_or(bytes.len())
        }
        match self {
            Self::Word | Self::Lower => position(bytes, |word| below(word, b' ' + 1)),
            Self::Int | Self::Digits => digits(bytes),
            Self::Float | Self::Decimal | Self::Ipv4 => {
                leading(bytes, |byte| byte.is_ascii_digit() || byte == b'.')
            }
            Self::Alnum | Self::Flag => {
                leading(bytes, |byte| byte.is_ascii_alphanumeric() || byte == b'_')
            }
            Self::Ip | Self::Mac => address_bytes(bytes),
            Self::Prefix => leading(bytes, |byte| {
                byte.is_ascii_hexdigit() || matches!(byte, b'.' | b':' | b'/')
            }),
            Self::Age => {
                leading(bytes, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b':'))
            }
            Self::Interface => leading(bytes, |byte| {
                byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b':' | b'/' | b'-' | b'_')
            }),
        }
    }

    /// Whether a run has the shape of this form. Addresses are not checked for range: people
    /// disguise them in saved output.
    pub(super) fn accepts(self, run: &[u8]) -> bool {
        let count = |mark| count(run, mark);
        let starts_with_digit = || run.first().is_some_and(u8::is_ascii_digit);
        let ends_with_digit = || run.last().is_some_and(u8::is_ascii_digit);
        match self {
            Self::Float | Self::Decimal => count(b'.') <= 1 && ends_with_digit(),
            Self::Ipv4 => count(b'.') == 3 && ends_with_digit(),
            Self::Ip | Self::Prefix => (count(b'.') == 3 && ends_with_digit()) || count(b':') >= 2,
            Self::Mac => (count(b'.') == 2 && run.len() >= 14) || count(b':') == 5,
            Self::Interface => {
                run.first().is_some_and(u8::is_ascii_alphabetic)
                    && run.iter().any(u8::is_ascii_digit)
            }
            Self::Age => starts_with_digit() || run == b"never",
            Self::Flag => flag(run).is_some(),
            _ => true,
        }
    }

    /// Whether the run may stop early. A number is never split in two.
    pub(super) fn gives_way(self) -> bool {
        !matches!(self, Self::Int | Self::Digits | Self::Alnum)
    }
}

fn flag(word: &[u8]) -> Option<bool> {
    let is_among =
        |words: [&str; 3]| words.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(word));
    if is_among(["enabled", "on", "yes"]) {
        Some(true)
    } else {
        is_among(["disabled", "off", "no"]).then_some(false)
    }
}
