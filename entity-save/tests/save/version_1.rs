//! The files in `fixtures` stand for those that users have. They are never edited or written again,
//! and every release must open them.
//!
//! The save is of `sample` as it was then, with a `Crate`, a `Ghost` that had a child `Crate`, a
//! third `Wolf` that was just spawned, and a resource "weather". The game below has changed since.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use entity_core::Timer;
use entity_core::prelude::*;
use entity_rapier::{dim2, dim3};
use entity_save::{Dropped, Saves, Scene, load};
use serde::{Deserialize, Serialize};

use crate::first;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Points(u64);

/// Was `Body`.
#[entity(part, save)]
#[save(removed = "position")]
struct Flesh {
    #[save]
    pulse: Timer,
    #[save(was = ["hp", "health"])]
    life: Option<u32>,
    #[save]
    #[init(12)]
    armour: u8,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
enum Mood {
    #[serde(alias = "Resting")]
    Asleep {
        #[serde(default)]
        dream: String,
        depth: f32,
        until: Timer,
    },
    Hunting(EntityRef<Hound>),
    #[default]
    Calm,
}

#[entity(save)]
#[save(was = "Wolf", removed = "memory")]
struct Hound {
    #[save]
    grudges: BTreeMap<EntityRef, u8>,
    #[part]
    #[save(was = "body")]
    flesh: Flesh,
    #[save]
    mood: Mood,
    #[save]
    home: Option<EntityRef<Den>>,
    #[save]
    bite: Timer,
    is_newborn: bool,
}

#[entity]
impl Hound {
    fn on_late_constructed(&mut self, ctx: &mut Ctx<Self>) {
        self.is_newborn = !ctx.was_loaded();
    }
}

#[entity(save)]
#[save(removed = ["cubs"])]
struct Den {
    #[save(was = "gold")]
    coins: u64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Trap {
    Pit { owner: EntityRef, reset: Timer },
}

#[derive(Default, Serialize, Deserialize)]
struct Pouch {
    #[serde(alias = "n")]
    count: u8,
    label: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Chain(Option<Box<Chain>>);

#[entity(save, singleton)]
struct Vault {
    #[save]
    floats: (f32, f64, f32),
    #[save]
    wide: (u128, i128, i128, u64, i64),
    #[save]
    maybe: Vec<Option<Option<Option<()>>>>,
    #[save]
    grid: BTreeMap<(i8, i8), Result<u8, String>>,
    #[save]
    long: Vec<[u8; 2]>,
    #[save]
    rare: (char, String, Duration, Option<u8>, std::ops::Range<i8>, (), bool),
    #[save]
    queue: Vec<BTreeSet<EntityRef>>,
    #[save]
    trap: Option<Trap>,
    #[save]
    pouch: Pouch,
    #[save]
    chain: Chain,
    #[save]
    sprite: u32,
}

#[entity(save)]
struct Crate(
    #[save] dim2::Transform,
    #[save] dim2::Velocity,
    #[save] dim3::Transform,
    #[save] dim3::Velocity,
);

fn changed_game() -> World {
    let saves = Saves::new().game("wolves").resource::<Points>("score").migrate(2, |ctx| {
        ctx.iter_mut::<Den>().for_each(|(_, den)| den.coins *= 100);
    });
    let game = World::builder().register::<Crate>().register::<Vault>().register::<Den>();
    game.register::<Hound>().runner("robot", 60).plugin(saves).build().unwrap()
}

/// What both files hold.
fn check(world: &World) {
    let ((leader, hound), (den, _)) = (first::<Hound>(world), first::<Den>(world));
    let cub = world.iter::<Hound>().nth(1).unwrap().0.any();
    assert_eq!(world.children(den).collect::<Vec<_>>(), [leader.any(), cub]);
    assert_eq!((world.tag(den), hound.home), (Some("cave"), Some(den)));
    assert_eq!((hound.flesh.life, hound.flesh.armour), (Some(40), 12));
    let after = Timer::after(world, Duration::from_secs(2));
    let every = Timer::every(world, Duration::from_millis(500));
    assert_eq!((hound.bite, hound.flesh.pulse), (after, every));
    assert_eq!(hound.mood, Mood::Asleep { dream: String::new(), depth: 3.0, until: after });
    assert_eq!((hound.grudges.len(), hound.grudges[&cub]), (3, 1));
    assert_eq!(hound.grudges.keys().filter(|&&it| world.is_alive(it)).count(), 1);

    let vault = world.singleton::<Vault>().unwrap();
    assert_eq!(format!("{:?}", vault.floats), "(NaN, -inf, -0.0)");
    assert_eq!(vault.wide, (u128::MAX, i128::MIN, -(1 << 64), u64::MAX, i64::MIN));
    assert_eq!(vault.maybe, [None, Some(None), Some(Some(None)), Some(Some(Some(())))]);
    assert_eq!(vault.grid, [((-1, 2), Ok(3)), ((4, 5), Err("a \"b\"\r\n".into()))].into());
    assert_eq!(vault.rare, ('é', "text".into(), Duration::new(3, 4), Some(5), -1..6, (), true));
    assert_eq!(vault.queue, [[cub, EntityRef::dangling()].into()]);
    assert_eq!(vault.trap, Some(Trap::Pit { owner: leader.any(), reset: every }));
    assert_eq!((vault.pouch.count, &*vault.pouch.label, vault.sprite), (2, "salt", 9));
    assert_eq!(format!("{:?}", vault.chain), "Chain(Some(Chain(None)))");

    let Crate(flat, sliding, solid, flying) = first::<Crate>(world).1;
    assert_eq!((flat.translation.to_array(), flat.rotation), ([1.0, 2.0], 0.5));
    assert_eq!((sliding.linear.to_array(), sliding.angular), ([3.0, 4.0], 5.0));
    assert_eq!((solid.translation.z, solid.rotation.to_array()), (3.0, [0.0, 1.0, 0.0, 0.0]));
    assert_eq!((flying.linear.z, flying.angular.to_array()), (6.0, [7.0, 8.0, 9.0]));
}

#[test]
fn the_save_opens_in_a_game_that_has_changed() {
    let mut world = changed_game();
    let report = load(&mut world, include_bytes!("fixtures/version-1.save")).unwrap();
    check(&world);
    assert_eq!((report.version, world.time()), (1, Duration::from_millis(25)));
    assert_eq!((first::<Den>(&world).1.coins, world.resource()), (3000, Some(&Points(7))));
    assert_eq!(world.singleton::<Vault>().unwrap().long[32], [7, 8]);
    world.step();
    assert!(world.iter::<Hound>().map(|(_, hound)| hound.is_newborn).eq([false, false, true]));
    assert_eq!(world.parent(world.iter::<Crate>().nth(1).unwrap().0), None);

    let dropped = report.dropped.iter().map(|dropped| match dropped {
        Dropped::Class { name, count, .. } => format!("{count} {name}"),
        Dropped::Field { path, count, .. } => format!("{count} {path}"),
        other => other.to_string(),
    });
    let expected = [
        "1 Ghost",
        "the resource \"weather\", which this game does not save",
        "1 Den.cubs",
        "3 Hound.body.position",
        "3 Hound.memory",
    ];
    assert_eq!(dropped.collect::<Vec<_>>(), expected);
}

#[test]
fn the_scene_opens_in_a_game_that_has_changed() {
    let mut world = changed_game();
    let scene = Scene::from_bytes(include_bytes!("fixtures/version-1.ron")).unwrap();
    scene.spawn(&mut world).unwrap();
    check(&world);
    assert_eq!(first::<Den>(&world).1.coins, 30);
}
