//! Works out what a hook's parameters ask for.

use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::{Attribute, Error, FnArg, GenericParam, PatType, Receiver, ReceiverKind, ReturnType};
use syn::{GenericArgument, PathArguments, Safety, Signature, Type, TypeReference, parse_quote};

use crate::syntax::{name_of, types};

/// `SyncValue` is implemented for tuples of up to this many values.
const MAX_RPC_ARGUMENTS: usize = 12;

/// What a hook is offered besides its `Ctx`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Payload {
    None,
    StepLength,
    Parent,
    OldParent,
    Child,
    Change,
    Event,
    Vehicle,
    RpcArguments,
}

/// A parameter after the receiver.
pub(super) struct Parameter<'a> {
    pub(super) is_ctx: bool,
    pub(super) syntax: &'a PatType,
}

impl Payload {
    /// The parameter that takes it.
    fn parameter(self) -> Option<&'static str> {
        match self {
            Self::None | Self::RpcArguments => None,
            Self::StepLength => Some("ts: f32"),
            Self::Parent => Some("parent: EntityRef"),
            Self::OldParent => Some("old_parent: Option<EntityRef>"),
            Self::Child => Some("child: EntityRef"),
            Self::Change => Some("change: Change<FieldType>"),
            Self::Event => Some("event: &EventType"),
            Self::Vehicle => Some("vehicle: &VehicleType"),
        }
    }

    /// Whether `ty` is its type in the usual spelling. Any other is left to the compiler, since it
    /// may be an alias.
    pub(super) fn is_spelled(self, ty: &Type) -> bool {
        let spelled = self.parameter().and_then(|parameter| parameter.split_once(": "));
        !matches!(self, Self::Change | Self::Vehicle)
            && spelled.is_some_and(|(_, usual)| types::spell(ty) == usual)
    }
}

impl Parameter<'_> {
    pub(super) fn conditions(&self) -> impl Iterator<Item = &Attribute> {
        self.syntax.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"))
    }
}

/// The parameters of a hook, or the first thing that is wrong with its signature.
pub(super) fn parameters(sig: &Signature, payload: Payload) -> syn::Result<Vec<Parameter<'_>>> {
    let name = name_of(&sig.ident);
    check_qualifiers(sig, &name)?;
    check_receiver(sig, &name)?;
    if payload != Payload::RpcArguments {
        check_output(sig, &name)?;
    }

    let mut parameters: Vec<Parameter> = Vec::new();
    for input in &sig.inputs {
        let FnArg::Typed(syntax) = input else { continue };
        let parameter = Parameter { is_ctx: asks_for_ctx(&syntax.ty, payload)?, syntax };
        let alike = parameters.iter().filter(|earlier| {
            earlier.is_ctx == parameter.is_ctx && earlier.conditions().next().is_none()
        });
        if payload == Payload::Event && types::is_named(&syntax.ty, &["EntityRef"]) {
            let message = "a handler is not given the event's source; remove this parameter, and \
                           ask `ctx.event_source()`";
            return refuse(syntax, message);
        }
        check_parameter(&parameter, alike.count(), payload, &name)?;
        parameters.push(parameter);
    }
    if payload == Payload::Event {
        check_event(sig, &parameters, &name)?;
    }
    Ok(parameters)
}

/// Refuses a `Ctx` in a hook with `parallel`.
pub(super) fn check_parallel(sig: &Signature, parameters: &[Parameter]) -> syn::Result<()> {
    let Some(ctx) = parameters.iter().find(|parameter| parameter.is_ctx) else { return Ok(()) };
    let message = format!(
        "`{}` is `parallel`, so it cannot take a `Ctx`: that reaches the other entities, which \
         other threads are changing. Remove `parallel`, or move what needs the `Ctx` to a second \
         hook; for the step's length, take `ts: f32`",
        name_of(&sig.ident)
    );
    refuse(ctx.syntax, message)
}

/// The `E` of a handler's `event: &E`.
pub(super) fn event_type<'a>(parameters: &[Parameter<'a>]) -> Option<&'a Type> {
    let event = parameters.iter().find(|parameter| !parameter.is_ctx)?;
    match types::bare(&event.syntax.ty) {
        Type::Reference(reference) if reference.mutability.is_none() => Some(&reference.elem),
        _ => None,
    }
}

fn check_event(sig: &Signature, parameters: &[Parameter], name: &str) -> syn::Result<()> {
    let Some(event) = parameters.iter().find(|parameter| !parameter.is_ctx) else {
        let message = format!(
            "`{name}` does not say which event it handles; add a parameter of that type, as in \
             `event: &TriggerBegin`"
        );
        return refuse(&sig.ident, message);
    };
    if let Some(condition) = event.conditions().next() {
        return refuse(condition, "a handler's event cannot have a `#[cfg]`; put it on the method");
    }
    let ty = &*event.syntax.ty;
    let named = match types::bare(ty) {
        Type::Reference(reference) => &reference.elem,
        _ => ty,
    };
    if types::is_named(named, &["str"])
        || matches!(types::bare(named), Type::TraitObject(_) | Type::Slice(_))
    {
        let message = "an event is found by the exact type that was emitted; name that type, such \
                       as a struct of your own";
        return refuse(named, message);
    }
    if event_type(parameters).is_none() {
        let named = types::spell(named);
        return refuse(ty, format!("every handler reads the same event; write `&{named}`"));
    }
    if let Type::Reference(TypeReference { lifetime: Some(lifetime), .. }) = types::bare(ty)
        && lifetime.ident == "static"
    {
        return refuse(lifetime, "an event is lent only while its handler runs; remove `'static`");
    }
    Ok(())
}

/// A hook's signature, mended where the compiler would repeat our error in its own words.
pub(super) fn without_echoes(sig: &Signature) -> Signature {
    let mut sig = sig.clone();
    for input in &mut sig.inputs {
        let FnArg::Typed(input) = input else { continue };
        let target = match &mut *input.ty {
            Type::Reference(reference) => &mut *reference.elem,
            other => other,
        };
        let Type::Path(path) = target else { continue };
        let Some(ctx) = path.path.segments.last_mut().filter(|it| it.ident == "Ctx") else {
            continue;
        };
        // Only an `async fn` must spell the lifetime out.
        if let PathArguments::AngleBracketed(arguments) = &mut ctx.arguments
            && sig.asyncness.is_some()
            && !matches!(arguments.args.first(), Some(GenericArgument::Lifetime(_)))
        {
            arguments.args.insert(0, parse_quote!('_));
        }
    }
    sig
}

/// Whether the type is `&mut Ctx` with no class, which is left to the compiler, since it may be
/// an alias of the user's.
pub(super) fn is_bare_ctx(ty: &Type) -> bool {
    types::directly_in(ty)
        .first()
        .is_some_and(|it| types::is_named(it, &["Ctx"]) && types::directly_in(it).is_empty())
}

fn refuse<T>(tokens: impl ToTokens, message: impl std::fmt::Display) -> syn::Result<T> {
    Err(Error::new_spanned(tokens, message))
}

fn check_qualifiers(sig: &Signature, name: &str) -> syn::Result<()> {
    if let Some(token) = sig.asyncness {
        return refuse(
            token,
            format!(
                "`{name}` cannot be `async`: a hook runs to its end within the step. Remove \
                 `async`, keep the progress in a field, and go on in the next step"
            ),
        );
    }
    if let Safety::Unsafe(token) = sig.safety {
        return refuse(token, format!("`{name}` cannot be `unsafe`, since the world calls it"));
    }
    let generic = format!("`{name}` cannot be generic, since the world calls it; name the type");
    if let Some(parameter) =
        sig.generics.params.iter().find(|it| !matches!(it, GenericParam::Lifetime(_)))
    {
        return refuse(parameter, generic);
    }
    let opaque = sig.inputs.iter().find_map(|input| match input {
        FnArg::Typed(typed) if types::mentions(&typed.ty, &["impl"]) => Some(&typed.ty),
        _ => None,
    });
    match opaque {
        Some(ty) if types::mentions(ty, &["Scope"]) => refuse(
            ty,
            format!("`{name}` cannot be generic; write `&mut Ctx<Self>`, which is a `Scope`"),
        ),
        Some(ty) => refuse(ty, generic),
        None => Ok(()),
    }
}

fn check_receiver(sig: &Signature, name: &str) -> syn::Result<()> {
    let borrows = |receiver: &Receiver| match &receiver.kind {
        ReceiverKind::Reference(..) => true,
        ReceiverKind::Typed(_, ty) => matches!(types::bare(ty), Type::Reference(_)),
        _ => false,
    };
    match sig.inputs.first() {
        Some(FnArg::Receiver(receiver)) if borrows(receiver) => Ok(()),
        Some(FnArg::Receiver(receiver)) => refuse(
            receiver,
            format!("`{name}` borrows its entity, which the world keeps; write `&mut self`"),
        ),
        _ => refuse(
            &sig.ident,
            format!("`{name}` runs on an entity; add `&mut self` as its first parameter"),
        ),
    }
}

fn check_output(sig: &Signature, name: &str) -> syn::Result<()> {
    match &sig.output {
        ReturnType::Type(_, ty) if types::spell(ty) != "()" => refuse(
            &sig.output,
            format!(
                "`{name}` cannot return a value, since nothing would receive it; remove the return \
                 type, and keep the result in a field, or pass it on in an event or an RPC"
            ),
        ),
        _ => Ok(()),
    }
}

/// What a method returns, unless that is `()`.
pub(super) fn answer_type(sig: &Signature) -> Option<&Type> {
    match &sig.output {
        ReturnType::Type(_, ty) if types::spell(ty) != "()" => Some(ty),
        _ => None,
    }
}

/// Refuses what an RPC cannot return.
pub(super) fn check_answer(sig: &Signature, is_to_server: bool) -> syn::Result<()> {
    let Some(ty) = answer_type(sig) else { return Ok(()) };
    let name = name_of(&sig.ident);
    if !is_to_server {
        let message = format!(
            "`{name}` runs on clients, and only an `#[rpc(server)]` can return a value; remove the \
             return type, and send the result back in an `#[rpc(server)]`"
        );
        return refuse(&sig.output, message);
    }
    let borrows = "an RPC's answer crosses the network, so it cannot borrow; return an owned type, \
                   such as `String` for `&str`, or `EntityRef<T>` for an entity";
    if let Some(reference) = types::find_reference(ty) {
        return refuse(reference, borrows);
    }
    let is_borrow = |pair: &[TokenTree]| match pair {
        [TokenTree::Punct(tick), TokenTree::Ident(it)] => tick.as_char() == '\'' && it != "static",
        _ => false,
    };
    if types::flatten(ty).windows(2).any(is_borrow) {
        return refuse(ty, borrows);
    }
    if types::mentions(ty, &["impl"]) || matches!(types::bare(ty), Type::Never(_)) {
        return refuse(
            ty,
            format!("the sender reads what `{name}` returns; name a `SyncValue` type"),
        );
    }
    Ok(())
}

/// Any `&mut` is taken for the `Ctx`, unless it is plainly something else.
fn asks_for_ctx(ty: &Type, payload: Payload) -> syn::Result<bool> {
    let (target, mutable) = match types::bare(ty) {
        Type::Reference(reference) => (&*reference.elem, reference.mutability.is_some()),
        _ => (ty, false),
    };
    if types::is_named(target, &["World"]) {
        return refuse(ty, "a hook reaches the world through its `Ctx`; write `&mut Ctx<Self>`");
    }
    if types::is_named(target, &["Ctx"]) {
        return match mutable {
            true => Ok(true),
            false => refuse(ty, "a hook borrows its `Ctx` mutably; write `&mut Ctx<Self>`"),
        };
    }
    let is_data = matches!(payload, Payload::RpcArguments | Payload::Event | Payload::Vehicle)
        && !["Ctx", "Context"].iter().any(|word| types::spell(target).contains(word));
    Ok(mutable && !is_data)
}

/// `earlier` is how many parameters before this one ask for the same thing.
fn check_parameter(
    parameter: &Parameter,
    earlier: usize,
    payload: Payload,
    name: &str,
) -> syn::Result<()> {
    let syntax = parameter.syntax;
    if payload == Payload::RpcArguments && !parameter.is_ctx {
        return check_rpc_argument(parameter, earlier);
    }
    if payload == Payload::Vehicle && (parameter.is_ctx || earlier > 0) {
        let message = format!(
            "`{name}` is given only its vehicle, since it also runs each time that the world is \
             drawn; remove this parameter, and do the rest in `on_update`"
        );
        return refuse(syntax, message);
    }
    let offered = payload.parameter();
    if earlier == 0 && (parameter.is_ctx || offered.is_some()) {
        return Ok(());
    }
    let takes = match offered {
        Some(offered) => format!("`ctx: &mut Ctx<Self>` and `{offered}`"),
        None => "`ctx: &mut Ctx<Self>`".to_owned(),
    };
    let why = match payload {
        Payload::None if types::is_named(&syntax.ty, &["f32"]) => {
            " (`ts` is for step and frame hooks)"
        }
        _ => "",
    };
    refuse(syntax, format!("`{name}` is given only {takes}; remove this parameter{why}"))
}

fn check_rpc_argument(parameter: &Parameter, earlier: usize) -> syn::Result<()> {
    let syntax = parameter.syntax;
    if let Some(reference) = types::find_reference(&syntax.ty) {
        return refuse(
            reference,
            "an RPC's arguments cross the network, so they cannot borrow; take an owned type, such \
             as `String` for `&str`, or `EntityRef<T>` for an entity",
        );
    }
    if let Some(condition) = parameter.conditions().next() {
        return refuse(condition, "an RPC's argument cannot have a `#[cfg]`; put it on the method");
    }
    if earlier == MAX_RPC_ARGUMENTS {
        return refuse(
            syntax,
            format!(
                "an RPC takes {MAX_RPC_ARGUMENTS} arguments at most; gather some in a struct that \
                 derives `SyncValue`"
            ),
        );
    }
    Ok(())
}
