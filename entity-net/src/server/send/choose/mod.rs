//! The first stage: what one client should be told.

mod events;
mod required;
mod values;
mod visibility;

pub(super) use events::ChosenEvents;
pub(super) use required::RequiredValues;
pub(super) use values::{Candidate, ChosenValues};
