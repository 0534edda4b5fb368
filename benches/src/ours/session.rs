//! A server and its clients in memory, with a clock on each side's work.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash};
use std::sync::Arc;
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::{Client, ClientId, Config, Server};
use rayon::ThreadPool;

use super::game::{Body, Idle};
use crate::measure::{Tick, micros};
use crate::model::Rng;

/// Packets, each with the tick in which it arrives.
type Pipe = VecDeque<(usize, Vec<u8>)>;

pub struct Player {
    pub id: ClientId,
    pub client: Client,
    /// One way, in ticks.
    latency: usize,
    down: Pipe,
    up: Pipe,
}

pub struct Session {
    pub server: Server,
    pub players: Vec<Player>,
    /// Out of 100 packets, in each direction.
    pub loss: usize,
    /// Where the server steps, if not on this thread.
    pub pool: Option<Arc<ThreadPool>>,
    /// Of all that the server has sent.
    pub hasher: DefaultHasher,
    period: Duration,
    game: fn() -> WorldBuilder,
    config: Config,
    rng: Rng,
    tick: usize,
}

fn arrived(pipe: &mut Pipe, tick: usize) -> Vec<Vec<u8>> {
    std::iter::from_fn(|| pipe.pop_front_if(|(due, _)| *due <= tick))
        .map(|(_, packet)| packet)
        .collect()
}

impl Session {
    pub fn new(game: fn() -> WorldBuilder, config: Config) -> Self {
        let server = Server::new(game(), config.clone()).unwrap();
        Self {
            server,
            players: Vec::new(),
            loss: 0,
            pool: None,
            hasher: DefaultHasher::new(),
            period: Duration::from_millis(20),
            game,
            config,
            rng: Rng::seeded(),
            tick: 0,
        }
    }

    /// For a game with so many ticks a second.
    pub fn at_rate(self, tick_rate: u32) -> Self {
        Self { period: Duration::from_secs(1) / tick_rate, ..self }
    }

    pub fn connect(&mut self, latency: usize) -> ClientId {
        let (id, client) =
            (self.server.connect(), Client::new((self.game)(), self.config.clone()).unwrap());
        self.players.push(Player { id, client, latency, down: Pipe::new(), up: Pipe::new() });
        id
    }

    /// The server's time is its acknowledgements, `play` and its tick. Carrying packets is not timed.
    pub fn tick(&mut self, play: impl FnOnce(&mut World)) -> Tick {
        let Self { server, players, loss, pool, hasher, period, rng, tick: now, .. } = self;
        let mut inbox = Vec::new();
        for player in players.iter_mut() {
            while let Some(packet) = player.client.poll_packet() {
                player.up.extend(
                    (rng.below(100) >= *loss).then(|| (*now + player.latency, packet.to_vec())),
                );
            }
            inbox.extend(
                arrived(&mut player.up, *now).into_iter().map(|packet| (player.id, packet)),
            );
        }
        let server_us = micros(|| {
            inbox.iter().for_each(|(id, packet)| server.handle_packet(*id, packet));
            play(server.world_mut());
            match pool {
                Some(pool) => pool.install(|| server.step()),
                None => server.step(),
            }
        });
        let mut tick = Tick { server_us, ..Tick::default() };
        for player in players.iter_mut() {
            while let Some(packet) = server.poll_packet(player.id) {
                tick.bytes += packet.len();
                packet.hash(hasher);
                player.down.extend(
                    (rng.below(100) >= *loss).then(|| (*now + player.latency, packet.to_vec())),
                );
            }
        }
        for (index, player) in players.iter_mut().enumerate() {
            let packets = arrived(&mut player.down, *now);
            let time = micros(|| {
                packets.iter().for_each(|packet| player.client.handle_packet(packet));
                player.client.advance(*period);
            });
            if index == 0 {
                tick.client_us = time;
            }
        }
        *now += 1;
        tick
    }

    pub fn ticks(&mut self, count: usize) -> Vec<Tick> {
        (0..count).map(|_| self.tick(|_| ())).collect()
    }

    /// Each client must hold exactly the entities that `sees` gives it, with the server's values.
    pub fn check<T: Body>(&self, sees: impl Fn(usize, [f32; 4]) -> bool) {
        for (index, player) in self.players.iter().enumerate() {
            check_class::<T>(self.server.world(), player.client.world(), |values| {
                sees(index, values)
            });
            check_class::<Idle>(self.server.world(), player.client.world(), |values| {
                sees(index, values)
            });
        }
    }
}

fn check_class<T: Body>(server: &World, client: &World, sees: impl Fn([f32; 4]) -> bool) {
    let mut count = 0;
    for (entity, body) in server.iter::<T>().filter(|(_, body)| sees(body.synced().0)) {
        let ((floats, health), replica) =
            (body.synced(), client.get(entity).expect("a missing replica").synced());
        let close = floats
            .iter()
            .zip(replica.0)
            .all(|(ours, theirs)| (ours - theirs).abs() <= T::TOLERANCE);
        assert!(close && health == replica.1, "a stale replica");
        count += 1;
    }
    assert_eq!(client.iter::<T>().count(), count, "too many replicas");
}
