//! A [`Server`](crate::Server) and its [`Client`](crate::Client)s on real UDP sockets, with
//! encryption and connect tokens. It needs the feature `udp`.
//!
//! ```no_run
//! use entity_core::prelude::*;
//! use entity_net::udp::{Access, UdpClient, UdpServer};
//! use entity_net::{Client, Config, Server};
//!
//! # let game = World::builder;
//! let server = Server::new(game(), Config::new())?;
//! let mut server = UdpServer::bind(server, "127.0.0.1:4000", Access::insecure_development())?;
//!
//! let client = Client::new(game(), Config::new())?;
//! let mut client = UdpClient::connect_insecure_development(client, "127.0.0.1:4000")?;
//!
//! loop {
//!     server.update();
//!     client.update();
//!     server.wait_for_tick();
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A game that ships lets players in by [`ConnectToken`]. The handshake and the encryption are
//! those of the `renetcode2` crate.

mod access;
mod buffers;
mod client;
mod clock;
mod doors;
mod eras;
mod error;
mod filter;
mod peers;
mod redial;
#[doc(hidden)]
pub mod relay;
mod route;
mod routes;
mod server;
mod socket;
mod spent;
mod token;

pub use access::Access;
pub use client::UdpClient;
pub use error::UdpError;
pub use server::UdpServer;
pub use token::{ConnectToken, PrivateKey};

/// The same for every build, so that two that differ get far enough to say how.
const PROTOCOL_ID: u64 = u64::from_be_bytes(*b"entitnet");

/// `renetcode2` has room for no more.
const MAX_CLIENTS: usize = 1024;
