//! The resource through which Bevy's systems reach the game.

use std::any::Any;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use bevy_ecs::prelude::{Entity as BevyEntity, Resource};
use entity_core::{EntityRef, World, extend};

use crate::GameSide;
use crate::mirrors::Mirrors;

/// The world, server or client that the [`GamePlugin`](crate::GamePlugin) runs.
///
/// A world cannot be shared between threads, so a system takes `ResMut<Game>` even to read it.
#[derive(Resource)]
pub struct Game {
    /// The lock makes the resource `Sync`.
    side: Mutex<Box<dyn GameSide>>,
    pub(crate) mirrors: Mirrors,
    /// No other game has it.
    pub(crate) serial: u64,
}

impl Game {
    /// Insert it to start a game, or to start another. Remove it to end the game and its mirrors.
    pub fn new(side: impl GameSide) -> Self {
        static GAMES: AtomicU64 = AtomicU64::new(0);
        let serial = GAMES.fetch_add(1, Ordering::Relaxed);
        Self { side: Mutex::new(Box::new(side)), mirrors: Mirrors::default(), serial }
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
        self.mirrors.of(entity.id()).or_else(|| {
            // A predicted spawn may have taken the server's id.
            let side = self.side.lock().unwrap_or_else(PoisonError::into_inner);
            self.mirrors.of(extend::current_id(side.world(), entity.id())?)
        })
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
