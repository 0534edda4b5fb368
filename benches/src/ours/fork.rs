//! A fork of a world, beside a clone of a `Vec` of its entities.

use std::hint::black_box;

use entity_core::prelude::*;

use super::game::{Body, Exact};
use crate::baseline::PLAIN;
use crate::measure::{Figures, OURS, checksum, median, micros};
use crate::model::Rng;

const ENTITIES: usize = 10_000;
const COPIES: usize = 101;

/// The two take turns and keep their copies, so that both get memory that is new to the process.
/// Otherwise the allocator decides the ratio, by giving back the pages of one and not the other's.
pub fn run(figures: &mut Figures) {
    let mut world = World::builder().register::<Exact>().build().unwrap();
    for mover in Rng::seeded().movers(ENTITIES) {
        world.spawn::<Exact>(|body| body.start(mover));
    }
    world.step();
    let plain: Vec<Exact> = world.iter::<Exact>().map(|(_, body)| body.clone()).collect();

    let (mut clones, mut forks) = (Vec::with_capacity(COPIES), Vec::with_capacity(COPIES));
    let (mut clone_times, mut fork_times) = (Vec::new(), Vec::new());
    for _ in 0..COPIES {
        clone_times.push(micros(|| clones.push(black_box(&plain).clone())));
        fork_times.push(micros(|| forks.push(black_box(&world).fork().unwrap())));
    }
    for (clone, fork) in clones.iter().zip(&forks) {
        assert_eq!(
            checksum(fork.iter::<Exact>().map(|(_, body)| body.x)),
            checksum(clone.iter().map(|body| body.x)),
            "a fork is wrong"
        );
    }
    let drop_times = forks.into_iter().map(|fork| micros(|| drop(fork)));
    figures.put("fork", PLAIN, "µs", median(clone_times));
    figures.put("fork", OURS, "µs", median(fork_times));
    figures.put("fork", OURS, "drop µs", median(drop_times));
}
