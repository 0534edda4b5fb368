//! What a client sends: acknowledgements, its stream, and its last few inputs.

use std::time::Duration;

use entity_core::{Scope, World};

use super::clock::LocalTime;
use super::input_runs::code_inputs;
use crate::connection::{Connection, LONGEST_FRAME, OutgoingPacket};
use crate::session::Session;
use crate::wire::{BitWriter, Decoded, InputRun, Message};

/// Each input goes out in at least this many ticks' packets.
const INPUT_REPEATS: u64 = 10;

/// The stream's most packets in one send.
const STREAM_BURST: usize = 32;

/// What a client remembers about a packet.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SentAt {
    /// In ticks of the local time.
    pub(super) local_time: f64,
}

/// The client's end of the connection.
#[derive(Debug, Default)]
pub(super) struct Uplink {
    pub(super) connection: Connection<SentAt>,
    /// The real time that frames have taken.
    now: Duration,
    /// For how long the server has acknowledged nothing.
    silence: Duration,
    /// For how long nothing has been sent.
    idle: Duration,
    /// How many packets the present send has queued.
    parts: usize,
}

impl Uplink {
    pub(super) fn silence(&self) -> Duration {
        self.silence
    }

    pub(super) fn begin_frame(&mut self, elapsed: Duration) {
        self.now = self.now.saturating_add(elapsed);
        self.idle = self.idle.saturating_add(elapsed);
    }

    /// Counts a frame towards the timeout.
    pub(super) fn add_silence(&mut self, elapsed: Duration) {
        self.silence += elapsed.min(LONGEST_FRAME);
    }

    /// Whether a tick's worth of real time has passed with nothing sent.
    pub(super) fn is_send_due(&self, time: &LocalTime) -> bool {
        time.in_ticks(self.idle) > 0.99
    }

    /// Reads acknowledgements. If they are the first to name their newest packet, gives its record.
    pub(super) fn handle_acks(&mut self, acks: &[u8]) -> Decoded<Option<SentAt>> {
        let mut newest = None;
        self.connection.handle_acks(acks, self.now, |number, &sent| {
            newest = Some((number, sent));
        })?;
        let Some((number, sent)) = newest else { return Ok(None) };
        self.silence = Duration::ZERO;
        let runs = &self.connection.their_acks().runs;
        Ok(runs.first().is_some_and(|run| run.end == number + 1).then_some(sent))
    }

    /// Queues one send, after a frame that ran `steps` ticks. The server sends once in `send_every`.
    pub(super) fn send(
        &mut self,
        world: &mut World,
        time: &LocalTime,
        steps: u64,
        send_every: u64,
    ) {
        self.idle = Duration::ZERO;
        self.parts = 0;
        self.queue_rpcs(world);
        let ack_delay = time.period().mul_f64(2.0 * send_every as f64);
        self.connection.begin_send(self.now, ack_delay, 0);
        self.connection.send_stream.repeat_if_small(usize::MAX);

        // What left less than a round trip before the last acknowledgement may never have arrived.
        let unheard = time.in_ticks(self.silence + self.connection.stats().round_trip) as u64;
        let repeats = INPUT_REPEATS.max(unheard + steps).min(InputRun::LONGEST as u64);
        let oldest = world.tick().saturating_sub(repeats);
        let sent_at = SentAt { local_time: time.now() };
        let mut body = BitWriter::default();
        for run in code_inputs(world, oldest, self.connection.room(1)) {
            while body.len() + run.len() > self.connection.room(self.parts) {
                self.queue_packet(sent_at, body.as_bytes());
                body.clear();
            }
            body.raw(run.as_bytes());
        }
        self.queue_packet(sent_at, body.as_bytes());
        for _ in 0..STREAM_BURST {
            if !self.queue_packet(sent_at, &[]) {
                break;
            }
        }
    }

    /// Moves the RPCs that hooks have sent into the stream.
    fn queue_rpcs(&mut self, world: &mut World) {
        for rpc in Session::of(world).rpcs.take_all() {
            self.connection.send_stream.push(&Message::Request {
                entity: rpc.entity,
                method: rpc.method,
                view: rpc.view_time,
                arguments: &rpc.arguments,
            });
        }
    }

    /// Queues `inputs` with as much of the stream as fits. False if the packet would be empty, and
    /// the send has had its first.
    fn queue_packet(&mut self, record: SentAt, inputs: &[u8]) -> bool {
        let room = self.connection.room(self.parts) - inputs.len();
        let stream = self.connection.send_stream.next_range(room).unwrap_or(0..0);
        if self.parts > 0 && stream.is_empty() && inputs.is_empty() {
            return false;
        }
        let packet = OutgoingPacket { part: self.parts, tick: None, stream, record };
        self.connection.send(self.now, packet, [inputs]);
        self.parts += 1;
        true
    }
}
