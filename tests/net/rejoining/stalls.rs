//! A side that says that it will block, as it does to load a level.

use std::time::Duration;

use entity_net::prelude::*;
use entity_net::{Client, DisconnectReason, Server, Status};

use super::game::*;

const FRAME: Duration = Duration::from_millis(20);

fn frames(sim: &mut Sim, time: u64) {
    (0..time * 50).for_each(|_| sim.advance(FRAME));
}

#[test]
fn a_server_that_announces_a_stall_keeps_its_clients_and_they_play_on_at_once() {
    for seed in 0..3 {
        let mut sim = start(without_rejoining());
        let ann = sim.connect(rough(seed));
        frames(&mut sim, 2);
        let hero = hero_of(sim.server(), ann);
        sim.server().announce_stall(seconds(25));
        sim.advance(FRAME);
        sim.freeze_server(seconds(25));
        frames(&mut sim, 25);
        assert_eq!(sim.status(ann), &Status::Connected);
        assert_plays(&mut sim, ann, hero);
    }
}

#[test]
fn a_client_that_announces_a_stall_keeps_its_connection() {
    for seed in 0..3 {
        let mut sim = start(without_rejoining().max_stall(seconds(20)));
        let [ann, bob] = [(); 2].map(|()| sim.connect(rough(seed)));
        frames(&mut sim, 2);
        let hero = hero_of(sim.server(), ann);
        take_notes(sim.server());
        sim.client(ann).announce_stall(seconds(20));
        sim.advance(FRAME);
        [ann, bob].into_iter().for_each(|client| sim.freeze(client, seconds(20)));
        frames(&mut sim, 21);
        assert_eq!(take_notes(sim.server())[..2], ["out 1 TimedOut", "gone 1 with 1"]);
        assert_plays(&mut sim, ann, hero);
    }
}

#[test]
fn a_server_that_announces_a_stall_lets_its_clients_stall_too() {
    let mut sim = start(without_rejoining());
    let (ann, _) = join(&mut sim, ANN);
    sim.server().announce_stall(seconds(30));
    sim.freeze(ann, seconds(35));
    wait(&mut sim, 40);
    assert_eq!((sim.status(ann), sim.server_ref().clients().count()), (&Status::Connected, 1));
}

#[test]
fn a_stall_that_is_not_announced_or_lasts_too_long_is_a_timeout() {
    for (announced, lasts) in [(0, 10), (20, 30)] {
        let mut sim = start(without_rejoining());
        let (ann, _) = join(&mut sim, ANN);
        sim.server().announce_stall(seconds(announced));
        sim.step();
        sim.freeze_server(Duration::MAX);
        wait(&mut sim, lasts - 1);
        assert_eq!(sim.status(ann), &Status::Connected);
        wait(&mut sim, 3);
        assert_eq!(sim.status(ann), &ended(DisconnectReason::TimedOut));
    }
}

#[test]
fn the_usual_timeout_is_back_once_the_stall_is_over() {
    let mut sim = start(without_rejoining().max_stall(seconds(20)));
    let (ann, _) = join(&mut sim, ANN);
    sim.client(ann).announce_stall(seconds(20));
    wait(&mut sim, 25);
    sim.set_link(ann, dead());
    wait(&mut sim, 12);
    assert_eq!(sim.server().clients().count(), 0);
}

#[test]
fn no_announcements_hold_a_slot_past_the_limit_which_is_none_by_default() {
    for (config, limit) in [(Config::new(), 0), (Config::new().max_stall(seconds(20)), 20)] {
        let mut server = Server::new(game(), config).unwrap();
        // It hears nothing, so it acknowledges nothing, and it never gives up.
        let mut client = Client::new(game(), Config::new().timeout(Duration::MAX)).unwrap();
        let id = server.connect();
        let mut lasted = 0;
        while server.is_connected(id) && lasted < 100 {
            client.world_mut().announce_stall(Duration::MAX);
            client.advance(seconds(1));
            while let Some(packet) = client.poll_packet() {
                server.handle_packet(id, packet);
            }
            server.advance(seconds(1));
            lasted += 1;
        }
        assert_eq!(lasted, 11 + limit);
    }
}

#[test]
fn a_clients_announcements_do_not_keep_the_servers_long_stall_going() {
    let mut sim = start(without_rejoining().max_stall(seconds(5)));
    let (ann, _) = join(&mut sim, ANN);
    sim.server().announce_stall(seconds(40));
    for _ in 0..15 {
        sim.client(ann).announce_stall(seconds(5));
        wait(&mut sim, 4);
    }
    sim.set_link(ann, dead());
    wait(&mut sim, 17);
    assert_eq!(sim.server().clients().count(), 0);
}
