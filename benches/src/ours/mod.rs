//! The workloads on this library, through its public API.

pub mod fork;
pub mod game;
pub mod interest;
pub mod local;
pub mod memory;
pub mod network;
pub mod save;
mod session;
