//! An entity's way from constructor to freed id, and the queue that keeps hooks from nesting.
//!
//! | Step | File |
//! |---|---|
//! | the id is allocated, and the constructor runs | `spawn.rs` |
//! | `on_constructed`, and `on_late_constructed` when its batch ends | `construct.rs` |
//! | `destroy` dooms it | `destroy.rs` |
//! | its last hooks run, and its children follow | `cascade.rs` |
//! | it is dropped, and its id is freed | `removal.rs` |
//!
//! The hooks that any of these owe wait in the queue of `tasks.rs`.

mod cascade;
mod construct;
mod destroy;
mod family_hooks;
mod loaded;
mod removal;
mod spawn;
mod tasks;

pub(crate) use family_hooks::FamilyHooks;
pub(crate) use loaded::Loaded;
pub use spawn::SpawnOptions;
pub(crate) use tasks::{Task, TaskQueue};

use crate::EntityId;

/// The entities that are between two steps of their life.
#[derive(Clone, Default)]
pub(crate) struct Lifecycle {
    batch: construct::OpenBatch,
    family_hooks: family_hooks::OwedFamilyHooks,
    clearing: destroy::Clearing,
    removals: removal::Removals,
    pub(crate) loaded: Loaded,
}

impl Lifecycle {
    /// Has a new entity wait for its `on_late_constructed`.
    #[inline]
    pub(crate) fn join_batch(&mut self, id: EntityId) {
        self.batch.add(id);
    }
}

/// How far an entity has come. States only go forward, each as its hook begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CreationState {
    /// The constructor has run.
    New,
    /// `on_constructed` has begun.
    Constructed,
    /// `on_late_constructed` has begun, and step hooks follow.
    LateConstructed,
    /// `on_destroy` has begun.
    Destroyed,
    /// The id is free for another entity. An unknown reference is in this state too.
    Removed,
}

impl CreationState {
    /// Whether `on_constructed` has begun. It stays true in every later state.
    #[doc(alias = "IsConstructed")]
    pub fn is_constructed(self) -> bool {
        self >= Self::Constructed
    }

    /// Whether `on_destroy` has begun. It stays true once removed.
    #[doc(alias = "IsDestroyed")]
    pub fn is_destroyed(self) -> bool {
        self >= Self::Destroyed
    }

    /// Whether the id is free.
    #[doc(alias = "IsRemoved")]
    pub fn is_removed(self) -> bool {
        self == Self::Removed
    }
}

/// Why an entity is destroyed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DestroyReason {
    /// `destroy` was called on it.
    Destroyed,
    /// Its parent was destroyed.
    ParentDestroyed,
    /// This client no longer sees it. It lives on, on the server.
    OutOfView,
    /// Its owner left, or this client's own connection ended.
    Disconnected,
    /// It was a predicted spawn that the server did not make.
    PredictionWithdrawn,
    /// The world was cleared.
    WorldCleared,
    /// The server or the world was shut down.
    ShutDown,
    /// The world was dropped.
    WorldDropped,
}

/// What a call to `destroy` did. It is fine to ignore.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DestroyOutcome {
    /// This call destroyed the entity.
    Destroyed,
    /// It was not alive.
    AlreadyGone,
    /// Nothing: the entity is synced, and this world is a client.
    NotServer,
}

/// The event that every entity emits just before its `on_destroy`.
#[doc(alias = "DestroyedEvent")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Destroyed {
    /// The entity, which handlers can still read.
    pub entity: crate::EntityRef,
    /// Why.
    pub reason: DestroyReason,
}
