//! Sizes, counts and depths, at and past their limits.

use entity_core::prelude::*;
use entity_save::{LoadError, SaveError, Scene, load, save};

use crate::game::{Chain, Den, Vault, game, sealed};
use crate::{count, fresh, reloaded, scene};

#[entity(save)]
struct Pebble(#[save] u32);

fn pebbles(limit: u32) -> World {
    World::builder().register::<Pebble>().entity_limit(limit).build().unwrap()
}

/// The benchmark has a million.
#[test]
fn a_full_world_loads_into_itself_and_not_into_a_smaller_one() {
    const COUNT: u32 = 100_000;
    let mut world = pebbles(COUNT);
    for number in 0..COUNT {
        world.spawn::<Pebble>(|pebble| pebble.0 = number);
    }
    let bytes = save(&world).unwrap();
    load(&mut world, &bytes).unwrap();
    assert!(world.iter::<Pebble>().map(|(_, pebble)| pebble.0).eq(0..COUNT));

    let error = load(&mut pebbles(COUNT - 1), &bytes).unwrap_err();
    assert!(
        matches!(error, LoadError::TooLarge { .. }) && error.to_string().contains("entity_limit")
    );
}

#[test]
fn a_family_of_any_depth_goes_through_a_save_and_a_scene() {
    const DEPTH: usize = 5000;
    let mut world = fresh();
    let mut parent = world.spawn::<Den>(|_| ());
    for _ in 1..DEPTH {
        parent = world.spawn_with::<Den>(SpawnOptions::new().parent(parent), |_| ()).unwrap();
    }
    let mut copy = fresh();
    Scene::from_world(&world).unwrap().spawn(&mut copy).unwrap();
    for world in [reloaded(&world), copy] {
        let youngest = world.iter::<Den>().last().map(|(den, _)| den.any());
        assert_eq!(std::iter::successors(youngest, |&it| world.parent(it)).count(), DEPTH);
    }
}

fn chained(links: usize) -> World {
    let mut world = fresh();
    let chain = (0..links).fold(Chain(None), |rest, _| Chain(Some(Box::new(rest))));
    world.spawn::<Vault>(|vault| vault.chain = chain);
    world
}

#[test]
fn the_deepest_value_that_can_be_saved_can_be_loaded() {
    // The entity and the last link are a level each, and every other link is two.
    let deepest = chained(127);
    let loaded = reloaded(&deepest);
    assert!(
        loaded.singleton::<Vault>().unwrap().chain == deepest.singleton::<Vault>().unwrap().chain
    );
    let error = save(&chained(128)).unwrap_err();
    assert!(matches!(&error, SaveError::Value { path, .. } if path == "Vault.chain"), "{error}");
    assert!(Scene::from_world(&chained(511)).is_err());
}

#[test]
fn the_deepest_values_fit_the_stack_of_a_main_thread_on_windows() {
    #[derive(Default, serde::Serialize, serde::Deserialize)]
    enum Branch {
        #[default]
        Leaf,
        Fork(Box<Branch>),
    }

    #[entity(save)]
    struct Tree(#[save] Branch);

    let grown = |depth| {
        let mut world = World::builder().register::<Tree>().build().unwrap();
        let branch = (0..depth).fold(Branch::Leaf, |rest, _| Branch::Fork(Box::new(rest)));
        world.spawn::<Tree>(|tree| tree.0 = branch);
        world
    };
    let check = move || {
        let (mut world, bytes) = (grown(0), save(&grown(255)).unwrap());
        load(&mut world, &bytes).unwrap();
        assert_eq!(save(&world).unwrap(), bytes);
        assert!(save(&grown(256)).is_err());

        let written = (50..256).map_while(|depth| Scene::from_world(&grown(depth)).ok());
        written.last().unwrap().spawn(&mut world).unwrap();
        assert_eq!(count(&world), 2);
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_file_that_claims_too_much_is_refused_with_no_allocation_for_it() {
    let bytes = save(&fresh()).unwrap();
    let body = &bytes[24..bytes.len() - 4];
    // It ends with no entities, one resource that is absent, and no values.
    let head = body.strip_suffix(b"\x80\xa1\x65score\xf6\x80").unwrap();
    let many = sealed(1, &[head, b"\x9a\x10\x00\x00\x00"].concat());
    let fewer = sealed(1, &[head, b"\x9a\x00\xff\xff\xff"].concat());
    let mut long = [&b"\x89ENTSV\r\n\x01\0\0\0"[..], &(10_u64 << 30).to_le_bytes()].concat();
    long.extend(crc32fast::hash(&long).to_le_bytes());

    let mut world = fresh();
    let memory = allocation_counter::measure(|| {
        assert!(matches!(load(&mut world, &many), Err(LoadError::TooLarge { .. })));
        assert!(matches!(load(&mut world, &long), Err(LoadError::TooLarge { .. })));
        assert!(matches!(load(&mut world, &fewer), Err(LoadError::Damaged { .. })));
    });
    assert!(memory.bytes_max < 16 << 10);
}

#[test]
fn nesting_past_the_limit_is_an_error_and_no_overflow() {
    let bytes = save(&chained(0)).unwrap();
    let body = &bytes[24..bytes.len() - 4];
    let at = body.windows(6).position(|it| it == b"\x65chain").unwrap() + 6;
    let deep = [&body[..at], &b"\xdaSome".repeat(10_000), &body[at..]].concat();
    let error = load(&mut fresh(), &sealed(1, &deep)).unwrap_err().to_string();
    assert!(error.contains("nested more than 256 deep"), "{error}");

    for open in ["(entity: Den(), children: [", "(entity: Den(gold: ["] {
        let text = format!("[{}", open.repeat(10_000));
        let error = Scene::from_bytes(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains("nested too deeply"), "{error}");
    }
}

#[test]
fn a_scene_nests_sixty_deep() {
    let family = format!("[{}{}]", "(entity: Den(), children: [".repeat(60), "])".repeat(60));
    let chain =
        format!("[(entity: Vault(chain: {}(None){}))]", "(Some(".repeat(29), "))".repeat(29));
    let mut world = fresh();
    scene(&family).spawn(&mut world).unwrap();
    scene(&chain).spawn(&mut world).unwrap();
    assert_eq!(count(&world), 61);
    assert!(
        world.singleton::<Vault>().unwrap().chain
            == chained(29).singleton::<Vault>().unwrap().chain
    );
}

#[test]
fn a_large_scene_spawns_whole_or_not_at_all() {
    let lines = (0..10_000).map(|it| format!("(name: \"{it}\", entity: Den(gold: {it})),\n"));
    let level = scene(&format!("[\n{}]", lines.collect::<String>()));
    let mut world = game().entity_limit(15_000).build().unwrap();
    let last = level.spawn(&mut world).unwrap().get::<Den>("9999").unwrap();
    assert_eq!(world.get(last).unwrap().gold, 9999);
    assert_eq!(level.spawn(&mut world).unwrap_err().position(), Some((5002, 24)));
    assert_eq!(count(&world), 10_000);
}
