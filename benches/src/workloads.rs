//! The workloads, and which libraries run each.

use crate::measure::{self, Contender, Figures, OURS, Tick, race};
use crate::model::{Mover, Rng};
use crate::motion::recording::{self, Pose};
use crate::motion::skirmish;
use crate::ours::game::{Exact, Kicked, KickedQuantized, Quantized};
use crate::{baseline, ours};

const RUNS: usize = 5;
pub const WARM_UP: usize = 10;
pub const TICKS: usize = 50;

/// A server and its clients, on perfect links, doing the same in every tick.
pub struct Steady {
    pub name: &'static str,
    pub entities: usize,
    /// How many of the entities move; they are spread evenly through the spawn order.
    pub moving: usize,
    /// How many entities are destroyed (oldest first) and spawned per tick.
    pub churn: usize,
    pub clients: usize,
}

#[rustfmt::skip]
const STEADY: [Steady; 7] = [
    Steady { name: "W0",     entities: 0,      moving: 0,     churn: 0,   clients: 1 },
    Steady { name: "W1 c1",  entities: 1_000,  moving: 1_000, churn: 0,   clients: 1 },
    Steady { name: "W1 c16", entities: 1_000,  moving: 1_000, churn: 0,   clients: 16 },
    Steady { name: "W1 c64", entities: 1_000,  moving: 1_000, churn: 0,   clients: 64 },
    Steady { name: "W2",     entities: 10_000, moving: 1_000, churn: 0,   clients: 16 },
    Steady { name: "W3",     entities: 10_000, moving: 0,     churn: 0,   clients: 16 },
    Steady { name: "W5",     entities: 1_000,  moving: 0,     churn: 100, clients: 16 },
];

type Entrants = fn(&[Mover]) -> Vec<Contender>;

#[cfg(feature = "peers")]
const LOCAL_PEERS: [Entrants; 3] = {
    use crate::peers::local;
    [local::update, local::spawn_destroy, local::lookup]
};
#[cfg(not(feature = "peers"))]
const LOCAL_PEERS: [Entrants; 3] = [|_| Vec::new(); 3];

pub fn run_local(figures: &mut Figures, wanted: impl Fn(&str) -> bool) {
    let workloads: [(&str, usize, [Entrants; 2]); 3] = [
        ("W6", 100_000, [baseline::update, ours::local::update]),
        ("W7", 10_000, [baseline::spawn_destroy, ours::local::spawn_destroy]),
        ("W8", 100_000, [baseline::lookup, ours::local::lookup]),
    ];
    for ((name, count, entrants), peers) in workloads.into_iter().zip(LOCAL_PEERS) {
        let mut run = |name: &str, count| {
            let movers = Rng::seeded().movers(count);
            race(
                figures,
                name,
                count,
                entrants.iter().chain([&peers]).flat_map(|enter| enter(&movers)).collect(),
            );
        };
        if wanted(name) || wanted("W11") {
            run(name, count);
        }
        if wanted("W11") {
            run(&format!("{name} x10"), count * 10);
        }
    }
    if wanted("W6") {
        race(figures, "W6 timers", 100_000, ours::local::timers(100_000));
    }
}

type Put = fn(&mut Figures, [&str; 2], usize, &[Vec<Tick>]);
type Library<'a> = (&'a str, &'a dyn Fn() -> Vec<Tick>);

/// The libraries take turns, so that a slow spell of the machine falls on all of them.
fn compare(
    figures: &mut Figures,
    (name, size, put): (&str, usize, Put),
    libraries: &[Library<'_>],
) {
    let mut runs = vec![Vec::new(); libraries.len()];
    for _ in 0..RUNS {
        libraries.iter().zip(&mut runs).for_each(|((_, run), runs)| runs.push(run()));
    }
    libraries
        .iter()
        .zip(runs)
        .for_each(|((library, _), runs)| put(figures, [name, library], size, &runs));
}

pub fn run_networked(figures: &mut Figures, wanted: impl Fn(&str) -> bool) {
    for workload @ &Steady { name, clients, .. } in &STEADY {
        if wanted(&name[..2]) || (name == "W1 c64" && wanted("W9")) {
            let libraries: &[Library<'_>] = &[
                (OURS, &|| ours::network::steady::<Exact>(workload)),
                #[cfg(feature = "peers")]
                (measure::REPLICON, &|| crate::peers::replicon::steady(workload)),
            ];
            compare(figures, (name, clients, measure::put_steady), libraries);
        }
    }
    let mut alone = |name: &str, clients, run: &dyn Fn() -> Vec<Tick>| {
        if wanted(name.split(' ').next().unwrap_or(name)) {
            compare(figures, (name, clients, measure::put_steady), &[(OURS, run)]);
        }
    };
    alone("W1 quantized", 1, &|| ours::network::steady::<Quantized>(&STEADY[1]));
    alone("W9", 64, &|| ours::network::rough::<Kicked>(&STEADY[3]));
    alone("W9 quantized", 64, &|| ours::network::rough::<KickedQuantized>(&STEADY[3]));
    alone("W10 tenth", 26, &|| ours::interest::plane(10_000, 26));
    alone("W10", 256, &|| ours::interest::plane(100_000, 256));

    for (name, entities) in [("W4", 10_000), ("W4 x10", 100_000)] {
        if wanted(name) || wanted("W11") {
            let libraries: &[Library<'_>] = &[
                (OURS, &|| ours::network::join(entities)),
                #[cfg(feature = "peers")]
                (measure::REPLICON, &|| crate::peers::replicon::join(entities)),
            ];
            compare(figures, (name, entities, measure::put_join), libraries);
            race(figures, name, entities, baseline::join(&Rng::seeded().movers(entities)));
        }
    }
}

/// The small game on a perfect link and on a rough one, and a world where nothing happens.
pub fn run_game(figures: &mut Figures) {
    // Its 60 ms are a whole number of ticks.
    const ROUGH: (usize, usize) = (3, 2);
    let frames = skirmish::frames();
    let libraries: &[Library<'_>] = &[
        (OURS, &|| ours::motion::skirmish(&frames, (0, 0))),
        #[cfg(feature = "peers")]
        (measure::REPLICON, &|| crate::peers::replicon_motion::skirmish(&frames)),
    ];
    compare(figures, ("game", skirmish::PLAYERS, measure::put_steady), libraries);
    let rough = ours::motion::skirmish(&frames, ROUGH);
    measure::put_steady(figures, ["game rough", OURS], skirmish::PLAYERS, &[rough]);
    for (name, conditions) in [("idle", (0, 0)), ("idle rough", ROUGH)] {
        let bytes: usize = ours::motion::idle(conditions).iter().map(|tick| tick.bytes).sum();
        figures.put(name, OURS, "bytes", bytes as f64 / 10.0);
    }
}

/// M1 to M3. Their bytes are for each body and tick.
pub fn run_recording(figures: &mut Figures, frames: &[Vec<Pose>]) {
    let crowd = recording::stretches(frames, 20);
    for (name, frames, conditions) in
        [("M1", frames, (0, 0)), ("M2", frames, (1, 2)), ("M3", &crowd, (1, 2))]
    {
        let libraries: &[Library<'_>] = &[
            (OURS, &|| ours::motion::recording(frames, conditions)),
            #[cfg(feature = "peers")]
            (measure::REPLICON, &|| crate::peers::replicon_motion::recording(frames)),
        ];
        for (library, run) in libraries {
            let bytes: usize = run().iter().map(|tick| tick.bytes).sum();
            let poses: usize = frames.iter().map(Vec::len).sum();
            figures.put(name, library, "bytes", bytes as f64 / poses as f64);
        }
    }
}
