//! A fork of a world, beside a clone of a `Vec` of its entities.

use std::hint::black_box;

use entity_core::prelude::*;

use super::game::{Body, Exact};
use crate::baseline::PLAIN;
use crate::measure::{Figures, OURS, checksum, median, micros};
use crate::model::Rng;

const ENTITIES: usize = 10_000;
const COPIES: usize = 101;

pub fn run(figures: &mut Figures) {
    let mut world = World::builder().register::<Exact>().build().unwrap();
    for mover in Rng::seeded().movers(ENTITIES) {
        world.spawn::<Exact>(|body| body.start(mover));
    }
    world.step();
    let plain: Vec<Exact> = world.iter::<Exact>().map(|(_, body)| body.clone()).collect();
    copy_and_drop(figures, &world, &plain);
    copy_and_keep(figures, &world, &plain);
}

/// Each copy is dropped before the next is made, so the allocator can use its memory again.
fn copy_and_drop(figures: &mut Figures, world: &World, plain: &[Exact]) {
    let (mut clone_times, mut fork_times, mut drop_times) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..COPIES {
        let (mut clone, mut fork) = (None, None);
        clone_times.push(micros(|| clone = Some(black_box(plain).to_vec())));
        drop(black_box(clone));
        fork_times.push(micros(|| fork = Some(black_box(world).fork().unwrap())));
        drop_times.push(micros(|| drop(black_box(fork))));
    }
    figures.put("fork", PLAIN, "µs", median(clone_times));
    figures.put("fork", OURS, "µs", median(fork_times));
    figures.put("fork", OURS, "drop µs", median(drop_times));
}

/// The copies are kept, so each gets memory that is new to the process.
fn copy_and_keep(figures: &mut Figures, world: &World, plain: &[Exact]) {
    let (mut clones, mut forks) = (Vec::with_capacity(COPIES), Vec::with_capacity(COPIES));
    let (mut clone_times, mut fork_times) = (Vec::new(), Vec::new());
    for _ in 0..COPIES {
        clone_times.push(micros(|| clones.push(black_box(plain).to_vec())));
        fork_times.push(micros(|| forks.push(black_box(world).fork().unwrap())));
    }
    for (clone, fork) in clones.iter().zip(&forks) {
        assert_eq!(
            checksum(fork.iter::<Exact>().map(|(_, body)| body.x)),
            checksum(clone.iter().map(|body| body.x)),
            "a fork is wrong"
        );
    }
    figures.put("fork", PLAIN, "kept µs", median(clone_times));
    figures.put("fork", OURS, "kept µs", median(fork_times));
}
