//! Runners, frames and time modes.

use std::time::Duration;

use entity_core::TimeMode;
use entity_core::prelude::*;

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// What one hook saw of the clock.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Reading {
    hook: &'static str,
    ts: f32,
    step: u64,
    tick: u64,
    time: Duration,
    blend: f32,
}

#[entity]
struct Timer {
    last_tick_of_frame: Option<u64>,
}

#[entity]
impl Timer {
    fn on_free_pre_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        read(ctx, "start", ts);
    }

    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        if self.last_tick_of_frame == Some(ctx.tick()) {
            ctx.end_frame();
        }
        read(ctx, "robot", ts);
    }

    #[phase(Validation, runner = "capture")]
    fn capture(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        read(ctx, "capture", ts);
    }

    fn on_free_post_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        read(ctx, "end", ts);
    }
}

fn read(ctx: &mut Ctx<Timer>, hook: &'static str, ts: f32) {
    assert_eq!(ts, ctx.ts());
    let (step, tick, time) = (ctx.step_count(), ctx.tick(), ctx.time());
    let reading =
        Reading { hook, ts, step, tick, time, blend: ctx.blend_fraction("robot").unwrap() };
    ctx.resource_mut::<Vec<Reading>>().unwrap().push(reading);
}

fn timed(builder: WorldBuilder) -> World {
    let mut world = builder.register::<Timer>().resource(Vec::<Reading>::new()).build().unwrap();
    world.spawn::<Timer>(|_| ());
    world
}

fn readings(world: &mut World) -> Vec<Reading> {
    std::mem::take(world.resource_mut().unwrap())
}

fn hooks(world: &mut World) -> Vec<&'static str> {
    readings(world).iter().map(|reading| reading.hook).collect()
}

fn steps_of(runner: &str, readings: &[Reading]) -> Vec<u64> {
    readings.iter().filter(|reading| reading.hook == runner).map(|reading| reading.step).collect()
}

/// Advances by `total`, in frames of random lengths up to 100 ms.
fn advance_unevenly(world: &mut World, mut total: Duration, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    while !total.is_zero() {
        let frame = Duration::from_nanos(random.u64(..100_000_000)).min(total);
        assert_eq!(world.advance(frame).dropped(), Duration::ZERO);
        total -= frame;
    }
}

#[test]
fn the_two_default_runners_share_one_timeline() {
    let mut world = timed(World::builder());
    world.advance(ms(101));
    let seen = readings(&mut world);
    let seen: Vec<_> = seen.iter().map(|r| (r.hook, r.time.as_micros(), r.step, r.tick)).collect();
    assert_eq!(
        seen,
        [
            ("robot", 0, 0, 0),
            ("capture", 0, 0, 0),
            ("robot", 20_000, 1, 1),
            ("capture", 33_333, 1, 1),
            ("robot", 40_000, 2, 2),
            ("robot", 60_000, 3, 3),
            ("capture", 66_666, 2, 3),
            ("robot", 80_000, 4, 4),
            ("robot", 100_000, 5, 5),
            ("capture", 100_000, 3, 5),
        ]
    );
    assert_eq!((world.tick(), world.time(), world.step_count("capture")), (6, ms(101), Some(4)));
}

#[test]
fn a_frame_includes_its_start_and_not_its_end() {
    let mut world = timed(World::builder());
    let nanosecond = Duration::from_nanos(1);
    let frames = [Duration::ZERO, nanosecond, ms(20) - nanosecond, nanosecond];
    assert_eq!(frames.map(|frame| world.advance(frame).steps()), [0, 1, 0, 1]);
}

#[test]
fn a_second_holds_the_same_steps_however_it_is_cut() {
    let mut stepped = timed(World::builder());
    (0..50).for_each(|_| stepped.step());
    let expected = readings(&mut stepped);
    assert_eq!(["robot", "capture"].map(|runner| steps_of(runner, &expected).len()), [50, 30]);
    for seed in 0..20 {
        let mut world = timed(World::builder());
        advance_unevenly(&mut world, ms(1000), seed);
        assert_eq!(readings(&mut world), expected, "seed {seed}");
    }
}

#[test]
fn each_runner_has_its_own_step_length_and_count() {
    let mut world = timed(World::builder().runner("robot", 10));
    advance_unevenly(&mut world, ms(10_000), 7);
    let seen = readings(&mut world);
    assert!(steps_of("robot", &seen).into_iter().eq(0..100));
    assert!(steps_of("capture", &seen).into_iter().eq(0..300));
    assert!(seen.iter().all(|r| r.ts == if r.hook == "robot" { 0.1 } else { 1.0 / 30.0 }));
}

#[test]
fn a_period_that_is_no_whole_number_of_nanoseconds_does_not_drift() {
    let mut world = World::builder().runner("robot", 60).runner("film", 23.976).build().unwrap();
    (0..60_000).for_each(|_| world.step());
    assert_eq!((world.tick(), world.time()), (60_000, ms(1_000_000)));
    assert_eq!(world.step_count("film"), Some(23_976));
}

#[test]
fn the_eighth_runner_runs() {
    let builder = (3..=8).fold(World::builder(), |builder, n| builder.runner(&format!("r{n}"), n));
    let mut world = timed(builder.bind::<Timer>("capture", Binding::new().runner("r8")));
    (0..50).for_each(|_| world.step());
    assert_eq!(steps_of("capture", &readings(&mut world)).len(), 8);
}

#[test]
fn step_runs_one_tick_from_anywhere_with_no_frame_hooks_cap_or_pause() {
    let builder = World::builder().runner("robot", 1).free_stepping(true);
    let mut world = timed(builder);
    world.advance(ms(10));
    world.set_time_scale(0.0).unwrap();
    readings(&mut world);
    world.step();
    let seen = readings(&mut world);
    assert_eq!((steps_of("robot", &seen), seen.len()), (vec![1], 31));
    assert_eq!(world.time(), ms(1010));
}

#[test]
fn frame_hooks_are_off_by_default() {
    let mut world = timed(World::builder());
    world.advance(ms(1));
    assert_eq!(hooks(&mut world), ["robot", "capture"]);
    world.set_free_stepping(true);
    world.advance(ms(1));
    assert_eq!(hooks(&mut world), ["start", "end"]);
}

#[test]
fn frame_hooks_surround_the_steps_and_get_the_frames_length_and_blend() {
    let mut world = timed(World::builder().free_stepping(true));
    world.advance(ms(5));
    readings(&mut world);
    world.advance(ms(45));
    let seen: Vec<_> = readings(&mut world).iter().map(|r| (r.hook, r.ts)).collect();
    let (robot, capture) = (("robot", 0.02), ("capture", 1.0 / 30.0));
    assert_eq!(seen, [("start", 0.045), robot, capture, robot, ("end", 0.045)]);

    world.advance(ms(5));
    assert!(readings(&mut world).iter().map(|reading| reading.blend).eq([0.5, 0.75]));
    assert!((world.blend_fraction("capture").unwrap() - 0.65).abs() < 1e-6);
}

/// Runs a frame of one second and one more step: the steps, the time dropped, and the last step's number.
fn after_a_stall(builder: WorldBuilder) -> (u64, Duration, u64) {
    let mut world = timed(builder);
    let frame = world.advance(ms(1000));
    world.step();
    let steps = steps_of("robot", &readings(&mut world));
    assert_eq!(steps.len() as u64, frame.steps() + 1);
    assert!(steps.windows(2).all(|pair| pair[0] + 1 == pair[1]));
    (frame.steps(), frame.dropped(), steps[steps.len() - 1])
}

#[test]
fn by_default_a_long_frame_catches_up_a_quarter_second_and_skips_no_step() {
    assert_eq!(after_a_stall(World::builder()), (13, ms(750), 13));
}

#[test]
fn skip_mode_holds_real_time() {
    assert_eq!(
        after_a_stall(World::builder().time_mode(TimeMode::Skip(ms(100)))),
        (5, ms(900), 50)
    );
}

#[test]
fn unbounded_mode_runs_every_step() {
    assert_eq!(after_a_stall(World::builder().time_mode(TimeMode::Unbounded)), (50, ms(0), 50));
}

#[test]
fn the_time_mode_changes_between_frames() {
    let mut world = timed(World::builder());
    world.set_time_mode(TimeMode::CatchUp(ms(40)));
    assert_eq!(world.advance(Duration::MAX).steps(), 2);
    assert_eq!(world.time(), ms(40));
}

#[test]
fn steps_that_cost_more_than_their_period_cannot_spiral() {
    let mut world = timed(World::builder());
    let mut elapsed = ms(20);
    let mut run = |cost: Duration| {
        let steps = world.advance(elapsed).steps();
        elapsed = (cost * steps as u32).max(ms(20));
        steps
    };
    assert_eq!((0..50).map(|_| run(ms(40))).max(), Some(13));
    run(ms(1));
    assert!((0..50).all(|_| run(ms(1)) == 1));
}

#[test]
fn scaled_time_changes_how_many_steps_run_and_not_their_length() {
    for (scale, steps) in [(0.0, 0), (0.5, 25), (3.0, 150)] {
        let mut world = timed(World::builder().free_stepping(true));
        world.set_time_scale(scale).unwrap();
        assert_eq!((0..100).map(|_| world.advance(ms(10)).steps()).sum::<u64>(), steps);
        let seen = readings(&mut world);
        let lengths = |hook| seen.iter().filter(move |r| r.hook == hook).map(|r| r.ts);
        assert!(lengths("robot").all(|ts| ts == 0.02));
        assert!(lengths("end").eq([0.01; 100]));
    }
}

#[test]
fn scaling_loses_no_fractions_of_a_nanosecond() {
    let mut world = timed(World::builder());
    world.set_time_scale(0.25).unwrap();
    (0..400).for_each(|_| _ = world.advance(Duration::from_nanos(1)));
    assert_eq!(world.time(), Duration::from_nanos(100));
}

#[test]
fn a_hook_ends_the_frames_stepping_and_no_step_is_skipped() {
    let mut world = timed(World::builder().free_stepping(true));
    world.for_each::<Timer>(|timer, _| timer.last_tick_of_frame = Some(0));
    let frame = world.advance(ms(100));
    assert_eq!(hooks(&mut world), ["start", "robot", "capture", "end"]);
    assert_eq!((frame.steps(), frame.dropped()), (1, ms(80)));
    world.advance(ms(40));
    assert_eq!(steps_of("robot", &readings(&mut world)), [1, 2]);
}
