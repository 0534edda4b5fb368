//! Deadlines, and the hooks that run when they pass.

use std::time::Duration;

use entity_core::Timer;
use entity_core::prelude::*;

use crate::probe::panic_of;

const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

type Reaction = fn(&mut Alarm, &mut Ctx<Alarm>);

/// It has no step hook, so the world looks at it only when it has to.
#[entity]
struct Alarm {
    timer: Timer,
    /// The ticks in which its hook ran.
    rang: Vec<u64>,
    then: Option<Reaction>,
}

#[entity]
impl Alarm {
    #[on_timer(timer)]
    fn ring(&mut self, ctx: &mut Ctx<Self>) {
        self.rang.push(ctx.tick());
        if let Some(then) = self.then {
            then(self, ctx);
        }
    }
}

fn world() -> World {
    World::builder().register::<Alarm>().build().unwrap()
}

fn alarm(world: &mut World, start: fn(&World, Duration) -> Timer, time: u64) -> EntityRef<Alarm> {
    let timer = start(world, ms(time));
    world.spawn::<Alarm>(|alarm| alarm.timer = timer)
}

fn run(world: &mut World, ticks: u32) {
    (0..ticks).for_each(|_| world.step());
}

fn rang(world: &World, alarm: EntityRef<Alarm>) -> &[u64] {
    &world.get(alarm).unwrap().rang
}

#[test]
fn a_hook_runs_once_in_the_first_tick_at_or_past_the_deadline() {
    let mut world = world();
    let alarms = [0, 1, 59, 60, 61].map(|time| alarm(&mut world, Timer::after, time));
    let stopped = world.spawn::<Alarm>(|_| ());
    run(&mut world, 20);
    assert_eq!(alarms.map(|it| rang(&world, it)), [[0], [1], [3], [3], [4]]);
    assert_eq!(rang(&world, stopped), []);
}

#[test]
fn the_time_left_reaches_zero_with_the_hook_however_frames_are_cut() {
    for frame in [1, 7, 20, 33] {
        let mut world = world();
        let alarm = alarm(&mut world, Timer::after, 110);
        let copy = world.get(alarm).unwrap().timer;
        for _ in 0..200 {
            let (left, has_rung) = (copy.remaining(&world), !rang(&world, alarm).is_empty());
            assert_eq!((left.is_zero(), copy.is_running(&world)), (has_rung, !has_rung));
            assert!(left.abs_diff(ms(110).saturating_sub(world.time())).as_nanos() <= 1);
            world.advance(ms(frame));
        }
    }
}

#[test]
fn a_repeating_timer_does_not_drift() {
    let mut world = World::builder().register::<Alarm>().runner("robot", 30).build().unwrap();
    let [slow, fast, zero] = [70, 10, 0].map(|period| alarm(&mut world, Timer::every, period));
    let unhooked = world.get(slow).unwrap().timer;
    run(&mut world, 2101);
    let expected: Vec<_> = (1..=1000_u64).map(|count| (count * 21).div_ceil(10)).collect();
    assert_eq!(rang(&world, slow), expected);
    assert_eq!((rang(&world, fast).len(), rang(&world, zero).len()), (7000, 2101));
    assert_eq!(unhooked.remaining(&world), ms(70_070) - world.time());
}

#[test]
fn a_hook_can_restart_stop_or_destroy() {
    let mut world = world();
    let reactions: [(u64, Reaction); 4] = [
        (40, |alarm, ctx| alarm.timer = Timer::after(ctx, ms(60))),
        (100, |alarm, ctx| alarm.timer = Timer::after(ctx, Duration::ZERO)),
        (5, |alarm, _| alarm.timer.stop()),
        (5, |alarm, ctx| {
            assert_eq!(alarm.rang, [1]);
            ctx.destroy(ctx.me());
        }),
    ];
    let [restarted, at_once, stopped, destroyed] = reactions.map(|(period, then)| {
        let alarm = alarm(&mut world, Timer::every, period);
        world.get_mut(alarm).unwrap().then = Some(then);
        alarm
    });
    run(&mut world, 9);
    assert_eq!(rang(&world, restarted), [2, 5, 8]);
    assert_eq!(rang(&world, at_once), [5, 6, 7, 8]);
    assert_eq!(rang(&world, stopped), [1]);
    assert!(!world.is_alive(destroyed));
}

#[test]
fn a_timer_is_noticed_however_it_is_written() {
    let writes: [fn(&mut World, EntityRef<Alarm>, Timer); 4] = [
        |world, alarm, timer| world.get_mut(alarm).unwrap().timer = timer,
        |world, alarm, timer| _ = world.with(alarm, |alarm, _| alarm.timer = timer),
        |world, _, timer| world.iter_mut::<Alarm>().last().unwrap().1.timer = timer,
        |world, alarm, timer| {
            let entity: &mut dyn std::any::Any = world.get_mut(alarm.any()).unwrap();
            entity.downcast_mut::<Alarm>().unwrap().timer = timer;
        },
    ];
    for write in writes {
        let mut world = world();
        let [gap, alarm] = [(); 2].map(|()| alarm(&mut world, Timer::after, 60_000));
        run(&mut world, 5);
        let timer = Timer::after(&world, ms(40));
        write(&mut world, alarm, timer);
        world.destroy(gap);
        run(&mut world, 5);
        assert_eq!(rang(&world, alarm), [7]);
    }
}

#[test]
fn skipped_time_runs_a_hook_once_and_a_pause_not_at_all() {
    let mut world = world();
    world.set_time_mode(TimeMode::Skip(ms(20)));
    let (once, often) =
        (alarm(&mut world, Timer::after, 500), alarm(&mut world, Timer::every, 300));
    world.set_time_scale(0.0).unwrap();
    world.advance(ms(5000));
    assert_eq!(world.get(once).unwrap().timer.remaining(&world), ms(500));
    world.set_time_scale(1.0).unwrap();
    world.advance(ms(2020));
    run(&mut world, 10);
    assert_eq!((rang(&world, once), rang(&world, often)), (&[100][..], &[100, 105][..]));
}

#[test]
fn a_panic_repeats_no_timer_and_loses_none() {
    let mut world = world();
    let alarms = [(); 3].map(|()| alarm(&mut world, Timer::after, 20));
    world.get_mut(alarms[1]).unwrap().then = Some(|_, _| panic!("boom"));
    world.step();
    assert_eq!(panic_of(|| world.step()), "boom");
    run(&mut world, 3);
    assert_eq!(alarms.map(|it| rang(&world, it)), [[1], [1], [2]]);
}

#[test]
fn the_longest_duration_never_ends() {
    let mut world = world();
    for timer in [Timer::after(&world, Duration::MAX), Timer::every(&world, Duration::MAX)] {
        let alarm = world.spawn::<Alarm>(|alarm| alarm.timer = timer);
        run(&mut world, 3);
        assert!(timer.is_running(&world) && rang(&world, alarm).is_empty());
    }
}

#[test]
fn timers_run_before_the_phases_and_are_listed_there() {
    #[entity(part)]
    struct Fuse(Timer, Timer, Vec<&'static str>);

    #[entity]
    impl Fuse {
        fn on_pre_update(&mut self, ctx: &mut Ctx<Self>) {
            self.2.push(if self.0.is_running(ctx) { "running" } else { "ended" });
        }

        #[on_timer(0, 1)]
        fn burn(&mut self) {
            self.2.push("burn");
        }
    }

    #[entity]
    struct Mine {
        #[part]
        fuse: Fuse,
    }

    let mut world = World::builder().register::<Mine>().enable(Phase::Acquisition).build().unwrap();
    let timer = Timer::after(&world, ms(20));
    let mine = world.spawn::<Mine>(|mine| (mine.fuse.0, mine.fuse.1) = (timer, timer));
    run(&mut world, 2);
    assert_eq!(world.get(mine).unwrap().fuse.2, ["running", "burn", "burn", "ended"]);
    let order = world.execution_order().to_string();
    let first: Vec<_> = order.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(first.join(" "), "timers robot 50 Hz 0 Fuse::burn in Mine.fuse on");
    assert_eq!(format!("{timer:?} {:?}", Timer::default()), "Timer(at 20ms) Timer(stopped)");
}

#[test]
fn many_timers_that_are_set_and_destroyed_at_random_each_ring_on_time() {
    let (mut world, mut random) = (world(), fastrand::Rng::with_seed(1));
    let mut due: Vec<_> = (0..20_000).map(|_| (world.spawn::<Alarm>(|_| ()), 0)).collect();
    let mut rung = 0;
    for tick in 1..150 {
        world.step();
        for (alarm, _) in due.iter().filter(|&&(_, at)| at > 0 && at == tick - 1) {
            assert_eq!(rang(&world, *alarm).last(), Some(&(tick - 1)));
            rung += 1;
        }
        for _ in 0..random.usize(..3) * 100 {
            let (index, ticks) = (random.usize(..due.len()), random.u64(..40));
            let timer = Timer::after(&world, ms(20 * ticks));
            world.get_mut(due[index].0).unwrap().timer = timer;
            due[index].1 = tick + ticks;
            if let Some(idle) = due.iter().position(|&(_, at)| at == 0).filter(|_| random.bool()) {
                world.destroy(due.swap_remove(idle).0);
            }
        }
    }
    assert_eq!(world.iter::<Alarm>().map(|(_, alarm)| alarm.rang.len()).sum::<usize>(), rung);
    assert!(rung > 5000, "{rung}");
}

#[test]
fn after_a_reset_timers_ring_as_in_a_fresh_world() {
    let mut world = world();
    for ticks in [500, 10, 10] {
        let [far, near] = [60_000, 70].map(|time| alarm(&mut world, Timer::every, time));
        run(&mut world, 10);
        assert_eq!((rang(&world, far), rang(&world, near)), (&[][..], &[4, 7][..]));
        run(&mut world, ticks);
        world.advance(ms(7));
        world.reset();
    }
}
