//! Users who lose their connection and come back, and stalls that lose nobody theirs.

mod absences;
mod game;
mod reconnecting;
mod replacing;
mod requests;
mod stalls;
