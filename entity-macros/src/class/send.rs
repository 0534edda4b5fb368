//! Moves the error for a field that is not `Send` from the struct's name to the field.
//!
//! Left alone, the compiler reports the `Send` supertrait of `Entity` in its own words. A bound on
//! the impl that has itself failed to compile silences that, and leaves the field's own error.

use proc_macro2::TokenStream;
use syn::Type;

use super::model::{Class, Field};
use super::parts;
use crate::checks::Checks;
use crate::syntax::types;

/// Types that are `Send` if the types in them are. A class made of these alone needs no check.
const PLAIN: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char str \
                     String Duration Option Box Vec VecDeque HashMap HashSet BTreeMap BTreeSet";

#[derive(Default)]
pub(super) struct SendCheck {
    /// The `where` clause of the `Entity` impl.
    pub(super) bound: TokenStream,
    /// The constant of the `Class` impl that checks each field.
    pub(super) fields: TokenStream,
}

pub(super) fn check(class: &Class, checks: &mut Checks) -> SendCheck {
    let mut calls = Vec::new();
    for field in class.fields.iter().filter(|field| is_suspect(field)) {
        // A field that cannot be synced has had its error, and its alias says nothing more.
        let ty = match field.sync.as_ref().and_then(|sync| sync.value.as_ref()) {
            Some(value) if value.via.is_none() => value.wire(checks).held,
            _ => checks.outside(field.ty),
        };
        calls.push(checks.call("is_send", &ty, None));
    }
    // A part that is not `Send` has had its error too.
    let private = checks.private.clone();
    for field in class.parts() {
        let part = parts::checked_type(field, checks);
        calls.push(glue!(<#part as #private::Class>::FIELDS_ARE_SEND));
    }
    if calls.is_empty() {
        return SendCheck::default();
    }
    // The bound reaches the fields only if the class is not `Send`. For a sound class that could
    // be a cycle, since a field's type may itself ask whether the class is an `Entity`.
    let ident = class.ident;
    let is_send = glue!({ use #private::BlameField as _; #private::Probe::<#ident>::IS_SEND });
    SendCheck {
        bound: glue!(where #private::Checked<(), #is_send>: ::core::marker::Send),
        fields: glue!(const FIELDS_ARE_SEND: bool = #(#calls)&&*;),
    }
}

fn is_suspect(field: &Field) -> bool {
    if field.part.is_some() || types::is_error(field.ty) {
        return false;
    }
    match &field.sync {
        Some(sync) if !sync.options.has("as") => types::mentions(field.ty, &["Rc", "Weak"]),
        _ => types::find_reference(field.ty).is_none() && !is_plain(field.ty),
    }
}

pub(super) fn is_plain(ty: &Type) -> bool {
    types::is_named(ty, &["EntityRef"])
        || is_plain_holder(ty) && types::directly_in(ty).into_iter().all(is_plain)
}

/// Whether it is plain, leaving aside the types in it.
pub(super) fn is_plain_holder(ty: &Type) -> bool {
    match types::last_segment(ty) {
        Some(segment) => PLAIN.split_whitespace().any(|name| segment.ident == name),
        None => matches!(types::bare(ty), Type::Array(_) | Type::Slice(_) | Type::Tuple(_)),
    }
}
