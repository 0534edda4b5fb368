//! The server: a world, and a state machine that replicates it.
//!
//! After each tick the `replicator` copies the world into the `snapshot`, `relevancy` settles what
//! each client sees, and `send` makes its packets. What clients send goes through `clients` and
//! `remote_client`, and waits in `client_events` for the next frame. Then `calls` runs their RPCs.

mod answers;
mod baselines;
mod budget;
mod calls;
mod client_events;
mod clients;
mod departure;
mod downlink;
mod ended;
mod in_flight;
mod keyframes;
mod known_ticks;
mod owed;
mod rejoining;
mod relevancy;
mod remote_client;
mod replicator;
mod send;
mod settings;
mod shares;
mod snapshot;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use client_events::ClientEvent;
use entity_core::{DestroyReason, Frame, Scope, World, WorldBuilder, extend};
use relevancy::{Relevancy, Views};
pub(crate) use relevancy::{Sight, sight};
use replicator::Replicator;
use settings::Settings;
pub(crate) use snapshot::rewind;

use crate::config::{Config, ConfigError, Point};
use crate::facts;
use crate::peer::{ClientId, DisconnectReason};
use crate::session::{ServerSide, Session};
use crate::stats::{LinkStats, Traffic};

/// A world with the authority, which takes packets and time and gives packets.
///
/// It does no I/O and reads no clock, so any transport fits. That transport may lose, repeat and
/// reorder packets, but must say truly which connection each came from.
///
/// ```
/// use std::time::Duration;
///
/// use entity_core::prelude::*;
/// use entity_net::{Client, Config, Server};
///
/// #[entity]
/// struct Flag {
///     #[sync]
///     raised: bool,
/// }
///
/// let game = || World::builder().register::<Flag>();
/// let mut server = Server::new(game(), Config::new())?;
/// let mut client = Client::new(game(), Config::new())?;
/// let id = server.connect();
/// let flag = server.world_mut().spawn::<Flag>(|flag| flag.raised = true);
///
/// let frame = Duration::from_millis(20);
/// for _ in 0..3 {
///     while let Some(packet) = client.poll_packet() {
///         server.handle_packet(id, packet);
///     }
///     server.advance(frame);
///     while let Some(packet) = server.poll_packet(id) {
///         client.handle_packet(packet);
///     }
///     client.advance(frame);
/// }
/// assert!(client.world().get(flag).unwrap().raised);
/// # Ok::<(), entity_net::ConfigError>(())
/// ```
#[doc(alias = "ServerEntityManager")]
pub struct Server {
    world: World,
    replicator: Replicator,
    /// Where those who are away last looked from, in case their viewpoint is gone.
    last_view_centres: BTreeMap<ClientId, Point>,
    /// While set, what clients owned is left to be destroyed with the rest.
    is_shutting_down: bool,
}

impl Server {
    /// Builds the server's world.
    pub fn new(game: WorldBuilder, config: Config) -> Result<Self, ConfigError> {
        config.check()?;
        let game = extend::followed_if(game, |world| {
            Session::get(world).and_then(Session::server).is_some_and(ServerSide::has_clients)
        });
        let mut world = Relevancy::install(facts::install(game), &config).build()?;
        let relevancy = Relevancy::new(&mut world, &config)?;
        let settings = Settings::new(&world, config)?;
        extend::keep_journal(&mut world);
        world.insert_resource(Session::for_server(Arc::clone(&settings.catalog), &settings.config));
        let replicator = Replicator::new(&mut world, settings, relevancy);
        Ok(Self { world, replicator, last_view_centres: BTreeMap::new(), is_shutting_down: false })
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to change it. Step it through the server, which sends what each tick did.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Opens a connection. The world broadcasts [`Connected`](crate::Connected) once the client has
    /// shown that it runs the same build.
    #[doc(alias = "AddPlayer")]
    pub fn connect(&mut self) -> ClientId {
        self.open(None)
    }

    /// [`connect`](Self::connect), for a user whose identity the transport has checked. The game
    /// finds `user_id` in [`Connected`](crate::Connected), and with [`Config::rejoin_within`] the
    /// client takes over from that user's last.
    pub fn connect_user(&mut self, user_id: u64) -> ClientId {
        self.open(Some(user_id))
    }

    /// For a client whose packets take no time and meet no queue.
    pub(crate) fn open_in_memory(&mut self, user_id: Option<u64>) -> ClientId {
        let client = self.open(user_id);
        if let Some(remote) = self.replicator.clients.get_mut(client) {
            remote.downlink.connection.expect_instant_answers();
        }
        client
    }

    pub(crate) fn open(&mut self, user_id: Option<u64>) -> ClientId {
        let client = self.replicator.clients.connect(user_id, &self.replicator.settings);
        if let Some(viewer) = self.replicator.clients.viewer(client).cloned() {
            self.views().viewers.insert(client, viewer);
        }
        self.server_side().add_client(client);
        if let Some(user) = user_id {
            self.server_side().users.add(client, user);
        }
        client
    }

    /// Ends a connection, unless it has ended. Its last packets say why.
    ///
    /// For a kick or a shutdown, the client first gets all that the server has done until now; see
    /// [`is_draining`](Self::is_draining). Either also ends the wait for a client that is away.
    #[doc(alias = "RemovePlayer")]
    pub fn disconnect(&mut self, client: ClientId, reason: DisconnectReason) {
        if reason.is_servers_decision() {
            self.server_side().users.bar(client);
            self.replicator.end_and_drain(&mut self.world, vec![(client, reason)]);
        } else {
            self.end(client, reason);
        }
        self.serve_events();
    }

    /// Ends a connection with nothing more delivered. No hook runs before the next frame.
    pub(crate) fn end(&mut self, client: ClientId, reason: DisconnectReason) {
        self.replicator.clients.end(client, reason);
    }

    /// Notes why the transport cannot send, as the reason if the connection times out meanwhile.
    #[cfg(feature = "udp")]
    pub(crate) fn set_send_error(&mut self, client: ClientId, error: Option<String>) {
        if let Some(remote) = self.replicator.clients.get_mut(client) {
            remote.send_error = error;
        }
    }

    #[cfg(feature = "udp")]
    pub(crate) fn max_packet_bytes(&self) -> usize {
        self.replicator.settings.config.max_packet_bytes
    }

    /// The real time from the end of the last frame until a frame would run a tick.
    #[cfg(feature = "udp")]
    pub(crate) fn time_until_tick(&self) -> Duration {
        let tick_rate = extend::tick_rate(&self.world);
        let into_tick = (self.world.time().as_secs_f64() * tick_rate).fract();
        // A frame runs the ticks from its start, so one that is due exactly then has not run.
        let seconds = (1.0 - into_tick).fract() / tick_rate / self.world.time_scale();
        Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
    }

    /// Whether a user's new connection takes the place of the one that they have.
    #[cfg(feature = "udp")]
    pub(crate) fn replaces_connections(&self) -> bool {
        self.replicator.settings.config.rejoin_within.is_some()
    }

    /// Whether a connection is open, and has shown that it runs the same build.
    #[cfg(feature = "udp")]
    pub(crate) fn is_admitted(&self, client: ClientId) -> bool {
        self.replicator.clients.get(client).is_some_and(|remote| remote.is_admitted())
    }

    /// Ends every connection for a shutdown. No hook runs.
    pub(crate) fn end_all(&mut self) {
        let leavers = self.replicator.clients.ids().map(|id| (id, DisconnectReason::ShutDown));
        self.replicator.end_and_drain(&mut self.world, leavers.collect());
    }

    /// Whether a connection is open. Once it is not, is not [draining](Self::is_draining) and has no
    /// more packets, the transport can drop it.
    pub fn is_connected(&self, client: ClientId) -> bool {
        self.replicator.clients.get(client).is_some()
    }

    /// Whether a connection that a kick or a shutdown has ended is still delivering what the server
    /// had done. It does so for 5 s at most, while the server advances and packets flow both ways.
    pub fn is_draining(&self, client: ClientId) -> bool {
        self.replicator.clients.is_draining(client)
    }

    /// Whether any connection [is draining](Self::is_draining). After
    /// [`shut_down`](Self::shut_down), go on until none is.
    pub fn is_any_draining(&self) -> bool {
        self.replicator.clients.is_any_draining()
    }

    /// Takes a packet from a client. Any bytes are safe, and no hook runs before the next frame.
    pub fn handle_packet(&mut self, client: ClientId, packet: &[u8]) {
        self.replicator.handle_packet(&mut self.world, client, packet);
    }

    /// The next packet for a client, of at most [`MAX_PACKET_BYTES`](crate::MAX_PACKET_BYTES).
    pub fn poll_packet(&mut self, client: ClientId) -> Option<&[u8]> {
        self.replicator.clients.poll_packet(client)
    }

    /// Runs what clients have asked for, then one frame of the world, sending after its ticks.
    pub fn advance(&mut self, elapsed: Duration) -> Frame {
        self.begin_frame(elapsed, self.world.time_scale() == 0.0);
        self.replicator.set_time_scale(self.world.time_scale() as f32);
        let frame = extend::advance(&mut self.world, Some(elapsed), elapsed, &mut self.replicator);
        self.end_frame();
        frame
    }

    /// [`advance`](Self::advance) by exactly one tick, with no frame hooks.
    pub fn step(&mut self) {
        self.begin_frame(self.period(), false);
        self.replicator.set_time_scale(1.0);
        extend::step(&mut self.world, &mut self.replicator);
        self.end_frame();
    }

    /// Ends every connection, and destroys every synced entity with [`DestroyReason::ShutDown`].
    /// Poll the packets once more afterwards, so that the clients are told. To get the last changes
    /// through a lossy or narrow link too, go on while [`is_any_draining`](Self::is_any_draining).
    pub fn shut_down(&mut self) {
        self.is_shutting_down = true;
        self.end_all();
        self.serve_events();
        self.is_shutting_down = false;
        extend::destroy_synced(&mut self.world, DestroyReason::ShutDown);
    }

    /// The figures of an open connection.
    pub fn stats(&self, client: ClientId) -> Option<&LinkStats> {
        Some(self.replicator.clients.get(client)?.downlink.connection.stats())
    }

    /// The bytes sent for each field, to all clients together.
    pub fn traffic(&self) -> Traffic {
        self.replicator.traffic()
    }

    /// The real time that its frames have taken, a long one counting as less.
    pub(crate) fn clock(&self) -> Duration {
        self.replicator.clients.now()
    }

    pub(crate) fn period(&self) -> Duration {
        self.replicator.settings.period
    }

    fn server_side(&mut self) -> &mut ServerSide {
        Session::of(&mut self.world).server_mut().expect("a server's world has its session")
    }

    fn views(&mut self) -> &mut Views {
        self.world.resource_mut().expect("a server's world has its views")
    }

    fn begin_frame(&mut self, elapsed: Duration, is_paused: bool) {
        self.replicator.clients.begin_frame(elapsed, self.replicator.settings.config.timeout);
        self.replicator.begin_calls(is_paused);
        self.serve_events();
    }

    fn end_frame(&mut self) {
        self.replicator.end_frame(&mut self.world);
        if let Some(time) = Session::of(&mut self.world).announced_stall.take() {
            self.replicator.clients.iter_mut().for_each(|client| client.announce_stall(time));
        }
        let kicks = self.server_side().take_kicks().into_iter();
        let leavers = kicks.map(|(client, why)| (client, DisconnectReason::Kicked(why)));
        self.replicator.end_and_drain(&mut self.world, leavers.collect());
        self.serve_events();
        self.replicator.calls.end_frame(&mut self.replicator.clients);
    }

    /// Lets the game hear from its clients. After a hook's panic, the next call goes on with the rest.
    fn serve_events(&mut self) {
        loop {
            self.replicator.serve_calls(&mut self.world);
            let Some((client, event)) = self.next_event() else { return };
            match event {
                ClientEvent::Joined { user_id } => self.admit(client, user_id),
                ClientEvent::Rpc(rpc) => self.replicator.calls.push(client, rpc),
                // What a leaver sent is served before the game hears that it left.
                ClientEvent::Left { .. } if self.replicator.calls.release(client) => {
                    self.replicator.clients.push_next_event(client, event);
                }
                ClientEvent::Left { reason, view_centre } => {
                    self.replicator.clients.forget_last_view(client);
                    self.views().viewers.remove(&client);
                    self.see_off(client, reason, view_centre);
                }
                ClientEvent::Departs => self.depart(client),
                ClientEvent::DisposeOfBelongings => self.dispose_of_belongings(client),
            }
        }
    }

    fn dispose_of_belongings(&mut self, client: ClientId) {
        if !self.is_shutting_down {
            // The event stays first meanwhile, so that a hook's panic only delays the rest.
            self.replicator.clients.push_next_event(client, ClientEvent::DisposeOfBelongings);
            departure::dispose_of_belongings(&mut self.world, client);
            self.replicator.clients.next_event();
        }
        self.server_side().forget_view(client);
        self.server_side().users.remove(client);
        self.replicator.release_ids(&mut self.world);
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clients: Vec<_> = self.replicator.clients.ids().collect();
        f.debug_struct("Server")
            .field("world", &self.world)
            .field("clients", &clients)
            .finish_non_exhaustive()
    }
}
