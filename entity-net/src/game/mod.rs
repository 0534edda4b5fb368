//! What game code can do with the network, from a hook or from the main loop.
//!
//! Most of these calls write to the world's `Session`, which the server or client reads after the
//! tick. Predicted spawns, rewinds and the server's RPCs to itself act at once.

mod ctx;
mod reply;
mod rpc;
mod scope;

pub use ctx::NetCtx;
pub use reply::Reply;
pub use rpc::RpcOutcome;
pub use scope::{NetScope, SpawnOwner};
