//! Replicates an [`entity_core`] world from a server to its clients, with ownership, views, RPCs,
//! prediction, interpolation and lag compensation.
//!
//! ```
//! use entity_core::prelude::*;
//! use entity_net::prelude::*;
//!
//! #[entity]
//! struct Door {
//!     #[sync]
//!     open: bool,
//! }
//!
//! #[entity]
//! impl Door {
//!     #[rpc(server)]
//!     fn push(&mut self) {
//!         self.open = true;
//!     }
//! }
//!
//! let mut sim = Sim::new(|| World::builder().register::<Door>())?;
//! let player = sim.connect(Link::perfect());
//! let door = sim.server().spawn_with::<Door>(SpawnOptions::new().owner(player), |_| ())?;
//! sim.step();
//!
//! sim.client(player).send_rpc(door, Door::push_rpc());
//! sim.step();
//! sim.step();
//! assert!(sim.client(player).get(door).unwrap().open);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To learn about | See |
//! |---|---|
//! | owners, RPCs, requests, views and inputs | [`NetScope`], [`NetCtx`] |
//! | send rate, budget, interest and limits | [`Config`] |
//! | testing a game on a bad link | [`Sim`], [`Link`] |
//! | why a prediction was wrong | [`Mispredicted`], [`Sim::check_replays`] |
//! | real sockets and connect tokens | the module `udp`, behind the feature `udp` |
//! | playing on your own server | [`Host`] |
//! | running on a transport of your own | [`Server`], [`Client`] |
//!
//! With the feature `tracing`, each stage of a server and a client has a span, as each hook has.
//! With `rayon`, a server makes its clients' packets on several threads.

mod bit_set;
mod catalog;
mod client;
mod config;
mod connection;
mod facts;
mod game;
mod host;
mod link;
mod peer;
mod readable;
mod recent_ticks;
mod server;
mod session;
mod shared;
mod sim;
mod spans;
mod stats;
#[cfg(feature = "udp")]
pub mod udp;
mod wire;

pub use client::{Client, Mispredicted, MispredictedField, Mistake, Status};
pub use config::{Config, ConfigError};
pub use game::{NetCtx, NetScope, Reply, RpcOutcome, SpawnOwner};
pub use host::Host;
pub use link::Link;
pub use peer::{ClientId, Connected, Departed, DisconnectReason, Disconnected};
pub use peer::{OwnerChanged, RequestError};
pub use server::Server;
pub use sim::Sim;
pub use stats::{LinkStats, Traffic};

/// No packet is longer than this.
pub const MAX_PACKET_BYTES: usize = 1200;

/// What nearly every networked game uses: `use entity_net::prelude::*;`
pub mod prelude {
    pub use crate::{ClientId, Config, Connected, Disconnected, Link, Sim};
    pub use crate::{NetCtx, NetScope, SpawnOwner};
}
