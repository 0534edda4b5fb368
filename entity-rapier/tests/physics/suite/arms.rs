//! An arm: links in a `Vec`, multibody joints, and a tool that is mounted on it.

use entity_net::{Link, Sim};

use super::*;

const LINKS: usize = 3;

/// Links of length 1 in a row along x, on motors that hold each at `bend` to the last.
#[entity]
struct Arm {
    base: Transform,
    #[sync]
    links: Vec<Transform>,
    bend: f32,
    bodies: Vec<RigidBodyHandle>,
}

#[entity]
impl Arm {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        if ctx.is_server() {
            self.links = (0..LINKS).map(|index| at(index as f32 + 1.0, 0.0)).collect();
        }
        let mut parent = ctx.attach_body(self, RigidBodyBuilder::fixed(), |me| &mut me.base);
        for index in 0..LINKS {
            let dynamic = RigidBodyBuilder::dynamic();
            let link = ctx.attach_body_by(self, dynamic, move |me| me.links.get_mut(index));
            ctx.attach_collider(block(0.2, 0.1), Some(link));
            let motor = hinge().local_anchor2(-Vector::X).motor_position(self.bend, 1e5, 1e4);
            ctx.attach_multibody_joint(motor, [parent, link]);
            self.bodies.push(link);
            parent = link;
        }
    }
}

/// Rides on the last link of its parent.
#[entity(local)]
struct Tool {
    transform: Transform,
}

#[entity]
impl Tool {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let arm = ctx.cast::<Arm>(ctx.parent(ctx.me()).unwrap()).unwrap();
        let wrist = ctx.get(arm).unwrap().bodies[LINKS - 1];
        ctx.mount(self, wrist, at(0.5, 0.0), |me| &mut me.transform);
    }
}

fn at(x: f32, y: f32) -> Transform {
    Transform { translation: xy(x, y), ..Transform::default() }
}

fn workshop() -> WorldBuilder {
    game(Physics::new().gravity(Vector::ZERO)).register::<Arm>().register::<Tool>()
}

fn tool_on(world: &mut World, arm: EntityRef<Arm>) -> EntityRef<Tool> {
    world.spawn_with(SpawnOptions::new().parent(arm), |_| {}).unwrap()
}

/// Where the tool is once each joint has bent by `bend`.
fn tip(bend: f32) -> Vector {
    let joint = Transform { rotation: turned(bend), ..Transform::default() } * at(1.0, 0.0);
    joint * joint * joint * xy(0.5, 0.0)
}

#[test]
fn transforms_compose_and_undo_each_other() {
    let parent =
        Transform { translation: xy(1.0, 2.0), rotation: turned(std::f32::consts::FRAC_PI_2) };
    let local =
        Transform { translation: xy(3.0, 0.0), rotation: turned(std::f32::consts::FRAC_PI_2) };
    assert_near((parent * local).translation.distance(xy(1.0, 5.0)), 0.0, 1e-5);
    assert_near((parent * local * Vector::X).distance(xy(0.0, 5.0)), 0.0, 1e-5);
    assert_near(
        (parent.inverse() * (parent * local) * Vector::X).distance(xy(3.0, 1.0)),
        0.0,
        1e-5,
    );
}

#[test]
fn an_arm_bends_its_links_and_carries_its_tool() {
    let mut world = workshop().build().unwrap();
    let arm = world.spawn::<Arm>(|arm| arm.bend = 0.4);
    let tool = tool_on(&mut world, arm);
    assert_eq!(world.get(tool).unwrap().transform, at(3.5, 0.0));
    for _ in 0..100 {
        world.step();
        let wrist = world.get(arm).unwrap().links[LINKS - 1];
        let tool = world.get(tool).unwrap().transform;
        assert_near(tool.translation.distance(wrist * xy(0.5, 0.0)), 0.0, 1e-5);
    }
    assert_near(world.get(tool).unwrap().transform.translation.distance(tip(0.4)), 0.0, 0.02);

    world.destroy(arm);
    world.step();
    assert_eq!(world.rapier().multibody_joints.multibodies().count(), 0);
    assert!(world.rapier().bodies.is_empty());
}

#[test]
fn a_mount_can_be_moved_and_ended_and_outlives_its_body() {
    let mut world = world();
    let [first, second] = [0.0, 5.0].map(|x| unit_box(&mut world, "box", xy(x, 0.0)));
    let rider = bare(&mut world, "rider");
    let mount_on = |world: &mut World, carrier| {
        let body = world.body_of(carrier).unwrap();
        world.with(rider, |me, ctx| ctx.mount(me, body, at(0.0, 1.0), |me| &mut me.transform));
        world.step();
        assert_eq!(place(world, rider), place(world, carrier) + Vector::Y);
        place(world, rider)
    };
    mount_on(&mut world, first);
    let left_at = mount_on(&mut world, second);
    world.with(rider, |_, ctx| ctx.unmount());
    world.step();
    assert_eq!(place(&world, rider), left_at);

    let left_at = mount_on(&mut world, first);
    world.destroy(first);
    world.step();
    assert_eq!(place(&world, rider), left_at);
}

#[test]
fn a_multibody_joint_goes_with_its_entity_and_a_later_one_stays() {
    let mut world = weightless_world();
    let ends = [0.0, 2.0].map(|x| unit_box(&mut world, "box", xy(x, 0.0)));
    let bodies = ends.map(|end| world.body_of(end).unwrap());
    let pin = |world: &mut World| {
        let pin = bare(world, "pin");
        let joint = hinge().local_anchor1(xy(2.0, 0.0));
        (pin, world.with(pin, |_, ctx| ctx.attach_multibody_joint(joint, bodies)).unwrap())
    };
    let (first, handle) = pin(&mut world);
    world.rapier_mut().remove_multibody_joint(handle);
    let (second, _) = pin(&mut world);
    for (destroyed, left) in [(first, 1), (second, 0)] {
        world.destroy(destroyed);
        world.step();
        assert_eq!(world.rapier().multibody_joints().count(), left);
    }
    assert_eq!(world.rapier().bodies.len(), 2);
}

#[test]
fn a_multibody_joint_that_would_not_make_a_tree_is_left_out_with_a_warning() {
    let mut world = weightless_world();
    let things = [0.0, 2.0, 4.0].map(|x| unit_box(&mut world, "box", xy(x, 0.0)));
    let [a, b, c] = things.map(|it| world.body_of(it).unwrap());
    let logged = warnings(|| {
        world.with(things[0], |_, ctx| {
            ctx.attach_multibody_joint(hinge(), [a, b]);
            for bodies in [[b, a], [c, b], [c, c], [a, RigidBodyHandle::invalid()]] {
                let handle = ctx.attach_multibody_joint(hinge(), bodies);
                assert_eq!(handle, MultibodyJointHandle::invalid());
            }
        });
    });
    assert!(matches!(&logged[..], [only] if only.contains("`attach_joint`")), "{logged:?}");
    assert_eq!(world.rapier().multibody_joints.multibodies().count(), 1);
}

#[test]
fn a_transform_that_is_not_there_gets_no_body_and_one_that_goes_leaves_its_body() {
    let mut world = workshop().build().unwrap();
    let arm = world.spawn::<Arm>(|arm| arm.bend = 0.4);
    let logged = warnings(|| {
        world.with(arm, |me, ctx| {
            let body =
                ctx.attach_body_by(me, RigidBodyBuilder::dynamic(), |me| me.links.get_mut(9));
            assert_eq!(body, RigidBodyHandle::invalid());
            me.links.truncate(1);
        });
    });
    assert!(matches!(&logged[..], [only] if only.contains("add the transform")), "{logged:?}");
    let tool = tool_on(&mut world, arm);
    run(&mut world, 2.0);
    assert_near(world.get(tool).unwrap().transform.translation.distance(tip(0.4)), 0.0, 0.02);
}

#[test]
fn on_a_client_the_links_follow_the_server_and_carry_a_local_tool() {
    let mut sim = Sim::new(workshop).unwrap();
    let client = sim.connect(Link::perfect());
    let arm = sim.server().spawn::<Arm>(|arm| arm.bend = 0.4);
    (0..15).for_each(|_| sim.step());
    let tool = tool_on(sim.client(client), arm);
    (0..100).for_each(|_| sim.step());
    let seen = sim.client(client).get(tool).unwrap().transform.translation;
    assert_near(seen.distance(tip(0.4)), 0.0, 0.02);
}

/// A root at the origin, with a link on a hinge that starts out at 1 along x.
fn pendulum(world: &mut World, root: RigidBodyBuilder) -> [EntityRef<Thing>; 2] {
    let root = thing(world, "root", Vector::ZERO, root, []);
    let link = thing(world, "link", Vector::X, RigidBodyBuilder::dynamic(), [block(0.2, 0.2)]);
    let bodies = [root, link].map(|it| world.body_of(it).unwrap());
    world
        .with(link, |_, ctx| ctx.attach_multibody_joint(hinge().local_anchor2(-Vector::X), bodies));
    [root, link]
}

#[test]
fn a_links_colliders_are_where_its_joint_says_whichever_field_is_written() {
    let mut world = weightless_world();
    zone(&mut world, xy(10.0, 0.0));
    let [root, link] = pendulum(&mut world, RigidBodyBuilder::fixed());
    world.step();
    move_to(&mut world, link, xy(10.0, 0.0));
    world.step();
    assert_near(place(&world, link).distance(Vector::X), 0.0, 1e-6);
    assert_eq!(heard(&mut world), [""; 0]);

    move_to(&mut world, root, xy(9.0, 0.0));
    world.step();
    assert_eq!(heard(&mut world), ["zone enter link", "link enter zone"]);
}

#[test]
fn a_multibody_waits_as_a_whole_while_its_roots_field_is_not_finite() {
    for steps_before in [0, 3] {
        let mut world = world();
        let [root, link] = pendulum(&mut world, RigidBodyBuilder::dynamic().additional_mass(1.0));
        unit_box(&mut world, "box", xy(1.0, 0.7));
        (0..steps_before).for_each(|_| world.step());
        let before = [root, link].map(|it| place(&world, it));

        move_to(&mut world, root, Vector::NAN);
        let logged = warnings(|| run(&mut world, 1.0));
        assert!(logged.len() == 1 && logged[0].contains("root"), "{logged:?}");
        assert_near(place(&world, link).distance(before[1]), 0.0, 1e-5);

        move_to(&mut world, root, before[0]);
        run(&mut world, 0.5);
        assert!(place(&world, link).y < before[1].y - 1.0, "it does not fall");
        assert_near(place(&world, link).distance(place(&world, root)), 1.0, 1e-3);
    }
}

#[test]
fn a_root_that_is_put_to_sleep_does_not_leave_its_links_unsolved() {
    let mut world = world();
    let [root, link] = pendulum(&mut world, RigidBodyBuilder::dynamic().additional_mass(1.0));
    thing(&mut world, "shelf", xy(0.0, -0.7), RigidBodyBuilder::fixed(), [block(5.0, 0.5)]);
    body(&mut world, root).sleep();
    run(&mut world, 0.2);
    assert!(place(&world, root).y < -0.1);
    assert_near(place(&world, link).distance(place(&world, root)), 1.0, 1e-3);
}

#[test]
fn a_kinematic_root_is_made_fixed_and_its_links_swing_at_their_true_speed() {
    let swing = |root: RigidBodyBuilder| {
        let mut world = world();
        let [root, link] = pendulum(&mut world, root);
        move_to(&mut world, root, xy(5.0, 0.0));
        run(&mut world, 0.2);
        [place(&world, root), place(&world, link)]
    };
    let expected = swing(RigidBodyBuilder::fixed());
    let logged = warnings(|| {
        assert_eq!(swing(RigidBodyBuilder::kinematic_position_based()), expected);
        assert_eq!(swing(RigidBodyBuilder::kinematic_velocity_based()), expected);
    });
    assert!(logged.len() == 2 && logged[0].contains("made fixed"), "{logged:?}");
}

/// If an upgrade of Rapier makes this fail, a root can stay kinematic.
#[test]
fn rapier_does_not_move_a_kinematic_root() {
    let mut rapier = PhysicsWorld::default();
    let root = rapier.insert_body(RigidBodyBuilder::kinematic_position_based());
    let (link, _) = rapier.insert(RigidBodyBuilder::dynamic(), block(0.2, 0.2));
    rapier.insert_multibody_joint(root, link, hinge());
    rapier.bodies[root].set_next_kinematic_translation(Vector::X);
    rapier.step();
    assert_eq!(rapier.bodies[root].translation(), Vector::ZERO);
}

#[test]
fn a_link_that_is_not_dynamic_is_left_out_with_a_warning() {
    let mut world = world();
    let ends = [unit_box(&mut world, "box", xy(0.0, 2.0)), floor(&mut world)];
    let bodies = ends.map(|end| world.body_of(end).unwrap());
    let logged = warnings(|| {
        let handle = world.with(ends[0], |_, ctx| ctx.attach_multibody_joint(hinge(), bodies));
        assert_eq!(handle, Some(MultibodyJointHandle::invalid()));
    });
    assert!(matches!(&logged[..], [only] if only.contains("not dynamic")), "{logged:?}");
    world.step();
}

#[test]
fn a_mounted_body_teleports_with_its_carrier() {
    let mut world = world_at(200);
    let [carrier, tray] = ["carrier", "tray"].map(|tag| {
        thing(&mut world, tag, Vector::ZERO, RigidBodyBuilder::kinematic_position_based(), [])
    });
    let under = world.body_of(carrier).unwrap();
    world.with(tray, |me, ctx| ctx.mount(me, under, at(0.0, 1.0), |me| &mut me.transform));
    world.teleport(tray);
    world.step();
    move_to(&mut world, carrier, xy(6.0, 0.0));
    world.teleport(carrier);
    for _ in 0..4 {
        world.advance(Duration::from_millis(5));
        assert_eq!(body(&mut world, tray).linvel(), Vector::ZERO);
    }
    assert_eq!(body(&mut world, tray).translation(), xy(6.0, 1.0));
}

#[test]
fn an_entity_is_named_once_however_many_of_its_bodies_are_not_finite() {
    let mut world = workshop().build().unwrap();
    let arm = world.spawn::<Arm>(|_| {});
    world.get_mut(arm).unwrap().links.fill(at(f32::NAN, 0.0));
    assert_eq!(warnings(|| run(&mut world, 0.1)).len(), 1);
}
