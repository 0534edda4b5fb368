//! When an entity becomes a member of the simulation, when it jumps, and when it stops being one.

use entity_core::{AnyEntity, Ctx, Scope, extend};

use super::events;
use super::members::{Authority, MemberId};
use super::simulation::Simulation;

/// The member that the running entity is. It becomes one if it is not.
#[track_caller]
pub(super) fn join<T: ?Sized + 'static>(ctx: &mut Ctx<'_, T>) -> MemberId {
    let me = ctx.me().any();
    if let Some(member) = Simulation::of(ctx).members().find(ctx, me) {
        return member;
    }
    let is_synced = extend::class_of(ctx, me.id()).is_some_and(|class| !class.local);
    let authority = if is_synced && ctx.is_client() { Authority::Remote } else { Authority::Local };
    let member = Simulation::of_mut(ctx).add_member(me, authority);
    if !ctx.is_alive(me) {
        // It is being destroyed, and `leave` may have run for it already.
        remove_after_queued_hooks(ctx, member);
    }
    member
}

/// Runs for every entity that starts to die. A member's contacts end at once, and what it attached
/// leaves Rapier after its `on_destroy`.
pub(super) fn leave(ctx: &mut Ctx<'_, dyn AnyEntity>) {
    let me = ctx.me();
    let Some(member) = Simulation::of(ctx).members().find(ctx, me) else { return };
    events::end_contacts_of(ctx, member);
    // It takes two deferrals. A call that is deferred from here still runs before `on_destroy`,
    // which may want the body. One that is deferred from that call runs after the whole cascade.
    extend::defer(ctx, me.id(), move |ctx| remove_after_queued_hooks(ctx, member));
}

/// Runs for every entity that teleports.
pub(super) fn teleport(ctx: &mut Ctx<'_, dyn AnyEntity>) {
    if let Some(member) = Simulation::of(ctx).members().find(ctx, ctx.me()) {
        Simulation::of_mut(ctx).bodies_mut().note_teleport(member);
    }
}

fn remove_after_queued_hooks<T: ?Sized + 'static>(ctx: &mut Ctx<'_, T>, member: MemberId) {
    extend::defer(ctx, ctx.me().id(), move |ctx| Simulation::of_mut(ctx).remove_member(member));
}
