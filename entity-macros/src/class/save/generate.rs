//! The impls through which `entity-save` reaches a struct's saved fields.

use proc_macro2::TokenStream;
use syn::Type;

use super::super::model::Class;
use super::model::{SavedField, SavedStruct};
use crate::checks::{Checks, assertion};
use crate::syntax::{member_name, types};

pub(super) fn saved(class: &Class, saved: &SavedStruct) -> TokenStream {
    let (ident, krate) = (class.ident, class.options.crate_path());
    let mut checks = Checks::new(&krate, ident);
    let saving = glue!(#krate::__private::saving);
    let (mut names, mut writes, mut reads) = (Vec::new(), Vec::new(), Vec::new());
    let (mut parts, mut parts_mut) = (Vec::new(), Vec::new());
    let (mut numbers, mut numbers_mut) = (Vec::new(), Vec::new());
    for (index, saved) in saved.fields.iter().enumerate() {
        let (member, ty, was) = (&saved.field.member, saved.field.ty, &saved.was);
        let kind = if saved.field.part.is_some() {
            let probe = glue!(#saving::PartProbe::<#ty>);
            check_part(saved, &probe, &mut checks);
            parts.push(glue!(#index => #probe::get(&self.#member),));
            parts_mut.push(glue!(#index => #probe::get_mut(&mut self.#member),));
            glue!(#probe::KIND)
        } else {
            let codec = codec(ty, saved.stand_in.as_ref(), &mut checks);
            writes.push(glue!(#index => #saving::write::<#codec, _>(&self.#member, to),));
            reads.push(glue!(#index => #saving::read::<#codec, _>(&mut self.#member, from),));
            if saved.stand_in.is_none() {
                numbers.push(glue!(#index => #saving::Number::of(&self.#member),));
                numbers_mut.push(glue!(#index => #saving::NumberMut::of(&mut self.#member),));
            }
            glue!(#saving::FieldKind::Value)
        };
        let name = member_name(member);
        names.push(glue!(#saving::SavedField { name: #name, was: &[#(#was),*], kind: #kind }));
    }
    let SavedStruct { name, was, removed, .. } = saved;
    let (option, fields) = (glue!(::core::option::Option), glue!(dyn #saving::SavedFields));
    glue! {
        const _: () = {
            use #saving::Unsaved as _;
            #checks
            impl #saving::Saved for #ident {
                const STRUCT: &'static #saving::SavedStruct = &#saving::SavedStruct {
                    name: #name,
                    was: &[#(#was),*],
                    removed: &[#(#removed),*],
                    fields: &[#(#names),*],
                };
            }
            impl #saving::SavedFields for #ident {
                fn write_saved(
                    &self,
                    index: ::core::primitive::usize,
                    to: &mut dyn ::core::ops::FnMut(&dyn #saving::AnyValue),
                ) {
                    match index { #(#writes)* _ => {} }
                }
                fn read_saved(
                    &mut self,
                    index: ::core::primitive::usize,
                    from: &mut dyn #saving::AnyDeserializer<'_>,
                ) -> #saving::AnyResult<()> {
                    match index { #(#reads)* _ => ::core::result::Result::Ok(()) }
                }
                fn saved_number(
                    &self,
                    index: ::core::primitive::usize,
                ) -> #option<#saving::Number> {
                    match index { #(#numbers)* _ => #option::None }
                }
                fn saved_number_mut(
                    &mut self,
                    index: ::core::primitive::usize,
                ) -> #option<#saving::NumberMut<'_>> {
                    match index { #(#numbers_mut)* _ => #option::None }
                }
                fn saved_part(&self, index: ::core::primitive::usize) -> #option<&#fields> {
                    match index { #(#parts)* _ => #option::None }
                }
                fn saved_part_mut(
                    &mut self,
                    index: ::core::primitive::usize,
                ) -> #option<&mut #fields> {
                    match index { #(#parts_mut)* _ => #option::None }
                }
            }
        };
    }
}

/// The type that hands a `ty` to serde, by names that hold only if serde can take it.
fn codec(ty: &Type, stand_in: Option<&Type>, checks: &mut Checks) -> TokenStream {
    let private = checks.private.clone();
    let mut checked = |ty: &Type, check: TokenStream| {
        let (ty, check) = (checks.outside(ty), checks.outside(check));
        checks.guard(&ty, &check)
    };
    match (stand_in, types::bare(ty)) {
        (Some(stand_in), _) => {
            let stand_in = checked(stand_in, glue!(#private::saving::saves::<#stand_in>()));
            let ty = checked(ty, glue!(#private::saving::saves_as::<#ty, #stand_in>()));
            glue!(#private::saving::As<#ty, #stand_in>)
        }
        (None, Type::Array(array)) => {
            let item = codec(&array.elem, None, checks);
            glue!(#private::saving::ArrayOf<#item>)
        }
        (None, _) => {
            let ty = checked(ty, glue!(#private::saving::saves::<#ty>()));
            glue!(#private::saving::Plain<#ty>)
        }
    }
}

/// Refuses a part that is not marked `save`, where that is more likely an oversight than a choice.
fn check_part(saved: &SavedField, probe: &TokenStream, checks: &mut Checks) {
    let (private, ty, is_marked) = (&checks.private, saved.field.ty, saved.is_marked);
    let message = format!(
        "`{0}` is not marked `save`, so its fields would be lost; write `#[entity(part, save)]` \
         on `{0}`, or `#[save(skip)]` on this field",
        types::spell(ty)
    );
    let is_fine = glue! {
        !::core::matches!(#probe::KIND, #private::saving::FieldKind::UnsavedPart)
            || !(#is_marked || #private::Probe::<#ty>::PART_HAS_STATE)
    };
    let is_fine = assertion(&is_fine, ty, &message);
    checks.constant(&glue!({ use #private::Fallback as _; #is_fine }));
}
