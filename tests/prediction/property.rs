//! Random play on random links ends with every client equal to the server.

use std::collections::BTreeMap;
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::Status;
use entity_net::prelude::*;
use fastrand::Rng;

use crate::game::{Bullet, Controls, Payload, Player, bullets, game, lives};
use crate::rig::{lossless, run, spawn_for};

const PAYLOADS: [Payload; 4] =
    [Payload::Never, Payload::OnConstructed, Payload::InFlight, Payload::OnDestroy];

/// Once the server has this, no bullet is hidden.
struct AllInSight;

fn any_link(rng: &mut Rng) -> Link {
    Link::perfect()
        .latency(Duration::from_millis(rng.u64(0..150)))
        .jitter(Duration::from_millis(rng.u64(0..80)))
        .loss(rng.f64() * 0.3)
        .duplicate(rng.f64() * 0.2)
        .seed(rng.u64(..))
}

fn any_input(rng: &mut Rng) -> Controls {
    Controls {
        walk: rng.f32() * 2.0 - 1.0,
        crouch: rng.bool(),
        jump: rng.u8(..10) == 0,
        fire: rng.u8(..12) == 0,
        range: if rng.u8(..10) == 0 { 5000 } else { rng.u16(1..40) },
        payload: rng.choice(PAYLOADS).unwrap(),
    }
}

fn interfere(rng: &mut Rng, sim: &mut Sim, client: ClientId, player: EntityRef<Player>) {
    let (actual, predicted) =
        (rng.choice(bullets(sim.server())), rng.choice(bullets(sim.client(client))));
    let server = sim.server();
    match (rng.u8(..120), actual, predicted) {
        (0..=4, ..) => server.get_mut(player).unwrap().x += rng.f32(),
        (5, ..) => server.get_mut(player).unwrap().jammed = rng.u8(..3) == 0,
        (6, ..) => _ = server.set_owner(player, client),
        (7 | 8, Some(bullet), _) => _ = server.set_owner(bullet, client),
        (9 | 10, Some(bullet), _) => _ = server.destroy(bullet),
        (11 | 12, Some(bullet), _) => server.get_mut(bullet).unwrap().ticks_left += 10,
        (13..=15, _, Some(bullet)) => _ = sim.client(client).destroy(bullet),
        (16, ..) => sim.set_link(client, any_link(rng)),
        (17, ..) => sim.freeze(client, Duration::from_millis(rng.u64(..700))),
        _ => {}
    }
}

fn assert_equal_to_the_server(sim: &mut Sim, client: ClientId, players: &[EntityRef<Player>]) {
    assert_eq!(sim.status(client), &Status::Connected);
    for &player in players {
        let is_mine = sim.client(client).is_mine(player);
        let [actual, seen] = [None, Some(client)].map(|side| {
            let world = if let Some(client) = side { sim.client(client) } else { sim.server() };
            let it = world.get(player).unwrap();
            (it.x, (it.jumps, it.ticks_crouched, it.last_shot, it.shots.clone()))
        });
        assert!((actual.0 - seen.0).abs() <= if is_mine { 0.0 } else { 0.051 });
        assert_eq!(actual.1, seen.1);
    }
    // Each side has a bullet at a tick of its own, but at any tick these two add up to the same.
    let targets = |world: &World| -> BTreeMap<_, _> {
        world.iter::<Bullet>().map(|(id, it)| (id, it.x + f32::from(it.ticks_left))).collect()
    };
    let (seen, actual) = (targets(sim.client(client)), targets(sim.server()));
    assert!(seen.keys().eq(actual.keys()), "{seen:?} against {actual:?}");
    assert!(seen.values().zip(actual.values()).all(|(seen, actual)| (seen - actual).abs() < 0.06));
}

fn play(seed: u64, config: Config) {
    let rng = &mut Rng::with_seed(seed);
    let hz = rng.choice([30, 50, 60]).unwrap();
    let config = config.send_every(rng.u32(1..=3));
    let mut sim = Sim::with_config(move || game().runner("robot", hz), config).unwrap();
    sim.check_replays(seed.is_multiple_of(4));
    let clients = [(); 2].map(|()| sim.connect(any_link(rng)));
    let players = clients.map(|client| spawn_for::<Player>(&mut sim, client));
    let departures = sim.server().listen::<Disconnected>();
    for count in 0..500 {
        assert_eq!(departures.drain().next(), None, "frame {count}");
        for (client, player) in
            clients.into_iter().flat_map(|it| players.map(|player| (it, player)))
        {
            if sim.client(client).is_mine(player) {
                let input = if count < 400 { any_input(rng) } else { Controls::default() };
                sim.client(client).set_input(player, input);
            }
        }
        if count < 400 {
            let (client, player) = (rng.choice(clients).unwrap(), rng.choice(players).unwrap());
            interfere(rng, &mut sim, client, player);
        }
        sim.advance(Duration::from_millis(rng.u64(2..45)));
    }
    clients.iter().for_each(|&client| sim.set_link(client, lossless(seed).jitter(Duration::ZERO)));
    sim.server().insert_resource(AllInSight);
    run(&mut sim, 150);
    clients.iter().for_each(|&client| assert_equal_to_the_server(&mut sim, client, &players));
    for client in clients {
        sim.disconnect(client);
        let lives = lives(sim.client(client));
        let mut destroyed: Vec<_> = lives.destroyed.iter().map(|&(instance, _)| instance).collect();
        destroyed.sort_unstable();
        assert!(lives.constructed > 0 && destroyed.into_iter().eq(1..=lives.constructed));
    }
}

#[test]
fn random_play_ends_equal_to_the_server_with_one_destroy_for_each_construction() {
    for seed in 0..20 {
        println!("seed {seed}");
        play(seed, Config::new());
    }
}

#[test]
fn so_it_does_under_a_byte_budget_while_bullets_enter_and_leave_view() {
    for seed in 100..108 {
        println!("seed {seed}");
        let flickers = |bullet: &Bullet, ctx: &Ctx<'_, Bullet>, _| {
            bullet.ticks_left % 16 < 8 || ctx.resource::<AllInSight>().is_some()
        };
        play(
            seed,
            Config::new()
                .byte_budget(6_000)
                .visible_if(flickers)
                .ease_corrections(std::time::Duration::from_millis(150)),
        );
    }
}
