//! Prediction of hooks on runners that are slower and faster than the tick.

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::game::{Bullet, Controls, bullets, fire, game, lives};
use crate::rig::{frame, lossless, spawn_for};

#[entity(input = Controls)]
struct Drone {
    #[sync]
    x: f32,
    #[sync]
    speed: f32,
    #[sync]
    photos: u32,
    #[sync]
    armed: bool,
    #[sync]
    shoves: u32,
}

#[entity]
impl Drone {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        let input = ctx.input().unwrap_or_default();
        self.speed = input.walk;
        self.armed |= input.fire;
    }

    #[phase(Control, runner = "motor")]
    fn fly(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        self.x += (self.speed + ctx.input().unwrap_or_default().walk) * ts;
    }

    #[phase(Validation, runner = "capture")]
    fn photograph(&mut self, ctx: &mut Ctx<Self>) {
        self.photos += 1;
        if std::mem::take(&mut self.armed) {
            ctx.spawn_predicted::<Bullet>(|bullet| (bullet.x, bullet.ticks_left) = (self.x, 500));
        }
    }
}

/// Flies for three seconds and rests for one, and gives the number of corrections.
fn fly(fps: u32, shoved: bool) -> u64 {
    let mut sim = Sim::new(|| game().runner("motor", 120).register::<Drone>()).unwrap();
    let me = sim.connect(lossless(fps.into()));
    let drone = spawn_for::<Drone>(&mut sim, me);
    for count in 0..4 * fps {
        let input = Controls { walk: (count as f32).sin(), fire: count % 7 == 0, ..fire(0) };
        let flying = count < 3 * fps;
        sim.client(me).set_input(drone, if flying { input } else { Controls::default() });
        sim.server().get_mut(drone).unwrap().shoves += u32::from(shoved && flying);
        sim.advance(frame(fps));
    }
    let reached = sim.server().get(drone).unwrap().x;
    assert_eq!(sim.client(me).get(drone).unwrap().x, reached);
    let steps = sim.client(me).step_count("capture").unwrap();
    assert_eq!(u64::from(sim.client(me).get(drone).unwrap().photos), steps);

    let actual = bullets(sim.server());
    assert!(actual.len() > 5);
    assert_eq!(bullets(sim.client(me)), actual);
    assert_eq!(lives(sim.client(me)).constructed, actual.len(), "at {fps} fps");
    sim.stats(me).corrections
}

#[test]
fn several_runners_are_predicted_with_no_correction_however_frames_cut_a_tick() {
    assert_eq!([30, 50, 60, 144, 333].map(|fps| fly(fps, false)), [0; 5]);
}

#[test]
fn a_replay_repeats_each_runners_steps_and_spawns() {
    assert!([30, 60, 144, 333].into_iter().all(|fps| fly(fps, true) > 50));
}
