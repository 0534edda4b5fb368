//! An entity that changes owner while it is being predicted.

use entity_core::DestroyOutcome;
use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::game::{bullets, fire, jump, lives, walk};
use crate::rig::{Rig, lossless, lossy, run};
use crate::spawns::shoot;

fn two_clients(link: Link) -> (Rig, ClientId) {
    let mut rig = Rig::new(link);
    let other = rig.sim.connect(link);
    rig.rest(100);
    (rig, other)
}

#[test]
fn the_new_owner_predicts_and_the_old_one_follows() {
    let (mut rig, other) = two_clients(lossy(1));
    let old = rig.me;
    rig.hold(walk(1.0), 20);
    rig.sim.server().set_owner(rig.player, other);
    let handed_over_at = rig.actual().x;
    run(&mut rig.sim, 40);
    assert_eq!(rig.actual().x, handed_over_at, "the old owner's inputs in flight are dropped");

    rig.me = other;
    rig.tick(walk(-1.0));
    assert!(rig.predicted().x < handed_over_at);
    rig.assert_converges();
    let seen = rig.sim.client(old).get(rig.player).unwrap().x;
    assert!((seen - rig.actual().x).abs() <= 0.051);
}

#[test]
fn a_shot_fired_after_the_handover_is_withdrawn() {
    let (mut rig, other) = two_clients(lossy(2));
    rig.sim.server().set_owner(rig.player, other);
    shoot(&mut rig, fire(200));
    run(&mut rig.sim, 40);
    assert_eq!(lives(rig.client()).destroyed, [(1, DestroyReason::PredictionWithdrawn)]);
    assert_eq!(rig.predicted().last_shot, None);
}

#[test]
fn a_shot_in_flight_keeps_its_instance_and_is_no_longer_its_shooters_to_destroy() {
    let (mut rig, other) = two_clients(lossy(3));
    let first = shoot(&mut rig, fire(200));
    rig.rest(12);
    let actual = bullets(rig.sim.server())[0];
    rig.sim.server().set_owner(actual, other);
    rig.rest(30);

    assert_eq!(rig.client().destroy(first), DestroyOutcome::NotServer);
    let x = |world: &mut World| world.get(actual).unwrap().x;
    assert!(
        x(rig.client()) < x(rig.sim.server()) && x(rig.sim.server()) < x(rig.sim.client(other))
    );
    assert_eq!(rig.client().get(first).unwrap().instance, 1);
}

#[test]
fn a_shot_that_its_shooter_destroyed_comes_back_as_anothers() {
    let (mut rig, other) = two_clients(lossy(4));
    let first = shoot(&mut rig, fire(200));
    rig.rest(30);
    let actual = bullets(rig.sim.server())[0];
    rig.sim.server().set_owner(actual, other);
    rig.client().destroy(first);
    rig.rest(30);
    assert_eq!(bullets(rig.client()), [actual]);
    assert_eq!(rig.client().owner(actual), Some(other));
}

#[test]
fn a_shot_that_returns_to_its_shooter_and_is_destroyed_there_comes_back() {
    let (mut rig, other) = two_clients(lossy(7));
    let first = shoot(&mut rig, fire(200));
    rig.rest(30);
    let actual = bullets(rig.sim.server())[0];
    for owner in [other, rig.me] {
        rig.sim.server().set_owner(actual, owner);
        rig.rest(30);
    }
    assert_eq!(rig.client().destroy(first), DestroyOutcome::Destroyed);
    rig.rest(40);
    assert_eq!(bullets(rig.client()), [actual]);
}

#[test]
fn a_bot_takes_over_and_hands_back() {
    let mut rig = Rig::new(lossy(5));
    let (me, player) = (rig.me, rig.player);
    rig.sim.server().clear_owner(player);
    rig.sim.server().set_input(player, walk(1.0));
    run(&mut rig.sim, 30);
    let reached = rig.actual().x;
    assert!(reached > 4.0);
    rig.sim.server().set_owner(player, me);
    run(&mut rig.sim, 30);
    assert_eq!(rig.actual().x, reached);
    rig.tick(jump());
    rig.assert_converges();
    assert_eq!(rig.actual().jumps, 1);
}

#[test]
fn a_press_is_not_applied_again_when_its_owner_loses_the_entity_for_a_tick() {
    let mut rig = Rig::new(lossless(6));
    let (me, player) = (rig.me, rig.player);
    rig.tick(jump());
    while rig.actual().jumps == 0 {
        rig.rest(1);
    }
    rig.sim.server().clear_owner(player);
    rig.rest(1);
    rig.sim.server().set_owner(player, me);
    rig.assert_converges();
    assert_eq!(rig.actual().jumps, 1);
}
