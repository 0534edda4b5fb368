//! A world, a server or a client of [`entity_core`] inside a Bevy app.
//!
//! The [`GamePlugin`] advances it once a frame, keeps a Bevy entity for each of its entities, writes
//! their interpolated values to components, and passes its events on as messages.
//!
//! ```
//! use bevy_app::prelude::*;
//! use bevy_ecs::prelude::*;
//! use entity_bevy::prelude::*;
//!
//! #[entity]
//! struct Ball {
//!     #[sync(interpolate)]
//!     height: f32,
//! }
//!
//! #[derive(Component, Default)]
//! struct Height(f32);
//!
//! let mut world = GameWorld::builder().register::<Ball>().build()?;
//! let ball = world.spawn::<Ball>(|ball| ball.height = 3.0);
//!
//! let mut app = App::new();
//! app.add_plugins(GamePlugin::new(world).write(|ball: &Ball, mut height: Mut<Height>| {
//!     height.0 = ball.height;
//! }));
//! app.update();
//! let mirror = app.world().resource::<Game>().mirror_of(ball).unwrap();
//! assert_eq!(app.world().get::<Height>(mirror).unwrap().0, 3.0);
//! # Ok::<(), entity_core::SetupError>(())
//! ```
//!
//! | Feature | The game can also be |
//! |---|---|
//! | `net` | a `Server` or a `Client`, whose packets your own systems carry |
//! | `udp`, the default | those, a `UdpServer` or a `UdpClient` |

mod frame;
mod game;
mod heard;
mod mirrors;
mod plugin;
mod rules;
mod side;

pub use game::Game;
pub use heard::Heard;
pub use mirrors::Mirror;
pub use plugin::{GamePlugin, GameSystems};
pub use side::GameSide;

/// What a game needs, under names that Bevy's prelude leaves free: `use entity_bevy::prelude::*;`
///
/// It takes the place of the preludes of `entity_core` and `entity_net`. Their `World`, `Entity` and
/// `EntityRef` are `GameWorld`, `GameEntity` and `GameRef` here.
pub mod prelude {
    pub use entity_core::{
        AnyEntity, Binding, Change, CreationState, Ctx, DestroyReason, Destroyed,
    };
    pub use entity_core::{Entity as GameEntity, EntityRef as GameRef, World as GameWorld};
    pub use entity_core::{Identity, Phase, Scope, SpawnOptions, SyncValue};
    pub use entity_core::{TimeMode, WorldBuilder, entity};
    #[cfg(feature = "net")]
    pub use entity_net::prelude::*;

    pub use crate::{Game, GamePlugin, GameSystems, Heard, Mirror};
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/bevy.md")]
struct Manual;
