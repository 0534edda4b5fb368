//! A client stays just ahead of the server, whatever its own clock does.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::Status;
use entity_net::prelude::*;

use crate::game::{Controls, bullets, fire, jump, walk};
use crate::rig::{Rig, TICK, frame, lossless, lossy};

/// How many ticks the client predicts ahead of the server, and how many it draws behind.
fn offsets(rig: &mut Rig) -> (i64, i64) {
    let server = rig.sim.server().tick() as i64;
    let client = rig.client();
    (client.tick() as i64 - server, server - client.applied_tick().unwrap() as i64)
}

fn assert_in_step_for_ten_minutes(rig: &mut Rig) {
    let (corrections, crouched) = (rig.corrections(), rig.actual().ticks_crouched);
    for second in 0..600 {
        let input = Controls { crouch: true, ..walk(if second % 2 == 0 { 1.0 } else { -1.0 }) };
        for _ in 0..25 {
            let tick = rig.client().tick();
            rig.frame(input, frame(25));
            assert!((1..=3).contains(&(rig.client().tick() - tick)), "it neither jumps nor stalls");
        }
        let (ahead, behind) = offsets(rig);
        assert!((4..=16).contains(&ahead), "{ahead} ticks ahead after {second} s");
        assert!((3..=16).contains(&behind), "{behind} ticks behind after {second} s");
    }
    let missed = 30_000 - (rig.actual().ticks_crouched - crouched);
    assert!(missed < 150, "{missed} of 30,000 inputs came too late");
    assert!(rig.corrections() - corrections < 100, "{}", rig.corrections());
    assert_eq!(rig.sim.status(rig.me), &Status::Connected);
    rig.assert_converges();
}

#[test]
fn a_fast_clock_stays_in_step() {
    let mut rig = Rig::new(lossy(1));
    rig.sim.set_clock_rate(rig.me, 1.01);
    assert_in_step_for_ten_minutes(&mut rig);
}

#[test]
fn a_slow_clock_stays_in_step() {
    let mut rig = Rig::new(lossy(2));
    rig.sim.set_clock_rate(rig.me, 0.99);
    assert_in_step_for_ten_minutes(&mut rig);
}

#[test]
fn a_client_that_freezes_recovers_within_a_second_and_stays_in_step() {
    let mut rig = Rig::new(lossy(3));
    rig.hold(walk(1.0), 20);
    rig.sim.freeze(rig.me, Duration::from_secs(2));
    rig.hold(walk(1.0), 150);
    assert_in_step_for_ten_minutes(&mut rig);
}

#[test]
fn a_press_during_a_freeze_counts_once() {
    let mut rig = Rig::new(lossy(4));
    rig.sim.freeze(rig.me, Duration::from_secs(2));
    rig.frame(jump(), TICK);
    rig.rest(100);
    rig.assert_converges();
    assert_eq!(rig.actual().jumps, 1);
}

#[test]
fn predicted_entities_catch_up_as_soon_as_a_freeze_ends() {
    for ticks in [25, 100] {
        let mut rig = Rig::new(lossless(5));
        rig.tick(fire(1000));
        let born = rig.client().tick();
        rig.rest(30);
        rig.sim.freeze(rig.me, TICK * ticks);
        rig.rest(ticks + 2);
        let client = rig.client();
        assert_eq!(client.get(bullets(client)[0]).unwrap().x, (client.tick() - born) as f32);
    }
}

#[test]
fn the_lead_follows_the_latency_up_and_down() {
    let mut rig = Rig::new(lossless(6));
    let usual = offsets(&mut rig).0;
    rig.sim.set_link(rig.me, lossless(6).latency(Duration::from_millis(260)));
    rig.rest(200);
    assert!(offsets(&mut rig).0 >= usual + 8);
    let corrections = rig.corrections();
    rig.hold(walk(1.0), 100);
    assert_eq!(rig.corrections(), corrections);

    rig.sim.set_link(rig.me, lossless(6));
    rig.rest(500);
    assert!(offsets(&mut rig).0 <= usual + 2);
}

#[test]
fn inputs_are_in_time_again_soon_after_any_rise_in_latency() {
    for latency in [120, 180, 240, 300] {
        let mut rig = Rig::new(lossless(8));
        rig.sim.set_link(rig.me, lossless(8).latency(Duration::from_millis(latency)));
        let crouch = Controls { crouch: true, ..Controls::default() };
        rig.hold(crouch, 75);
        let before = rig.actual().ticks_crouched;
        rig.hold(crouch, 25);
        assert_eq!(rig.actual().ticks_crouched - before, 25, "at {latency} ms");
    }
}

#[test]
fn a_client_waits_for_a_paused_server() {
    let mut rig = Rig::new(lossy(7));
    rig.sim.server().set_time_scale(0.0).unwrap();
    rig.hold(walk(1.0), 400);
    assert!(offsets(&mut rig).0 < 150);
    rig.sim.server().set_time_scale(1.0).unwrap();
    rig.hold(walk(1.0), 750);
    assert!((4..=14).contains(&offsets(&mut rig).0));
    rig.assert_converges();
}
