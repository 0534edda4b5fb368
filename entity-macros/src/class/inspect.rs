//! The items of the `Entity` impl that list a struct's fields and show each one.

use proc_macro2::TokenStream;
use syn::Index;

use super::model::{Class, Field};
use crate::syntax::{member_name, types};

/// The fields are read inside a `Debug` impl that is marked as derived, since the compiler counts
/// no such read as a use. So it still warns of a field that the game never reads.
pub(super) fn items(class: &Class, private: &TokenStream) -> TokenStream {
    if class.fields.is_empty() {
        return TokenStream::new();
    }
    let (mut declared, mut arms) = (TokenStream::new(), TokenStream::new());
    for (index, field) in class.fields.iter().enumerate() {
        let (member, index) = (&field.member, Index::from(index));
        let (name, ty, role) = (member_name(member), type_name(field), role(field));
        declared.extend(glue!((#name, #ty, #private::Role::#role),));
        if field.part.is_none() && !class.is_packed {
            arms.extend(glue!(#index => #private::Shown(&self.0.#member).__as_debug(),));
        }
    }
    let ident = class.ident;
    glue! {
        const __FIELDS: &'static [#private::DeclaredField] = &[#declared];
        fn __show_field(
            entity: &Self,
            index: ::core::primitive::usize,
            f: &mut ::core::fmt::Formatter<'_>,
        ) -> ::core::fmt::Result {
            struct __FieldAt<'a>(&'a #ident, ::core::primitive::usize);
            #[automatically_derived]
            impl ::core::fmt::Debug for __FieldAt<'_> {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    use #private::NoDebug as _;
                    let field: &dyn ::core::fmt::Debug = match self.1 {
                        #arms
                        _ => &#private::Opaque,
                    };
                    ::core::fmt::Debug::fmt(field, f)
                }
            }
            ::core::fmt::Debug::fmt(&__FieldAt(entity, index), f)
        }
    }
}

fn role(field: &Field) -> TokenStream {
    if field.part.is_some() {
        glue!(Part)
    } else if field.sync.is_some() {
        glue!(Synced)
    } else if field.rollback.is_some() {
        glue!(Rollback)
    } else {
        glue!(Plain)
    }
}

fn type_name(field: &Field) -> String {
    types::spell(field.ty).replace('+', " + ").replace("->", " -> ")
}
