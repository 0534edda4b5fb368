//! What travels in the ordered stream.

use entity_core::EntityId;

use super::{BitReader, BitWriter, Decoded, Malformed, ViewTime};
use crate::ClientId;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Message<'a> {
    /// From a client, first: what its build syncs, a line for each thing.
    Hello { manifest: &'a str },
    /// From a client: an RPC.
    Request { entity: EntityId, method: u32, view: ViewTime, arguments: &'a [u8] },
    /// From the server, first.
    Welcome { client: ClientId, send_every: u32 },
    /// From the server: a tick's events, after the values that they need.
    Batch { tick: u64, chunks: &'a [u8], event_count: u64, events: &'a [u8] },
}

impl<'a> Message<'a> {
    pub(crate) fn write(&self, out: &mut BitWriter) {
        match *self {
            Self::Hello { manifest } => {
                out.bits(0, 2);
                out.bytes(manifest.as_bytes());
            }
            Self::Request { entity, method, view, arguments } => {
                out.bits(1, 2);
                out.id(entity);
                out.small(method);
                view.write(out);
                out.raw(arguments);
            }
            Self::Welcome { client, send_every } => {
                out.bits(2, 2);
                out.count(client.0);
                out.small(send_every);
            }
            Self::Batch { tick, chunks, event_count, events } => {
                out.bits(3, 2);
                out.count(tick);
                out.count(event_count);
                out.bytes(chunks);
                out.raw(events);
            }
        }
    }

    pub(crate) fn read(bytes: &'a [u8]) -> Decoded<Self> {
        let input = &mut BitReader::new(bytes);
        Ok(match input.bits(2)? {
            0 => Self::Hello { manifest: input.text()? },
            1 => Self::Request {
                entity: input.id()?,
                method: input.small()?,
                view: ViewTime::read(input)?,
                arguments: input.rest(),
            },
            2 => Self::Welcome { client: ClientId(input.count()?), send_every: input.small()? },
            _ => Self::Batch {
                tick: input.count()?,
                event_count: input.count()?,
                chunks: input.bytes()?,
                events: input.rest(),
            },
        })
    }
}

impl Malformed {
    pub(crate) const OUT_OF_TURN: Self = Self("a message came out of turn");
}
