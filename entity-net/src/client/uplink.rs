//! What a client sends: acknowledgements, its stream, and its last few inputs.

use std::time::Duration;

use entity_core::{Scope, World};

use super::clock::LocalTime;
use super::input_runs::{InputRuns, Wanted};
use crate::connection::{Connection, LONGEST_FRAME, OutgoingPacket, StreamRange};
use crate::session::{MOST_PAYLOADS, Session};
use crate::spans::stage;
use crate::wire::{InputRun, Lane, Message, MessageCoder};

/// Each input goes out until it is acknowledged, and in at least this many ticks' packets: the server
/// drops one that comes just before it makes the client the owner.
const LEAST_REPEATS: u64 = 3;

/// If inputs take several packets, no acknowledgement tells of them all. Then each goes out in at
/// least this many ticks' packets.
const BLIND_REPEATS: u64 = 10;

/// The stream's most packets in one send.
const MOST_STREAM_PACKETS: usize = 32;

/// What a client remembers about a packet.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SentAt {
    /// In ticks of the local time.
    pub(super) local_time: f64,
    /// The client's next tick, before which the packet has its inputs.
    next_tick: u64,
    /// Whether it has all the inputs of its send, which leaves out old ones that are too large to repeat.
    has_all_inputs: bool,
}

/// The client's end of the connection.
#[derive(Debug)]
pub(super) struct Uplink {
    pub(super) connection: Connection<SentAt>,
    /// For how long the server has acknowledged nothing.
    silence: Duration,
    /// For how long nothing has been sent.
    idle: Duration,
    /// How many packets the present send has queued.
    parts: usize,
    /// How many more bytes of the stream the present send may take.
    stream_room: usize,
    /// The server is not known to have the inputs from this tick on.
    first_undelivered_tick: u64,
    /// The server is known to have every input before this tick, or to have missed it for good.
    first_tick_to_repeat: u64,
    /// The packets before this one have inputs from before the clock went back.
    first_valid_packet: u64,
    message_coder: MessageCoder,
    runs: InputRuns,
}

impl Uplink {
    /// One whose first message is `hello`.
    pub(super) fn new(packet_size: usize, period: Duration, hello: Message<'_>) -> Self {
        let mut connection = Connection::new(Duration::ZERO, packet_size, period);
        let mut message_coder = MessageCoder::default();
        connection.send_streams.events.push(|out| message_coder.write(out, hello));
        Self {
            connection,
            silence: Duration::ZERO,
            idle: Duration::ZERO,
            parts: 0,
            stream_room: 0,
            first_undelivered_tick: 0,
            first_tick_to_repeat: 0,
            first_valid_packet: 0,
            message_coder,
            runs: InputRuns::default(),
        }
    }

    /// Forgets which inputs have arrived, since their ticks are about to be used again.
    pub(super) fn restart_inputs(&mut self) {
        self.first_tick_to_repeat = 0;
        self.first_valid_packet = self.connection.next_number();
    }

    pub(super) fn silence(&self) -> Duration {
        self.silence
    }

    pub(super) fn first_undelivered_tick(&self) -> u64 {
        self.first_undelivered_tick
    }

    pub(super) fn begin_frame(&mut self, elapsed: Duration) {
        self.connection.begin_frame(self.connection.now().saturating_add(elapsed));
        self.idle = self.idle.saturating_add(elapsed);
    }

    /// Counts a frame towards the timeout.
    pub(super) fn add_silence(&mut self, elapsed: Duration) {
        self.silence += elapsed.min(LONGEST_FRAME);
    }

    /// Starts the timeout afresh.
    pub(super) fn excuse_silence(&mut self) {
        self.silence = Duration::ZERO;
    }

    /// Whether a tick's worth of real time has passed with nothing sent.
    pub(super) fn is_send_due(&self, time: &LocalTime) -> bool {
        time.in_ticks(self.idle) > 0.99
    }

    /// Acts on the acknowledgements that were read last. If they are the first to name their newest
    /// packet, gives its record.
    pub(super) fn handle_acks(&mut self) -> Option<SentAt> {
        let mut newest = None;
        self.connection.handle_acks(|number, &sent| {
            newest = Some((number, sent));
            if sent.has_all_inputs && number >= self.first_valid_packet {
                self.first_tick_to_repeat = self.first_tick_to_repeat.max(sent.next_tick);
            }
        });
        let (number, sent) = newest?;
        self.silence = Duration::ZERO;
        let runs = &self.connection.their_acks().runs;
        let is_newest = runs.first().is_some_and(|run| run.end == number + 1);
        if is_newest {
            self.first_undelivered_tick = sent.next_tick;
        }
        is_newest.then_some(sent)
    }

    /// Queues one send, after a frame that ran `steps` ticks. One that `is_urgent`, as the first
    /// and the last of a connection are, does not wait for the link's rate.
    pub(super) fn send(
        &mut self,
        world: &mut World,
        time: &LocalTime,
        steps: u64,
        is_urgent: bool,
    ) {
        stage!(client, "send");
        self.idle = Duration::ZERO;
        self.parts = 0;
        self.queue_rpcs(world);
        self.connection.begin_send(world.tick());
        self.connection.repeat_recent_events(usize::MAX);
        self.stream_room =
            if is_urgent { usize::MAX } else { self.connection.sendable_event_bytes() };

        let sent_at =
            SentAt { local_time: time.now(), next_tick: world.tick(), has_all_inputs: false };
        self.queue_inputs(world, time, steps, sent_at);
        for _ in 0..MOST_STREAM_PACKETS {
            if !self.queue_packet(sent_at, &[]) {
                break;
            }
        }
        self.connection.set_limited(self.connection.send_streams.events.pending() > 0);
    }

    /// Queues the inputs, in one packet with the acknowledgements if they fit.
    fn queue_inputs(&mut self, world: &mut World, time: &LocalTime, steps: u64, sent_at: SentAt) {
        let mut runs = std::mem::take(&mut self.runs);
        let (next_tick, room) = (sent_at.next_tick, self.connection.room(1));
        let ticks_back = |ticks: u64| next_tick.saturating_sub(ticks.min(InputRun::LONGEST as u64));
        let unacked = next_tick.saturating_sub(self.first_tick_to_repeat);
        let oldest_tick = ticks_back(unacked.max(LEAST_REPEATS));
        runs.code(world, Wanted { oldest_tick, next_tick: Some(next_tick), room });
        if runs.as_bytes().len() <= self.connection.room(0) {
            self.queue_packet(SentAt { has_all_inputs: true, ..sent_at }, runs.as_bytes());
        } else {
            // What left less than a round trip before the last acknowledgement may not have arrived.
            let unheard = time.in_ticks(self.silence + self.connection.stats().round_trip) as u64;
            let oldest_tick = ticks_back(BLIND_REPEATS.max(unheard + steps)).max(oldest_tick);
            runs.code(world, Wanted { oldest_tick, next_tick: None, room });
            self.queue_many_runs(&runs, sent_at);
        }
        self.runs = runs;
    }

    /// Queues runs whose ticks are written in full, and so are not for the first packet of a send.
    fn queue_many_runs(&mut self, runs: &InputRuns, sent_at: SentAt) {
        self.queue_packet(sent_at, &[]);
        // Even if that packet did not go, none of the runs may be in the one that has the acks.
        self.parts = 1;
        let mut start = 0;
        for run in runs.ranges() {
            if run.end - start > self.connection.room(1) {
                self.queue_packet(sent_at, &runs.as_bytes()[start..run.start]);
                start = run.start;
            }
        }
        self.queue_packet(sent_at, &runs.as_bytes()[start..]);
    }

    /// Moves the RPCs that hooks have sent into the stream.
    fn queue_rpcs(&mut self, world: &mut World) {
        for rpc in Session::of(world).rpcs.take_all() {
            let message = Message::Request {
                entity: rpc.entity,
                method: rpc.method,
                view: rpc.view_time,
                // The clock may have jumped back since.
                before_tick: rpc
                    .before_tick
                    .map(|tick| tick.min(world.tick() + MOST_PAYLOADS as u64)),
                wants_answer: rpc.wants_answer,
                arguments: &rpc.arguments,
            };
            self.connection.send_streams.events.push(|out| self.message_coder.write(out, message));
        }
    }

    /// Queues `inputs`, which never wait, with as much of the stream as may go. False if there is
    /// no need for a packet.
    fn queue_packet(&mut self, record: SentAt, inputs: &[u8]) -> bool {
        let room = (self.connection.room(self.parts) - inputs.len()).min(self.stream_room);
        let stream = self.connection.next_range(Lane::Events, room);
        let are_acks_due = self.parts == 0 && self.connection.is_packet_due();
        if stream.is_none() && inputs.is_empty() && !are_acks_due {
            return false;
        }
        self.stream_room -= stream.as_ref().map_or(0, StreamRange::len);
        let packet = OutgoingPacket { part: self.parts, tick: None, stream, record };
        self.connection.send(packet, |body| body.raw(inputs));
        self.parts += 1;
        true
    }
}
