//! `#[derive(SyncValue)]`.

mod bounds;
mod generate;
mod model;

use proc_macro2::TokenStream;
use quote::quote;

use crate::syntax::Errors;
use model::Value;

pub(crate) fn expand(item: TokenStream) -> TokenStream {
    let input = match syn::parse2(item) {
        Ok(input) => input,
        Err(error) => return error.into_compile_error(),
    };
    let mut errors = Errors::default();
    let generated = generate::value(&Value::parse(&input, &mut errors));
    quote!(#generated #errors)
}
