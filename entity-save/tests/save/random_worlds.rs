//! A loaded world runs on as the original does.

use std::collections::BTreeMap;
use std::time::Duration;

use entity_core::Timer;
use entity_core::prelude::*;
use entity_save::{load, save};
use fastrand::Rng;

use crate::game::{Den, Mood, Score, Spark, Vault, Wolf, game};

fn timer(world: &World, rng: &mut Rng) -> Timer {
    let span = Duration::from_micros(rng.u64(1000..400_000));
    [Timer::default(), Timer::after(world, span), Timer::every(world, span)][rng.usize(..3)]
}

fn meddle(world: &mut World, rng: &mut Rng, ever: &mut Vec<EntityRef>) {
    let [a, b] =
        [(); 2].map(|()| rng.choice(ever.iter().copied()).unwrap_or(EntityRef::dangling()));
    match rng.u8(..10) {
        0 | 1 => ever.push(world.spawn::<Wolf>(|wolf| wolf.memory = rng.u64(..)).any()),
        2 => ever.push(world.spawn::<Den>(|den| den.cubs = rng.u8(..3)).any()),
        3 => ever.push(world.spawn::<Spark>(|_| ()).any()),
        4 => drop(world.destroy(a)),
        // A save has no place for a parent that is not saved.
        5 if world.cast::<Spark>(b).is_none() => drop(world.set_parent(a, b)),
        6 => world.set_tag(a, rng.choice(["red", "blue"]).unwrap()),
        _ => {
            let [pulse, bite, until] = [(); 3].map(|()| timer(world, rng));
            let other = if world.cast::<Spark>(b).is_none() { b } else { a };
            let Some(wolf) = world.cast::<Wolf>(a).and_then(|it| world.get_mut(it)) else { return };
            (wolf.body.pulse, wolf.bite) = (pulse, bite);
            wolf.grudges.insert(other, rng.u8(..));
            let prey = EntityRef::from_id(other.id());
            wolf.mood =
                if rng.bool() { Mood::Hunting(prey) } else { Mood::Resting { until, depth: 1 } };
        }
    }
}

/// All that a game can see of the saved entities, without going through a save.
fn observe(world: &World) -> Vec<String> {
    let all = world.iter::<dyn AnyEntity>().map(|(entity, _)| entity);
    let saved: Vec<_> = all.filter(|&entity| world.cast::<Spark>(entity).is_none()).collect();
    let places: BTreeMap<_, _> = saved.iter().copied().zip(0..).collect();
    let place = |entity: EntityRef| places.get(&entity);
    let describe = |&entity: &EntityRef| {
        let wolf = world.cast::<Wolf>(entity).and_then(|wolf| world.get(wolf)).map(|wolf| {
            let mood = match wolf.mood {
                Mood::Hunting(prey) => format!("{:?}", place(prey.any())),
                ref other => format!("{other:?}"),
            };
            let grudges =
                wolf.grudges.iter().filter_map(|(&it, grudge)| Some((place(it)?, grudge)));
            let grudges = (grudges.collect::<Vec<_>>(), wolf.grudges.len());
            let home = wolf.home.map(|home| place(home.any()));
            let body = (wolf.body.position, wolf.body.health, wolf.body.pulse);
            format!("{:?}", (body, mood, home, grudges, wolf.bite, wolf.memory))
        });
        let parent = world.parent(entity).map(place);
        format!("{:?}", (world.class_name(entity), parent, world.tag(entity), wolf))
    };
    let steps = ["robot", "capture"].map(|runner| world.step_count(runner));
    let rest = format!("{:?}", (world.time(), steps, world.resource::<Score>()));
    saved.iter().map(describe).chain([rest]).collect()
}

#[test]
fn a_random_world_saved_at_a_random_time_runs_on_as_the_original_does() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let (tick, capture) = (rng.u32(20..100), rng.u32(10..150));
        let build = || game().runner("robot", tick).runner("capture", capture).build().unwrap();
        let frame = |rng: &mut Rng| Duration::from_micros(rng.u64(..40_000));
        let (mut original, mut ever) = (build(), Vec::new());
        if rng.bool() {
            original.insert_resource(Score(seed));
            original.spawn::<Vault>(Vault::fill);
        }
        for _ in 0..rng.u32(..30) {
            (0..rng.u8(..6)).for_each(|_| meddle(&mut original, rng, &mut ever));
            original.advance(frame(rng));
        }
        (0..rng.u8(..3)).for_each(|_| meddle(&mut original, rng, &mut ever));

        let bytes = save(&original).unwrap();
        let mut loaded = build();
        if seed % 2 == 1 {
            loaded.insert_resource(Score(1));
            (0..20).for_each(|_| meddle(&mut loaded, rng, &mut Vec::new()));
            loaded.advance(frame(rng) * 5);
        }
        assert_eq!(load(&mut loaded, &bytes).unwrap().dropped, [], "seed {seed}");
        for _ in 0..20 {
            assert_eq!(observe(&loaded), observe(&original), "seed {seed}");
            let elapsed = frame(rng);
            assert_eq!(loaded.advance(elapsed), original.advance(elapsed));
        }
    }
}
