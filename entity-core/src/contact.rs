//! The events of a physics engine, the same whichever engine sends them.
//!
//! An engine's crate, such as `entity-rapier`, emits each event from both entities, and each copy
//! names the other one. So an entity subscribes to its own:
//!
//! ```
//! use entity_core::contact::CollisionBegin;
//! use entity_core::prelude::*;
//!
//! #[entity]
//! struct Bumper {
//!     crates_hit: u32,
//! }
//!
//! #[entity]
//! impl Bumper {
//!     fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
//!         ctx.subscribe(ctx.me(), |bumper, _ctx, hit: &CollisionBegin| {
//!             if hit.tag.as_deref() == Some("crate") {
//!                 bumper.crates_hit += 1;
//!             }
//!         });
//!     }
//! }
//! # #[entity]
//! # struct Crate {}
//! # let mut world = World::builder().register::<Bumper>().register::<Crate>().build()?;
//! # let (bumper, other) = (world.spawn::<Bumper>(|_| {}), world.spawn::<Crate>(|_| {}));
//!
//! // What an engine does when the two meet.
//! world.emit(bumper, CollisionBegin::new(other.any(), Some("crate".into())));
//! assert_eq!(world.get(bumper).unwrap().crates_hit, 1);
//! # Ok::<(), entity_core::SetupError>(())
//! ```
//!
//! An engine reports pairs of entities, not pairs of shapes, and gives every begin one end, also
//! when either entity is destroyed first. [`extend::on_dying`](crate::extend::on_dying) is the
//! place to send those ends from.

use crate::{EntityRef, Tag};

macro_rules! contact_events {
    ($($(#[$attribute:meta])* $name:ident)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct $name {
            /// The other entity.
            pub other: EntityRef,
            /// The other entity's tag.
            pub tag: Option<Tag>,
        }

        impl $name {
            /// The event, for a physics engine to emit.
            pub fn new(other: EntityRef, tag: Option<Tag>) -> Self {
                Self { other, tag }
            }
        }
    )*};
}

contact_events! {
    /// The entity has begun to touch another, in 3D.
    #[doc(alias = "CollisionBeginEvent")]
    CollisionBegin

    /// The entity no longer touches another, in 3D.
    #[doc(alias = "CollisionEndEvent")]
    CollisionEnd

    /// The entity has begun to touch another, in 2D.
    #[doc(alias = "Collision2DBeginEvent")]
    Collision2dBegin

    /// The entity no longer touches another, in 2D.
    #[doc(alias = "Collision2DEndEvent")]
    Collision2dEnd

    /// The entity has entered another's sensor, or another has entered its own, in 2D or 3D.
    #[doc(alias = "TriggerBeginEvent")]
    TriggerBegin

    /// The entity has left another's sensor, or another has left its own, in 2D or 3D.
    #[doc(alias = "TriggerEndEvent")]
    TriggerEnd
}

/// A joint carried more than it could bear, and is gone.
#[doc(alias = "JointBreakEvent")]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointBreak {
    /// The entity at the joint's other end.
    pub other: EntityRef,
    /// The other entity's tag.
    pub tag: Option<Tag>,
    /// The size of the force on the joint as it broke: newtons, if the world is in SI units.
    pub force: f32,
    /// The size of the torque about the joint as it broke: newton metres, in SI units.
    pub torque: f32,
}

impl JointBreak {
    /// The event, for a physics engine to emit.
    pub fn new(other: EntityRef, tag: Option<Tag>, force: f32, torque: f32) -> Self {
        Self { other, tag, force, torque }
    }
}
