//! The `where` clause of a generic value.
//!
//! As with the standard derives, the bounds go on the parameters and not on the fields' types,
//! which would send the compiler in circles for a type that holds itself.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use syn::Type;

use super::model::{Role, Value};
use crate::syntax::types;

/// The bounds under which `value` is a `SyncValue`, each followed by a comma.
pub(super) fn bounds(value: &Value) -> TokenStream {
    if value.generics.params.is_empty() {
        return TokenStream::new();
    }
    let krate = &value.krate;
    let parameters: Vec<_> = value.generics.type_params().map(|it| it.ident.to_string()).collect();
    let mut bounds = vec![glue!(Self: 'static)];
    for synced in value.synced() {
        let held = &synced.ty;
        if let Some(sent) = &synced.via
            && types::mentions(glue!(#held #sent), &parameters)
        {
            bounds.push(glue!(#held: ::core::clone::Clone + ::core::convert::Into<#sent>));
            bounds.push(glue!(#sent: ::core::convert::Into<#held>));
        }
        collect(synced.via.as_ref().unwrap_or(held), &parameters, krate, &mut bounds);
    }
    // A skipped field may well have a default where its parameters do not, as `PhantomData<T>` has.
    let constants = value.generics.const_params().map(|it| it.ident.to_string());
    let generic: Vec<_> =
        parameters.iter().cloned().chain(constants).chain(["Self".into()]).collect();
    for field in value.fields() {
        if let Role::Skipped(ty) = &field.role
            && types::mentions(ty, &generic)
        {
            bounds.push(glue!(#ty: #krate::__private::Skippable));
        }
    }
    let mut seen = BTreeSet::new();
    bounds.retain(|bound| seen.insert(types::spell(bound)));
    glue!(#(#bounds,)*)
}

/// Bounds each `T` and `T::Item` in `ty` that travels, as the `T` of `EntityRef<T>` does not.
fn collect(ty: &Type, parameters: &[String], krate: &TokenStream, bounds: &mut Vec<TokenStream>) {
    if !types::mentions(ty, parameters) || types::is_named(ty, &["EntityRef"]) {
        return;
    }
    let is_parameter = match types::bare(ty) {
        Type::Path(path) => {
            let root = path.path.segments.first().map(|segment| &segment.ident);
            path.qself.is_some() || types::mentions(root, parameters)
        }
        ty => matches!(ty, Type::Macro(_)),
    };
    if is_parameter {
        return bounds.push(glue!(#ty: #krate::SyncValue));
    }
    let parts = types::directly_in(ty);
    if let Some(key) = parts.first().filter(|key| types::mentions(key, parameters)) {
        if types::is_named(ty, &["BTreeMap", "BTreeSet"]) {
            bounds.push(glue!(#key: ::core::cmp::Ord));
        } else if types::is_named(ty, &["HashMap", "HashSet"]) {
            bounds.push(glue!(#key: ::core::cmp::Eq + ::core::hash::Hash));
        }
    }
    parts.into_iter().for_each(|part| collect(part, parameters, krate, bounds));
}
