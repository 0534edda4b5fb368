//! What leaves Rapier, and when.

use super::*;

/// The bodies, colliders and joints in Rapier.
fn census(world: &World) -> [usize; 3] {
    let rapier = world.rapier();
    [rapier.bodies.len(), rapier.colliders.len(), rapier.impulse_joints.len()]
}

#[test]
fn nothing_stays_in_rapier_after_its_entities_are_gone() {
    let mut world = world();
    let ground = bare(&mut world, "ground");
    world.with(ground, |_, ctx| ctx.attach_collider(block(20.0, 0.5), None));
    zone(&mut world, xy(0.0, 1.0));
    let ends = [unit_box(&mut world, "a", xy(0.0, 1.0)), unit_box(&mut world, "b", xy(2.0, 1.0))];
    let rope = bare(&mut world, "rope");
    join(&mut world, rope, RopeJointBuilder::new(3.0), ends, Strength::UNBREAKABLE);
    join(&mut world, ends[0], RopeJointBuilder::new(3.0), ends, Strength::UNBREAKABLE);
    world.step();
    assert_eq!(census(&world), [3, 4, 2]);

    world.destroy(rope);
    assert_eq!(census(&world), [3, 4, 1]);
    world.destroy(ends[1]);
    assert_eq!(census(&world), [2, 3, 0]);
    world.clear();
    assert_eq!(census(&world), [0, 0, 0]);

    world.step();
    let narrow_phase = &world.rapier().narrow_phase;
    assert_eq!(narrow_phase.contact_pairs().count(), 0);
    assert_eq!(narrow_phase.intersection_pairs().count(), 0);
    assert_eq!(world.rapier().islands.num_active_bodies(), 0);
}

#[test]
fn a_collider_on_another_entitys_body_leaves_with_either() {
    for (side, left) in [[0, 0, 0], [1, 1, 0]].into_iter().enumerate() {
        let mut world = weightless_world();
        zone(&mut world, xy(5.0, 0.0));
        let knight = unit_box(&mut world, "knight", Vector::ZERO);
        let (sword, hand) = (bare(&mut world, "sword"), world.body_of(knight));
        world.with(sword, |_, ctx| ctx.attach_collider(block(4.5, 0.1), hand));
        world.step();
        assert_eq!(heard(&mut world), ["zone enter sword", "sword enter zone"]);

        world.destroy([knight, sword][side]);
        world.step();
        assert_eq!(heard(&mut world).iter().filter(|line| line.contains("leave")).count(), 2);
        let zone = world.tagged("zone").next().unwrap();
        world.destroy(zone);
        assert_eq!(census(&world), left);
    }
}

/// Attaches a moving body as it is built, or only as it dies, and notes its speed at the end.
#[entity]
struct Shell {
    transform: Transform,
    late: bool,
}

#[entity]
impl Shell {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        if !self.late {
            self.launch(ctx);
        }
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        if self.late {
            self.launch(ctx);
        }
        let speed = ctx.rapier().bodies[ctx.body_of(ctx.me()).unwrap()].linvel().x;
        ctx.resource_mut::<Log>().unwrap().0.push(format!("speed {speed}"));
    }

    fn launch(&mut self, ctx: &mut Ctx<Self>) {
        let moving = RigidBodyBuilder::dynamic().linvel(xy(3.0, 0.0));
        let body = ctx.attach_body(self, moving, |me| &mut me.transform);
        ctx.attach_collider(ColliderBuilder::ball(0.1), Some(body));
    }
}

#[test]
fn on_destroy_can_use_the_body_and_leaves_none_behind() {
    for late in [false, true] {
        let mut world = game(Physics::new()).register::<Shell>().build().unwrap();
        let shell = world.spawn::<Shell>(|shell| shell.late = late);
        world.destroy(shell);
        assert_eq!(heard(&mut world), ["speed 3"]);
        assert_eq!(census(&world), [0, 0, 0]);
        assert_eq!(world.body_of(shell), None);
    }
}

#[test]
fn an_entity_destroyed_before_its_on_constructed_leaves_nothing() {
    let mut world = game(Physics::new()).register::<Shell>().build().unwrap();
    let gun = bare(&mut world, "gun");
    world.with(gun, |_, ctx| {
        let shell = ctx.spawn::<Shell>(|_| {});
        ctx.destroy(shell);
    });
    assert_eq!(heard(&mut world), ["speed 3"]);
    assert_eq!(census(&world), [0, 0, 0]);
}

#[test]
fn a_body_that_the_game_removed_takes_nothing_more() {
    let mut world = world();
    let [kept, stripped] = [0.0, 5.0].map(|x| unit_box(&mut world, "box", xy(x, 0.0)));
    let bodies = [kept, stripped].map(|entity| world.body_of(entity).unwrap());
    world.rapier_mut().remove_body(bodies[1]);
    assert_eq!(world.body_of(stripped), None);
    world.with(stripped, |_, ctx| {
        assert_eq!(
            ctx.attach_collider(block(1.0, 1.0), Some(bodies[1])),
            ColliderHandle::invalid()
        );
        let joint = ctx.attach_joint(hinge(), bodies, Strength::UNBREAKABLE);
        assert_eq!(joint, ImpulseJointHandle::invalid());
    });
    world.step();
    world.destroy(stripped);
    assert_eq!(census(&world), [1, 1, 0]);
}

#[test]
fn colliders_that_come_and_go_keep_their_entity() {
    let mut world = world();
    let fighter = bare(&mut world, "fighter");
    let mut kept = Vec::new();
    for swing in 0..40 {
        let hitbox = world.with(fighter, |_, ctx| ctx.attach_collider(block(1.0, 1.0), None));
        let hitbox = hitbox.unwrap();
        if swing % 4 == 0 {
            kept.push(hitbox);
        } else {
            world.rapier_mut().remove_collider(hitbox);
            assert_eq!(world.entity_of(hitbox), None);
        }
    }
    assert!(kept.iter().all(|&hitbox| world.entity_of(hitbox) == Some(fighter.any())));
    world.destroy(fighter);
    assert_eq!(census(&world), [0, 0, 0]);
}
