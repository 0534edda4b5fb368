//! Chooses what one client gets in a send, and packs it into packets that each stand alone.

use std::ops::Range;
use std::time::Duration;

use super::Setup;
use super::batch::{Batch, Scene};
use super::chunks::{Chunks, Key};
use super::history::Since;
use super::remote::{Note, Remote};
use crate::wire::{HEADER_ROOM, TickHeader, Variant};
use crate::{DisconnectReason, MAX_PACKET_BYTES};

/// The stream's most bytes in one send. A join goes no faster, so a default socket buffer holds it.
const STREAM_BURST: usize = 48 * (MAX_PACKET_BYTES - HEADER_ROOM);

/// Values wait while the batch that they build on is further than this from being acknowledged.
const NEAR_ENOUGH: u64 = 2 * STREAM_BURST as u64;

/// How much more often a client's predicted entities are sent under a budget.
const PREDICTED_PRIORITY: f32 = 8.0;

/// A group that lacks values.
#[derive(Clone, Copy, Debug)]
struct Want {
    block: u32,
    group: usize,
    key: Key,
    predicted: bool,
    urgency: f32,
}

/// A piece that goes out in this send.
#[derive(Clone, Copy, Debug)]
struct Chosen {
    block: u32,
    piece: usize,
    /// The rows that its acknowledgement vouches for: its own, and its group's unchanged ones.
    covers: u64,
    needs: u64,
    predicted: bool,
}

/// Working memory for one send at a time.
#[derive(Debug, Default)]
pub(super) struct Sender {
    wants: Vec<Want>,
    chosen: Vec<Chosen>,
    too_large: Vec<(u32, usize, Variant)>,
    /// Each packet's stream bytes and range of `chosen`.
    packets: Vec<(Range<u64>, Range<usize>)>,
    stream_room: usize,
    /// Whether the budget is still paying for an earlier send.
    in_debt: bool,
    /// Whether all that the client's predicted entities lack goes out in this send.
    predicted_whole: bool,
}

impl Sender {
    /// Starts a send with no values in it.
    pub(super) fn begin(&mut self, now: Duration, setup: &Setup, remote: &mut Remote) {
        let interval = setup.send_interval();
        remote.connection.begin_send(now, interval * 2, remote.arrival);
        let oldest = remote.connection.oldest_note().map(|note| note.pieces.start);
        let done = oldest
            .map_or(remote.in_flight.len(), |oldest| (oldest - remote.first_in_flight) as usize);
        remote.in_flight.drain(..done);
        remote.first_in_flight += done as u64;

        self.stream_room = STREAM_BURST;
        if let Some(budget) = setup.config.byte_budget {
            let earned = f64::from(budget) * interval.as_secs_f64();
            remote.credit = (remote.credit + earned).min(earned);
            // Events go first, but leave a share to values that are waiting.
            let share = if remote.values_waiting { remote.credit * 0.75 } else { remote.credit };
            self.stream_room = self.stream_room.min(share as usize);
        }
        self.in_debt = setup.config.byte_budget.is_some() && remote.credit <= 0.0;
        self.chosen.clear();
        self.predicted_whole = false;
    }

    /// Chooses the values to send. Those too large for a packet go in the batch.
    pub(super) fn choose(
        &mut self,
        scene: &Scene<'_>,
        remote: &mut Remote,
        batch: &mut Batch,
        chunks: &mut Chunks,
    ) -> Result<(), DisconnectReason> {
        self.find_wants(scene, remote, batch.len());
        let budgeted = scene.setup.config.byte_budget.is_some();
        let mut credit = f64::INFINITY;
        if budgeted {
            let stream = &remote.connection.outgoing;
            let unsent = (stream.end() - stream.sent()) as usize + batch.len();
            credit = remote.credit - unsent.min(self.stream_room) as f64;
            self.wants.sort_by(|a, b| {
                b.urgency.total_cmp(&a.urgency).then(a.key.baseline.cmp(&b.key.baseline))
            });
        }

        remote.values_waiting = false;
        self.too_large.clear();
        for &Want { block, group, key, predicted, .. } in &self.wants {
            let mut whole = credit > 0.0;
            if whole {
                let pieces =
                    chunks.get((&scene.setup.catalog, &scene.mirror.history), block, key)?;
                let group = remote.view.group_mut(block, group);
                group.sent = scene.tick;
                if pieces.is_empty() {
                    group.baseline = scene.tick;
                }
                let mut unchanged = pieces
                    .clone()
                    .fold(group.rows, |rows, piece| rows & !chunks.pieces[piece].rows);
                for piece in pieces {
                    let coded = &chunks.pieces[piece];
                    whole &= credit > 0.0;
                    if !whole {
                        break;
                    } else if coded.fits_a_packet() {
                        let covers = coded.rows | std::mem::take(&mut unchanged);
                        self.chosen.push(Chosen {
                            block,
                            piece,
                            covers,
                            needs: group.needs,
                            predicted,
                        });
                        credit -= coded.len() as f64;
                    } else {
                        self.too_large.push((block, piece, key.variant));
                    }
                }
            }
            remote.values_waiting |= !whole;
            self.predicted_whole &= whole || !predicted;
        }
        self.too_large.iter().for_each(|&piece| batch.add_piece(scene.tick, piece, remote, chunks));
        if self.chosen.iter().any(|chosen| chosen.predicted) {
            self.chosen.sort_by_key(|chosen| !chosen.predicted);
        }
        Ok(())
    }

    fn find_wants(&mut self, scene: &Scene<'_>, remote: &mut Remote, batch_len: usize) {
        let history = &scene.mirror.history;
        remote.view.refresh(history, remote.acked_batches);
        let stream = &remote.connection.outgoing;
        let reach = (stream.sent() + self.stream_room as u64).min(stream.acked() + NEAR_ENOUGH);
        let within_reach = |needs: u64| {
            let Some(unacked) = needs.checked_sub(remote.acked_batches + 1) else { return true };
            remote
                .batches
                .get(unacked as usize)
                .map_or(stream.end() + batch_len as u64, |batch| batch.1)
                <= reach
        };

        self.wants.clear();
        (self.predicted_whole, remote.floor) = (true, scene.tick);
        for &block in &remote.view.pending {
            let class = history.blocks[block as usize].class;
            for (at, group) in remote.view.groups(block).iter().enumerate() {
                let Some(key) = Key::lacking(group.since, group.variant) else { continue };
                let oldest = match group.since {
                    Since::Changed { baseline, .. } => baseline,
                    // A late acknowledgement may yet give it a baseline.
                    _ => history.blocks[block as usize].oldest_baseline().unwrap_or(scene.tick),
                };
                remote.floor = remote.floor.min(oldest);
                let predicted = scene.setup.catalog.classes[class].is_exact(group.variant);
                if !within_reach(group.needs) {
                    self.predicted_whole &= !predicted;
                    continue;
                }
                let priority = scene.setup.priorities[class]
                    * if predicted { PREDICTED_PRIORITY } else { 1.0 };
                let waited = scene.tick - group.sent.max(key.baseline.unwrap_or(0));
                self.wants.push(Want {
                    block,
                    group: at,
                    key,
                    predicted,
                    urgency: priority * waited as f32,
                });
            }
        }
    }

    /// Queues the send's packets: the stream first, then the chosen values. `tick` comes with
    /// the time scale.
    pub(super) fn pack(
        &mut self,
        now: Duration,
        tick: Option<(u64, f32)>,
        remote: &mut Remote,
        chunks: &mut Chunks,
    ) {
        if self.in_debt {
            return;
        }
        let connection = &mut remote.connection;
        connection.outgoing.repeat_if_small(self.stream_room / 2);
        self.packets.clear();
        let mut room = 0;
        while let space = connection.room(self.packets.len())
            && let Some(range) = connection.outgoing.next_range(space.min(self.stream_room))
        {
            let len = (range.end - range.start) as usize;
            (room, self.stream_room) = (space - len, self.stream_room - len);
            self.packets.push((range, 0..0));
        }
        if self.packets.is_empty() {
            room = connection.room(0);
            self.packets.push((0..0, 0..0));
        }
        let mut predicted_parts = 0;
        for (at, chosen) in self.chosen.iter().enumerate() {
            let len = chunks.pieces[chosen.piece].len();
            chunks.count_use(chosen.piece);
            if len > room {
                room = connection.room(self.packets.len());
                self.packets.push((0..0, at..at));
            }
            room -= len;
            if let Some((_, pieces)) = self.packets.last_mut() {
                pieces.end = at + 1;
            }
            if chosen.predicted {
                predicted_parts = self.packets.len() as u32;
            }
        }

        for (part, (stream, pieces)) in self.packets.drain(..).enumerate() {
            let chosen = &self.chosen[pieces];
            let first = remote.first_in_flight + remote.in_flight.len() as u64;
            remote.in_flight.extend(chosen.iter().map(|chosen| (chosen.block, chosen.covers)));
            let note = Note {
                tick: tick.map_or(0, |(tick, _)| tick),
                pieces: first..first + chosen.len() as u64,
            };
            let header = tick.map(|(tick, time_scale)| TickHeader {
                tick,
                time_scale,
                floor: remote.floor,
                batches: remote.acked_batches + remote.batches.len() as u64,
                needs: chosen.iter().map(|chosen| chosen.needs).max().unwrap_or(0),
                part: part as u32,
                predicted_parts: self.predicted_whole.then_some(predicted_parts),
            });
            let body = chosen.iter().map(|chosen| chunks.bytes_of(chosen.piece));
            remote.credit -= connection.send((now, part, note), header, stream, body) as f64;
        }
    }

    /// Keeps a tick that is sent a second time from being taken for a first.
    pub(super) fn mark_repeat(&mut self) {
        self.predicted_whole = false;
    }
}
