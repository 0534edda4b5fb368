//! `#[entity]`: tells a struct from an `impl` from a trait, even while the item is half typed.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Token, Visibility};

use crate::syntax::Errors;
use crate::{class, hooks, kind};

/// The attributes that the derive declares.
const FOR_THE_DERIVE: [&str; 8] =
    ["init", "sync", "rollback", "part", "on_change", "on_timer", "on_event", "on_ride"];

enum Keyword {
    /// `struct`, or `enum` or `union`, which the derive refuses.
    Data,
    Impl,
    Trait,
    Other,
}

/// An item of which only the attributes are parsed.
struct Item {
    attrs: Vec<Attribute>,
    keyword: Keyword,
    rest: TokenStream,
}

impl Parse for Item {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let attrs = input.call(Attribute::parse_outer)?;
        let ahead = input.fork();
        ahead.parse::<Visibility>()?;
        ahead.parse::<Option<Token![unsafe]>>()?;
        let keyword = if ahead.peek(Token![struct])
            || ahead.peek(Token![enum])
            || ahead.peek(Token![union])
        {
            Keyword::Data
        } else if ahead.peek(Token![impl]) {
            Keyword::Impl
        } else if ahead.peek(Token![trait]) {
            Keyword::Trait
        } else {
            Keyword::Other
        };
        Ok(Self { attrs, keyword, rest: input.parse()? })
    }
}

pub(crate) fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let expanded = syn::parse2(item.clone()).and_then(|item| dispatch(options, item, &mut errors));
    let expanded = errors.ok(expanded).unwrap_or(item);
    quote!(#expanded #errors)
}

fn dispatch(options: TokenStream, item: Item, errors: &mut Errors) -> syn::Result<TokenStream> {
    let Item { mut attrs, keyword, rest } = item;
    for repeat in attrs.extract_if(.., |attribute| attribute.path().is_ident("entity")) {
        errors.at(repeat, "`#[entity]` is given twice; put all of its options in one");
    }
    match keyword {
        Keyword::Data => {
            // An attribute sees the fields that `#[cfg]` is about to remove. A derive does not.
            let parsed = class::OPTIONS.parse(options.clone(), &mut Errors::default());
            let krate = parsed.crate_path();
            // Only a saved struct gives up the name `save`, which may be an attribute of the user's.
            let is_saved = parsed.has("save");
            let derive = if is_saved { quote!(SavedEntity) } else { quote!(Entity) };
            let derive = quote!(#[derive(#krate::__private::#derive)] #[__entity(#options)]);
            // It comes after the user's attribute macros, and before any attribute that it declares.
            let (ours, theirs): (Vec<_>, Vec<_>) = attrs.iter().partition(|attribute| {
                FOR_THE_DERIVE.iter().any(|it| attribute.path().is_ident(it))
                    || is_saved && attribute.path().is_ident("save")
            });
            let rest = class::refuse_elided(rest, &krate);
            let item = quote!(#(#theirs)* #derive #(#ours)* #rest);
            // With a wrong path there would be no derive, and each of its attributes an error.
            Ok(if parsed.has("crate") {
                quote!(#krate::__private::if_found! { #item })
            } else {
                item
            })
        }
        Keyword::Impl => hooks::expand(options, quote!(#(#attrs)* #rest), errors),
        Keyword::Trait => kind::expand(options, &quote!(#(#attrs)* #rest), errors),
        Keyword::Other => Err(Error::new(
            proc_macro2::Span::call_site(),
            "`#[entity]` goes on a struct, on that struct's `impl` block, or on a trait",
        )),
    }
}
