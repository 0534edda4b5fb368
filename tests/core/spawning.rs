//! From the constructor to the first step.

use std::time::Duration;

use entity_core::Side;
use entity_core::prelude::*;

use crate::probe::{Hook, Probing, builder, world, world_with};

#[test]
fn each_state_begins_with_its_hook() {
    let (mut world, [spawner]) = world_with(["S"]);
    let spawn = |_: &mut _, ctx: &mut Ctx<_>| {
        let a = ctx.probe("A");
        ctx.note(format!("{:?}", ctx.state(a)));
        for hook in [Hook::Constructed, Hook::LateConstructed, Hook::Destroy] {
            ctx.on(a, hook, |_, ctx| ctx.note(format!("{:?}", ctx.state(ctx.me()))));
        }
        a
    };
    let a = world.with(spawner, spawn).unwrap();
    world.expect(&["New", "A.constructed", "Constructed"]);
    world.step();
    world.expect(&["A.late", "LateConstructed"]);
    world.destroy(a);
    world.expect(&["A.destroy", "Destroyed"]);
    world.step();
    assert_eq!(world.state(a), CreationState::Removed);
}

#[test]
fn a_state_shortcut_stays_true_in_later_states() {
    use CreationState::*;
    let shortcuts = [New, Constructed, LateConstructed, Destroyed, Removed]
        .map(|state| [state.is_constructed(), state.is_destroyed(), state.is_removed()]);
    assert_eq!(
        shortcuts.map(|row| row.map(u8::from)),
        [[0, 0, 0], [1, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]]
    );
}

#[entity]
struct Passport {
    #[init(with = Some)]
    identity: Option<Identity>,
}

#[test]
fn the_constructor_knows_its_id_class_version_and_side() {
    let mut world = builder().register::<Passport>().build().unwrap();
    let first = world.spawn::<Passport>(|_| ());
    world.destroy(first);
    world.step();
    let second = world.spawn::<Passport>(|_| ());

    let identity = world.get(second).unwrap().identity.unwrap();
    assert_eq!(identity.id(), second.id());
    assert_eq!((identity.id().version(), identity.class_id().index()), (1, 1));
    assert_eq!(identity.side(), Side::Server);
    assert!(world.is_server() && !world.is_client());
}

#[test]
fn a_spawn_runs_the_constructor_then_init_then_on_constructed() {
    let mut world = world();
    let a = world.probe_with("A", |a| {
        assert_eq!(a.health, 100);
        a.health = 0;
        a.on(Hook::Constructed, |a, ctx| {
            ctx.note(a.health.to_string());
            a.health = 8;
        });
        a.on(Hook::LateConstructed, |a, ctx| ctx.note(a.health.to_string()));
    });
    world.expect(&["A.constructed", "0"]);
    world.get_mut(a).unwrap().health += 1;
    world.step();
    world.expect(&["A.late", "9"]);
}

#[entity]
struct Script {
    created: u32,
}

#[entity]
impl Script {
    fn on_create(&mut self) {
        self.created += 1;
    }
}

#[test]
fn on_create_is_on_constructed() {
    let mut world = World::builder().register::<Script>().build().unwrap();
    let script = world.spawn::<Script>(|_| ());
    assert_eq!(world.get(script).unwrap().created, 1);
}

#[test]
fn late_construction_sees_the_whole_batch_in_creation_order() {
    let mut world = world();
    let a = world.probe("A");
    let b = world.probe_with("B", |b| b.other = Some(a));
    world.get_mut(a).unwrap().other = Some(b);
    for probe in [a, b] {
        world.on(probe, Hook::LateConstructed, |probe, ctx| {
            let other = probe.other.unwrap();
            ctx.note(format!("{} is {:?}", ctx.get(other).unwrap().name, ctx.state(other)));
        });
    }
    world.expect(&["A.constructed", "B.constructed"]);
    world.step();
    world.expect(&["A.late", "B is Constructed", "B.late", "A is LateConstructed"]);
}

#[test]
fn two_spawns_in_one_hook_can_refer_to_each_other_in_on_constructed() {
    let (mut world, [spawner]) = world_with(["S"]);
    world.with(spawner, |_, ctx| {
        let (a, b) = (ctx.probe("A"), ctx.probe("B"));
        for (probe, other) in [(a, b), (b, a)] {
            ctx.on(probe, Hook::Constructed, move |_, ctx| {
                ctx.note(format!("{} is {:?}", ctx.get(other).unwrap().name, ctx.state(other)));
            });
        }
    });
    world.expect(&["A.constructed", "B is New", "B.constructed", "A is Constructed"]);
}

#[entity(singleton)]
struct Board {
    #[sync]
    size: u8,
}

#[entity]
struct Piece {
    board_size: u8,
}

#[entity]
impl Piece {
    fn on_late_constructed(&mut self, ctx: &mut Ctx<Self>) {
        self.board_size = ctx.singleton::<Board>().unwrap().size;
    }
}

#[test]
fn a_piece_finds_its_board_whichever_was_created_first() {
    let mut world = World::builder().register::<Piece>().register::<Board>().build().unwrap();
    let earlier = world.spawn::<Piece>(|_| ());
    world.spawn::<Board>(|board| board.size = 8);
    let later = world.spawn::<Piece>(|_| ());
    world.step();
    assert_eq!([earlier, later].map(|piece| world.get(piece).unwrap().board_size), [8, 8]);
}

#[test]
fn a_spawn_inside_on_constructed_waits_for_that_hook_to_return() {
    let mut world = world();
    world.show(&[Hook::Update]);
    world.probe_with("A", |a| {
        a.on(Hook::Constructed, |_, ctx| {
            let b = ctx.probe("B");
            ctx.note(format!("{} is reachable", ctx.get(b).unwrap().name));
        });
    });
    world.expect(&["A.constructed", "B is reachable", "B.constructed"]);
    world.step();
    world.expect(&["A.late", "B.late", "A.update", "B.update"]);
}

#[test]
fn a_spawn_inside_a_step_is_flushed_at_its_end_and_steps_from_the_next() {
    let (mut world, [a, _]) = world_with(["A", "Z"]);
    world.show(&[Hook::Update]);
    world.on(a, Hook::Update, |_, ctx| {
        ctx.probe("B");
        ctx.note("A returns");
    });
    world.step();
    world.expect(&["A.update", "A returns", "B.constructed", "Z.update", "B.late"]);
    world.step();
    world.expect(&["A.update", "Z.update", "B.update"]);
}

#[test]
fn a_spawn_inside_another_runners_step_is_flushed_at_that_steps_end() {
    let capture = Binding::new().runner("capture");
    let mut world = builder().bind::<crate::probe::Probe>("on_update", capture).build().unwrap();
    let a = world.probe("A");
    world.step();
    world.expect(&["A.constructed", "A.late"]);
    world.on(a, Hook::Update, |_, ctx| {
        ctx.probe_with("B", |b| {
            b.on(Hook::LateConstructed, |_, ctx| ctx.note(format!("{:?}", ctx.time())));
        });
    });
    world.step();
    world.expect(&["B.constructed", "B.late", "33.333333ms"]);
}

#[test]
fn a_spawn_between_steps_is_flushed_before_any_step_hook() {
    let (mut world, _) = world_with(["A"]);
    world.show(&[Hook::Update]);
    world.probe("B");
    world.step();
    world.expect(&["B.constructed", "B.late", "A.update", "B.update"]);
}

#[test]
fn no_frame_hook_runs_before_late_construction() {
    let mut world = world();
    world.show(&[Hook::FrameStart, Hook::FrameEnd]);
    world.probe_with("A", |a| a.on(Hook::FrameStart, |_, ctx| _ = ctx.probe("B")));
    world.advance(Duration::ZERO);
    world.expect(&[
        "A.constructed",
        "A.late",
        "A.frame_start",
        "B.constructed",
        "B.late",
        "A.frame_end",
        "B.frame_end",
    ]);
}

#[test]
fn a_spawn_inside_late_construction_joins_the_batch() {
    let mut world = world();
    world.show(&[Hook::Update]);
    let [a, _] = ["A", "Z"].map(|name| world.probe(name));
    world.on(a, Hook::LateConstructed, |_, ctx| _ = ctx.probe("B"));
    world.log().take();
    world.step();
    world.expect(&[
        "A.late",
        "B.constructed",
        "Z.late",
        "B.late",
        "A.update",
        "Z.update",
        "B.update",
    ]);
    assert_eq!(world.tick(), 1);
}

#[test]
fn the_last_of_a_batch_can_extend_it() {
    let mut world = world();
    world.probe_with("A", |a| a.on(Hook::LateConstructed, |_, ctx| _ = ctx.probe("B")));
    world.step();
    world.expect(&["A.constructed", "A.late", "B.constructed", "B.late"]);
    assert_eq!(world.listed(), "A B");
}

#[test]
fn hooks_that_a_hook_causes_run_first_in_first_out() {
    let (mut world, [a, x, _]) = world_with(["A", "X", "Z"]);
    world.show(&[Hook::Update]);
    world.on(a, Hook::Update, move |_, ctx| {
        ctx.probe_with("B", |b| b.on(Hook::Constructed, |_, ctx| _ = ctx.probe("D")));
        ctx.destroy(x);
        ctx.probe("C");
    });
    world.step();
    world.expect(&[
        "A.update",
        "B.constructed",
        "X.destroy",
        "C.constructed",
        "D.constructed",
        "Z.update",
        "B.late",
        "C.late",
        "D.late",
    ]);
}
