//! Sorts the server's packets into values, batches of events, and what is known of each tick.

use std::collections::{BTreeMap, VecDeque};

use super::replicas::Replicas;
use crate::ClientId;
use crate::connection::Connection;
use crate::wire::{Decoded, Malformed, Message, TickHeader};

/// How many packets may wait for a batch, and how many ticks to be applied.
const MOST_WAITING: usize = 1024;

/// A tick's events, still coded.
#[derive(Debug)]
pub(super) struct Events {
    pub(super) tick: u64,
    pub(super) count: u64,
    pub(super) coded: Vec<u8>,
}

impl Events {
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + self.coded.len()
    }
}

#[derive(Clone, Copy, Debug)]
struct Tick {
    batches: u64,
    floor: u64,
    /// How many packets with predicted entities are still to come, if the server sent them all.
    predicted_missing: Option<u32>,
}

#[derive(Debug, Default)]
pub(super) struct Inbox {
    pub(super) client: Option<ClientId>,
    /// The batches that wait for their tick to be drawn.
    pub(super) events: VecDeque<Events>,
    batches_read: u64,
    /// Packets whose values build on a batch that has not arrived.
    waiting: VecDeque<(u64, TickHeader, Vec<u8>)>,
    ticks: BTreeMap<u64, Tick>,
    /// The newest tick that any packet has named.
    pub(super) newest: Option<u64>,
    /// The newest tick up to which every event has arrived, and its floor.
    pub(super) whole: Option<(u64, u64)>,
}

impl Inbox {
    /// Reads what the stream has completed. An error here cannot be recovered from.
    pub(super) fn read_stream(
        &mut self,
        connection: &mut Connection<f64>,
        replicas: &mut Replicas,
        longest: usize,
    ) -> Decoded<()> {
        let before = self.batches_read;
        while let Some(message) = connection.incoming.next_message(longest)? {
            match (message, self.client) {
                (Message::Welcome { client, send_every }, None) => {
                    (self.client, replicas.send_every) = (Some(client), send_every.max(1).into());
                }
                (Message::Batch { tick, chunks, event_count, events }, Some(_)) => {
                    replicas.receive(tick, chunks)?;
                    let events = Events { tick, count: event_count, coded: events.to_vec() };
                    replicas.charge(events.bytes())?;
                    self.events.push_back(events);
                    self.batches_read += 1;
                }
                _ => return Err(Malformed::OUT_OF_TURN),
            }
        }
        if self.batches_read > before {
            for (number, header, body) in std::mem::take(&mut self.waiting) {
                self.read_values(connection, replicas, (number, header), &body)?;
            }
        }
        Ok(())
    }

    /// Decodes a packet's chunks, now or once their batch is here. Only then is it acknowledged,
    /// since that makes its values a baseline.
    pub(super) fn read_values(
        &mut self,
        connection: &mut Connection<f64>,
        replicas: &mut Replicas,
        (number, header): (u64, TickHeader),
        body: &[u8],
    ) -> Decoded<()> {
        if connection.has_received(number) {
            return Ok(());
        }
        self.newest = self.newest.max(Some(header.tick));
        if self.ticks.len() >= MOST_WAITING {
            self.ticks.pop_first();
        }
        let TickHeader { batches, floor, predicted_parts, .. } = header;
        let tick = self.ticks.entry(header.tick).or_insert(Tick {
            batches,
            floor,
            predicted_missing: predicted_parts,
        });
        if header.needs > self.batches_read {
            self.waiting.drain(..self.waiting.len().saturating_sub(MOST_WAITING));
            self.waiting.push_back((number, header, body.to_vec()));
            return Ok(());
        }
        match replicas.receive(header.tick, body) {
            Ok(()) => {
                connection.mark_received(number);
                if predicted_parts.is_some_and(|parts| header.part < parts) {
                    tick.predicted_missing =
                        tick.predicted_missing.map(|missing| missing.saturating_sub(1));
                }
            }
            Err(error @ Replicas::OVER_LIMIT) => return Err(error),
            Err(_) => connection.stats.packets_rejected += 1,
        }
        Ok(())
    }

    /// Brings [`whole`](Self::whole) up to date.
    pub(super) fn take_stock(&mut self) {
        let whole = self.ticks.iter().rev().find(|(_, tick)| tick.batches <= self.batches_read);
        self.whole = self.whole.max(whole.map(|(&number, tick)| (number, tick.floor)));
    }

    /// Forgets the ticks up to `through`, and gives the newest of them from `from` on for which
    /// the state of every predicted entity is here.
    pub(super) fn take_checkpoint(&mut self, from: u64, through: u64) -> Option<u64> {
        let mut checkpoint = None;
        while let Some(entry) = self.ticks.first_entry() {
            if *entry.key() > through || entry.get().batches > self.batches_read {
                break;
            }
            let (number, tick) = entry.remove_entry();
            checkpoint = (number >= from && tick.predicted_missing == Some(0))
                .then_some(number)
                .or(checkpoint);
        }
        checkpoint
    }
}
