//! Kinematic bodies whose targets are written at another rate than physics steps.

use super::*;

const SPEED: f32 = 0.5;

/// A lift with a box that has settled on it.
fn loaded_lift(world: &mut World) -> [EntityRef<Thing>; 2] {
    let kinematic = RigidBodyBuilder::kinematic_position_based();
    let lift = thing(world, "lift", xy(0.0, -0.5), kinematic, [block(2.0, 0.5)]);
    let load = unit_box(world, "load", xy(0.0, 0.5));
    (0..10).for_each(|_| world.step());
    [lift, load]
}

/// A way to raise a lift by a distance.
type Raise = fn(&mut World, EntityRef<Thing>, f32);

const BY_FIELD: Raise =
    |world, lift, by| world.get_mut(lift).unwrap().transform.translation.y += by;

const THROUGH_RAPIER: Raise = |world, lift, by| {
    let body = body(world, lift);
    body.set_next_kinematic_translation(body.translation() + xy(0.0, by));
};

/// Raises a lift `write_hz` times a second for a second. Gives its load's top speed, and its rise.
fn ride(physics_hz: u32, write_hz: u32, raise: Raise) -> (f32, f32) {
    let mut world = world_at(physics_hz);
    let [lift, load] = loaded_lift(&mut world);
    let mut top_speed = 0.0_f32;
    // In slices that are shorter than a step, to see every one.
    for slice in 0..3000 {
        if slice % (3000 / write_hz) == 0 {
            raise(&mut world, lift, SPEED / write_hz as f32);
        }
        world.advance(Duration::from_nanos(333_334));
        top_speed = top_speed.max(body(&mut world, load).linvel().y);
    }
    world.step();
    let rise = place(&world, lift).y + 0.5;
    assert_eq!(body(&mut world, lift).translation(), place(&world, lift));
    (top_speed, rise)
}

#[test]
fn a_lift_moves_at_its_true_speed_whatever_the_rate_of_its_writes() {
    for (physics_hz, write_hz) in
        [(50, 50), (500, 50), (120, 50), (500, 100), (500, 60), (500, 500)]
    {
        let (top_speed, rise) = ride(physics_hz, write_hz, BY_FIELD);
        assert!(top_speed < 1.1 * SPEED, "{top_speed} m/s at {write_hz} and {physics_hz} Hz");
        assert_near(rise, SPEED, 1e-4);
    }
}

#[test]
fn a_target_that_is_set_through_rapier_is_reached_in_the_same_way() {
    for write_hz in [50, 500] {
        let (top_speed, rise) = ride(500, write_hz, THROUGH_RAPIER);
        assert!(top_speed < 1.1 * SPEED, "{top_speed} m/s at {write_hz} Hz");
        assert_near(rise, SPEED, 0.005);
    }
}

#[test]
fn one_write_is_reached_in_one_tick_and_stays_in_the_field() {
    let mut world = world_at(500);
    let [door, _] = loaded_lift(&mut world);
    let target = Transform { translation: xy(1.0, -0.5), rotation: turned(0.2) };
    world.get_mut(door).unwrap().transform = target;
    world.advance(Duration::from_millis(10));
    assert_eq!(world.get(door).unwrap().transform, target);
    let halfway = Pose::from(Transform { translation: xy(0.5, -0.5), rotation: turned(0.1) });
    let corner = *body(&mut world, door).position() * Vector::X;
    assert_near(corner.distance(halfway * Vector::X), 0.0, 1e-3);
    world.advance(Duration::from_millis(10));
    assert_eq!(*body(&mut world, door).position(), Pose::from(target));
    world.step();
    assert_near(body(&mut world, door).linvel().length(), 0.0, 1e-4);
}

#[test]
fn placing_a_body_through_rapier_ends_its_travel() {
    let mut world = world_at(500);
    let [lift, _] = loaded_lift(&mut world);
    move_to(&mut world, lift, xy(1.0, -0.5));
    world.advance(Duration::from_millis(10));
    body(&mut world, lift).set_translation(xy(-9.0, 0.0), true);
    world.step();
    assert_eq!([place(&world, lift), body(&mut world, lift).translation()], [xy(-9.0, 0.0); 2]);
}

#[test]
fn a_teleport_throws_nothing_and_the_next_move_is_motion_again() {
    for hz in [50, 500] {
        let mut world = world_at(hz);
        let [lift, load] = loaded_lift(&mut world);
        move_to(&mut world, lift, xy(0.0, 5.0));
        world.teleport(lift);
        world.advance(Duration::from_millis(1));
        let jumped = body(&mut world, lift);
        assert_eq!((jumped.translation(), jumped.linvel()), (xy(0.0, 5.0), Vector::ZERO));
        world.step();
        assert!(body(&mut world, load).linvel().y < 0.01);

        BY_FIELD(&mut world, lift, 0.01);
        world.advance(Duration::from_millis(20));
        assert_near(body(&mut world, lift).linvel().y, SPEED, 0.01);
    }
}
