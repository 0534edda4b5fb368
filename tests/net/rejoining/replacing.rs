//! A user's new connection, while the server still has an older one.

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, DisconnectReason, Host, Server, Status};

use super::game::*;

#[test]
fn a_player_who_crashes_and_redials_at_once_plays_on_as_the_same_hero() {
    for seed in 0..5 {
        let mut sim = start(config());
        let mut ann = sim.connect_user(ANN, rough(seed));
        run(&mut sim, 50);
        let hero = hero_of(sim.server(), ann);
        for old in 0..3 {
            take_notes(sim.server());
            sim.set_link(ann, dead());
            ann = sim.connect_user(ANN, rough(seed));
            run(&mut sim, 40);
            let heard = [
                format!("away {old} Replaced"),
                format!("in {} after Some({old}) with 1", old + 1),
            ];
            assert_eq!(take_notes(sim.server()), heard);
            assert_eq!(secrets(sim.client_ref(ann), hero), (ANN, ANN));
            assert_plays(&mut sim, ann, hero);
        }
    }
}

#[test]
fn the_replaced_client_is_told_and_its_last_rpcs_run_first() {
    let mut sim = start(config());
    let (old, hero) = join(&mut sim, ANN);
    sim.client(old).send_rpc(hero, Hero::wave_rpc());
    // The greeting arrives ahead of the RPC, and both wait for the server's next frame.
    sim.connect_user(ANN, Link::perfect());
    sim.freeze_server(seconds(1) / 50);
    run(&mut sim, 3);
    assert_eq!(
        take_notes(sim.server()),
        ["wave 0", "away 0 Replaced", "in 1 after Some(0) with 1"]
    );
    assert_eq!(sim.status(old), &ended(DisconnectReason::Replaced));
}

#[test]
fn of_two_at_once_the_later_stays() {
    let mut sim = start(config());
    let (_, hero) = join(&mut sim, ANN);
    let [first, second] = [(); 2].map(|()| sim.connect_user(ANN, Link::perfect()));
    run(&mut sim, 3);
    let heard = take_notes(sim.server());
    assert_eq!(heard[2..], ["away 1 Replaced", "in 2 after Some(1) with 1"]);
    assert_eq!(sim.status(first), &ended(DisconnectReason::Replaced));
    assert_eq!(secrets(sim.client_ref(second), hero), (ANN, ANN));
}

#[test]
fn the_late_greeting_of_an_older_connection_replaces_nothing() {
    let mut sim = start(config());
    let slow = sim.connect_user(ANN, Link::perfect().latency(seconds(1) / 5));
    let (ann, hero) = join(&mut sim, ANN);
    run(&mut sim, 50);
    assert_eq!(take_notes(sim.server()), ["out 0 Replaced"]);
    assert_eq!(sim.status(slow), &ended(DisconnectReason::Replaced));
    assert_eq!((sim.status(ann), sim.server_ref().owner(hero)), (&Status::Connected, Some(ann)));

    sim.disconnect(ann);
    assert_eq!(join(&mut sim, ANN).1, hero);
}

#[test]
fn a_handler_that_kicks_the_replaced_client_leaves_its_successor_nothing() {
    let mut sim = start(config());
    join(&mut sim, ANN);
    notes(sim.server()).kicks_leavers = true;
    let ann = sim.connect_user(ANN, Link::perfect());
    run(&mut sim, 3);
    let heard = ["away 0 Replaced", "gone 0 with 1", "hero Disconnected", "in 1 after None with 1"];
    assert_eq!(take_notes(sim.server()), heard);
    assert_eq!(sim.status(ann), &Status::Connected);
}

#[test]
fn another_build_takes_nothing_from_one_who_is_there_or_away() {
    for is_away in [false, true] {
        let mut server = Server::new(game(), config()).unwrap();
        server.world_mut().spawn::<Doorman>(|_| ());
        let ann = Host::join_user(&mut server, Client::new(game(), config()).unwrap(), ANN).id();
        server.step();
        if is_away {
            server.disconnect(ann, DisconnectReason::TimedOut);
        }
        take_notes(server.world_mut());

        let other = Client::new(World::builder(), Config::new()).unwrap();
        Host::join_user(&mut server, other, ANN);
        server.step();
        assert_eq!(take_notes(server.world_mut()), ["out 1 Mismatch"]);
        assert_eq!((server.is_connected(ann), server.world().is_away(ann)), (!is_away, is_away));

        Host::join_user(&mut server, Client::new(game(), config()).unwrap(), ANN);
        server.step();
        assert_eq!(take_notes(server.world_mut()).pop().unwrap(), "in 2 after Some(0) with 1");
    }
}
