//! What a load does to a world.

use std::time::Duration;

use entity_core::prelude::*;
use entity_core::{Timer, extend};
use entity_save::{LoadError, SaveError, Saves, load, save};

use crate::game::{Den, Score, Spark, Vault, Wolf, game};
use crate::{count, first, fresh, reloaded, sample};

#[test]
fn no_awkward_value_is_lost() {
    let mut world = fresh();
    let odd_nan = f32::from_bits(0xffc1_2345);
    world.spawn::<Vault>(|vault| {
        vault.fill();
        vault.floats.0 = odd_nan;
    });
    let loaded = reloaded(&world);
    assert_eq!(
        format!("{:?}", first::<Vault>(&loaded).1),
        format!("{:?}", first::<Vault>(&world).1)
    );
    assert_eq!(loaded.singleton::<Vault>().unwrap().floats.0.to_bits(), odd_nan.to_bits());
}

#[test]
fn references_to_the_dead_and_the_unsaved_stay_dead_and_apart() {
    let mut world = reloaded(&sample(game()));
    let grudges = first::<Wolf>(&world).1.grudges.clone();
    for _ in 0..20 {
        world.spawn::<Spark>(|_| ());
    }
    let mut alive: Vec<_> = grudges.iter().map(|(&it, &size)| (size, world.is_alive(it))).collect();
    alive.sort_unstable();
    assert_eq!(alive, [(1, true), (2, false), (3, false)]);
}

#[test]
fn a_hook_can_tell_that_its_entity_was_loaded() {
    let mut world = reloaded(&sample(game()));
    assert_eq!(world.iter::<Wolf>().filter(|(_, wolf)| wolf.was_loaded).count(), 2);
    assert_eq!(count(&world), 4, "the den has no second cub");
    let newcomer = world.spawn::<Wolf>(|_| ());
    assert!(!world.get(newcomer).unwrap().was_loaded);
}

#[test]
fn a_cooldown_has_as_long_to_go_at_another_tick_rate() {
    let bytes = save(&sample(game())).unwrap();
    let mut world = game().runner("robot", 128).build().unwrap();
    load(&mut world, &bytes).unwrap();
    assert_eq!(first::<Wolf>(&world).1.bite.remaining(&world), Duration::from_secs(2));
    (0..255).for_each(|_| world.step());
    assert_eq!(world.resource(), Some(&Score(7)));
    (0..2).for_each(|_| world.step());
    assert_eq!(world.resource(), Some(&Score(8)));
}

#[test]
fn references_from_before_a_load_are_dead_after_it() {
    let mut world = sample(game());
    let old: Vec<_> = world.iter::<dyn AnyEntity>().map(|(entity, _)| entity).collect();
    let bytes = save(&world).unwrap();
    load(&mut world, &bytes).unwrap();
    assert!(old.iter().all(|&entity| !world.is_alive(entity)));
}

#[test]
fn a_save_depends_neither_on_the_order_of_classes_nor_on_forks_and_resets() {
    let saves = Saves::new().game("wolves").version(1).resource::<Score>("score");
    let other = World::builder().register::<Vault>().register::<Spark>().register::<Den>();
    let bytes = save(&sample(game())).unwrap();
    assert_eq!(save(&sample(other.register::<Wolf>().plugin(saves))).unwrap(), bytes);
    assert_eq!(save(&sample(game()).fork().unwrap()).unwrap(), bytes);

    let mut world = sample(game());
    world.reset();
    load(&mut world, &bytes).unwrap();
    assert_eq!(save(&world.fork().unwrap()).unwrap(), save(&reloaded(&sample(game()))).unwrap());
}

#[derive(Default)]
struct Log(Vec<String>);

fn log(scope: &mut impl Scope, line: String) {
    scope.resource_mut::<Log>().unwrap().0.push(line);
}

#[entity(save)]
struct Spy {
    #[sync]
    #[init(1)]
    secret: u8,
    #[save]
    partner: Option<EntityRef<Spy>>,
    #[sync]
    #[save(skip)]
    cover: u8,
}

#[entity]
impl Spy {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        let partner = self.partner.and_then(|it| ctx.get(it)).map(|it| it.secret);
        log(ctx, format!("constructed {} {partner:?} {}", self.secret, self.cover));
    }

    fn on_late_constructed(&mut self, ctx: &mut Ctx<Self>) {
        log(ctx, format!("late {}", ctx.was_loaded()));
    }

    fn on_child_added(&mut self, ctx: &mut Ctx<Self>) {
        log(ctx, "child".into());
    }

    #[on_change(secret)]
    fn changed(&mut self, ctx: &mut Ctx<Self>, change: Change<u8>) {
        log(ctx, format!("from {} to {}", change.old(), change.current()));
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        ctx.spawn::<Spy>(|_| ());
        log(ctx, format!("{:?}", ctx.destroy_reason().unwrap()));
    }
}

#[test]
fn migrations_run_in_order_once_all_values_are_there_and_before_any_hook() {
    let spies = || World::builder().register::<Spy>().resource(Log::default());
    let mut world = spies().plugin(Saves::new().version(1)).build().unwrap();
    let older = world.spawn::<Spy>(|spy| (spy.secret, spy.cover) = (2, 9));
    let younger = world.spawn::<Spy>(|spy| spy.secret = 3);
    world.get_mut(older).unwrap().partner = Some(younger);
    world.set_parent(older, younger).unwrap();
    world.step();

    let each = |change: fn(u8) -> u8| {
        move |ctx: &mut Ctx<dyn AnyEntity>| {
            ctx.iter_mut::<Spy>().for_each(|(_, spy)| spy.secret = change(spy.secret));
        }
    };
    let saves = Saves::new().migrate(3, each(|it| it + 1)).migrate(2, each(|it| it * 10));
    let mut later = spies().plugin(saves.migrate(1, each(|_| 0))).build().unwrap();
    later.spawn::<Spy>(|_| ());
    later.step();
    later.insert_resource(Log::default());
    assert_eq!(load(&mut later, &save(&world).unwrap()).unwrap().version, 1);
    later.step();
    let expected = [
        "WorldCleared",
        "constructed 21 Some(31) 0",
        "constructed 31 None 0",
        "late true",
        "late true",
        "from 1 to 21",
        "from 1 to 31",
    ];
    assert_eq!(later.resource::<Log>().unwrap().0, expected);

    let error = load(&mut world, &save(&later).unwrap()).unwrap_err();
    assert!(matches!(error, LoadError::NewerGame { version: 3, current: 1, .. }), "{error}");
}

#[test]
fn a_rider_is_still_seated() {
    #[entity(save)]
    struct Cart(#[sync] f32);

    #[entity(save)]
    struct Rider(#[sync] Option<EntityRef<Cart>>, f32);

    #[entity]
    impl Rider {
        #[on_ride(0)]
        fn sit(&mut self, cart: &Cart) {
            self.1 = cart.0;
        }
    }

    let build = || World::builder().register::<Rider>().register::<Cart>().build().unwrap();
    let (mut world, mut loaded, mut copy) = (build(), build(), build());
    let cart = world.spawn::<Cart>(|cart| cart.0 = 5.0);
    world.spawn::<Rider>(|rider| rider.0 = Some(cart));
    load(&mut loaded, &save(&world).unwrap()).unwrap();
    entity_save::Scene::from_world(&world).unwrap().spawn(&mut copy).unwrap();
    for mut world in [loaded, copy] {
        world.step();
        assert_eq!(first::<Rider>(&world).1.1, 5.0);
    }
}

#[test]
fn a_value_that_no_longer_fits_is_named_and_changes_nothing() {
    #[entity(save)]
    #[save(name = "Den")]
    struct Changed {
        #[save]
        gold: String,
    }

    let mut world =
        World::builder().register::<Changed>().plugin(Saves::new().version(1)).build().unwrap();
    let kept = world.spawn::<Changed>(|_| ());
    let error = load(&mut world, &save(&sample(game())).unwrap()).unwrap_err().to_string();
    assert!(
        error.starts_with("`Den.gold` in the save does not fit this game: invalid type"),
        "{error}"
    );
    assert!(world.is_alive(kept) && world.time().is_zero());
    assert_eq!(world.spawn::<Changed>(|_| ()).id().index(), 1, "no id was used up");

    let error = save(&game().register::<Changed>().build().unwrap()).unwrap_err();
    assert!(matches!(error, SaveError::Ambiguous { .. }), "{error}");
}

#[test]
fn a_system_can_neither_save_nor_load() {
    let bytes = save(&fresh()).unwrap();
    let system = move |world: &mut World, _| {
        assert!(matches!(save(world), Err(SaveError::Busy)));
        assert!(matches!(load(world, &bytes), Err(LoadError::Busy)));
        world.insert_resource(Score(1));
    };
    let mut world = extend::add_system(game(), "saver", Phase::Control, Binding::new(), system)
        .build()
        .unwrap();
    world.step();
    assert_eq!(world.resource(), Some(&Score(1)));
}

#[test]
fn other_formats_are_refused_what_means_nothing_outside_a_world() {
    let error = ron::to_string(&EntityRef::<Wolf>::dangling()).unwrap_err().to_string();
    assert!(error.contains("only within a save or a scene"), "{error}");
    assert!(ron::to_string(&Timer::default()).is_err());
}

#[test]
fn serdes_own_attributes_work_in_saves_and_scenes() {
    use serde::{Deserialize, Serialize};

    use crate::game::Mood;

    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Inner {
        mood: Mood,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        maybe: Option<Option<u8>>,
    }

    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Number(f64),
        Flat {
            size: i64,
            #[serde(flatten)]
            inner: Inner,
        },
    }

    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "t", content = "c")]
    enum Adjacent {
        Unit,
        Pair(Mood, Untagged),
    }

    #[entity(save)]
    struct Bag(#[save] Vec<Adjacent>);

    let resting = Mood::Resting { until: Timer::default(), depth: 2 };
    let flat = |mood, maybe| Untagged::Flat { size: -3, inner: Inner { mood, maybe } };
    let values = vec![
        Adjacent::Unit,
        Adjacent::Pair(Mood::Calm, Untagged::Number(0.1)),
        Adjacent::Pair(Mood::Calm, flat(Mood::Hunting(EntityRef::dangling()), None)),
        Adjacent::Pair(resting.clone(), flat(resting, Some(None))),
        Adjacent::Pair(Mood::Calm, flat(Mood::Calm, Some(Some(1)))),
    ];
    let build = || World::builder().register::<Bag>().build().unwrap();
    let (mut world, mut loaded, mut copy) = (build(), build(), build());
    world.spawn::<Bag>(|bag| bag.0.clone_from(&values));
    load(&mut loaded, &save(&world).unwrap()).unwrap();
    assert_eq!(first::<Bag>(&loaded).1.0, values);
    entity_save::Scene::from_world(&world).unwrap().spawn(&mut copy).unwrap();
    assert_eq!(first::<Bag>(&copy).1.0, values);
}

#[test]
fn the_work_of_a_late_hook_is_done_once_whenever_the_save_is_made() {
    #[entity(save)]
    struct Hive {
        #[save]
        swarms: u8,
    }

    #[entity]
    impl Hive {
        fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
            self.swarms += if ctx.was_loaded() { 0 } else { 10 };
        }

        fn on_late_constructed(&mut self, ctx: &mut Ctx<Self>) {
            self.swarms += u8::from(!ctx.was_loaded());
        }
    }

    let hives = || World::builder().register::<Hive>();
    let mut world = hives().register::<Den>().build().unwrap();
    world.spawn::<Hive>(|_| ());
    world.step();
    world.spawn::<Hive>(|_| ());
    // The next game drops this one, which must not count as one of the new hives.
    world.spawn::<Den>(|_| ());
    for _ in 0..3 {
        let bytes = save(&world).unwrap();
        world = hives().build().unwrap();
        load(&mut world, &bytes).unwrap();
        world.spawn::<Hive>(|_| ());
    }
    world.step();
    assert_eq!(world.iter::<Hive>().map(|(_, hive)| hive.swarms).collect::<Vec<_>>(), [11; 5]);
}

#[test]
fn several_plugins_add_up() {
    let more = || {
        let doubling = Saves::new().resource::<String>("motto").migrate(2, |ctx| {
            ctx.resource_mut::<Score>().unwrap().0 *= 2;
        });
        game().plugin(doubling)
    };
    let mut world = more().resource("onward".to_owned()).build().unwrap();
    assert_eq!(load(&mut world, &save(&sample(game())).unwrap()).unwrap().version, 1);

    let mut later = more().build().unwrap();
    assert_eq!(load(&mut later, &save(&world).unwrap()).unwrap().version, 2);
    assert_eq!(later.resource(), Some(&Score(14)));
    assert_eq!(later.resource::<String>().unwrap(), "onward");
}

#[test]
#[should_panic(expected = "the game is named both \"wolves\" and \"bears\"")]
fn a_game_has_one_name() {
    let _ = game().plugin(Saves::new().game("bears"));
}

#[test]
fn a_float_that_a_narrower_field_cannot_hold_is_refused() {
    #[entity(save)]
    struct Star(#[save] f64);

    #[entity(save)]
    #[save(was = "Star")]
    struct Dwarf(#[save] f32);

    let narrowed = |mass: f64| {
        let mut old = World::builder().register::<Star>().build().unwrap();
        old.spawn::<Star>(|star| star.0 = mass);
        let mut new = World::builder().register::<Dwarf>().build().unwrap();
        load(&mut new, &save(&old).unwrap()).map(|_| first::<Dwarf>(&new).1.0)
    };
    assert_eq!([0.1, f64::INFINITY].map(|mass| narrowed(mass).unwrap()), [0.1, f32::INFINITY]);
    let error = narrowed(1e300).unwrap_err().to_string();
    assert!(error.contains("1e300 is too large for an `f32`"), "{error}");
}
