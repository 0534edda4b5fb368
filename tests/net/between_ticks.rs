//! What the server does with no tick after it: in a pause, and just before a kick or a shutdown.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, DisconnectReason, Host, Server, Status};

use crate::probe::*;
use crate::wire::TICK;

fn frames(sim: &mut Sim, count: u32) {
    (0..count).for_each(|_| sim.advance(TICK));
}

fn slow() -> Link {
    Link::perfect().latency(Duration::from_millis(60))
}

#[test]
fn changes_calls_spawns_and_destroys_in_a_pause_arrive_in_the_pause() {
    for link in [Link::perfect(), slow(), bad_link(1)] {
        let (mut sim, client, [a, b]) = sim_with(["A", "B"]);
        sim.set_link(client, link);
        frames(&mut sim, 50);
        sim.server().set_time_scale(0.0).unwrap();
        sim.client(client).show(health);
        let tick = sim.server().tick();
        for health in [1, 2] {
            sim.server().at(a).health = health;
            sim.server().send_rpc(a, Probe::shout_rpc(0));
            frames(&mut sim, 75);
        }
        sim.server().at(b).health = 3;
        sim.server().destroy(b);
        frames(&mut sim, 75);
        // It takes the seat that has come free.
        sim.server().probe("C");
        frames(&mut sim, 75);
        assert_eq!(sim.server().tick(), tick);
        sim.client(client).expect(&[
            "A.shout(0) 1",
            "A.shout(0) 2",
            "B.destroy 3",
            "C.constructed 100",
            "C.late 100",
        ]);
    }
}

#[test]
fn a_value_that_the_next_tick_puts_back_is_not_left_as_the_pause_had_it() {
    for seed in 0..10 {
        let (mut sim, client, [a]) = sim_with(["A"]);
        sim.set_link(client, bad_link(seed));
        sim.server().at(a).health = 5;
        sim.step();
        sim.server().set_time_scale(0.0).unwrap();
        sim.server().at(a).health = 6;
        frames(&mut sim, 6 + seed as u32);
        sim.server().set_time_scale(1.0).unwrap();
        sim.server().at(a).health = 5;
        frames(&mut sim, 100);
        assert_eq!(sim.client(client).at(a).health, 5);
    }
}

#[test]
fn a_server_that_is_paused_before_its_first_tick_has_a_world_to_join() {
    let mut sim = Sim::new(game).unwrap();
    sim.server().set_time_scale(0.0).unwrap();
    let (client, a) = (sim.connect(slow()), sim.server().probe("A"));
    frames(&mut sim, 30);
    assert_eq!(sim.client(client).listed(), "A");
    sim.server().set_time_scale(1.0).unwrap();
    sim.server().at(a).health = 1;
    frames(&mut sim, 30);
    assert_eq!(sim.client(client).at(a).health, 1);
}

#[entity]
struct Mote {
    #[sync]
    words: [u32; 4],
    #[sync]
    dust: Vec<u32>,
}

/// A paused server with so many motes, and a client that has them.
fn paused_motes(config: Config, link: Link, count: usize) -> (Sim, ClientId, Ref) {
    let mut sim = Sim::with_config(|| game().register::<Mote>(), config).unwrap();
    let (client, a) = (sim.connect(link), sim.server().probe("A"));
    (0..count).for_each(|_| _ = sim.server().spawn::<Mote>(|_| ()));
    while sim.client(client).iter::<Mote>().count() < count {
        frames(&mut sim, 25);
    }
    sim.server().set_time_scale(0.0).unwrap();
    sim.client(client).take_log();
    (sim, client, a)
}

/// Runs frames of 100 ms, and gives every mote new values before each.
fn stir_motes(sim: &mut Sim, times: u32) {
    for _ in 0..times {
        for (mote, it) in sim.server().iter_mut::<Mote>() {
            let mut rng =
                fastrand::Rng::with_seed(u64::from(it.words[0] << 16 | mote.id().index()));
            it.words = [it.words[0] + 1, rng.u32(..), rng.u32(..), rng.u32(..)];
            it.dust.fill_with(|| rng.u32(..));
        }
        frames(sim, 5);
    }
}

fn motes(world: &World) -> Vec<[u32; 4]> {
    world.iter::<Mote>().map(|(_, it)| it.words).collect()
}

#[test]
fn a_long_pause_full_of_changes_does_not_fill_a_clients_memory() {
    let config = Config::new().max_history_bytes(40_000);
    let (mut sim, client, _) = paused_motes(config, Link::perfect(), 100);
    stir_motes(&mut sim, 300);
    frames(&mut sim, 10);
    assert_eq!(sim.status(client), &Status::Connected);
    assert_eq!(motes(sim.client(client)), motes(sim.server()));
}

#[test]
fn changes_in_a_pause_that_want_more_than_the_link_take_turns() {
    let limit = || Config::new().max_backlog_bytes(100_000);
    let narrow = [(limit(), slow().bandwidth(16_000)), (limit().byte_budget(16_000), slow())];
    for ((config, link), (count, dust)) in narrow.into_iter().zip([(60, 100), (1000, 0)]) {
        let (mut sim, client, a) = paused_motes(config, link, count);
        sim.server().iter_mut::<Mote>().for_each(|(_, it)| it.dust.resize(dust, 0));
        stir_motes(&mut sim, 80);
        assert!(motes(sim.client(client)).iter().all(|words| words[0] > 45), "none starves");
        sim.server().at(a).health = 1;
        sim.server().send_rpc(a, Probe::shout_rpc(0));
        sim.client(client).show(health);
        stir_motes(&mut sim, 7);
        sim.client(client).expect(&["A.shout(0) 1"]);
        frames(&mut sim, 150);
        assert_eq!(motes(sim.client(client)), motes(sim.server()));
    }
}

#[test]
fn what_a_pause_left_unsent_follows_it_and_holds_up_no_call() {
    for link in [slow().bandwidth(16_000), bad_link(3).bandwidth(32_000)] {
        let (mut sim, client, a) = paused_motes(Config::new(), slow().bandwidth(16_000), 3000);
        stir_motes(&mut sim, 25);
        sim.server().set_time_scale(1.0).unwrap();
        sim.server().send_rpc(a, Probe::shout_rpc(0));
        frames(&mut sim, 35);
        sim.client(client).expect(&["A.shout(0)"]);
        assert_ne!(motes(sim.client(client)), motes(sim.server()));

        sim.set_link(client, link);
        sim.server().iter_mut::<Mote>().step_by(3).for_each(|(_, it)| it.words[0] += 1);
        frames(&mut sim, 400);
        assert_eq!(motes(sim.client(client)), motes(sim.server()));
    }
}

#[entity(predicted)]
struct Walker {
    #[sync]
    x: u32,
}

#[entity]
impl Walker {
    fn on_update(&mut self) {
        self.x += 1;
    }
}

#[test]
fn a_pause_that_begins_again_after_a_loss_drops_nobody_while_another_client_lags() {
    let (mut sim, client, [a, b]) = sim_with(["A", "B"]);
    let laggard = sim.connect(slow());
    sim.set_link(client, slow());
    frames(&mut sim, 25);
    // For its sake the server keeps ticks that the other client has let go of.
    sim.set_link(laggard, dead_link());
    for health in 0..60 {
        sim.server().at(b).health = health;
        frames(&mut sim, 1);
    }
    frames(&mut sim, 15);

    sim.set_links(client, dead_link(), slow());
    sim.server().at(a).items = noise(150);
    sim.server().send_rpc(a, Probe::shout_rpc(0));
    frames(&mut sim, 1);
    sim.server().set_time_scale(0.0).unwrap();
    sim.server().at(a).health = 70;
    frames(&mut sim, 6);
    sim.server().set_time_scale(1.0).unwrap();
    frames(&mut sim, 1);
    sim.server().set_time_scale(0.0).unwrap();
    frames(&mut sim, 1);
    sim.set_link(client, slow());
    frames(&mut sim, 100);
    assert_eq!(sim.client(client).at(a).health, 70);
}

#[test]
fn a_predicted_entity_that_is_moved_in_a_pause_is_corrected_once_and_in_the_pause() {
    let mut sim = Sim::new(|| game().register::<Walker>()).unwrap();
    let client = sim.connect(slow());
    let walker =
        sim.server().spawn_with::<Walker>(SpawnOptions::new().owner(client), |_| ()).unwrap();
    frames(&mut sim, 100);
    sim.server().set_time_scale(0.0).unwrap();
    frames(&mut sim, 50);
    let before = sim.client(client).at(walker).x;
    sim.server().at(walker).x += 1000;
    frames(&mut sim, 50);
    assert_eq!(sim.client(client).at(walker).x, before + 1000);
    sim.server().set_time_scale(1.0).unwrap();
    frames(&mut sim, 100);
    assert_eq!(sim.stats(client).corrections, 1);
}

#[test]
fn the_budget_is_for_a_real_second_at_any_time_scale() {
    for scale in [0.0, 0.1, 0.5, 3.0] {
        let (mut sim, client, [a]) = configured(Config::new().byte_budget(10_000), ["A"]);
        sim.server().at(a).items = noise(20_000);
        sim.step();
        sim.server().set_time_scale(scale).unwrap();
        let before = sim.bytes_sent(client);
        frames(&mut sim, 200);
        let bytes = sim.bytes_sent(client) - before;
        assert!((37_000..=41_000).contains(&bytes), "{bytes} in 4 s at {scale}");
    }
}

#[test]
fn a_kick_and_a_shutdown_come_after_all_that_the_server_had_done() {
    type Ending = fn(&mut Sim, ClientId);
    let endings: [(Ending, _); 2] = [
        (|sim, client| sim.server().kick(client, "bye"), DisconnectReason::Kicked("bye".into())),
        (|sim, _| sim.shut_down(), DisconnectReason::ShutDown),
    ];
    for (end, reason) in endings {
        for link in [Link::perfect(), bad_link(2), slow().bandwidth(30_000).loss(0.05)] {
            let (mut sim, client, [a, b]) = configured(Config::new().send_every(3), ["A", "B"]);
            sim.set_link(client, link);
            sim.steps(20);
            sim.client(client).show(|it, _| format!("{} {}", it.health, it.items.len()));
            sim.server().at(b).items = noise(10_000);
            sim.step();
            sim.server().at(a).health = 7;
            sim.server().send_rpc(a, Probe::shout_rpc(1));
            sim.server().at(b).health = 8;
            end(&mut sim, client);
            sim.steps(240);
            assert_eq!(sim.ending(client), reason);
            sim.client(client).expect(&[
                "A.shout(1) 7 0",
                "A.destroy(Disconnected) 7 0",
                "B.destroy(Disconnected) 8 10000",
            ]);
        }
    }
}

#[test]
fn the_last_events_arrive_though_other_values_cannot_in_time() {
    type Backlog = fn(&mut Sim);
    let backlogs: [Backlog; 2] = [
        |sim| sim.server().iter_mut::<Mote>().for_each(|(_, it)| it.dust = noise(200)),
        |sim| sim.server().iter_mut::<Mote>().take(1).for_each(|(_, it)| it.dust = noise(60_000)),
    ];
    for (backlog, time_scale) in backlogs.into_iter().flat_map(|it| [(it, 0.0), (it, 1.0)]) {
        let link = slow().bandwidth(16_000).queue(Duration::from_millis(100));
        let (mut sim, client, a) = paused_motes(Config::new().send_every(3), link, 300);
        sim.server().set_time_scale(time_scale).unwrap();
        backlog(&mut sim);
        frames(&mut sim, 100);
        sim.client(client).show(|it, _| it.items.len().to_string());
        // More than a packet, so that the call needs both streams.
        sim.server().at(a).items = noise(500);
        sim.server().send_rpc(a, Probe::shout_rpc(1));
        sim.shut_down();
        frames(&mut sim, 150);
        sim.client(client).expect(&["A.shout(1) 500"]);
        frames(&mut sim, 200);
        assert_eq!(sim.ending(client), DisconnectReason::ShutDown);
    }
}

#[test]
fn a_parting_burst_that_overflows_a_short_queue_is_made_good_in_time() {
    let link = slow().bandwidth(16_000).queue(Duration::from_millis(40));
    for config in [Config::new(), Config::new().byte_budget(12_000)] {
        let (mut sim, client, [a]) = configured(config, ["A"]);
        sim.set_link(client, link);
        sim.steps(20);
        sim.client(client).show(|it, _| it.items.len().to_string());
        sim.server().at(a).items = noise(9_000);
        sim.server().kick(client, "bye");
        sim.steps(260);
        assert_eq!(sim.ending(client), DisconnectReason::Kicked("bye".into()));
        sim.client(client).expect(&["A.destroy(Disconnected) 9000"]);
    }
}

#[test]
fn a_kick_between_ticks_leaves_the_other_clients_true() {
    let (mut sim, kicked, [a]) = sim_with(["A"]);
    let stayer = sim.connect(slow());
    sim.steps(20);
    sim.advance(TICK / 4);
    sim.server().at(a).health = 1;
    sim.server().kick(kicked, "bye");
    sim.advance(TICK / 4);
    sim.server().at(a).health = 100;
    sim.steps(20);
    assert_eq!(sim.client(stayer).at(a).health, 100);
}

#[test]
fn a_shutdown_ends_on_both_sides_though_its_last_words_cannot_get_through() {
    let mut server = Server::new(game(), Config::new()).unwrap();
    let mut host = Host::join(&mut server, Client::new(game(), Config::new()).unwrap());
    let a = server.world_mut().probe("A");
    server.step();
    host.update(&mut server);
    server.world_mut().at(a).items = noise(200_000);
    server.shut_down();
    // The client gets the first burst, and nothing passes after that.
    while let Some(packet) = server.poll_packet(host.id()) {
        host.client_mut().handle_packet(packet);
    }
    assert!(server.is_draining(host.id()) && !server.is_connected(host.id()));
    for _ in 0..260 {
        server.step();
        host.client_mut().advance(TICK);
    }
    assert!(!server.is_any_draining());
    assert_eq!(host.client().status(), &Status::Disconnected(DisconnectReason::ShutDown));
}

#[test]
fn a_client_cannot_claim_a_reason_that_is_the_servers() {
    let text = || "so I say".to_owned();
    for claim in [
        DisconnectReason::Kicked(text()),
        DisconnectReason::ShutDown,
        DisconnectReason::Mismatch(text()),
    ] {
        let mut server = Server::new(game(), Config::new()).unwrap();
        let mut host = Host::join(&mut server, Client::new(game(), Config::new()).unwrap());
        let endings = server.world_mut().listen::<Disconnected>();
        host.client_mut().disconnect(claim);
        host.update(&mut server);
        server.step();
        assert!(endings.drain().map(|(_, it)| it.reason).eq([DisconnectReason::Left]));
    }
}
