//! What the server's packets have said about each tick.

use std::collections::BTreeMap;

use crate::wire::{MessageCounts, TickHeader};

/// How many ticks may wait to be applied.
const MOST_TICKS: usize = 1024;

/// What the packets of one send have said about their tick.
#[derive(Clone, Copy, Debug)]
struct Progress {
    /// The number of the send's first packet. A paused server sends its last tick again and again.
    send: u64,
    /// How many event messages there are up to it.
    messages: u64,
    floor: u64,
    /// How many packets with predicted entities are still to come, if the server sent them all.
    predicted_missing: Option<u32>,
    predicted_large: u64,
}

/// A tick up to which every event has arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CompleteTick {
    pub(crate) tick: u64,
    /// No later chunk has a baseline before this.
    pub(crate) floor: u64,
}

/// The ticks that have been heard of and are not yet applied.
#[derive(Debug, Default)]
pub(super) struct Ticks {
    progress: BTreeMap<u64, Progress>,
    newest: Option<u64>,
    complete: Option<CompleteTick>,
}

impl Ticks {
    pub(super) fn newest(&self) -> Option<u64> {
        self.newest
    }

    /// Takes the header of the packet with this `number`.
    pub(super) fn note_header(&mut self, number: u64, header: &TickHeader) {
        self.newest = self.newest.max(Some(header.tick));
        if self.progress.len() >= MOST_TICKS {
            self.progress.pop_first();
        }
        let new = Progress {
            send: send_of(number, header),
            messages: header.messages,
            floor: header.floor,
            predicted_missing: header.predicted_parts,
            predicted_large: header.predicted_large,
        };
        let progress = self.progress.entry(header.tick).or_insert(new);
        if progress.send < new.send {
            *progress = new;
        }
    }

    /// The chunks of the packet with this `number` are decoded.
    pub(super) fn note_decoded(&mut self, number: u64, header: &TickHeader) {
        if header.predicted_parts.is_some_and(|parts| header.part < parts)
            && let Some(progress) = self.progress.get_mut(&header.tick)
            && progress.send == send_of(number, header)
            && let Some(missing) = &mut progress.predicted_missing
        {
            *missing = missing.saturating_sub(1);
        }
    }

    /// The server has sent its last events, of which the newest are for `tick`, and all are here.
    pub(super) fn note_end(&mut self, tick: u64) {
        let tick = tick.max(self.newest.unwrap_or(0));
        self.newest = Some(tick);
        self.complete = Some(CompleteTick { tick, ..self.complete.unwrap_or_default() });
    }

    /// Events for `tick` have been read from a server that sends no more headers to say so.
    pub(super) fn note_parting_events(&mut self, tick: u64) {
        self.newest = self.newest.max(Some(tick));
        let complete = self.complete.get_or_insert_default();
        complete.tick = complete.tick.max(tick);
    }

    /// The newest tick up to which every event has been `read`.
    pub(super) fn complete(&mut self, read: MessageCounts) -> Option<CompleteTick> {
        let mut newest_first = self.progress.iter().rev();
        if let Some((&tick, progress)) = newest_first.find(|it| it.1.messages <= read.events) {
            self.complete = self.complete.max(Some(CompleteTick { tick, floor: progress.floor }));
        }
        self.complete
    }

    /// Forgets the ticks up to `through`, and gives the newest of them from `from` on that is a
    /// checkpoint: one for which the state of every predicted entity is here.
    pub(super) fn take_checkpoint(
        &mut self,
        from: u64,
        through: u64,
        read: MessageCounts,
    ) -> Option<u64> {
        let mut checkpoint = None;
        while let Some(entry) = self.progress.first_entry() {
            if *entry.key() > through || entry.get().messages > read.events {
                break;
            }
            let (tick, progress) = entry.remove_entry();
            let has_predicted =
                progress.predicted_missing == Some(0) && progress.predicted_large <= read.large;
            if tick >= from && has_predicted {
                checkpoint = Some(tick);
            }
        }
        checkpoint
    }
}

fn send_of(number: u64, header: &TickHeader) -> u64 {
    number.saturating_sub(header.part.into())
}
