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

// The Golomb orders for the time between two requests, and for a message's events and bytes of chunks.
const VIEW_ORDER: u32 = 10;
const COUNT_ORDER: u32 = 1;
const LENGTH_ORDER: u32 = 5;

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

/// Writes or reads the messages of one stream, whose times are differences from the ones before.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MessageCoder {
    tick: u64,
    view: ViewTime,
}

impl MessageCoder {
    pub(crate) fn write(&mut self, out: &mut BitWriter, message: Message<'_>) {
        match message {
            Message::Hello { manifest } => {
                out.bits(HELLO, KIND_BITS);
                out.text(manifest);
            }
            Message::Request { entity, method, view, before_tick, wants_answer, arguments } => {
                out.bits(REQUEST, KIND_BITS);
                out.id(entity);
                out.small(method);
                view.write(out, std::mem::replace(&mut self.view, view), VIEW_ORDER);
                out.option(before_tick, |out, tick| {
                    self.write_tick(out, tick);
                    out.flag(wants_answer);
                });
                out.raw(arguments);
            }
            Message::Welcome { client, send_every } => {
                out.bits(WELCOME, KIND_BITS);
                out.count(client.number());
                out.small(send_every);
            }
            Message::Events(EventMessage { version, needs_large, chunks, event_count, events }) => {
                out.bits(EVENTS, KIND_BITS);
                self.write_tick(out, version.tick);
                let is_unusual = version.amendment > 0 || needs_large > 0;
                out.flag(is_unusual);
                if is_unusual {
                    out.count(version.amendment);
                    out.count(needs_large);
                }
                out.length(event_count, COUNT_ORDER);
                out.length(chunks.len() as u64, LENGTH_ORDER);
                out.raw(chunks);
                out.raw(events);
            }
        }
    }

    pub(crate) fn read<'a>(&mut self, bytes: &'a [u8]) -> Decoded<Message<'a>> {
        let input = &mut BitReader::new(bytes);
        match input.bits(KIND_BITS)? {
            HELLO => Ok(Message::Hello { manifest: input.text()? }),
            REQUEST => {
                let (entity, method) = (input.id()?, input.small()?);
                let view = ViewTime::read(input, self.view, VIEW_ORDER)?;
                self.view = view;
                let before_tick = input.option(|input| self.read_tick(input))?;
                let wants_answer = before_tick.is_some() && input.flag()?;
                let arguments = input.rest();
                Ok(Message::Request { entity, method, view, before_tick, wants_answer, arguments })
            }
            WELCOME => Ok(Message::Welcome {
                client: ClientId(input.count()?),
                send_every: input.small()?,
            }),
            EVENTS => self.read_events(input).map(Message::Events),
            _ => Err(Malformed("a message is of an unknown kind")),
        }
    }

    fn read_events<'a>(&mut self, input: &mut BitReader<'a>) -> Decoded<EventMessage<'a>> {
        let tick = self.read_tick(input)?;
        let unusual = input.option(|input| Ok((input.count()?, input.count()?)))?;
        let (amendment, needs_large) = unusual.unwrap_or_default();
        let event_count = input.length(COUNT_ORDER)?;
        let len = input.length(LENGTH_ORDER)?;
        let (version, chunks) = (Version { tick, amendment }, input.raw(len)?);
        Ok(EventMessage { version, needs_large, chunks, event_count, events: input.rest() })
    }

    fn write_tick(&mut self, out: &mut BitWriter, tick: u64) {
        out.count_near(tick, Some(self.tick + 1), 0);
        self.tick = tick;
    }

    fn read_tick(&mut self, input: &mut BitReader<'_>) -> Decoded<u64> {
        self.tick = input.count_near(Some(self.tick + 1), 0)?;
        Ok(self.tick)
    }
}
