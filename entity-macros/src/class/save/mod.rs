//! `#[entity(save)]`: which fields go into saves and scenes, and under what names.

mod generate;
mod model;

use proc_macro2::TokenStream;
use syn::Attribute;

use super::model::Class;
use crate::syntax::Errors;

/// Nothing, unless the struct is marked `save`. In any other, `#[save]` is not ours to read.
pub(super) fn expand(
    class: &Class,
    attrs: &[Attribute],
    allow: Option<&TokenStream>,
    errors: &mut Errors,
) -> Option<TokenStream> {
    let option = class.options.get("save")?;
    let saved = model::SavedStruct::parse(class, attrs, errors);
    let (krate, generated) = (class.options.crate_path(), generate::saved(class, &saved));
    let message = "`save` needs the crate `entity-save`; add it to `[dependencies]`, or turn on \
                   the feature `serde` of `entity-core`";
    let refusal = syn::Error::new_spanned(option, message).into_compile_error();
    Some(glue!(#krate::__private::if_serde!({ #allow #generated } else { #refusal });))
}
