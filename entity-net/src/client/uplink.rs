//! What a client sends: acknowledgements, its stream, and its last few inputs.

use std::time::Duration;

use entity_core::{Scope, World};

use super::clock::LocalTime;
use super::input_runs::code_inputs;
use crate::connection::{Connection, LONGEST_FRAME, OutgoingPacket, StreamRange};
use crate::session::{MOST_PAYLOADS, Session};
use crate::spans::stage;
use crate::wire::{BitWriter, Decoded, InputRun, Lane, Message};

/// Each input goes out in at least this many ticks' packets.
const INPUT_REPEATS: u64 = 10;

/// The stream's most packets in one send.
const MOST_STREAM_PACKETS: usize = 32;

/// What a client remembers about a packet.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SentAt {
    /// In ticks of the local time.
    pub(super) local_time: f64,
    /// The client's next tick, before which the packet has its inputs.
    next_tick: u64,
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
}

impl Uplink {
    /// One whose first message is `hello`.
    pub(super) fn new(packet_size: usize, period: Duration, hello: Message<'_>) -> Self {
        let mut connection = Connection::new(Duration::ZERO, packet_size, period);
        connection.send_streams.events.push(|out| hello.write(out));
        let (silence, idle) = (Duration::ZERO, Duration::ZERO);
        Self { connection, silence, idle, parts: 0, stream_room: 0, first_undelivered_tick: 0 }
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
    #[cfg(feature = "udp")]
    pub(super) fn excuse_silence(&mut self) {
        self.silence = Duration::ZERO;
    }

    /// Whether a tick's worth of real time has passed with nothing sent.
    pub(super) fn is_send_due(&self, time: &LocalTime) -> bool {
        time.in_ticks(self.idle) > 0.99
    }

    /// Reads acknowledgements. If they are the first to name their newest packet, gives its record.
    pub(super) fn handle_acks(&mut self, acks: &[u8]) -> Decoded<Option<SentAt>> {
        let mut newest = None;
        self.connection.handle_acks(acks, |number, &sent| {
            newest = Some((number, sent));
        })?;
        let Some((number, sent)) = newest else { return Ok(None) };
        self.silence = Duration::ZERO;
        let runs = &self.connection.their_acks().runs;
        let is_newest = runs.first().is_some_and(|run| run.end == number + 1);
        if is_newest {
            self.first_undelivered_tick = sent.next_tick;
        }
        Ok(is_newest.then_some(sent))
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
        self.connection.begin_send(0);
        self.connection.repeat_recent_events(usize::MAX);
        self.stream_room =
            if is_urgent { usize::MAX } else { self.connection.sendable_event_bytes() };

        // What left less than a round trip before the last acknowledgement may never have arrived.
        let unheard = time.in_ticks(self.silence + self.connection.stats().round_trip) as u64;
        let repeats = INPUT_REPEATS.max(unheard + steps).min(InputRun::LONGEST as u64);
        let oldest = world.tick().saturating_sub(repeats);
        let sent_at = SentAt { local_time: time.now(), next_tick: world.tick() };
        let mut body = BitWriter::default();
        for run in code_inputs(world, oldest, self.connection.room(1)) {
            while body.len() + run.len() > self.connection.room(self.parts) {
                if !self.queue_packet(sent_at, body.as_bytes()) {
                    // The run does not fit beside the acknowledgements, and those can wait.
                    self.parts += 1;
                }
                body.clear();
            }
            body.raw(run.as_bytes());
        }
        self.queue_packet(sent_at, body.as_bytes());
        for _ in 0..MOST_STREAM_PACKETS {
            if !self.queue_packet(sent_at, &[]) {
                break;
            }
        }
        self.connection.set_limited(self.connection.send_streams.events.pending() > 0);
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
            self.connection.send_streams.events.push(|out| message.write(out));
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
        self.connection
            .send(OutgoingPacket { part: self.parts, tick: None, stream, record }, [inputs]);
        self.parts += 1;
        true
    }
}
