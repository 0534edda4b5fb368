//! Registers the hooks of a block, and adds a function to pack each RPC.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{FnArg, Member, Pat, Type};

use super::items::{Block, Method};
use super::markers::{Route, Schedule};
use super::model::{self, Finding, Hook, Role};
use super::names;
use super::signature::{self, Parameter, Payload};
use crate::checks::{Checks, allow_deprecated, assertion, assume_storable, respan, warning};
use crate::syntax::{member_name, name_of, types};

struct Generator<'a> {
    krate: &'a TokenStream,
    self_ty: &'a Type,
    /// The class, by a name that holds only if it is one.
    class: TokenStream,
    checks: Checks,
}

pub(super) fn hooks(block: &Block, findings: &[Finding], krate: &TokenStream) -> TokenStream {
    let self_ty = &block.self_ty;
    let mut checks = Checks::new(krate, self_ty);
    let (private, class) = (checks.private.clone(), checks.alias(self_ty, "is_class", None));
    let mut generator = Generator { krate, self_ty, class: class.clone(), checks };

    let (mut define, mut packers, mut errors) = (quote!(), quote!(), quote!());
    let mut rpcs = Vec::new();
    for Finding { conditions, outcome } in findings {
        let cfg = quote!(#(#[cfg(#conditions)])*);
        generator.checks.set_conditions(cfg.clone());
        match outcome {
            Ok(hook) => {
                let registration = generator.registration(hook);
                define.extend(quote!(#cfg #registration));
                if let Role::Rpc(_) = hook.role {
                    let name = name_of(&hook.method.sig.ident);
                    rpcs.push(quote!(#cfg #name));
                    let packer = generator.packer(hook);
                    packers.extend(quote!(#cfg #packer));
                }
            }
            Err(error) => {
                let error = error.to_compile_error();
                errors.extend(quote!(#cfg #error));
            }
        }
    }
    if !block.half_typed.is_empty() {
        define.extend(glue!(#private::refused::<()>();));
    }
    packers.extend(block.methods.iter().filter_map(|it| refused_packer(it, findings, krate)));
    let packers = (!packers.is_empty()).then(|| glue!(impl #self_ty { #packers }));
    let whole = block.methods.iter().map(|method| (&method.sig.ident, &method.conditions[..]));
    let all = whole.chain(block.half_typed.iter().map(|ident| (ident, &[][..])));
    let named = all.filter_map(|(ident, conditions)| {
        let name = name_of(ident);
        names::timing(&name).map(|_| quote!(#(#[cfg(#conditions)])* #name))
    });
    let rpcs =
        (!rpcs.is_empty()).then(|| glue!(const RPCS: &'static [&'static str] = &[#(#rpcs),*];));
    let warnings = model::never_called(block).map(|(method, message)| {
        let (conditions, warning) = (&method.conditions, warning(&method.sig.ident, &message));
        quote!(#(#[cfg(#conditions)])* #warning)
    });
    let (checks, allow) = (generator.checks, allow_deprecated(&block.stripped));
    glue! {
        #allow
        const _: () = {
            #checks
            impl #private::OneEntityImplPerClass for #self_ty {
                const NAMED: &'static [&'static str] = &[#(#named),*];
                #rpcs
                fn define(
                    class: &mut #private::Definition<'_, #class, impl #private::Lens<#class>>,
                ) {
                    #define
                }
            }
            #packers
        };
        #errors
        #(#warnings)*
    }
}

/// For a generic block. Its struct has been refused, or else this says that it is no class.
pub(super) fn stand_in(block: &Block, krate: &TokenStream) -> TokenStream {
    let (self_ty, generics) = (&block.self_ty, assume_storable(&block.generics));
    let (parameters, _, bounds) = generics.split_for_impl();
    glue!(impl #parameters #krate::__private::MustBeClass for #self_ty #bounds {})
}

impl Generator<'_> {
    fn registration(&mut self, hook: &Hook) -> TokenStream {
        let name = name_of(&hook.method.sig.ident);
        let (krate, private) = (self.krate, self.checks.private.clone());
        let closure = self.closure(hook);
        match &hook.role {
            Role::Named => {
                let slot = format_ident!("{name}");
                glue!(class.#slot(#closure);)
            }
            Role::Scheduled(Schedule { phase, binding, is_parallel }) => {
                let settings = binding.iter().map(|option| {
                    let setting = &option.name;
                    let value = option.expr().map_or(glue!(true), |value| glue!(#value));
                    glue!(.#setting(#value))
                });
                let binding = glue!(#krate::Binding::new() #(#settings)*);
                match phase {
                    Some(phase) => {
                        let slot = if *is_parallel { glue!(parallel_step) } else { glue!(step) };
                        glue!(class.#slot(#name, #krate::Phase::#phase, #binding, #closure);)
                    }
                    None => {
                        let slot = format_ident!("{name}");
                        glue!(class.#slot(#binding, #closure);)
                    }
                }
            }
            Role::Change { field, is_predicted } => {
                let (class, field_name) = (self.watched(field), member_name(field));
                let follows = if *is_predicted { glue!(Prediction) } else { glue!(Server) };
                let get = glue!(|entity: &#class| &entity.#field);
                glue!(class.on_change(#name, #field_name, #get, #private::Follows::#follows, #closure);)
            }
            Role::Ride(field) => {
                let class = self.riding(field);
                glue!(class.on_ride(#name, |entity: &#class| entity.#field, #closure);)
            }
            Role::Timer(field) => {
                let (class, field_name) = (self.timed(field), member_name(field));
                let get = glue!(|entity: &#class| &entity.#field);
                let get_mut = glue!(|entity: &mut #class| &mut entity.#field);
                glue!(class.on_timer(#name, #field_name, #get, #get_mut, #closure);)
            }
            Role::Event(sources) => {
                let event = self.checks.outside(signature::event_type(&hook.parameters));
                glue!(class.on_event::<#event>(#name, #private::Sources::#sources, #closure);)
            }
            Role::Rpc(Route { target, from_viewers }) => {
                let class = &self.class;
                let message = format!(
                    "`{}` is `local`, so it is never replicated and has no RPCs; remove `#[rpc]` \
                     here, or `local` from the struct",
                    types::spell(self.self_ty)
                );
                let is_synced = glue!(!<#class as #private::Class>::LOCAL);
                self.checks.constant(&assertion(&is_synced, &hook.method.sig.ident, &message));
                let (arguments, answer) = (self.rpc_tuple(hook), self.rpc_answer(hook));
                let target = glue!(#private::RpcTarget::#target);
                glue!(class.rpc::<#arguments, #answer>(#name, #target, #from_viewers, #closure);)
            }
        }
    }

    /// The class, by a name that holds only if it has this field and syncs it.
    fn watched(&mut self, field: &Member) -> TokenStream {
        let (class, private, name) = (&self.class, &self.checks.private, member_name(field));
        let message = format!(
            "`{name}` is not synced, and `#[on_change]` watches only synced fields; put `#[sync]` \
             on that field of `{}`, or for a part, watch its fields in its own `#[entity] impl`",
            types::spell(self.self_ty)
        );
        let is_synced = glue!(#private::is_synced::<#class>(#name));
        let is_synced = assertion(&is_synced, field, &message);
        let check = glue! {
            let _ = |entity: &#class| { let _ = &entity.#field; };
            #is_synced;
            true
        };
        self.checks.guard(&class.clone(), &check)
    }

    /// The class, by a name that holds only if it has this field and that is a `Timer`.
    fn timed(&mut self, field: &Member) -> TokenStream {
        let (class, private) = (&self.class, &self.checks.private);
        let call = respan(&glue!(#private::timer), field);
        let argument = respan(&glue!(&entity.#field), field);
        let check = glue!(let _ = |entity: &#class| #call(#argument); true);
        self.checks.guard(&class.clone(), &check)
    }

    /// The class, by a name that holds only if it has this field and that can name a vehicle.
    fn riding(&mut self, field: &Member) -> TokenStream {
        let (class, private, name) = (&self.class, &self.checks.private, member_name(field));
        let message = format!(
            "`{name}` is not synced, so no client would know of the ride; put `#[sync]` on that \
             field of `{}`",
            types::spell(self.self_ty)
        );
        let is_known =
            glue!(<#class as #private::Class>::LOCAL || #private::is_synced::<#class>(#name));
        let is_known = assertion(&is_known, field, &message);
        let call = respan(&glue!(#private::vehicle), field);
        let argument = respan(&glue!(&entity.#field), field);
        let check = glue! {
            let _ = |entity: &#class| #call(#argument);
            #is_known;
            true
        };
        self.checks.guard(&class.clone(), &check)
    }

    /// Adapts what the world offers to what the method takes.
    fn closure(&self, hook: &Hook) -> TokenStream {
        let method = &hook.method.sig.ident;
        let takes_payload = hook.parameters.iter().any(|parameter| !parameter.is_ctx);
        let takes_ts = takes_payload && hook.payload == Payload::StepLength;
        let takes_ctx = takes_ts || hook.parameters.iter().any(|parameter| parameter.is_ctx);
        let ctx = if takes_ctx { glue!(ctx) } else { glue!(_) };

        let mut rpc_arguments = rpc_names(hook).into_iter();
        let payload = match hook.payload {
            Payload::StepLength => glue!(ts),
            Payload::Change => glue!(change),
            Payload::Event => glue!(event),
            Payload::Vehicle => glue!(vehicle),
            _ => glue!(other),
        };
        let arguments = hook.parameters.iter().map(|parameter| {
            let (conditions, ty) = (parameter.conditions(), &*parameter.syntax.ty);
            let value = match (parameter.is_ctx, hook.payload) {
                (true, _) => {
                    self.pass(&glue!(ctx), ty, is_usual_ctx(ty) || signature::is_bare_ctx(ty))
                }
                (false, Payload::RpcArguments) => rpc_arguments.next().into_token_stream(),
                (false, Payload::Event) => payload.clone(),
                (false, kind) => self.pass(&payload, ty, kind.is_spelled(ty)),
            };
            quote!(#(#conditions)* #value)
        });
        let call = glue!(Self::#method(entity #(, #arguments)*));

        let is_parallel = matches!(hook.role, Role::Scheduled(Schedule { is_parallel: true, .. }));
        match hook.payload {
            Payload::StepLength if takes_ts && is_parallel => glue!(|entity, ts| #call),
            Payload::StepLength if takes_ts => glue!(|entity, ctx| { let ts = ctx.ts(); #call; }),
            Payload::None | Payload::StepLength => glue!(|entity, #ctx| #call),
            Payload::RpcArguments => {
                let names = rpc_names(hook);
                glue!(|entity, #ctx, (#(#names,)*)| #call)
            }
            Payload::Vehicle if takes_payload => glue!(|entity, vehicle| #call),
            Payload::Vehicle => glue!(|entity, _| #call),
            _ if takes_payload => glue!(|entity, #ctx, #payload| #call),
            _ => glue!(|entity, #ctx, _| #call),
        }
    }

    /// `value` as an argument for a parameter of type `ty`, which may be the wrong one.
    fn pass(&self, value: &TokenStream, ty: &Type, is_right: bool) -> TokenStream {
        let (private, ty) = (&self.checks.private, self.checks.outside(ty));
        if is_right { value.clone() } else { glue!(#private::Given(#value).pass::<#ty>()) }
    }

    fn rpc_tuple(&mut self, hook: &Hook) -> TokenStream {
        let types = rpc_parameters(hook).map(|it| self.checks.alias(&it.syntax.ty, "syncs", None));
        glue!((#(#types,)*))
    }

    fn rpc_answer(&mut self, hook: &Hook) -> TokenStream {
        match signature::answer_type(&hook.method.sig) {
            Some(ty) => self.checks.alias(ty, "syncs", None),
            None => glue!(()),
        }
    }

    fn packer(&mut self, hook: &Hook) -> TokenStream {
        let (vis, method) = (&hook.method.vis, &hook.method.sig.ident);
        let name = name_of(method);
        let packer = packer_name(method);
        let returned = signature::answer_type(&hook.method.sig);
        let sender = if returned.is_some() { "request" } else { "send_rpc" };
        let doc = format!(" A call of `{name}` with these arguments, to be sent with `{sender}`.");
        let (names, tuple, answer) = (rpc_names(hook), self.rpc_tuple(hook), self.rpc_answer(hook));
        let returned = returned.into_iter();
        let types = rpc_parameters(hook).map(|parameter| &parameter.syntax.ty);
        let (krate, private) = (self.krate, &self.checks.private);
        let deprecation = &hook.method.deprecation;
        glue! {
            #[doc = #doc]
            #deprecation
            #vis fn #packer(#(#names: #types),*) -> #krate::Rpc<Self #(, #returned)*> {
                #private::rpc::<Self, #tuple, #answer>(#name, &(#(#names,)*))
            }
        }
    }
}

/// The packing function of an RPC that was refused, so that its callers raise no more errors.
fn refused_packer(
    method: &Method,
    findings: &[Finding],
    krate: &TokenStream,
) -> Option<TokenStream> {
    let marker = method.markers.iter().find(|marker| marker.is("rpc"))?;
    let mut hooks = findings.iter().flat_map(|finding| &finding.outcome);
    if hooks.any(|hook| matches!(hook.role, Role::Rpc(_)) && std::ptr::eq(hook.method, method)) {
        return None;
    }
    let Method { vis, sig, .. } = method;
    let conditions = method.conditions.iter().chain(&marker.conditions);
    let (packer, generics) = (packer_name(&sig.ident), &sig.generics);
    let arguments = sig.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(it) if !types::mentions(&it.ty, &["Ctx", "World", "Scope"]) => Some(&it.ty),
        _ => None,
    });
    let is_to_server = types::mentions(&marker.meta, &["server"]);
    let is_sound = signature::check_answer(sig, is_to_server).is_ok();
    let returned = signature::answer_type(sig).filter(|_| is_sound).into_iter();
    Some(glue! {
        #(#[cfg(#conditions)])*
        #vis fn #packer #generics(#(_: #arguments),*) -> #krate::Rpc<Self #(, #returned)*> {
            #krate::__private::refused()
        }
    })
}

/// It has the method's place, so that go-to-definition leads there, and is the macro's own, so
/// that an RPC which only the other side sends is not dead code.
fn packer_name(method: &Ident) -> Ident {
    format_ident!("{}_rpc", name_of(method), span = Span::call_site().located_at(method.span()))
}

fn is_usual_ctx(ty: &Type) -> bool {
    ["&mut Ctx<Self>", "&mut Ctx<'_, Self>"].contains(&types::spell(ty).as_str())
}

fn rpc_parameters<'a>(hook: &'a Hook) -> impl Iterator<Item = &'a Parameter<'a>> {
    hook.parameters.iter().filter(|parameter| !parameter.is_ctx)
}

/// The user's names for an RPC's arguments, where they are plain and clash with nothing of ours.
fn rpc_names(hook: &Hook) -> Vec<Ident> {
    let name = |(at, parameter): (usize, &Parameter)| {
        let span = Span::mixed_site().located_at(parameter.syntax.pat.span());
        match &*parameter.syntax.pat {
            Pat::Ident(pattern) if pattern.ident != "entity" && pattern.ident != "ctx" => {
                let mut ident = pattern.ident.clone();
                ident.set_span(span);
                ident
            }
            _ => format_ident!("argument_{at}", span = span),
        }
    };
    rpc_parameters(hook).enumerate().map(name).collect()
}
