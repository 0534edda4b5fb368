//! A struct and its attributes, as a class.

use syn::{Data, DeriveInput, Fields, Ident, Lit, Member, Meta, Type};

use super::init::Init;
use crate::synced::Synced;
use crate::syntax::{Errors, Grammar, Opt, Options, Shape, member_name, single, types};

/// The options that only a struct takes.
pub(crate) const CLASS_ONLY: &[&str] =
    &["part", "singleton", "local", "implements", "input", "predicted", "update_on_client", "save"];

pub(crate) const OPTIONS: Grammar = Grammar {
    attribute: "`#[entity]`",
    options: &[
        ("part", Shape::Flag),
        ("singleton", Shape::Flag),
        ("local", Shape::Flag),
        ("implements(TraitA, TraitB)", Shape::Paths),
        ("input = Type", Shape::Type),
        ("predicted", Shape::Flag),
        ("update_on_client", Shape::Flag),
        ("save", Shape::Flag),
        ("crate = path::to::entity_core", Shape::Path),
    ],
    misplaced: &[
        (&["sync", "synced", "replicated"], "put `#[sync]` on each field that clients should see"),
        (
            &["base", "extends", "parts"],
            "mark what is shared `#[entity(part)]`, and hold it in a field with `#[part]`",
        ),
        (&["was", "removed"], "write `#[entity(save)]`, and under it `#[save(..)]` with this"),
        (&["phase", "runner", "priority"], "put `#[phase(..)]` on a method"),
    ],
};

const SYNC: Grammar = Grammar {
    attribute: "`#[sync]`",
    options: &[
        ("quantize = 0.01", Shape::Expr),
        ("interpolate", Shape::FlagOrExpr),
        ("owner_only", Shape::Flag),
        ("others_only", Shape::Flag),
        ("group = \"name\"", Shape::Expr),
        ("predict = false", Shape::Expr),
        ("rewind", Shape::Flag),
        ("as = Type", Shape::Type),
    ],
    misplaced: &[
        (
            &["press"],
            "it goes on a `bool` or an `Option` of the input, a struct that derives `SyncValue`",
        ),
        (&["on_change", "hook"], "put `#[on_change(field)]` on a method of the `#[entity] impl`"),
        (&["init", "default"], "give the first value with `#[init(value)]`"),
        (&["rollback"], "a synced field of a predicted class rolls back already"),
        (&["skip"], "a field without `#[sync]` is not synced"),
    ],
};

pub(super) struct Class<'a> {
    pub(super) ident: &'a Ident,
    pub(super) options: Options,
    /// Whether an option could not be read. It may have been `part`.
    pub(super) has_bad_option: bool,
    /// Whether it is `#[repr(packed)]`, so that its fields may not be borrowed.
    pub(super) is_packed: bool,
    pub(super) fields: Vec<Field<'a>>,
}

pub(super) struct Field<'a> {
    pub(super) member: Member,
    pub(super) ty: &'a Type,
    pub(super) init: Init,
    pub(super) sync: Option<Sync<'a>>,
    pub(super) rollback: Option<&'a syn::Attribute>,
    pub(super) part: Option<&'a syn::Attribute>,
    pub(super) attrs: &'a [syn::Attribute],
}

/// A field's `#[sync(..)]`.
pub(super) struct Sync<'a> {
    pub(super) attribute: &'a syn::Attribute,
    pub(super) options: Options,
    /// `None` if the type is one that has been refused.
    pub(super) value: Option<Synced>,
    pub(super) group: Option<String>,
    /// The option, if it is `predict = false`.
    pub(super) unpredicted: Option<Opt>,
}

impl<'a> Class<'a> {
    pub(super) fn parse(input: &'a DeriveInput, errors: &mut Errors) -> Self {
        let options = single(&input.attrs, "__entity", errors)
            .map(|attribute| OPTIONS.parse_meta(&attribute.meta, errors))
            .unwrap_or_default();
        let has_bad_option = !errors.is_empty();
        for attribute in &input.attrs {
            let is = |name| attribute.path().is_ident(name);
            // With options, `#[sync]` may be meant for `#[derive(SyncValue)]`.
            if is("init") || is("rollback") || is("sync") && matches!(attribute.meta, Meta::Path(_))
            {
                errors.at(attribute, "this attribute goes on each field that it is meant for");
            } else if is("part") {
                let message = "`#[part]` goes on the field that holds a part; to make this struct \
                               one, write `#[entity(part)]`";
                errors.at(attribute, message);
            } else if is("on_change") || is("on_timer") || is("on_event") || is("on_ride") {
                errors.at(attribute, "this attribute goes on a method of the `#[entity] impl`");
            }
        }
        let fields = match &input.data {
            Data::Struct(data) if input.generics.params.is_empty() => &data.fields,
            _ => &Fields::Unit,
        };
        let names: Vec<_> = fields.members().map(|member| member_name(&member)).collect();
        let mut reprs = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
        let is_packed = reprs.any(|repr| types::mentions(repr, &["packed"]));
        let mut class =
            Self { ident: &input.ident, options, has_bad_option, is_packed, fields: Vec::new() };
        for (field, member) in fields.iter().zip(fields.members()) {
            let mut field = Field::parse(field, member, &names, errors);
            let is_twin = |other: &&Field| types::spell(other.ty) == types::spell(field.ty);
            if let Some(twin) = class.parts().find(is_twin).filter(|_| field.part.is_some()) {
                let message = format!(
                    "a class holds a given part once, and `{}` is a `{}` already; remove one, or \
                     make each a child entity",
                    member_name(&twin.member),
                    types::spell(field.ty)
                );
                errors.at(field.ty, message);
                (field.part, field.init) = (None, Init::Broken);
            }
            class.fields.push(field);
        }
        class
    }

    pub(super) fn is_part(&self) -> bool {
        self.options.has("part")
    }

    /// The fields with `#[part]`.
    pub(super) fn parts(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().filter(|field| field.part.is_some())
    }

    pub(super) fn is_predicted(&self) -> bool {
        (self.options.has("predicted") || self.options.has("input")) && !self.options.has("local")
    }
}

impl<'a> Field<'a> {
    fn parse(field: &'a syn::Field, member: Member, names: &[String], errors: &mut Errors) -> Self {
        let ty = &field.ty;
        let mut init = single(&field.attrs, "init", errors).map_or(Init::Default, |attribute| {
            let init = Init::parse(attribute);
            let init = init.and_then(|init| init.check_reach(ty, names).map(|()| init));
            errors.ok(init).unwrap_or(Init::Broken)
        });
        let part = single(&field.attrs, "part", errors);
        let mut sync = single(&field.attrs, "sync", errors);
        let mut rollback = single(&field.attrs, "rollback", errors);
        for attribute in part.iter().chain(&rollback).filter(|it| !matches!(it.meta, Meta::Path(_)))
        {
            let name = types::spell(attribute.path());
            errors.at(attribute, format!("`#[{name}]` takes no options"));
        }
        if part.is_some() {
            for attribute in sync.take().into_iter().chain(rollback.take()) {
                let message = format!(
                    "a part's own fields say what is synced and rolled back; remove `#[{}]` here, \
                     and put it on those",
                    types::spell(attribute.path())
                );
                errors.at(attribute, message);
            }
        }
        let sync = sync.map(|sync| Sync::parse(sync, ty, errors));
        if types::is_error(ty) || sync.as_ref().is_some_and(|sync| sync.value.is_none()) {
            init = Init::Broken;
        }
        for hook in ["on_change", "on_timer", "on_ride"] {
            if let Some(attribute) = single(&field.attrs, hook, errors) {
                let message = format!(
                    "`#[{hook}]` goes on a method of the `#[entity] impl`, and names the field: \
                     `#[{hook}({})]`",
                    member_name(&member)
                );
                errors.at(attribute, message);
            }
        }
        if let Some(attribute) = single(&field.attrs, "on_event", errors) {
            let message = "`#[on_event]` goes on a method of the `#[entity] impl` that takes \
                           `event: &EventType`";
            errors.at(attribute, message);
        }
        Self { member, ty, init, sync, rollback, part, attrs: &field.attrs }
    }
}

impl<'a> Sync<'a> {
    fn parse(attribute: &'a syn::Attribute, ty: &Type, errors: &mut Errors) -> Self {
        let options = SYNC.parse_meta(&attribute.meta, errors);
        let value = Synced::new(ty, &options, errors);
        let value =
            errors.ok(value.check_owned()).filter(|()| !types::is_error(ty)).map(|()| value);
        let group = options.get("group").and_then(|option| match option.literal() {
            Some(Lit::Str(name)) if !name.value().is_empty() => Some(name.value()),
            _ => {
                errors.at(option.expr(), "a group has a name in quotes: `group = \"inventory\"`");
                None
            }
        });
        let unpredicted = options.get("predict").filter(|option| match option.literal() {
            Some(Lit::Bool(predict)) if !predict.value => true,
            _ => {
                errors.at(
                    option,
                    "only `predict = false` can be written: a class is predicted as a whole, by \
                     `#[entity(predicted)]`, and a field can opt out",
                );
                false
            }
        });
        let unpredicted = unpredicted.cloned();
        Self { attribute, options, value, group, unpredicted }
    }
}
