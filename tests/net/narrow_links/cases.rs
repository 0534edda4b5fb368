//! The paths and the kinds of game that are tried.

use std::fmt;
use std::time::Duration;

use entity_net::prelude::*;

pub fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

#[derive(Clone, Copy, Debug)]
pub struct Path {
    pub kbit: u32,
    pub queue_ms: u64,
    pub round_trip_ms: u64,
    pub loss: f64,
}

pub const fn path(kbit: u32, queue_ms: u64, round_trip_ms: u64, loss: f64) -> Path {
    Path { kbit, queue_ms, round_trip_ms, loss }
}

impl Path {
    pub fn link(self) -> Link {
        let seed = std::env::var("ALL_LINKS").map_or(1, |seed| seed.parse().unwrap());
        let link = Link::perfect().bandwidth(self.kbit * 125).queue(ms(self.queue_ms));
        link.latency(self.one_way()).loss(self.loss).seed(seed)
    }

    pub fn one_way(self) -> Duration {
        ms(self.round_trip_ms / 2)
    }
}

/// How a game differs from one with the default settings, which is stepped a tick at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Game {
    Plain,
    FrameMicros(u64),
    /// Frames of anything from 1 to 40 ms.
    UnevenFrames,
    TickRate(u32),
    SendEvery(u32),
    TimeScale(f64),
    /// A `byte_budget` of this share of the link.
    Budget(f64),
    PacketBytes(usize),
    /// Ten times the entities, of which a tenth change in each tick.
    Crowded,
}

const GAMES: [Game; 14] = [
    Game::FrameMicros(2_000),
    Game::FrameMicros(6_944),
    Game::FrameMicros(16_667),
    Game::UnevenFrames,
    Game::TickRate(20),
    Game::TickRate(128),
    Game::SendEvery(3),
    Game::SendEvery(5),
    Game::TimeScale(0.25),
    Game::TimeScale(3.0),
    Game::Budget(0.5),
    Game::Budget(2.0),
    Game::PacketBytes(512),
    Game::Crowded,
];

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub path: Path,
    pub game: Game,
}

impl Case {
    /// Whether a debug build has the time for only a few seconds of it.
    pub fn is_brief(self) -> bool {
        self.path.kbit == WIDEST.kbit && !tries_all()
    }

    /// The bytes a second that the link carries.
    pub fn link_rate(self) -> f64 {
        f64::from(self.path.kbit) * 125.0
    }

    /// The bytes a second that the server can send.
    pub fn rate(self) -> f64 {
        match self.game {
            Game::Budget(share) => self.link_rate() * share.min(1.0),
            _ => self.link_rate(),
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Path { kbit, queue_ms, round_trip_ms, loss } = self.path;
        write!(f, "{kbit} kbit/s, queue {queue_ms}, round trip {round_trip_ms}, loss {loss}, ")?;
        write!(f, "{:?}", self.game)
    }
}

/// The path on which every kind of game must meet the limits.
const MIDDLING: Path = path(256, 100, 60, 0.02);

const WIDEST: Path = path(10_000, 200, 20, 0.05);

const CORNERS: [Path; 4] =
    [path(128, 40, 600, 0.05), path(128, 1000, 20, 0.0), path(128, 1000, 600, 0.05), WIDEST];

/// On these, the other kinds of game are measured but not judged. Some of them miss the limits.
const HARSH: [Path; 3] =
    [path(128, 40, 150, 0.05), path(512, 1000, 600, 0.0), path(2000, 40, 20, 0.05)];

pub fn tries_all() -> bool {
    std::env::var("ALL_LINKS").is_ok()
}

/// The `usual` kinds of game, or with `ALL_LINKS` every kind but the plain one.
pub fn games(usual: &[Game]) -> &[Game] {
    if tries_all() { &GAMES } else { usual }
}

fn paths() -> Vec<Path> {
    if !tries_all() {
        return CORNERS.to_vec();
    }
    let mut paths = Vec::new();
    for kbit in [128, 256, 512, 2000, 10_000] {
        for queue_ms in [40, 200, 1000] {
            for round_trip_ms in [20, 150, 600] {
                paths.extend([0.0, 0.05].map(|loss| path(kbit, queue_ms, round_trip_ms, loss)));
            }
        }
    }
    paths
}

/// Runs a `measure`, which says whether its figures hold: for a plain game on many paths, and for
/// other [`games`] on one.
pub fn check_cases(name: &str, usual_games: &[Game], measure: impl Fn(Case) -> (bool, String)) {
    let plain = paths().into_iter().map(|path| Case { path, game: Game::Plain });
    let others = games(usual_games).iter().map(|&game| Case { path: MIDDLING, game });
    let mut failures = 0;
    for case in plain.chain(others) {
        let (holds, figures) = measure(case);
        println!("{} {name} at {case}: {figures}", if holds { "ok  " } else { "FAIL" });
        failures += usize::from(!holds);
    }
    for case in
        HARSH.into_iter().flat_map(|path| games(&[]).iter().map(move |&game| Case { path, game }))
    {
        let (holds, figures) = measure(case);
        println!("{} {name} at {case}: {figures}", if holds { "ok  " } else { "miss" });
    }
    assert_eq!(failures, 0);
}
