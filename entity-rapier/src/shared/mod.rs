//! All that is the same in 2D and 3D. It takes what differs from the module that includes it.

mod attach;
mod events;
mod joints;
mod load;
mod plugin;
mod poses;
mod scope;
mod simulation;
mod touches;

pub use attach::Attach;
pub use joints::Strength;
pub use plugin::Physics;
pub use scope::PhysicsScope;

use super::{CollisionBegin, CollisionEnd, NAME, Transform, rapier, space};
