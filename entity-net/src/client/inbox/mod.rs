//! Sorts the server's packets into values, events, and what is known of each tick.
//!
//! Chunks come by three ways: in packets, in event messages and in large messages. Each says how
//! many messages must be read before it, and waits here until they are.

mod ticks;

use std::collections::VecDeque;

use ticks::{CompleteTick, Ticks};

use super::replicas::{Replicas, is_out_of_memory};
use crate::connection::ReceiveStream;
use crate::peer::ClientId;
use crate::wire::{
    Decoded, Lanes, LargeMessage, Malformed, Message, MessageCoder, MessageCounts, TickHeader,
    Version,
};

/// How many packets may wait for a message.
const MOST_WAITING: usize = 1024;

/// The events of one version of the server's world, still coded.
#[derive(Debug)]
pub(super) struct TickEvents {
    pub(super) version: Version,
    pub(super) count: u64,
    pub(super) coded: Vec<u8>,
}

impl TickEvents {
    fn bytes(&self) -> usize {
        size_of::<Self>() + self.coded.len()
    }
}

/// A packet whose values build on a message that has not been read.
#[derive(Debug)]
struct WaitingPacket {
    number: u64,
    header: TickHeader,
    chunks: Vec<u8>,
}

/// What became of a packet's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Receipt {
    /// They are decoded, or are sure to be. The server may use them as a baseline.
    Kept,
    /// There is no room for them to wait.
    Dropped,
    /// They make no sense, or are too old to.
    Rejected,
}

/// What has arrived, and waits for its tick to be drawn.
#[derive(Debug, Default)]
pub(super) struct Inbox {
    client: Option<ClientId>,
    events: VecDeque<TickEvents>,
    /// How many messages of each stream have been read.
    read: MessageCounts,
    /// In the order of their arrival, since one may be the baseline of a later one.
    waiting: VecDeque<WaitingPacket>,
    ticks: Ticks,
    message_coder: MessageCoder,
}

impl Inbox {
    /// The id that the server has welcomed this client with.
    pub(super) fn client(&self) -> Option<ClientId> {
        self.client
    }

    /// The newest tick that any packet has named.
    pub(super) fn newest_tick(&self) -> Option<u64> {
        self.ticks.newest()
    }

    /// The newest tick up to which every event has arrived. Its floor allows for waiting packets.
    pub(super) fn complete_tick(&mut self) -> Option<CompleteTick> {
        let mut complete = self.ticks.complete(self.read)?;
        for packet in &self.waiting {
            complete.floor = complete.floor.min(packet.header.floor);
        }
        Some(complete)
    }

    /// Forgets the ticks up to `through`, and gives the newest checkpoint among them from `from` on.
    pub(super) fn take_checkpoint(&mut self, from: u64, through: u64) -> Option<u64> {
        self.ticks.take_checkpoint(from, through, self.read)
    }

    /// The tick of the last events that wait to be applied.
    pub(super) fn last_event_tick(&self) -> Option<u64> {
        self.events.back().map(|events| events.version.tick)
    }

    /// The server's streams have ended with events for `tick`, and all of them has been read.
    pub(super) fn note_end(&mut self, tick: u64) {
        self.ticks.note_end(tick);
    }

    /// Lets the events up to `tick` be applied, though the rest of the streams may never come.
    pub(super) fn note_parting_events(&mut self, tick: u64) {
        self.ticks.note_parting_events(tick);
    }

    pub(super) fn next_events(&self) -> Option<&TickEvents> {
        self.events.front()
    }

    /// Drops the [next events](Self::next_events), which have been applied.
    pub(super) fn pop_events(&mut self, replicas: &mut Replicas) {
        if let Some(events) = self.events.pop_front() {
            replicas.memory().refund(events.bytes());
        }
    }

    /// Reads all that it can of the streams, which may hold `most_bytes` unread. An error here
    /// cannot be recovered from.
    pub(super) fn read_streams(
        &mut self,
        streams: &mut Lanes<ReceiveStream>,
        replicas: &mut Replicas,
        most_bytes: usize,
    ) -> Decoded<()> {
        while self.read_event_message(&mut streams.events, replicas, most_bytes)?
            || self.read_large_message(&mut streams.large, replicas, most_bytes)?
        {
            self.decode_waiting(replicas)?;
        }
        // A sound server ends the connection before it gets so far ahead.
        if streams.events.unread() + streams.large.unread() > most_bytes.saturating_mul(2) {
            return Err(Malformed("messages wait for others that do not come"));
        }
        Ok(())
    }

    /// Decodes a packet's chunks, now or once the messages that they build on are here.
    pub(super) fn read_values(
        &mut self,
        replicas: &mut Replicas,
        number: u64,
        header: TickHeader,
        chunks: &[u8],
    ) -> Decoded<Receipt> {
        self.ticks.note_header(number, &header);
        if !header.needs.is_met_by(self.read) {
            if self.waiting.len() >= MOST_WAITING || !replicas.still_has(header.floor) {
                return Ok(Receipt::Dropped);
            }
            self.waiting.push_back(WaitingPacket { number, header, chunks: chunks.to_vec() });
            return Ok(Receipt::Kept);
        }
        match replicas.receive(Version::of_tick(header.tick), chunks) {
            Ok(()) => self.ticks.note_decoded(number, &header),
            Err(error) if is_out_of_memory(error) => return Err(error),
            Err(_) => return Ok(Receipt::Rejected),
        }
        Ok(Receipt::Kept)
    }

    /// False if the next one has not all arrived, or has to wait.
    fn read_event_message(
        &mut self,
        stream: &mut ReceiveStream,
        replicas: &mut Replicas,
        longest: usize,
    ) -> Decoded<bool> {
        let Some(bytes) = stream.peek(longest)? else { return Ok(false) };
        // A message that has to wait is read again.
        let mut coder = self.message_coder;
        match (coder.read(bytes)?, self.client) {
            (Message::Welcome { client, send_every }, None) => {
                self.client = Some(client);
                replicas.set_send_every(send_every);
            }
            (Message::Events(message), Some(_)) => {
                if message.needs_large > self.read.large {
                    return Ok(false);
                }
                let (version, count) = (message.version, message.event_count);
                replicas.receive(version, message.chunks)?;
                let events = TickEvents { version, count, coded: message.events.to_vec() };
                replicas.memory().charge(events.bytes())?;
                self.events.push_back(events);
                self.read.events += 1;
            }
            _ => return Err(Malformed::OUT_OF_TURN),
        }
        self.message_coder = coder;
        stream.pop();
        Ok(true)
    }

    /// False if the next one has not all arrived, or has to wait.
    fn read_large_message(
        &mut self,
        stream: &mut ReceiveStream,
        replicas: &mut Replicas,
        longest: usize,
    ) -> Decoded<bool> {
        let Some(bytes) = stream.peek(longest)? else { return Ok(false) };
        let message = LargeMessage::read(bytes)?;
        if message.needs_events() > self.read.events {
            return Ok(false);
        }
        replicas.receive_large(message)?;
        self.read.large += 1;
        stream.pop();
        Ok(true)
    }

    /// These packets have been acknowledged, so one that makes no sense ends the connection.
    fn decode_waiting(&mut self, replicas: &mut Replicas) -> Decoded<()> {
        let mut at = 0;
        while let Some(packet) = self.waiting.get(at) {
            if packet.header.needs.is_met_by(self.read) {
                replicas.receive(Version::of_tick(packet.header.tick), &packet.chunks)?;
                self.ticks.note_decoded(packet.number, &packet.header);
                self.waiting.remove(at);
            } else {
                at += 1;
            }
        }
        Ok(())
    }
}
