//! A world with no network.

mod bad_input;
mod changes;
mod destroying;
mod episodes;
mod events;
mod family;
mod ids;
mod lookup;
mod model;
mod ordering;
mod panics;
mod probe;
mod smoothing;
mod spawning;
mod time;
mod traits;
mod values;
