//! Reaching other entities, tags, singletons and resources.

use entity_core::LookupError;
use entity_core::prelude::*;

use crate::probe::{Hook, Probe, Probing, builder, world, world_with};

fn listed_mut(scope: &mut impl Scope) -> String {
    let found: Vec<_> = scope.iter_mut::<Probe>().map(|(at, probe)| (at, probe.name)).collect();
    assert!(found.iter().all(|&(probe, name)| scope.name(probe) == name));
    scope.names(found.into_iter().map(|(probe, _)| probe))
}

/// Checks that every way to find probes gives exactly these.
#[track_caller]
fn check_reach(scope: &mut impl Scope, names: &str) {
    assert_eq!(scope.listed(), names);
    assert_eq!(listed_mut(scope), names);
    let mut visited = Vec::new();
    scope.for_each::<Probe>(|_, ctx| visited.push(ctx.me()));
    assert_eq!(scope.names(visited.clone()), names);
    let any = |found: &[EntityRef]| visited.iter().all(|probe| found.contains(&probe.any()));
    assert!(any(&scope.iter::<dyn AnyEntity>().map(|(at, _)| at).collect::<Vec<_>>()));
    assert!(any(&scope.iter_mut::<dyn AnyEntity>().map(|(at, _)| at).collect::<Vec<_>>()));
    for probe in visited {
        let name = scope.name(probe);
        assert_eq!(scope.get(probe).unwrap().name, name);
        assert_eq!(scope.lookup().get(probe).unwrap().name, name);
        assert_eq!(scope.get_mut(probe).unwrap().name, name);
    }
}

#[test]
fn a_step_hook_reaches_the_rest_of_its_own_class_and_what_it_spawns() {
    for (running, others) in ["B C D", "A C D", "A B D", "A B C"].into_iter().enumerate() {
        let (mut world, probes) = world_with(["A", "B", "C", "D"]);
        world.on(probes[running], Hook::Update, move |_, ctx| {
            check_reach(ctx, others);
            ctx.probe("N");
            check_reach(ctx, &format!("{others} N"));
            ctx.iter_mut::<Probe>().for_each(|(_, probe)| probe.health = 1);
        });
        world.step();
        let untouched = world.iter::<Probe>().filter(|(_, probe)| probe.health == 100);
        assert!(untouched.map(|(probe, _)| probe).eq([probes[running]]));
    }
}

#[entity]
struct Clerk {}

#[test]
fn a_nested_with_reaches_all_but_the_entities_that_are_lent() {
    let mut world = builder().register::<Clerk>().build().unwrap();
    let clerk = world.spawn::<Clerk>(|_| ());
    let [_, b, c, d, _] = ["A", "B", "C", "D", "E"].map(|name| world.probe(name));
    world.on(c, Hook::Update, move |_, ctx| {
        let innermost = ctx.with(b, |_, ctx| {
            check_reach(ctx, "A D E");
            ctx.with(clerk, |_, ctx| {
                let new = ctx.probe("N");
                ctx.destroy(d);
                check_reach(ctx, "A E N");
                assert_eq!(ctx.iter::<Clerk>().count(), 0);
                ctx.with(new, |_, ctx| check_reach(ctx, "A E"))
            })
        });
        assert_eq!(innermost, Some(Some(Some(()))));
        check_reach(ctx, "A B E N");
    });
    world.step();
    check_reach(&mut world, "A B C E N");
}

#[test]
fn many_spawns_in_a_step_hook_leave_the_running_entity_in_place() {
    let (mut world, [a, _]) = world_with(["A", "B"]);
    world.on(a, Hook::Update, |a, ctx| {
        for _ in 0..1000 {
            a.other = Some(ctx.probe("N"));
            a.health += 1;
        }
    });
    world.step();
    assert_eq!((world.get(a).unwrap().health, world.iter::<Probe>().count()), (1100, 1002));
}

#[test]
fn a_running_or_lent_entity_is_alive_but_cannot_be_borrowed_again() {
    let (mut world, [a, b]) = world_with(["A", "B"]);
    world.on(a, Hook::Update, move |_, ctx| {
        ctx.with(b, |_, ctx| {
            for busy in [a, b] {
                assert!(ctx.is_alive(busy) && ctx.get(busy).is_none());
                assert!(ctx.get_mut(busy).is_none() && ctx.get_mut(busy.any()).is_none());
                assert_eq!(ctx.with(busy, |_, _| ()), None);
                assert_eq!(ctx.try_get(busy).err(), Some(LookupError::Running));
                ctx.note(ctx.name(busy));
            }
        });
    });
    world.step();
    world.expect(&["A", "B"]);
}

#[test]
fn with_gives_the_result_and_runs_the_hooks_that_it_caused() {
    let (mut world, [a]) = world_with(["A"]);
    let name = world.with(a, |a, ctx| {
        ctx.destroy(ctx.me());
        ctx.note("returns");
        a.name
    });
    assert_eq!(name, Some("A"));
    world.expect(&["returns", "A.destroy"]);
}

#[test]
fn for_each_passes_over_what_is_destroyed_or_spawned_meanwhile() {
    let (mut world, [a, b, _]) = world_with(["A", "B", "C"]);
    world.for_each::<Probe>(|probe, ctx| {
        ctx.note(probe.name);
        if ctx.me() == a {
            ctx.destroy(b);
            ctx.probe("N");
        }
    });
    world.expect(&["A", "B.destroy", "N.constructed", "C"]);
}

#[test]
fn tags_find_the_living_in_creation_order() {
    let (mut world, [a, b, c]) = world_with(["A", "B", "C"]);
    for probe in [c, a, b] {
        world.set_tag(probe, "red");
    }
    assert_eq!(world.names(world.tagged("red")), "A B C");
    world.set_tag(a, String::from("blue"));
    world.clear_tag(b);
    assert_eq!([a, b, c].map(|probe| world.tag(probe)), [Some("blue"), None, Some("red")]);
    assert_eq!(world.names(world.tagged("red")), "C");

    world.destroy(c);
    world.step();
    let heir = world.probe("Heir");
    assert_eq!((world.tag(heir), world.tagged("red").count()), (None, 0));
}

#[entity(singleton)]
struct Level {
    number: u8,
}

#[test]
fn a_singleton_can_be_replaced_as_soon_as_it_is_destroyed() {
    let mut world = World::builder().register::<Level>().build().unwrap();
    assert_eq!(world.singleton_ref::<Level>(), None);
    let first = world.spawn::<Level>(|_| ());
    let second = world.with(first, |level, ctx| {
        assert_eq!(ctx.singleton_ref::<Level>(), Some(first));
        ctx.destroy(first);
        assert_eq!(ctx.singleton_ref::<Level>(), None);
        ctx.spawn::<Level>(|next| next.number = level.number + 1)
    });
    assert_eq!(world.singleton_ref::<Level>(), second);
    assert_eq!(world.get(second.unwrap()).unwrap().number, 1);
}

#[test]
fn resources_are_reached_by_type_from_hooks_and_from_the_main_loop() {
    let mut world = builder().resource(1_u32).resource(2_u32).build().unwrap();
    world.probe_with("A", |a| {
        a.on(Hook::Constructed, |_, ctx| *ctx.resource_mut::<u32>().unwrap() += 10);
    });
    assert_eq!(world.insert_resource(3_u32), Some(12));
    assert_eq!(world.remove_resource::<u32>(), Some(3));
    assert_eq!(world.resource::<u32>(), None);
    assert_eq!(world.with_resource(|_: &mut u32, _| ()), None);
}

#[test]
fn a_resource_can_be_held_while_looping() {
    let mut world = world();
    world.insert_resource(Vec::<&str>::new());
    world.probe("A");
    world.probe("B");
    world.with_resource(|canvas: &mut Vec<&str>, world| {
        assert!(world.resource::<Vec<&str>>().is_none());
        world.for_each::<Probe>(|probe, _| canvas.push(probe.name));
    });
    assert_eq!(world.resource::<Vec<&str>>().unwrap(), &["A", "B"]);
}

#[test]
fn a_lookup_finds_neither_the_gone_nor_another_class() {
    #[entity]
    struct Rock(u32);
    #[entity]
    struct Tree(u32);

    let mut world = World::builder().register::<Rock>().register::<Tree>().build().unwrap();
    let tree = world.spawn::<Tree>(|tree| tree.0 = 1);
    let old = world.spawn::<Rock>(|rock| rock.0 = 2);
    world.destroy(old);
    assert!(world.lookup().get(old).is_none());
    world.step();
    let new = world.spawn::<Rock>(|rock| rock.0 = 3);

    let rocks = world.lookup::<Rock>();
    assert_eq!(rocks.get(new).map(|rock| rock.0), Some(3));
    assert!(rocks.get(old).is_none());
    assert!(rocks.get(EntityRef::from_id(tree.id())).is_none());
    assert_eq!(world.lookup().get(tree).map(|tree| tree.0), Some(1));
}

#[test]
fn a_singleton_is_read_and_written_by_its_class() {
    #[entity(singleton)]
    struct Score(u32);

    let mut world = World::builder().register::<Score>().build().unwrap();
    assert!(world.singleton::<Score>().is_none());
    world.spawn::<Score>(|score| score.0 = 1);
    world.singleton_mut::<Score>().unwrap().0 += 1;
    assert_eq!(world.singleton::<Score>().unwrap().0, 2);
}
