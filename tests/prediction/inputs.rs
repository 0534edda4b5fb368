//! One input for each tick, from an owner or a bot.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::game::{Controls, Player, SPEED, game, jump, walk};
use crate::rig::{Rig, TICK, frame, lossless, lossy, run};

#[test]
fn the_owner_moves_on_the_tick_of_the_input() {
    let mut rig = Rig::new(lossy(1));
    let tick = rig.client().tick();
    rig.tick(walk(1.0));
    assert_eq!(rig.client().tick(), tick + 1);
    assert_eq!((rig.predicted().x, rig.actual().x), (SPEED * 0.02, 0.0));

    while rig.sim.server().tick() <= tick {
        assert_eq!(rig.actual().x, 0.0);
        rig.rest(1);
    }
    assert_eq!(rig.actual().x, SPEED * 0.02, "the server moves it in the same tick");
}

#[test]
fn each_press_counts_once_at_any_frame_rate_whatever_is_lost_or_repeated() {
    for fps in [15, 30, 60, 144] {
        let mut rig = Rig::new(lossy(fps.into()).duplicate(0.3));
        for _ in 0..40 {
            rig.frame(jump(), frame(fps));
            (0..fps / 7).for_each(|_| rig.frame(Controls::default(), frame(fps)));
        }
        rig.assert_converges();
        assert_eq!(rig.actual().jumps, 40, "at {fps} fps");
    }
}

#[test]
fn a_press_outlasts_half_a_second_in_which_everything_is_lost() {
    let mut rig = Rig::new(lossy(2));
    rig.sim.set_link(rig.me, lossy(2).loss(1.0));
    rig.tick(jump());
    rig.rest(25);
    rig.sim.set_link(rig.me, lossy(2));
    rig.assert_converges();
    assert_eq!(rig.actual().jumps, 1);
}

#[test]
fn a_press_that_arrives_too_late_goes_to_a_later_tick() {
    let mut rig = Rig::new(lossless(3));
    rig.sim.set_link(rig.me, lossless(3).latency(Duration::from_millis(250)));
    rig.tick(jump());
    rig.assert_converges();
    assert_eq!(rig.actual().jumps, 1);
    assert!(rig.corrections() > 0);
}

#[test]
fn the_server_never_repeats_an_input_for_a_silent_owner() {
    let mut rig = Rig::new(lossless(4));
    let first = rig.client().tick();
    rig.hold(Controls { crouch: true, ..Controls::default() }, 20);
    let given = rig.client().tick() - first;
    rig.sim.freeze(rig.me, TICK * 60);
    run(&mut rig.sim, 50);
    assert_eq!(u64::from(rig.actual().ticks_crouched), given);
}

#[test]
fn a_client_that_sends_more_inputs_moves_no_faster() {
    for clock_rate in [1.2, 3.0, 10.0] {
        let mut rig = Rig::new(lossy(5));
        rig.sim.set_clock_rate(rig.me, clock_rate);
        for _ in 0..300 {
            let before = rig.actual().ticks_crouched;
            rig.hold(Controls { crouch: true, ..Controls::default() }, 1);
            assert!(rig.actual().ticks_crouched <= before + 1);
        }
        assert!(rig.actual().ticks_crouched > 250, "its inputs are still used");
    }
}

#[test]
fn only_the_owner_can_set_an_input() {
    let mut rig = Rig::new(lossy(6));
    let other = rig.sim.connect(lossy(7));
    run(&mut rig.sim, 50);
    rig.sim.client(other).set_input(rig.player, walk(1.0));
    rig.sim.server().set_input(rig.player, walk(1.0));
    run(&mut rig.sim, 50);
    assert_eq!(rig.actual().x, 0.0);
}

#[test]
fn a_bot_drives_the_same_class_to_the_same_place() {
    let mut rig = Rig::new(lossless(8));
    let bot = rig.sim.server().spawn::<Player>(|_| ());
    for tick in 0..60_u8 {
        let input = Controls { jump: tick % 9 == 0, ..walk(f32::from(tick).sin()) };
        rig.sim.server().set_input(bot, input);
        rig.frame(input, TICK);
    }
    rig.sim.server().set_input(bot, Controls::default());
    rig.rest(50);
    let driven = rig.sim.server().get(bot).unwrap().synced();
    assert_eq!(driven, rig.actual().synced());
    assert_eq!(rig.client().get(bot).unwrap().jumps, 7);
}

#[test]
fn with_no_network_a_press_is_seen_by_one_step_of_a_short_or_a_long_frame() {
    let mut world = game().build().unwrap();
    let player = world.spawn::<Player>(|_| ());
    let mut frame = |input, milliseconds| {
        world.set_input(player, input);
        let steps = world.advance(Duration::from_millis(milliseconds)).steps();
        (steps, world.get(player).unwrap().jumps)
    };
    assert_eq!(frame(Controls::default(), 5), (1, 0));
    assert_eq!(frame(jump(), 5), (0, 0));
    assert_eq!(frame(Controls::default(), 15), (1, 1));
    assert_eq!(frame(jump(), 60), (3, 2));
    assert_eq!(frame(Controls::default(), 60), (3, 2));
}

#[test]
fn a_button_is_held_until_it_is_released_and_a_tap_between_ticks_counts() {
    let mut world = game().build().unwrap();
    let player = world.spawn::<Player>(|_| ());
    let crouch = Controls { crouch: true, ..Controls::default() };
    world.set_input(player, crouch);
    world.advance(TICK * 3);
    world.set_input(player, crouch);
    world.set_input(player, Controls::default());
    world.advance(TICK * 3);
    assert_eq!(world.get(player).unwrap().ticks_crouched, 4);
}

#[entity(local, input = Controls)]
struct Camera {
    jumps: u32,
}

#[entity]
impl Camera {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.jumps += u32::from(ctx.input().is_some_and(|input| input.jump));
    }
}

#[test]
fn a_local_entity_keeps_its_input_when_its_client_joins_a_younger_server() {
    let mut sim = Sim::new(|| game().register::<Camera>()).unwrap();
    let me = sim.connect(lossless(9));
    let camera = sim.client(me).spawn::<Camera>(|_| ());
    sim.client(me).set_input(camera, Controls::default());
    (0..500).for_each(|_| sim.client(me).step());
    run(&mut sim, 30);
    assert!(sim.client(me).tick() < 100);
    sim.client(me).set_input(camera, jump());
    run(&mut sim, 3);
    assert_eq!(sim.client(me).get(camera).unwrap().jumps, 1);
}
