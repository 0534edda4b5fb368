//! The second stage: turns what was chosen for one client into bytes.
//!
//! The [`ChunkCache`] is all that clients share. The rest touches only one client's own state.

mod chunks;
mod events;
mod large;
mod rows;
mod values;

pub(super) use chunks::ChunkCache;
pub(super) use events::EventEncoder;
pub(super) use values::{Outcome, ReadyChunk, Room, ValueEncoder};
