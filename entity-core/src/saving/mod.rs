//! What `entity-save` needs of a world. Nothing here knows a format.
//!
//! | To | See |
//! |---|---|
//! | reach the saved fields of a class | `fields.rs`, `number.rs`, `classes.rs` |
//! | give references and timers a meaning outside their world | `translator.rs` |
//! | make entities aside, and add all of them or none | `staging.rs` |

mod classes;
mod fields;
mod number;
mod staging;
mod translator;

pub(crate) use classes::SavedClass;
pub use classes::{SavedClasses, is_new, saved_entities, saved_fields};
pub use fields::{FieldKind, Saved, SavedField, SavedFields, SavedStruct};
pub use number::{Number, NumberMut};
pub use staging::{Refused, Staging};
pub(crate) use translator::with_translator;
pub use translator::{Reference, Target, TimerBase, Translator, nobody, translating};

pub use crate::schedule::{SavedClock, SavedRunner};
use crate::{Scope, World, WorldBuilder};

/// Takes back a resource that the builder was given.
pub fn take_resource<R: std::any::Any>(builder: &mut WorldBuilder) -> Option<R> {
    builder.resources.remove().map(|resource| *resource)
}

/// Whether the world is inside a step, as it is for a system.
pub fn is_stepping(world: &World) -> bool {
    world.schedule.is_stepping()
}

/// Whether the world is inside a step, or owes hooks after a panic.
pub fn is_busy(world: &World) -> bool {
    world.schedule.is_stepping() || !world.core.tasks.is_empty()
}

/// Whether the world is a server's or a client's, whose ticks can only go forward.
pub fn is_networked(world: &World) -> bool {
    world.core.is_networked()
}

/// Whether any other world follows this one; see [`followed_if`](crate::extend::followed_if).
pub fn is_followed(world: &World) -> bool {
    world.core.registry.observers().followed.iter().any(|is_followed| is_followed(world))
}

/// The world's time, and how far its runners are.
pub fn clock(world: &World) -> SavedClock {
    world.saved_clock()
}

/// What timers are measured from now, as a scene has them.
pub fn timers_in_seconds(scope: &impl Scope) -> TimerBase {
    let clock = &scope.__world().core.clock;
    TimerBase::Seconds { now: clock.now(), first_unchecked: clock.first_unchecked() }
}
