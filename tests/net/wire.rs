//! A transport of the tests' own, for those that must see the packets.

use std::collections::BTreeMap;
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::{Client, ClientId, Config, MAX_PACKET_BYTES, Server};
use fastrand::Rng;

pub const TICK: Duration = Duration::from_millis(20);

/// What happens to packets. Times are in ticks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weather {
    pub loss: f64,
    pub duplicate: f64,
    pub latency: u64,
    pub jitter: u64,
}

/// Packets on their way, each with the time that it arrives.
#[derive(Default)]
struct Path(Vec<(u64, Vec<u8>)>);

impl Path {
    fn send(&mut self, packet: &[u8], now: u64, weather: Weather, rng: &mut Rng) {
        assert!(packet.len() <= MAX_PACKET_BYTES, "a packet has {} bytes", packet.len());
        if rng.f64() >= weather.loss {
            for _ in 0..=u8::from(rng.f64() < weather.duplicate) {
                self.0.push((now + weather.latency + rng.u64(..=weather.jitter), packet.to_vec()));
            }
        }
    }

    fn arrivals(&mut self, now: u64) -> impl Iterator<Item = Vec<u8>> {
        self.0.extract_if(.., move |(due, _)| *due <= now).map(|(_, packet)| packet)
    }
}

pub struct Peer {
    pub client: Client,
    pub weather: Weather,
    /// Every packet that the server has sent it, end to end.
    pub heard: Vec<u8>,
    down: Path,
    up: Path,
}

pub struct Wire {
    pub server: Server,
    pub peers: BTreeMap<ClientId, Peer>,
    game: fn() -> WorldBuilder,
    config: Config,
    now: u64,
    rng: Rng,
}

impl Wire {
    pub fn new(game: fn() -> WorldBuilder, config: Config, seed: u64) -> Self {
        let server = Server::new(game(), config.clone()).unwrap();
        Self { server, peers: BTreeMap::new(), game, config, now: 0, rng: Rng::with_seed(seed) }
    }

    pub fn connect(&mut self, weather: Weather) -> ClientId {
        let (id, client) = (self.server.connect(), Client::new((self.game)(), self.config.clone()));
        let (down, up) = Default::default();
        self.peers.insert(id, Peer { client: client.unwrap(), weather, heard: vec![], down, up });
        id
    }

    /// One tick on the server, and then a frame on each client.
    pub fn step(&mut self) {
        self.now += 1;
        self.server.step();
        for (&id, Peer { client, weather, heard, down, up }) in &mut self.peers {
            while let Some(packet) = self.server.poll_packet(id) {
                heard.extend(packet);
                down.send(packet, self.now, *weather, &mut self.rng);
            }
            down.arrivals(self.now).for_each(|packet| client.handle_packet(&packet));
            client.advance(TICK);
            while let Some(packet) = client.poll_packet() {
                up.send(packet, self.now, *weather, &mut self.rng);
            }
            up.arrivals(self.now).for_each(|packet| self.server.handle_packet(id, &packet));
        }
    }
}
