//! The wire format. It is no promise between releases: both ends run one build.
//!
//! Every decoder takes any bytes, and gives [`Malformed`] before it would panic, loop or allocate
//! past its [`Allowance`].

mod bits;
mod chunk;
mod columns;
mod event;
mod input;
mod lists;
mod message;
mod packet;
mod plan;
mod quantize;

pub(crate) use bits::{BitReader, BitWriter};
pub(crate) use chunk::{BLOCK, ChunkHeader, Variant, rank, rows_of};
pub(crate) use columns::{Allowance, Columns};
pub(crate) use event::{Appearance, Event, EventCoder, SpawnKey};
pub(crate) use input::{InputRun, Sample, ViewTime};
pub(crate) use message::Message;
pub(crate) use packet::{Acks, HEADER_ROOM, Packet, Segment, TickHeader};
pub(crate) use plan::Codec;

/// Raised whenever the format changes.
pub(crate) const PROTOCOL: u32 = 1;

/// Ticks, packet numbers and stream offsets stay below this, so sums of them cannot overflow.
pub(crate) const MAX_COUNT: u64 = 1 << 48;

/// Bytes that no sound peer would send, with what is wrong with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed(pub(crate) &'static str);

pub(crate) type Decoded<T> = Result<T, Malformed>;
