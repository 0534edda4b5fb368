//! The `#[save]` attributes of a struct and its fields.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Attribute, Expr, ExprLit, Lit, LitStr, Type};

use super::super::model::{Class, Field};
use crate::syntax::{Errors, Grammar, Opt, Options, Shape, member_name, name_of, single, types};

const ON_STRUCT: Grammar = Grammar {
    attribute: "`#[save]` on a struct",
    options: &[
        ("was = \"OldName\"", Shape::Expr),
        ("name = \"Name\"", Shape::Expr),
        ("removed = \"field\"", Shape::Expr),
    ],
    misplaced: &[
        (&["skip", "as"], "put it on a field"),
        (&["version"], "the whole game has one, which `Saves::version` sets"),
    ],
};

const ON_FIELD: Grammar = Grammar {
    attribute: "`#[save]`",
    options: &[
        ("was = \"old_name\"", Shape::Expr),
        ("as = Type", Shape::Type),
        ("skip", Shape::Flag),
    ],
    misplaced: &[
        (
            &["rename", "alias", "name"],
            "give the name that old files have with `was = \"old_name\"`",
        ),
        (&["default"], "a field that a file lacks keeps what `#[init(value)]` gives it"),
        (&["with"], "convert it to a type that serde takes with `as = Type`"),
        (&["removed"], "put `#[save(removed = \"field\")]` on the struct"),
    ],
};

pub(super) struct SavedStruct<'a> {
    pub(super) name: String,
    pub(super) was: Vec<LitStr>,
    pub(super) removed: Vec<LitStr>,
    pub(super) fields: Vec<SavedField<'a>>,
}

pub(super) struct SavedField<'a> {
    pub(super) field: &'a Field<'a>,
    pub(super) was: Vec<LitStr>,
    /// The type of `as = Type`.
    pub(super) stand_in: Option<Type>,
    /// Whether it has `#[save]`, and is not saved only for being synced or a part.
    pub(super) is_marked: bool,
}

impl<'a> SavedStruct<'a> {
    pub(super) fn parse(class: &'a Class<'a>, attrs: &[Attribute], errors: &mut Errors) -> Self {
        let attribute = single(attrs, "save", errors);
        let options =
            attribute.map(|it| ON_STRUCT.parse_meta(&it.meta, errors)).unwrap_or_default();
        if class.is_part()
            && let Some(option) = options.among(&["name", "was"]).next()
        {
            let message = "files know a part by the field that holds it, so its own name can \
                           change freely; remove this";
            errors.at(option, message);
        }
        let name = match &names(&options, "name", errors)[..] {
            [] => name_of(class.ident),
            [name] if syn::parse_str::<syn::Ident>(&name.value()).is_ok() => name.value(),
            _ => {
                errors
                    .at(options.get("name"), "a class has one name, spelt as a struct's would be");
                name_of(class.ident)
            }
        };
        let fields = class.fields.iter().filter_map(|it| SavedField::parse(it, errors)).collect();
        let (was, removed) = (names(&options, "was", errors), names(&options, "removed", errors));
        let saved = Self { name, was, removed, fields };
        saved.refuse_ambiguous_names(errors);
        saved
    }

    fn refuse_ambiguous_names(&self, errors: &mut Errors) {
        let mut taken: Vec<_> =
            self.fields.iter().map(|it| member_name(&it.field.member)).collect();
        for old in self.fields.iter().flat_map(|field| &field.was).chain(&self.removed) {
            let name = old.value();
            if taken.contains(&name) {
                let message = format!(
                    "`{name}` already stands for a saved field, so a file that has it could mean \
                     either; remove this, or give that field a name that was never used"
                );
                errors.at(old, message);
            }
            taken.push(name);
        }
    }
}

impl<'a> SavedField<'a> {
    /// `None` if the field is not saved.
    fn parse(field: &'a Field<'a>, errors: &mut Errors) -> Option<Self> {
        let attribute = single(field.attrs, "save", errors);
        let options = attribute.map(|it| ON_FIELD.parse_meta(&it.meta, errors)).unwrap_or_default();
        if options.has("skip") {
            if let Some(other) = options.among(&["was", "as"]).next() {
                errors.at(other, "a field with `skip` is in no file; remove this, or `skip`");
            }
            return None;
        }
        if let Some(option) = options.get("as").filter(|_| field.part.is_some()) {
            errors.at(option, "a part's own fields say how they are saved; put `as` on those");
        }
        let is_saved = attribute.is_some() || field.sync.is_some() || field.part.is_some();
        let is_refused =
            types::is_error(field.ty) || field.sync.as_ref().is_some_and(|it| it.value.is_none());
        (is_saved && !is_refused).then(|| Self {
            field,
            was: names(&options, "was", errors),
            stand_in: options.get("as").and_then(Opt::ty).cloned(),
            is_marked: attribute.is_some(),
        })
    }
}

/// The names of `option = "a"` or `option = ["a", "b"]`.
fn names(options: &Options, option: &str, errors: &mut Errors) -> Vec<LitStr> {
    let items: Vec<&Expr> = match options.get(option).and_then(Opt::expr) {
        Some(Expr::Array(list)) => list.elems.iter().collect(),
        other => other.into_iter().collect(),
    };
    let names = items.iter().map(|item| match types::bare_expr(item) {
        Expr::Lit(ExprLit { lit: Lit::Str(name), .. }) => Ok(name.clone()),
        other => Err(other.to_token_stream()),
    });
    names.collect::<Result<_, TokenStream>>().unwrap_or_else(|wrong| {
        errors.at(wrong, format!("a name goes in quotes: `{option} = \"name\"`"));
        Vec::new()
    })
}
