//! What a second core gains: for a hook of about a microsecond, and for W10's server.

use std::sync::Arc;

use entity_core::prelude::*;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::interest;
use crate::measure::{self, Contender, Figures, OURS, Passes, checksum, race_with};

pub const ON_ONE: &str = "ours on one core";
pub const BARE: &str = "par_iter_mut";

const ENTITIES: usize = 100_000;

/// Each round waits for the last, so that the compiler can neither skip nor vectorize them.
#[inline(never)]
fn think(state: &mut f32) {
    for _ in 0..500 {
        *state = *state * 0.999 + 0.37;
    }
}

#[entity]
struct InOrder(f32);

#[entity]
impl InOrder {
    fn on_update(&mut self) {
        think(&mut self.0);
    }
}

#[entity]
struct InParallel(f32);

#[entity]
impl InParallel {
    #[phase(parallel)]
    fn on_update(&mut self) {
        think(&mut self.0);
    }
}

fn ours<T: Entity>(name: &'static str, pool: &Arc<ThreadPool>, state: fn(&T) -> f32) -> Contender {
    let (mut world, pool) = (World::builder().register::<T>().build().unwrap(), Arc::clone(pool));
    (0..ENTITIES).for_each(|_| _ = world.spawn::<T>(|_| ()));
    Contender::new(name, move |checks| {
        pool.install(|| world.step());
        if checks { checksum(world.iter::<T>().map(|(_, it)| state(it))) } else { 0 }
    })
}

fn bare(pool: &Arc<ThreadPool>) -> Contender {
    let (mut states, pool) = (vec![0.0; ENTITIES], Arc::clone(pool));
    Contender::new(BARE, move |checks| {
        pool.install(|| states.par_iter_mut().for_each(think));
        if checks { checksum(states.iter().copied()) } else { 0 }
    })
}

pub fn run(figures: &mut Figures) {
    let pool = &Arc::new(ThreadPoolBuilder::new().num_threads(2).build().unwrap());
    let contenders = vec![
        ours::<InOrder>(ON_ONE, pool, |it| it.0),
        ours::<InParallel>(OURS, pool, |it| it.0),
        bare(pool),
    ];
    race_with(figures, "cores hook", ENTITIES, contenders, Passes { warm_up: 0, timed: 1 });

    let mut runs = [Vec::new(), Vec::new()];
    for _ in 0..3 {
        let [(one, hash), (two, same)] =
            [None, Some(pool)].map(|pool| interest::plane_on(pool.cloned(), 100_000, 256));
        assert_eq!(hash, same, "two cores make other packets than one");
        runs[0].push(one);
        runs[1].push(two);
    }
    measure::put_steady(figures, ["cores W10", ON_ONE], 256, &runs[0]);
    measure::put_steady(figures, ["cores W10", OURS], 256, &runs[1]);
}
