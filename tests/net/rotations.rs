//! Quaternions in quantized values.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Link, Sim};
use glam033::{Quat, Vec3};

#[derive(Clone, Copy, Default, SyncValue)]
struct Pose {
    place: Vec3,
    turn: Quat,
}

#[entity]
struct Prop {
    #[sync(quantize = 2.0, interpolate)]
    pose: Pose,
    #[sync(quantize = 0.1)]
    bones: Vec<Option<Pose>>,
    #[sync(quantize = 0.0001)]
    fine: Quat,
    #[sync]
    exact: Quat,
}

fn turn(index: u32) -> Quat {
    let at = index as f32;
    Quat::from_axis_angle(Vec3::new(at.sin(), (2.3 * at).cos(), 0.3).normalize(), 0.03 * at)
}

#[track_caller]
fn assert_is_rotation_near(found: Quat, sent: Quat, step: f32) {
    assert!((found.length() - 1.0).abs() < 1e-5, "{found} has length {}", found.length());
    assert!(found.abs_diff_eq(sent, step), "{found} is not {sent}");
}

#[test]
fn a_rotation_arrives_with_unit_length_whatever_the_step_of_the_position_beside_it() {
    let mut sim = Sim::new(|| World::builder().register::<Prop>()).unwrap();
    let client = sim.connect(Link::perfect());
    let spawn = |index| {
        let pose = Pose { place: Vec3::splat(4.5), turn: turn(index) };
        let bones = vec![None, Some(pose)];
        let prop = Prop { pose, bones, fine: pose.turn, exact: pose.turn * 1.0001 };
        (sim.server().spawn::<Prop>(|it| *it = prop), pose.turn)
    };
    let props: Vec<_> = (0..200).map(spawn).collect();
    (0..30).for_each(|_| sim.step());
    for (prop, sent) in props {
        let drawn = sim.client(client).interpolated(|world| world.get(prop).unwrap().pose.turn);
        let seen = sim.client(client).get(prop).unwrap();
        for coarse in [seen.pose.turn, seen.bones[1].unwrap().turn, drawn] {
            assert_is_rotation_near(coarse, sent, 0.002);
        }
        assert_is_rotation_near(seen.fine, sent, 0.0001);
        assert_eq!((seen.pose.place, seen.exact), (Vec3::splat(4.0), sent * 1.0001));
    }
}

#[derive(Clone, Default, SyncValue)]
struct Aim {
    #[sync(quantize = 0.01)]
    turn: Quat,
}

#[entity(input = Aim)]
struct Gunner {
    #[sync]
    turn: Quat,
}

#[entity]
impl Gunner {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.turn = ctx.input().map_or(self.turn, |aim| aim.turn);
    }
}

#[test]
fn a_rotation_in_an_input_is_the_same_on_both_sides() {
    let mut sim = Sim::new(|| World::builder().register::<Gunner>()).unwrap();
    let client = sim.connect(Link::perfect().latency(Duration::from_millis(30)));
    let gunner = sim.server().spawn::<Gunner>(|_| {});
    sim.server().set_owner(gunner, client);
    (0..60).for_each(|_| sim.step());
    let settled = sim.stats(client).corrections;
    for index in 0..200 {
        sim.client(client).set_input(gunner, Aim { turn: turn(index) });
        sim.step();
    }
    (0..20).for_each(|_| sim.step());
    assert_is_rotation_near(sim.server().get(gunner).unwrap().turn, turn(199), 0.002);
    assert_eq!(sim.stats(client).corrections, settled);
}
