//! References, and the reuse of ids.

use std::time::Duration;

use entity_core::prelude::*;

use crate::probe::{Hook, Probe, Probing, builder, world, world_with};

fn parts(probe: EntityRef<Probe>) -> (u32, u32) {
    (probe.id().index(), probe.id().version())
}

#[test]
fn a_reference_is_eight_bytes_even_in_an_option() {
    assert_eq!(size_of::<Option<EntityRef<Probe>>>(), 8);
    assert_eq!(size_of::<Option<EntityRef>>(), 8);
}

#[test]
fn a_world_moves_to_another_thread() {
    let (mut world, [a]) = world_with(["A"]);
    let worker = std::thread::spawn(move || {
        world.destroy(a);
        world
    });
    worker.join().unwrap().expect(&["A.destroy"]);
}

#[test]
fn an_id_is_freed_when_the_tick_ends_and_not_before() {
    let (mut world, [a, b]) = world_with(["A", "B"]);
    world.destroy(a);
    world.on(b, Hook::Update, move |_, ctx| {
        assert_eq!(ctx.state(a), CreationState::Destroyed);
        let early = ctx.probe("Early");
        assert_eq!(parts(early), (2, 0));
    });
    world.step();
    assert_eq!(world.state(a), CreationState::Removed);
    assert_eq!(parts(world.probe("Heir")), (0, 1));
    assert_eq!(world.listed(), "B Early Heir");
}

#[test]
fn a_tick_ends_after_the_last_step_in_its_period() {
    let capture = Binding::new().runner("capture");
    let mut world = builder().bind::<Probe>("on_update", capture).build().unwrap();
    let a = world.probe("A");
    world.step();
    world.destroy(a);
    // This tick runs from 20 to 40 ms, and has a capture step at 33.3.
    world.advance(Duration::from_millis(13));
    assert_eq!(world.state(a), CreationState::Destroyed);
    world.advance(Duration::from_millis(1));
    assert_eq!(world.state(a), CreationState::Removed);
}

#[test]
fn a_runner_with_nothing_to_run_does_not_hold_a_tick_open() {
    let (mut world, [a]) = world_with(["A"]);
    world.destroy(a);
    world.advance(Duration::from_millis(1));
    assert_eq!(world.state(a), CreationState::Removed);
}

#[test]
fn freed_ids_come_back_lowest_first_and_before_fresh_ones() {
    let (mut world, [a, b, c]) = world_with(["A", "B", "C"]);
    for doomed in [c, a, b] {
        world.destroy(doomed);
    }
    world.step();
    assert_eq!([(); 4].map(|()| parts(world.probe("N"))), [(0, 1), (1, 1), (2, 1), (3, 0)]);
}

#[test]
fn a_stale_reference_never_finds_a_later_holder_of_its_id() {
    let (mut world, [first]) = world_with(["First"]);
    let mut holder = first;
    for version in 1..=600 {
        world.destroy(holder);
        world.step();
        holder = world.probe("Heir");
        assert_eq!(parts(holder), (0, version));
        assert!(world.get(first).is_none() && !world.is_alive(first));
        world.destroy(first);
        assert!(world.is_alive(holder) && world.state(first).is_removed());
    }
}

#[entity]
struct Mote {}

#[test]
fn ids_come_back_for_idle_entities_in_a_world_with_no_players() {
    let mut world = World::builder().register::<Mote>().entity_limit(100).build().unwrap();
    for _ in 0..700 {
        for index in 0..100 {
            let mote = world.spawn::<Mote>(|_| ());
            assert_eq!(mote.id().index(), index);
            world.destroy(mote);
        }
        world.step();
    }
}

#[test]
fn references_and_order_survive_while_others_come_and_go() {
    let (mut world, mut random) = (world(), fastrand::Rng::with_seed(1));
    let mut living = Vec::new();
    for round in 0..100 {
        for _ in 0..random.u8(..8) {
            living.push((world.probe_with("P", |probe| probe.health = round), round));
        }
        for (doomed, _) in living.extract_if(.., |_| random.u8(..10) == 0) {
            world.destroy(doomed);
        }
        world.step();
        let listed: Vec<_> = world.iter::<Probe>().map(|(at, probe)| (at, probe.health)).collect();
        assert_eq!(listed, living);
        assert!(living.iter().all(|&(probe, health)| world.get(probe).unwrap().health == health));
    }
}
