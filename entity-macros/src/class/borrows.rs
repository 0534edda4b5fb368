//! Refuses a reference with no lifetime in a field, before the compiler sees it.
//!
//! The compiler would advise a lifetime parameter, which an entity cannot have, and would do so
//! again wherever generated code names the type.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{ItemStruct, Type};

use crate::syntax::types;

/// The item, with an error in place of each such field's type. `#[cfg]` removes it with its field.
pub(crate) fn refuse_elided(item: TokenStream, krate: &TokenStream) -> TokenStream {
    let Ok(mut parsed) = syn::parse2::<ItemStruct>(item.clone()) else { return item };
    let mut is_changed = false;
    for field in &mut parsed.fields {
        if let Some(error) = error_for(&field.ty) {
            field.ty = types::error_type(&error, krate);
            is_changed = true;
        }
    }
    if is_changed { parsed.into_token_stream() } else { item }
}

fn error_for(ty: &Type) -> Option<syn::Error> {
    let Type::Reference(reference) = types::bare(types::find_reference(ty)?) else { return None };
    let target = types::spell(&reference.elem);
    let fix = match target.as_str() {
        "str" => "own the text with `String`, or write `&'static str`".to_owned(),
        _ => format!("refer to another entity with `EntityRef<{target}>`, and own any other data"),
    };
    let message = format!("an entity cannot borrow, since the world keeps it; {fix}");
    reference.lifetime.is_none().then(|| syn::Error::new_spanned(reference, message))
}
