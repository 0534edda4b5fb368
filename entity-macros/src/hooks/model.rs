//! Decides which methods of a block are hooks, and of what kind.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::{Error, Ident, Member, Visibility};

use super::items::{Block, Marker, Method};
use super::markers::{self, Fields, Route, Schedule};
use super::names::{self, NearMiss, Timing};
use super::signature::{self, Parameter, Payload};
use crate::syntax::{member_name, name_of, types};

/// One reason for the world to call a method.
pub(super) enum Role {
    /// A life or family hook.
    Named,
    Scheduled(Schedule),
    Change {
        field: Member,
        is_predicted: bool,
    },
    Timer(Member),
    Ride(Member),
    /// With its variant of `Sources`.
    Event(Ident),
    Rpc(Route),
}

pub(super) struct Hook<'a> {
    pub(super) method: &'a Method,
    pub(super) role: Role,
    pub(super) payload: Payload,
    pub(super) parameters: Vec<Parameter<'a>>,
}

/// A hook or a mistake, and the `cfg` predicates under which it exists. With them off, it is as if
/// the method had never been written.
pub(super) struct Finding<'a> {
    pub(super) conditions: Vec<TokenStream>,
    pub(super) outcome: syn::Result<Hook<'a>>,
}

/// Everything in the block, in the order written.
pub(super) fn findings(block: &Block) -> Vec<Finding<'_>> {
    let mut findings = Vec::new();
    for method in &block.methods {
        for (conditions, role) in roles(method, block) {
            findings.push(Finding {
                conditions: [method.conditions.clone(), conditions].concat(),
                outcome: role.and_then(|(role, payload)| {
                    let parameters = signature::parameters(&method.sig, payload)?;
                    if let Role::Rpc(route) = &role {
                        signature::check_answer(&method.sig, route.is_to_server())?;
                    }
                    if let Role::Scheduled(Schedule { is_parallel: true, .. }) = role {
                        signature::check_parallel(&method.sig, &parameters)?;
                    }
                    Ok(Hook { method, role, payload, parameters })
                }),
            });
        }
    }
    findings.extend(block.strays.iter().map(|stray| Finding {
        conditions: stray.conditions.clone(),
        outcome: Err(Error::new_spanned(&stray.meta, "this attribute goes on a method")),
    }));
    let shared = shared_timers(&findings);
    findings.extend(shared);
    findings
}

/// An error for each timer that has a hook already, since the first would stop it.
fn shared_timers<'a>(findings: &[Finding<'a>]) -> Vec<Finding<'a>> {
    let mut earlier: Vec<(&Finding, &Hook, String)> = Vec::new();
    let mut errors = Vec::new();
    for finding in findings {
        let Ok(hook @ Hook { role: Role::Timer(field), .. }) = &finding.outcome else { continue };
        let name = member_name(field);
        if let Some((first, first_hook, _)) = earlier.iter().find(|(.., other)| *other == name) {
            let message = format!(
                "a timer has one hook, and that of `{name}` is `{}`; call this method from there",
                name_of(&first_hook.method.sig.ident)
            );
            errors.push(Finding {
                conditions: [&first.conditions[..], &finding.conditions].concat(),
                outcome: Err(Error::new_spanned(field, message)),
            });
        }
        earlier.push((finding, hook, name));
    }
    errors
}

/// The methods that are named as if the world called them, and that nothing in the block calls,
/// each with what to do about it. They are not refused, since other code may call them.
pub(super) fn never_called(block: &Block) -> impl Iterator<Item = (&Method, String)> {
    block.methods.iter().filter(|method| method.markers.is_empty()).filter_map(|method| {
        let name = name_of(&method.sig.ident);
        let advice = names::advice(&name)?;
        let message = format!(
            "`{name}` is not a hook, so the world never calls it; {advice}. If it is an ordinary \
             method, move it to an `impl` without `#[entity]`"
        );
        (near_miss(method, block).is_none() && !is_called(&name, block))
            .then_some((method, message))
    })
}

/// A method that the block calls is no forgotten hook.
fn is_called(name: &str, block: &Block) -> bool {
    types::flatten(&block.stripped).windows(2).any(|pair| match pair {
        [TokenTree::Punct(_), TokenTree::Ident(ident)] => name_of(ident) == name,
        _ => false,
    })
}

type Roles = Vec<(Vec<TokenStream>, syn::Result<(Role, Payload)>)>;

fn roles(method: &Method, block: &Block) -> Roles {
    let name = name_of(&method.sig.ident);
    let timing = names::timing(&name);
    let mut roles = Roles::new();
    let is_scheduled = matches!(timing, Some(Timing::Step(_) | Timing::Frame));
    let is_misplaced = |it: &Marker| it.conditions.is_empty() && !(is_scheduled && it.is("phase"));
    match timing {
        // The attribute is refused below, and the signature may be the one that goes with it.
        Some(_) if method.markers.iter().any(is_misplaced) => {}
        Some(Timing::Life) => roles.push((vec![], Ok((Role::Named, Payload::None)))),
        Some(Timing::Family(other)) => roles.push((vec![], Ok((Role::Named, other)))),
        Some(Timing::Step(_) | Timing::Frame) => {
            // The name decides, unless a `#[phase]` is in force.
            let phases = method.markers.iter().filter(|marker| marker.is("phase"));
            let phases: Vec<_> = phases.map(|marker| &marker.conditions).collect();
            if phases.iter().all(|conditions| !conditions.is_empty()) {
                let without = phases.iter().map(|conditions| quote!(not(all(#(#conditions),*))));
                let role = (Role::Scheduled(Schedule::of(timing)), Payload::StepLength);
                roles.push((without.collect(), Ok(role)));
            }
        }
        None if method.markers.is_empty() => {
            roles.extend(near_miss(method, block).map(|error| (vec![], Err(error))));
        }
        None => {}
    }
    if name == "on_create" {
        for twin in block.methods.iter().filter(|it| name_of(&it.sig.ident) == "on_constructed") {
            let message = "`on_create` is another name for `on_constructed`, and this class has \
                           both; merge them into one";
            roles.push((
                twin.conditions.clone(),
                Err(Error::new_spanned(&method.sig.ident, message)),
            ));
        }
    }
    for (at, marker) in method.markers.iter().enumerate() {
        marker_roles(marker, &method.markers[..at], &name, &mut roles);
    }
    roles
}

fn marker_roles(marker: &Marker, earlier: &[Marker], name: &str, roles: &mut Roles) {
    let (timing, meta) = (names::timing(name), &marker.meta);
    let attribute = types::spell(meta.path());
    let mut add =
        |also: &[TokenStream], role| roles.push(([&marker.conditions, also].concat(), role));

    let is_scheduled = matches!(timing, Some(Timing::Step(_) | Timing::Frame));
    if timing.is_some() && !(is_scheduled && marker.is("phase")) {
        let message = format!(
            "`{name}` is already a hook, by its name; remove `#[{attribute}]`, or rename the method"
        );
        return add(&[], Err(Error::new_spanned(meta, message)));
    }
    let alike = earlier.iter().filter(|other| other.is(&attribute));
    if marker.is("on_change") || marker.is("on_timer") || marker.is("on_ride") {
        let Fields { members: fields, is_predicted } = match markers::fields(meta) {
            Ok(fields) => fields,
            Err(error) => return add(&[], Err(error)),
        };
        let always = alike.filter(|other| other.conditions.is_empty());
        let watched =
            always.flat_map(|other| markers::fields(&other.meta)).flat_map(|it| it.members);
        let mut watched: Vec<_> = watched.map(|field| member_name(&field)).collect();
        for field in fields {
            let name = member_name(&field);
            if watched.contains(&name) {
                add(
                    &[],
                    Err(Error::new_spanned(field, format!("`{name}` is named twice; remove one"))),
                );
            } else {
                let role = if marker.is("on_timer") {
                    (Role::Timer(field), Payload::None)
                } else if marker.is("on_ride") {
                    (Role::Ride(field), Payload::Vehicle)
                } else {
                    (Role::Change { field, is_predicted }, Payload::Change)
                };
                add(&[], Ok(role));
                watched.push(name);
            }
        }
        return;
    }
    for other in alike {
        let message = format!("`#[{attribute}]` is given twice; keep one");
        add(&other.conditions, Err(Error::new_spanned(meta, message)));
        if other.conditions.is_empty() {
            return;
        }
    }
    let role = if marker.is("phase") {
        markers::phase(meta, timing)
            .map(|schedule| (Role::Scheduled(schedule), Payload::StepLength))
    } else if marker.is("on_event") {
        markers::on_event(meta).map(|sources| (Role::Event(sources), Payload::Event))
    } else {
        markers::rpc(meta).map(|route| (Role::Rpc(route), Payload::RpcArguments))
    };
    add(&[], role);
}

/// The error for a method that was meant to be a hook, and so would never run.
fn near_miss(method: &Method, block: &Block) -> Option<Error> {
    let name = name_of(&method.sig.ident);
    let hook = match names::near_miss(&name)? {
        NearMiss::Certain(hook) => hook,
        NearMiss::Possible(hook) => {
            let is_private = matches!(method.vis, Visibility::Inherited);
            let fits = signature::parameters(&method.sig, Payload::StepLength).is_ok_and(|all| {
                all.iter().all(|it| it.is_ctx || Payload::StepLength.is_spelled(&it.syntax.ty))
            });
            (is_private && fits).then_some(hook)?
        }
    };
    let message = format!(
        "`{name}` is not a hook, so the world would never call it; did you mean `{hook}`? If it is \
         an ordinary method, move it to an `impl` without `#[entity]`"
    );
    (!is_called(&name, block)).then(|| Error::new_spanned(&method.sig.ident, message))
}
