//! `#[entity]` on a trait.

use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Generics, Ident, Token, Visibility};

use crate::syntax::{Errors, Grammar, Shape};

const OPTIONS: Grammar = Grammar {
    attribute: "`#[entity]` on a trait",
    options: &[("crate = path::to::entity_core", Shape::Path)],
    misplaced: &[(crate::class::CLASS_ONLY, "it goes on each struct")],
};

pub(crate) fn expand(
    options: TokenStream,
    item: &TokenStream,
    errors: &mut Errors,
) -> syn::Result<TokenStream> {
    let krate = OPTIONS.parse(options, errors).crate_path();
    let (name, generics) = header.parse2(item.clone())?;
    if !generics.params.is_empty() {
        errors.at(&generics, "an `#[entity]` trait cannot be generic; declare one for each use");
    }
    let (parameters, arguments, _) = generics.split_for_impl();
    let bounds = (!generics.params.is_empty()).then(|| glue!(where Self: 'static));
    Ok(glue! {
        #item
        impl #parameters #krate::Kind for dyn #name #arguments #bounds {}
    })
}

/// The rest of the trait is the compiler's business, and may be half typed.
fn header(input: ParseStream) -> syn::Result<(Ident, Generics)> {
    input.call(Attribute::parse_outer)?;
    input.parse::<Visibility>()?;
    input.parse::<Option<Token![unsafe]>>()?;
    input.parse::<Token![trait]>()?;
    let header = (input.parse()?, input.parse()?);
    input.parse::<TokenStream>()?;
    Ok(header)
}
