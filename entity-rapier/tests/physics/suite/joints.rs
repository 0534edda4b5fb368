//! Joints that break.

use super::*;

const MASS: f32 = 10.0;
const WEIGHT: f32 = MASS * 9.81;

fn force(force: f32) -> Strength {
    Strength { force, ..Strength::UNBREAKABLE }
}

fn torque(torque: f32) -> Strength {
    Strength { torque, ..Strength::UNBREAKABLE }
}

fn mass(world: &mut World, tag: &str, at: Vector) -> EntityRef<Thing> {
    thing(world, tag, at, RigidBodyBuilder::dynamic(), [block(0.5, 0.5).mass(MASS)])
}

/// A fixed hook at the origin and a mass at `at`, not yet joined.
fn rig(hz: u32, at: Vector) -> (World, [EntityRef<Thing>; 2]) {
    let mut world = world_at(hz);
    let hook = thing(&mut world, "hook", Vector::ZERO, RigidBodyBuilder::fixed(), []);
    let mass = mass(&mut world, "mass", at);
    (world, [hook, mass])
}

/// What the hook hears when a mass at `at` has hung from it for a while.
fn hang(hz: u32, at: Vector, joint: GenericJoint, strength: Strength) -> Option<JointBreak> {
    let (mut world, ends) = rig(hz, at);
    let breaks = world.listen::<JointBreak>();
    join(&mut world, ends[1], joint, ends, strength);
    run(&mut world, 0.3);
    breaks.drain().next().map(|(_, event)| event)
}

fn weld(at: Vector) -> GenericJoint {
    FixedJointBuilder::new().local_anchor2(-at).into()
}

#[test]
fn a_hanging_mass_breaks_a_joint_rated_just_under_its_weight_and_not_one_just_over() {
    let at = xy(0.0, -2.0);
    let joints: [(&str, GenericJoint); 4] = [
        ("weld", weld(at)),
        ("hinge", hinge().local_anchor2(-at).into()),
        ("rope", RopeJointBuilder::new(2.0).into()),
        ("slider at its limit", PrismaticJointBuilder::new(Vector::Y).limits([-2.0, 0.0]).into()),
    ];
    for hz in [50, 500] {
        for (name, joint) in joints {
            let broken = hang(hz, at, joint, force(0.98 * WEIGHT));
            let broken = broken.unwrap_or_else(|| panic!("a weak {name} held at {hz} Hz"));
            assert_near(broken.force, WEIGHT, 0.02 * WEIGHT);
            assert_near(broken.torque, 0.0, 0.01);
            assert_eq!(hang(hz, at, joint, force(1.02 * WEIGHT)), None, "{name} at {hz} Hz");
        }
    }
}

/// Joints that each hold a mass out at `at`.
fn cantilevers(at: Vector) -> Vec<(&'static str, GenericJoint)> {
    let brake = hinge().local_anchor2(-at).motor_velocity(0.0, 1e7);
    let mut joints: Vec<(&str, GenericJoint)> = vec![
        ("weld", weld(at)),
        ("braked hinge", brake.into()),
        ("hinge at its limit", hinge().local_anchor2(-at).limits([0.0, 1.0]).into()),
        ("slider", PrismaticJointBuilder::new(Vector::X).local_anchor2(-at).into()),
    ];
    joints.extend(more_cantilevers(at));
    joints
}

#[test]
fn a_cantilever_breaks_by_its_torque_about_the_anchor() {
    let at = xy(2.0, 0.0);
    let joints = cantilevers(at);
    for hz in [50, 500] {
        for &(name, joint) in &joints {
            let broken = hang(hz, at, joint, torque(0.98 * 2.0 * WEIGHT));
            let broken = broken.unwrap_or_else(|| panic!("a weak {name} held at {hz} Hz"));
            assert_near(broken.torque, 2.0 * WEIGHT, 0.04 * WEIGHT);
            assert_near(broken.force, WEIGHT, 0.02 * WEIGHT);
            assert_eq!(hang(hz, at, joint, torque(1.02 * 2.0 * WEIGHT)), None, "{name}, {hz} Hz");
        }
    }
}

#[test]
fn the_force_on_a_swinging_hinge_is_what_turns_the_mass_from_its_fall() {
    let at = xy(1.5, -1.0);
    let (mut world, ends) = rig(500, at);
    let breaks = world.listen::<JointBreak>();
    join(&mut world, ends[1], hinge().local_anchor2(-at), ends, force(WEIGHT));
    for _ in 0..500 {
        let before = body(&mut world, ends[1]).linvel();
        world.advance(Duration::from_millis(2));
        if let Some((_, broken)) = breaks.drain().next() {
            let acceleration = (body(&mut world, ends[1]).linvel() - before) * 500.0;
            let pull = MASS * (acceleration - xy(0.0, -9.81)).length();
            assert_near(broken.force, pull, 0.02 * pull);
            assert_near(broken.torque, 0.0, 0.5);
            return;
        }
    }
    panic!("the hinge held");
}

#[test]
fn a_spring_breaks_when_it_is_stretched_to_its_strength() {
    let spring = SpringJointBuilder::new(2.0, 2000.0, 300.0).into();
    let broken = hang(500, xy(0.0, -2.0), spring, force(0.5 * WEIGHT)).unwrap();
    assert_near(broken.force, 0.5 * WEIGHT, 0.05 * WEIGHT);
    assert_eq!(hang(500, xy(0.0, -2.0), spring, force(1.3 * WEIGHT)), None);
}

#[test]
fn extra_solver_iterations_anywhere_in_a_chain_do_not_change_the_load() {
    for (rating, breaks) in [(0.95, true), (1.05, false)] {
        let (mut world, [hook, upper]) = rig(50, xy(0.0, -2.0));
        let lower = mass(&mut world, "lower", xy(0.0, -4.0));
        body(&mut world, lower).set_additional_solver_iterations(12);
        let unrelated = mass(&mut world, "unrelated", xy(9.0, 0.0));
        body(&mut world, unrelated).set_additional_solver_iterations(30);
        // The chain's first steps overshoot, so it settles before the rated joint takes over.
        let link = weld(xy(0.0, -2.0));
        let first = join(&mut world, upper, link, [hook, upper], Strength::UNBREAKABLE);
        join(&mut world, lower, link, [upper, lower], Strength::UNBREAKABLE);
        run(&mut world, 0.2);
        world.rapier_mut().remove_impulse_joint(first);
        join(&mut world, upper, link, [hook, upper], force(rating * 2.0 * WEIGHT));
        run(&mut world, 0.2);
        assert_eq!(!heard(&mut world).is_empty(), breaks, "rated at {rating} of the load");
    }
}

#[test]
fn a_joint_breaks_once_tells_both_ends_and_lets_go() {
    let (mut world, ends) = rig(50, xy(0.0, -2.0));
    join(&mut world, ends[1], weld(xy(0.0, -2.0)), ends, force(1.0));
    run(&mut world, 1.0);
    assert_eq!(heard(&mut world), ["hook break mass", "mass break hook"]);
    assert!(world.rapier().impulse_joints.is_empty());
    assert!(world.get(ends[1]).unwrap().transform.translation.y < -6.0);
}

#[test]
fn a_third_entity_that_owns_the_joint_hears_too_even_if_a_handler_destroys_it() {
    let (mut world, ends) = rig(50, xy(0.0, -2.0));
    let bolt = bare(&mut world, "bolt");
    join(&mut world, bolt, weld(xy(0.0, -2.0)), ends, force(1.0));
    on(&mut world, ends[0], move |ctx, _: &JointBreak| _ = ctx.destroy(bolt));
    world.step();
    assert_eq!(
        heard(&mut world),
        ["hook break mass", "mass break hook", "bolt break mass", "bolt destroyed"]
    );
}

#[test]
fn destroying_an_end_removes_the_joint_without_a_break() {
    let (mut world, ends) = rig(50, xy(0.0, -2.0));
    join(&mut world, ends[1], weld(xy(0.0, -2.0)), ends, force(2.0 * WEIGHT));
    run(&mut world, 4.0);
    assert!(body(&mut world, ends[1]).is_sleeping());
    world.destroy(ends[0]);
    run(&mut world, 1.0);
    assert_eq!(heard(&mut world), ["hook destroyed"]);
    assert!(world.get(ends[1]).unwrap().transform.translation.y < -6.0);
}

/// The loads at which `count` like joints break, each of which holds a mass out at `at`.
fn loads_of_many(
    count: usize,
    at: Vector,
    joint: GenericJoint,
    strength: Strength,
) -> Vec<[f32; 2]> {
    let mut world = world();
    let breaks = world.listen::<JointBreak>();
    for index in 0..count {
        // Near the origin, since rounding jolts a joint that is at its very limit.
        let origin = xy(0.0, 2.0 * (index / 70) as f32);
        let hook = thing(&mut world, "hook", origin, RigidBodyBuilder::fixed(), []);
        let ghost = block(0.5, 0.5).mass(MASS).collision_groups(InteractionGroups::none());
        let mass = thing(&mut world, "mass", origin + at, RigidBodyBuilder::dynamic(), [ghost]);
        let handle = join(&mut world, mass, joint, [hook, mass], strength);
        // As a game does that rebuilds a joint to change it.
        world.rapier_mut().impulse_joints.get_mut(handle, true).unwrap().data = joint;
    }
    run(&mut world, 0.3);
    breaks.drain().step_by(2).map(|(_, event)| [event.force, event.torque]).collect()
}

/// From 64 joints up Rapier would use another solver, whose impulses mean something else.
#[test]
fn a_joint_bears_the_same_load_among_any_number_of_others() {
    let at = xy(2.0, 0.0);
    for (name, joint) in cantilevers(at) {
        let counts: &[usize] = if name == "weld" { &[63, 64, 640] } else { &[70] };
        for &count in counts {
            let loads = loads_of_many(count, at, joint, torque(0.98 * 2.0 * WEIGHT));
            assert_eq!(loads.len(), count, "of {count} of a {name}");
            for [force, torque] in loads {
                assert_near(force, WEIGHT, 0.02 * WEIGHT);
                assert_near(torque, 2.0 * WEIGHT, 0.04 * WEIGHT);
            }
        }
        let strong = Strength { force: 1.02 * WEIGHT, torque: 1.02 * 2.0 * WEIGHT };
        assert_eq!(loads_of_many(70, at, joint, strong), [[0.0; 2]; 0], "a strong {name}");
    }
}

/// A world with a multibody's link at the origin, and a mass at `at` that may be a link of another.
fn link_and_load(at: Vector, load_is_link: bool) -> (World, [EntityRef<Thing>; 2]) {
    let mut world = world();
    let base = thing(&mut world, "base", Vector::ZERO, RigidBodyBuilder::fixed(), []);
    let awake = || RigidBodyBuilder::dynamic().can_sleep(false);
    let link = thing(&mut world, "link", Vector::ZERO, awake(), [block(0.4, 0.4).mass(200.0)]);
    let load = thing(&mut world, "load", at, awake(), [block(0.5, 0.5).mass(MASS)]);
    let bodies = [base, link].map(|it| world.body_of(it).unwrap());
    let slider = PrismaticJointBuilder::new(Vector::X);
    world.with(link, |_, ctx| ctx.attach_multibody_joint(slider, bodies));
    if load_is_link {
        let label =
            thing(&mut world, "label", at, awake(), [block(0.1, 0.1).mass(0.01).sensor(true)]);
        let bodies = [load, label].map(|it| world.body_of(it).unwrap());
        world.with(label, |_, ctx| ctx.attach_multibody_joint(weld(Vector::ZERO), bodies));
    }
    (world, [link, load])
}

/// Whether a joint breaks that has long held a mass at `at` from a multibody's link.
fn breaks_on_a_link(
    at: Vector,
    load_is_link: bool,
    joint: GenericJoint,
    strength: Strength,
) -> bool {
    let (mut world, [link, load]) = link_and_load(at, load_is_link);
    // This solver takes some steps to find the load, so the rated joint takes over after those.
    let first = join(&mut world, load, joint, [link, load], Strength::UNBREAKABLE);
    run(&mut world, 1.0);
    world.rapier_mut().remove_impulse_joint(first);
    join(&mut world, load, joint, [link, load], strength);
    run(&mut world, 0.2);
    heard(&mut world).iter().any(|line| line.contains("break"))
}

#[test]
fn a_joint_on_a_multibodys_link_bears_its_true_load() {
    let (out, below) = (xy(1.0, 0.0), xy(0.0, -2.0));
    let stop = hinge().local_anchor2(-out).limits([0.0, 1.0]).into();
    let hinge = hinge().local_anchor2(-below).into();
    for (name, at, joint) in
        [("weld", out, weld(out)), ("stop", out, stop), ("hinge", below, hinge)]
    {
        for (rating, is_link) in [(0.95, false), (1.05, false), (0.95, true), (1.05, true)] {
            let breaks = rating < 1.0;
            let by_force = breaks_on_a_link(at, is_link, joint, force(rating * WEIGHT));
            assert_eq!(by_force, breaks, "a {name} rated at {rating} of the force");
            let by_torque = breaks_on_a_link(at, is_link, joint, torque(rating * WEIGHT));
            assert_eq!(by_torque, breaks && at == out, "a {name} rated at {rating} of the torque");
        }
    }
}

/// If an upgrade of Rapier makes this fail, the warning and the special case of the load can go.
#[test]
fn an_ordinary_body_cannot_swing_from_a_link_in_2d_and_a_warning_says_so() {
    let at = xy(1.0, 0.0);
    for load_is_link in [false, true] {
        let (mut world, ends) = link_and_load(at, load_is_link);
        let logged = warnings(|| {
            join(&mut world, ends[1], hinge().local_anchor2(-at), ends, Strength::UNBREAKABLE);
        });
        run(&mut world, 0.2);
        let is_stuck = place(&world, ends[1]).y > -0.01;
        assert_eq!(is_stuck, DIM == 2 && !load_is_link);
        assert_eq!(logged.len(), usize::from(is_stuck), "{logged:?}");
    }
}
