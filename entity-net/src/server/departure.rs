//! What happens to a client's entities when it leaves.

use entity_core::{DestroyReason, EntityId, Scope, World, extend};

use crate::peer::ClientId;
use crate::session::{Session, untyped};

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
        let is_due = |world: &World, id| goes_with(world, id, client);
        extend::destroy_together(world, &owned, DestroyReason::Disconnected, is_due);
    }
    // Those that stay come last, so that none changes hands only to die in another's cascade.
    let session = Session::of(world);
    for id in owned {
        if session.owners.direct(id) == Some(client) {
            session.clear_owner(id);
        }
    }
}

fn goes_with(world: &World, id: EntityId, client: ClientId) -> bool {
    Session::get(world).is_some_and(|session| {
        let outlives = session.server().is_some_and(|server| server.outlives_owner(id));
        session.owners.direct(id) == Some(client) && !outlives
    })
}
