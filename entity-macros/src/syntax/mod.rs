//! What every macro here needs in order to read its input and to complain about it.

mod errors;
mod options;
pub(crate) mod suggest;
pub(crate) mod types;

pub(crate) use errors::Errors;
pub(crate) use options::{Grammar, Opt, Options, Shape};

use syn::ext::IdentExt;
use syn::{Attribute, Ident, Member};

/// The name as a person says it: `type` for `r#type`.
pub(crate) fn name_of(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// Joins names for a message: "`a`, `b` or `c`".
pub(crate) fn one_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

/// A field's name, or its position in a tuple struct.
pub(crate) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(ident) => name_of(ident),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

/// The attribute called `name`, which may be given once.
pub(crate) fn single<'a>(
    attrs: &'a [Attribute],
    name: &str,
    errors: &mut Errors,
) -> Option<&'a Attribute> {
    let mut found = attrs.iter().filter(|attribute| attribute.path().is_ident(name));
    let first = found.next();
    for repeat in found {
        errors.at(repeat, format!("`#[{name}]` is given twice; keep one"));
    }
    first
}
