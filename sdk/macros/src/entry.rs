//! Manifest entries, each a static that the linker appends to one custom section.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{FnArg, ItemFn};

use crate::text::{Keys, documentation, members};

pub fn plain(Keys(keys): Keys) -> TokenStream {
    let entry = serde_json::Value::Object(keys).to_string();
    quote!(::netsluice_sdk::__manifest_entry!(#entry);)
}

pub fn tool(Keys(mut keys): Keys, function: &ItemFn) -> syn::Result<TokenStream> {
    let name = &function.sig.ident;
    let arguments = match Vec::from_iter(&function.sig.inputs)[..] {
        [FnArg::Typed(only)] => &only.ty,
        _ => {
            return Err(syn::Error::new_spanned(
                &function.sig,
                "a tool takes one struct of arguments",
            ));
        }
    };
    let description = documentation(&function.attrs);
    if description.is_empty() {
        return Err(syn::Error::new_spanned(
            name,
            "a tool needs a doc comment: agents choose tools by it",
        ));
    }
    let tool_name = name.to_string();
    keys.insert("kind".into(), "tool".into());
    keys.insert("name".into(), tool_name.as_str().into());
    keys.insert("description".into(), description.into());
    let opening = format!(r#"{{{},"schema":{{"#, members(keys));
    let visibility = &function.vis;

    Ok(quote! {
        #function

        // Types and functions have separate namespaces, so one path names both.
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #visibility struct #name {}

        impl ::netsluice_sdk::Tool for #name {
            const NAME: &'static str = #tool_name;

            fn call(arguments: &str) -> ::netsluice_sdk::Result<String> {
                ::netsluice_sdk::__private::call_with_json(#name, arguments)
            }
        }

        ::netsluice_sdk::__manifest_entry!(#opening, <#arguments as ::netsluice_sdk::Schema>::KEYWORDS, "}}");
    })
}
