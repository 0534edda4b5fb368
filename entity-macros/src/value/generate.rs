//! The `SyncValue` impl of a struct or an enum.

use proc_macro2::{Literal, Span, TokenStream};
use quote::format_ident;
use syn::Ident;

use super::bounds::bounds;
use super::model::{Body, Field, Role, Value};
use crate::checks::Checks;
use crate::synced::Synced;
use crate::syntax::{member_name, name_of};

/// The code for the four items of `SyncValue`, for a whole type or for one variant.
#[derive(Default)]
struct Bodies {
    shape: TokenStream,
    describe: TokenStream,
    write: TokenStream,
    read: TokenStream,
}

pub(super) fn value(value: &Value) -> TokenStream {
    let Value { ident, generics, krate, body } = value;
    let (parameters, arguments, _) = generics.split_for_impl();
    let types = generics.type_params().map(|it| it.ident.to_string());
    let constants = generics.const_params().map(|it| it.ident.to_string());
    let mut checks = Checks::new(krate, ident).generic_over(types.chain(constants));
    let private = checks.private.clone();

    let own = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let bounds = bounds(value);
    let bounds = Some(glue!(#(#own,)* #bounds)).filter(|it| !it.is_empty()).into_iter();
    let target = glue!(#ident #arguments #(where #bounds)*);

    let mut variants_impl = None;
    let Bodies { shape, describe, write, read } = match body {
        Body::Struct(fields) => {
            let (pattern, bodies) = record(&glue!(Self), fields, krate, &mut checks);
            let write = &bodies.write;
            Bodies { write: glue!(let #pattern = value; #write), ..bodies }
        }
        Body::Enum(variants) => {
            let (shapes, bodies) = choice(variants, krate, &mut checks);
            variants_impl = Some(glue! {
                impl #parameters #private::Variants for #target {
                    const SHAPES: &'static [#private::Shape] = &[#(#shapes),*];
                }
            });
            bodies
        }
        Body::Converted(whole) => converted(whole, krate, &mut checks),
        // One float, so that `quantize` and `interpolate` on it raise no further errors.
        Body::Refused => Bodies {
            shape: glue!(<f32 as #krate::SyncValue>::SYNC_SHAPE),
            read: glue!(::core::option::Option::None),
            ..Bodies::default()
        },
    };
    glue! {
        const _: () = {
            #checks
            #variants_impl
            #[automatically_derived]
            impl #parameters #krate::SyncValue for #target {
                const SYNC_SHAPE: #private::Shape = #shape;
                fn sync_describe(describer: &mut #private::Describer) {
                    #describe
                }
                #[inline]
                fn sync_write(value: &Self, writer: &mut #private::Writer<'_>) {
                    #write
                }
                #[inline]
                fn sync_read(reader: &mut #private::Reader<'_>) -> ::core::option::Option<Self> {
                    #read
                }
            }
        };
    }
}

/// A struct or a variant, and the pattern that binds the fields which its `write` uses.
fn record(
    path: &TokenStream,
    fields: &[Field],
    krate: &TokenStream,
    checks: &mut Checks,
) -> (TokenStream, Bodies) {
    let mut bodies = Bodies { shape: glue!(#krate::__private::Shape::EMPTY), ..Bodies::default() };
    let mut pattern = TokenStream::new();
    for (at, Field { member, role }) in fields.iter().enumerate() {
        let value = match role {
            Role::Synced(value) => value,
            Role::Skipped(ty) => {
                pattern.extend(glue!(#member: _,));
                bodies.read.extend(glue!(#member: #krate::__private::skipped::<#ty>(),));
                continue;
            }
        };
        let wire = value.wire(checks);
        let (name, style) = (member_name(member), value.style(&wire, checks));
        let (sent, method) = (&wire.sent, wire.method("value"));
        let binding = format_ident!("field_{at}", span = Span::mixed_site());
        pattern.extend(glue!(#member: #binding,));
        bodies.shape.extend(glue!(.then(<#sent as #krate::SyncValue>::SYNC_SHAPE)));
        bodies.describe.extend(glue!(describer.field::<#sent>(#name, #style);));
        bodies.write.extend(glue!(writer.#method(#binding);));
        bodies.read.extend(glue!(#member: reader.#method()?,));
    }
    let read = &bodies.read;
    let read = glue!(::core::option::Option::Some(#path { #read }));
    (glue!(#path { #pattern }), Bodies { read, ..bodies })
}

/// An enum, and the shape of each of its variants.
fn choice(
    variants: &[(&Ident, Vec<Field>)],
    krate: &TokenStream,
    checks: &mut Checks,
) -> (Vec<TokenStream>, Bodies) {
    let private = checks.private.clone();
    let (mut shapes, mut arms) = (Vec::new(), Bodies::default());
    for (tag, (ident, fields)) in variants.iter().enumerate() {
        let (tag, name) = (Literal::usize_unsuffixed(tag), name_of(ident));
        let (pattern, Bodies { shape, describe, write, read }) =
            record(&glue!(Self::#ident), fields, krate, checks);
        shapes.push(shape);
        arms.describe.extend(glue!(describer.variant(#name, |describer| { #describe });));
        arms.write.extend(glue! {
            #pattern => #private::write_variant::<Self, #tag>(writer, |writer| { #write }),
        });
        arms.read
            .extend(glue!(#tag => #private::read_variant::<Self, #tag>(reader, |reader| #read),));
    }
    let Bodies { describe, write, read, .. } = arms;
    let matched = if variants.is_empty() { glue!(*value) } else { glue!(value) };
    let bodies = Bodies {
        shape: glue!(#private::enum_shape::<Self>()),
        describe: glue!(describer.tag(); #describe),
        write: glue!(match #matched { #write }),
        read: glue!(match reader.word()? { #read _ => ::core::option::Option::None }),
    };
    (shapes, bodies)
}

fn converted(whole: &Synced, krate: &TokenStream, checks: &mut Checks) -> Bodies {
    let wire = whole.wire(checks);
    let (sent, method) = (&wire.sent, wire.method("value"));
    Bodies {
        shape: glue!(<#sent as #krate::SyncValue>::SYNC_SHAPE),
        describe: glue!(<#sent as #krate::SyncValue>::sync_describe(describer);),
        write: glue!(writer.#method(value);),
        read: glue!(reader.#method()),
    }
}
