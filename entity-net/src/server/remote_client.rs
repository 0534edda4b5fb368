//! One client as the server knows it, and what comes in from it.

use std::collections::VecDeque;
use std::time::Duration;

use entity_core::{Scope, World};

use super::answers::Answers;
use super::client_events::{ClientEvent, IncomingRpc};
use super::downlink::Downlink;
use super::relevancy::Viewer;
use super::settings::Settings;
use super::snapshot::Snapshot;
use crate::catalog::manifest;
use crate::config::Config;
use crate::connection::Patience;
use crate::peer::{ClientId, DisconnectReason};
use crate::session::{MOST_SAMPLES, Session, Timing, owner_of};
use crate::shared::Shared;
use crate::wire::{BitReader, DataPacket, Decoded, InputCoder, InputRun, Lane, Malformed};
use crate::wire::{Message, MessageCoder, Packet};

/// How far a client has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Progress {
    /// Its manifest has not arrived.
    Greeting,
    /// It is yet to be sent the world.
    Joining,
    Playing,
}

/// How much a client has asked for since the last frame.
#[derive(Debug, Default)]
struct Demand {
    rpcs: usize,
    rpc_bytes: usize,
    /// What its inputs have unpacked to.
    input_bytes: usize,
}

impl Demand {
    fn count_rpc(&mut self, bytes: usize, config: &Config) -> Result<(), DisconnectReason> {
        self.rpcs += 1;
        self.rpc_bytes += bytes;
        if self.rpcs <= config.max_requests_per_tick && self.rpc_bytes <= config.max_backlog_bytes {
            return Ok(());
        }
        Err(DisconnectReason::Limit(format!(
            "the client sent {} RPCs of {} bytes for one tick: send fewer, or raise \
             `Config::max_requests_per_tick` or `Config::max_backlog_bytes`",
            self.rpcs, self.rpc_bytes
        )))
    }
}

/// What handling a packet needs, besides the client that it came from.
pub(super) struct Reception<'a> {
    pub(super) world: &'a mut World,
    pub(super) snapshot: &'a Snapshot,
    pub(super) settings: &'a Settings,
    pub(super) events: &'a mut VecDeque<(ClientId, ClientEvent)>,
    pub(super) input_coder: &'a mut InputCoder,
}

/// All that the server keeps for one open connection.
#[derive(Debug)]
pub(super) struct RemoteClient {
    id: ClientId,
    user_id: Option<u64>,
    progress: Progress,
    /// Whether its next event message is its last.
    is_leaving: bool,
    demand: Demand,
    message_coder: MessageCoder,
    /// Why the transport could not send the latest packet, if it could not.
    pub(super) send_error: Option<String>,
    /// Kept apart, so that a client cannot keep the server's stall going with its own.
    servers_stall: Patience,
    clients_stall: Patience,
    pub(super) downlink: Downlink,
    /// The world has it too, to explain it.
    pub(super) viewer: Shared<Viewer>,
    pub(super) answers: Answers,
}

impl RemoteClient {
    pub(super) fn new(
        id: ClientId,
        user_id: Option<u64>,
        now: Duration,
        settings: &Settings,
    ) -> Self {
        Self {
            id,
            user_id,
            progress: Progress::Greeting,
            is_leaving: false,
            demand: Demand::default(),
            message_coder: MessageCoder::default(),
            send_error: None,
            servers_stall: Patience::default(),
            clients_stall: Patience::default(),
            downlink: Downlink::new(now, settings),
            viewer: Shared::new(Viewer::default()),
            answers: Answers::default(),
        }
    }

    pub(super) fn id(&self) -> ClientId {
        self.id
    }

    /// Whether it has shown that it runs the same build.
    pub(super) fn is_admitted(&self) -> bool {
        self.progress != Progress::Greeting
    }

    /// Notes that it is being sent the world. True the first time, when that is its join.
    pub(super) fn start_playing(&mut self) -> bool {
        std::mem::replace(&mut self.progress, Progress::Playing) == Progress::Joining
    }

    pub(super) fn is_leaving(&self) -> bool {
        self.is_leaving
    }

    pub(super) fn mark_leaving(&mut self) {
        self.is_leaving = true;
        self.downlink.note_last_events();
    }

    /// Tells it that the server may block for this long, and lets it do the same.
    pub(super) fn announce_stall(&mut self, time: Duration) {
        self.servers_stall.expect_stall(self.downlink.connection.now(), time);
        self.downlink.connection.announce_stall(time);
    }

    /// Renews its limits and moves its clock on. Gives for how long it had been silent until then.
    pub(super) fn begin_frame(&mut self, now: Duration) -> Duration {
        self.demand = Demand::default();
        if self.is_admitted() {
            self.downlink.excuse_idle_streams();
        }
        let silence = self.downlink.silence();
        self.downlink.connection.begin_frame(now);
        silence
    }

    /// The silence that ends the connection at `now`.
    pub(super) fn longest_silence(&self, now: Duration, timeout: Duration) -> Duration {
        let for_the_server = self.servers_stall.longest_silence(now, timeout);
        for_the_server.max(self.clients_stall.longest_silence(now, timeout))
    }

    /// Starts the count of its demand from the RPCs that earlier frames have left waiting.
    pub(super) fn note_waiting_rpcs(&mut self, rpcs: usize, bytes: usize) {
        (self.demand.rpcs, self.demand.rpc_bytes) = (rpcs, bytes);
    }

    /// A packet that makes no sense is ignored, but a stream that makes none ends the connection.
    pub(super) fn receive(
        &mut self,
        packet: &[u8],
        reception: &mut Reception<'_>,
    ) -> Result<(), DisconnectReason> {
        self.downlink.connection.count_arrival(packet.len());
        let outcome = match self.downlink.connection.read_packet(packet) {
            Ok(Packet::Close(goodbye)) => return Err(as_said_by_client(goodbye.reason)),
            Ok(Packet::Stall(time)) => {
                let time = time.min(reception.settings.config.max_stall);
                self.clients_stall.expect_stall(self.downlink.connection.now(), time);
                Ok(())
            }
            Ok(Packet::Data(data)) if data.segment.is_some_and(|it| it.lane == Lane::Large) => {
                Err(Malformed("only a server sends large values"))
            }
            Ok(Packet::Data(data)) => {
                let stream = &mut self.downlink.connection.receive_streams.events;
                if data.segment.is_none_or(|segment| stream.insert(segment)) {
                    self.downlink.mark_received(&data, reception.world.tick());
                }
                self.read_messages(reception)?;
                if data.has_acks {
                    self.downlink.handle_acks();
                }
                self.read_inputs(data, reception)
            }
            Err(error) => Err(error),
        };
        if outcome.is_err() {
            self.downlink.connection.count_rejection();
        }
        Ok(())
    }

    fn read_messages(&mut self, reception: &mut Reception<'_>) -> Result<(), DisconnectReason> {
        let Settings { config, manifest, .. } = reception.settings;
        // Either kind can be somewhat longer on the wire than what it is measured against.
        let longest = config.max_request_bytes.max(manifest.len()).saturating_mul(3).max(1 << 16);
        while let Some(message) = self.downlink.connection.receive_streams.events.peek(longest)? {
            let is_greeting = self.progress == Progress::Greeting;
            let event = match self.message_coder.read(message)? {
                Message::Hello { manifest: theirs } if is_greeting => {
                    if let Some(difference) = manifest::first_difference(manifest, theirs) {
                        return Err(DisconnectReason::Mismatch(difference));
                    }
                    let welcome =
                        Message::Welcome { client: self.id, send_every: config.send_every };
                    self.downlink.push_message(welcome);
                    self.progress = Progress::Joining;
                    ClientEvent::Joined { user_id: self.user_id }
                }
                Message::Request { entity, method, view, before_tick, wants_answer, arguments }
                    if !is_greeting =>
                {
                    self.demand.count_rpc(arguments.len(), config)?;
                    // No input for a later tick would be taken.
                    let furthest = reception.world.tick() + MOST_SAMPLES as u64;
                    ClientEvent::Rpc(IncomingRpc {
                        entity,
                        method: method as usize,
                        view_time: view,
                        before_tick: before_tick.unwrap_or(0).min(furthest),
                        wants_answer,
                        arguments: arguments.to_vec(),
                    })
                }
                _ => return Err(Malformed::OUT_OF_TURN.into()),
            };
            self.downlink.connection.receive_streams.events.pop();
            reception.events.push_back((self.id, event));
        }
        Ok(())
    }

    /// Inputs for an entity that the client does not own are dropped: it may have just lost it.
    fn read_inputs(
        &mut self,
        packet: DataPacket<'_>,
        reception: &mut Reception<'_>,
    ) -> Decoded<()> {
        let Reception { world, snapshot, settings, input_coder, .. } = reception;
        if self.demand.input_bytes > settings.config.max_unpacked_bytes() {
            return Err(Malformed("one frame's inputs are larger than the limit"));
        }
        let their_tick = packet.has_acks.then_some(self.downlink.connection.their_acks().tick);
        let mut input = BitReader::new(packet.body);
        let mut allowance = settings.config.request_allowance();
        while !input.rest().is_empty() {
            let run = InputRun::read(&mut input)?;
            let Some(record) = snapshot.entities().get(run.entity) else { continue };
            let class = &settings.catalog[record.class()];
            let (Some(info), Some(codec)) = (&class.info.input, &class.input) else { continue };
            if record.is_dead || class.info.local || owner_of(*world, run.entity) != Some(self.id) {
                continue;
            }
            let before = allowance.bytes;
            let samples = input_coder.read(run.coded, codec, their_tick, &mut allowance);
            self.demand.input_bytes += before - allowance.bytes;
            let next_tick = world.tick();
            let buffer = Session::of(*world).inputs.get_or_insert(run.entity);
            for sample in samples? {
                let tick = sample.tick;
                if buffer.receive(info.schema.root(), self.id, sample, next_tick) == Timing::Late {
                    self.downlink.late_inputs.insert(tick);
                }
            }
        }
        Ok(())
    }
}

/// A client can say why it left, but not that the server made it.
fn as_said_by_client(reason: DisconnectReason) -> DisconnectReason {
    match reason {
        DisconnectReason::Kicked(_)
        | DisconnectReason::ShutDown
        | DisconnectReason::Replaced
        | DisconnectReason::Mismatch(_) => DisconnectReason::Left,
        reason => reason,
    }
}
