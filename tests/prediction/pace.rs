//! Time that is scaled, ticks that are long, and frames that are too long.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::game::{Controls, Player, game};
use crate::rig::{Rig, lossless, run, spawn_for};

fn crouch() -> Controls {
    Controls { crouch: true, ..Controls::default() }
}

#[test]
fn a_client_follows_the_servers_time_scale_and_no_input_is_late() {
    let mut rig = Rig::new(lossless(1));
    for scale in [2.0, 0.0, 0.5, 1.25, 1.0] {
        rig.sim.server().set_time_scale(scale).unwrap();
        rig.hold(crouch(), 300);
        let (tick, crouched) = (rig.sim.server().tick(), rig.actual().ticks_crouched);
        rig.hold(crouch(), 100);
        let ticks = rig.sim.server().tick() - tick;
        assert_eq!(ticks as f64, 100.0 * scale);
        assert_eq!(u64::from(rig.actual().ticks_crouched - crouched), ticks, "at {scale}");
        let lead = rig.client().tick() - rig.sim.server().tick();
        assert!(scale == 0.0 || lead < 25, "{lead} ticks ahead at {scale}");
    }
}

#[test]
fn a_client_keeps_step_with_ticks_that_are_longer_than_the_catch_up_bound() {
    let mut sim = Sim::new(|| game().runner("robot", 2)).unwrap();
    let me = sim.connect(Link::perfect());
    let player = spawn_for::<Player>(&mut sim, me);
    run(&mut sim, 10);
    sim.client(me).set_input(player, crouch());
    (0..20).for_each(|_| sim.step());
    let before = sim.server().get(player).unwrap().ticks_crouched;
    (0..50).for_each(|_| sim.step());
    assert_eq!(sim.server().get(player).unwrap().ticks_crouched - before, 50);
}

#[test]
fn a_clients_long_frame_obeys_its_time_mode() {
    let frames = [TimeMode::default(), TimeMode::Unbounded].map(|mode| {
        let mut client = entity_net::Client::new(game().time_mode(mode), Config::new()).unwrap();
        let frame = client.advance(Duration::from_secs(1));
        (frame.steps(), frame.dropped().as_millis())
    });
    assert_eq!(frames, [(13, 750), (50, 0)]);
}
