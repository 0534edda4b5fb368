//! The rules that involve more than one attribute of a class.

use quote::ToTokens;
use syn::{Data, DeriveInput, Error};

use super::model::{Class, Field};
use crate::syntax::{Errors, member_name, name_of, types};

/// What a client may see of an entity is one 32-bit word: a bit for each group, and one that says
/// whether the client is its owner.
pub(super) const MAX_GROUPS: usize = 31;

/// Refuses what cannot be a class at all.
pub(super) fn shape(input: &DeriveInput) -> syn::Result<()> {
    let name = name_of(&input.ident);
    let (tokens, message) = match &input.data {
        Data::Enum(data) => (
            data.enum_token.to_token_stream(),
            format!(
                "an entity is a struct, not an enum; keep `{name}` in a field of one, with \
                 `#[derive(SyncValue)]` in place of `#[entity]` if it is to be synced"
            ),
        ),
        Data::Union(data) => (
            data.union_token.to_token_stream(),
            format!("an entity is a struct, not a union; keep `{name}` in a field of one"),
        ),
        Data::Struct(_) if input.generics.params.is_empty() => return Ok(()),
        Data::Struct(_) => match input.generics.lifetimes().next() {
            Some(lifetime) => (
                lifetime.to_token_stream(),
                format!(
                    "an entity cannot borrow, since the world keeps it; let `{name}` own its \
                     data, and refer to another entity with `EntityRef<T>`"
                ),
            ),
            None => (
                input.generics.to_token_stream(),
                format!(
                    "generic entities are not supported, since a class has one name and one \
                     layout; declare a struct for each use of `{name}`, which may share a generic \
                     field type"
                ),
            ),
        },
    };
    Err(Error::new_spanned(tokens, message))
}

pub(super) fn options(class: &Class, errors: &mut Errors) {
    if class.is_part() {
        part(class, errors);
    } else if class.options.has("local") {
        local(class, errors);
    }
    traits(class, errors);
    groups(class, errors);
    for field in &class.fields {
        prediction(class, field, errors);
        let Some(sync) = &field.sync else { continue };
        if let Some(second) = sync.options.among(&["owner_only", "others_only"]).nth(1) {
            errors.at(
                second,
                "`owner_only` and `others_only` leave nobody to see the field; keep one, or \
                 neither for everyone",
            );
        }
    }
}

fn part(class: &Class, errors: &mut Errors) {
    let of_classes = ["singleton", "local", "input", "predicted", "update_on_client"];
    for option in class.options.among(&of_classes) {
        errors.at(
            option,
            format!(
                "`{}` is for a whole class, and `{}` is a part; move it to the classes that hold it",
                option.name,
                name_of(class.ident)
            ),
        );
    }
}

fn local(class: &Class, errors: &mut Errors) {
    let name = name_of(class.ident);
    for option in class.options.among(&["predicted", "update_on_client"]) {
        errors.at(
            option,
            format!(
                "`{}` is for synced classes, and `{name}` is `local`, so it steps wherever it is \
                 spawned; remove one of the two",
                option.name
            ),
        );
    }
    // One `local` too many is one mistake, however many fields are synced.
    if let Some((field, sync)) = class.fields.iter().find_map(|it| Some((it, it.sync.as_ref()?))) {
        errors.at(
            sync.attribute,
            format!(
                "`{name}` is `local`, so it is never replicated and `{}` cannot be synced; remove \
                 `#[sync]` here, or `local` from `#[entity]`",
                member_name(&field.member)
            ),
        );
    }
}

fn traits(class: &Class, errors: &mut Errors) {
    let Some(option) = class.options.get("implements") else { return };
    if option.paths().is_empty() {
        errors.at(option, "`implements` lists the class's traits: `implements(TraitA, TraitB)`");
    }
    let names: Vec<_> = option.paths().iter().map(types::spell).collect();
    for (at, (path, name)) in option.paths().iter().zip(&names).enumerate() {
        if names[..at].contains(name) {
            errors.at(path, format!("`{name}` is listed twice; remove one"));
        }
    }
}

fn groups(class: &Class, errors: &mut Errors) {
    let mut seen = Vec::new();
    for sync in class.fields.iter().filter_map(|field| field.sync.as_ref()) {
        let Some(group) = sync.group.as_ref().filter(|group| !seen.contains(group)) else {
            continue;
        };
        seen.push(group);
        if seen.len() == MAX_GROUPS + 1 {
            errors.at(
                sync.options.get("group"),
                format!(
                    "a class can have {MAX_GROUPS} groups, and \"{group}\" is one more; let fields \
                     that are shown together share a group"
                ),
            );
        }
    }
}

fn prediction(class: &Class, field: &Field, errors: &mut Errors) {
    let name = name_of(class.ident);
    let needs_prediction = |what: &str| {
        let fix = if class.options.has("local") {
            "a `local` class never is; remove this"
        } else {
            "write `#[entity(predicted)]` on it, or remove this"
        };
        format!("`{what}` has no effect, since `{name}` is not predicted; {fix}")
    };
    match (field.rollback, &field.sync) {
        (Some(rollback), Some(_)) => errors.at(
            rollback,
            "`#[rollback]` is for fields that are not synced: a synced field of a predicted class \
             rolls back already; remove it",
        ),
        // A part cannot know whether the classes that hold it are predicted.
        _ if class.is_part() => {}
        _ if class.is_predicted() || class.options.has("predicted") => {}
        (Some(rollback), None) => errors.at(rollback, needs_prediction("#[rollback]")),
        (None, Some(sync)) => {
            if let Some(option) = &sync.unpredicted {
                errors.at(option, needs_prediction("predict = false"));
            }
        }
        (None, None) => {}
    }
}
