//! A client's two clocks: one behind the server to draw by, and one ahead of it to predict by.
//!
//! Each measures how far from the local time it must be, takes the worst of the last seconds, and
//! moves there by running a little fast or slow. Times here are in ticks, unless they say otherwise.

mod draw;
mod lead;
mod local;
mod recent_max;

pub(super) use draw::DrawClock;
pub(super) use lead::LeadClock;
pub(super) use local::{LocalTime, scaled};

/// An error of more than this many seconds is jumped over.
const JUMP_SECONDS: f64 = 0.5;
