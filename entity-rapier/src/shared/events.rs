//! Sends events to entities, so that each begin gets one end whatever the handlers destroy.

use std::any::Any;

use entity_core::contact::{JointBreak, TriggerBegin, TriggerEnd};
use entity_core::{AnyEntity, Ctx, EntityRef, Scope, Tag, World, extend};

use super::simulation::{Serial, Simulation};
use super::touches::Pair;
use super::{CollisionBegin, CollisionEnd};

type AnyCtx<'a> = Ctx<'a, dyn AnyEntity>;

/// Something that a step found, and that entities have yet to hear of.
pub(super) enum Notice {
    Begin(Pair),
    End(Pair),
    /// One broken joint, as each entity that it concerns hears of it.
    Break(Vec<(EntityRef, JointBreak)>),
}

/// Each notice is sent from a deferred call, where all of its events are queued before any is
/// handled. So the second entity hears its own even if the first one's handler destroys either.
pub(super) fn send_pending(world: &mut World) {
    while let Some(notice) = Simulation::of_mut(world).pending.pop_front() {
        match notice {
            Notice::Begin(pair) => {
                // An earlier handler may have destroyed one of the two.
                let Some([first, _]) = entities(world, pair) else { continue };
                Simulation::of_mut(world).touches.open(pair);
                extend::defer(world, first.id(), move |ctx| begin(ctx, pair));
            }
            Notice::End(pair) => {
                let Some([first, _]) = entities(world, pair) else { continue };
                if Simulation::of_mut(world).touches.close(pair) {
                    extend::defer(world, first.id(), move |ctx| end(ctx, pair));
                }
            }
            Notice::Break(events) => {
                let Some(&(first, _)) = events.first() else { continue };
                extend::defer(world, first.id(), move |ctx| {
                    events.into_iter().for_each(|(entity, event)| ctx.emit(entity, event));
                });
            }
        }
    }
}

/// Ends a dying entity's contacts, while both sides can still hear it.
pub(super) fn end_contacts_of(ctx: &mut AnyCtx<'_>, serial: Serial) {
    while let Some(pair) = Simulation::of_mut(ctx).touches.close_one_of(serial) {
        end(ctx, pair);
    }
}

fn begin(ctx: &mut AnyCtx<'_>, pair: Pair) {
    if pair.sensor {
        tell_both(ctx, pair, TriggerBegin::new);
    } else {
        tell_both(ctx, pair, CollisionBegin::new);
    }
}

fn end(ctx: &mut AnyCtx<'_>, pair: Pair) {
    if pair.sensor {
        tell_both(ctx, pair, TriggerEnd::new);
    } else {
        tell_both(ctx, pair, CollisionEnd::new);
    }
}

fn tell_both<E: Any + Send>(
    ctx: &mut AnyCtx<'_>,
    pair: Pair,
    event: fn(EntityRef, Option<Tag>) -> E,
) {
    let Some([a, b]) = entities(ctx, pair) else { return };
    ctx.emit(a, event(b, tag_of(ctx, b)));
    ctx.emit(b, event(a, tag_of(ctx, a)));
}

fn entities(scope: &impl Scope, pair: Pair) -> Option<[EntityRef; 2]> {
    let [a, b] = pair.members.map(|serial| Simulation::of(scope).members.entity(scope, serial));
    Some([a?, b?])
}

pub(super) fn tag_of(scope: &impl Scope, entity: EntityRef) -> Option<Tag> {
    scope.tag(entity).map(Tag::from)
}
