//! An ordered stream of messages over packets that get lost, repeated and reordered.
//!
//! Each message is its length and then its bytes. A packet carries one segment of those bytes.

mod range_set;
mod receive;
mod send;
#[cfg(test)]
mod tests;

pub(crate) use receive::ReceiveStream;
pub(crate) use send::SendStream;

/// How far the sender may run ahead of what has arrived with no gap.
const WINDOW: u64 = 4 << 20;

/// The memory that a buffer keeps once a burst, such as a join, is over.
const IDLE_CAPACITY: usize = 32 << 10;
