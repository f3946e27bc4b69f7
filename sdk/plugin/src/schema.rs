use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A type that can be a tool's argument. Derive it for structs and for enums of words.
pub trait Schema {
    /// The members of its JSON Schema, without the enclosing braces.
    const KEYWORDS: &'static str;
}

/// An argument that the host keeps. The tool gets a handle, good for this call only, which it can
/// pass to the host functions that take a secret. An empty value stays empty.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(transparent)]
pub struct Secret(pub String);

/// Text that an agent may send as a list of lines or as one multi-line string.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(transparent)]
pub struct Lines(pub Vec<String>);

macro_rules! schemas {
    ($($keywords:literal: $($kind:ty),+;)+) => {
        $($(impl Schema for $kind { const KEYWORDS: &'static str = $keywords; })+)+
    };
}

schemas! {
    r#""type":"string""#: String;
    r#""type":"boolean""#: bool;
    r#""type":"integer""#: i32, i64, u16, u32, u64, usize;
    r#""type":"number""#: f64;
    r#""type":"object""#: Map<String, Value>;
    r#""type":"string","writeOnly":true"#: Secret;
    r#""type":"array","items":{"type":"string"},"x-lines":true"#: Lines;
}
