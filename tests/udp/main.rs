//! Real sockets, on loopback only, and a host that plays on its own server.

mod addresses;
mod connections;
mod crowd;
mod hosting;
mod processes;
mod rejoining;
mod table;
mod tokens;
