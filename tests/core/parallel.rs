//! Step hooks with `parallel`.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Barrier};
use std::thread::{self, ThreadId};

use entity_core::prelude::*;

#[entity(part)]
struct Drift {
    at: f32,
    speed: f32,
}

#[entity]
impl Drift {
    #[phase(parallel)]
    fn on_update(&mut self, ts: f32) {
        assert!(self.speed.is_finite(), "a speed is out of range");
        self.at += self.speed * ts;
    }
}

#[entity]
struct Mote {
    #[part]
    drift: Drift,
    #[sync]
    laps: u32,
    changes: u32,
    fast_steps: u32,
}

#[entity]
impl Mote {
    #[phase(parallel)]
    fn on_update(&mut self) {
        self.laps = self.drift.at as u32;
    }

    #[phase(Validation, runner = "fast", parallel)]
    fn count(&mut self, ts: f32) {
        self.fast_steps += u32::from(ts == 0.005);
    }

    #[on_change(laps)]
    fn note_lap(&mut self) {
        self.changes += 1;
    }
}

fn motes(count: u16) -> (World, Vec<EntityRef<Mote>>) {
    let mut world = World::builder().runner("fast", 200).register::<Mote>().build().unwrap();
    let spawn = |speed: u16| world.spawn::<Mote>(|mote| mote.drift.speed = speed.into());
    let motes = (0..count).map(spawn).collect();
    (world, motes)
}

#[test]
fn each_entity_steps_once_in_the_order_of_its_hooks_on_any_pool() {
    for threads in [1, 2, 7] {
        let (mut world, motes) = motes(10_000);
        motes.iter().step_by(3).for_each(|&mote| _ = world.destroy(mote));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| (0..2).for_each(|_| world.step()));
        assert_eq!(world.iter::<Mote>().count(), 6666);
        for (_, mote) in world.iter::<Mote>() {
            let first = mote.drift.speed * 0.02;
            assert_eq!((mote.drift.at, mote.laps), (first * 2.0, (first * 2.0) as u32));
            let changes = 1 + u32::from(first >= 1.0) + u32::from(mote.laps != first as u32);
            assert_eq!((mote.changes, mote.fast_steps), (changes, 8));
        }
    }
}

#[entity]
struct Meeting {
    barrier: Option<Arc<Barrier>>,
    thread: Option<ThreadId>,
}

#[entity]
impl Meeting {
    #[phase(parallel)]
    fn on_update(&mut self) {
        self.thread = Some(thread::current().id());
        self.barrier.as_ref().map(|barrier| barrier.wait());
    }
}

#[test]
fn two_entities_step_at_once_on_the_callers_pool() {
    let mut world = World::builder().register::<Meeting>().build().unwrap();
    let barrier = Arc::new(Barrier::new(2));
    for _ in 0..2 {
        world.spawn::<Meeting>(|meeting| meeting.barrier = Some(Arc::clone(&barrier)));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let (done, is_done) = std::sync::mpsc::channel();
    let pools_threads = HashSet::from_iter(pool.broadcast(|_| thread::current().id()));
    pool.spawn(move || {
        world.step();
        done.send(world).unwrap();
    });
    let world = is_done.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
    let used: HashSet<_> = world.iter::<Meeting>().filter_map(|(_, it)| it.thread).collect();
    assert_eq!(used, pools_threads);
}

#[test]
fn a_panic_on_the_pool_reaches_the_caller_and_loses_no_entity() {
    let (mut world, motes) = motes(1000);
    world.get_mut(motes[700]).unwrap().drift.speed = f32::NAN;
    let panic = catch_unwind(AssertUnwindSafe(|| world.step())).unwrap_err();
    assert_eq!(panic.downcast_ref::<&str>(), Some(&"a speed is out of range"));
    world.get_mut(motes[700]).unwrap().drift.speed = 50.0;
    world.step();
    assert_eq!((world.iter::<Mote>().count(), world.get(motes[700]).unwrap().laps), (1000, 1));
}
