//! Hooks that wait for the last step of their tick.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Link, Sim};

type Log = Vec<String>;

fn note<T: Entity>(ctx: &mut Ctx<T>, what: &str) {
    let line = format!("{what} {} at {}", ctx.tick(), ctx.time().as_millis());
    ctx.resource_mut::<Log>().unwrap().push(line);
}

fn heard(world: &mut World) -> Log {
    std::mem::take(world.resource_mut().unwrap())
}

#[entity]
struct Probe {
    #[sync]
    scores: u32,
    panics: bool,
}

#[entity]
impl Probe {
    #[phase(Export, end_of_tick, runner = "capture")]
    fn film(&mut self, ctx: &mut Ctx<Self>) {
        note(ctx, "film");
    }

    #[phase(end_of_tick)]
    fn on_late_update(&mut self, ctx: &mut Ctx<Self>) {
        self.scores += 1;
        note(ctx, "score");
        if std::mem::take(&mut self.panics) {
            resume_unwind(Box::new(()));
        }
    }

    #[phase(Export, runner = "fast")]
    fn move_on(&mut self, ctx: &mut Ctx<Self>) {
        note(ctx, "fast");
    }

    #[on_change(scores)]
    fn changed(&mut self, ctx: &mut Ctx<Self>) {
        note(ctx, "change");
    }

    fn on_free_post_update(&mut self) {}
}

fn world() -> (World, EntityRef<Probe>) {
    let builder = World::builder().register::<Probe>().resource(Log::new()).runner("fast", 100);
    let mut world = builder.enable(Phase::Export).free_stepping(true).build().unwrap();
    let probe = world.spawn::<Probe>(|_| {});
    world.advance(Duration::ZERO);
    heard(&mut world);
    (world, probe)
}

#[test]
fn they_follow_every_runner_and_precede_the_change_hooks_however_frames_are_cut() {
    let expected = [
        ["fast 0 at 0", "fast 0 at 10", "score 0 at 10", "film 0 at 10", "change 0 at 10"]
            .as_slice(),
        &["fast 1 at 20", "fast 1 at 30", "score 1 at 33", "film 1 at 33", "change 1 at 33"],
        // The capture runner takes no step in this tick.
        &["fast 2 at 40", "fast 2 at 50", "score 2 at 50", "change 2 at 50"],
    ];
    for millis in [1, 15, 60] {
        let (mut world, _) = world();
        (0..60 / millis).for_each(|_| _ = world.advance(Duration::from_millis(millis)));
        assert_eq!(heard(&mut world), expected.concat(), "in frames of {millis} ms");
    }
}

#[test]
fn the_execution_order_shows_them_and_a_binding_moves_them() {
    let (mut world, _) = world();
    let order = world.execution_order().to_string();
    let lines: Vec<_> = order.lines().skip(1).filter_map(|line| line.split("  ").next()).collect();
    assert_eq!(lines, ["Export", "Validation, end of tick", "Export, end of tick", "frame end"]);

    world.bind::<Probe>("on_late_update", Binding::new().end_of_tick(false)).unwrap();
    world.bind::<Probe>("move_on", Binding::new().end_of_tick(true)).unwrap();
    world.step();
    assert_eq!(
        heard(&mut world),
        ["score 0 at 0", "film 0 at 10", "fast 0 at 10", "change 0 at 10"]
    );
    assert!(world.bind::<Probe>("on_free_post_update", Binding::new().end_of_tick(true)).is_err());
}

#[test]
fn after_a_panic_in_one_none_is_repeated() {
    let (mut world, probe) = world();
    world.get_mut(probe).unwrap().panics = true;
    assert!(catch_unwind(AssertUnwindSafe(|| world.step())).is_err());
    world.step();
    assert_eq!(world.get(probe).unwrap().scores, 2);
    assert!(!heard(&mut world).iter().any(|line| line.starts_with("film 0")));
}

#[entity(predicted)]
struct Walker {
    #[sync]
    steps: u32,
    #[sync]
    steps_at_end_of_tick: u32,
}

#[entity]
impl Walker {
    #[phase(runner = "fast")]
    fn on_update(&mut self) {
        self.steps += 1;
    }

    #[phase(end_of_tick)]
    fn on_late_update(&mut self) {
        self.steps_at_end_of_tick += self.steps;
    }
}

#[test]
fn a_client_predicts_and_replays_them() {
    let mut sim = Sim::new(|| World::builder().register::<Walker>().runner("fast", 200)).unwrap();
    let client = sim.connect(Link::perfect().latency(Duration::from_millis(50)));
    let walker = sim.server().spawn::<Walker>(|_| {});
    sim.server().set_owner(walker, client);
    let run = |sim: &mut Sim| {
        (0..150).for_each(|_| sim.advance(Duration::from_millis(7)));
        sim.stats(client).corrections
    };
    let settled = run(&mut sim);
    sim.server().get_mut(walker).unwrap().steps += 1000;
    assert_eq!(run(&mut sim), settled + 1);
}
