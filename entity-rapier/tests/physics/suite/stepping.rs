//! When Rapier steps, and how poses, forces and rays pass between it and entities.

use entity_core::extend;

use super::*;

/// A falling body that notes in each hook whether its field has moved.
#[entity]
struct Probe {
    transform: Transform,
}

#[entity]
impl Probe {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        ctx.set_tag(ctx.me(), "probe");
        let body = ctx.attach_body(self, RigidBodyBuilder::dynamic(), |me| &mut me.transform);
        ctx.attach_collider(block(0.5, 0.5), Some(body));
        ctx.subscribe(ctx.me(), |me, ctx, _: &TriggerBegin| me.report(ctx, "event"));
    }

    fn on_physics_update(&mut self, ctx: &mut Ctx<Self>) {
        self.report(ctx, "physics");
    }

    #[phase(Physics, priority = 1)]
    fn after_the_step(&mut self, ctx: &mut Ctx<Self>) {
        self.report(ctx, "priority 1");
    }

    fn on_late_update(&mut self, ctx: &mut Ctx<Self>) {
        self.report(ctx, "validation");
    }

    fn report(&self, ctx: &mut Ctx<Self>, hook: &str) {
        let moved = if self.transform == Transform::default() { "still" } else { "moved" };
        note(ctx, &format!("{moved} in {hook}"));
    }
}

#[test]
fn the_step_and_its_events_come_after_on_physics_update_and_before_validation() {
    let mut world = game(Physics::new()).register::<Probe>().build().unwrap();
    world.spawn::<Probe>(|_| {});
    zone(&mut world, Vector::ZERO);
    world.step();
    assert_eq!(
        heard(&mut world),
        [
            "probe still in physics",
            "probe moved in event",
            "zone enter probe",
            "probe moved in priority 1",
            "probe moved in validation"
        ]
    );
}

#[test]
fn rapier_steps_by_the_ts_of_its_runner() {
    for hz in [30, 500] {
        let game = game(Physics::new().runner("physics").gravity(xy(2.0, 0.0)));
        let mut world = game.runner("physics", hz).build().unwrap();
        let falling = unit_box(&mut world, "box", Vector::ZERO);
        run(&mut world, 1.0);
        assert_near(world.rapier().integration_parameters.dt, 1.0 / hz as f32, 1e-7);
        assert_near(body(&mut world, falling).linvel().x, 2.0, 1e-3);
        assert_near(world.get(falling).unwrap().transform.translation.x, 1.0, 0.02);
    }
}

#[test]
fn an_unknown_runner_is_a_setup_error_that_names_it() {
    let error = game(Physics::new().runner("phisics")).build().unwrap_err().to_string();
    assert!(error.contains("phisics"), "{error}");
}

#[test]
#[should_panic(expected = "Physics::new())` to its builder")]
fn attaching_without_the_plugin_says_how_to_add_it() {
    World::builder().register::<Probe>().build().unwrap().spawn::<Probe>(|_| {});
}

#[test]
fn the_field_places_the_body_and_then_holds_its_pose() {
    let mut world = weightless_world();
    let start = Transform { translation: xy(3.0, 4.0), rotation: turned(0.5) };
    let spinner = bare(&mut world, "spinner");
    world.with(spinner, |me, ctx| {
        me.transform = start;
        let body = ctx.attach_body(me, RigidBodyBuilder::dynamic(), |me| &mut me.transform);
        ctx.attach_collider(block(0.5, 0.5), Some(body));
    });
    assert_eq!(*body(&mut world, spinner).position(), Pose::from(start));

    body(&mut world, spinner).apply_impulse_at_point(xy(1.0, 0.0), xy(3.0, 4.2), true);
    run(&mut world, 0.5);
    let field = world.get(spinner).unwrap().transform;
    assert_eq!(field, Transform::from(*body(&mut world, spinner).position()));
    assert_near(field.translation.x, 3.5, 0.01);
    assert_ne!(field.rotation, start.rotation);
}

#[test]
fn writing_the_field_wakes_and_moves_a_sleeping_body() {
    let mut world = world();
    floor(&mut world);
    let moved = unit_box(&mut world, "box", xy(0.0, 0.5));
    run(&mut world, 4.0);
    assert!(body(&mut world, moved).is_sleeping());
    move_to(&mut world, moved, xy(7.0, 2.0));
    run(&mut world, 1.5);
    assert_near(world.get(moved).unwrap().transform.translation.distance(xy(7.0, 0.5)), 0.0, 0.02);
}

#[test]
fn a_kinematic_body_travels_to_its_field_and_carries_what_stands_on_it() {
    let mut world = world();
    let kinematic = RigidBodyBuilder::kinematic_position_based();
    let lift = thing(&mut world, "lift", xy(0.0, -0.5), kinematic, [block(2.0, 0.5)]);
    let rider = unit_box(&mut world, "rider", xy(0.0, 0.5));
    for _ in 0..50 {
        world.get_mut(lift).unwrap().transform.translation.y += 0.02;
        world.step();
    }
    assert_near(body(&mut world, rider).linvel().y, 1.0, 0.02);
    assert_near(world.get(rider).unwrap().transform.translation.y, 1.5, 0.02);
}

#[test]
fn a_ray_hit_names_its_entity() {
    let mut world = weightless_world();
    let [near, far] = [3.0, 6.0].map(|x| unit_box(&mut world, "box", xy(x, 0.0)));
    let first_hit = |world: &mut World| {
        world.step();
        let ray = Ray::new(Vector::ZERO, Vector::X);
        let (collider, _) = world.rapier().cast_ray(&ray, 10.0, true, QueryFilter::default())?;
        Some(world.entity_of(collider))
    };
    assert_eq!(first_hit(&mut world), Some(Some(near.any())));
    world.destroy(near);
    assert_eq!(first_hit(&mut world), Some(Some(far.any())));

    let parent = world.body_of(far);
    world.rapier_mut().insert_collider(block(0.5, 0.5).translation(xy(-2.0, 0.0)), parent);
    assert_eq!(first_hit(&mut world), Some(Some(far.any())), "a collider goes by its body");
    world.rapier_mut().insert_collider(block(0.5, 0.5).translation(xy(1.0, 0.0)), None);
    assert_eq!(first_hit(&mut world), Some(None), "a loose collider is nobody's");
}

fn first_to_the_right(world: &World, from: Vector) -> Option<(EntityRef, f32)> {
    let ray = Ray::new(from, Vector::X);
    let (collider, distance) = world.rapier().cast_ray(&ray, 10.0, true, QueryFilter::default())?;
    Some((world.entity_of(collider)?, distance))
}

#[test]
fn a_ray_finds_what_was_just_spawned_and_not_what_was_just_destroyed() {
    let mut world = weightless_world();
    let first = unit_box(&mut world, "box", xy(3.0, 0.0));
    assert_eq!(first_to_the_right(&world, Vector::ZERO), Some((first.any(), 2.5)));
    world.step();

    // The second one takes the first one's place among Rapier's colliders.
    world.destroy(first);
    assert_eq!(first_to_the_right(&world, Vector::ZERO), None);
    let second = unit_box(&mut world, "box", xy(6.0, 4.0));
    thing(
        &mut world,
        "off",
        xy(2.0, 4.0),
        RigidBodyBuilder::fixed().enabled(false),
        [block(0.5, 0.5)],
    );
    for _ in 0..2 {
        assert_eq!(first_to_the_right(&world, Vector::ZERO), None);
        assert_eq!(first_to_the_right(&world, xy(0.0, 4.0)), Some((second.any(), 5.5)));
        world.step();
    }
}

#[test]
fn each_of_many_bodies_is_found_as_it_is_spawned_and_then_lands() {
    let mut world = world();
    floor(&mut world);
    let mut boxes = Vec::new();
    for index in 0..200 {
        let at = xy(-19.0 + 0.19 * index as f32, 0.3);
        let spawned =
            thing(&mut world, "box", at, RigidBodyBuilder::dynamic(), [block(0.05, 0.05)]);
        let hit = first_to_the_right(&world, at - xy(0.1, 0.0));
        assert_eq!(hit.map(|(entity, _)| entity), Some(spawned.any()));
        boxes.push(spawned);
        if index % 7 == 0 {
            world.destroy(boxes.swap_remove(index / 3));
        }
        if index % 25 == 0 {
            world.step();
        }
    }
    run(&mut world, 0.5);
    for spawned in boxes {
        assert_near(place(&world, spawned).y, 0.05, 0.01);
    }
}

#[test]
fn of_two_plugins_the_last_one_steps_alone() {
    let twice = game(Physics::new()).plugin(Physics::new().gravity(xy(2.0, 0.0)));
    let mut world = twice.build().unwrap();
    assert_eq!(world.execution_order().to_string().matches("::Physics").count(), 1);
    let falling = unit_box(&mut world, "box", Vector::ZERO);
    zone(&mut world, Vector::ZERO);
    run(&mut world, 1.0);
    assert_near(place(&world, falling).distance(xy(1.0, 0.0)), 0.0, 0.02);
    world.destroy(falling);
    assert_eq!(heard(&mut world).len(), 5, "two enter, two leave and one is destroyed");
}

#[test]
fn a_body_at_rest_leaves_its_entity_out_of_the_check_for_changes() {
    let mut world = world_at(100);
    extend::track_changes(&mut world);
    let changed_in_a_tick = |world: &mut World| {
        extend::changed(world, |_, _, _| ());
        world.step();
        let mut changed = Vec::new();
        extend::changed(world, |_, id, _| changed.push(id));
        changed
    };
    floor(&mut world);
    thing(&mut world, "door", xy(5.0, 5.0), RigidBodyBuilder::kinematic_position_based(), []);
    let falling = unit_box(&mut world, "box", xy(0.0, 1.0));
    let (rider, carrier) = (bare(&mut world, "rider"), world.body_of(falling).unwrap());
    world.with(rider, |me, ctx| ctx.mount(me, carrier, me.transform, |me| &mut me.transform));
    assert_eq!(changed_in_a_tick(&mut world), [falling.id(), rider.id()]);
    run(&mut world, 4.0);
    assert!(body(&mut world, falling).is_sleeping());
    assert_eq!(changed_in_a_tick(&mut world), []);
}

/// Notes how fast it falls, in the first physics step of a tick and after the last.
#[entity]
struct Gauge {
    transform: Transform,
    speeds: [f32; 2],
}

#[entity]
impl Gauge {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let body = ctx.attach_body(self, RigidBodyBuilder::dynamic(), |me| &mut me.transform);
        ctx.attach_collider(block(0.5, 0.5), Some(body));
    }

    fn on_late_update(&mut self, ctx: &mut Ctx<Self>) {
        self.speeds[0] = ctx.rigid_body(ctx.me()).unwrap().linvel().length();
    }

    #[phase(Validation, end_of_tick)]
    fn settle_up(&mut self, ctx: &mut Ctx<Self>) {
        self.speeds[1] = ctx.rigid_body(ctx.me()).unwrap().linvel().length();
    }
}

#[test]
fn a_hook_at_the_end_of_the_tick_sees_its_last_physics_step() {
    let game = game(Physics::new().runner("physics")).runner("physics", 500);
    let mut world = game.register::<Gauge>().build().unwrap();
    let gauge = world.spawn::<Gauge>(|_| {});
    world.step();
    let [first, last] = world.get(gauge).unwrap().speeds;
    assert_near(first, 9.81 * 0.002, 1e-4);
    assert_near(last, 9.81 * 0.02, 1e-4);
}
