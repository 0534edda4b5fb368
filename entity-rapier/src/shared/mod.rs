//! All that is the same in 2D and 3D. It takes what differs from the module that includes it.
//!
//! Each layer uses only those below it:
//!
//! | Layer | Modules |
//! |---|---|
//! | the public API | `plugin`, `attach`, `scope`, `transform` |
//! | what runs in step with the world's hooks | `lifecycle`, and below it `events` |
//! | the world's resource, and the order of a step | `simulation` |
//! | one kind of state each | `bodies`, `colliders`, `joints`, `mounts`, `velocities`, `contacts`, `engine` |
//! | who owns that state, and where its poses go | `members`, `field` |

mod attach;
mod bodies;
mod colliders;
mod contacts;
mod engine;
mod events;
mod field;
mod joints;
mod lifecycle;
mod members;
mod mounts;
mod plugin;
mod prune;
mod scope;
mod simulation;
mod transform;
mod velocities;

pub use attach::Attach;
pub use joints::Strength;
pub use plugin::Physics;
pub use scope::PhysicsScope;

use super::{CollisionBegin, CollisionEnd, PLUGIN_NAME, Transform, Velocity, rapier, space};

/// A fixed target, so that users' log filters do not depend on how modules are arranged.
const LOG_TARGET: &str = "entity_rapier";
