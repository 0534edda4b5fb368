//! A fork of a world, beside a clone of a `Vec` of its entities.

use std::hint::black_box;

use entity_core::prelude::*;

use super::game::{Body, Exact};
use crate::baseline::PLAIN;
use crate::measure::{Figures, OURS, checksum, median, micros};
use crate::model::Rng;

const ENTITIES: usize = 10_000;
const PASSES: usize = 301;

/// The two take turns. Neither's time includes dropping the copy, which has a figure of its own.
pub fn run(figures: &mut Figures) {
    let mut world = World::builder().register::<Exact>().build().unwrap();
    for mover in Rng::seeded().movers(ENTITIES) {
        world.spawn::<Exact>(|body| body.start(mover));
    }
    world.step();
    let plain: Vec<Exact> = world.iter::<Exact>().map(|(_, body)| body.clone()).collect();

    let (mut clones, mut forks, mut drops) = (Vec::new(), Vec::new(), Vec::new());
    let (mut clone, mut fork) = (None, None);
    for _ in 0..PASSES {
        drop(clone.take());
        clones.push(micros(|| clone = Some(black_box(&plain).clone())));
        drops.push(micros(|| drop(fork.take())));
        forks.push(micros(|| fork = black_box(&world).fork().ok()));
    }
    let (clone, fork) = (clone.unwrap(), fork.expect("the world cannot be forked"));
    assert_eq!(
        checksum(fork.iter::<Exact>().map(|(_, body)| body.x)),
        checksum(clone.iter().map(|body| body.x)),
        "the fork is wrong"
    );
    figures.put("fork", PLAIN, "µs", median(clones));
    figures.put("fork", OURS, "µs", median(forks));
    figures.put("fork", OURS, "drop µs", median(drops));
}
