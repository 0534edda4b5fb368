//! Browsers as clients of an [`entity_net`] server, over WebTransport's datagrams.
//!
//! | On | Use | Feature |
//! |---|---|---|
//! | the server | [`Gateway`], beside its `UdpServer` | `gateway` |
//! | the page, built for `wasm32-unknown-unknown` | [`WebClient`] | `browser` |
//!
//! Both are on by default. A browser is a client like any other, with the same tokens and user ids.
//! The game's `Config` needs `max_packet_bytes(entity_web::MAX_PACKET_BYTES)`.

#[cfg(feature = "browser")]
mod browser;
#[cfg(any(feature = "browser", feature = "gateway"))]
mod error;
#[cfg(all(feature = "gateway", not(target_family = "wasm")))]
mod gateway;
#[cfg(any(feature = "browser", feature = "gateway"))]
mod greeting;

#[cfg(feature = "browser")]
pub use browser::{Ticket, WebClient};
#[cfg(any(feature = "browser", feature = "gateway"))]
pub use error::WebError;
#[cfg(all(feature = "gateway", not(target_family = "wasm")))]
pub use gateway::{Certificate, Gateway};

/// The longest packet that fits in a WebTransport datagram on every path, for
/// [`Config::max_packet_bytes`](entity_net::Config::max_packet_bytes).
pub const MAX_PACKET_BYTES: usize = 1100;

#[cfg(doctest)]
#[doc = include_str!("../../docs/web.md")]
struct Manual;
