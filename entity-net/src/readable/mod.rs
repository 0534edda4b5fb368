//! Turns flattened values back into what the game wrote, for people to read.

mod compare;
mod form;
mod print;

use compare::Comparison;
use entity_core::extend::{ClassInfo, FieldInfo, Row};
use form::{Form, Forms, Value};
pub(crate) use print::contrasted_texts;

/// One place in which two values differ.
#[derive(Debug)]
pub(crate) struct Difference {
    /// Such as `body.bag[2].count`.
    pub(crate) path: String,
    /// What each of the two has there.
    pub(crate) values: [String; 2],
}

/// Where some `fields` differ between two rows of a class. The order of a map or a set is no difference.
pub(crate) fn differences(
    class: &ClassInfo,
    fields: &[&FieldInfo],
    rows: [Row<'_>; 2],
) -> Vec<Difference> {
    if fields.is_empty() {
        return Vec::new();
    }
    let forms = Forms::of(&class.schema);
    let Form::Fields(all) = forms.root() else { return Vec::new() };
    let mut found = Vec::new();
    for (name, form) in all {
        if fields.iter().any(|field| field.name == *name) {
            let values = rows.map(|row| Value { forms: &forms, form, row });
            found.extend(Comparison::of(name, values));
        }
    }
    found
}
