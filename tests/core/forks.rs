//! Copying a world, and comparing two.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::Duration;

use entity_core::prelude::*;
use entity_core::{ForkError, Timer, extend};
use entity_net::prelude::*;
use entity_net::{Link, Sim};

#[derive(Clone, Debug, Default, PartialEq)]
struct Log(Vec<String>);

#[derive(Clone)]
struct Ping;

fn note(scope: &mut impl Scope, line: String) {
    scope.resource_mut::<Log>().unwrap().0.push(line);
}

fn heard(world: &mut World) -> Vec<String> {
    std::mem::take(&mut world.resource_mut::<Log>().unwrap().0)
}

#[entity(part)]
#[derive(Clone)]
struct Fuse {
    #[sync]
    timer: Timer,
}

#[entity]
impl Fuse {
    #[on_event]
    fn light(&mut self, ctx: &mut Ctx<Self>, _: &Ping) {
        self.timer = Timer::after(ctx, Duration::from_millis(50));
    }

    #[on_timer(timer)]
    fn burn(&mut self, ctx: &mut Ctx<Self>) {
        ctx.destroy(ctx.me());
    }
}

#[entity]
#[derive(Clone)]
struct Node {
    #[part]
    fuse: Fuse,
    #[sync(interpolate)]
    x: f32,
    #[sync]
    friends: Vec<EntityRef<Node>>,
    #[sync]
    level: u8,
    unsynced: u32,
}

#[entity]
impl Node {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        self.note(ctx, "constructed");
    }

    fn on_late_constructed(&mut self, ctx: &mut Ctx<Self>) {
        self.note(ctx, "late");
    }

    #[phase(runner = "capture")]
    fn on_update(&mut self, ts: f32) {
        self.x += ts;
    }

    #[on_change(level)]
    fn changed(&mut self, ctx: &mut Ctx<Self>, change: Change<u8>) {
        self.note(ctx, &format!("level {} to {}", change.old(), change.current()));
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        self.note(ctx, "destroyed");
    }

    fn note(&self, ctx: &mut Ctx<Self>, what: &str) {
        let line = format!("{} {} {what}", ctx.tick(), ctx.me().id());
        note(ctx, line);
    }
}

#[entity]
struct Unique {}

fn builder() -> WorldBuilder {
    let classes = World::builder().register::<Node>().register::<Unique>();
    classes.resource(Log::default()).clone_on_fork::<Log>()
}

fn world() -> World {
    builder().build().unwrap()
}

#[track_caller]
fn refusal(world: &World) -> String {
    world.fork().unwrap_err().to_string()
}

#[test]
fn a_fork_runs_no_hook_and_then_the_same_ones_as_the_original() {
    let mut world = world();
    let [gone, parent, child] = [(); 3].map(|()| world.spawn::<Node>(|_| {}));
    world.set_parent(child, parent).unwrap();
    world.set_tag(child, "child");
    world.set_time_scale(0.7).unwrap();
    world.interpolated(|_| ());
    world.advance(Duration::from_millis(65));
    // All of this is still under way: a timer, a change, an id to free and a batch to end.
    world.emit(parent, Ping);
    world.get_mut(child).unwrap().level = 3;
    world.destroy(gone);
    world.spawn::<Node>(|node| node.unsynced = 7);
    heard(&mut world);

    let mut fork = world.fork().unwrap();
    assert_eq!((heard(&mut world), heard(&mut fork)), (vec![], vec![]));
    let [original, copy] = [&mut world, &mut fork].map(|world| {
        assert_eq!(world.tagged("child").collect::<Vec<_>>(), [child.any()]);
        let mut seen = Vec::new();
        for _ in 0..12 {
            let drawn = world.interpolated(|world| world.get(child).map(|child| child.x));
            let unsynced: u32 = world.iter::<Node>().map(|(_, node)| node.unsynced).sum();
            seen.push((
                world.time(),
                world.checksum(),
                drawn,
                unsynced,
                world.spawn::<Node>(|_| {}),
            ));
            world.advance(Duration::from_millis(13));
        }
        (seen, heard(world))
    });
    assert_eq!(original, copy);
    for line in
        ["1v0 destroyed", "2v0 destroyed", "2v0 level 0 to 3", "3v0 late", "0v1 constructed"]
    {
        assert!(copy.1.iter().any(|heard| heard.ends_with(line)), "{line} in {:?}", copy.1);
    }
}

#[test]
fn what_is_done_to_one_world_does_not_reach_the_other() {
    let mut world = world();
    let nodes: Vec<_> = (0..10_000).map(|_| world.spawn::<Node>(|_| {})).collect();
    let destroyed = world.listen::<Destroyed>();
    let before = (world.checksum(), world.resource::<Log>().cloned());

    let mut fork = world.fork().unwrap();
    fork.get_mut(nodes[9_999]).unwrap().friends.push(nodes[0]);
    fork.bind::<Node>("on_update", Binding::new().enabled(false)).unwrap();
    fork.destroy(nodes[1]);
    std::thread::spawn(move || fork.step()).join().unwrap();

    assert_eq!((world.checksum(), world.resource::<Log>().cloned()), before);
    assert_eq!(destroyed.drain().count(), 0, "a listener stays with the original");
    world.step();
    assert!(world.get(nodes[1]).unwrap().x > 0.0);
}

#[test]
fn subscriptions_keep_their_order_their_handles_and_their_own_state() {
    let mut world = world();
    let node = world.spawn::<Node>(|_| {});
    let (mut own, mut all) = (0, 10);
    let subscribe = |_: &mut Node, ctx: &mut Ctx<Node>| {
        ctx.subscribe_forkable(node, move |_, ctx, _: &Ping| {
            own += 1;
            note(ctx, own.to_string());
        });
        let plain = ctx.subscribe(node, |_, ctx, _: &Ping| note(ctx, "plain".to_owned()));
        ctx.subscribe_all_forkable(move |_, ctx, _: &Ping| {
            all += 1;
            note(ctx, all.to_string());
        });
        plain
    };
    let plain = world.with(node, subscribe).unwrap();
    world.emit(node, Ping);
    heard(&mut world);

    let mut fork = world.fork().unwrap();
    let mut second_fork = fork.fork().unwrap();
    fork.unsubscribe(plain);
    fork.emit(node, Ping);
    assert_eq!(heard(&mut fork), ["2", "12"]);
    for world in [&mut world, &mut second_fork] {
        world.emit(node, Ping);
        assert_eq!(heard(world), ["2", "plain", "12"]);
    }
}

/// An event that carries another world, to be pinged from a handler.
struct Relay(Mutex<Option<World>>);

#[test]
fn a_shared_closure_that_drives_another_fork_panics_and_a_forkable_one_works() {
    fn relay(_: &mut Node, ctx: &mut Ctx<Node>, Relay(next): &Relay) {
        if let Some(mut next) = next.lock().unwrap().take() {
            next.emit(ctx.me(), Relay(Mutex::new(None)));
        }
        note(ctx, "relayed".to_owned());
    }

    for is_forkable in [false, true] {
        let mut world = world();
        let node = world.spawn::<Node>(|_| {});
        world.with(node, |_, ctx| match is_forkable {
            true => ctx.subscribe_forkable(node, relay),
            false => ctx.subscribe(node, relay),
        });
        let [fork, mut bystander] = [(); 2].map(|()| world.fork().unwrap());
        let call = std::panic::AssertUnwindSafe(|| world.emit(node, Relay(Mutex::new(Some(fork)))));
        match std::panic::catch_unwind(call) {
            Ok(()) => assert!(is_forkable),
            Err(panic) => {
                let text = panic.downcast_ref::<&str>().unwrap();
                assert!(!is_forkable && text.contains("`subscribe_forkable`"), "{text}");
            }
        }
        bystander.emit(node, Relay(Mutex::new(None)));
        assert_eq!(heard(&mut bystander).last().unwrap(), "relayed");
    }
}

#[test]
fn forks_on_several_threads_set_off_shared_closures_in_any_order() {
    struct Pong(u32);
    struct Pang(u32);
    let mut world = world();
    let node = world.spawn::<Node>(|_| {});
    world.with(node, |_, ctx| {
        ctx.subscribe(node, |_, ctx, &Pong(left)| ctx.emit(ctx.me(), Pang(left)));
        ctx.subscribe(node, |me, ctx, &Pang(left)| {
            me.unsynced += 1;
            if left > 0 {
                ctx.emit(ctx.me(), Pong(left - 1));
            }
        });
    });
    let threads = [0, 1, 2, 3].map(|index| {
        let mut fork = world.fork().unwrap();
        std::thread::spawn(move || {
            if index % 2 == 0 {
                fork.emit(node, Pong(999))
            } else {
                fork.emit(node, Pang(999))
            }
            fork.get(node).unwrap().unsynced
        })
    });
    assert_eq!(threads.map(|thread| thread.join().unwrap()), [1000; 4]);
}

#[test]
fn a_fork_has_nothing_of_a_larger_one_that_was_dropped_before_it() {
    let mut world = world();
    let node = world.spawn::<Node>(|_| {});
    let mut larger = world.fork().unwrap();
    let later = [(); 9].map(|()| larger.spawn::<Node>(|_| {}));
    larger.set_parent(node, later[0]).unwrap();
    drop(larger);

    let mut fork = world.fork().unwrap();
    assert_eq!((fork.parent(node), fork.is_alive(later[0])), (None, false));
    assert_eq!([(); 9].map(|()| fork.spawn::<Node>(|_| {})), later);
}

#[test]
fn a_class_that_is_not_clone_is_named_while_one_of_it_lives() {
    let mut world = world();
    let unique = world.spawn::<Unique>(|_| {});
    assert!(matches!(world.fork(), Err(ForkError::Class { class: "Unique", .. })));
    assert!(refusal(&world).contains("add `#[derive(Clone)]` to `Unique`"));
    world.destroy(unique);
    let mut fork = world.fork().unwrap();
    let unique = fork.spawn::<Unique>(|_| {});
    fork.step();
    assert!(fork.get(unique).is_some());
}

#[test]
fn a_resource_is_copied_only_if_the_builder_says_so() {
    let mut world = builder().clone_on_fork::<u8>().build().unwrap();
    world.insert_resource(1_u8);
    world.insert_resource(vec![2_u16]);
    assert!(refusal(&world).contains("`.clone_on_fork::<Vec<u16>>()`"), "{}", refusal(&world));
    world.remove_resource::<Vec<u16>>();
    assert_eq!(world.fork().unwrap().resource::<u8>(), Some(&1));
}

#[test]
fn a_handler_that_captures_values_is_named_unless_it_was_subscribed_as_forkable() {
    let mut world = world();
    let node = world.spawn::<Node>(|_| {});
    let subscribe = |_: &mut Node, ctx: &mut Ctx<Node>| {
        ctx.subscribe(node, move |_, ctx, _: &Ping| _ = ctx.destroy(node))
    };
    let subscription = world.with(node, subscribe).unwrap();
    let text = refusal(&world);
    assert!(
        ["`Node`", "`Ping`", "`subscribe_forkable`"].iter().all(|it| text.contains(it)),
        "{text}"
    );
    world.unsubscribe(subscription);
    assert!(world.fork().is_ok());
}

#[test]
fn a_system_is_copied_with_its_state_or_else_named() {
    let (phase, binding) = (Phase::Control, Binding::new());
    let plain = extend::add_system(builder(), "wind", phase, binding.clone(), |_, _| {});
    assert!(refusal(&plain.build().unwrap()).contains("`wind`"));

    let mut steps = 0;
    let counter = move |world: &mut World, _| {
        steps += 1;
        note(world, format!("{steps}, {:?}", world.fork().map(drop)));
    };
    let mut world =
        extend::set_system(builder(), "count", phase, binding, counter).build().unwrap();
    world.step();
    let mut fork = world.fork().unwrap();
    for world in [&mut world, &mut fork] {
        world.step();
        let lines = heard(world);
        assert!(lines[1].starts_with("2, Err(") && lines[1].contains("between steps"), "{lines:?}");
    }
}

#[test]
fn a_world_that_owes_hooks_after_a_panic_is_refused_until_they_have_run() {
    let mut world = world();
    let node = world.spawn::<Node>(|_| {});
    let spawn_and_panic = |_: &mut Node, ctx: &mut Ctx<Node>| {
        ctx.spawn::<Node>(|_| {});
        std::panic::resume_unwind(Box::new(()))
    };
    let call = std::panic::AssertUnwindSafe(|| world.with::<_, ()>(node, spawn_and_panic));
    assert!(std::panic::catch_unwind(call).is_err());
    assert!(matches!(world.fork(), Err(ForkError::Busy)));
    world.step();
    assert!(world.fork().is_ok());
}

#[test]
fn neither_side_of_a_network_can_be_forked() {
    let mut sim = Sim::new(builder).unwrap();
    let client = sim.connect(Link::perfect());
    assert!(matches!(sim.server().fork(), Err(ForkError::Networked)));
    assert!(refusal(sim.client(client)).contains("a server's or a client's world"));
}

#[derive(Clone, Default, SyncValue)]
struct Controls {
    speed: i32,
    #[sync(press)]
    jump: bool,
}

#[entity(input = Controls)]
#[derive(Clone)]
struct Runner {
    #[sync]
    distance: i32,
    #[sync]
    jumps: u8,
}

#[entity]
impl Runner {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        let Some(Controls { speed, jump }) = ctx.input() else { return };
        self.distance += speed;
        self.jumps += u8::from(jump);
    }
}

#[test]
fn a_fork_has_the_inputs_that_were_held_and_pressed() {
    let mut world = World::builder().register::<Runner>().build().unwrap();
    let runner = world.spawn::<Runner>(|_| {});
    world.set_input(runner, Controls { speed: 2, jump: true });
    let mut fork = world.fork().unwrap().fork().unwrap();
    world.set_input(runner, Controls { speed: 5, jump: false });
    (0..3).for_each(|_| fork.step());
    let runner = fork.get(runner).unwrap();
    assert_eq!((runner.distance, runner.jumps), (6, 1));
}

#[test]
fn the_checksum_follows_each_synced_value_and_nothing_else() {
    let mut world = world();
    let [first, second] = [(); 2].map(|()| world.spawn::<Node>(|_| {}));
    let mut seen = vec![world.checksum()];
    let mut assert_new = |world: &World| {
        assert!(!seen.contains(&world.checksum()), "change {}", seen.len());
        seen.push(world.checksum());
    };
    world.get_mut(first).unwrap().x = 1.0;
    assert_new(&world);
    world.get_mut(first).unwrap().x = 0.0;
    world.get_mut(second).unwrap().x = 1.0;
    assert_new(&world);
    for friend in [first, second] {
        world.get_mut(first).unwrap().friends = vec![friend];
        assert_new(&world);
    }
    world.emit(first, Ping);
    assert_new(&world);
    world.destroy(second);
    assert_new(&world);
    world.spawn::<Unique>(|_| {});
    assert_new(&world);

    let before = world.checksum();
    world.get_mut(first).unwrap().unsynced = 1;
    assert_eq!(world.checksum(), before);
}

#[test]
fn the_checksum_is_the_same_after_a_reset_and_on_a_client() {
    let fill = |world: &mut World| {
        let first = world.spawn::<Node>(|_| {});
        world.spawn::<Node>(|node| node.friends = vec![first]);
        world.checksum()
    };
    let mut world = world();
    let fresh = fill(&mut world);
    world.reset();
    assert_eq!(fill(&mut world), fresh);

    let still = || builder().bind::<Node>("on_update", Binding::new().enabled(false));
    let mut sim = Sim::new(still).unwrap();
    let client = sim.connect(Link::perfect());
    assert_eq!(fill(sim.server()), fresh);
    (0..20).for_each(|_| sim.step());
    assert_eq!(sim.client(client).checksum(), fresh);
}

#[entity]
struct Roster {
    #[sync]
    teams: HashSet<Vec<EntityRef>>,
    #[sync]
    scores: HashMap<EntityRef, f32>,
    #[sync]
    captain: Option<EntityRef>,
    #[sync]
    queue: Vec<u8>,
}

#[test]
fn the_checksum_of_references_in_sets_and_maps_is_the_same_after_a_reset() {
    let mut world = World::builder().register::<Roster>().build().unwrap();
    let checksums = [(); 3].map(|()| {
        world.reset();
        let members = [(); 20].map(|()| world.spawn::<Roster>(|_| {}).any());
        world.spawn::<Roster>(|roster| {
            roster.teams.extend(members.map(|member| vec![member]));
            roster.scores.extend(members.map(|member| (member, f32::NAN)));
        });
        world.checksum()
    });
    assert_eq!(checksums, [checksums[0]; 3]);
}

#[test]
fn the_checksum_tells_a_dead_reference_from_a_living_one_and_one_order_from_another() {
    let mut world = World::builder().register::<Roster>().build().unwrap();
    let [roster, dead] = [(); 2].map(|()| world.spawn::<Roster>(|_| {}));
    world.destroy(dead);
    world.step();
    let living = world.spawn::<Roster>(|_| {});
    assert_eq!(dead.id().index(), living.id().index());

    let cases =
        [(dead, [1, 2], 0.0), (living, [1, 2], 0.0), (dead, [2, 1], 0.0), (dead, [1, 2], 1.0)];
    let checksums = cases.map(|(captain, queue, score)| {
        let roster = world.get_mut(roster).unwrap();
        roster.captain = Some(captain.any());
        roster.queue = queue.to_vec();
        roster.scores.insert(living.any(), score);
        world.checksum()
    });
    assert_eq!(HashSet::from(checksums).len(), cases.len());
}
