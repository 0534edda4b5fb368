//! Requests: who may send them, how they end, and what has arrived by then.

mod endings;
mod game;
mod local;
mod race;
mod secrecy;
mod values;
