//! The client: a world, and a state machine that makes it follow a server.

mod clock;
mod inbox;
mod playback;
mod prediction;
mod reconcile;
mod replicas;
mod shown;
mod timeline;
mod uplink;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use clock::{DrawClock, LeadClock};
use entity_core::{DestroyReason, Frame, Scope, TimeMode, World, WorldBuilder, extend};
use inbox::Inbox;
use playback::{Playback, replicas_of};
pub(crate) use prediction::spawn_predicted;
use prediction::{Predictions, Recorder};
use replicas::Replicas;

use crate::catalog::Catalog;
use crate::connection::{Connection, LONGEST_FRAME};
use crate::game::{Session, overlay_rewound};
use crate::wire::{Decoded, Malformed, Message, Packet, ViewTime};
use crate::{Config, ConfigError, Connected, DisconnectReason, Disconnected, LinkStats, Traffic};

/// How many seconds values wait for the events of their tick, before they are applied without.
const PATIENCE: f64 = 0.5;

/// Baselines are kept this many ticks longer than the server says, for packets that come late.
const GRACE: u64 = 8;

/// A server's clock cannot be further on than this, which leaves room in 64 bits of nanoseconds.
const LONGEST_GAME: Duration = Duration::from_secs(200 * 365 * 24 * 60 * 60);

/// How far a client's connection has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The server has not let it in yet.
    Connecting,
    /// It follows the server.
    Connected,
    /// It is over. To connect again, make a new client.
    Disconnected(DisconnectReason),
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Connecting => f.write_str("connecting"),
            Self::Connected => f.write_str("connected"),
            Self::Disconnected(reason) => write!(f, "disconnected: {reason}"),
        }
    }
}

/// A world that follows a server, which takes packets and time and gives packets.
///
/// It does no I/O and reads no clock; see [`Server`](crate::Server) for an example.
#[doc(alias = "ClientEntityManager")]
pub struct Client {
    world: World,
    config: Config,
    catalog: Arc<Catalog>,
    status: Status,
    /// Why the connection has ended, until the world is told.
    ending: Option<DisconnectReason>,
    /// Each packet's note is the local time at which it was sent.
    connection: Connection<f64>,
    inbox: Inbox,
    playback: Playback,
    /// Ticks in a second.
    rate: f64,
    now: Duration,
    /// The local time, which runs at the server's time scale.
    local: Duration,
    /// That scale, and the number of the packet that gave it.
    time_scale: (f64, u64),
    /// For how long the server has acknowledged nothing, and for how long nothing was sent.
    silence: Duration,
    unsent: Duration,
    draw: DrawClock,
    lead: LeadClock,
}

impl Client {
    /// Builds the client's world. Its first packet is ready at once.
    pub fn new(game: WorldBuilder, config: Config) -> Result<Self, ConfigError> {
        config.check()?;
        let mut world = extend::build_client(game)?;
        let (catalog, rate) = (Arc::new(Catalog::new(&world)), extend::tick_rate(&world));
        let replicas = Replicas::new(Arc::clone(&catalog), &config, extend::entity_limit(&world));
        world.insert_resource(replicas);
        world.insert_resource(Session::new(Arc::clone(&catalog), Some(config.clone())));
        let rewinds = catalog.classes.iter().any(|class| class.rewinds);
        let most_rewind = if rewinds { config.max_rewind.as_secs_f64() * rate } else { 0.0 };
        world.insert_resource(Predictions::new(most_rewind.round() as u64));
        extend::track_changes(&mut world);
        extend::set_sampler::<Replicas>(&mut world);
        let mut client = Self {
            world,
            playback: Playback::new(Arc::clone(&catalog), config.value_allowance()),
            config,
            catalog,
            status: Status::Connecting,
            ending: None,
            connection: Connection::default(),
            inbox: Inbox::default(),
            rate,
            now: Duration::ZERO,
            local: Duration::ZERO,
            time_scale: (1.0, 0),
            silence: Duration::ZERO,
            unsent: Duration::ZERO,
            draw: DrawClock::default(),
            lead: LeadClock::default(),
        };
        client
            .connection
            .outgoing
            .push(&Message::Hello { manifest: &client.catalog.manifest(rate) });
        client.send(0);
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
        if let Status::Disconnected(reason) = &self.status {
            return self.connection.repeat_goodbye(reason, packet);
        } else if self.ending.is_some() {
            return;
        }
        self.connection.count_arrival(packet.len());
        if let Err(reason) = self.receive(packet) {
            self.ending = Some(reason);
        }
    }

    /// The next packet for the server, of at most [`MAX_PACKET_BYTES`](crate::MAX_PACKET_BYTES).
    pub fn poll_packet(&mut self) -> Option<&[u8]> {
        self.connection.poll_packet()
    }

    /// Runs one frame that took `elapsed`: applies the server's ticks up to the one being drawn,
    /// corrects what was predicted, steps the world and sends its inputs.
    pub fn advance(&mut self, elapsed: Duration) -> Frame {
        self.run_frame(elapsed, true)
    }

    /// Ends the connection, and destroys every synced entity. Poll the packets once more
    /// afterwards, so that the server is told.
    pub fn disconnect(&mut self, reason: DisconnectReason) {
        if matches!(self.status, Status::Disconnected(_)) {
            return;
        }
        let reason = self.ending.take().unwrap_or_else(|| {
            self.send(0);
            reason
        });
        log::info!("disconnected: {reason}");
        self.connection.close(&reason);
        self.status = Status::Disconnected(reason.clone());
        self.world.broadcast(Disconnected { client: self.inbox.client, reason });
        self.wind_down();
    }

    /// Lets go of the server's world. If a hook panics meanwhile, the next frame goes on with it.
    fn wind_down(&mut self) {
        extend::destroy_synced(&mut self.world, DestroyReason::Disconnected);

        let emptied = Replicas::new(Arc::clone(&self.catalog), &self.config, 0);
        let tally = std::mem::replace(replicas_of(&mut self.world), emptied).tally;
        replicas_of(&mut self.world).tally = tally;
        *Predictions::of(&mut self.world) = Predictions::default();
        *Session::of(&mut self.world) = Session::new(Arc::clone(&self.catalog), None);
        self.inbox = Inbox::default();
    }

    /// The figures of the connection.
    pub fn stats(&self) -> &LinkStats {
        &self.connection.stats
    }

    /// The bytes received for each field.
    pub fn traffic(&self) -> Traffic {
        let replicas =
            self.world.resource::<Replicas>().expect("a client's world keeps its replicas");
        replicas.tally.traffic(&self.catalog)
    }

    #[cfg(feature = "udp")]
    pub(crate) fn timeout(&self) -> Duration {
        self.config.timeout
    }

    fn in_ticks(&self, time: Duration) -> f64 {
        time.as_secs_f64() * self.rate
    }

    fn receive(&mut self, packet: &[u8]) -> Result<(), DisconnectReason> {
        let (number, acks, tick, segment, body) = match Packet::read(packet) {
            Ok(Packet::Data { number, acks, tick, segment, body }) => {
                (number, acks, tick, segment, body)
            }
            Ok(Packet::Close(reason)) => return Err(reason),
            Err(_) => {
                self.connection.stats.packets_rejected += 1;
                return Ok(());
            }
        };
        if tick.is_some_and(|header| self.check_tick(header.tick).is_err())
            || acks.is_some_and(|acks| self.read_acks(acks).is_err())
        {
            self.connection.stats.packets_rejected += 1;
            return Ok(());
        }
        if segment.is_some_and(|segment| !self.connection.incoming.insert(segment)) {
            return Ok(());
        }
        if let Some(header) = tick.filter(|_| number >= self.time_scale.1) {
            if self.time_scale.0 != f64::from(header.time_scale) {
                self.lead.forget_link();
            }
            self.time_scale = (header.time_scale.into(), number);
        }
        let (connection, replicas) = (&mut self.connection, replicas_of(&mut self.world));
        let outcome = self
            .inbox
            .read_stream(connection, replicas, self.config.max_backlog_bytes)
            .and_then(|()| match tick {
                Some(header) => {
                    self.inbox.read_values(connection, replicas, (number, header), body)
                }
                None => {
                    connection.mark_received(number);
                    Ok(())
                }
            });
        outcome.map_err(reason_for)
    }

    fn check_tick(&self, tick: u64) -> Decoded<()> {
        let is_possible = (tick as f64) < self.in_ticks(LONGEST_GAME);
        is_possible.then_some(()).ok_or(Malformed("a tick is past the end of the clock"))
    }

    fn read_acks(&mut self, acks: &[u8]) -> Decoded<()> {
        let mut newest = None;
        self.connection
            .handle_acks(acks, self.now, |number, &sent| newest = Some((number, sent)))?;
        self.check_tick(self.connection.acks.arrival)?;
        let Some((number, sent)) = newest else { return Ok(()) };
        self.silence = Duration::ZERO;
        if self.connection.acks.runs.first().is_some_and(|run| run.end == number + 1) {
            self.lead.observe(
                self.in_ticks(self.local),
                sent,
                self.connection.acks.arrival,
                self.rate,
            );
        }
        Ok(())
    }

    pub(crate) fn run_frame(&mut self, elapsed: Duration, frame_hooks: bool) -> Frame {
        self.now = self.now.saturating_add(elapsed);
        self.local = self.local.saturating_add(scaled(elapsed, self.time_scale.0));
        let mut simulated = elapsed;
        if !matches!(self.status, Status::Disconnected(_)) {
            // The clock jumps first, so that a replay brings the predicted entities along.
            simulated = self.keep_ahead(elapsed, frame_hooks);
            if let Err(reason) = self.follow_server(elapsed) {
                self.ending = Some(reason.clone());
                self.disconnect(reason);
            }
        } else if self.inbox.client.is_some() {
            self.wind_down();
        }
        let real = frame_hooks.then_some(elapsed);
        let frame =
            extend::advance(&mut self.world, real, simulated, &mut Recorder { replaying: false });
        if !matches!(self.status, Status::Disconnected(_)) {
            Session::of(&mut self.world).view = ViewTime::from_ticks(self.draw.time.unwrap_or(0.0));
            self.unsent = self.unsent.saturating_add(elapsed);
            if frame.steps() > 0 || self.in_ticks(self.unsent) > 0.99 {
                self.send(frame.steps());
            }
        }
        frame
    }

    fn follow_server(&mut self, elapsed: Duration) -> Result<(), DisconnectReason> {
        if let (Status::Connecting, Some(client)) = (&self.status, self.inbox.client) {
            self.status = Status::Connected;
            Session::of(&mut self.world).local_client = Some(client);
            self.world.broadcast(Connected { client, user_id: None });
        }
        self.play(elapsed).map_err(reason_for)?;
        if self.silence >= self.config.timeout {
            return Err(DisconnectReason::TimedOut);
        }
        self.silence += elapsed.min(LONGEST_FRAME);
        self.config.check_backlog(self.connection.outgoing.backlog())?;
        self.ending.take().map_or(Ok(()), Err)
    }

    /// Applies the server's ticks up to the one being drawn.
    fn play(&mut self, elapsed: Duration) -> Decoded<()> {
        let Some(newest) = self.inbox.newest else { return Ok(()) };
        // In a pause, drawing goes on up to the server's last tick.
        let elapsed =
            if self.time_scale.0 == 0.0 { elapsed } else { scaled(elapsed, self.time_scale.0) };
        let drawn =
            self.draw.advance(self.in_ticks(self.local), self.in_ticks(elapsed), newest, self.rate);
        replicas_of(&mut self.world).drawn = drawn;
        self.inbox.take_stock();
        let Some((whole, floor)) = self.inbox.whole else { return Ok(()) };
        // What the server sent before its goodbye is not held back.
        let wanted = if self.ending.is_some() { newest } else { drawn.ceil() as u64 };
        let applied = Session::of(&mut self.world).applied.unwrap_or(0);
        let through = wanted
            .min(whole.max(wanted.saturating_sub((PATIENCE * self.rate) as u64)))
            .max(applied);

        if let Some(checkpoint) = self.inbox.take_checkpoint(applied, through) {
            self.playback.play(&mut self.world, &mut self.inbox.events, checkpoint)?;
            let was_wrong = reconcile::reconcile(
                &mut self.world,
                &mut self.playback,
                &self.catalog,
                checkpoint,
            )?;
            self.connection.stats.corrections += u64::from(was_wrong);
        }
        self.playback.play(&mut self.world, &mut self.inbox.events, through)?;
        let rewound = (drawn as u64).saturating_sub(Predictions::of(&mut self.world).most_rewind);
        replicas_of(&mut self.world).fold(floor.min(through).saturating_sub(GRACE).min(rewound));
        Ok(())
    }

    /// Gives the time that the world should simulate in this frame, to stay just ahead of the server.
    fn keep_ahead(&mut self, elapsed: Duration, is_frame: bool) -> Duration {
        let whole = scaled(elapsed, self.time_scale.0);
        let length = match self.world.time_mode() {
            TimeMode::CatchUp(bound) if is_frame || self.in_ticks(whole) > 2.0 => whole.min(bound),
            _ => whole,
        };
        let [now, ticks, position] =
            [self.local, length, self.world.time()].map(|time| self.in_ticks(time));
        let pace = self.lead.pace(now, ticks, position, self.rate);
        if let Some(tick) = pace.jump_to {
            // Only the first jump can go back, when the server is younger than the client.
            if tick < self.world.tick() {
                Session::of(&mut self.world).inputs.restart();
            }
            extend::set_tick(&mut self.world, tick);
        }
        // The world drops what is past its bound, and reports it.
        scaled(whole, pace.speed)
    }

    fn send(&mut self, steps: u64) {
        let (local_time, send_every) =
            (self.in_ticks(self.local), replicas_of(&mut self.world).send_every);
        let slack = Duration::from_secs_f64(2.0 * send_every as f64 / self.rate);
        self.unsent = Duration::ZERO;
        uplink::queue_rpcs(&mut self.world, &mut self.connection);
        self.connection.begin_send(self.now, slack, 0);
        // What left less than a round trip before the last acknowledgement may never have arrived.
        let unheard = self.in_ticks(self.silence + self.connection.stats.round_trip) as u64 + steps;
        uplink::send(&mut self.world, &mut self.connection, (self.now, local_time), unheard);
    }
}

fn scaled(time: Duration, scale: f64) -> Duration {
    if scale == 1.0 {
        return time;
    }
    Duration::try_from_secs_f64(time.as_secs_f64() * scale).unwrap_or(Duration::MAX)
}

fn reason_for(error: Malformed) -> DisconnectReason {
    match error {
        Replicas::OVER_LIMIT | Replicas::TOO_MANY => DisconnectReason::Limit(error.0.to_owned()),
        _ => DisconnectReason::malformed(error),
    }
}

/// The client's half of [`NetCtx::rewind`](crate::NetCtx::rewind): the server's entities as they were drawn.
pub(crate) fn rewind<S: Scope, R>(scope: &mut S, view: ViewTime, look: impl FnOnce(&S) -> R) -> R {
    let Some(predictions) = scope.resource::<Predictions>() else { return look(scope) };
    let predicted: Vec<_> = predictions.entities.keys().copied().collect();
    let time = view.ticks().max(scope.tick().saturating_sub(predictions.most_rewind) as f64);
    overlay_rewound(scope, look, |replicas: &Replicas, id, row| {
        predicted.binary_search(&id).err()?;
        replicas.rewind_to(time, id, row)
    })
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("status", &self.status)
            .field("world", &self.world)
            .finish_non_exhaustive()
    }
}
