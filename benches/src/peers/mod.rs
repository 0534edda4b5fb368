//! The same workloads on the libraries that a user would pick instead.

pub mod local;
pub mod replicon;
pub mod replicon_motion;
