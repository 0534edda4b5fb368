//! Looks at types and expressions by their spelling, which is all that a macro has.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, GenericArgument, PathArguments, PathSegment, Type};

/// The type without parentheses and without the invisible groups that `macro_rules!` adds.
pub(crate) fn bare(mut ty: &Type) -> &Type {
    loop {
        ty = match ty {
            Type::Group(group) => &group.elem,
            Type::Paren(paren) => &paren.elem,
            _ => return ty,
        };
    }
}

/// The expression without the invisible groups that `macro_rules!` adds.
pub(crate) fn bare_expr(mut expr: &Expr) -> &Expr {
    while let Expr::Group(group) = expr {
        expr = &group.expr;
    }
    expr
}

/// The `Vec<u8>` of `std::vec::Vec<u8>`.
pub(crate) fn last_segment(ty: &Type) -> Option<&PathSegment> {
    match bare(ty) {
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    }
}

/// Whether the type's own name is one of `names`.
pub(crate) fn is_named(ty: &Type, names: &[&str]) -> bool {
    last_segment(ty).is_some_and(|segment| names.iter().any(|name| segment.ident == name))
}

/// The types directly inside a type: the `K` and `V` of `HashMap<K, V>`, the `u8` of `[u8; 4]`.
pub(crate) fn directly_in(ty: &Type) -> Vec<&Type> {
    match bare(ty) {
        Type::Array(array) => vec![&array.elem],
        Type::Slice(slice) => vec![&slice.elem],
        Type::Reference(reference) => vec![&reference.elem],
        Type::Tuple(tuple) => tuple.elems.iter().collect(),
        ty => match last_segment(ty).map(|segment| &segment.arguments) {
            Some(PathArguments::AngleBracketed(generics)) => (generics.args.iter())
                .filter_map(|argument| match argument {
                    GenericArgument::Type(ty) => Some(ty),
                    _ => None,
                })
                .collect(),
            _ => Vec::new(),
        },
    }
}

/// The first reference in a type.
pub(crate) fn find_reference(ty: &Type) -> Option<&Type> {
    match bare(ty) {
        Type::Reference(_) => Some(ty),
        _ => directly_in(ty).into_iter().find_map(find_reference),
    }
}

/// A type that is this error. The compiler reports it once, and lets it pass for any other type.
pub(crate) fn error_type(error: &syn::Error, krate: &TokenStream) -> Type {
    let error = error.to_compile_error();
    Type::Verbatim(glue!(#krate::__private::Refused<{ #error }>))
}

/// Whether the type is an [`error_type`] that has been parsed again.
pub(crate) fn is_error(ty: &Type) -> bool {
    is_named(ty, &["Refused"]) && mentions(ty, &["compile_error"])
}

/// Frees `tokens` from the item they were written in: `Self` becomes `self_ty`, and a lifetime
/// other than `'static` becomes `'_`, unless the tokens declare lifetimes of their own.
pub(crate) fn detach(tokens: TokenStream, self_ty: &TokenStream) -> TokenStream {
    fn rewrite(tokens: TokenStream, self_ty: &TokenStream, elide: bool) -> TokenStream {
        let mut detached = TokenStream::new();
        let mut in_lifetime = false;
        for token in tokens {
            match &token {
                TokenTree::Ident(ident) if ident == "Self" => self_ty.to_tokens(&mut detached),
                TokenTree::Ident(ident) if elide && in_lifetime && ident != "static" => {
                    Ident::new("_", ident.span()).to_tokens(&mut detached);
                }
                TokenTree::Group(group) => {
                    let inside = rewrite(group.stream(), self_ty, elide);
                    let mut copy = Group::new(group.delimiter(), inside);
                    copy.set_span(group.span());
                    copy.to_tokens(&mut detached);
                }
                _ => token.to_tokens(&mut detached),
            }
            in_lifetime = matches!(token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        }
        detached
    }
    let elide = !mentions(&tokens, &["for"]);
    rewrite(tokens, self_ty, elide)
}

/// The spans of the first and the last token. Stable Rust cannot join them into one.
pub(crate) fn ends(tokens: impl ToTokens) -> (Span, Span) {
    let mut spans = tokens.into_token_stream().into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}

/// Every token at any depth, with each group's contents after the group.
pub(crate) fn flatten(tokens: impl ToTokens) -> Vec<TokenTree> {
    let mut flat = Vec::new();
    for token in tokens.into_token_stream() {
        flat.push(token.clone());
        if let TokenTree::Group(group) = token {
            flat.extend(flatten(group.stream()));
        }
    }
    flat
}

/// Whether any of `names` appears in `tokens`.
pub(crate) fn mentions(tokens: impl ToTokens, names: &[impl AsRef<str>]) -> bool {
    let is_listed = |token: &TokenTree| match token {
        TokenTree::Ident(ident) => names.iter().any(|name| ident == name.as_ref()),
        _ => false,
    };
    flatten(tokens).iter().any(is_listed)
}

/// A type as a person writes it. It does not depend on how a compiler version spaces tokens.
pub(crate) fn spell(tokens: impl ToTokens) -> String {
    let mut text = String::new();
    spell_into(tokens.into_token_stream(), &mut text);
    text
}

fn spell_into(tokens: TokenStream, text: &mut String) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Parenthesis => ("(", ")"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Brace => ("{", "}"),
                    Delimiter::None => ("", ""),
                };
                text.push_str(open);
                spell_into(group.stream(), text);
                text.push_str(close);
            }
            TokenTree::Punct(punct) => {
                text.push(punct.as_char());
                if matches!(punct.as_char(), ',' | ';') {
                    text.push(' ');
                }
            }
            word => {
                if text.ends_with(|c: char| c.is_alphanumeric() || c == '_') {
                    text.push(' ');
                }
                text.push_str(&word.to_string());
            }
        }
    }
}
