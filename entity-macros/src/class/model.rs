//! A struct and its attributes, as a class.

use syn::{Data, DeriveInput, Fields, Ident, Lit, Member, Meta, Type};

use super::init::Init;
use crate::synced::Synced;
use crate::syntax::{Errors, Grammar, Opt, Options, Shape, member_name, single};

/// The options that only a struct takes.
pub(crate) const CLASS_ONLY: &[&str] =
    &["singleton", "local", "implements", "input", "predicted", "update_on_client"];

pub(crate) const OPTIONS: Grammar = Grammar {
    attribute: "`#[entity]`",
    options: &[
        ("singleton", Shape::Flag),
        ("local", Shape::Flag),
        ("implements(TraitA, TraitB)", Shape::Paths),
        ("input = Type", Shape::Type),
        ("predicted", Shape::Flag),
        ("update_on_client", Shape::Flag),
        ("crate = path::to::entity_core", Shape::Path),
    ],
    misplaced: &[
        (&["sync", "synced", "replicated"], "put `#[sync]` on each field that clients should see"),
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
        (&["press"], "it goes on a `bool` of the input, a struct that derives `SyncValue`"),
        (&["on_change", "hook"], "put `#[on_change(field)]` on a method of the `#[entity] impl`"),
        (&["init", "default"], "give the first value with `#[init(value)]`"),
        (&["rollback"], "a synced field of a predicted class rolls back already"),
        (&["skip"], "a field without `#[sync]` is not synced"),
    ],
};

pub(super) struct Class<'a> {
    pub(super) ident: &'a Ident,
    pub(super) options: Options,
    pub(super) fields: Vec<Field<'a>>,
}

pub(super) struct Field<'a> {
    pub(super) member: Member,
    pub(super) ty: &'a Type,
    pub(super) init: Init,
    pub(super) sync: Option<Sync<'a>>,
    pub(super) rollback: Option<&'a syn::Attribute>,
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
        for attribute in &input.attrs {
            let is = |name| attribute.path().is_ident(name);
            // With options, `#[sync]` may be meant for `#[derive(SyncValue)]`.
            if is("init") || is("rollback") || is("sync") && matches!(attribute.meta, Meta::Path(_))
            {
                errors.at(attribute, "this attribute goes on each field that it is meant for");
            }
        }
        let fields = match &input.data {
            Data::Struct(data) if input.generics.params.is_empty() => &data.fields,
            _ => &Fields::Unit,
        };
        let names: Vec<_> = fields.members().map(|member| member_name(&member)).collect();
        let fields = (fields.iter().zip(fields.members()))
            .map(|(field, member)| Field::parse(field, member, &names, errors))
            .collect();
        Self { ident: &input.ident, options, fields }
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
        let sync = single(&field.attrs, "sync", errors).map(|sync| Sync::parse(sync, ty, errors));
        if sync.as_ref().is_some_and(|sync| sync.value.is_none()) {
            init = Init::Broken;
        }
        let rollback = single(&field.attrs, "rollback", errors);
        if let Some(attribute) = rollback.filter(|it| !matches!(it.meta, Meta::Path(_))) {
            errors.at(attribute, "`#[rollback]` takes no options");
        }
        if let Some(attribute) = single(&field.attrs, "on_change", errors) {
            let name = member_name(&member);
            errors.at(
                attribute,
                format!(
                    "`#[on_change]` goes on a method of the `#[entity] impl`, and names the field: \
                     `#[on_change({name})]`"
                ),
            );
        }
        Self { member, ty, init, sync, rollback }
    }
}

impl<'a> Sync<'a> {
    fn parse(attribute: &'a syn::Attribute, ty: &Type, errors: &mut Errors) -> Self {
        let options = SYNC.parse_meta(&attribute.meta, errors);
        let value = Synced::new(ty, &options, errors);
        let value = errors.ok(value.check_owned()).map(|()| value);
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
