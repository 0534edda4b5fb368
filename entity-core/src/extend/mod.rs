//! For crates that add to a world, such as a network layer or a physics engine. Games do not need it.
//!
//! | To | Use |
//! |---|---|
//! | run code at a runner and phase, or as entities die or jump | [`set_system`], [`add_system`], [`on_dying`], [`on_teleport`] |
//! | learn which runner has written a value | [`on_turn_end`] |
//! | start over, and be copied | [`on_reset`], [`copy_on_fork`] |
//! | act on what game code asks for | [`before_constructed`], [`defer`], [`destroy`] |
//! | run code around each tick | [`Driver`], [`step`], [`advance`] |
//! | learn what happened, in order, and hold ids back | [`keep_journal`], [`take_journal`], [`changed`], [`release`] |
//! | follow another world | [`build_client`], [`Batch`], [`apply`], [`tick_of_fields`] |
//! | decide what is drawn | [`set_sampler`] |
//! | add facts to an inspection | [`on_inspect`] |
//! | copy fields out and back in | [`capture`], [`restore`], [`peek_mut`], [`save_rollback`], [`overlay`] |
//! | step a subset ahead, and again | [`set_predicted`], [`spawn_predicted`], [`replay`], [`set_tick`] |
//!
//! Synced values are flattened to [`Row`]s, which a [`Schema`] explains. Where a function takes
//! `fields: &[bool]`, that selects among [`ClassInfo::fields`], and an empty slice selects all.

mod authority;
mod drawing;
mod fields;
mod inspecting;
mod replica;
mod riding;
mod systems;

pub use authority::*;
pub use drawing::*;
pub use fields::*;
pub use inspecting::*;
pub use replica::*;
pub use riding::*;
pub use systems::*;

pub use crate::builder::Plugin;
pub use crate::class::{Audience, ClassInfo, FieldInfo, InputInfo, RpcInfo, RpcRun, RpcTarget};
pub use crate::journal::{Entry, EntryKind};
pub use crate::schedule::Driver;
#[doc(hidden)]
pub use crate::value::Mark;
pub use crate::value::{
    Blend, Layout, Leaf, LeafKind, List, ListBuilder, Records, Row, RowMut, Schema, Shape,
};

/// For `entity-save` alone, which is released with this crate. None of it is a promise.
#[cfg(feature = "serde")]
#[doc(hidden)]
pub mod saving {
    pub use crate::saving::*;
}
