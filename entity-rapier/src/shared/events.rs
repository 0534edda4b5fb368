//! Sends events to entities, so that each begin gets one end whatever the handlers destroy.
//!
//! The events of one contact or joint are emitted from one deferred call, where all of them are
//! queued before any is handled. So the second entity hears its own even if the first one's handler
//! destroys either.

use std::any::Any;

use entity_core::contact::{JointBreak, TriggerBegin, TriggerEnd};
use entity_core::{AnyEntity, Ctx, EntityRef, Scope, Tag, World, extend};

use super::contacts::{Contact, ContactChange};
use super::members::MemberId;
use super::simulation::{PendingEvent, Simulation};
use super::{CollisionBegin, CollisionEnd};

/// The context of a deferred call, whose entity may be of any class.
type AnyCtx<'a> = Ctx<'a, dyn AnyEntity>;

/// Sends what the steps so far have found, and runs the handlers.
pub(super) fn send_pending(world: &mut World) {
    while let Some(event) = Simulation::of_mut(world).next_pending() {
        match event {
            PendingEvent::Contact(ContactChange::Began(contact)) => send_begin(world, contact),
            PendingEvent::Contact(ContactChange::Ended(contact)) => send_end(world, contact),
            PendingEvent::JointBreak(events) => send_joint_break(world, events),
            PendingEvent::Teleport(entity) => world.teleport(entity),
        }
    }
}

/// Ends a dying member's contacts, while both sides can still hear it.
pub(super) fn end_contacts_of(ctx: &mut AnyCtx<'_>, member: MemberId) {
    while let Some(contact) = Simulation::of_mut(ctx).open_contacts_mut().close_one_of(member) {
        emit_end(ctx, contact);
    }
}

fn send_begin(world: &mut World, contact: Contact) {
    // An earlier handler may have destroyed one of the two.
    let Some([first, _]) = entities_of(world, contact) else { return };
    Simulation::of_mut(world).open_contacts_mut().open(contact);
    extend::defer(world, first.id(), move |ctx| emit_begin(ctx, contact));
}

fn send_end(world: &mut World, contact: Contact) {
    let Some([first, _]) = entities_of(world, contact) else { return };
    let was_open = Simulation::of_mut(world).open_contacts_mut().close(contact);
    if was_open {
        extend::defer(world, first.id(), move |ctx| emit_end(ctx, contact));
    }
}

fn send_joint_break(world: &mut World, events: Vec<(EntityRef, JointBreak)>) {
    let Some(&(first, _)) = events.first() else { return };
    extend::defer(world, first.id(), move |ctx| {
        for (entity, event) in events {
            ctx.emit(entity, event);
        }
    });
}

fn emit_begin(ctx: &mut AnyCtx<'_>, contact: Contact) {
    if contact.is_by_sensor() {
        emit_to_both(ctx, contact, TriggerBegin::new);
    } else {
        emit_to_both(ctx, contact, CollisionBegin::new);
    }
}

fn emit_end(ctx: &mut AnyCtx<'_>, contact: Contact) {
    if contact.is_by_sensor() {
        emit_to_both(ctx, contact, TriggerEnd::new);
    } else {
        emit_to_both(ctx, contact, CollisionEnd::new);
    }
}

/// Tells each entity of a contact about the other. `new_event` takes the other and its tag.
fn emit_to_both<E: Any + Send>(
    ctx: &mut AnyCtx<'_>,
    contact: Contact,
    new_event: fn(EntityRef, Option<Tag>) -> E,
) {
    let Some([first, second]) = entities_of(ctx, contact) else { return };
    for (entity, other) in [(first, second), (second, first)] {
        let event = new_event(other, ctx.tag(other).map(Tag::from));
        ctx.emit(entity, event);
    }
}

/// The two entities of a contact, unless one of them is gone.
fn entities_of(scope: &impl Scope, contact: Contact) -> Option<[EntityRef; 2]> {
    let members = Simulation::of(scope).members();
    let [first, second] = contact.members();
    Some([members.entity(scope, first)?, members.entity(scope, second)?])
}
