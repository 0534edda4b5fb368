//! What a struct's `#[part]` fields add to its expansion, and what being a part does.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::Type;

use super::model::{Class, Field};
use super::send;
use super::validate::MAX_GROUPS;
use crate::checks::{Checks, assertion};
use crate::syntax::{member_name, name_of, types};

/// The type of a `#[part]` field, by a name that holds only if it is a part.
pub(super) fn checked_type(field: &Field, checks: &mut Checks) -> TokenStream {
    checks.alias(field.ty, "is_marked_as_part", None)
}

/// The type of a field without `#[part]`, by a name that holds only if it is no part. `None` if
/// its spelling shows that.
pub(super) fn refuse_unmarked(ty: &Type, checks: &mut Checks) -> Option<TokenStream> {
    if !may_be_a_part(ty) {
        return None;
    }
    let message = format!(
        "`{}` is a part, so its field takes `#[part]`, and neither `#[sync]` nor `#[rollback]`; \
         without it the part's hooks would never run",
        types::spell(ty)
    );
    let (private, outside) = (&checks.private, checks.outside(ty));
    let is_plain = assertion(&glue!(!#private::Probe::<#outside>::IS_PART), ty, &message);
    let alias = checks.guard(&outside, &glue!(use #private::Fallback as _; #is_plain; true));
    // As if the user had written it there, so that an error about it mentions no macro.
    let mut alias: Vec<_> = alias.into_iter().collect();
    alias.iter_mut().for_each(|token| token.set_span(types::ends(ty).0));
    Some(alias.into_iter().collect())
}

/// Refuses a part within an `Option`, a `Box` or a collection, where it would be plain data.
pub(super) fn refuse_wrapped(ty: &Type, checks: &mut Checks) {
    if !send::is_plain_holder(ty) {
        return;
    }
    for inner in types::directly_in(ty) {
        if !may_be_a_part(inner) {
            refuse_wrapped(inner, checks);
            continue;
        }
        let message = format!(
            "`{0}` is a part, and in here its hooks would never run; hold it directly, as \
             `#[part] field: {0}`, or make what is optional or repeated a child entity",
            types::spell(inner)
        );
        let private = &checks.private;
        let is_plain = assertion(&glue!(!#private::Probe::<#inner>::IS_PART), inner, &message);
        checks.constant(&glue!({ use #private::Fallback as _; #is_plain }));
    }
}

/// False if its spelling shows that it is not.
fn may_be_a_part(ty: &Type) -> bool {
    types::last_segment(ty).is_some_and(|it| it.arguments.is_none()) && !send::is_plain(ty)
}

/// The constants of the `Class` impl that sum up the struct and its parts.
pub(super) fn facts(class: &Class, checks: &mut Checks) -> TokenStream {
    let parts: Vec<_> = class.parts().map(|field| checked_type(field, checks)).collect();
    let private = &checks.private;
    let mut facts = TokenStream::new();
    let syncs = || class.fields.iter().filter_map(|field| field.sync.as_ref());
    let groups: Vec<_> = syncs().filter_map(|sync| sync.group.as_ref()).collect();
    if !parts.is_empty() || class.is_part() && !groups.is_empty() {
        facts.extend(glue! {
            const GROUPS: #private::Groups =
                #private::Groups::NONE.with(&[#(#groups),*]) #(.with_those_of::<#parts>())*;
        });
    }
    if class.is_part() || !parts.is_empty() {
        let name = name_of(class.ident);
        facts.extend(glue! {
            const TREE: &'static #private::PartTree = &#private::PartTree {
                key: ::core::concat!(::core::module_path!(), ":", ::core::line!(), ":", #name),
                parts: &[#(<#parts as #private::Class>::TREE),*],
            };
        });
    }
    if class.is_part() {
        let syncs = syncs().next().is_some();
        facts.extend(glue! {
            const REPLICATES: bool = {
                use #private::Fallback as _;
                #private::Probe::<Self>::HAS_RPCS
                    || #syncs #(|| <#parts as #private::Class>::REPLICATES)*
            };
        });
        let is_saved = class.options.has("save");
        if is_saved || !parts.is_empty() {
            facts.extend(glue! {
                const HOLDS_SAVED: bool = #is_saved #(|| <#parts as #private::Class>::HOLDS_SAVED)*;
            });
        }
    }
    facts
}

/// Has the compiler check the rules that depend on what is inside the parts.
pub(super) fn check(class: &Class, checks: &mut Checks) {
    let (ident, name, private) = (class.ident, name_of(class.ident), checks.private.clone());
    let mut earlier = Vec::new();
    for field in class.parts() {
        let part = checked_type(field, checks);
        let tree = glue!(<#part as #private::Class>::TREE);
        if !earlier.is_empty() {
            let message = format!(
                "a class holds a given part once, and `{}` is or holds a part that an earlier \
                 field of `{name}` has already; remove one, and reach it through the other",
                member_name(&field.member)
            );
            let is_new = glue!(#(!#tree.overlaps(#earlier))&&*);
            checks.constant(&assertion(&is_new, field.ty, &message));
        }
        earlier.push(tree);
    }
    if class.options.has("local") {
        for field in class.parts() {
            let part = checked_type(field, checks);
            let message = format!(
                "`{name}` is `local`, so it is never replicated, and its part `{}` has synced \
                 fields or RPCs; remove those, or `local` from `#[entity]`",
                member_name(&field.member)
            );
            let is_quiet = glue!(!<#part as #private::Class>::REPLICATES);
            checks.constant(&assertion(&is_quiet, field.ty, &message));
        }
    } else if !class.is_part() && class.parts().next().is_some() {
        let message = format!(
            "a class can have {MAX_GROUPS} groups, and `{name}` has more with those of its \
             parts; let fields that are shown together share a group"
        );
        let fit = glue!(<#ident as #private::Class>::GROUPS.count() <= #MAX_GROUPS);
        checks.constant(&assertion(&fit, ident, &message));
    }
}

/// The `Part` impl of a part, and the impls that let a reference be upcast to each part it holds.
/// `bound` is the `where` clause of its `Entity` impl, which a struct with parts always has.
pub(super) fn impls(class: &Class, bound: &TokenStream, checks: &mut Checks) -> TokenStream {
    let (ident, krate, private) = (class.ident, class.options.crate_path(), checks.private.clone());
    let parts: Vec<_> = class.parts().map(|field| checked_type(field, checks)).collect();
    let is_part =
        (class.is_part() || class.has_bad_option).then(|| glue!(impl #private::Part for #ident {}));
    if parts.is_empty() {
        return is_part.into_token_stream();
    }
    // The compiler cannot tell impls apart by the checked name of another crate's type.
    let types = class.parts().map(|field| field.ty);
    let members = class.parts().map(|field| &field.member);
    let is_nested = glue!(#(!<#parts as #private::Class>::TREE.parts.is_empty())||*);
    let message = format!(
        "a `{}` is upcast to a part that it does not hold; add a `#[part]` field of that type",
        name_of(ident)
    );
    let is_held = glue!(<Self as #private::Class>::TREE.has(<__Part as #private::Class>::TREE));
    let is_held = assertion(&is_held, ident, &message);
    glue! {
        #is_part
        #(impl #private::Holds<#types> for #ident {
            #[inline(always)]
            fn part(&self) -> &#types {
                &self.#members
            }
            #[inline(always)]
            fn part_mut(&mut self) -> &mut #types {
                &mut self.#members
            }
        })*
        #[diagnostic::do_not_recommend]
        impl<__Part: #private::Part> #krate::Implements<__Part> for #ident
        #bound,
            Self: #private::MayHold<__Part, { #is_nested }>,
        {
            const IS_HELD: () = #is_held;
        }
    }
}
