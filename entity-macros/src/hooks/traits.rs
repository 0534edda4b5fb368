//! The methods of an `#[entity]` trait, where hooks and their attributes do not belong.

use proc_macro2::{Group, TokenStream};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Error, FnArg, Ident, Signature};

use super::items::{Items, Method};
use super::names;
use crate::checks::warning;
use crate::syntax::{name_of, types};

/// The body of the trait `name` without what is at fault in it, and the items that report that.
pub(crate) fn check_trait(
    name: &Ident,
    body: &Group,
    krate: &TokenStream,
) -> syn::Result<(Group, TokenStream)> {
    let header = |method: &Method, _: Option<&_>| {
        let (vis, sig) = (&method.vis, refuse_ctx_of_self(name, &method.sig, krate));
        quote!(#vis #sig)
    };
    let items = (|input: ParseStream| Items::read(input, &header)).parse2(body.stream())?;

    let mut reports = TokenStream::new();
    for marker in items.methods.iter().flat_map(|it| &it.markers).chain(&items.strays) {
        let message = format!(
            "`#[{}]` does not go in a trait; put it on a method in the `#[entity] impl` of each \
             class, or of an `#[entity(part)]` that they share",
            types::spell(marker.meta.path())
        );
        let error = Error::new_spanned(&marker.meta, message).into_compile_error();
        let conditions = &marker.conditions;
        reports.extend(quote!(#(#[cfg(#conditions)])* #error));
    }
    for method in items.methods.iter().filter(|it| it.has_body && it.markers.is_empty()) {
        if names::timing(&name_of(&method.sig.ident)).is_some() {
            let message = "the world never calls a trait's method as a hook; move it to the \
                           `#[entity] impl` of an `#[entity(part)]` that the classes share, or \
                           rename it";
            let (conditions, warning) = (&method.conditions, warning(&method.sig.ident, message));
            reports.extend(quote!(#(#[cfg(#conditions)])* #warning));
        }
    }
    let mut checked = Group::new(body.delimiter(), items.tokens);
    checked.set_span(body.span());
    Ok((checked, reports))
}

/// `Ctx<Self>` would keep the trait from being a `dyn`, which the compiler reports at every use.
/// An error in place of the type is reported once, and fits whatever the classes have written.
fn refuse_ctx_of_self(name: &Ident, sig: &Signature, krate: &TokenStream) -> Signature {
    let mut sig = sig.clone();
    if types::mentions(&sig.generics.where_clause, &["Sized"]) {
        return sig;
    }
    for input in &mut sig.inputs {
        let FnArg::Typed(input) = input else { continue };
        let Some(&ctx) = types::directly_in(&input.ty).first() else { continue };
        let is_of_self =
            types::directly_in(ctx).first().is_some_and(|it| types::spell(it) == "Self");
        if types::is_named(ctx, &["Ctx"]) && is_of_self {
            let message = format!(
                "a trait's method is called without knowing the class; write `Ctx<dyn {name}>`, \
                 here and in each `impl`"
            );
            *input.ty = types::error_type(&Error::new_spanned(ctx, message), krate);
        }
    }
    sig
}
