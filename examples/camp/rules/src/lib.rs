//! The rules of a small co-op game, with no renderer and no socket. Heroes leave a campfire to open
//! chests, fight off the wolves that guard them, and ride a cart.
//!
//! Read `creatures` first, and then `places`. `player` is what a window or a page calls, and
//! [`figures`] is what they draw.

mod creatures;
pub mod figures;
mod places;
mod player;

use std::time::Duration;

pub use creatures::{Body, Controls, FULL_HEALTH, Hero, Swung, Wolf};
use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_save::{Saves, Scene, SceneError};
pub use glam::Vec2;
pub use places::{Campfire, Cart, Chest, Refusal};
pub use player::{Keys, Player};

/// How far a hero reaches, with a sword or a hand, in metres.
pub const REACH: f32 = 1.8;

/// For how long a player who has lost the connection keeps their hero awake.
pub const REJOIN_TIME: Duration = Duration::from_secs(30);

/// What the server and every client have in common.
pub fn rules() -> WorldBuilder {
    World::builder()
        .register::<Hero>()
        .register::<Wolf>()
        .register::<Campfire>()
        .register::<Chest>()
        .register::<Cart>()
        .register::<Player>()
        .plugin(Saves::new().game("camp"))
        .strict(true)
}

/// The network's settings, for both sides.
pub fn config() -> Config {
    Config::new()
        .rejoin_within(REJOIN_TIME)
        .ease_corrections(Duration::from_millis(150))
        // What fits in a browser's datagram.
        .max_packet_bytes(1100)
}

/// Fills a server's empty world with the level.
pub fn spawn_level(world: &mut World) -> Result<(), SceneError> {
    Scene::from_bytes(include_bytes!("../camp.ron"))?.spawn(world).map(drop)
}

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/camp.md")]
struct Manual;
