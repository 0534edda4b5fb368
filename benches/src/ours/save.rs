//! A save and a load of a world, beside those of a plain `Vec` of its entities in the same format.
//!
//! The `Vec` is the one resource of a world with no entities, so it goes through serde's derive
//! straight into the format's writer and reader, with the same checksum.

use std::hint::black_box;

use entity_core::prelude::*;
use entity_save::Saves;
use serde::{Deserialize, Serialize};

use crate::baseline::PLAIN;
use crate::measure::{Figures, OURS, checksum, median, micros};
use crate::model::{Position, Rng};

const RUNS: usize = 9;

/// The synced fields of W1's entity.
#[entity(save)]
#[derive(Clone, Serialize, Deserialize)]
struct Mover {
    #[sync]
    x: f32,
    #[sync]
    y: f32,
    #[sync]
    z: f32,
    #[sync]
    yaw: f32,
    #[sync]
    health: u16,
    #[serde(skip)]
    #[expect(dead_code, reason = "it gives the entity W1's size")]
    velocity: [f32; 3],
}

pub fn run(figures: &mut Figures) {
    measure(figures, "save", 100_000);
    measure(figures, "save x10", 1_000_000);
}

fn empty_world() -> World {
    let saves = Saves::new().resource::<Vec<Mover>>("movers");
    World::builder().register::<Mover>().plugin(saves).build().unwrap()
}

fn spawn_all(world: &mut World, movers: &[Mover]) {
    for mover in movers {
        world.spawn::<Mover>(|entity| entity.clone_from(mover));
    }
}

fn measure(figures: &mut Figures, workload: &str, count: usize) {
    let movers = Rng::seeded().movers(count).into_iter().map(|mover| {
        let Position { x, y, z, yaw } = mover.position;
        Mover { x, y, z, yaw, health: mover.health.0, velocity: mover.velocity.0 }
    });
    let movers: Vec<Mover> = movers.collect();
    let (mut world, mut plain) = (empty_world(), empty_world());
    spawn_all(&mut world, &movers);
    plain.insert_resource(movers.clone());

    let mut times: [Vec<f64>; 4] = Default::default();
    for _ in 0..RUNS {
        let (mut bytes, mut plain_bytes) = (Vec::new(), Vec::new());
        times[0].push(micros(|| plain_bytes = entity_save::save(black_box(&plain)).unwrap()));
        times[1].push(micros(|| bytes = entity_save::save(black_box(&world)).unwrap()));

        let (mut holder, mut spawned, mut loaded) = (empty_world(), empty_world(), empty_world());
        let decoding = micros(|| drop(entity_save::load(&mut holder, &plain_bytes).unwrap()));
        let spawning = micros(|| spawn_all(&mut spawned, &movers));
        times[2].push(decoding + spawning);
        times[3].push(micros(|| drop(entity_save::load(&mut loaded, &bytes).unwrap())));
        assert_eq!(
            checksum(loaded.iter::<Mover>().map(|(_, mover)| mover.x)),
            checksum(movers.iter().map(|mover| mover.x)),
            "a load is wrong"
        );
    }
    let rows = [(PLAIN, "save ms"), (OURS, "save ms"), (PLAIN, "load ms"), (OURS, "load ms")];
    for ((library, metric), times) in rows.into_iter().zip(times) {
        figures.put(workload, library, metric, median(times) / 1000.0);
    }
}
