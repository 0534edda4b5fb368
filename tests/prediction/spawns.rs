//! Projectiles that appear before the server has made them.

use entity_core::DestroyOutcome;
use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::game::{Bullet, Controls, Payload, bullets, fire, game, lives};
use crate::rig::{Rig, lossless, lossy};

/// Fires, and gives the reference that the client's hook got.
pub fn shoot(rig: &mut Rig, input: Controls) -> EntityRef<Bullet> {
    rig.tick(input);
    rig.predicted().last_shot.unwrap()
}

fn reasons(world: &World) -> Vec<DestroyReason> {
    lives(world).destroyed.iter().map(|&(_, reason)| reason).collect()
}

/// Runs while the server forces corrections that have nothing to do with any bullet.
fn rest_among_corrections(rig: &mut Rig, ticks: u32) {
    for _ in 0..ticks {
        rig.actual().jumps += 1;
        rig.rest(1);
    }
}

#[test]
fn a_shot_appears_at_once_and_becomes_the_servers_with_one_instance() {
    for send_every in [1, 3] {
        let mut rig = Rig::playing(game, Config::new().send_every(send_every), lossy(1));
        let other = rig.sim.connect(lossy(2));
        rig.rest(30);
        let first = shoot(&mut rig, fire(200));
        let born = rig.client().tick();
        assert!(rig.client().is_mine(first) && bullets(rig.sim.server()).is_empty());
        for _ in 0..60 {
            rig.rest(1);
            let client = rig.client();
            let bullet = client.get(first).unwrap();
            assert_eq!((bullet.x, bullet.instance), ((client.tick() - born) as f32, 1));
            assert_eq!(bullets(client).len(), 1);
        }
        let actual = bullets(rig.sim.server());
        assert_ne!(actual, [first]);
        assert_eq!(bullets(rig.client()), actual);
        assert_eq!(bullets(rig.sim.client(other)), actual);
        assert_eq!(rig.client().cast::<Bullet>(first), Some(actual[0]));
        assert_eq!(lives(rig.sim.client(other)).constructed, 1);
    }
}

#[test]
fn a_synced_field_or_list_that_holds_it_causes_no_correction() {
    let mut rig = Rig::new(lossless(3));
    for _ in 0..5 {
        shoot(&mut rig, fire(500));
    }
    rig.assert_converges();
    assert_eq!(rig.predicted().shots.clone(), bullets(rig.sim.server()));
    assert_eq!(rig.corrections(), 0);
}

#[test]
fn a_shot_of_any_lifetime_lives_once_with_no_correction() {
    for range in 1..=25 {
        let mut rig = Rig::new(lossless(range.into()));
        let first = shoot(&mut rig, fire(range));
        let last = rig.client().tick() + u64::from(range);
        for _ in 0..60 {
            let expected = usize::from(rig.client().tick() < last);
            assert_eq!(bullets(rig.client()).len(), expected, "with a range of {range}");
            rig.rest(1);
        }
        assert!(rig.client().get(first).is_none());
        assert_eq!(lives(rig.client()).constructed, 1);
        assert_eq!(reasons(rig.client()), [DestroyReason::Destroyed]);
        assert_eq!(reasons(rig.sim.server()), [DestroyReason::Destroyed]);
        assert_eq!(rig.corrections(), 0, "with a range of {range}");
    }
}

#[test]
fn an_unrelated_rollback_leaves_one_shot_where_it_would_have_been() {
    let mut rig = Rig::new(lossless(4));
    rest_among_corrections(&mut rig, 10);
    let first = shoot(&mut rig, fire(200));
    let born = rig.client().tick();
    for _ in 0..40 {
        rest_among_corrections(&mut rig, 1);
        let client = rig.client();
        assert_eq!(client.get(first).unwrap().x, (client.tick() - born) as f32);
    }
    assert!(rig.corrections() > 20);
    assert_eq!(bullets(rig.client()), bullets(rig.sim.server()));
    assert_eq!(lives(rig.client()).constructed, 1);
}

#[test]
fn a_shot_moves_with_the_corrected_shooter() {
    let mut rig = Rig::new(lossless(5));
    rig.shove();
    let first = shoot(&mut rig, fire(200));
    let born = rig.client().tick();
    rig.rest(40);
    let client = rig.client();
    assert_eq!(client.get(first).unwrap().x, 5.0 + (client.tick() - born) as f32);
    assert_eq!((lives(rig.client()).constructed, rig.corrections()), (1, 1));
}

#[test]
fn a_shot_that_the_server_never_makes_is_withdrawn() {
    let mut rig = Rig::new(lossy(6));
    rig.actual().jammed = true;
    let first = shoot(&mut rig, fire(200));
    rig.assert_converges();
    assert!(rig.client().get(first).is_none());
    assert_eq!(reasons(rig.client()), [DestroyReason::PredictionWithdrawn]);
}

#[test]
fn a_shot_that_the_client_did_not_foresee_appears_and_is_predicted() {
    let mut rig = Rig::new(lossless(7));
    rig.predicted().jammed = true;
    rig.tick(fire(200));
    let born = rig.client().tick();
    rig.rest(40);
    let client = rig.client();
    assert_eq!(client.get(bullets(client)[0]).unwrap().x, (client.tick() - born) as f32);
}

#[test]
fn a_shot_that_the_client_destroyed_and_the_server_did_not_comes_back() {
    for wait in [2, 40] {
        let mut rig = Rig::new(lossy(8));
        let first = shoot(&mut rig, fire(150));
        let born = rig.client().tick();
        rig.rest(wait);
        assert_eq!(rig.client().destroy(first), DestroyOutcome::Destroyed);
        rig.rest(5);
        assert!(bullets(rig.client()).is_empty());

        rig.rest(40);
        let actual = bullets(rig.sim.server())[0];
        let client = rig.client();
        let revived = client.get(actual).unwrap();
        assert_eq!((revived.x, revived.instance), ((client.tick() - born) as f32, 2));
        rig.rest(150);
        assert_eq!(reasons(rig.client()), [DestroyReason::Destroyed; 2]);
    }
}

#[test]
fn a_shot_that_is_destroyed_just_before_a_rollback_comes_back_too() {
    for seed in 0..4 {
        let mut rig = Rig::new(lossless(seed));
        rest_among_corrections(&mut rig, 20);
        let first = shoot(&mut rig, fire(150));
        rig.client().destroy(first);
        rest_among_corrections(&mut rig, 40);
        assert_eq!(bullets(rig.client()).len(), 1);
    }
}

#[test]
fn a_shot_that_the_server_destroys_early_goes_once() {
    let mut rig = Rig::new(lossy(9));
    let first = shoot(&mut rig, fire(200));
    rig.rest(12);
    let actual = bullets(rig.sim.server())[0];
    rig.sim.server().destroy(actual);
    rig.rest(40);
    assert!(rig.client().get(first).is_none());
    assert_eq!(reasons(rig.client()), [DestroyReason::Destroyed]);
}

#[test]
fn a_spawn_that_spawns_makes_each_once_with_or_without_rollbacks() {
    for payload in [Payload::OnConstructed, Payload::InFlight, Payload::OnDestroy] {
        for (range, rollbacks) in [(3, false), (3, true), (25, false), (25, true)] {
            let mut rig = Rig::new(lossless(10));
            let rest = if rollbacks { rest_among_corrections } else { Rig::rest };
            rest(&mut rig, 10);
            shoot(&mut rig, Controls { payload, ..fire(range) });
            rest(&mut rig, u32::from(range) + 1);
            let case = format!("{payload:?}, range {range}, rollbacks {rollbacks}");
            assert_eq!(lives(rig.client()).constructed, 2, "{case}");
            rest(&mut rig, 60);
            assert_eq!(reasons(rig.client()), [DestroyReason::Destroyed; 2], "{case}");
            assert_eq!(rig.corrections() > 0, rollbacks, "{case}");
        }
    }
}

#[test]
fn a_local_id_never_names_one_of_the_servers_entities() {
    let mut rig = Rig::new(lossy(11));
    let first = shoot(&mut rig, fire(200));
    let others: Vec<_> =
        (0..100).map(|_| rig.sim.server().spawn::<Bullet>(|it| it.ticks_left = 200)).collect();
    rig.rest(40);
    assert!(!others.contains(&first) && rig.sim.server().get(first).is_none());
    assert_eq!(rig.client().get(first).unwrap().instance, 1);
    assert_eq!(bullets(rig.client()).len(), 101);
}

#[test]
fn outside_a_step_a_client_spawns_nothing() {
    let mut rig = Rig::new(lossy(12));
    let player = rig.player;
    let shot = rig.client().with(player, |_, ctx| ctx.spawn_predicted::<Bullet>(|_| ())).unwrap();
    assert!(rig.client().get(shot).is_none());
}

#[test]
fn an_unconfirmed_shot_is_destroyed_with_the_connection() {
    let mut rig = Rig::new(lossy(13));
    shoot(&mut rig, fire(200));
    rig.sim.disconnect(rig.me);
    assert_eq!(reasons(rig.client()), [DestroyReason::Disconnected]);
}
