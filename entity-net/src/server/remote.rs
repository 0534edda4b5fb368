//! The server's end of one connection, and what comes in on it.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use entity_core::{EntityId, Scope, World};

use super::Setup;
use super::interest::Sight;
use super::mirror::Mirror;
use super::view::View;
use crate::catalog::first_difference;
use crate::connection::Connection;
use crate::game::Session;
use crate::wire::{BitReader, Decoded, InputRun, Malformed, Message, Packet, ViewTime};
use crate::{ClientId, DisconnectReason};

/// What a packet held: a range of [`Remote::in_flight`], as of a tick.
#[derive(Debug, Default)]
pub(super) struct Note {
    pub(super) tick: u64,
    pub(super) pieces: Range<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Stage {
    /// Its manifest has not arrived.
    #[default]
    Greeting,
    /// It is yet to be sent the world.
    Joining,
    Playing,
}

/// What a client's packets ask of the game, which waits for the next tick.
#[derive(Debug)]
pub(super) enum Inbound {
    Joined {
        user_id: Option<u64>,
    },
    Rpc {
        entity: EntityId,
        method: u32,
        view: ViewTime,
        arguments: Vec<u8>,
    },
    Ended(DisconnectReason),
    /// The game has heard of its end, and what it owned is still to be dealt with.
    Belongings,
}

#[derive(Debug, Default)]
pub(super) struct Remote {
    pub(super) connection: Connection<Note>,
    pub(super) user_id: Option<u64>,
    pub(super) stage: Stage,
    pub(super) view: View,
    pub(super) sight: Sight,
    /// The block and rows of each piece in an unacknowledged packet, from number `first_in_flight` on.
    pub(super) in_flight: VecDeque<(u32, u64)>,
    pub(super) first_in_flight: u64,
    /// The tick and the stream's end of each batch after the `acked_batches`.
    pub(super) batches: VecDeque<(u64, u64)>,
    pub(super) acked_batches: u64,
    /// It has no baseline before this tick.
    pub(super) floor: u64,
    /// The bytes that its budget allows now. It goes below zero by one piece at most.
    pub(super) credit: f64,
    /// Whether the last send left values waiting for the budget.
    pub(super) values_waiting: bool,
    /// When it last acknowledged a packet.
    pub(super) last_ack: Duration,
    /// When its stream last moved, or was idle.
    pub(super) stream_moved: Duration,
    /// The tick that was next when its newest packet arrived.
    pub(super) arrival: u64,
    /// The number and the bytes of its waiting RPCs.
    pub(super) requests: usize,
    pub(super) request_bytes: usize,
    /// What its inputs have unpacked to since the last frame.
    pub(super) input_bytes: usize,
}

/// What a packet needs besides its connection.
pub(super) struct Reception<'a> {
    pub(super) client: ClientId,
    pub(super) now: Duration,
    pub(super) world: &'a mut World,
    pub(super) setup: &'a Setup,
    pub(super) inbox: &'a mut VecDeque<(ClientId, Inbound)>,
}

impl Remote {
    /// A packet that makes no sense is ignored, but a stream that makes none ends the connection.
    pub(super) fn receive(
        &mut self,
        bytes: &[u8],
        at: &mut Reception<'_>,
    ) -> Result<(), DisconnectReason> {
        self.connection.count_arrival(bytes.len());
        let outcome = match Packet::read(bytes) {
            Ok(Packet::Close(reason)) => return Err(reason),
            Ok(Packet::Data { number, acks, segment, body, .. }) => {
                let stored = segment.is_none_or(|segment| self.connection.incoming.insert(segment));
                if stored && self.connection.mark_received(number) {
                    self.arrival = at.world.tick();
                }
                self.read_messages(at)?;
                acks.map_or(Ok(()), |acks| self.read_acks(acks, at.now))
                    .and_then(|()| read_inputs(body, &mut self.input_bytes, at))
            }
            Err(error) => Err(error),
        };
        self.connection.stats.packets_rejected += u64::from(outcome.is_err());
        Ok(())
    }

    fn read_acks(&mut self, acks: &[u8], now: Duration) -> Decoded<()> {
        let stream_before = self.connection.outgoing.acked();
        self.connection.handle_acks(acks, now, |_, note| {
            self.last_ack = now;
            for piece in note.pieces.clone() {
                let (block, rows) = self.in_flight[(piece - self.first_in_flight) as usize];
                self.view.acknowledge(block, rows, note.tick);
            }
        })?;
        let acked = self.connection.outgoing.acked();
        if acked > stream_before {
            self.stream_moved = now;
        }
        while self.batches.pop_front_if(|&mut (_, end)| end <= acked).is_some() {
            self.acked_batches += 1;
        }
        Ok(())
    }

    fn read_messages(&mut self, at: &mut Reception<'_>) -> Result<(), DisconnectReason> {
        let Setup { config, manifest, .. } = at.setup;
        // Either kind can be somewhat longer on the wire than what it is measured against.
        let longest = config.max_request_bytes.max(manifest.len()).saturating_mul(3).max(1 << 16);
        let connection = &mut self.connection;
        while let Some(message) =
            connection.incoming.next_message(longest).map_err(DisconnectReason::malformed)?
        {
            let inbound = match (message, self.stage) {
                (Message::Hello { manifest: theirs }, Stage::Greeting) => {
                    if let Some(difference) = first_difference(manifest, theirs) {
                        return Err(DisconnectReason::Mismatch(difference));
                    }
                    connection.outgoing.push(&Message::Welcome {
                        client: at.client,
                        send_every: config.send_every,
                    });
                    self.stage = Stage::Joining;
                    Inbound::Joined { user_id: self.user_id }
                }
                (
                    Message::Request { entity, method, view, arguments },
                    Stage::Joining | Stage::Playing,
                ) => {
                    self.requests += 1;
                    self.request_bytes += arguments.len();
                    if self.requests > config.max_requests_per_tick
                        || self.request_bytes > config.max_backlog_bytes
                    {
                        return Err(DisconnectReason::Limit(format!(
                            "the client sent {} RPCs of {} bytes for one tick: send fewer, or raise \
                             `Config::max_requests_per_tick` or `Config::max_backlog_bytes`",
                            self.requests, self.request_bytes
                        )));
                    }
                    Inbound::Rpc { entity, method, view, arguments: arguments.to_vec() }
                }
                _ => return Err(DisconnectReason::malformed(Malformed::OUT_OF_TURN)),
            };
            at.inbox.push_back((at.client, inbound));
        }
        Ok(())
    }
}

/// Inputs for an entity that the client does not own are dropped: it may have just lost it.
fn read_inputs(body: &[u8], unpacked: &mut usize, at: &mut Reception<'_>) -> Decoded<()> {
    if *unpacked > at.setup.config.max_unpacked_bytes() {
        return Err(Malformed("one frame's inputs are larger than the limit"));
    }
    let (mut input, mut allowance) = (BitReader::new(body), at.setup.config.request_allowance());
    while !input.rest().is_empty() {
        let run = InputRun::read(&mut input)?;
        let node = at.world.resource::<Mirror>().and_then(|mirror| mirror.node(run.entity));
        let is_owner = Session::owner(at.world, run.entity) == Some(at.client);
        let Some(node) = node.filter(|node| is_owner && !node.dead) else {
            continue;
        };
        let class = &at.setup.catalog.classes[usize::from(node.class)];
        let (Some(info), Some(codec), false) = (&class.info.input, &class.input, class.info.local)
        else {
            continue;
        };
        let next_tick = at.world.tick();
        let controls = Session::of(at.world).inputs.of(run.entity);
        let before = allowance.bytes;
        let samples = run.samples(codec, &mut allowance);
        *unpacked += before - allowance.bytes;
        for sample in samples? {
            controls.receive(info.schema.root(), at.client, sample, next_tick);
        }
    }
    Ok(())
}
