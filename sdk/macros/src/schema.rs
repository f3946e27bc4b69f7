//! `#[derive(Schema)]`: JSON Schema text, joined from constants.

use proc_macro2::TokenStream;
use quote::quote;
use serde_json::{Map, Value, json};
use syn::ext::IdentExt;
use syn::{Data, DataEnum, DeriveInput, Field, Fields, GenericArgument, PathArguments, Type};

use crate::text::{Keys, documentation, members};

pub fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    let parts = match &input.data {
        Data::Struct(data) => object(&data.fields)?,
        Data::Enum(data) => vec![words(data)?],
        Data::Union(_) => return Err(syn::Error::new_spanned(input, "a union has no schema")),
    };
    let name = &input.ident;
    Ok(quote! {
        impl ::netsluice_sdk::Schema for #name {
            const KEYWORDS: &'static str = ::netsluice_sdk::__join!(#(#parts),*);
        }
    })
}

fn words(data: &DataEnum) -> syn::Result<TokenStream> {
    let mut words = Vec::new();
    for variant in &data.variants {
        if !variant.fields.is_empty() {
            return Err(syn::Error::new_spanned(
                variant,
                "schemas are flat: a variant cannot hold data",
            ));
        }
        let mut word = String::new();
        for letter in variant.ident.to_string().chars() {
            if letter.is_uppercase() && !word.is_empty() {
                word.push('_');
            }
            word.extend(letter.to_lowercase());
        }
        words.push(word);
    }
    let keywords = format!(r#""type":"string","enum":{}"#, json!(words));
    Ok(quote!(#keywords))
}

fn object(fields: &Fields) -> syn::Result<Vec<TokenStream>> {
    let mut parts = vec![quote!(r#""type":"object","properties":{"#)];
    let mut required = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let (name, annotations) = annotations(field)?;
        let optional = type_argument(&field.ty, "Option");
        if optional.is_none() && !annotations.contains_key("default") {
            required.push(name.clone());
        }
        let opening = format!("{}{}:{{", if index == 0 { "" } else { "," }, json!(name));
        let closing = if annotations.is_empty() {
            "}".to_owned()
        } else {
            format!(",{}}}", members(annotations))
        };
        parts.push(quote!(#opening));
        keywords(optional.unwrap_or(&field.ty), &mut parts);
        parts.push(quote!(#closing));
    }
    let closing = if required.is_empty() {
        "}".to_owned()
    } else {
        format!(r#"}},"required":{}"#, json!(required))
    };
    parts.push(quote!(#closing));
    Ok(parts)
}

/// The field's name in JSON, and the keywords that do not come from its type.
fn annotations(field: &Field) -> syn::Result<(String, Map<String, Value>)> {
    let ident = field
        .ident
        .as_ref()
        .ok_or_else(|| syn::Error::new_spanned(field, "arguments need names"))?;
    let mut name = ident.unraw().to_string();
    let mut keywords = Map::new();
    let description = documentation(&field.attrs);
    if !description.is_empty() {
        keywords.insert("description".into(), description.into());
    }
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("schema")) {
        for (key, value) in attribute.parse_args::<Keys>()?.0 {
            match (key.as_str(), value) {
                ("rename", Value::String(renamed)) => name = renamed,
                ("default", value) => drop(keywords.insert(key, value)),
                ("min", value) => drop(keywords.insert("minimum".into(), value)),
                ("max", value) => drop(keywords.insert("maximum".into(), value)),
                _ => {
                    return Err(syn::Error::new_spanned(
                        attribute,
                        "expected default, min, max or rename",
                    ));
                }
            }
        }
    }
    Ok((name, keywords))
}

// Constants cannot be joined generically, so containers are recognised by name.
fn keywords(kind: &Type, parts: &mut Vec<TokenStream>) {
    let (opening, inner) = if let Some(item) = type_argument(kind, "Vec") {
        (r#""type":"array","items":{"#, item)
    } else if let Some(value) = type_argument(kind, "BTreeMap") {
        (r#""type":"object","additionalProperties":{"#, value)
    } else {
        return parts.push(quote!(<#kind as ::netsluice_sdk::Schema>::KEYWORDS));
    };
    parts.push(quote!(#opening));
    keywords(inner, parts);
    parts.push(quote!("}"));
}

/// The last type argument of `kind`, if it is the named container.
fn type_argument<'a>(kind: &'a Type, container: &str) -> Option<&'a Type> {
    let Type::Path(path) = kind else { return None };
    let segment = path.path.segments.last().filter(|segment| segment.ident == container)?;
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    match arguments.args.last()? {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    }
}
