//! `#[init(..)]`: how a field gets its first value.

use proc_macro2::{Spacing, TokenTree};
use syn::parse::ParseStream;
use syn::{Attribute, Error, Expr, Ident, Meta, Token, Type};

use crate::syntax::{name_of, types};

syn::custom_keyword!(with);

pub(super) enum Init {
    Default,
    Value(Expr),
    /// A function of the entity's identity.
    With(Expr),
    /// The attribute is at fault, and that has been reported.
    Broken,
}

impl Init {
    pub(super) fn parse(attribute: &Attribute) -> syn::Result<Self> {
        let usage = "write `#[init(value)]`, or `#[init(with = f)]` for a function of the entity's \
                     `Identity`; without `#[init]` a field starts as `Default::default()`";
        let list = match &attribute.meta {
            Meta::List(list) if !list.tokens.is_empty() => list,
            meta => return Err(Error::new_spanned(meta, usage)),
        };
        let init = list.parse_args_with(|input: ParseStream| {
            let is_with = input.peek(with) && input.peek2(Token![=]) && !input.peek2(Token![==]);
            if is_with {
                input.parse::<with>()?;
                input.parse::<Token![=]>()?;
            }
            let expr = input.parse()?;
            input.parse::<Option<Token![,]>>()?;
            if !input.is_empty() {
                return Err(input.error("`#[init]` takes one value; remove the rest"));
            }
            Ok(if is_with { Self::With(expr) } else { Self::Value(expr) })
        })?;
        match init {
            Self::Value(Expr::Assign(assign)) => Err(Error::new_spanned(assign.left, usage)),
            init => Ok(init),
        }
    }

    /// Refuses a value that reaches for `self`, another field or the world. The compiler would
    /// say only that the name is not in scope, and not where such code belongs.
    pub(super) fn check_reach(&self, ty: &Type, fields: &[String]) -> syn::Result<()> {
        let (Self::Value(expr) | Self::With(expr)) = self else { return Ok(()) };
        let tokens = types::flatten(expr);
        // With these, a plain name may be the expression's own variable, or a function as a value.
        let names_are_uncertain = tokens.iter().any(|token| is_punct(token, '|'))
            || types::mentions(expr, &["let", "for", "match", "fn"])
            || types::mentions(ty, &["fn", "Fn", "FnMut", "FnOnce"])
            || matches!(self, Self::With(_));

        for ident in variables(&tokens) {
            let name = name_of(ident);
            let message = if name == "self" && !types::mentions(expr, &["fn"]) {
                "`#[init]` cannot read `self`: the entity does not exist yet. Give this field a \
                 constant here, and compute it in `on_constructed`"
                    .to_owned()
            } else if names_are_uncertain {
                continue;
            } else if name == "ctx" || name == "world" {
                format!(
                    "`#[init]` has no `{name}`: a constructor cannot see the world. Look things up \
                     and create views in `on_constructed`, and let this field start empty (an \
                     `Option`, say)"
                )
            } else if fields.contains(&name) {
                format!(
                    "`#[init]` cannot read the field `{name}`: the spawner or the server has not \
                     set it yet. Compute this field in `on_constructed`"
                )
            } else {
                continue;
            };
            return Err(Error::new_spanned(ident, message));
        }
        Ok(())
    }
}

/// The identifiers that stand as variables: not members, labels, calls or parts of a path.
fn variables(tokens: &[TokenTree]) -> impl Iterator<Item = &Ident> {
    tokens.iter().enumerate().filter_map(|(at, token)| {
        let TokenTree::Ident(ident) = token else { return None };
        let follows_accessor = match &tokens[..at] {
            // The `..` of a range and the `::` of a path, against `a.b` and `a: b`.
            [.., TokenTree::Punct(first), second] if first.spacing() == Spacing::Joint => {
                first.as_char() == ':' && is_punct(second, ':')
                    || first.as_char() != '.' && is_punct(second, '.')
            }
            [.., previous] => is_punct(previous, '.'),
            [] => false,
        };
        let is_item_or_label = tokens.get(at + 1).is_some_and(|next| {
            matches!(next, TokenTree::Group(_)) || is_punct(next, ':') || is_punct(next, '!')
        });
        (!follows_accessor && !is_item_or_label).then_some(ident)
    })
}

fn is_punct(token: &TokenTree, symbol: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == symbol)
}
