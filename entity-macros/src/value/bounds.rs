//! The `where` clause of a generic value.
//!
//! As with the standard derives, the bounds go on the parameters and not on the fields' types,
//! which would send the compiler in circles for a type that holds itself.

use proc_macro2::TokenStream;
use syn::Type;

use super::model::Value;
use crate::syntax::types;

/// The bounds under which `value` is a `SyncValue`, each followed by a comma.
pub(super) fn bounds(value: &Value) -> TokenStream {
    if value.generics.params.is_empty() {
        return TokenStream::new();
    }
    let krate = &value.krate;
    let parameters: Vec<_> = value.generics.type_params().map(|it| it.ident.to_string()).collect();
    let mut bounds = glue!(Self: 'static,);
    let mut synced = Vec::new();
    for part in value.parts() {
        let held = &part.ty;
        if let Some(sent) = &part.via
            && types::mentions(glue!(#held #sent), &parameters)
        {
            bounds.extend(glue! {
                #held: ::core::clone::Clone + ::core::convert::Into<#sent>,
                #sent: ::core::convert::Into<#held>,
            });
        }
        collect(part.via.as_ref().unwrap_or(held), &parameters, &mut synced);
    }
    bounds.extend(glue!(#(#synced: #krate::SyncValue,)*));
    bounds
}

/// Finds the `T`s and `T::Item`s in `ty` that travel, as the `T` of `EntityRef<T>` does not.
fn collect<'a>(ty: &'a Type, parameters: &[String], synced: &mut Vec<&'a Type>) {
    let is_parameter = match types::bare(ty) {
        Type::Path(path) => match &path.qself {
            Some(qualified) => types::mentions(&qualified.ty, parameters),
            None => types::mentions(path.path.segments.first().map(|it| &it.ident), parameters),
        },
        Type::Macro(invocation) => types::mentions(invocation, parameters),
        _ => false,
    };
    if is_parameter {
        if synced.iter().all(|known| types::spell(known) != types::spell(ty)) {
            synced.push(ty);
        }
    } else if !types::is_named(ty, &["EntityRef"]) {
        types::parts(ty).into_iter().for_each(|part| collect(part, parameters, synced));
    }
}
