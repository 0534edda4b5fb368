//! What travels in the stream of events.

use entity_core::EntityId;

use super::bits::{BitReader, BitWriter};
use super::version::Version;
use super::view_time::ViewTime;
use super::{Decoded, Malformed};
use crate::peer::ClientId;

// A message starts with its kind.
const KIND_BITS: u32 = 2;
const HELLO: u64 = 0;
const REQUEST: u64 = 1;
const WELCOME: u64 = 2;
const EVENTS: u64 = 3;

/// One version's events for one client, with the values that they need.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EventMessage<'a> {
    pub(crate) version: Version,
    /// How many large messages must be read first, for values that are not among `chunks`.
    pub(crate) needs_large: u64,
    pub(crate) chunks: &'a [u8],
    pub(crate) event_count: u64,
    pub(crate) events: &'a [u8],
}

/// One message of the stream of events. The stream frames it, so its last field needs no length.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Message<'a> {
    /// From a client, first: what its build syncs, a line for each thing.
    Hello { manifest: &'a str },
    /// From a client: an RPC. With `before_tick` it waits until the ticks before that one have run,
    /// and only then can it want an answer.
    Request {
        entity: EntityId,
        method: u32,
        view: ViewTime,
        before_tick: Option<u64>,
        wants_answer: bool,
        arguments: &'a [u8],
    },
    /// From the server, first: who the client is, and how many ticks lie between sends.
    Welcome { client: ClientId, send_every: u32 },
    /// From the server.
    Events(EventMessage<'a>),
}

impl<'a> Message<'a> {
    pub(crate) fn write(&self, out: &mut BitWriter) {
        match *self {
            Self::Hello { manifest } => {
                out.bits(HELLO, KIND_BITS);
                out.text(manifest);
            }
            Self::Request { entity, method, view, before_tick, wants_answer, arguments } => {
                out.bits(REQUEST, KIND_BITS);
                out.id(entity);
                out.small(method);
                view.write(out);
                out.option(before_tick, |out, tick| {
                    out.count(tick);
                    out.flag(wants_answer);
                });
                out.raw(arguments);
            }
            Self::Welcome { client, send_every } => {
                out.bits(WELCOME, KIND_BITS);
                out.count(client.number());
                out.small(send_every);
            }
            Self::Events(EventMessage { version, needs_large, chunks, event_count, events }) => {
                out.bits(EVENTS, KIND_BITS);
                version.write(out);
                out.count(needs_large);
                out.count(event_count);
                out.bytes(chunks);
                out.raw(events);
            }
        }
    }

    pub(crate) fn read(bytes: &'a [u8]) -> Decoded<Self> {
        let input = &mut BitReader::new(bytes);
        match input.bits(KIND_BITS)? {
            HELLO => Ok(Self::Hello { manifest: input.text()? }),
            REQUEST => {
                let (entity, method, view) = (input.id()?, input.small()?, ViewTime::read(input)?);
                let before_tick = input.option(BitReader::count)?;
                let wants_answer = before_tick.is_some() && input.flag()?;
                let arguments = input.rest();
                Ok(Self::Request { entity, method, view, before_tick, wants_answer, arguments })
            }
            WELCOME => {
                Ok(Self::Welcome { client: ClientId(input.count()?), send_every: input.small()? })
            }
            EVENTS => Ok(Self::Events(EventMessage {
                version: Version::read(input)?,
                needs_large: input.count()?,
                event_count: input.count()?,
                chunks: input.bytes()?,
                events: input.rest(),
            })),
            _ => Err(Malformed("a message is of an unknown kind")),
        }
    }
}
