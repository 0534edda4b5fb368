//! The wire format. It is no promise between releases: both ends run one build.
//!
//! From the outside in:
//!
//! | Module | Codes |
//! |---|---|
//! | [`packet`], [`acks`], [`tick_header`], [`reference`] | a packet's headers, around its body |
//! | [`message`], [`event`], [`answer`], [`large`] | what travels in the ordered streams |
//! | [`chunk`], [`seats`], [`input`] | the bodies of the server's packets, and of a client's |
//! | [`columns`], [`value`] | rows of synced values, as differences from older rows |
//! | [`trend`], [`births`], [`rotation`] | what those rows are expected to be |
//! | [`codec`], [`quantize`] | floats as whole numbers, and where a type has them |
//! | [`bits`] | single numbers |
//!
//! Every decoder takes any bytes, and gives [`Malformed`] before it would panic, loop or allocate
//! past its [`Allowance`].

mod acks;
mod allowance;
mod answer;
mod births;
mod bits;
mod block;
mod chunk;
mod codec;
mod columns;
mod event;
mod input;
mod lane;
mod large;
mod message;
mod packet;
mod quantize;
mod reference;
mod rotation;
mod seats;
mod tick_header;
mod trend;
mod value;
mod version;
mod view_time;

pub(crate) use acks::Acks;
pub(crate) use allowance::Allowance;
pub(crate) use answer::Answer;
pub(crate) use births::Births;
pub(crate) use bits::{BitReader, BitWriter};
pub(crate) use block::{SEATS_PER_BLOCK, mask_of, rank, seats_in};
pub(crate) use chunk::{ChunkBits, ChunkHeader, Visibility};
pub(crate) use codec::Codec;
pub(crate) use columns::{Basis, Columns};
pub(crate) use event::{Appearance, Event, EventCoder, SpawnKey};
pub(crate) use input::{InputCoder, InputRun, Sample, SampleRef};
pub(crate) use lane::{Lane, Lanes};
pub(crate) use large::{LargeMessage, SeatName};
pub(crate) use message::{EventMessage, Message, MessageCoder};
pub(crate) use packet::{DataPacket, Goodbye, HEADER_ROOM, IP_AND_UDP_BYTES, Packet, Segment};
pub(crate) use reference::Reference;
pub(crate) use tick_header::TickHeader;
pub(crate) use trend::{Trend, Young};
pub(crate) use version::{MessageCounts, Version};
pub(crate) use view_time::ViewTime;

use crate::peer::DisconnectReason;

/// Raised whenever the format changes.
pub(crate) const PROTOCOL: u32 = 5;

/// Ticks, packet numbers and stream offsets stay below this, so sums of them cannot overflow.
pub(crate) const MAX_COUNT: u64 = 1 << 48;

/// Bytes that no sound peer would send, with what is wrong with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed(pub(crate) &'static str);

impl Malformed {
    /// A well-formed [`Message`] that the other side should not send, or not at this point.
    pub(crate) const OUT_OF_TURN: Self = Self("a message came out of turn");
}

impl From<Malformed> for DisconnectReason {
    fn from(Malformed(what): Malformed) -> Self {
        Self::Malformed(what.to_owned())
    }
}

/// What a decoder returns.
pub(crate) type Decoded<T> = Result<T, Malformed>;
