//! [Rapier](https://rapier.rs) physics for `entity-core`. An entity attaches bodies, colliders and
//! joints; its pose arrives in a field, and its contacts as the events of [`entity_core::contact`].
//!
//! ```
//! use entity_core::contact::CollisionBegin;
//! use entity_core::prelude::*;
//! use entity_rapier::dim3::{Attach, Physics, Transform, rapier::prelude::*};
//!
//! #[entity]
//! struct Floor {}
//!
//! #[entity]
//! impl Floor {
//!     fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
//!         ctx.set_tag(ctx.me(), "floor");
//!         ctx.attach_collider(ColliderBuilder::cuboid(10.0, 0.5, 10.0), None);
//!     }
//! }
//!
//! #[entity]
//! struct Crate {
//!     #[sync(interpolate)]
//!     transform: Transform,
//!     landed: bool,
//! }
//!
//! #[entity]
//! impl Crate {
//!     fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
//!         let body = ctx.attach_body(self, RigidBodyBuilder::dynamic(), |me| &mut me.transform);
//!         ctx.attach_collider(ColliderBuilder::cuboid(0.5, 0.5, 0.5), Some(body));
//!         ctx.subscribe(ctx.me(), |me, _ctx, hit: &CollisionBegin| {
//!             me.landed |= hit.tag.as_deref() == Some("floor");
//!         });
//!     }
//! }
//!
//! let game = World::builder().register::<Floor>().register::<Crate>().plugin(Physics::new());
//! let mut world = game.build()?;
//! world.spawn::<Floor>(|_| {});
//! let falling = world.spawn::<Crate>(|falling| falling.transform.translation.y = 3.0);
//! for _ in 0..100 {
//!     world.step();
//! }
//! let fallen = world.get(falling).unwrap();
//! assert!(fallen.landed);
//! assert!((fallen.transform.translation.y - 1.0).abs() < 0.01);
//! # Ok::<(), entity_core::SetupError>(())
//! ```
//!
//! # Features
//!
//! None is on by default. The two modules have the same items. With `serde`, their `Transform` and
//! `Velocity` can be in saves and scenes.
//!
//! | Feature and module | Engine | Collision events |
//! |---|---|---|
//! | `dim2` | rapier2d | `Collision2dBegin`, `Collision2dEnd` |
//! | `dim3` | rapier3d | `CollisionBegin`, `CollisionEnd` |

// Rapier's two crates have the same names and no traits in common, so `shared` is compiled twice.
#![allow(clippy::duplicate_mod)]

#[cfg(feature = "dim2")]
pub mod dim2;
#[cfg(feature = "dim3")]
pub mod dim3;

#[cfg(doctest)]
#[doc = include_str!("../../docs/physics.md")]
struct Manual;
