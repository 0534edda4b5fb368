//! The size of packets, and what the figures of a connection leave out.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, DisconnectReason, Server, Status};

use crate::probe::*;
use crate::wire::TICK;

#[test]
fn no_packet_is_longer_than_the_setting() {
    let config = Config::new().max_packet_bytes(512);
    let mut server = Server::new(game(), config.clone()).unwrap();
    let (mut client, id) = (Client::new(game(), config).unwrap(), server.connect());
    let probes: Vec<_> = (0..200).map(|_| server.world_mut().owned("A", id)).collect();
    let (mut longest, mut rng) = (0, fastrand::Rng::with_seed(1));
    for tick in 0..200 {
        for &probe in probes.iter().filter(|_| tick < 100) {
            server.world_mut().at(probe).health = rng.u16(..);
        }
        if let Some(probe) = server.world_mut().get_mut(probes[0]) {
            probe.items = noise(tick * 3);
        }
        client.world_mut().send_rpc(probes[0], Probe::ask_rpc(format!("{:?}", noise(100))));
        if tick == 150 {
            server.world_mut().kick(id, "long ".repeat(300));
        }
        // Loss makes the acknowledgements long.
        while let Some(packet) = client.poll_packet() {
            longest = longest.max(packet.len());
            if rng.f32() < 0.7 {
                server.handle_packet(id, packet);
            }
        }
        server.step();
        while let Some(packet) = server.poll_packet(id) {
            longest = longest.max(packet.len());
            if rng.f32() < 0.7 {
                client.handle_packet(packet);
            }
        }
        client.advance(TICK);
    }
    assert!((440..=512).contains(&longest), "{longest}");
    assert!(matches!(client.status(), Status::Disconnected(DisconnectReason::Kicked(_))));
}

#[test]
fn a_packet_size_out_of_range_is_an_error_that_names_the_range() {
    for bytes in [0, 511, 1201] {
        let error = Sim::with_config(game, Config::new().max_packet_bytes(bytes)).unwrap_err();
        assert_eq!(error.to_string(), "`Config::max_packet_bytes` must be from 512 to 1,200");
    }
}

#[test]
fn a_round_trip_leaves_out_the_wait_for_the_next_send() {
    let mut sim =
        Sim::with_config(|| game().runner("robot", 5), Config::new().send_every(2)).unwrap();
    let client = sim.connect(Link::perfect().latency(Duration::from_millis(30)));
    (0..2000).for_each(|_| sim.advance(Duration::from_millis(5)));
    for stats in [sim.stats(client), sim.server_stats(client).unwrap()] {
        assert!((55..=65).contains(&stats.round_trip.as_millis()), "{stats}");
        assert_eq!(stats.bandwidth, None);
    }
}

#[entity]
struct Raft {
    #[sync(interpolate)]
    x: f32,
    #[sync(interpolate, group = "depth")]
    depth: f32,
}

#[entity]
impl Raft {
    fn on_update(&mut self) {
        (self.x, self.depth) = (self.x + 1.0, 50.0);
    }
}

#[test]
fn switching_a_group_neither_jerks_the_picture_nor_blends_in_from_the_default() {
    for send_every in [1, 4] {
        let config = Config::new().send_every(send_every);
        let mut sim = Sim::with_config(|| game().register::<Raft>(), config).unwrap();
        let client = sim.connect(Link::perfect().latency(Duration::from_millis(40)));
        let raft = sim.server().spawn::<Raft>(|_| ());
        let mut last_x = 0.0;
        for frame in 0..2000 {
            if frame % 90 == 0 {
                sim.server().set_group_visible(raft, client, "depth", frame % 180 == 0);
            }
            sim.advance(TICK / 4);
            let look = |world: &World| world.get(raft).map(|it| (it.x, it.depth));
            let (x, depth) = sim.client(client).interpolated(look).unwrap_or_default();
            if frame > 800 {
                assert!((0.2..0.3).contains(&(x - last_x)), "{} at {frame}", x - last_x);
                assert!(depth == 0.0 || depth == 50.0, "{depth}");
            }
            last_x = x;
        }
    }
}
