//! Tests over `proc_macro2` tokens. What needs a compiler is in the `ui-tests` package.

mod mangled;
mod names;
mod snapshots;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Item, Meta};

use crate::{attribute, class, value};

/// Expands the macros on each item of `source`, as the compiler would.
fn expand(source: &str) -> TokenStream {
    syn::parse_file(source).unwrap().items.into_iter().map(expand_item).collect()
}

fn expand_item(mut item: Item) -> TokenStream {
    let is_struct = matches!(item, Item::Struct(_));
    let attrs = match &mut item {
        Item::Struct(item) => &mut item.attrs,
        Item::Enum(item) => &mut item.attrs,
        Item::Impl(item) => &mut item.attrs,
        Item::Trait(item) => &mut item.attrs,
        _ => return item.into_token_stream(),
    };
    let Some(options) = take_entity_options(attrs) else {
        let derived = value::expand(item.to_token_stream());
        return quote!(#item #derived);
    };
    let expanded = attribute::expand(options, item.into_token_stream());
    let derived = is_struct.then(|| class::expand(expanded.clone()));
    quote!(#expanded #derived)
}

fn take_entity_options(attrs: &mut Vec<Attribute>) -> Option<TokenStream> {
    let at = attrs.iter().position(|attribute| attribute.path().is_ident("entity"))?;
    Some(match attrs.remove(at).meta {
        Meta::List(list) => list.tokens,
        _ => TokenStream::new(),
    })
}

fn error_count(expanded: &TokenStream) -> usize {
    expanded.to_string().matches("compile_error").count()
}
