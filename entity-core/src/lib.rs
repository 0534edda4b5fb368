//! Annotate a struct, and it is a game entity: built, stepped and destroyed in a promised order,
//! and ready to replicate with `entity-net`.
//!
//! ```
//! use entity_core::prelude::*;
//!
//! #[entity]
//! struct Fuse {
//!     #[sync]
//!     #[init(3)]
//!     ticks_left: u8,
//! }
//!
//! #[entity]
//! impl Fuse {
//!     fn on_update(&mut self, ctx: &mut Ctx<Self>) {
//!         self.ticks_left -= 1;
//!         if self.ticks_left == 0 {
//!             ctx.destroy(ctx.me());
//!         }
//!     }
//!
//!     fn on_destroy(&mut self) {
//!         println!("bang");
//!     }
//! }
//!
//! let mut world = World::builder().register::<Fuse>().build()?;
//! let fuse = world.spawn::<Fuse>(|fuse| fuse.ticks_left = 2);
//! world.step();
//! assert_eq!(world.get(fuse).unwrap().ticks_left, 1);
//! world.step();
//! assert!(world.get(fuse).is_none());
//! # Ok::<(), entity_core::SetupError>(())
//! ```
//!
//! | To learn about | See |
//! |---|---|
//! | attributes and hooks | [`#[entity]`](macro@entity) |
//! | spawning, finding and destroying; family, tags, events and resources | [`Scope`], [`Ctx`] |
//! | runners, phases and time | [`WorldBuilder`], [`World`] |
//! | deadlines and cooldowns | [`Timer`] |
//! | what can be synced | [`SyncValue`](trait@SyncValue) |
//! | seeing what is in a world | [`Scope::inspect`], [`inspect`] |
//! | adding a network layer or a physics engine | [`extend`] |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `glam027`, `glam032`, `glam033`, `glam034` | `SyncValue` for the vectors and `Quat` of glam 0.27, 0.32, 0.33 or 0.34 |
//! | `mint` | `SyncValue` for mint's vectors, points and quaternion |
//! | `rayon` | step hooks with `#[phase(parallel)]` run on rayon's pool, and not in order |
//! | `serde` | `#[entity(save)]`, and serde for every `SyncValue` here; `entity-save` turns it on |
//! | `tracing` | a span for each phase and for each hook, of which none is inside another hook's |

// Generated code names this crate, also in its own tests.
extern crate self as entity_core;

mod authority;
mod builder;
mod changes;
mod checksum;
mod class;
pub mod contact;
mod ctx;
mod error;
mod events;
pub mod extend;
mod family;
mod fork_error;
mod grouped;
mod id;
pub mod inspect;
mod interpolation;
mod journal;
mod lifecycle;
mod lookup;
mod overlay;
mod prediction;
mod resources;
mod riding;
#[cfg(feature = "serde")]
mod saving;
mod schedule;
mod scope;
#[cfg(feature = "tracing")]
mod spans;
mod state;
mod storage;
mod tag;
mod timer;
mod type_map;
mod value;
mod warnings;
mod world;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use builder::WorldBuilder;
pub use changes::Change;
pub use class::{AnyEntity, ClassId, Controlled, Entity, Identity, Implements, Kind};
pub use class::{Predicted, Rpc, Side, Singleton};
pub use ctx::Ctx;
pub use entity_macros::{SyncValue, entity};
pub use error::{LookupError, ParentError, SetupError, SpawnError};
pub use events::{Listener, Subscription};
pub use fork_error::ForkError;
pub use id::{EntityId, EntityRef};
pub use lifecycle::{CreationState, DestroyOutcome, DestroyReason, Destroyed, SpawnOptions};
pub use lookup::Lookup;
pub use schedule::{Binding, ExecutionOrder, Frame, Phase, TimeMode};
pub use scope::Scope;
pub use tag::Tag;
pub use timer::Timer;
pub use value::SyncValue;
pub use world::World;

/// What nearly every game uses: `use entity_core::prelude::*;`
pub mod prelude {
    pub use crate::{AnyEntity, Binding, Change, CreationState, Ctx, DestroyReason, Destroyed};
    pub use crate::{Entity, EntityRef, Identity, Phase, Scope, SpawnOptions, SyncValue};
    pub use crate::{TimeMode, World, WorldBuilder, entity};
}
