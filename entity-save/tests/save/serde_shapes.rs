//! The library's own values within the shapes that serde buffers, and values that do not read back.

use std::collections::BTreeMap;
use std::time::Duration;

use entity_core::Timer;
use entity_core::prelude::*;
use entity_save::{Scene, load, save};
use serde::{Deserialize, Serialize};

use crate::first;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Loot {
    Coins(i64),
    Pet(EntityRef<Chest>),
    Gems { gems: u8 },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Lock {
    #[default]
    Open,
    Timed(Timer),
    Keyed {
        key: EntityRef,
        since: Timer,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Lid {
    weight: u8,
    #[serde(flatten)]
    lock: Lock,
}

#[derive(Default, Serialize, Deserialize)]
struct Lopsided {
    #[serde(skip_serializing_if = "String::is_empty")]
    label: String,
    count: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Damage(u32);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Element {
    Fire,
    Ice(u128),
    Wind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Blows {
    Many(Vec<u32>),
    One(Damage),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Trap {
    Spike { damage: Damage, reset: Timer },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "with")]
enum Curse {
    Burn { element: Element, damage: Damage },
}

type Guards = (Trap, Curse, [Blows; 2], BTreeMap<Element, char>);

#[entity(save)]
struct Chest {
    #[save]
    guards: Option<Guards>,
    #[save]
    loot: Vec<Loot>,
    #[save]
    lids: Vec<Lid>,
    #[save]
    lopsided: Option<Lopsided>,
}

#[entity(save)]
struct Key;

fn chests() -> World {
    World::builder().register::<Chest>().register::<Key>().build().unwrap()
}

/// What a save of the world gives, and what a scene of it does. The ids are the same in all three.
fn copies(world: &World) -> [World; 2] {
    let (mut loaded, mut spawned) = (chests(), chests());
    load(&mut loaded, &save(world).unwrap()).unwrap();
    Scene::from_world(world).unwrap().spawn(&mut spawned).unwrap();
    [loaded, spawned]
}

#[test]
fn an_untagged_enum_tells_a_reference_from_a_number() {
    let mut world = chests();
    let chest = world.spawn::<Chest>(|_| ());
    let loot = vec![Loot::Pet(chest), Loot::Coins(0), Loot::Coins(-1), Loot::Gems { gems: 0 }];
    world.get_mut(chest).unwrap().loot = loot.clone();
    for copy in copies(&world) {
        assert_eq!(first::<Chest>(&copy).1.loot, loot);
    }
}

#[test]
fn timers_and_references_go_through_a_flattened_enum() {
    let mut world = chests();
    let key = world.spawn::<Key>(|_| ()).any();
    let every = Timer::every(&world, Duration::from_millis(500));
    let locks = [Lock::Timed(every), Lock::Keyed { key, since: Timer::default() }];
    let lids = locks.map(|lock| Lid { weight: 2, lock }).to_vec();
    world.spawn::<Chest>(|chest| chest.lids = lids.clone());
    for copy in copies(&world) {
        assert_eq!(first::<Chest>(&copy).1.lids, lids);
    }
}

#[test]
fn newtypes_enums_and_stopped_timers_go_through_tagged_enums() {
    let guards = Some((
        Trap::Spike { damage: Damage(3), reset: Timer::default() },
        Curse::Burn { element: Element::Fire, damage: Damage(4) },
        [Blows::One(Damage(7)), Blows::Many(vec![7])],
        [(Element::Fire, '\r'), (Element::Wind, '\n'), (Element::Ice(u128::MAX), '\'')].into(),
    ));
    let mut world = chests();
    world.spawn::<Chest>(|chest| chest.guards = guards.clone());
    for copy in copies(&world) {
        assert_eq!(first::<Chest>(&copy).1.guards, guards);
    }

    let text = Scene::from_world(&world).unwrap().to_string();
    for (from, to) in [("damage: 3", "damage: 3, damage: 5"), ("{Fire:", "{Fire: 'a', Fire:")] {
        let error = Scene::from_bytes(text.replace(from, to).as_bytes()).unwrap_err();
        assert!(error.to_string().contains("is given twice"), "{error}");
    }
}

#[test]
fn a_reference_to_the_wrong_class_is_written_to_a_scene_as_dead() {
    let mut world = chests();
    let not_a_chest = EntityRef::from_id(world.spawn::<Key>(|_| ()).id());
    world.spawn::<Chest>(|chest| chest.loot = vec![Loot::Pet(not_a_chest)]);
    for copy in copies(&world) {
        let [Loot::Pet(pet)] = first::<Chest>(&copy).1.loot[..] else { panic!("it is no pet") };
        assert!(copy.get(pet).is_none());
    }
}

#[test]
fn a_scene_that_could_not_be_spawned_is_not_written() {
    let mut world = chests();
    world.spawn::<Chest>(|chest| chest.lopsided = Some(Lopsided::default()));
    let error = Scene::from_world(&world).unwrap_err().to_string();
    assert!(error.contains("read back: in `Chest.lopsided`") && error.contains("label"), "{error}");
}
