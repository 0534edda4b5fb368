//! What happens to a client's entities when it leaves.

use entity_core::{DestroyReason, EntityId, Scope, World, extend};

use crate::peer::ClientId;
use crate::session::{Session, untyped};

/// Destroys what the client owned, and takes it off what outlives it. After a hook's panic, calling
/// it again does the rest.
pub(super) fn dispose_of_belongings(world: &mut World, client: ClientId) {
    let session = Session::of(world);
    let mut owned: Vec<_> = session.owners.owned_by(client).collect();
    // Those that stay come last, so that none changes hands only to die in another's cascade.
    owned.sort_by_key(|&id| outlives_owner(session, id));
    for id in owned {
        let is_alive = world.is_alive(untyped(id));
        let session = Session::of(world);
        // An earlier one's `on_destroy` may have given it away, or destroyed it.
        if !is_alive || session.owners.direct(id) != Some(client) {
            continue;
        }
        if outlives_owner(session, id) {
            session.clear_owner(id);
        } else {
            extend::destroy(world, id, DestroyReason::Disconnected);
        }
    }
}

fn outlives_owner(session: &Session, id: EntityId) -> bool {
    session.server().is_some_and(|server| server.outlives_owner(id))
}
