//! A world stays sound after a hook panics.

use std::time::Duration;

use entity_core::prelude::*;

use crate::probe::{Hook, Probe, Probing, adopt, builder, panic_of, world, world_with};

fn fail(_: &mut Probe, _: &mut Ctx<Probe>) {
    panic!("boom");
}

#[test]
fn the_rest_of_a_step_is_skipped_and_never_repeated() {
    let (mut world, [_, b, _]) = world_with(["A", "B", "C"]);
    world.show(&[Hook::Update]);
    world.on(b, Hook::Update, fail);
    assert_eq!(panic_of(|| world.step()), "boom");
    world.expect(&["A.update", "B.update"]);
    assert_eq!((world.listed().as_str(), world.tick()), ("A B C", 2));
    world.step();
    world.expect(&["A.update", "B.update", "C.update"]);
    assert_eq!((world.tick(), world.time()), (3, Duration::from_millis(60)));
}

#[test]
fn what_a_hook_did_before_it_panicked_gets_its_hooks_at_the_next_call() {
    let (mut world, [a, x]) = world_with(["A", "X"]);
    world.show(&[Hook::Update]);
    world.on(a, Hook::Update, move |a, ctx| {
        ctx.probe("N");
        ctx.destroy(x);
        fail(a, ctx);
    });
    panic_of(|| world.step());
    world.expect(&["A.update"]);
    assert_eq!(world.listed(), "A N");
    world.step();
    world.expect(&["N.constructed", "X.destroy", "N.late", "A.update", "N.update"]);
}

/// Takes a family through every hook, with a panic in one of them, and gives what was logged.
fn life_story(failing: Option<Hook>) -> Vec<String> {
    let (mut world, [keeper]) = world_with(["K"]);
    world.show(&[Hook::Change]);
    let init = move |probe: &mut Probe| failing.into_iter().for_each(|hook| probe.on(hook, fail));
    let mut panics = 0;
    let mut act = |world: &mut World, act: &dyn Fn(&mut World)| {
        let attempt = |world: &mut World, act: &dyn Fn(&mut World)| {
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| act(world))).is_ok()
        };
        panics += u32::from(!attempt(world, act));
        while !attempt(world, &|world| _ = world.advance(Duration::from_millis(20))) {
            panics += 1;
        }
    };
    let find = |world: &World, name| world.iter::<Probe>().find(|(_, p)| p.name == name).unwrap().0;

    act(&mut world, &|world| {
        world.with(keeper, |_, ctx| {
            let parent = ctx.probe_with("P", init);
            for name in ["C1", "C2", "C3"] {
                ctx.probe_as(name, SpawnOptions::new().parent(parent), init);
            }
        });
    });
    assert_eq!(world.listed(), "K P C1 C2 C3");
    act(&mut world, &|world| world.get_mut(find(world, "C1")).unwrap().health = 1);
    act(&mut world, &|world| _ = world.destroy(find(world, "C3")));
    act(&mut world, &|world| _ = world.destroy(find(world, "P")));
    assert_eq!(world.listed(), "K");
    assert_eq!(panics > 0, failing.is_some(), "{failing:?}");
    world.log().take()
}

#[test]
fn a_panic_in_any_hook_loses_and_repeats_no_life_hook() {
    use Hook::*;
    let undisturbed = life_story(None);
    let life = [Constructed, LateConstructed, Destroy, Change];
    let family = [BeforeParentDestroy, ParentChanged, ChildAdded, ChildRemoved];
    for hook in life.into_iter().chain(family).chain([Update, FrameStart, FrameEnd]) {
        assert_eq!(life_story(Some(hook)), undisturbed, "{hook:?}");
    }
}

#[test]
fn a_cascade_goes_on_at_the_next_call() {
    let (mut world, [p, c]) = world_with(["P", "C"]);
    adopt(&mut world, &[(c, p)]);
    world.on(p, Hook::Destroy, fail);
    panic_of(|| world.destroy(p));
    world.expect(&["C.before_parent_destroy(P)", "P.destroy"]);
    world.probe("N");
    world.expect(&["C.destroy", "N.constructed"]);
}

#[test]
fn a_handler_that_panics_stays_subscribed_and_the_others_still_hear() {
    let (mut world, [a, b]) = world_with(["A", "B"]);
    for probe in [a, b] {
        world.with(probe, |_, ctx| {
            ctx.subscribe(a, |probe, ctx, &number: &i32| {
                ctx.note(format!("{} {number}", probe.name));
                assert_ne!((probe.name, number), ("A", 1));
            });
        });
    }
    panic_of(|| world.emit(a, 1));
    world.emit(a, 2);
    world.expect(&["A 1", "B 1", "A 2", "B 2"]);
}

#[test]
fn whatever_is_lent_comes_back() {
    let (mut world, [a, b, _]) = world_with(["A", "B", "C"]);
    world.insert_resource(5_u32);
    world.on(a, Hook::Update, move |_, ctx| {
        ctx.with_resource(|_: &mut u32, ctx| ctx.with(b, |_, ctx| ctx.for_each(fail)));
    });
    panic_of(|| world.step());
    assert_eq!((world.listed().as_str(), world.resource::<u32>()), ("A B C", Some(&5)));
}

#[test]
fn a_spawn_whose_init_panics_leaves_no_entity_and_gives_its_id_back() {
    let mut world = builder().entity_limit(1).build().unwrap();
    panic_of(|| world.probe_with("A", |_| panic!("boom")));
    world.probe("B");
    world.step();
    world.expect(&["B.constructed", "B.late"]);
}

#[entity]
struct Bomb {}

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("boom");
    }
}

#[test]
fn a_panic_in_an_entitys_drop_leaves_no_one_half_removed() {
    let mut world = builder().register::<Bomb>().build().unwrap();
    let parent = world.probe("P");
    let bomb = world.spawn_with::<Bomb>(SpawnOptions::new().parent(parent), |_| ()).unwrap();
    panic_of(|| world.destroy(parent));
    world.step();
    assert!(world.state(parent).is_removed() && world.state(bomb).is_removed());
}

#[test]
fn a_clear_that_panics_can_be_finished() {
    let (mut world, [a, _]) = world_with(["A", "B"]);
    world.on(a, Hook::Destroy, fail);
    panic_of(|| world.clear());
    world.probe("N");
    world.clear();
    world.expect(&["A.destroy", "N.constructed", "B.destroy", "N.late", "N.destroy"]);
}

#[test]
fn a_world_dropped_while_unwinding_runs_no_hooks() {
    let mut world = world();
    let log = world.log();
    panic_of(move || world.probe_with("A", |a| a.on(Hook::Constructed, fail)));
    assert_eq!(log.take(), ["A.constructed"]);
}
