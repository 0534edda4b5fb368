//! Sorts the server's packets into values, events, and what is known of each tick.

use std::collections::{BTreeMap, VecDeque};

use super::replicas::{Replicas, is_out_of_memory};
use crate::connection::Connection;
use crate::peer::ClientId;
use crate::wire::{Decoded, Malformed, Message, TickHeader};

/// How many packets may wait for an event message, and how many ticks to be applied.
const MOST_WAITING: usize = 1024;

/// A tick's events, still coded.
#[derive(Debug)]
pub(super) struct TickEvents {
    pub(super) tick: u64,
    pub(super) count: u64,
    pub(super) coded: Vec<u8>,
}

impl TickEvents {
    fn bytes(&self) -> usize {
        size_of::<Self>() + self.coded.len()
    }
}

/// The part of a packet that holds values.
#[derive(Clone, Copy, Debug)]
pub(super) struct ValuePacket<B> {
    pub(super) number: u64,
    pub(super) header: TickHeader,
    pub(super) chunks: B,
}

/// What the packets of one tick have said about it.
#[derive(Clone, Copy, Debug)]
struct TickProgress {
    /// How many event messages there are up to it.
    messages: u64,
    floor: u64,
    /// How many packets with predicted entities are still to come, if the server sent them all.
    predicted_missing: Option<u32>,
}

/// A tick up to which every event has arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CompleteTick {
    pub(super) tick: u64,
    /// No later chunk has a baseline before this.
    pub(super) floor: u64,
}

/// What has arrived, and waits for its tick to be drawn.
#[derive(Debug, Default)]
pub(super) struct Inbox {
    client: Option<ClientId>,
    events: VecDeque<TickEvents>,
    messages_read: u64,
    /// Packets whose values build on an event message that has not arrived.
    waiting: VecDeque<ValuePacket<Vec<u8>>>,
    ticks: BTreeMap<u64, TickProgress>,
    newest_tick: Option<u64>,
    complete: Option<CompleteTick>,
}

impl Inbox {
    /// The id that the server has welcomed this client with.
    pub(super) fn client(&self) -> Option<ClientId> {
        self.client
    }

    /// The newest tick that any packet has named.
    pub(super) fn newest_tick(&self) -> Option<u64> {
        self.newest_tick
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

    /// Reads what the stream has completed. An error here cannot be recovered from.
    pub(super) fn read_stream<R>(
        &mut self,
        connection: &mut Connection<R>,
        replicas: &mut Replicas,
        longest_message: usize,
    ) -> Decoded<()> {
        let read_before = self.messages_read;
        while let Some(message) = connection.receive_stream.next_message(longest_message)? {
            match (message, self.client) {
                (Message::Welcome { client, send_every }, None) => {
                    self.client = Some(client);
                    replicas.set_send_every(send_every);
                }
                (Message::Events { tick, chunks, event_count, events }, Some(_)) => {
                    replicas.receive(tick, chunks)?;
                    let events = TickEvents { tick, count: event_count, coded: events.to_vec() };
                    replicas.memory().charge(events.bytes())?;
                    self.events.push_back(events);
                    self.messages_read += 1;
                }
                _ => return Err(Malformed::OUT_OF_TURN),
            }
        }
        if self.messages_read > read_before {
            for ValuePacket { number, header, chunks } in std::mem::take(&mut self.waiting) {
                let packet = ValuePacket { number, header, chunks: &chunks[..] };
                self.read_values(connection, replicas, packet)?;
            }
        }
        Ok(())
    }

    /// Decodes a packet's chunks, now or once their event message is here. Only then is it
    /// acknowledged, since that makes its values a baseline.
    pub(super) fn read_values<R>(
        &mut self,
        connection: &mut Connection<R>,
        replicas: &mut Replicas,
        ValuePacket { number, header, chunks }: ValuePacket<&[u8]>,
    ) -> Decoded<()> {
        if connection.has_received(number) {
            return Ok(());
        }
        self.newest_tick = self.newest_tick.max(Some(header.tick));
        if self.ticks.len() >= MOST_WAITING {
            self.ticks.pop_first();
        }
        let progress = self.ticks.entry(header.tick).or_insert(TickProgress {
            messages: header.messages,
            floor: header.floor,
            predicted_missing: header.predicted_parts,
        });
        if header.needs > self.messages_read {
            self.waiting.drain(..self.waiting.len().saturating_sub(MOST_WAITING));
            self.waiting.push_back(ValuePacket { number, header, chunks: chunks.to_vec() });
            return Ok(());
        }
        match replicas.receive(header.tick, chunks) {
            Ok(()) => {
                connection.mark_received(number);
                if header.predicted_parts.is_some_and(|parts| header.part < parts)
                    && let Some(missing) = &mut progress.predicted_missing
                {
                    *missing = missing.saturating_sub(1);
                }
            }
            Err(error) if is_out_of_memory(error) => return Err(error),
            Err(_) => connection.count_rejection(),
        }
        Ok(())
    }

    /// The newest tick up to which every event has arrived.
    pub(super) fn complete_tick(&mut self) -> Option<CompleteTick> {
        let mut newest_first = self.ticks.iter().rev();
        if let Some((&tick, progress)) = newest_first.find(|it| it.1.messages <= self.messages_read)
        {
            self.complete = self.complete.max(Some(CompleteTick { tick, floor: progress.floor }));
        }
        self.complete
    }

    /// Forgets the ticks up to `through`, and gives the newest of them from `from` on that is a
    /// checkpoint: one for which the state of every predicted entity is here.
    pub(super) fn take_checkpoint(&mut self, from: u64, through: u64) -> Option<u64> {
        let mut checkpoint = None;
        while let Some(entry) = self.ticks.first_entry() {
            if *entry.key() > through || entry.get().messages > self.messages_read {
                break;
            }
            let (tick, progress) = entry.remove_entry();
            if tick >= from && progress.predicted_missing == Some(0) {
                checkpoint = Some(tick);
            }
        }
        checkpoint
    }
}
