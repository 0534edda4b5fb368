//! What entities and clients keep on the heap, and whether that stays flat.

use std::error::Error;
use std::process::{Command, Stdio};

use entity_core::prelude::*;
use entity_net::Config;
use stats_alloc::INSTRUMENTED_SYSTEM as ALLOCATOR;

use super::game::{Body, Exact, game, populate};
use super::session::Session;
use crate::measure::{Figures, OURS};
use crate::model::Rng;

const ENTITIES: usize = 100_000;
const CLIENTS: usize = 4;

fn heap() -> f64 {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated as f64 - stats.bytes_deallocated as f64
}

fn allocations() -> f64 {
    (ALLOCATOR.stats().allocations + ALLOCATOR.stats().reallocations) as f64
}

/// The heap that dropping `value` gives back.
fn size_of_dropped<T>(value: T) -> f64 {
    let before = heap();
    drop(value);
    before - heap()
}

/// Takes the figures from the `memory` program.
pub fn run(figures: &mut Figures) -> Result<(), Box<dyn Error>> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "run",
        "--quiet",
        "--bin",
        "memory",
        "--manifest-path",
        env!("CARGO_MANIFEST_PATH"),
    ]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    cargo.args((!cfg!(feature = "peers")).then_some("--no-default-features"));
    let output = cargo.stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err("the `memory` program failed".into());
    }
    for (metric, value) in
        str::from_utf8(&output.stdout)?.lines().filter_map(|line| line.split_once('\t'))
    {
        figures.put("memory", OURS, metric, value.parse()?);
    }
    Ok(())
}

/// Prints the memory figures, in a process whose allocator counts. As in W2, a tenth of the entities move.
pub fn print_memory() {
    let put = |metric: &str, value: f64| println!("{metric}\t{value}");
    let (mut world, mut rng) = (game::<Exact>().build().unwrap(), Rng::seeded());
    populate::<Exact>(&mut world, ENTITIES, ENTITIES / 10, || rng.mover());
    world.step();
    let before = allocations();
    (0..100).for_each(|_| world.step());
    put("allocations", allocations() - before);

    let mut churn = |ticks| {
        for _ in 0..ticks {
            for _ in 0..1_000 {
                let entity = world.spawn::<Exact>(|body| body.start(rng.mover()));
                world.destroy(entity);
            }
            world.step();
        }
        heap()
    };
    let before = churn(20);
    put("growth", churn(1_000) - before);
    put("world", size_of_dropped(world) / ENTITIES as f64);

    let [alone, attended] = [0, CLIENTS].map(|clients| {
        let mut session = Session::new(game::<Exact>, Config::new());
        populate::<Exact>(session.server.world_mut(), ENTITIES, ENTITIES / 10, || rng.mover());
        (0..clients).for_each(|_| _ = session.connect(0));
        session.ticks(100);
        session.check::<Exact>(|_, _| true);
        [size_of_dropped(session.players.pop()), size_of_dropped(session.server)]
    });
    put("server", alone[1] / ENTITIES as f64);
    put("client", attended[0] / ENTITIES as f64);
    put("per client", (attended[1] - alone[1]) / CLIENTS as f64);
}
