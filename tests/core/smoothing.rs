//! Values to draw between two steps.

use std::f32::consts::TAU;
use std::time::Duration;

use entity_core::prelude::*;

use crate::probe::panic_of;

#[derive(SyncValue, Default)]
struct Pose {
    #[sync(interpolate)]
    height: f64,
    frame: f32,
}

#[entity]
struct Ship {
    #[sync(interpolate)]
    x: f32,
    #[sync(interpolate = radians)]
    yaw: f32,
    #[sync(interpolate = degrees)]
    heading: f32,
    #[sync]
    pose: Pose,
    #[sync]
    fuel: f32,
    drawn_at: f32,
    moves_reported: u32,
}

#[entity]
impl Ship {
    fn on_update(&mut self) {
        self.x += 8.0;
        self.yaw = (self.yaw + 0.4) % TAU;
        self.heading = (self.heading + 40.0) % 360.0;
        self.pose = Pose { height: self.pose.height + 4.0, frame: self.pose.frame + 1.0 };
        self.fuel -= 1.0;
    }

    fn on_free_post_update(&mut self, ctx: &mut Ctx<Self>) {
        self.drawn_at = ctx.interpolated_self(self, |ship, _| ship.x);
    }

    #[on_change(x)]
    fn moved(&mut self) {
        self.moves_reported += 1;
    }
}

/// A world that has drawn once, so it keeps what blending needs.
fn drawing(builder: WorldBuilder) -> (World, EntityRef<Ship>) {
    let mut world = builder.register::<Ship>().build().unwrap();
    let ship = world.spawn::<Ship>(|ship| (ship.yaw, ship.heading) = (TAU - 0.2, 340.0));
    world.interpolated(|_| ());
    (world, ship)
}

fn x_after(world: &mut World, ship: EntityRef<Ship>, milliseconds: u64) -> f32 {
    world.advance(Duration::from_millis(milliseconds));
    world.interpolated(|world| world.get(ship).unwrap().x)
}

#[test]
fn a_field_moves_evenly_from_its_last_value_to_its_current_one() {
    let (mut world, ship) = drawing(World::builder());
    let shown = [5; 8].map(|frame| x_after(&mut world, ship, frame));
    assert_eq!(shown, [2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0, 16.0]);
}

#[test]
fn only_marked_fields_blend_and_angles_go_the_short_way() {
    let (mut world, ship) = drawing(World::builder());
    world.advance(Duration::from_millis(5));
    world.interpolated(|world| {
        let ship = world.get(ship).unwrap();
        assert_eq!((ship.pose.height, ship.pose.frame, ship.fuel), (1.0, 1.0, -1.0));
        assert_eq!(ship.heading, 350.0);
        assert!((ship.yaw - (TAU - 0.1)).abs() < 1e-5, "{}", ship.yaw);
    });
}

#[test]
fn drawing_changes_nothing_even_if_it_panics() {
    let (mut world, ship) = drawing(World::builder());
    assert_eq!(x_after(&mut world, ship, 5), 2.0);
    panic_of(|| world.interpolated(|_| panic!("boom")));
    assert_eq!(world.get(ship).unwrap().x, 8.0);
    panic_of(|| world.with(ship, |ship, ctx| ctx.interpolated_self(ship, |_, _| panic!("boom"))));
    assert_eq!(world.get(ship).unwrap().x, 8.0);

    world.disable(Phase::Control);
    world.step();
    assert_eq!(world.get(ship).unwrap().moves_reported, 2);
}

#[test]
fn a_frame_hook_draws_its_own_entity() {
    let (mut world, ship) = drawing(World::builder().free_stepping(true));
    world.advance(Duration::from_millis(35));
    let ship = world.get(ship).unwrap();
    assert_eq!((ship.drawn_at, ship.x), (14.0, 16.0));
}

#[test]
fn values_are_exact_until_a_step_has_followed_the_first_draw() {
    let mut world = World::builder().register::<Ship>().build().unwrap();
    let ship = world.spawn::<Ship>(|_| ());
    assert_eq!([5, 20].map(|frame| x_after(&mut world, ship, frame)), [8.0, 10.0]);
}

#[test]
fn a_teleport_is_never_drawn_in_the_gap() {
    let (mut world, ship) = drawing(World::builder());
    x_after(&mut world, ship, 5);
    world.get_mut(ship).unwrap().x = 1000.0;
    world.teleport(ship);
    assert_eq!([5, 10, 5].map(|frame| x_after(&mut world, ship, frame)), [1000.0, 1000.0, 1002.0]);
}

#[test]
fn an_entity_never_blends_from_anothers_place() {
    let (mut world, gone) = drawing(World::builder());
    let survivor = world.spawn::<Ship>(|ship| ship.x = 100.0);
    x_after(&mut world, gone, 5);
    world.destroy(gone);
    assert_eq!(x_after(&mut world, survivor, 20), 110.0);
    let newcomer = world.spawn::<Ship>(|ship| ship.x = 500.0);
    assert_eq!(x_after(&mut world, newcomer, 5), 500.0);
}

fn on_a_slow_runner() -> (World, EntityRef<Ship>) {
    let builder = World::builder().runner("slow", 8).interpolate_on("slow");
    drawing(builder.bind::<Ship>("on_update", Binding::new().runner("slow")))
}

#[test]
fn blending_follows_the_runner_that_moves_the_fields() {
    let (mut world, ship) = on_a_slow_runner();
    let shown = [25; 7].map(|frame| x_after(&mut world, ship, frame));
    assert_eq!(shown, [1.6, 3.2, 4.8, 6.4, 8.0, 9.6, 11.2]);
}

#[test]
fn a_field_comes_to_rest_when_its_runner_has_nothing_left_to_run() {
    let (mut world, ship) = on_a_slow_runner();
    x_after(&mut world, ship, 125);
    world.disable(Phase::Control);
    assert_eq!([25; 3].map(|frame| x_after(&mut world, ship, frame)), [8.0; 3]);
}
