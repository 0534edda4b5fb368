//! Links with a bandwidth and a queue: each is filled, and none is flooded.
//!
//! `ALL_LINKS=1 cargo test --release -p entity-tests --test net narrow_links -- --nocapture` tries
//! every path and every kind of game, and prints the figures. The number seeds the links.

mod cases;
mod changes;
mod outages;
mod overload;
mod rig;
mod shares;
mod transfers;
