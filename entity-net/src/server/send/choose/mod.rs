//! The first stage: what one client should be told.

mod events;
mod values;

pub(super) use events::{ChosenEvents, RequiredValues};
pub(super) use values::{Candidate, ChosenValues};
