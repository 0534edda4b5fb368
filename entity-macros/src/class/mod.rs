//! `#[entity]` on a struct. It arrives as a derive, after `#[cfg]` has done its work.

mod generate;
mod init;
mod model;
mod validate;

use proc_macro2::TokenStream;
use quote::quote;

pub(crate) use model::{CLASS_ONLY, OPTIONS};

use crate::syntax::Errors;
use model::Class;

pub(crate) fn expand(item: TokenStream) -> TokenStream {
    let input = match syn::parse2(item) {
        Ok(input) => input,
        Err(error) => return error.into_compile_error(),
    };
    let mut errors = Errors::default();
    let class = Class::parse(&input, &mut errors);
    let generated = match errors.ok(validate::shape(&input)) {
        Some(()) => {
            // After a misspelt option, a conflict may be an echo of that same mistake.
            if errors.is_empty() {
                validate::options(&class, &mut errors);
            }
            generate::class(&class)
        }
        None => generate::stand_in(&class, &input.generics),
    };
    quote!(#generated #errors)
}
