//! Checks that only the compiler can make, arranged so that one mistake gives one error.
//!
//! Generated code uses a field's type in many places, and each would report a missing trait. So it
//! names the type by an alias, `Checked<T, { check::<T>() }>`, which is `T` if the check compiles.
//! If not, the check gives the error, and the compiler stays quiet wherever the alias is used.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident};
use syn::spanned::Spanned;
use syn::{Generics, Type, parse_quote};

use crate::syntax::types;

/// The aliases and assertions of one expansion. As tokens, items for its `const _` block.
pub(crate) struct Checks {
    /// The path of `entity_core::__private`.
    pub(crate) private: TokenStream,
    /// What `Self` stands for, since an alias cannot say `Self`.
    self_ty: TokenStream,
    /// The generic parameters, which an alias cannot name either.
    parameters: Vec<String>,
    /// The `#[cfg]`s of whatever is added next.
    conditions: TokenStream,
    /// The name and definition of each alias.
    aliases: Vec<(TokenStream, String)>,
    items: TokenStream,
}

impl Checks {
    pub(crate) fn new(krate: &TokenStream, self_ty: impl ToTokens) -> Self {
        Self {
            private: glue!(#krate::__private),
            self_ty: self_ty.into_token_stream(),
            parameters: Vec::new(),
            conditions: TokenStream::new(),
            aliases: Vec::new(),
            items: TokenStream::new(),
        }
    }

    /// Leaves the types that mention these parameters to the bounds of the `impl`.
    pub(crate) fn generic_over(mut self, parameters: impl Iterator<Item = String>) -> Self {
        self.parameters.extend(parameters);
        if !self.parameters.is_empty() {
            self.parameters.push("Self".to_owned());
        }
        self
    }

    pub(crate) fn set_conditions(&mut self, conditions: TokenStream) {
        self.conditions = conditions;
    }

    pub(crate) fn is_generic(&self, ty: impl ToTokens) -> bool {
        types::mentions(ty, &self.parameters)
    }

    /// A name for `ty` that holds only if `__private::check::<ty, other>()` compiles.
    pub(crate) fn alias(
        &mut self,
        ty: &Type,
        check: &str,
        other: Option<&TokenStream>,
    ) -> TokenStream {
        if self.is_generic(ty) || self.is_generic(other) {
            return ty.to_token_stream();
        }
        let ty = self.outside(ty);
        self.guard(&ty, &self.call(check, &ty, other))
    }

    /// A name for `ty` that holds only if the constant `bool` in `check` can be evaluated.
    pub(crate) fn guard(&mut self, ty: &TokenStream, check: &TokenStream) -> TokenStream {
        let (private, conditions) = (&self.private, &self.conditions);
        let definition = glue!(#private::Checked<#ty, { #check }>);
        let text = format!("{conditions} {definition}");
        if let Some((name, _)) = self.aliases.iter().find(|(_, known)| *known == text) {
            return name.clone();
        }
        let name = format_ident!("__Checked{}", self.aliases.len()).into_token_stream();
        self.items.extend(glue!(#conditions type #name = #definition;));
        self.aliases.push((name.clone(), text));
        name
    }

    /// A constant expression that compiles if `ty` passes `check`.
    pub(crate) fn call(
        &self,
        check: &str,
        ty: &TokenStream,
        other: Option<&TokenStream>,
    ) -> TokenStream {
        let (private, check, other) = (&self.private, format_ident!("{check}"), other.into_iter());
        glue!(#private::#check::<#ty #(, #other)*>())
    }

    /// `tokens` as they must be written outside the user's item.
    pub(crate) fn outside(&self, tokens: impl ToTokens) -> TokenStream {
        types::detach(tokens.into_token_stream(), &self.self_ty)
    }

    /// Adds a constant, which the compiler evaluates.
    pub(crate) fn constant(&mut self, body: &TokenStream) {
        let (conditions, body) = (&self.conditions, self.outside(body));
        self.items.extend(glue!(#conditions const _: () = #body;));
    }
}

impl ToTokens for Checks {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.items.to_tokens(tokens);
    }
}

/// `generics` with the bounds of an entity taken for granted, for the impls of a refused type.
pub(crate) fn assume_storable(generics: &Generics) -> Generics {
    let mut generics = generics.clone();
    // The binder keeps the compiler from checking the bound at once on a type with no parameters.
    let bound = parse_quote!(for<'__any> Self: ::core::marker::Send + 'static);
    generics.make_where_clause().predicates.push(bound);
    generics
}

/// An `assert!` for a constant. If it fails, the error underlines all of `at`.
pub(crate) fn assertion(condition: &TokenStream, at: impl ToTokens, message: &str) -> TokenStream {
    let (first, last) = types::ends(at);
    let message = message.replace('{', "{{").replace('}', "}}");
    let (name, arguments) = (
        quote::quote_spanned!(first=> ::core::assert!),
        quote::quote_spanned!(last=> (#condition, #message)),
    );
    glue!(#name #arguments)
}

/// An item that warns at `name`. Stable Rust lets a macro warn only by using something deprecated.
pub(crate) fn warning(name: &Ident, message: &str) -> TokenStream {
    let mut declared = name.clone();
    declared.set_span(proc_macro2::Span::call_site());
    glue! {
        const _: () = {
            #[deprecated(note = #message)]
            const fn #declared() {}
            #name();
        };
    }
}

/// Lets generated code use what `item` deprecates. Nothing if no attribute in it speaks of that,
/// since a crate that forbids the lint cannot allow it.
pub(crate) fn allow_deprecated(item: impl ToTokens) -> Option<TokenStream> {
    let is_about_it = |pair: &[TokenTree]| match pair {
        [TokenTree::Punct(hash), TokenTree::Group(attribute)] => {
            hash.as_char() == '#'
                && attribute.delimiter() == Delimiter::Bracket
                && types::mentions(attribute.stream(), &["deprecated"])
                && !types::mentions(attribute.stream(), &["forbid"])
        }
        _ => false,
    };
    types::flatten(item).windows(2).any(is_about_it).then(|| glue!(#[allow(deprecated)]))
}

/// Shows `tokens` at the place of `at`, and leaves what they resolve to alone.
pub(crate) fn respan(tokens: &TokenStream, at: impl Spanned) -> TokenStream {
    let moved = tokens.clone().into_iter().map(|mut token| {
        token.set_span(token.span().located_at(at.span()));
        token
    });
    moved.collect()
}
