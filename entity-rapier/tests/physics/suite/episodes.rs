//! Resetting and forking a world that has physics.

use super::*;

#[test]
fn a_reset_keeps_rapiers_settings_and_nothing_else() {
    let mut world = world();
    floor(&mut world);
    unit_box(&mut world, "box", xy(0.0, 0.5));
    let rapier = world.rapier_mut();
    rapier.insert(RigidBodyBuilder::dynamic(), block(0.5, 0.5));
    rapier.gravity = xy(1.0, 0.0);
    rapier.integration_parameters.num_solver_iterations = 9;
    world.step();

    world.reset();
    let rapier = world.rapier();
    assert_eq!((rapier.bodies.len(), rapier.colliders.len()), (0, 0));
    assert_eq!(rapier.gravity, xy(1.0, 0.0));
    assert_eq!(rapier.integration_parameters.num_solver_iterations, 9);
}

#[test]
fn the_contacts_that_a_reset_ends_are_heard_by_their_entities_and_by_no_listener() {
    let mut world = world();
    let ends = world.listen::<CollisionEnd>();
    floor(&mut world);
    unit_box(&mut world, "box", xy(0.0, 0.5));
    world.step();
    heard(&mut world);
    world.reset();
    assert_eq!(
        heard(&mut world),
        ["floor end box", "box end floor", "floor destroyed", "box destroyed"]
    );

    floor(&mut world);
    let second = unit_box(&mut world, "box", xy(0.0, 0.5));
    run(&mut world, 0.1);
    assert_eq!(ends.drain().count(), 0);
    world.destroy(second);
    assert_eq!(ends.drain().count(), 2);
}

#[test]
fn a_contact_that_is_open_in_a_fork_ends_once_in_each_world() {
    let mut world = game(Physics::new()).clone_on_fork::<Log>().build().unwrap();
    floor(&mut world);
    let resting = unit_box(&mut world, "box", xy(0.0, 0.5));
    run(&mut world, 3.0);
    assert!(body(&mut world, resting).is_sleeping());
    heard(&mut world);

    let mut fork = world.fork().unwrap();
    for world in [&mut fork, &mut world] {
        run(world, 0.1);
        assert_eq!(heard(world), [""; 0]);
        move_to(world, resting, xy(0.0, 9.0));
        run(world, 0.1);
        assert_eq!(heard(world), ["floor end box", "box end floor"]);
    }
}

/// With this many, Rapier solves contacts and joints in other ways than in a small scene.
#[test]
fn a_fork_of_a_crowded_scene_goes_on_bit_for_bit() {
    let mut world = game(Physics::new()).clone_on_fork::<Log>().build().unwrap();
    floor(&mut world);
    for index in 0..100 {
        let at = xy(-19.0 + 0.38 * index as f32, 0.1 + 0.002 * index as f32);
        let ends = [at, at + xy(0.05, 0.3)]
            .map(|at| thing(&mut world, "box", at, RigidBodyBuilder::dynamic(), [block(0.1, 0.1)]));
        join(
            &mut world,
            ends[0],
            hinge().local_anchor1(xy(0.05, 0.3)),
            ends,
            Strength::UNBREAKABLE,
        );
    }
    run(&mut world, 0.2);
    let mut fork = world.fork().unwrap();
    let [original, copy] = [&mut world, &mut fork].map(|world| {
        run(world, 0.3);
        (world.iter::<Thing>().map(|(_, it)| it.transform).collect::<Vec<_>>(), heard(world))
    });
    assert!(original == copy);
}
