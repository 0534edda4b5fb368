//! The game, the session and the edits of the seeded tests, for the fuzz targets to drive.

#[path = "../../tests/hostile/damage.rs"]
mod damage;
#[path = "../../tests/hostile/game.rs"]
mod game;
#[path = "../../entity-save/tests/save/game.rs"]
pub mod saved_game;
#[path = "../../tests/hostile/session.rs"]
mod session;

pub use damage::{Traffic, damage};
pub use session::{HONEST, feed_client, feed_server};
