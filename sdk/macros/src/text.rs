//! Reading JSON values and prose out of Rust syntax.

use serde_json::{Map, Value};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Expr, Ident, Lit, Meta, Token, token};

/// `key = value, …`, where a value is a literal, `null`, `[values]` or `{ keys }`.
pub struct Keys(pub Map<String, Value>);

impl Parse for Keys {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let pair = |input: ParseStream| {
            let key = Ident::parse_any(input)?.to_string();
            input.parse::<Token![=]>()?;
            Ok((key, value(input)?))
        };
        Ok(Self(input.parse_terminated(pair, Token![,])?.into_iter().collect()))
    }
}

fn value(input: ParseStream) -> syn::Result<Value> {
    let inner;
    if input.peek(token::Bracket) {
        syn::bracketed!(inner in input);
        return Ok(inner.parse_terminated(value, Token![,])?.into_iter().collect());
    }
    if input.peek(token::Brace) {
        syn::braced!(inner in input);
        return Ok(inner.parse::<Keys>()?.0.into());
    }
    if input.peek(Ident) && input.fork().parse::<Ident>()? == "null" {
        return input.parse::<Ident>().map(|_| Value::Null);
    }
    match input.parse()? {
        Lit::Str(text) => Ok(text.value().into()),
        Lit::Bool(flag) => Ok(flag.value.into()),
        Lit::Int(number) => Ok(number.base10_parse::<i64>()?.into()),
        Lit::Float(number) => Ok(number.base10_parse::<f64>()?.into()),
        other => Err(syn::Error::new(other.span(), "expected a string, number or boolean")),
    }
}

/// The doc comment, on one line.
pub fn documentation(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        },
        _ => None,
    });
    lines.collect::<Vec<_>>().join(" ").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// An object's members without the braces, for splicing into another.
pub fn members(object: Map<String, Value>) -> String {
    let text = Value::Object(object).to_string();
    text[1..text.len() - 1].to_owned()
}
