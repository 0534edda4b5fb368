//! Destroying one entity, or a whole world.

use std::time::Duration;

use entity_core::prelude::*;
use entity_core::{DestroyOutcome, SpawnError};

use crate::probe::{Hook, Probe, Probing, adopt, builder, world, world_with};

#[test]
fn on_destroy_runs_at_the_call_and_only_once() {
    let (mut world, [a]) = world_with(["A"]);
    assert_eq!(world.destroy(a), DestroyOutcome::Destroyed);
    world.expect(&["A.destroy"]);
    for _ in 0..3 {
        assert_eq!(world.destroy(a), DestroyOutcome::AlreadyGone);
        world.step();
    }
    world.expect(&[]);
}

#[test]
fn entities_that_destroy_each_other_and_themselves_die_once() {
    let (mut world, [b, x]) = world_with(["B", "X"]);
    world.on(b, Hook::Destroy, move |_, ctx| {
        let outcomes = [b, x, x].map(|doomed| ctx.destroy(doomed));
        ctx.note(format!("{outcomes:?}"));
    });
    world.on(x, Hook::Destroy, move |_, ctx| _ = ctx.destroy(b));
    world.destroy(b);
    world.expect(&["B.destroy", "[AlreadyGone, Destroyed, AlreadyGone]", "X.destroy"]);
}

#[test]
fn an_entity_destroyed_in_its_first_tick_gets_the_hooks_that_it_is_owed() {
    let mut world = world();
    world.show(&[Hook::Change, Hook::Update]);
    let a = world.probe_with("A", |a| a.health = 7);
    world.get_mut(a).unwrap().health = 3;
    world.destroy(a);
    world.expect(&["A.constructed", "A.late", "A.initial(100>3)", "A.destroy"]);
    world.step();
    world.expect(&[]);
}

#[test]
fn an_entity_that_destroys_itself_in_on_constructed_has_a_whole_life() {
    let mut world = world();
    let a = world.probe_with("A", |a| a.on(Hook::Constructed, |_, ctx| _ = ctx.destroy(ctx.me())));
    world.expect(&["A.constructed", "A.late", "A.destroy"]);
    assert_eq!(world.listed(), "");
    world.step();
    assert!(world.state(a).is_removed());
}

#[test]
fn an_entity_destroyed_in_mid_batch_is_late_constructed_out_of_turn() {
    let mut world = world();
    let [a, _, c] = ["A", "B", "C"].map(|name| world.probe(name));
    world.on(a, Hook::LateConstructed, move |_, ctx| _ = ctx.destroy(c));
    world.log().take();
    world.step();
    world.expect(&["A.late", "C.late", "C.destroy", "B.late"]);
}

#[test]
fn inside_a_hook_a_destroy_takes_effect_at_once_and_its_hook_waits() {
    let (mut world, [a, x, b]) = world_with(["A", "X", "B"]);
    world.set_tag(x, "doomed");
    world.show(&[Hook::Update]);
    world.on(a, Hook::Update, move |_, ctx| {
        ctx.destroy(x);
        assert!(!ctx.is_alive(x) && ctx.get(x).is_some());
        assert_eq!(ctx.state(x), CreationState::LateConstructed);
        assert_eq!((ctx.listed().as_str(), ctx.tagged("doomed").count()), ("B", 0));
        assert!(ctx.set_parent(b, x).is_err());
        ctx.note("A returns");
    });
    world.step();
    world.expect(&["A.update", "A returns", "X.destroy", "B.update"]);
}

#[test]
fn a_hook_destroys_itself_an_earlier_and_a_later_entity() {
    let (mut world, [a, _, c, _, e]) = world_with(["A", "B", "C", "D", "E"]);
    world.show(&[Hook::Update]);
    world.on(c, Hook::Update, move |_, ctx| _ = [c, a, e].map(|doomed| ctx.destroy(doomed)));
    world.step();
    world.expect(&[
        "A.update",
        "B.update",
        "C.update",
        "C.destroy",
        "A.destroy",
        "E.destroy",
        "D.update",
    ]);
    world.step();
    world.expect(&["B.update", "D.update"]);
}

/// Checks that each of `count` entities is stepped once, until the one at `killer` destroys it.
fn check_steps_around_destroys(count: usize, killer: usize, victims: &[usize]) {
    let names = &["A", "B", "C", "D", "E", "F", "G", "H", "I", "J", "K", "L"][..count];
    let mut world = world();
    world.show(&[Hook::Update]);
    let probes: Vec<_> = names.iter().map(|name| world.probe(name)).collect();
    let doomed: Vec<_> = victims.iter().map(|&victim| probes[victim]).collect();
    world.on(probes[killer], Hook::Update, move |_, ctx| {
        doomed.into_iter().for_each(|victim| _ = ctx.destroy(victim));
    });
    for first_tick in [true, false] {
        world.step();
        let log = world.log().take();
        let stepped: Vec<_> = log.iter().filter_map(|line| line.strip_suffix(".update")).collect();
        let due = (0..count).filter(|at| !victims.contains(at) || (first_tick && *at <= killer));
        let due: Vec<_> = due.map(|at| names[at]).collect();
        assert_eq!(stepped, due, "{killer} destroys {victims:?}");
    }
}

#[test]
fn each_living_entity_steps_once_wherever_three_destroys_fall() {
    for count in [3, 5, 8, 12] {
        for killer in 0..count {
            for earlier in 0..killer {
                for later in killer + 1..count {
                    check_steps_around_destroys(count, killer, &[killer, earlier, later]);
                }
            }
        }
    }
}

#[test]
fn each_living_entity_steps_once_wherever_one_destroy_falls() {
    for killer in 0..8 {
        (0..8).for_each(|victim| check_steps_around_destroys(8, killer, &[victim]));
    }
}

#[test]
fn no_step_or_frame_hook_runs_after_a_destroy() {
    let (mut world, [a, b]) = world_with(["A", "B"]);
    world.show(&[Hook::FrameStart, Hook::Update, Hook::FrameEnd]);
    world.on(a, Hook::FrameStart, move |_, ctx| _ = ctx.destroy(b));
    world.on(a, Hook::Update, move |_, ctx| _ = ctx.destroy(a));
    world.advance(Duration::from_millis(40));
    world.expect(&["A.frame_start", "B.destroy", "A.update", "A.destroy"]);
}

/// A parent, its child and a bystander, each of which logs its reason and its health as it dies.
fn witnesses() -> (World, EntityRef<Probe>) {
    let (mut world, [child, parent, other]) = world_with(["C", "P", "X"]);
    adopt(&mut world, &[(child, parent)]);
    for probe in [child, parent, other] {
        assert_eq!(world.with(probe, |_, ctx| ctx.destroy_reason()), Some(None));
        world.get_mut(probe).unwrap().health = 7;
        world.on(probe, Hook::Destroy, |probe, ctx| {
            ctx.note(format!("{:?} {}", ctx.destroy_reason().unwrap(), probe.health));
        });
    }
    (world, parent)
}

#[test]
fn on_destroy_can_ask_whether_it_or_its_parent_was_destroyed() {
    let (mut world, parent) = witnesses();
    world.destroy(parent);
    world.expect(&[
        "C.before_parent_destroy(P)",
        "P.destroy",
        "Destroyed 7",
        "C.destroy",
        "ParentDestroyed 7",
    ]);
}

#[test]
fn every_way_to_end_a_world_destroys_each_entity_once_with_its_values_intact() {
    let clear: fn(World) = |mut world| world.clear();
    let ends =
        [(clear, "WorldCleared 7"), (World::shut_down, "ShutDown 7"), (drop, "WorldDropped 7")];
    for (end, why) in ends {
        let (world, _) = witnesses();
        let log = world.log();
        end(world);
        assert_eq!(
            log.take(),
            ["C.before_parent_destroy(P)", "P.destroy", why, "C.destroy", why, "X.destroy", why]
        );
    }
}

#[test]
fn clearing_keeps_resources_and_the_clock_and_old_references_stay_dead() {
    let mut world = builder().resource(42_u32).build().unwrap();
    let old = world.probe_as("A", SpawnOptions::new().tag("hero"), |_| ());
    world.step();
    world.clear();
    assert_eq!((world.resource::<u32>(), world.tick()), (Some(&42), 1));
    assert_eq!(world.tagged("hero").count(), 0);
    world.step();
    let new = world.probe("B");
    assert_eq!(new.id().index(), old.id().index());
    assert!(world.get(old).is_none());
    assert_eq!(world.listed(), "B");
}

#[test]
fn nothing_outlives_a_clear_by_respawning_or_leaving_its_parent() {
    let (mut world, [parent, child]) = world_with(["P", "C"]);
    adopt(&mut world, &[(child, parent)]);
    world.on(child, Hook::BeforeParentDestroy, |_, ctx| ctx.clear_parent(ctx.me()));
    world.on(parent, Hook::Destroy, |_, ctx| {
        let ghost = ctx.probe("G");
        assert!(!ctx.is_alive(ghost));
        assert!(matches!(ctx.try_spawn::<Probe>(|_| ()), Err(SpawnError::Clearing { .. })));
        ctx.note("refused");
    });
    world.clear();
    assert_eq!(world.listed(), "");
    world.expect(&[
        "C.before_parent_destroy(P)",
        "P.child_removed(C)",
        "P.destroy",
        "refused",
        "C.parent_changed(P)",
        "C.destroy",
    ]);
}
