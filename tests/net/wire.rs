//! A transport of the tests' own, for those that must see the packets. It loses and delays none.

use std::collections::BTreeMap;
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::{Client, ClientId, Config, MAX_PACKET_BYTES, Server};

pub const TICK: Duration = Duration::from_millis(20);

pub struct Peer {
    pub client: Client,
    /// Every packet that the server has sent it, end to end.
    pub heard: Vec<u8>,
}

pub struct Wire {
    pub server: Server,
    pub peers: BTreeMap<ClientId, Peer>,
    game: fn() -> WorldBuilder,
    config: Config,
}

impl Wire {
    pub fn new(game: fn() -> WorldBuilder, config: Config) -> Self {
        let server = Server::new(game(), config.clone()).unwrap();
        Self { server, peers: BTreeMap::new(), game, config }
    }

    pub fn connect(&mut self) -> ClientId {
        let (id, client) = (self.server.connect(), Client::new((self.game)(), self.config.clone()));
        self.peers.insert(id, Peer { client: client.unwrap(), heard: Vec::new() });
        id
    }

    /// One tick on the server, and then a frame on each client.
    pub fn step(&mut self) {
        self.server.step();
        for (&id, Peer { client, heard }) in &mut self.peers {
            while let Some(packet) = self.server.poll_packet(id) {
                assert!(packet.len() <= MAX_PACKET_BYTES, "a packet has {} bytes", packet.len());
                heard.extend(packet);
                client.handle_packet(packet);
            }
            client.advance(TICK);
            while let Some(packet) = client.poll_packet() {
                self.server.handle_packet(id, packet);
            }
        }
    }
}
