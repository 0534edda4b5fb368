//! A struct or an enum and its attributes, as a synced value.

use proc_macro2::TokenStream;
use syn::{Attribute, Data, DeriveInput, Fields, Generics, Ident, Member, Meta, Type, parse_quote};

use crate::synced::Synced;
use crate::syntax::{Errors, Grammar, Options, Shape, single};

const CONTAINER: Grammar = Grammar {
    attribute: "`#[sync]` on a type",
    options: &[("as = Type", Shape::Type), ("crate = path::to::entity_core", Shape::Path)],
    misplaced: &[(&["quantize", "interpolate", "press", "skip"], "put it on a field")],
};

const FIELD: Grammar = Grammar {
    attribute: "`#[sync]` in a `SyncValue`",
    options: &[
        ("quantize = 0.01", Shape::Expr),
        ("interpolate", Shape::FlagOrExpr),
        ("as = Type", Shape::Type),
        ("press", Shape::Flag),
        ("skip", Shape::Flag),
    ],
    misplaced: &[(
        &["owner_only", "others_only", "group", "predict", "rewind"],
        "a value is sent whole, so put it on the entity's field that holds this value",
    )],
};

pub(super) struct Value<'a> {
    pub(super) ident: &'a Ident,
    pub(super) generics: &'a Generics,
    pub(super) krate: TokenStream,
    pub(super) body: Body<'a>,
}

pub(super) enum Body<'a> {
    Struct(Vec<Field>),
    Enum(Vec<(&'a Ident, Vec<Field>)>),
    /// `#[sync(as = Type)]` on the type.
    Converted(Box<Synced>),
    /// It cannot be synced, and that has been reported.
    Refused,
}

pub(super) struct Field {
    pub(super) member: Member,
    pub(super) role: Role,
}

pub(super) enum Role {
    Synced(Box<Synced>),
    /// `#[sync(skip)]` on a field of this type.
    Skipped(Box<Type>),
}

impl<'a> Value<'a> {
    pub(super) fn parse(input: &'a DeriveInput, errors: &mut Errors) -> Self {
        let options = options(&CONTAINER, &input.attrs, errors);
        // Without a misspelt `as`, the fields would be blamed for what is not their fault.
        let body = if errors.is_empty() { body(input, &options, errors) } else { None };
        let body = body.unwrap_or(Body::Refused);
        Self { ident: &input.ident, generics: &input.generics, krate: options.crate_path(), body }
    }

    /// Everything in it that is synced.
    pub(super) fn synced(&self) -> Vec<&Synced> {
        if let Body::Converted(whole) = &self.body {
            return vec![whole];
        }
        let synced = self.fields().into_iter().filter_map(|field| match &field.role {
            Role::Synced(value) => Some(&**value),
            Role::Skipped(_) => None,
        });
        synced.collect()
    }

    pub(super) fn fields(&self) -> Vec<&Field> {
        match &self.body {
            Body::Struct(fields) => fields.iter().collect(),
            Body::Enum(variants) => variants.iter().flat_map(|(_, fields)| fields).collect(),
            Body::Converted(_) | Body::Refused => Vec::new(),
        }
    }
}

fn options(grammar: &Grammar, attrs: &[Attribute], errors: &mut Errors) -> Options {
    let attribute = single(attrs, "sync", errors);
    attribute.map(|attribute| grammar.parse_meta(&attribute.meta, errors)).unwrap_or_default()
}

fn body<'a>(input: &'a DeriveInput, options: &Options, errors: &mut Errors) -> Option<Body<'a>> {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        errors.at(
            lifetime,
            "a synced value cannot borrow, since a client builds its own copy; let it own its \
             data, and refer to an entity with `EntityRef<T>`",
        );
        return None;
    }
    if options.has("as") {
        refuse_field_options(&input.data, errors);
        let (ident, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
        let whole = Synced::new(&parse_quote!(#ident #arguments), options, errors);
        errors.ok(whole.check_owned())?;
        return Some(Body::Converted(Box::new(whole)));
    }
    match &input.data {
        Data::Struct(data) => fields(&data.fields, false, errors).map(Body::Struct),
        Data::Enum(data) => {
            let variants = data.variants.iter().map(|variant| {
                if let Some(attribute) = single(&variant.attrs, "sync", errors) {
                    errors
                        .at(attribute, "`#[sync]` goes on a variant's fields, not on the variant");
                }
                Some((&variant.ident, fields(&variant.fields, true, errors)?))
            });
            variants.collect::<Option<_>>().map(Body::Enum)
        }
        Data::Union(data) => {
            let message = "a union cannot be synced, since nothing says which field is in use; \
                           use an enum";
            errors.at(data.union_token, message);
            None
        }
    }
}

fn fields(fields: &Fields, in_variant: bool, errors: &mut Errors) -> Option<Vec<Field>> {
    let field = |(field, member): (&syn::Field, Member)| {
        let options = options(&FIELD, &field.attrs, errors);
        if options.has("skip") {
            if let Some(option) = options.among(&["quantize", "interpolate", "as", "press"]).next()
            {
                let message = format!(
                    "`{}` has no effect beside `skip`, since the field is not synced; remove one \
                     of the two",
                    option.name
                );
                errors.at(option, message);
                return None;
            }
            return Some(Field { member, role: Role::Skipped(Box::new(field.ty.clone())) });
        }
        if let Some(option) = options.among(&["interpolate", "press"]).find(|_| in_variant) {
            let message = format!(
                "`{}` has no effect inside an enum, whose variant may change from one tick to the \
                 next; move this field to a struct",
                option.name
            );
            errors.at(option, message);
            return None;
        }
        let value = Synced::new(&field.ty, &options, errors);
        errors
            .ok(value.check_owned())
            .map(|()| Field { member, role: Role::Synced(Box::new(value)) })
    };
    fields.iter().zip(fields.members()).map(field).collect()
}

fn refuse_field_options(data: &Data, errors: &mut Errors) {
    let fields: Vec<&syn::Field> = match data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(data) => data.fields.named.iter().collect(),
    };
    let mut attributes = fields.iter().flat_map(|field| &field.attrs);
    if let Some(attribute) =
        attributes.find(|it| it.path().is_ident("sync") && matches!(it.meta, Meta::List(_)))
    {
        let message = "this has no effect, since the whole type is converted by `#[sync(as = ..)]`; \
                       put it on a field of that other type";
        errors.at(attribute, message);
    }
}
