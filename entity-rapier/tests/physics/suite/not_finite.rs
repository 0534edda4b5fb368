//! Numbers that are not finite.

use super::*;

/// A floor with two boxes on it, one on top of the other. Gives the lower and the upper.
fn stack(world: &mut World) -> [EntityRef<Thing>; 2] {
    floor(world);
    let boxes = [("lower", 0.5), ("upper", 1.5)].map(|(tag, y)| unit_box(world, tag, xy(0.0, y)));
    world.step();
    boxes
}

#[track_caller]
fn assert_one_names(warnings: &[String], entity: EntityRef<Thing>, cause: &str) {
    let [warning] = warnings else { panic!("{warnings:?}") };
    let name = format!("`Thing` {}", entity.id());
    assert!(warning.starts_with(&name) && warning.contains(cause), "{warning}");
}

#[test]
fn a_body_is_out_of_the_world_while_its_field_is_not_finite() {
    let mut world = world_at(200);
    let [lower, upper] = stack(&mut world);
    for (bad, count) in [(Vector::NAN, 1), (Vector::INFINITY, 0)] {
        let logged = warnings(|| {
            move_to(&mut world, upper, bad);
            run(&mut world, 0.2);
        });
        assert_eq!(logged.len(), count);
        if count > 0 {
            assert_one_names(&logged, upper, "(\"upper\") has a transform that is not finite");
        }
        assert!(!body(&mut world, upper).is_enabled() && !place(&world, upper).is_finite());
        assert_near(place(&world, lower).distance(xy(0.0, 0.5)), 0.0, 0.01);

        move_to(&mut world, upper, xy(5.0, 1.0));
        run(&mut world, 1.0);
        assert_near(place(&world, upper).distance(xy(5.0, 0.5)), 0.0, 0.01);
    }
}

#[test]
fn a_body_that_starts_at_no_place_waits_for_one() {
    for kind in [RigidBodyBuilder::dynamic(), RigidBodyBuilder::kinematic_position_based()] {
        let mut world = weightless_world();
        unit_box(&mut world, "bystander", Vector::ZERO);
        let lost = thing(&mut world, "lost", Vector::NAN, kind, [block(0.5, 0.5)]);
        assert_one_names(&warnings(|| run(&mut world, 0.1)), lost, "not finite");
        move_to(&mut world, lost, xy(3.0, 0.0));
        world.step();
        let body = body(&mut world, lost);
        assert_eq!((body.is_enabled(), body.translation()), (true, xy(3.0, 0.0)));
        assert_eq!(body.linvel(), Vector::ZERO);
        assert_eq!(heard(&mut world), [""; 0]);
    }
}

#[test]
fn a_body_that_the_game_disabled_stays_so_when_its_field_recovers() {
    let mut world = world();
    let [_, upper] = stack(&mut world);
    body(&mut world, upper).set_enabled(false);
    for to in [Vector::NAN, xy(5.0, 5.0)] {
        move_to(&mut world, upper, to);
        world.step();
    }
    assert!(!body(&mut world, upper).is_enabled());
}

#[test]
fn what_is_not_finite_is_taken_off_a_body_before_it_can_spread() {
    type Spoil = fn(&mut RigidBody);
    let cases: [(&str, Spoil); 4] = [
        ("force", |body| body.add_force(Vector::NAN, true)),
        ("force", |body| body.add_force_at_point(Vector::X, Vector::INFINITY, true)),
        ("velocity", |body| body.apply_impulse(Vector::NAN, true)),
        ("pose", |body| body.set_translation(Vector::NAN, true)),
    ];
    for (cause, spoil) in cases {
        let mut world = world();
        let [lower, upper] = stack(&mut world);
        heard(&mut world);
        let logged = warnings(|| {
            for _ in 0..3 {
                spoil(body(&mut world, lower));
                world.step();
            }
        });
        assert_one_names(&logged, lower, cause);
        assert_eq!(heard(&mut world), [""; 0], "no contact ends");
        assert_near(place(&world, upper).distance(xy(0.0, 1.5)), 0.0, 0.02);
        move_to(&mut world, lower, xy(5.0, 1.0));
        run(&mut world, 1.0);
        assert_near(place(&world, lower).y, 0.5, 0.01);
    }
}

#[test]
fn a_body_waits_out_steps_that_are_not_finite() {
    let mut world = world_at(200);
    let falling = unit_box(&mut world, "box", Vector::ZERO);
    world.rapier_mut().gravity = Vector::NAN;
    assert_one_names(&warnings(|| run(&mut world, 0.1)), falling, "check the gravity");
    assert_eq!(place(&world, falling), Vector::ZERO);
    world.rapier_mut().gravity = xy(0.0, -2.0);
    run(&mut world, 1.0);
    assert_near(place(&world, falling).y, -1.0, 0.02);
}

#[test]
fn a_collider_that_is_not_finite_is_reported() {
    let mut world = world();
    let shapes = [ColliderBuilder::ball(f32::NAN)];
    let odd = thing(&mut world, "odd", Vector::ZERO, RigidBodyBuilder::fixed(), shapes);
    assert_one_names(&warnings(|| run(&mut world, 0.1)), odd, "a collider");
}

#[test]
fn what_is_not_finite_is_taken_off_a_sleeping_body_too() {
    let mut world = world();
    let [lower, upper] = stack(&mut world);
    run(&mut world, 1.0);
    assert!(body(&mut world, lower).is_sleeping());
    heard(&mut world);
    body(&mut world, lower).add_force(Vector::NAN, false);
    body(&mut world, upper).wake_up(true);
    assert_one_names(&warnings(|| run(&mut world, 0.1)), lower, "force");
    assert_eq!(heard(&mut world), [""; 0], "no contact ends");
}

#[test]
fn a_strength_or_a_mount_that_is_not_a_number_is_reported() {
    let mut world = world();
    let ends = stack(&mut world);
    let logged = warnings(|| {
        let strength = Strength { force: f32::NAN, ..Strength::UNBREAKABLE };
        join(&mut world, ends[0], hinge(), ends, strength);
        let under = world.body_of(ends[0]).unwrap();
        let nowhere = Transform { translation: Vector::NAN, ..Transform::default() };
        world.with(ends[1], |me, ctx| ctx.mount(me, under, nowhere, |me| &mut me.transform));
    });
    let [strength, mount] = &logged[..] else { panic!("{logged:?}") };
    assert!(strength.contains("strength") && mount.contains("`mount`"), "{logged:?}");
}
