//! `#[entity]` on a trait.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Generics, Ident, ItemTrait, Path, Token, TypeParamBound};
use syn::{GenericArgument, PathArguments, Visibility, WherePredicate};

use crate::checks::allow_deprecated;
use crate::hooks;
use crate::syntax::{Errors, Grammar, Shape, types};

const OPTIONS: Grammar = Grammar {
    attribute: "`#[entity]` on a trait",
    options: &[("crate = path::to::entity_core", Shape::Path)],
    misplaced: &[(crate::class::CLASS_ONLY, "it goes on each struct")],
};

/// Supertraits from the standard library that make no `dyn` on their own.
const STANDARD: [&str; 11] = [
    "Send",
    "Sync",
    "Unpin",
    "Sized",
    "Future",
    "Iterator",
    "DoubleEndedIterator",
    "ExactSizeIterator",
    "FusedIterator",
    "Deref",
    "DerefMut",
];

pub(crate) fn expand(
    options: TokenStream,
    item: &TokenStream,
    errors: &mut Errors,
) -> syn::Result<TokenStream> {
    let krate = OPTIONS.parse(options, errors).crate_path();
    let (name, generics) = header.parse2(item.clone())?;
    if !generics.params.is_empty() {
        errors.at(&generics, "an `#[entity]` trait cannot be generic; declare one for each use");
    }
    let (parameters, arguments, _) = generics.split_for_impl();
    let bounds = (!generics.params.is_empty()).then(|| glue!(where Self: 'static));

    let mut head: Vec<_> = item.clone().into_iter().collect();
    let (body, reports) = match head.pop() {
        Some(TokenTree::Group(body)) if body.delimiter() == Delimiter::Brace => {
            let (body, reports) = hooks::check_trait(&name, &body, &krate)?;
            (Some(body.into()), reports)
        }
        half_typed => (half_typed, TokenStream::new()),
    };
    let supertraits = supertraits(&glue!(#(#head)* {}));
    let private = glue!(#krate::__private);
    let supertraits = (!supertraits.is_empty()).then(|| {
        glue! {
            fn kind_supertraits(of: &mut #private::Supertraits<'_, Self>) {
                use #private::PlainSupertrait as _;
                #(#private::Probe::<dyn #supertraits>::add_supertrait(of, |it| it, |it| it);)*
            }
        }
    });
    let allow = allow_deprecated(item);
    Ok(glue! {
        #(#head)* #body
        #allow
        impl #parameters #krate::Kind for dyn #name #arguments #bounds { #supertraits }
        #reports
    })
}

/// The supertraits that may be `#[entity]` traits, which are never generic.
fn supertraits(item: &TokenStream) -> Vec<Path> {
    let Ok(item) = syn::parse2::<ItemTrait>(item.clone()) else { return Vec::new() };
    let mut bounds: Vec<_> = item.supertraits.into_iter().collect();
    for predicate in item.generics.where_clause.into_iter().flat_map(|it| it.predicates) {
        if let WherePredicate::Type(predicate) = predicate
            && types::spell(&predicate.bounded_ty) == "Self"
        {
            bounds.extend(predicate.bounds);
        }
    }
    let paths = bounds.into_iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) => Some(bound.path),
        _ => None,
    });
    let paths: Vec<_> = paths.collect();
    // Any of the others may inherit that associated type, and then it makes no `dyn` on its own.
    if paths.iter().any(binds_a_type) {
        return Vec::new();
    }
    let is_candidate = |path: &Path| {
        let last = path.segments.last();
        last.is_some_and(|it| it.arguments.is_none() && !STANDARD.iter().any(|std| it.ident == std))
    };
    paths.into_iter().filter(is_candidate).collect()
}

/// Whether it is like `Iterator<Item = u8>` or `Fn() -> u8`.
fn binds_a_type(path: &Path) -> bool {
    match path.segments.last().map(|it| &it.arguments) {
        Some(PathArguments::AngleBracketed(list)) => {
            list.args.iter().any(|it| matches!(it, GenericArgument::AssocType(_)))
        }
        Some(PathArguments::Parenthesized(_)) => true,
        _ => false,
    }
}

/// The rest of the trait is the compiler's business, and may be half typed.
fn header(input: ParseStream) -> syn::Result<(Ident, Generics)> {
    input.call(Attribute::parse_outer)?;
    input.parse::<Visibility>()?;
    input.parse::<Option<Token![unsafe]>>()?;
    input.parse::<Token![trait]>()?;
    let header = (input.parse()?, input.parse()?);
    input.parse::<TokenStream>()?;
    Ok(header)
}
