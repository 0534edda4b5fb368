//! `#[init(..)]`: how a field gets its first value.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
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
            Self::With(Expr::Lit(value)) => Err(Error::new_spanned(value, usage)),
            init => Ok(init),
        }
    }

    /// Refuses a value that reaches for `self`, another field or the world. The compiler would
    /// say only that the name is not in scope, and not where such code belongs.
    pub(super) fn check_reach(&self, ty: &Type, fields: &[String]) -> syn::Result<()> {
        let (Self::Value(expr) | Self::With(expr)) = self else { return Ok(()) };
        // With these, a plain name may be the expression's own variable, or a function as a value.
        let names_are_uncertain = types::flatten(expr).iter().any(|token| is_punct(token, '|'))
            || types::mentions(expr, &["let", "for", "match", "fn"])
            || types::mentions(ty, &["fn", "Fn", "FnMut", "FnOnce"])
            || matches!(self, Self::With(_));

        for Variable { ident, is_argument } in variables(expr.to_token_stream(), false) {
            let name = name_of(&ident);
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
            } else if fields.contains(&name) && !is_argument {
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

struct Variable {
    ident: Ident,
    /// It is a whole argument of a call, as a function may be: `repeat_with(name)`.
    is_argument: bool,
}

/// The identifiers that stand as variables: not members, labels, types, calls or parts of a path.
fn variables(tokens: TokenStream, in_parentheses: bool) -> Vec<Variable> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let mut found = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let (before, next) = (&tokens[..at], tokens.get(at + 1));
        match token {
            TokenTree::Group(group) if !is_foreign_macro(before) => {
                found
                    .extend(variables(group.stream(), group.delimiter() == Delimiter::Parenthesis));
            }
            TokenTree::Ident(ident) if !follows_accessor(before) && !heads_something(next) => {
                let is_alone =
                    [before.last(), next].into_iter().flatten().all(|it| is_punct(it, ','));
                found.push(Variable {
                    ident: ident.clone(),
                    is_argument: in_parentheses && is_alone,
                });
            }
            _ => {}
        }
    }
    found
}

/// Whether `before` ends in the name of a macro that may give its input any meaning.
fn is_foreign_macro(before: &[TokenTree]) -> bool {
    matches!(before, [.., TokenTree::Ident(name), bang] if is_punct(bang, '!') && name != "vec")
}

/// Whether an identifier after `before` is a member, a type or the rest of a path.
fn follows_accessor(before: &[TokenTree]) -> bool {
    match before {
        [.., TokenTree::Punct(first), second] if first.spacing() == Spacing::Joint => {
            match first.as_char() {
                ':' => is_punct(second, ':') || is_punct(second, '<'),
                '.' => false,
                _ => is_punct(second, '.'),
            }
        }
        [.., TokenTree::Ident(keyword)] => keyword == "as",
        [.., previous] => is_punct(previous, '.'),
        [] => false,
    }
}

/// Whether an identifier before `next` is a function, a macro, a label or the start of a path.
fn heads_something(next: Option<&TokenTree>) -> bool {
    match next {
        Some(TokenTree::Group(group)) => group.delimiter() != Delimiter::Bracket,
        Some(next) => is_punct(next, ':') || is_punct(next, '!'),
        None => false,
    }
}

fn is_punct(token: &TokenTree, symbol: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == symbol)
}
