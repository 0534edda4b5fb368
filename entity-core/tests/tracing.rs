//! What a profiler sees of the hooks that a world runs.

use std::fmt::{Debug, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use entity_core::prelude::*;
use entity_core::{Timer, extend};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

#[derive(Default)]
struct Profile {
    spans: Vec<String>,
    /// The spans that are entered, with the innermost last.
    entered: Vec<Id>,
    /// Each span as it is entered, and each event, indented by its depth.
    lines: Vec<String>,
}

struct Profiler(Arc<Mutex<Profile>>);

impl Subscriber for Profiler {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut text = span.metadata().name().to_owned();
        span.record(&mut |_: &Field, value: &dyn Debug| write!(text, " {value:?}").unwrap());
        let spans = &mut self.0.lock().unwrap().spans;
        spans.push(text);
        Id::from_u64(spans.len() as u64)
    }

    fn enter(&self, span: &Id) {
        let Profile { spans, entered, lines } = &mut *self.0.lock().unwrap();
        lines.push("  ".repeat(entered.len()) + &spans[span.into_u64() as usize - 1]);
        entered.push(span.clone());
    }

    fn exit(&self, span: &Id) {
        let innermost = self.0.lock().unwrap().entered.pop();
        assert_eq!(innermost.as_ref(), Some(span));
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, event: &Event<'_>) {
        let Profile { entered, lines, .. } = &mut *self.0.lock().unwrap();
        let mut line = "  ".repeat(entered.len());
        event.record(&mut |_: &Field, value: &dyn Debug| write!(line, "{value:?}").unwrap());
        lines.push(line);
    }
}

/// What a profiler sees of `run`, without the quotes around names.
fn profile(run: impl FnOnce()) -> String {
    let profile = Arc::default();
    tracing::subscriber::with_default(Profiler(Arc::clone(&profile)), run);
    let profile = profile.lock().unwrap();
    assert_eq!(profile.entered, []);
    profile.lines.join("\n").replace('"', "")
}

#[entity]
struct Arm;

#[entity]
impl Arm {
    fn on_update(&mut self) {}

    fn on_late_update(&mut self) {}
}

#[entity]
struct Leg;

#[entity]
impl Leg {
    fn on_update(&mut self) {}
}

#[test]
fn each_phase_is_a_span_with_one_inside_for_each_hook() {
    let mut world = World::builder().register::<Arm>().register::<Leg>().build().unwrap();
    let profile = Arc::default();
    tracing::subscriber::with_default(Profiler(Arc::clone(&profile)), || world.step());
    assert_eq!(
        profile.lock().unwrap().lines,
        [
            "phase Control",
            r#"  hook "Arm" "on_update""#,
            r#"  hook "Leg" "on_update""#,
            "phase Validation",
            r#"  hook "Arm" "on_late_update""#,
        ]
    );
}

#[entity]
struct Egg;

#[entity]
impl Egg {
    fn on_create(&mut self) {
        tracing::info!("hatching");
    }
}

#[entity]
struct Hen;

#[entity]
impl Hen {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        ctx.spawn::<Egg>(|_| ());
        tracing::info!("laying");
    }
}

#[test]
fn a_hook_is_left_while_those_that_it_caused_run() {
    let mut world = World::builder().register::<Hen>().register::<Egg>().build().unwrap();
    world.spawn::<Hen>(|_| ());
    world.spawn::<Hen>(|_| ());
    let expected = "\
phase Control
  hook Hen on_update
    laying
  hook Egg on_create
    hatching
  hook Hen on_update
    laying
  hook Egg on_create
    hatching
  hook Hen on_update";
    assert_eq!(profile(|| world.step()), expected);
    let manual = include_str!("../../docs/inspecting.md").replace("\r\n", "\n");
    assert!(manual.contains(&format!("```text\n{expected}\n```")));
}

struct Ping;

/// Lays an egg in each hook, so that any nesting would show.
#[entity(part)]
struct Busy {
    #[sync]
    level: u8,
    timer: Timer,
    #[sync]
    mount: Option<EntityRef<Leg>>,
}

fn work(scope: &mut impl Scope, name: &str) {
    scope.spawn::<Egg>(|_| ());
    tracing::info!("in {name}");
}

#[entity]
impl Busy {
    fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
        self.timer = Timer::after(ctx, Duration::ZERO);
        work(ctx, "on_constructed");
    }

    fn on_late_constructed(&mut self, ctx: &mut Ctx<Self>) {
        work(ctx, "on_late_constructed");
    }

    fn on_destroy(&mut self, ctx: &mut Ctx<Self>) {
        work(ctx, "on_destroy");
    }

    fn on_before_parent_destroy(&mut self, ctx: &mut Ctx<Self>, _: EntityRef) {
        work(ctx, "on_before_parent_destroy");
    }

    fn on_parent_changed(&mut self, ctx: &mut Ctx<Self>, _: Option<EntityRef>) {
        work(ctx, "on_parent_changed");
    }

    fn on_child_added(&mut self, ctx: &mut Ctx<Self>, _: EntityRef) {
        work(ctx, "on_child_added");
    }

    fn on_child_removed(&mut self, ctx: &mut Ctx<Self>, _: EntityRef) {
        work(ctx, "on_child_removed");
    }

    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        ctx.emit(ctx.me(), Ping);
        work(ctx, "on_update");
    }

    fn on_free_post_update(&mut self, ctx: &mut Ctx<Self>) {
        ctx.interpolated(|_| ());
        work(ctx, "on_free_post_update");
    }

    #[on_change(level)]
    fn leveled(&mut self, ctx: &mut Ctx<Self>) {
        work(ctx, "leveled");
    }

    #[on_timer(timer)]
    fn rang(&mut self, ctx: &mut Ctx<Self>) {
        work(ctx, "rang");
    }

    #[on_event]
    fn pinged(&mut self, ctx: &mut Ctx<Self>, _: &Ping) {
        work(ctx, "pinged");
    }

    #[on_ride(mount)]
    fn seat(&mut self, _: &Leg) {
        tracing::info!("in seat");
    }

    #[rpc(server)]
    fn poke(&mut self, ctx: &mut Ctx<Self>) {
        work(ctx, "poke");
    }
}

#[entity]
struct Bee {
    #[part]
    busy: Busy,
}

#[test]
fn every_kind_of_hook_runs_in_a_span_of_its_own_and_in_no_other() {
    let builder = World::builder().register::<Bee>().register::<Leg>().register::<Egg>();
    let mut world = builder.free_stepping(true).build().unwrap();
    let seen = profile(|| {
        let leg = world.spawn::<Leg>(|_| ());
        let [queen, drone] = [(); 2].map(|()| world.spawn::<Bee>(|bee| bee.busy.mount = Some(leg)));
        world.set_parent(drone, queen).unwrap();
        world.advance(Duration::from_millis(50));
        let (_, arguments) = extend::rpc_parts(Busy::poke_rpc());
        assert!(extend::call_rpc(&mut world, queen.id(), 0, arguments.row(0)));
        world.with(drone, |_, ctx| ctx.clear_parent(drone));
        world.set_parent(drone, queen).unwrap();
        world.destroy(queen);
    });

    let mut ran = Vec::new();
    let mut around: Vec<&str> = Vec::new();
    for line in seen.lines() {
        let text = line.trim_start();
        around.truncate((line.len() - text.len()) / 2);
        let hooks: Vec<_> = around.iter().filter_map(|span| span.strip_prefix("hook ")).collect();
        if let Some(name) = text.strip_prefix("in ") {
            assert_eq!(hooks, [format!("Bee busy.{name}")], "{seen}");
            ran.push(name);
        } else if text == "hatching" {
            assert_eq!(hooks, ["Egg on_create"], "{seen}");
        }
        around.push(text);
    }
    ran.sort_unstable();
    ran.dedup();
    let all = "leveled on_before_parent_destroy on_child_added on_child_removed on_constructed \
               on_destroy on_free_post_update on_late_constructed on_parent_changed on_update \
               pinged poke rang seat";
    assert_eq!(ran.join(" "), all);
}

#[test]
fn a_subscription_is_named_after_its_function() {
    fn flinch(_: &mut Arm, _: &mut Ctx<Arm>, _: &Ping) {}

    let mut world = World::builder().register::<Arm>().build().unwrap();
    let arm = world.spawn::<Arm>(|_| ());
    world.with(arm, |_, ctx| ctx.subscribe_all(flinch));
    let seen = profile(|| world.broadcast(Ping));
    assert!(seen.starts_with("hook Arm ") && seen.ends_with("::flinch"), "{seen}");
}

#[test]
fn a_system_is_left_for_the_hooks_that_it_runs() {
    let builder = World::builder().register::<Egg>();
    let builder =
        extend::add_system(builder, "farm", Phase::Control, Binding::new(), |world, _| {
            work(world, "farm");
        });
    let mut world = builder.build().unwrap();
    let expected = "\
phase Control
  hook  farm
  hook Egg on_create
    hatching
  hook  farm
    in farm";
    assert_eq!(profile(|| world.step()), expected);
}

#[test]
fn a_hook_is_left_while_it_steps_another_world() {
    #[entity]
    struct Planner;

    #[entity]
    impl Planner {
        fn on_create(&mut self) {
            World::builder().register::<Leg>().build().unwrap().step();
            tracing::info!("deciding");
        }
    }

    let mut world = World::builder().register::<Planner>().build().unwrap();
    let expected = "\
hook Planner on_create
phase Control
  hook Leg on_update
hook Planner on_create
  deciding";
    assert_eq!(profile(|| _ = world.spawn::<Planner>(|_| ())), expected);
}

#[test]
fn a_panic_leaves_every_span() {
    #[entity]
    struct Dud;

    #[entity]
    impl Dud {
        fn on_update(&mut self, ctx: &mut Ctx<Self>) {
            ctx.destroy(ctx.me());
        }

        fn on_destroy(&mut self) {
            panic!("dud");
        }
    }

    let mut world = World::builder().register::<Dud>().register::<Egg>().build().unwrap();
    world.spawn::<Dud>(|_| ());
    let seen = profile(|| {
        catch_unwind(AssertUnwindSafe(|| world.step())).unwrap_err();
        world.spawn::<Egg>(|_| ());
    });
    assert!(seen.ends_with("\nhook Egg on_create\n  hatching"), "{seen}");
}

#[test]
fn a_world_in_a_thread_local_can_run_hooks_as_the_thread_ends() {
    #[entity]
    struct Witness(Arc<Mutex<bool>>);

    #[entity]
    impl Witness {
        fn on_create(&mut self) {}

        fn on_destroy(&mut self) {
            *self.0.lock().unwrap() = true;
        }
    }

    thread_local! {
        static WORLD: Mutex<World> = World::builder().register::<Witness>().build().unwrap().into();
    }
    let ended = Arc::new(Mutex::new(false));
    let shared = Arc::clone(&ended);
    let spawn = || WORLD.with(|world| world.lock().unwrap().spawn::<Witness>(|it| it.0 = shared));
    std::thread::spawn(spawn).join().unwrap();
    assert!(*ended.lock().unwrap());
}
