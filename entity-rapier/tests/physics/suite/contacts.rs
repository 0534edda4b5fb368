//! Collision and trigger events.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::*;

/// The floor and a box that touch, with the begins heard.
fn touching() -> (World, [EntityRef<Thing>; 2]) {
    let mut world = world();
    let both = [floor(&mut world), unit_box(&mut world, "box", xy(0.0, 0.5))];
    world.step();
    assert_eq!(heard(&mut world), ["floor begin box", "box begin floor"]);
    (world, both)
}

#[test]
fn both_entities_hear_a_collision_begin_and_end() {
    let (mut world, [floor, lifted]) = touching();
    let ends = world.listen::<CollisionEnd>();
    move_to(&mut world, lifted, xy(0.0, 50.0));
    run(&mut world, 0.1);
    assert_eq!(heard(&mut world), ["floor end box", "box end floor"]);
    let pairs: Vec<_> = ends.drain().map(|(me, end)| (me.unwrap(), end.other)).collect();
    assert_eq!(pairs, [(floor.any(), lifted.any()), (lifted.any(), floor.any())]);
}

#[test]
fn falling_asleep_does_not_end_a_contact() {
    let (mut world, [_, resting]) = touching();
    run(&mut world, 4.0);
    assert!(body(&mut world, resting).is_sleeping());
    assert_eq!(heard(&mut world), [""; 0]);
}

#[test]
fn a_body_of_three_colliders_touches_until_the_last_one_leaves() {
    let mut world = world();
    floor(&mut world);
    let legs = [-2.0, 2.0, 0.0].map(|x| block(0.5, 0.5).translation(xy(x, 0.0)));
    let stool = thing(&mut world, "stool", xy(0.0, 0.5), RigidBodyBuilder::dynamic(), legs);
    run(&mut world, 0.2);
    assert_eq!(heard(&mut world), ["floor begin stool", "stool begin floor"]);

    for leg in body(&mut world, stool).colliders().to_vec() {
        assert_eq!(heard(&mut world), [""; 0]);
        world.rapier_mut().remove_collider(leg);
        world.step();
    }
    assert_eq!(heard(&mut world), ["floor end stool", "stool end floor"]);
}

#[test]
fn passing_from_one_collider_to_another_in_one_step_is_one_contact() {
    let mut world = weightless_world();
    let rooms = [0.0, 10.0].map(|x| block(1.0, 1.0).translation(xy(x, 0.0)).sensor(true));
    thing(&mut world, "zone", Vector::ZERO, RigidBodyBuilder::fixed(), rooms);
    let visitor = unit_box(&mut world, "box", Vector::ZERO);
    world.step();
    move_to(&mut world, visitor, xy(10.0, 0.0));
    run(&mut world, 0.1);
    assert_eq!(heard(&mut world), ["zone enter box", "box enter zone"]);
}

#[test]
fn an_entity_does_not_collide_with_itself() {
    let mut world = world();
    let both = unit_box(&mut world, "box", xy(0.0, 0.5));
    world
        .with(both, |_, ctx| ctx.attach_collider(block(5.0, 0.5).translation(xy(0.0, -0.5)), None));
    run(&mut world, 0.5);
    assert_near(world.get(both).unwrap().transform.translation.y, 0.5, 0.01);
    assert_eq!(heard(&mut world), [""; 0]);
}

#[test]
fn destroying_either_side_ends_the_contact_before_on_destroy() {
    for (side, last) in ["floor destroyed", "box destroyed"].into_iter().enumerate() {
        let (mut world, both) = touching();
        world.destroy(both[side]);
        assert_eq!(heard(&mut world), ["floor end box", "box end floor", last]);
        run(&mut world, 0.1);
        assert_eq!(heard(&mut world), [""; 0]);
    }
}

#[test]
fn a_begin_handler_may_destroy_either_side() {
    for handler in 0..2 {
        for (victim, last) in ["floor destroyed", "box destroyed"].into_iter().enumerate() {
            let mut world = world();
            let both = [floor(&mut world), unit_box(&mut world, "box", xy(0.0, 0.5))];
            on(&mut world, both[handler], move |ctx, _: &CollisionBegin| {
                ctx.destroy(both[victim]);
            });
            run(&mut world, 0.1);
            assert_eq!(
                heard(&mut world),
                ["floor begin box", "box begin floor", "floor end box", "box end floor", last]
            );
        }
    }
}

#[test]
fn an_end_handler_may_destroy_either_side() {
    for handler in 0..2 {
        for (victim, last) in ["floor destroyed", "box destroyed"].into_iter().enumerate() {
            let (mut world, both) = touching();
            on(&mut world, both[handler], move |ctx, _: &CollisionEnd| {
                ctx.destroy(both[victim]);
            });
            move_to(&mut world, both[1], xy(0.0, 50.0));
            run(&mut world, 0.1);
            assert_eq!(heard(&mut world), ["floor end box", "box end floor", last]);
        }
    }
}

#[test]
fn a_cascade_ends_the_contact_between_parent_and_child_once() {
    let (mut world, [parent, child]) = touching();
    world.set_parent(child, parent).unwrap();
    world.destroy(parent);
    assert_eq!(
        heard(&mut world),
        ["floor end box", "box end floor", "floor destroyed", "box destroyed"]
    );
}

#[test]
fn an_entity_destroyed_by_its_first_contact_begins_no_second_one() {
    let mut world = weightless_world();
    unit_box(&mut world, "left", xy(-0.9, 0.0));
    unit_box(&mut world, "right", xy(0.9, 0.0));
    let bullet = unit_box(&mut world, "bullet", Vector::ZERO);
    on(&mut world, bullet, move |ctx, _: &CollisionBegin| {
        ctx.destroy(bullet);
    });
    run(&mut world, 0.1);
    let heard = heard(&mut world);
    assert_eq!(heard[0], "left begin bullet");
    assert!(!heard.iter().any(|line| line.contains("right")), "{heard:?}");
}

#[test]
fn a_sensor_gives_trigger_events_and_no_collision() {
    let mut world = world();
    zone(&mut world, Vector::ZERO);
    let falling = unit_box(&mut world, "box", xy(0.0, 2.0));
    run(&mut world, 1.5);
    assert_eq!(
        heard(&mut world),
        ["zone enter box", "box enter zone", "zone leave box", "box leave zone"]
    );
    assert_near(body(&mut world, falling).linvel().y, -9.81 * 1.5, 0.01);
}

#[test]
fn destroying_either_side_of_a_trigger_ends_it() {
    for (side, last) in ["zone destroyed", "box destroyed"].into_iter().enumerate() {
        let mut world = weightless_world();
        let both = [zone(&mut world, Vector::ZERO), unit_box(&mut world, "box", Vector::ZERO)];
        world.step();
        world.destroy(both[side]);
        world.step();
        assert_eq!(
            heard(&mut world),
            ["zone enter box", "box enter zone", "zone leave box", "box leave zone", last]
        );
    }
}

#[test]
fn a_kinematic_body_meets_fixed_ones_and_fixed_ones_do_not_meet() {
    let mut world = world();
    floor(&mut world);
    zone(&mut world, Vector::ZERO);
    let kinematic = RigidBodyBuilder::kinematic_position_based();
    let walker = thing(&mut world, "walker", xy(0.0, 9.0), kinematic, [block(0.5, 0.5)]);
    world.step();
    move_to(&mut world, walker, xy(0.0, 0.45));
    run(&mut world, 0.1);
    assert_eq!(
        heard(&mut world),
        ["floor begin walker", "walker begin floor", "zone enter walker", "walker enter zone"]
    );
}

#[test]
fn a_body_that_crosses_a_sensor_within_one_step_enters_and_leaves() {
    let mut world = weightless_world();
    zone(&mut world, Vector::ZERO);
    let fast = RigidBodyBuilder::dynamic().linvel(xy(300.0, 0.0)).ccd_enabled(true);
    thing(&mut world, "bullet", xy(-3.0, 0.0), fast, [ColliderBuilder::ball(0.1)]);
    world.step();
    assert_eq!(
        heard(&mut world),
        ["zone enter bullet", "bullet enter zone", "zone leave bullet", "bullet leave zone"]
    );
}

#[test]
fn changing_a_collider_in_rapier_ends_its_contact() {
    let changes: [fn(&mut Collider); 3] = [
        |collider| collider.set_enabled(false),
        |collider| collider.set_sensor(true),
        |collider| collider.set_collision_groups(InteractionGroups::none()),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let (mut world, [_, changed]) = touching();
        let collider = body(&mut world, changed).colliders()[0];
        change(&mut world.rapier_mut().colliders[collider]);
        run(&mut world, 0.1);
        let mut heard = heard(&mut world);
        heard.retain(|line| !line.contains("enter"));
        assert_eq!(heard, ["floor end box", "box end floor"], "change {index}");
    }
}

#[test]
fn ends_come_before_begins_and_older_entities_first() {
    let mut world = weightless_world();
    let discarded = [bare(&mut world, "x"), bare(&mut world, "x"), bare(&mut world, "x")];
    for entity in discarded {
        world.destroy(entity);
    }
    world.step();
    // These take used ids, and lie in another order than they were made in.
    let [a, b, c] = [("a", 10.0), ("b", 12.0), ("c", 0.0)]
        .map(|(tag, y)| unit_box(&mut world, tag, xy(0.0, y)));
    zone(&mut world, Vector::ZERO);
    world.step();
    heard(&mut world);

    move_to(&mut world, c, xy(0.0, 20.0));
    move_to(&mut world, b, xy(-1.0, 0.0));
    move_to(&mut world, a, xy(1.0, 0.0));
    world.step();
    assert_eq!(
        heard(&mut world).join(", "),
        "c leave zone, zone leave c, a enter zone, zone enter a, b enter zone, zone enter b"
    );
}

#[test]
fn a_panic_in_a_handler_loses_no_event() {
    let mut world = world();
    floor(&mut world);
    let faulty = unit_box(&mut world, "a", xy(0.0, 0.5));
    unit_box(&mut world, "b", xy(5.0, 0.5));
    on(&mut world, faulty, |_, _: &CollisionBegin| panic!("a handler's own bug"));
    assert!(catch_unwind(AssertUnwindSafe(|| world.step())).is_err());
    world.step();
    assert_eq!(
        heard(&mut world),
        ["floor begin a", "a begin floor", "floor begin b", "b begin floor"]
    );
}

/// Drops boxes on a heap, and destroys some between steps and some from handlers.
fn churn() -> Vec<String> {
    let mut state = 7_u32;
    let mut random = move |below: u32| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 16) % below
    };
    let mut world = world();
    floor(&mut world);
    zone(&mut world, xy(0.0, 1.0));
    let mut boxes = Vec::new();
    for number in 0..40 {
        let at = xy(random(40) as f32 / 10.0 - 2.0, 0.5 + random(20) as f32 / 10.0);
        let new = unit_box(&mut world, &number.to_string(), at);
        boxes.push(new);
        let victim = boxes[random(number + 1) as usize];
        match random(4) {
            0 => _ = world.destroy(victim),
            1 => on(&mut world, new, move |ctx, _: &CollisionBegin| _ = ctx.destroy(victim)),
            2 => on(&mut world, new, move |ctx, _: &CollisionEnd| _ = ctx.destroy(new)),
            _ => {}
        }
        run(&mut world, 0.06);
    }
    world.clear();
    heard(&mut world)
}

#[test]
fn under_churn_each_begin_has_one_end_and_every_run_is_the_same() {
    let lines = churn();
    assert!(lines.len() > 300, "only {} events", lines.len());
    let mut open = BTreeSet::new();
    for line in &lines {
        let in_order = match line.split(' ').collect::<Vec<_>>()[..] {
            [me, kind @ ("begin" | "enter"), other] => open.insert((me, kind, other)),
            [me, "end", other] => open.remove(&(me, "begin", other)),
            [me, "leave", other] => open.remove(&(me, "enter", other)),
            [me, "destroyed"] => open.iter().all(|&(a, _, b)| a != me && b != me),
            _ => false,
        };
        assert!(in_order, "{line}");
    }
    assert_eq!(open, BTreeSet::new());
    assert_eq!(lines, churn());
}
