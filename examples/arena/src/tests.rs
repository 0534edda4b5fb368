//! What two players see at a round trip of 150 ms, with jitter and loss.

use std::collections::BTreeSet;
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use macroquad::math::{Vec2, vec2};

use crate::cli::Conditions;
use crate::effect::{Effect, Look};
use crate::game::{Bolt, Controls, FULL_HEALTH, SHIP_RADIUS, Ship};
use crate::sides;

#[derive(Clone, Copy)]
struct Player {
    client: ClientId,
    ship: EntityRef<Ship>,
}

/// A shooter and a target, with nothing between them.
fn duel(seed: u64) -> (Sim, [Player; 2]) {
    let link = Conditions { latency_ms: 65, jitter_ms: 20, loss: 0.05 }.link().seed(seed);
    let mut sim = Sim::new(sides::server).unwrap();
    sides::open(sim.server(), 0);
    let clients = [(); 2].map(|()| sim.connect_as(sides::client(), link).unwrap());
    frames(&mut sim, 120, |_| ());
    let players =
        clients.map(|client| Player { client, ship: sides::my_ship(sim.client(client)).unwrap() });
    for (player, place) in players.iter().zip([vec2(400.0, -50.0), vec2(560.0, -280.0)]) {
        sim.server().get_mut(player.ship).unwrap().position = place;
    }
    frames(&mut sim, 60, |_| ());
    (sim, players)
}

fn frames(sim: &mut Sim, count: u32, mut after_each: impl FnMut(&mut Sim)) {
    for _ in 0..count {
        sim.advance(Duration::from_secs(1) / 144);
        after_each(sim);
    }
}

/// Where a client draws a ship, if it does.
fn drawn(sim: &mut Sim, client: ClientId, ship: EntityRef<Ship>) -> Option<Vec2> {
    sim.client(client).interpolated(|world| {
        world.get(ship).filter(|ship| !ship.wrecked).map(|ship| ship.position)
    })
}

fn fire_rail(sim: &mut Sim, shooter: Player, at: Vec2) {
    let from = sim.client(shooter.client).get(shooter.ship).unwrap().position;
    let controls = Controls { aim: (at - from).to_angle(), rail: true, ..Controls::default() };
    sim.client(shooter.client).set_input(shooter.ship, controls);
}

#[test]
fn the_rail_hits_a_moving_ship_where_it_is_drawn_and_each_player_sees_one_beam() {
    for seed in 0..5 {
        let (mut sim, players @ [shooter, target]) = duel(seed);
        let run = Controls { thrust: Vec2::Y, ..Controls::default() };
        sim.client(target.client).set_input(target.ship, run);
        frames(&mut sim, 140, |_| ());

        let seen = drawn(&mut sim, shooter.client, target.ship).unwrap();
        assert!(sim.server().get(target.ship).unwrap().position.distance(seen) > SHIP_RADIUS);
        fire_rail(&mut sim, shooter, seen);
        let mut beams = BTreeSet::new();
        frames(&mut sim, 144, |sim| {
            for Player { client, .. } in players {
                let effects = sim.client(client).iter::<Effect>();
                let shown = effects.filter(|(_, effect)| matches!(effect.look, Look::Beam { .. }));
                beams.extend(shown.map(|(beam, _)| (client, beam.id())));
            }
        });
        assert!(sim.server().get(target.ship).unwrap().health < FULL_HEALTH, "seed {seed}");
        let viewers: Vec<_> = beams.iter().map(|&(client, _)| client).collect();
        assert_eq!(viewers, [shooter.client, target.client], "seed {seed}");
    }
}

#[test]
fn a_ship_that_respawns_is_never_drawn_on_the_way() {
    for seed in 0..5 {
        let (mut sim, players @ [shooter, target]) = duel(seed);
        let victim = sim.server().get_mut(target.ship).unwrap();
        victim.health = 1;
        let grave = victim.position;
        fire_rail(&mut sim, shooter, grave);
        let mut places = Vec::new();
        frames(&mut sim, 400, |sim| {
            places.extend(players.iter().filter_map(|it| drawn(sim, it.client, target.ship)));
        });

        assert_eq!(sim.server().get(shooter.ship).unwrap().kills, 1, "seed {seed}");
        let cradle = sim.server().get(target.ship).unwrap().position;
        assert!(places.last().unwrap().distance(cradle) < 0.1, "seed {seed}");
        places.retain(|place| place.distance(grave).min(place.distance(cradle)) > 0.1);
        assert_eq!(places, [], "seed {seed}");
    }
}

#[test]
fn a_bolt_appears_at_once_and_is_drawn_flying_forward_until_it_lands() {
    for seed in 0..5 {
        let (mut sim, [shooter, _]) = duel(seed);
        let left = |fire| Controls { aim: std::f32::consts::PI, fire, ..Controls::default() };
        sim.client(shooter.client).set_input(shooter.ship, left(true));
        sim.client(shooter.client).set_input(shooter.ship, left(false));
        let mut path = Vec::new();
        frames(&mut sim, 144, |sim| {
            sim.client(shooter.client).interpolated(|world| {
                path.push(
                    world.iter::<Bolt>().map(|(_, bolt)| bolt.position.x).collect::<Vec<_>>(),
                );
            });
        });

        assert!(path[..4].iter().any(|bolts| !bolts.is_empty()), "seed {seed}");
        let flight: Vec<_> = path.split(Vec::is_empty).filter(|run| !run.is_empty()).collect();
        assert_eq!(flight.len(), 1, "seed {seed}: {path:?}");
        assert!(flight[0].iter().all(|bolts| bolts.len() == 1), "seed {seed}: {path:?}");
        assert!(flight[0].concat().is_sorted_by(|a, b| a >= b), "seed {seed}: {path:?}");
    }
}
