//! `#[entity]` on a struct. It arrives as a derive, after `#[cfg]` has done its work.

mod borrows;
mod generate;
mod init;
mod inspect;
mod model;
mod parts;
mod save;
mod send;
mod validate;

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, DeriveInput, Generics, Ident, Token, Visibility};

pub(crate) use borrows::refuse_elided;
pub(crate) use model::{CLASS_ONLY, OPTIONS};

use crate::checks::allow_deprecated;
use crate::syntax::Errors;
use model::Class;

pub(crate) fn expand(item: TokenStream) -> TokenStream {
    let input = match syn::parse2(item.clone()) {
        Ok(input) => input,
        // The compiler has parsed the item before us, and has reported what is half typed.
        Err(error) => {
            let Ok(input) = without_fields.parse2(item) else { return error.into_compile_error() };
            let class = Class::parse(&input, &mut Errors::default());
            return generate::stand_in(&class, &input.generics);
        }
    };
    let mut errors = Errors::default();
    let class = Class::parse(&input, &mut errors);
    let generated = match errors.ok(validate::shape(&input)) {
        Some(()) => {
            // After a misspelt option, a conflict may be an echo of that same mistake.
            if errors.is_empty() {
                validate::options(&class, &mut errors);
            }
            let (allow, generated) = (allow_deprecated(&input), generate::class(&class));
            let saved = save::expand(&class, &input.attrs, allow.as_ref(), &mut errors);
            quote!(#allow #generated #saved)
        }
        None => generate::stand_in(&class, &input.generics),
    };
    quote!(#generated #errors)
}

/// Reads a struct up to its fields, and takes it for one that has none.
fn without_fields(input: ParseStream) -> syn::Result<DeriveInput> {
    let attrs = input.call(Attribute::parse_outer)?;
    input.parse::<Visibility>()?;
    input.parse::<Token![struct]>()?;
    let (ident, generics): (Ident, Generics) = (input.parse()?, input.parse()?);
    input.parse::<TokenStream>()?;
    syn::parse2(quote!(#(#attrs)* struct #ident #generics;))
}
