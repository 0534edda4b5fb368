//! The client: a world, and a state machine that makes it follow a server.
//!
//! Packets go through the `inbox` into the `replicas`. In each frame the `follower` has `playback`
//! apply them and `reconcile` check the `prediction`. Then the world steps, and the `uplink` sends.

mod clock;
mod easing;
mod ending;
mod follower;
mod for_transports;
mod held_values;
mod inbox;
mod input_runs;
mod late_inputs;
mod mispredicted;
mod playback;
mod prediction;
mod reconcile;
mod reconnect;
mod replay_check;
mod replicas;
mod rewind;
mod stalls;
mod status;
mod uplink;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use clock::{LeadClock, LocalTime, scaled};
use easing::Easing;
use ending::Ending;
use entity_core::{DestroyReason, Frame, Scope, TimeMode, World, WorldBuilder, extend};
use follower::Follower;
pub(crate) use held_values::{is_ahead_with, values_at, visibility_of};
use inbox::Receipt;
pub use mispredicted::{Mispredicted, MispredictedField, Mistake};
pub(crate) use prediction::{is_predicted, spawn_predicted, unequal_fields, use_server_ids};
use replay_check::{Fault, ReplayCheck};
use replicas::reason_for;
pub(crate) use rewind::rewind;
pub use status::Status;
use uplink::Uplink;

use crate::catalog::{Catalog, manifest};
use crate::config::{Config, ConfigError};
use crate::connection::{LONGEST_FRAME, Patience, ReceiveStream};
use crate::facts;
use crate::peer::{Connected, DisconnectReason, Disconnected};
use crate::session::{Session, end_requests};
use crate::spans::stage;
use crate::stats::{LinkStats, Traffic};
use crate::wire::{DataPacket, Decoded, Goodbye, Malformed, Message, Packet, TickHeader};

/// A server's clock cannot be further on than this, which leaves room in 64 bits of nanoseconds.
const LONGEST_GAME: Duration = Duration::from_secs(200 * 365 * 24 * 60 * 60);

/// A world that follows a server, which takes packets and time and gives packets.
///
/// It does no I/O and reads no clock; see [`Server`](crate::Server) for an example.
#[doc(alias = "ClientEntityManager")]
pub struct Client {
    world: World,
    config: Config,
    status: Status,
    /// Why the connection has ended, until the world is told.
    ending: Option<Ending>,
    /// Why the transport could not send the latest packet, if it could not.
    send_error: Option<String>,
    uplink: Uplink,
    follower: Follower,
    time: LocalTime,
    lead_clock: LeadClock,
    patience: Patience,
    has_announced_stall: bool,
    reconnects: u64,
    replay_check: Option<Box<ReplayCheck>>,
}

impl Client {
    /// Builds the client's world. Its first packet is ready at once.
    pub fn new(game: WorldBuilder, config: Config) -> Result<Self, ConfigError> {
        config.check()?;
        let mut world = extend::build_client(facts::install(Easing::install(game)))?;
        let catalog = Arc::new(Catalog::new(&world));
        let tick_rate = extend::tick_rate(&world);
        world.insert_resource(Session::for_client(Arc::clone(&catalog), &config));
        let time = LocalTime::new(tick_rate);
        let manifest = manifest::describe(&catalog, tick_rate);
        let hello = Message::Hello { manifest: &manifest };
        let uplink = Uplink::new(config.max_packet_bytes, time.period(), hello);
        let mut client = Self {
            follower: Follower::new(&mut world, &catalog, &config),
            world,
            config,
            status: Status::Connecting,
            ending: None,
            send_error: None,
            uplink,
            time,
            lead_clock: LeadClock::new(tick_rate),
            patience: Patience::default(),
            has_announced_stall: false,
            reconnects: 0,
            replay_check: None,
        };
        client.uplink.send(&mut client.world, &client.time, 0, true);
        Ok(client)
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to set inputs, send RPCs and draw. Step it through the client.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// How far the connection has come, as of the last frame. The world also broadcasts
    /// [`Connected`] and [`Disconnected`].
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// Takes a packet from the server. Any bytes are safe, and no hook runs before the next frame.
    pub fn handle_packet(&mut self, packet: &[u8]) {
        stage!(client, "receive");
        if let Status::Disconnected(reason) = &self.status {
            let goodbye = Goodbye { reason: reason.clone(), stream_ends: None };
            return self.uplink.connection.repeat_goodbye(&goodbye, packet);
        }
        if self.is_over() {
            return;
        }
        self.uplink.connection.count_arrival(packet.len());
        match self.uplink.connection.read_packet(packet) {
            Ok(Packet::Data(data)) => {
                if let Err(reason) = self.receive(data) {
                    self.ending = Some(Ending::now(reason));
                }
            }
            Ok(Packet::Close(goodbye)) => match &mut self.ending {
                None => self.ending = Some(goodbye.into()),
                Some(ending) if goodbye.stream_ends.is_none() => ending.stop_waiting(),
                Some(_) => {}
            },
            Ok(Packet::Stall(time)) => {
                self.patience.expect_stall(self.uplink.connection.now(), time)
            }
            Err(_) => return self.uplink.connection.count_rejection(),
        }
        let received = self.uplink.connection.receive_streams.map(ReceiveStream::received);
        if self.ending.as_mut().is_some_and(|ending| ending.note_arrival(received))
            && let Some(tick) = self.follower.inbox.last_event_tick()
            && self.check_tick(tick).is_ok()
        {
            self.follower.inbox.note_end(tick);
        }
    }

    /// The next packet for the server, of at most [`MAX_PACKET_BYTES`](crate::MAX_PACKET_BYTES).
    pub fn poll_packet(&mut self) -> Option<&[u8]> {
        self.uplink.connection.poll_packet()
    }

    /// Runs one frame that took `elapsed`: applies the server's ticks up to the one being drawn,
    /// corrects what was predicted, steps the world and sends its inputs.
    pub fn advance(&mut self, elapsed: Duration) -> Frame {
        self.run_frame(elapsed, true)
    }

    /// Ends the connection, and destroys every synced entity. Poll the packets once more
    /// afterwards, so that the server is told.
    pub fn disconnect(&mut self, reason: DisconnectReason) {
        if self.has_ended() {
            return;
        }
        let reason = match self.ending.take() {
            Some(earlier) => earlier.reason,
            None => {
                self.uplink.send(&mut self.world, &self.time, 0, true);
                reason
            }
        };
        let reason = reason.explained_by(self.send_error.take());
        log::info!("disconnected: {reason}");
        self.uplink.connection.close();
        self.uplink.connection.send_goodbye(&Goodbye { reason: reason.clone(), stream_ends: None });
        self.status = Status::Disconnected(reason.clone());
        self.world.broadcast(Disconnected { client: self.follower.inbox.client(), reason });
        self.wind_down();
    }

    /// The figures of the connection.
    pub fn stats(&self) -> &LinkStats {
        self.uplink.connection.stats()
    }

    /// The bytes received for each field.
    pub fn traffic(&self) -> Traffic {
        self.follower.replicas.borrow().traffic()
    }

    /// Notes why the transport cannot send, as the reason if the connection times out meanwhile.
    #[cfg(feature = "udp")]
    pub(crate) fn set_send_error(&mut self, error: Option<String>) {
        self.send_error = error;
    }

    /// Sets whether each frame replays its ticks, to see that they come out the same.
    pub(crate) fn set_replay_check(&mut self, is_on: bool) {
        if is_on != self.replay_check.is_some() {
            self.replay_check =
                is_on.then(|| Box::new(self.follower.replay_check(&mut self.world)));
        }
    }

    /// The first fault that the check has found since the last call.
    pub(crate) fn take_replay_fault(&mut self) -> Option<Fault> {
        self.replay_check.as_mut()?.take_fault()
    }

    /// [`advance`](Self::advance), or without `frame_hooks` the counterpart of a server's `step`.
    pub(crate) fn run_frame(&mut self, elapsed: Duration, frame_hooks: bool) -> Frame {
        self.uplink.begin_frame(elapsed);
        let flowing = if self.is_server_stalled() { Duration::ZERO } else { elapsed };
        self.time.advance(flowing);
        let mut simulated = elapsed;
        if !self.has_ended() {
            // The clock jumps first, so that a replay brings the predicted entities along.
            simulated = self.keep_ahead(flowing, frame_hooks);
            if let Err(reason) = self.follow_server(elapsed) {
                self.ending = Some(Ending::now(reason.clone()));
                self.disconnect(reason);
            }
        } else if self.follower.inbox.client().is_some() {
            self.wind_down();
        }
        let real = frame_hooks.then_some(elapsed);
        let (world, recorder) = (&mut self.world, &mut self.follower.recorder());
        let frame = match &mut self.replay_check {
            None => extend::advance(world, real, simulated, recorder),
            Some(check) => check.around_frame(world, recorder, |world, driver| {
                extend::advance(world, real, simulated, driver)
            }),
        };
        if !self.has_ended() {
            if let Some(side) = Session::of(&mut self.world).client_mut() {
                side.set_view_time(self.follower.view_time());
            }
            if frame.steps() > 0 || self.uplink.is_send_due(&self.time) {
                self.uplink.send(&mut self.world, &self.time, frame.steps(), false);
            }
            self.announce_stall();
        }
        frame
    }

    fn has_ended(&self) -> bool {
        matches!(self.status, Status::Disconnected(_))
    }

    /// Whether nothing more will arrive, though the game may not know yet.
    fn is_over(&self) -> bool {
        self.ending.as_ref().is_some_and(|ending| !ending.is_waiting())
    }

    /// Lets go of the server's world. If a hook panics meanwhile, the next frame goes on with it.
    fn wind_down(&mut self) {
        end_requests(&mut self.world);
        extend::destroy_synced(&mut self.world, DestroyReason::Disconnected);
        self.follower.clear();
        let session = Session::of(&mut self.world);
        *session = Session::offline(Arc::clone(session.catalog()));
    }

    /// A packet that makes no sense is ignored, but a stream that makes none ends the connection.
    fn receive(&mut self, packet: DataPacket<'_>) -> Result<(), DisconnectReason> {
        let DataPacket { number, has_acks, tick: header, segment, body, .. } = packet;
        if self.read_times(header, has_acks).is_err() {
            self.uplink.connection.count_rejection();
            return Ok(());
        }
        if let Some(header) = &header {
            self.follower.late_inputs.note(header, self.uplink.first_undelivered_tick());
        }
        let connection = &mut self.uplink.connection;
        let streams = &mut connection.receive_streams;
        if segment.is_some_and(|segment| !streams[segment.lane].insert(segment)) {
            return Ok(());
        }
        if header.is_some_and(|header| self.time.set_scale(header.time_scale.into(), number)) {
            self.lead_clock.forget_link();
        }

        let inbox = &mut self.follower.inbox;
        let replicas = &mut self.follower.replicas.borrow();
        if segment.is_some() {
            inbox
                .read_streams(streams, replicas, self.config.max_backlog_bytes)
                .map_err(reason_for)?;
        }
        let mut receipt = Receipt::Kept;
        if let Some(header) = header
            && !connection.has_received(number)
        {
            receipt = inbox.read_values(replicas, number, header, body).map_err(reason_for)?;
        }
        match receipt {
            Receipt::Kept => _ = connection.mark_received(&packet),
            Receipt::Dropped => {}
            Receipt::Rejected => connection.count_rejection(),
        }
        Ok(())
    }

    /// Checks the ticks that a packet names, and tells the lead clock what its acknowledgements show.
    fn read_times(&mut self, header: Option<TickHeader>, has_acks: bool) -> Decoded<()> {
        if let Some(header) = header {
            self.check_tick(header.tick)?;
        }
        if !has_acks {
            return Ok(());
        }
        let arrival = self.uplink.connection.their_acks().tick;
        self.check_tick(arrival)?;
        if let Some(sent) = self.uplink.handle_acks() {
            self.lead_clock.observe(self.time.now(), sent.local_time, arrival);
        }
        Ok(())
    }

    fn check_tick(&self, tick: u64) -> Decoded<()> {
        if tick as f64 >= self.time.in_ticks(LONGEST_GAME) {
            return Err(Malformed("a tick is past the end of the clock"));
        }
        Ok(())
    }

    /// Applies what has arrived, and gives the reason if the connection cannot go on.
    fn follow_server(&mut self, elapsed: Duration) -> Result<(), DisconnectReason> {
        if self.status != Status::Connected
            && let Some(client) = self.follower.inbox.client()
        {
            self.status = Status::Connected;
            let send_every = self.follower.replicas.borrow().send_every() as u32;
            let interval = self.time.period().saturating_mul(send_every).min(self.config.timeout);
            self.uplink.connection.set_interval(interval);
            if let Some(side) = Session::of(&mut self.world).client_mut() {
                side.set_id(client);
            }
            self.world.broadcast(Connected { client, user_id: None, previous: None });
        }
        if let Some(ending) = &mut self.ending {
            ending.advance(elapsed.min(LONGEST_FRAME));
            if let Some(tick) = self.follower.inbox.last_event_tick()
                && self.check_tick(tick).is_ok()
            {
                self.follower.inbox.note_parting_events(tick);
            }
        }
        let is_over = self.is_over();
        let count_correction = || self.uplink.connection.count_correction();
        self.follower
            .follow(&mut self.world, &self.time, elapsed, is_over, count_correction)
            .map_err(reason_for)?;
        match &self.ending {
            Some(ending) if is_over => return Err(ending.reason.clone()),
            Some(_) => return Ok(()),
            None => {}
        }
        if self.has_timed_out() {
            return Err(DisconnectReason::TimedOut);
        }
        self.uplink.add_silence(elapsed);
        self.config.check_backlog(self.uplink.connection.backlog())
    }

    /// Gives the time that the world should simulate in this frame, to stay just ahead of the server.
    fn keep_ahead(&mut self, elapsed: Duration, is_frame: bool) -> Duration {
        let whole = self.time.scaled(elapsed);
        let mut bounded = whole;
        if let TimeMode::CatchUp(bound) = self.world.time_mode()
            && (is_frame || self.time.in_ticks(whole) > 2.0)
        {
            bounded = whole.min(bound);
        }
        let position = self.time.in_ticks(self.world.time());
        let pace = self.lead_clock.pace(self.time.now(), self.time.in_ticks(bounded), position);
        if let Some(tick) = pace.jump_to {
            // Only the first jump can go back, when the server is younger than the client.
            if tick < self.world.tick() {
                Session::of(&mut self.world).inputs.restart();
                self.uplink.restart_inputs();
            }
            extend::set_tick(&mut self.world, tick);
        }
        // The world drops what is past its bound, and reports it.
        scaled(whole, pace.speed)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("status", &self.status)
            .field("world", &self.world)
            .finish_non_exhaustive()
    }
}
