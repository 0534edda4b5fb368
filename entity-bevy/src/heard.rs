//! The game's events as Bevy's messages.

use bevy_ecs::prelude::{Entity as BevyEntity, Message, World as BevyWorld};
use entity_core::{EntityRef, Listener, World};

/// An event of the game, for a `MessageReader`; see [`GamePlugin::forward`](crate::GamePlugin::forward).
#[derive(Message, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Heard<E> {
    /// The event.
    pub event: E,
    /// The entity that emitted it. `None` for a broadcast.
    pub source: Option<EntityRef>,
    /// The source's mirror. `None` for a broadcast, and if the source is gone.
    pub mirror: Option<BevyEntity>,
}

/// Passes on the events of one type.
pub(crate) trait Forward: Send + Sync {
    /// Turns to a new game.
    fn listen(&mut self, world: &mut World);

    fn forward(&self, mirror_of: &dyn Fn(EntityRef) -> Option<BevyEntity>, bevy: &mut BevyWorld);
}

impl<E: Clone + Send + Sync + 'static> Forward for Option<Listener<E>> {
    fn listen(&mut self, world: &mut World) {
        *self = Some(world.listen());
    }

    fn forward(&self, mirror_of: &dyn Fn(EntityRef) -> Option<BevyEntity>, bevy: &mut BevyWorld) {
        for (source, event) in self.iter().flat_map(Listener::drain) {
            bevy.write_message(Heard { event, source, mirror: source.and_then(mirror_of) });
        }
    }
}
