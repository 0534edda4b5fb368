//! Inputs, prediction, interpolation and lag compensation, at a round trip of 150 ms.

mod change_hooks;
mod clocks;
mod corrections;
mod debugging;
mod easing;
mod family;
mod first_references;
mod game;
mod handover;
mod inputs;
mod interpolation;
mod mispredicted;
mod pace;
mod parts;
mod payloads;
mod property;
mod replay;
mod replay_check;
mod requests;
mod rewind;
mod riding;
mod rig;
mod runners;
mod spawns;
mod timer_crossings;
mod timers;
