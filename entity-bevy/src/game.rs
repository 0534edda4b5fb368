//! The resource through which Bevy's systems reach the game.

use std::any::Any;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use bevy_ecs::prelude::{Entity as BevyEntity, Resource};
use entity_core::{EntityRef, World};

use crate::GameSide;
use crate::mirrors::Mirrors;

/// The world, server or client that the [`GamePlugin`](crate::GamePlugin) runs.
///
/// A world cannot be shared between threads, so a system takes `ResMut<Game>` even to read it.
#[derive(Resource)]
pub struct Game {
    /// It is never locked: it only makes the resource `Sync`.
    side: Mutex<Box<dyn GameSide>>,
    pub(crate) mirrors: Mirrors,
    /// Whether the side is another than in the last frame.
    pub(crate) is_new: bool,
}

impl Game {
    /// Insert it to start a game, or to start another. Remove it to end the game and its mirrors.
    pub fn new(side: impl GameSide) -> Self {
        Self { side: Mutex::new(Box::new(side)), mirrors: Mirrors::default(), is_new: true }
    }

    /// The world, to read it, set inputs and send RPCs.
    pub fn world_mut(&mut self) -> &mut World {
        self.parts().0.world_mut()
    }

    /// What the game was made from, such as a `UdpClient` for its status. `None` if that is no `S`.
    pub fn side_mut<S: GameSide>(&mut self) -> Option<&mut S> {
        (self.parts().0 as &mut dyn Any).downcast_mut()
    }

    /// The Bevy entity for one of the game's, as of the last frame.
    pub fn mirror_of<T: ?Sized>(&self, entity: EntityRef<T>) -> Option<BevyEntity> {
        self.mirrors.of(entity.id())
    }

    pub(crate) fn parts(&mut self) -> (&mut dyn GameSide, &mut Mirrors) {
        (&mut **self.side.get_mut().unwrap_or_else(PoisonError::into_inner), &mut self.mirrors)
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Game").finish_non_exhaustive()
    }
}
