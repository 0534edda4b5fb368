//! What happens to a client's entities when it leaves.

use entity_core::{DestroyReason, EntityId, EntityRef, Scope, World, extend};

use crate::peer::ClientId;
use crate::session::{LeftBehind, Session, owner_of, untyped};

/// Destroys what the client owned, as one cascade, and takes it off what outlives it. After a hook's
/// panic, calling it again does the rest.
pub(super) fn dispose_of_belongings(world: &mut World, client: ClientId) {
    let mut owned: Vec<_> = Session::of(world).owners.owned_by(client).collect();
    loop {
        // An earlier one's `on_destroy` may give a later one away, or decide whether it stays.
        owned.retain(|&id| world.is_alive(untyped(id)));
        if !owned.iter().any(|&id| goes_with(world, id, client)) {
            break;
        }
        spare_strangers(world, &owned, client);
        let is_due = |world: &World, id| goes_with(world, id, client);
        extend::destroy_together(world, &owned, DestroyReason::Disconnected, is_due);
    }
    // Those that stay come last, so that none changes hands only to die in another's cascade.
    let session = Session::of(world);
    owned.retain(|&id| session.owners.direct(id) == Some(client));
    leave_behind(world, &owned);
}

/// Takes the owner off entities that outlive it, and keeps them from passing to their parents'.
fn leave_behind(world: &mut World, orphans: &[EntityId]) {
    for &id in orphans {
        Session::of(world).clear_owner(id);
    }
    // Asked while they all still inherit, so that one under another is in that one's family too.
    let mut left_behind = Vec::new();
    for &id in orphans {
        if let Some(parent) = world.parent(untyped(id)) {
            left_behind.push(match owner_of(world, id) {
                Some(_) => (id, LeftBehind::WithAnotherPlayer),
                None => (id, LeftBehind::Under(parent.id())),
            });
        }
    }
    for (id, how) in left_behind {
        Session::of(world).owners.leave_behind(id, how);
    }
}

/// Takes the entities that are not the leaver's out from under those that go with it.
fn spare_strangers(world: &mut World, owned: &[EntityId], client: ClientId) {
    let Some(Session { owners, .. }) = Session::get(world) else { return };
    let mut doomed: Vec<_> =
        owned.iter().copied().filter(|&id| goes_with(world, id, client)).collect();
    let mut strangers = Vec::new();
    while let Some(parent) = doomed.pop() {
        for child in world.children(untyped(parent)).map(EntityRef::id) {
            match owners.direct(child) {
                // It is among the doomed already.
                Some(_) if goes_with(world, child, client) => {}
                Some(owner) if owner != client => strangers.push(child),
                None if !owners.inherits(child, parent) => strangers.push(child),
                _ => doomed.push(child),
            }
        }
    }
    for stranger in strangers {
        world.clear_parent(untyped(stranger));
    }
}

fn goes_with(world: &World, id: EntityId, client: ClientId) -> bool {
    Session::get(world).is_some_and(|session| {
        let outlives = session.server().is_some_and(|server| server.outlives_owner(id));
        session.owners.direct(id) == Some(client) && !outlives
    })
}
