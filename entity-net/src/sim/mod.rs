//! A server and its clients in one process, for tests.

mod differences;

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use differences::SyncCheck;
use entity_core::{World, WorldBuilder};

use crate::client::{Client, Status};
use crate::config::{Config, ConfigError};
use crate::link::{Link, Pipe};
use crate::peer::{ClientId, DisconnectReason};
use crate::server::Server;
use crate::stats::{LinkStats, Traffic};

/// A client, with its link and its own sense of time.
struct Player {
    client: Client,
    user_id: Option<u64>,
    down: Pipe,
    up: Pipe,
    bytes_sent: u64,
    clock_rate: f64,
    frozen_until: Duration,
    /// The time that has passed since its last frame.
    unseen: Duration,
}

/// A server and its clients, which share nothing but packets on simulated [`Link`]s.
///
/// Time moves only when it is told to, and the links are seeded, so a test runs as fast as it can
/// and the same way every time.
///
/// ```
/// use std::time::Duration;
///
/// use entity_core::prelude::*;
/// use entity_net::{Link, Sim};
///
/// #[entity]
/// struct Enemy {
///     #[sync]
///     health: u16,
/// }
///
/// let mut sim = Sim::new(|| World::builder().register::<Enemy>())?;
/// let player = sim.connect(Link::perfect().latency(Duration::from_millis(50)).loss(0.1).seed(7));
/// let enemy = sim.server().spawn::<Enemy>(|enemy| enemy.health = 30);
/// for _ in 0..50 {
///     sim.step();
/// }
/// assert_eq!(sim.client(player).get(enemy).unwrap().health, 30);
/// # Ok::<(), entity_net::ConfigError>(())
/// ```
///
/// # Panics
///
/// A method that takes a [`ClientId`] panics if it did not come from this `Sim`.
pub struct Sim {
    server: Server,
    players: BTreeMap<ClientId, Player>,
    game: Box<dyn FnMut() -> WorldBuilder>,
    config: Config,
    now: Duration,
    server_frozen_until: Duration,
    /// The time that has passed since the server's last frame.
    unseen_by_server: Duration,
    checks_replays: bool,
}

impl Sim {
    /// Builds a server from `game`, which is called again for each client.
    pub fn new(game: impl FnMut() -> WorldBuilder + 'static) -> Result<Self, ConfigError> {
        Self::with_config(game, Config::new())
    }

    /// [`Sim::new`], with settings for the server and every client.
    pub fn with_config(
        mut game: impl FnMut() -> WorldBuilder + 'static,
        config: Config,
    ) -> Result<Self, ConfigError> {
        let server = Server::new(game(), config.clone())?;
        Ok(Self {
            server,
            players: BTreeMap::new(),
            game: Box::new(game),
            config,
            now: Duration::ZERO,
            server_frozen_until: Duration::ZERO,
            unseen_by_server: Duration::ZERO,
            checks_replays: false,
        })
    }

    /// Adds a client. On a perfect link it has the world after the next step.
    ///
    /// # Panics
    ///
    /// If `game` describes a world that cannot be built, though it built the server's.
    #[track_caller]
    pub fn connect(&mut self, link: Link) -> ClientId {
        let client = self.build_client();
        self.seat(client, None, link)
    }

    /// [`connect`](Self::connect), as the user with this id.
    ///
    /// # Panics
    ///
    /// As `connect` does.
    #[track_caller]
    pub fn connect_user(&mut self, user_id: u64, link: Link) -> ClientId {
        let client = self.build_client();
        self.seat(client, Some(user_id), link)
    }

    /// Has a client [reconnect](Client::reconnect) as the same user, and gives the id under which
    /// this `Sim` has it from now on. If its old connection is still open, the server is not told.
    #[track_caller]
    pub fn reconnect(&mut self, client: ClientId, link: Link) -> ClientId {
        self.player_mut(client).client.reconnect();
        let Some(player) = self.players.remove(&client) else { unknown(client) };
        self.seat(player.client, player.user_id, link)
    }

    /// Adds a client that is built from another description, such as one with local classes of its own.
    pub fn connect_as(&mut self, game: WorldBuilder, link: Link) -> Result<ClientId, ConfigError> {
        let client = Client::new(game, self.config.clone())?;
        Ok(self.seat(client, None, link))
    }

    #[track_caller]
    fn build_client(&mut self) -> Client {
        match Client::new((self.game)(), self.config.clone()) {
            Ok(client) => client,
            Err(error) => panic!("the client's world cannot be built: {error}"),
        }
    }

    fn seat(&mut self, client: Client, user_id: Option<u64>, link: Link) -> ClientId {
        let id = if link.is_instant() {
            self.server.open_in_memory(user_id)
        } else {
            self.server.open(user_id)
        };
        let [down, up] = [0, 1].map(|direction| Pipe::new(link, id.0 * 2 + direction));
        let (frozen_until, unseen) = (Duration::ZERO, Duration::ZERO);
        let mut player = Player {
            client,
            user_id,
            down,
            up,
            bytes_sent: 0,
            clock_rate: 1.0,
            frozen_until,
            unseen,
        };
        player.carry_up(self.now, id, &mut self.server);
        self.players.insert(id, player);
        id
    }

    /// Makes a client leave. Both sides know at once; its world stays, with its local entities.
    #[track_caller]
    pub fn disconnect(&mut self, client: ClientId) {
        self.player_mut(client).client.disconnect(DisconnectReason::Left);
        self.players
            .entry(client)
            .and_modify(|player| player.carry_up(self.now, client, &mut self.server));
        self.server.disconnect(client, DisconnectReason::Left);
    }

    /// Shuts the server down; see [`Server::shut_down`]. Its clients hear of it in the next steps.
    pub fn shut_down(&mut self) {
        self.server.shut_down();
    }

    /// The server's world. Step it through the `Sim`, which sends what each tick did.
    pub fn server(&mut self) -> &mut World {
        self.server.world_mut()
    }

    /// A client's world.
    #[track_caller]
    pub fn client(&mut self, client: ClientId) -> &mut World {
        self.player_mut(client).client.world_mut()
    }

    /// The server's world, for reading beside others.
    pub fn server_ref(&self) -> &World {
        self.server.world()
    }

    /// A client's world, for reading beside others.
    #[track_caller]
    pub fn client_ref(&self, client: ClientId) -> &World {
        self.player(client).client.world()
    }

    /// Runs one tick on the server, and then a frame of that length on each client. No frame hooks run.
    #[track_caller]
    pub fn step(&mut self) {
        self.run(self.server.period(), false);
    }

    /// Runs one frame on the server, and then on each client.
    #[track_caller]
    pub fn advance(&mut self, elapsed: Duration) {
        self.run(elapsed, true);
    }

    /// Changes what a client's link does to the packets that are sent from now on.
    #[track_caller]
    pub fn set_link(&mut self, client: ClientId, link: Link) {
        self.set_links(client, link, link);
    }

    /// [`set_link`](Self::set_link), with a link for each direction.
    #[track_caller]
    pub fn set_links(&mut self, client: ClientId, to_client: Link, to_server: Link) {
        let player = self.player_mut(client);
        player.down.set_link(to_client);
        player.up.set_link(to_server);
    }

    /// Makes a client's clock run fast or slow: 1.01 is 1% fast.
    ///
    /// # Panics
    ///
    /// If `rate` is not from 0 to 100.
    #[track_caller]
    pub fn set_clock_rate(&mut self, client: ClientId, rate: f64) {
        assert!(
            (0.0..=100.0).contains(&rate),
            "a clock's rate is from 0 to 100, not {rate}: for 1% fast, write 1.01"
        );
        self.player_mut(client).clock_rate = rate;
    }

    /// Stops a client for a while, after which it runs one long frame.
    #[track_caller]
    pub fn freeze(&mut self, client: ClientId, time: Duration) {
        self.player_mut(client).frozen_until = self.now.saturating_add(time);
    }

    /// Stops the server for a while, after which its next frame is a long one.
    pub fn freeze_server(&mut self, time: Duration) {
        self.server_frozen_until = self.now.saturating_add(time);
    }

    /// The payload that the server has sent to a client so far, lost or not.
    #[track_caller]
    pub fn bytes_sent(&self, client: ClientId) -> u64 {
        self.player(client).bytes_sent
    }

    /// How far a client's connection has come, as it sees it.
    #[track_caller]
    pub fn status(&self, client: ClientId) -> &Status {
        self.player(client).client.status()
    }

    /// The figures of a client's connection, as it sees them.
    #[track_caller]
    pub fn stats(&self, client: ClientId) -> &LinkStats {
        self.player(client).client.stats()
    }

    /// The figures of a client's connection, as the server sees them. `None` once it has ended.
    pub fn server_stats(&self, client: ClientId) -> Option<&LinkStats> {
        self.server.stats(client)
    }

    /// The bytes sent for each field, to all clients together.
    pub fn traffic(&self) -> Traffic {
        self.server.traffic()
    }

    /// Sets whether every client replays each tick that it predicts, though nothing was wrong.
    ///
    /// [`step`](Self::step) and [`advance`](Self::advance) then panic if a tick comes out differently,
    /// and name the class and the field. That finds a plain field that should be `#[rollback]`, or a
    /// random number. Hooks see these runs as replays, and the results are thrown away.
    ///
    /// ```should_panic
    /// use entity_core::prelude::*;
    /// use entity_net::prelude::*;
    ///
    /// #[entity(predicted)]
    /// struct Rocket {
    ///     #[sync]
    ///     height: f32,
    ///     speed: f32,
    /// }
    ///
    /// #[entity]
    /// impl Rocket {
    ///     fn on_update(&mut self) {
    ///         self.speed += 1.0;
    ///         self.height += self.speed;
    ///     }
    /// }
    ///
    /// let mut sim = Sim::new(|| World::builder().register::<Rocket>()).unwrap();
    /// sim.check_replays(true);
    /// let me = sim.connect(Link::perfect());
    /// sim.server().spawn_with::<Rocket>(SpawnOptions::new().owner(me), |_| ()).unwrap();
    /// (0..10).for_each(|_| sim.step()); // Names `Rocket::speed`.
    /// ```
    #[doc(alias = "SyncTestSession", alias = "determinism")]
    pub fn check_replays(&mut self, is_on: bool) {
        self.checks_replays = is_on;
    }

    /// A line for each way in which a client's world is not what it should see of the server's: an
    /// entity that is missing or extra, or a wrong value, parent, tag or owner.
    ///
    /// Views, hidden fields and quantizing are allowed for, and what the client predicts is compared
    /// as of the server's last tick. What is still on its way is a difference, so on a slow link
    /// let the game come to rest first.
    #[track_caller]
    pub fn differences(&mut self, client: ClientId) -> Vec<String> {
        let Some(player) = self.players.get_mut(&client) else { unknown(client) };
        match player.client.status() {
            Status::Connected => {
                SyncCheck::of(self.server.world(), player.client.world_mut(), client)
            }
            Status::Disconnected(reason) => vec![format!("it is disconnected: {reason}")],
            _ => vec!["it is still connecting".to_owned()],
        }
    }

    /// Panics with the [`differences`](Self::differences), if any client has some. Those that have
    /// left, or were kicked, replaced or shut down, are passed over.
    #[track_caller]
    pub fn assert_in_sync(&mut self) {
        const MOST_LINES: usize = 20;
        let mut report = String::new();
        for client in self.players.keys().copied().collect::<Vec<_>>() {
            if matches!(self.status(client), Status::Disconnected(reason) if is_meant(reason)) {
                continue;
            }
            let mut lines = self.differences(client);
            if lines.len() > MOST_LINES {
                let rest = lines.drain(MOST_LINES..).len();
                lines.push(format!("and {rest} more"));
            }
            if !lines.is_empty() {
                report += &format!("{client} differs from the server:\n  {}\n", lines.join("\n  "));
            }
        }
        assert!(report.is_empty(), "{}", report.trim_end());
    }

    #[track_caller]
    fn player(&self, client: ClientId) -> &Player {
        let Some(player) = self.players.get(&client) else { unknown(client) };
        player
    }

    #[track_caller]
    fn player_mut(&mut self, client: ClientId) -> &mut Player {
        let Some(player) = self.players.get_mut(&client) else { unknown(client) };
        player
    }

    #[track_caller]
    fn run(&mut self, elapsed: Duration, is_frame: bool) {
        self.now = self.now.saturating_add(elapsed);
        self.unseen_by_server = self.unseen_by_server.saturating_add(elapsed);
        if self.now > self.server_frozen_until || self.server_frozen_until.is_zero() {
            let unseen = std::mem::take(&mut self.unseen_by_server);
            if is_frame {
                self.server.advance(unseen);
            } else {
                self.server.step();
            }
        }
        let Self { server, players, now, checks_replays, .. } = self;
        for (&id, player) in players {
            while let Some(packet) = server.poll_packet(id) {
                player.bytes_sent += packet.len() as u64;
                player.down.send(*now, packet);
            }
            player.unseen +=
                if player.clock_rate == 1.0 { elapsed } else { elapsed.mul_f64(player.clock_rate) };
            if *now > player.frozen_until || player.frozen_until.is_zero() {
                while let Some(packet) = player.down.receive(*now) {
                    player.client.handle_packet(&packet);
                }
                player.client.set_replay_check(*checks_replays);
                player.client.run_frame(std::mem::take(&mut player.unseen), is_frame);
                if let Some(fault) = player.client.take_replay_fault() {
                    panic!("on {id}, {fault}");
                }
            }
            player.carry_up(*now, id, server);
        }
    }
}

impl Player {
    fn carry_up(&mut self, now: Duration, id: ClientId, server: &mut Server) {
        while let Some(packet) = self.client.poll_packet() {
            self.up.send(now, packet);
        }
        while let Some(packet) = self.up.receive(now) {
            server.handle_packet(id, &packet);
        }
    }
}

/// Whether the game or the test has ended a connection, and not a fault.
fn is_meant(reason: &DisconnectReason) -> bool {
    reason.is_servers_decision()
        || matches!(reason, DisconnectReason::Left | DisconnectReason::Replaced)
}

#[track_caller]
fn unknown(client: ClientId) -> ! {
    panic!(
        "{client} is not in this `Sim`: use an id that its `connect` gave, or after a `reconnect` the new one"
    )
}

impl fmt::Debug for Sim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sim")
            .field("server", &self.server)
            .field("now", &self.now)
            .finish_non_exhaustive()
    }
}
