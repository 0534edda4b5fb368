//! Finds the methods of an `impl` without parsing their bodies or anything between them.
//!
//! An editor expands the macro on every keystroke. A body that is half typed is passed through
//! untouched, so the compiler reports it once and the rest of the class stays whole.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Generics, Ident, Meta, Signature, Token, Type, Visibility, token};

use super::names::{self, Timing};
use super::signature;
use crate::syntax::{name_of, types};

/// The attributes that `#[entity]` takes off the items of an `impl`.
const OURS: [&str; 6] = ["phase", "on_change", "on_timer", "on_event", "on_ride", "rpc"];

/// An `impl` block.
pub(super) struct Block {
    /// The user's block, without the attributes that only this macro understands.
    pub(super) stripped: TokenStream,
    pub(super) generics: Generics,
    /// The trait of an `impl Trait for Type`.
    pub(super) implemented: Option<Type>,
    pub(super) self_ty: Type,
    pub(super) methods: Vec<Method>,
    /// The methods whose signatures do not parse, which the compiler reports.
    pub(super) half_typed: Vec<Ident>,
    /// Our attributes on what is not a method.
    pub(super) strays: Vec<Marker>,
}

pub(super) struct Method {
    /// The predicates of its `#[cfg]`s. Whatever is generated for it stands under them too.
    pub(super) conditions: Vec<TokenStream>,
    pub(super) markers: Vec<Marker>,
    pub(super) vis: Visibility,
    pub(super) sig: Signature,
    pub(super) has_body: bool,
    has_inline: bool,
    /// Its `#[deprecated]`, under the `cfg_attr`s that it stands in.
    pub(super) deprecation: TokenStream,
}

/// One of our attributes.
pub(super) struct Marker {
    /// The predicates of the `#[cfg_attr]`s that it stands in.
    pub(super) conditions: Vec<TokenStream>,
    pub(super) meta: Meta,
}

impl Method {
    /// The method up to its body, with the attributes that being a hook calls for.
    fn header(&self, body: Option<&TokenTree>) -> TokenStream {
        let Self { vis, sig, markers, has_inline, .. } = self;
        let timing = names::timing(&name_of(&sig.ident));
        let is_hot = matches!(timing, Some(Timing::Step(_) | Timing::Frame))
            || markers.iter().any(|marker| marker.is("phase"));
        let inline = (is_hot && !has_inline).then(|| glue!(#[inline]));
        // As in a trait's `impl`, the signature is not the user's to change. Each lint is allowed
        // only where it can fire, since a crate that forbids it is warned about the `allow`.
        let is_hook = timing.is_some() || !markers.is_empty();
        let unused_self = (is_hook && !types::mentions(body, &["self"]))
            .then(|| glue!(#[allow(clippy::unused_self)]));
        let takes_values = sig.inputs.len() > 1 && markers.iter().any(|it| !it.is("phase"));
        let by_value = takes_values.then(|| glue!(#[allow(clippy::needless_pass_by_value)]));
        let by_reference = markers.iter().any(|it| it.is("on_event")).then(|| allow_for_event(sig));
        let sig = if is_hook { signature::without_echoes(sig) } else { sig.clone() };
        quote!(#inline #unused_self #by_value #by_reference #vis #sig)
    }
}

/// Allows the lints that would have a handler take something other than `&` of its exact event.
fn allow_for_event(sig: &Signature) -> TokenStream {
    let takes = |names: &[&str]| types::mentions(&sig.inputs, names);
    let owned = takes(&["String", "Vec", "PathBuf", "Cow"]).then(|| glue!(clippy::ptr_arg,));
    let optional = takes(&["Option"]).then(|| glue!(clippy::ref_option,));
    let boxed = takes(&["Box"]).then(|| glue!(clippy::borrowed_box,));
    glue!(#[allow(#owned #optional #boxed clippy::trivially_copy_pass_by_ref)])
}

impl Marker {
    pub(super) fn is(&self, name: &str) -> bool {
        self.meta.path().is_ident(name)
    }
}

impl Parse for Block {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let attrs = input.call(Attribute::parse_outer)?;
        let unsafety: Option<Token![unsafe]> = input.parse()?;
        let impl_token: Token![impl] = input.parse()?;
        let mut generics: Generics = input.parse()?;
        let first: Type = input.parse()?;
        let for_token: Option<Token![for]> = input.parse()?;
        let (implemented, self_ty) = match for_token {
            Some(_) => (Some(first), input.parse()?),
            None => (None, first),
        };
        generics.where_clause = input.parse()?;
        let body;
        let braces = syn::braced!(body in input);

        let items = Items::read(&body, &Method::header)?;
        let bounds = &generics.where_clause;
        let mut stripped = quote! {
            #(#attrs)* #unsafety #impl_token #generics #implemented #for_token #self_ty #bounds
        };
        braces.surround(&mut stripped, |body| body.extend(items.tokens));
        let Items { methods, half_typed, strays, .. } = items;
        Ok(Self { stripped, generics, implemented, self_ty, methods, half_typed, strays })
    }
}

/// What is between the braces of an `impl` or a trait.
#[derive(Default)]
pub(super) struct Items {
    /// All of it but our attributes.
    pub(super) tokens: TokenStream,
    pub(super) methods: Vec<Method>,
    half_typed: Vec<Ident>,
    pub(super) strays: Vec<Marker>,
}

/// Writes a method up to its body, which it is shown.
type Header<'a> = &'a dyn Fn(&Method, Option<&TokenTree>) -> TokenStream;

impl Items {
    pub(super) fn read(input: ParseStream, header: Header<'_>) -> syn::Result<Self> {
        let mut items = Self::default();
        while !input.is_empty() {
            let mut sorted = Sorted::default();
            for mut attribute in attempt(input, Attribute::parse_outer).unwrap_or_default() {
                if let Some(meta) = sorted.sift(attribute.meta.clone(), &[]) {
                    attribute.meta = meta;
                    attribute.to_tokens(&mut items.tokens);
                }
            }
            let Sorted { conditions, markers, has_inline, deprecation } = sorted;
            if let Some((vis, sig)) = attempt(input, method_header) {
                let has_body = input.peek(token::Brace);
                let method =
                    Method { conditions, markers, vis, sig, has_body, has_inline, deprecation };
                let body: Option<TokenTree> = input.fork().parse()?;
                items.tokens.extend(header(&method, body.as_ref()));
                items.methods.push(method);
            } else if let Ok(name) = method_name(&input.fork()) {
                items.half_typed.push(name);
            } else {
                items.strays.extend(markers);
            }
            // A method's body, or one more token of something that is not a method.
            items.tokens.extend(input.parse::<Option<TokenTree>>()?);
        }
        Ok(items)
    }
}

/// Runs `parser`, consuming input only if it succeeds.
fn attempt<T>(input: ParseStream, parser: fn(ParseStream) -> syn::Result<T>) -> Option<T> {
    let fork = input.fork();
    let parsed = parser(&fork).ok()?;
    input.advance_to(&fork);
    Some(parsed)
}

fn method_header(input: ParseStream) -> syn::Result<(Visibility, Signature)> {
    let header = (input.parse()?, input.parse()?);
    if input.peek(token::Brace) || input.peek(Token![;]) {
        Ok(header)
    } else {
        Err(Error::new(input.span(), "expected a body"))
    }
}

fn method_name(input: ParseStream) -> syn::Result<Ident> {
    input.parse::<Visibility>()?;
    input.parse::<Token![fn]>()?;
    input.parse()
}

/// What the attributes of one item mean to us.
#[derive(Default)]
struct Sorted {
    conditions: Vec<TokenStream>,
    markers: Vec<Marker>,
    has_inline: bool,
    deprecation: TokenStream,
}

impl Sorted {
    /// Notes what an attribute says and returns what is left of it for the compiler. `under` holds
    /// the predicates of the `cfg_attr`s around it, which nobody has evaluated yet.
    fn sift(&mut self, meta: Meta, under: &[TokenStream]) -> Option<Meta> {
        if OURS.iter().any(|name| meta.path().is_ident(name)) {
            self.markers.push(Marker { conditions: under.to_vec(), meta });
            return None;
        }
        self.has_inline |= meta.path().is_ident("inline");
        if meta.path().is_ident("deprecated") {
            self.deprecation.extend(quote!(#[cfg_attr(all(#(#under),*), #meta)]));
        }
        let Meta::List(mut list) = meta else { return Some(meta) };
        if list.path.is_ident("cfg") {
            let predicate = &list.tokens;
            self.conditions.push(match under {
                [] => predicate.clone(),
                _ => quote!(any(not(all(#(#under),*)), #predicate)),
            });
        } else if list.path.is_ident("cfg_attr")
            && let Ok((predicate, metas)) = list.parse_args_with(cfg_attr_arguments)
        {
            let under = [under, std::slice::from_ref(&predicate)].concat();
            let kept: Vec<_> =
                metas.into_iter().filter_map(|meta| self.sift(meta, &under)).collect();
            if kept.is_empty() {
                return None;
            }
            list.tokens = quote!(#predicate, #(#kept),*);
        }
        Some(Meta::List(list))
    }
}

fn cfg_attr_arguments(input: ParseStream) -> syn::Result<(TokenStream, Vec<Meta>)> {
    let mut predicate = TokenStream::new();
    while input.parse::<Option<Token![,]>>()?.is_none() {
        predicate.extend([input.parse::<TokenTree>()?]);
    }
    let metas = Punctuated::<Meta, Token![,]>::parse_terminated(input)?;
    Ok((predicate, metas.into_iter().collect()))
}
