//! Replication: a server and its clients, which share nothing but packets.

mod across_cores;
mod authority;
mod between_ticks;
mod departures;
mod destroying;
mod family;
mod far_views;
mod in_memory;
mod in_sync;
mod inheritance;
mod joining;
mod large_values;
mod limits;
mod namesakes;
mod narrow_links;
mod ownership;
mod pacing;
mod packets;
mod panics;
mod parts;
mod probe;
mod random_games;
mod rejoining;
mod requests;
#[cfg(feature = "glam")]
mod rotations;
mod rpcs;
mod scale;
mod secrets;
mod senders;
mod spawning;
mod values;
mod views;
mod wire;
