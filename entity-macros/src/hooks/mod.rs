//! `#[entity]` on an `impl` block.

mod generate;
mod items;
mod markers;
mod model;
mod names;
mod signature;
mod traits;

use proc_macro2::TokenStream;
use quote::quote;

use crate::syntax::{Errors, Grammar, Shape};
use items::Block;
pub(crate) use traits::check_trait;

const OPTIONS: Grammar = Grammar {
    attribute: "`#[entity]` on an `impl`",
    options: &[("crate = path::to::entity_core", Shape::Path)],
    misplaced: &[(crate::class::CLASS_ONLY, "it goes in the `#[entity(..)]` of the struct")],
};

pub(crate) fn expand(
    options: TokenStream,
    item: TokenStream,
    errors: &mut Errors,
) -> syn::Result<TokenStream> {
    let krate = OPTIONS.parse(options, errors).crate_path();
    let block: Block = syn::parse2(item)?;
    let generated = if let Some(implemented) = &block.implemented {
        errors.at(
            implemented,
            "`#[entity]` does not go on the `impl` of a trait; remove it, and list the trait on \
             the struct, as in `#[entity(implements(Trait))]`",
        );
        quote!()
    } else if block.generics.params.is_empty() {
        generate::hooks(&block, &model::findings(&block), &krate)
    } else {
        generate::stand_in(&block, &krate)
    };
    let stripped = &block.stripped;
    Ok(quote!(#stripped #generated))
}
