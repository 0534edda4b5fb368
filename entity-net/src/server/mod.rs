//! The server: a world, and a state machine that replicates it.

mod batch;
mod chunks;
mod digest;
mod grid;
mod history;
mod interest;
mod mirror;
mod remote;
mod replicator;
mod send;
mod view;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use entity_core::{DestroyReason, Frame, Scope, World, WorldBuilder, extend};
use interest::Interest;
pub(crate) use interest::{Locator, Rule, locator, rule};
pub(crate) use mirror::Mirror;
use remote::{Reception, Remote};
use replicator::Replicator;

use crate::catalog::Catalog;
use crate::config::ForClass;
use crate::game::Session;
use crate::{ClientId, Config, ConfigError, DisconnectReason, LinkStats, Traffic};

/// A client that lags by more than this gets whole values, not differences.
const MOST_HISTORY: Duration = Duration::from_secs(2);

/// What is fixed once the server is made.
struct Setup {
    config: Config,
    catalog: Arc<Catalog>,
    manifest: String,
    period: Duration,
    /// [`MOST_HISTORY`] in ticks.
    most_history: u64,
    /// By class.
    priorities: Vec<f32>,
}

impl Setup {
    fn send_interval(&self) -> Duration {
        self.period.saturating_mul(self.config.send_every)
    }
}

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
    connections: u64,
}

impl Server {
    /// Builds the server's world.
    pub fn new(game: WorldBuilder, config: Config) -> Result<Self, ConfigError> {
        config.check()?;
        let mut world = Interest::install(game, &config).build()?;
        let interest = Interest::new(&mut world, &config)?;
        let (catalog, rate) =
            (Arc::new(Catalog::for_server(&world, &config)?), extend::tick_rate(&world));
        let ticks = |time: Duration| (time.as_secs_f64() * rate).round() as u64;
        let priorities = ForClass::by_class(&config.priorities, &world)?;
        extend::keep_journal(&mut world);
        world.insert_resource(Session::new(Arc::clone(&catalog), Some(config.clone())));
        world.insert_resource(Mirror::new(Arc::clone(&catalog), ticks(config.max_rewind)));
        let setup = Setup {
            manifest: catalog.manifest(rate),
            period: Duration::from_secs_f64(rate.recip()),
            most_history: ticks(MOST_HISTORY).max(4 * u64::from(config.send_every)),
            priorities: priorities.into_iter().map(|priority| priority.unwrap_or(1.0)).collect(),
            catalog,
            config,
        };
        if setup.send_interval() >= setup.config.timeout {
            let must = "leave less time between sends than `Config::timeout`";
            return Err(ConfigError::BadSetting { setting: "send_every", must });
        }
        Ok(Self { world, replicator: Replicator::new(setup, interest), connections: 0 })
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
    /// finds `user_id` in [`Connected`](crate::Connected).
    pub fn connect_user(&mut self, user_id: u64) -> ClientId {
        self.open(Some(user_id))
    }

    fn open(&mut self, user_id: Option<u64>) -> ClientId {
        let client = ClientId(self.connections);
        self.connections += 1;
        let now = self.replicator.now;
        let remote = Remote { user_id, last_ack: now, stream_moved: now, ..Remote::default() };
        self.replicator.remotes.insert(client, remote);
        Session::of(&mut self.world).present.insert(client);
        client
    }

    /// Ends a connection, unless it has ended. Its last packets say why.
    #[doc(alias = "RemovePlayer")]
    pub fn disconnect(&mut self, client: ClientId, reason: DisconnectReason) {
        self.end(client, reason);
        self.replicator.serve(&mut self.world);
    }

    /// [`disconnect`](Self::disconnect), but no hook runs before the next frame.
    pub(crate) fn end(&mut self, client: ClientId, reason: DisconnectReason) {
        self.replicator.end(client, reason);
    }

    /// Whether a connection is open. Once it is not, and has no more packets, the transport can drop it.
    pub fn is_connected(&self, client: ClientId) -> bool {
        self.replicator.remotes.contains_key(&client)
    }

    /// Takes a packet from a client. Any bytes are safe, and no hook runs before the next frame.
    pub fn handle_packet(&mut self, client: ClientId, packet: &[u8]) {
        let Replicator { setup, now, remotes, ended, inbox, .. } = &mut self.replicator;
        let Some(remote) = remotes.get_mut(&client) else {
            if let Some(ended) = ended.get_mut(&client) {
                ended.connection.repeat_goodbye(&ended.reason, packet);
            }
            return;
        };
        let acked_batches = remote.acked_batches;
        match remote.receive(
            packet,
            &mut Reception { client, now: *now, world: &mut self.world, setup, inbox },
        ) {
            Ok(()) if remote.acked_batches == acked_batches => {}
            Ok(()) => self.replicator.release_ids(&mut self.world),
            Err(reason) => self.replicator.end(client, reason),
        }
    }

    /// The next packet for a client, of at most [`MAX_PACKET_BYTES`](crate::MAX_PACKET_BYTES).
    pub fn poll_packet(&mut self, client: ClientId) -> Option<&[u8]> {
        match self.replicator.remotes.get_mut(&client) {
            Some(remote) => remote.connection.poll_packet(),
            None => self.replicator.ended.get_mut(&client)?.connection.poll_packet(),
        }
    }

    /// Runs what clients have asked for, then one frame of the world, sending after its ticks.
    pub fn advance(&mut self, elapsed: Duration) -> Frame {
        self.replicator.begin_frame(&mut self.world, elapsed);
        self.replicator.time_scale = self.world.time_scale() as f32;
        let frame = extend::advance(&mut self.world, Some(elapsed), elapsed, &mut self.replicator);
        self.replicator.end_frame(&mut self.world);
        frame
    }

    /// [`advance`](Self::advance) by exactly one tick, with no frame hooks.
    pub fn step(&mut self) {
        self.replicator.begin_frame(&mut self.world, self.replicator.setup.period);
        self.replicator.time_scale = 1.0;
        extend::step(&mut self.world, &mut self.replicator);
        self.replicator.end_frame(&mut self.world);
    }

    /// Ends every connection, and destroys every synced entity with [`DestroyReason::ShutDown`].
    /// Poll the packets once more afterwards, so that the clients are told.
    pub fn shut_down(&mut self) {
        self.replicator.shutting_down = true;
        while let Some(&client) = self.replicator.remotes.keys().next() {
            self.disconnect(client, DisconnectReason::ShutDown);
        }
        self.replicator.serve(&mut self.world);
        self.replicator.shutting_down = false;
        extend::destroy_synced(&mut self.world, DestroyReason::ShutDown);
    }

    /// The figures of an open connection.
    pub fn stats(&self, client: ClientId) -> Option<&LinkStats> {
        Some(&self.replicator.remotes.get(&client)?.connection.stats)
    }

    /// The bytes sent for each field, to all clients together.
    pub fn traffic(&self) -> Traffic {
        self.replicator.chunks.tally.traffic(&self.replicator.setup.catalog)
    }

    /// The real time that its frames have taken, a long one counting as less.
    pub(crate) fn clock(&self) -> Duration {
        self.replicator.now
    }

    pub(crate) fn period(&self) -> Duration {
        self.replicator.setup.period
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clients = self.replicator.remotes.keys();
        f.debug_struct("Server")
            .field("world", &self.world)
            .field("clients", &clients)
            .finish_non_exhaustive()
    }
}
