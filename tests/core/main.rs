//! A world with no network.

mod bad_input;
mod changes;
mod destroying;
mod end_of_tick;
mod episodes;
mod events;
mod family;
mod forks;
mod handlers;
mod ids;
mod inspecting;
mod lookup;
mod model;
mod ordering;
mod panics;
mod parallel;
mod parts;
mod probe;
mod riding;
mod smoothing;
mod spawning;
mod time;
mod timers;
mod traits;
mod values;
