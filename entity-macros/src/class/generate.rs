//! The `Entity` impl of a class, and its marker traits.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Generics, Path, Type};

use super::init::Init;
use super::model::{Class, Field, Sync};
use super::send::{self, SendCheck};
use super::{inspect, parts};
use crate::checks::{Checks, assertion, assume_storable, respan};
use crate::syntax::{Opt, member_name, name_of, types};

/// The bodies of the four methods of `Entity`.
#[derive(Default)]
struct Bodies {
    construct: TokenStream,
    define: TokenStream,
    write: TokenStream,
    read: TokenStream,
}

pub(super) fn class(class: &Class) -> TokenStream {
    let (ident, krate) = (class.ident, class.options.crate_path());
    let mut checks = Checks::new(&krate, ident);
    let mut bodies = Bodies { define: define_options(class, &mut checks), ..Bodies::default() };
    for field in &class.fields {
        add_field(field, &mut bodies, &mut checks);
    }
    let Bodies { construct, define, write, read } = bodies;
    let SendCheck { bound, fields: sent } = send::check(class, &mut checks);
    parts::check(class, &mut checks);
    let (part_facts, part_impls) =
        (parts::facts(class, &mut checks), parts::impls(class, &bound, &mut checks));
    let (private, form) = (&checks.private, form(class));
    let inspected = inspect::items(class, private);
    let markers = markers(class, &Generics::default());
    let synced = class.fields.iter().filter(|field| field.sync.is_some());
    let synced = synced.map(|field| member_name(&field.member));
    let synced = glue!(const SYNCED: &'static [&'static str] = &[#(#synced),*]; #sent #part_facts);
    let facts = facts(class, &Generics::default(), &synced);
    let stray_hooks = respan(&glue!(#private::refuse_stray_hooks!(#ident);), ident);

    glue! {
        const _: () = {
            #checks
            impl #krate::Entity for #ident #bound {
                type Form = #private::#form;
                fn construct(identity: #krate::Identity) -> Self {
                    Self { #construct }
                }
                fn define_class(
                    class: &mut #private::Definition<'_, Self, impl #private::Lens<Self>>,
                ) {
                    use #private::Fallback as _;
                    #define
                    #private::Probe::<Self>::define_clone(class);
                    #private::Probe::<Self>::define_hooks(class);
                }
                #[inline]
                fn write_fields(entity: &Self, writer: &mut #private::Writer<'_>) {
                    #write
                }
                #[inline]
                fn read_fields(
                    entity: &mut Self,
                    reader: &mut #private::Reader<'_>,
                ) -> ::core::option::Option<()> {
                    #read
                    ::core::option::Option::Some(())
                }
                #inspected
            }
            #markers
            #facts
            #part_impls
            #stray_hooks
        };
    }
}

/// An `Entity` impl for a type that was refused, so that its uses raise no more errors.
pub(super) fn stand_in(class: &Class, generics: &Generics) -> TokenStream {
    let (ident, krate) = (class.ident, class.options.crate_path());
    let generics = assume_storable(generics);
    let markers = markers(class, &generics);
    let facts = facts(
        class,
        &generics,
        &glue!(
            const REFUSED: bool = true;
        ),
    );
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (private, form) = (glue!(#krate::__private), form(class));
    let part = class
        .is_part()
        .then(|| glue!(impl #parameters #private::Part for #ident #arguments #bounds {}));
    glue! {
        #part
        impl #parameters #krate::Entity for #ident #arguments #bounds {
            type Form = #private::#form;
            fn construct(_: #krate::Identity) -> Self {
                #krate::__private::refused()
            }
            fn define_class(_: &mut #private::Definition<'_, Self, impl #private::Lens<Self>>) {}
            fn write_fields(_: &Self, _: &mut #krate::__private::Writer<'_>) {}
            fn read_fields(
                _: &mut Self,
                _: &mut #krate::__private::Reader<'_>,
            ) -> ::core::option::Option<()> {
                ::core::option::Option::None
            }
        }
        #markers
        #facts
    }
}

fn form(class: &Class) -> TokenStream {
    if class.is_part() { glue!(PartForm) } else { glue!(ClassForm) }
}

/// What the checks of the `#[entity] impl` need to know.
fn facts(class: &Class, generics: &Generics, fields: &TokenStream) -> TokenStream {
    let (ident, krate) = (class.ident, class.options.crate_path());
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let local = class.options.has("local") && !class.is_part();
    glue! {
        impl #parameters #krate::__private::Class for #ident #arguments #bounds {
            const LOCAL: bool = #local;
            #fields
        }
    }
}

fn markers(class: &Class, generics: &Generics) -> TokenStream {
    let (ident, krate) = (class.ident, class.options.crate_path());
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let mut markers = TokenStream::new();
    let mut mark = |name: TokenStream, items: TokenStream| {
        markers
            .extend(glue!(impl #parameters #krate::#name for #ident #arguments #bounds { #items }));
    };
    if class.options.has("singleton") {
        mark(glue!(Singleton), glue!());
    }
    if class.is_predicted() {
        mark(glue!(Predicted), glue!());
    }
    if let Some(input) = class.options.get("input").and_then(Opt::ty) {
        mark(glue!(Controlled), glue!(type Input = #input;));
    }
    for path in traits(class) {
        mark(glue!(Implements<dyn #path>), glue!());
    }
    markers
}

/// The traits of `implements(..)`, each once.
fn traits<'a>(class: &'a Class) -> Vec<&'a Path> {
    let mut traits: Vec<&Path> = Vec::new();
    for path in class.options.get("implements").map_or(&[][..], Opt::paths) {
        if traits.iter().all(|known| types::spell(known) != types::spell(path)) {
            traits.push(path);
        }
    }
    traits
}

fn define_options(class: &Class, checks: &mut Checks) -> TokenStream {
    let (name, private) = (name_of(class.ident), checks.private.clone());
    let mut define = glue!(class.name(#name););
    for option in class.options.among(&["singleton", "local", "update_on_client"]) {
        let flag = &option.name;
        define.extend(glue!(class.#flag();));
    }
    if class.is_predicted() {
        define.extend(glue!(class.predicted();));
    }
    if class.options.has("save") {
        define.extend(glue!(#private::if_serde!({ class.saved(); } else {});));
    }
    if class.options.has("input") {
        define.extend(glue!(#private::define_input(class);));
    }
    for path in traits(class) {
        let object = Type::Verbatim(quote_spanned!(path.span()=> dyn #path));
        let object = checks.alias(&object, "is_kind", None);
        // One span for both casts, so that a missing `impl` is reported once.
        let cast = respan(&glue!(|entity| entity), path);
        define.extend(glue!(class.implements::<#object>(#cast, #cast);));
    }
    define
}

fn add_field(field: &Field, bodies: &mut Bodies, checks: &mut Checks) {
    let Field { member, ty, .. } = field;
    let private = checks.private.clone();
    let mut held = ty.to_token_stream();
    let is_unmarked = field.part.is_none() && !matches!(field.init, Init::Broken);
    let no_part = if is_unmarked { parts::refuse_unmarked(ty, checks) } else { None };
    if let Some(no_part) = &no_part {
        held.clone_from(no_part);
    }

    if field.part.is_some() {
        held = parts::checked_type(field, checks);
        let name = member_name(member);
        bodies.define.extend(glue!(class.part::<#held>(#name);));
        bodies.write.extend(glue!(#private::write_part::<#held>(&entity.#member, writer);));
        bodies.read.extend(glue!(#private::read_part::<#held>(&mut entity.#member, reader)?;));
    } else if let Some(sync @ Sync { value: Some(value), .. }) = &field.sync {
        let wire = value.wire_as(&Type::Verbatim(held), checks);
        let (name, method) = (member_name(member), wire.method("field"));
        let (style, options) = (value.style(&wire, checks), field_options(sync, &private));
        bodies.define.extend(glue!(class.#method(#name, #style, #options);));
        bodies.write.extend(glue!(writer.#method(&entity.#member);));
        bodies.read.extend(glue!(reader.#method(&mut entity.#member)?;));
        held = wire.held;
    } else if field.rollback.is_some() && field.sync.is_none() {
        let saved = checks.alias(&Type::Verbatim(held.clone()), "rolls_back", None);
        let name = member_name(member);
        bodies.define.extend(glue!(class.rollback::<#saved>(#name, |entity| &mut entity.#member);));
    }

    if field.sync.is_none() && field.part.is_none() {
        refuse_borrowed_entity(ty, checks);
        parts::refuse_wrapped(ty, checks);
    }

    let value = match &field.init {
        Init::Default if field.part.is_some() => glue!(#private::construct_part::<#held>(identity)),
        Init::Default => {
            // An alias stands where the type does, so that the error is still shown there.
            let held = if field.sync.is_some() { respan(&held, ty) } else { held };
            glue!(#private::default::<#held>())
        }
        Init::Value(value) => value.to_token_stream(),
        // A closure learns the type of its argument only from a bound that is plainly `FnOnce`.
        Init::With(closure @ Expr::Closure(_)) => {
            let call = respan(&glue!(#private::call), closure);
            glue!(#call(#closure, identity))
        }
        Init::With(function) => {
            let (new, call) = (glue!(#private::Constructor::new), glue!(.call(identity)));
            let (new, call) = (respan(&new, function), respan(&call, function));
            glue!(#new(#function) #call)
        }
        Init::Broken => glue!(#private::refused()),
    };
    bodies.construct.extend(glue!(#member: #value,));
}

/// A `&'static Enemy` is where the compiler's hints lead someone who tries to keep what `ctx.get`
/// gave. Its own errors, about lifetimes, never mention `EntityRef`.
fn refuse_borrowed_entity(ty: &Type, checks: &mut Checks) {
    let Some(reference) = types::find_reference(ty) else { return };
    let Some(&target) = types::directly_in(reference).first() else { return };
    if types::last_segment(target).is_none() || types::is_named(target, &["str"]) {
        return;
    }
    let (private, name) = (&checks.private, types::spell(target));
    let message = format!(
        "a field cannot borrow an entity, since what `ctx.get` gives lasts only until the hook \
         ends; keep an `EntityRef<{name}>`, and call `ctx.get` each time"
    );
    let is_plain = assertion(&glue!(!#private::Probe::<#target>::IS_CLASS), reference, &message);
    checks.constant(&glue!({ use #private::Fallback as _; #is_plain }));
}

fn field_options(sync: &Sync, private: &TokenStream) -> TokenStream {
    let flags = sync.options.among(&["owner_only", "others_only", "rewind"]).map(|it| &it.name);
    let group = sync.group.iter();
    let unpredicted = sync.unpredicted.as_ref().map(|_| glue!(.unpredicted()));
    glue!(#private::FieldOptions::PLAIN #(.#flags())* #(.group(#group))* #unpredicted)
}
