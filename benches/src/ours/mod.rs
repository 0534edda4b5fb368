//! The workloads on this library, through its public API.

pub mod cores;
pub mod fork;
pub mod game;
pub mod interest;
pub mod local;
pub mod memory;
pub mod motion;
pub mod network;
pub mod save;
mod session;
