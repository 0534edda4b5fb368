//! A dedicated server's life under [Agones](https://agones.dev): ready, health, the player count, its
//! address, and a graceful end. With no sidecar, the same code just runs, and still ends on a signal.
//!
//! ```no_run
//! use entity_agones::Agones;
//! use entity_core::prelude::*;
//! use entity_net::udp::{Access, UdpServer};
//! use entity_net::{Config, Server};
//!
//! let mut agones = Agones::from_env()?;
//! let server = Server::new(World::builder(), Config::new())?;
//! let mut server = UdpServer::bind(server, "127.0.0.1:4000", Access::insecure_development())?;
//! agones.ready();
//! while !agones.should_stop() {
//!     server.update();
//!     agones.update(server.world());
//!     server.wait_for_tick();
//! }
//! drop(server);
//! agones.shut_down()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agones;
mod error;
mod game_server;
mod reporter;
mod sidecar;

pub use agones::Agones;
pub use error::AgonesError;

#[cfg(doctest)]
#[doc = include_str!("../../docs/agones.md")]
struct Manual;
