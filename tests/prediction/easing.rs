//! What is drawn across a correction or a change of owner.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::game::{Controls, SPEED, bullets, fire, game, walk};
use crate::rig::{Rig, frame, lossless};
use crate::spawns::shoot;

const EASE: Duration = Duration::from_millis(150);

/// A round trip of 120 ms, with jitter and loss.
fn link(seed: u64) -> Link {
    let link = Link::perfect().latency(Duration::from_millis(50)).loss(0.05);
    link.jitter(Duration::from_millis(20)).seed(seed)
}

fn eased(link: Link) -> Rig {
    let mut rig = Rig::playing(game, Config::new().ease_corrections(EASE), link);
    draw(&mut rig, Controls::default(), 10);
    rig
}

/// Where the player is drawn in each of some frames at 60 Hz.
fn draw(rig: &mut Rig, input: Controls, frames: usize) -> Vec<f32> {
    let player = rig.player;
    let mut drawn = Vec::new();
    for _ in 0..frames {
        if rig.client().is_mine(player) {
            rig.client().set_input(player, input);
        }
        rig.sim.advance(frame(60));
        drawn.push(rig.client().interpolated(|world| world.get(player).unwrap().x));
    }
    drawn
}

fn longest_step(drawn: &[f32]) -> f32 {
    drawn.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max)
}

#[test]
fn a_shove_of_a_metre_glides_and_the_simulation_takes_it_at_once() {
    for seed in 0..10 {
        let mut rig = eased(link(seed));
        rig.actual().x += 1.0;
        let mut drawn = Vec::new();
        while rig.predicted().x == 0.0 {
            drawn.extend(draw(&mut rig, Controls::default(), 1));
        }
        assert_eq!(rig.predicted().x, 1.0);
        drawn.extend(draw(&mut rig, Controls::default(), 10));
        assert!(longest_step(&drawn) < 0.12, "{drawn:?}");
        assert_eq!(drawn.last(), Some(&1.0));
    }
}

#[test]
fn without_the_setting_it_jumps() {
    let mut rig = Rig::new(link(1));
    rig.actual().x += 1.0;
    assert_eq!(longest_step(&draw(&mut rig, Controls::default(), 40)), 1.0);
}

#[test]
fn a_glide_adds_to_the_players_own_motion_and_each_of_many_ends_in_its_time() {
    let mut rig = eased(lossless(2));
    let mut drawn = draw(&mut rig, walk(1.0), 30);
    for _ in 0..10 {
        rig.actual().x -= 0.1;
        drawn.extend(draw(&mut rig, walk(1.0), 2));
    }
    drawn.extend(draw(&mut rig, walk(1.0), 30));
    let steps: Vec<_> = drawn.windows(2).skip(10).map(|pair| pair[1] - pair[0]).collect();
    assert!(steps.iter().all(|step| (0.04..SPEED / 50.0).contains(step)), "{steps:?}");
    let end = draw(&mut rig, Controls::default(), 4)[3];
    assert_eq!(end, rig.predicted().x);
}

#[test]
fn a_teleport_by_the_server_still_jumps() {
    for seed in 0..10 {
        let mut rig = eased(link(seed));
        let player = rig.player;
        rig.actual().x = 100.0;
        rig.sim.server().teleport(player);
        let drawn = draw(&mut rig, Controls::default(), 40);
        assert!(drawn.iter().all(|x| [0.0, 100.0].contains(x)), "{drawn:?}");
        assert_eq!(drawn.last(), Some(&100.0));

        rig.actual().x += 1.0;
        assert!(longest_step(&draw(&mut rig, Controls::default(), 40)) < 0.12);
    }
}

#[test]
fn a_predicted_teleport_that_the_server_did_not_make_jumps_back() {
    let mut rig = eased(link(3));
    let player = rig.player;
    rig.predicted().x = 50.0;
    rig.client().teleport(player);
    let drawn = draw(&mut rig, Controls::default(), 60);
    assert!(drawn.iter().all(|x| [0.0, 50.0].contains(x)), "{drawn:?}");
    assert_eq!(drawn.last(), Some(&0.0));
}

/// The longest step that is drawn of a walking player, as its client loses it to a bot.
fn longest_step_across_a_handover(mut rig: Rig) -> f32 {
    let player = rig.player;
    let mut drawn = draw(&mut rig, walk(1.0), 60);
    rig.sim.server().clear_owner(player);
    rig.sim.server().set_input(player, walk(1.0));
    drawn.extend(draw(&mut rig, walk(1.0), 60));
    longest_step(&drawn)
}

#[test]
fn a_change_of_owner_glides() {
    assert!(longest_step_across_a_handover(Rig::new(lossless(4))) > 1.0);
    assert!(longest_step_across_a_handover(eased(lossless(4))) < 0.3);
}

#[test]
fn a_shot_that_is_given_away_or_gained_glides_between_the_two_times() {
    let mut rig = eased(lossless(5));
    let other = rig.sim.connect(lossless(6));
    shoot(&mut rig, fire(500));
    rig.rest(60);
    let shot = bullets(rig.sim.server())[0];
    let mut drawn = [Vec::new(), Vec::new()];
    for number in 0..60 {
        if number == 10 {
            rig.sim.server().set_owner(shot, other);
        }
        rig.sim.advance(frame(60));
        for (client, drawn) in [rig.me, other].into_iter().zip(&mut drawn) {
            drawn.push(rig.sim.client(client).interpolated(|world| world.get(shot).unwrap().x));
        }
    }
    // It flies 1 in a tick, and the two times are some 13 ticks apart.
    assert!(drawn[1][59] - drawn[0][59] > 9.0);
    assert!(drawn.iter().all(|drawn| longest_step(&drawn[5..]) < 3.0), "{drawn:?}");
}

#[cfg(feature = "glam")]
#[entity(predicted)]
struct Top {
    #[sync(interpolate = degrees)]
    angle: f64,
    #[sync(interpolate)]
    tilt: glam033::Quat,
}

#[cfg(feature = "glam")]
#[test]
fn angles_glide_the_short_way_and_rotations_stay_rotations() {
    let config = Config::new().ease_corrections(EASE);
    let mut sim = Sim::with_config(|| World::builder().register::<Top>(), config).unwrap();
    let me = sim.connect(link(7));
    let top = crate::rig::spawn_for::<Top>(&mut sim, me);
    let tilted =
        |angle| glam033::Quat::from_rotation_x(0.5) * glam033::Quat::from_rotation_y(angle);
    *sim.server().get_mut(top).unwrap() = Top { angle: 350.0, tilt: tilted(0.0) };
    crate::rig::run(&mut sim, 100);
    sim.client(me).interpolated(|_| ());
    *sim.server().get_mut(top).unwrap() = Top { angle: 10.0, tilt: -tilted(1.0) };
    let (mut last_angle, mut last_tilt) = (350.0, tilted(0.0));
    for _ in 0..40 {
        sim.advance(frame(60));
        let read = |world: &World| world.get(top).map(|top| (top.angle, top.tilt)).unwrap();
        let (angle, tilt) = sim.client(me).interpolated(read);
        assert!((angle - last_angle + 0.01).rem_euclid(360.0) < 2.4, "{last_angle} to {angle}");
        assert!(tilt.is_normalized() && tilt.angle_between(last_tilt) < 0.13);
        (last_angle, last_tilt) = (angle, tilt);
    }
    assert_eq!((last_angle, last_tilt), (10.0, -tilted(1.0)));
}
