//! Bot-driven clients play on a simulated network, and must end equal to the server.

use std::error::Error;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{ConfigError, LinkStats, Status};

use crate::cli::{Conditions, Options};
use crate::game::{Controls, Ship};
use crate::{bot, sides};

/// Frames do not line up with the 50 ticks of a second, as in a real game.
const FRAMES_PER_SECOND: u32 = 60;

/// Time for the last bolt to land and the last wreck to fly again.
const SECONDS_TO_REST: u32 = 5;

/// How much longer a bad link may take to bring the last news.
const SECONDS_OF_PATIENCE: u32 = 20;

pub fn run(options: Options) -> Result<ExitCode, Box<dyn Error>> {
    let Options { bots, seed, conditions, .. } = options;
    let Conditions { latency_ms, jitter_ms, loss } = conditions;
    let (seconds, started) = (options.seconds.unwrap_or(60), Instant::now());

    let mut soak = Soak::new(options)?;
    soak.play(seconds);
    let [round_trip_ms, down, up, corrections] = [
        soak.mean(|stats| stats.round_trip.as_secs_f64() * 1000.0),
        soak.mean(|stats| stats.bytes_received as f64) / f64::from(seconds),
        soak.mean(|stats| stats.bytes_sent as f64) / f64::from(seconds),
        soak.mean(|stats| stats.corrections as f64) / f64::from(seconds),
    ];
    let differences = soak.settle();

    differences.iter().for_each(|difference| eprintln!("{difference}"));
    println!(
        "soak {}: equal={}/{bots} bots={bots} seconds={seconds} latency_ms={latency_ms} \
         jitter_ms={jitter_ms} loss={loss} seed={seed} kills={} round_trip_ms={round_trip_ms:.0} \
         down_bytes_per_client_s={down:.0} up_bytes_per_client_s={up:.0} \
         corrections_per_client_s={corrections:.2} wall_s={:.2}",
        if differences.is_empty() { "passed" } else { "FAILED" },
        soak.clients.len() - differences.len(),
        soak.kills(),
        started.elapsed().as_secs_f64(),
    );
    Ok(if differences.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Soak {
    sim: Sim,
    clients: Vec<ClientId>,
    seed: u64,
}

impl Soak {
    fn new(Options { bots, conditions, seed, .. }: Options) -> Result<Self, ConfigError> {
        let mut sim = Sim::new(sides::server)?;
        sides::open(sim.server(), 0);
        let clients = (0..bots)
            .map(|_| sim.connect_as(sides::client(), conditions.link().seed(seed)))
            .collect::<Result<_, _>>()?;
        Ok(Self { sim, clients, seed })
    }

    /// Each bot plays on what its own client would draw.
    fn play(&mut self, seconds: u32) {
        let seed = self.seed;
        self.drive(seconds, |world, ship| world.interpolated(|seen| bot::decide(seen, ship, seed)));
    }

    /// A client is always some ticks from the server, so the two can be equal only at rest. The
    /// bots let go, the links stay as bad as they were, and this gives what still differs.
    fn settle(&mut self) -> Vec<String> {
        self.drive(SECONDS_TO_REST, |_, _| Controls::default());
        for _ in 0..SECONDS_OF_PATIENCE {
            if self.differences().is_empty() {
                break;
            }
            self.drive(1, |_, _| Controls::default());
        }
        self.differences()
    }

    fn drive(&mut self, seconds: u32, pilot: impl Fn(&mut World, EntityRef<Ship>) -> Controls) {
        for _ in 0..u64::from(seconds) * u64::from(FRAMES_PER_SECOND) {
            for &client in &self.clients {
                let world = self.sim.client(client);
                if let Some(ship) = sides::my_ship(world) {
                    let controls = pilot(world, ship);
                    world.set_input(ship, controls);
                }
            }
            self.sim.advance(Duration::from_secs(1) / FRAMES_PER_SECOND);
        }
    }

    /// One line for each client that is not equal to the server.
    fn differences(&mut self) -> Vec<String> {
        let differ = |&client: &ClientId| {
            if self.sim.status(client) != &Status::Connected {
                return Some(format!("{client} is not connected: {:?}", self.sim.status(client)));
            }
            let first = self.sim.differences(client).into_iter().next()?;
            Some(format!("{client} differs: {first}"))
        };
        self.clients.iter().filter_map(differ).collect()
    }

    fn kills(&mut self) -> u32 {
        self.sim.server().iter::<Ship>().map(|(_, ship)| ship.kills).sum()
    }

    fn mean(&self, figure: impl Fn(&LinkStats) -> f64) -> f64 {
        let figures = self.clients.iter().map(|&client| figure(self.sim.stats(client)));
        figures.sum::<f64>() / self.clients.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::{Bolt, PRECISION};

    const BAD_LINK: Conditions = Conditions { latency_ms: 75, jitter_ms: 20, loss: 0.05 };

    fn played(bots: u32, conditions: Conditions, seconds: u32) -> Soak {
        let mut soak = Soak::new(Options { bots, conditions, ..Options::default() }).unwrap();
        soak.play(seconds);
        soak
    }

    #[test]
    fn clients_differ_during_a_fight_and_are_equal_after_it() {
        let mut soak = played(4, BAD_LINK, 12);
        assert!(soak.kills() > 0);
        assert_eq!(soak.differences().len(), 4);
        assert_eq!(soak.settle(), [""; 0]);
    }

    #[test]
    fn every_tick_of_a_fight_comes_out_the_same_when_it_is_replayed() {
        let mut soak = played(3, BAD_LINK, 0);
        soak.sim.check_replays(true);
        soak.play(12);
        assert!(soak.kills() > 0);
    }

    #[test]
    fn one_wrong_field_on_one_client_is_found() {
        let mut soak = played(2, BAD_LINK, 2);
        assert_eq!(soak.settle(), [""; 0]);

        let world = soak.sim.client(soak.clients[1]);
        world.iter_mut::<Ship>().next().unwrap().1.position.x += PRECISION;
        let differences = soak.differences();
        assert_eq!(differences.len(), 1);
        assert!(differences[0].starts_with("client 1 differs"), "{differences:?}");
    }

    #[test]
    fn a_ship_that_flies_and_shoots_alone_is_never_corrected() {
        let mut soak = played(1, Conditions { latency_ms: 75, ..Conditions::default() }, 2);
        let before = soak.mean(|stats| stats.corrections as f64);
        soak.drive(5, |world, ship| Controls {
            fire: true,
            rail: true,
            ..bot::decide(world, ship, 0)
        });
        assert!(soak.sim.server().iter::<Bolt>().count() > 0);
        assert_eq!(soak.mean(|stats| stats.corrections as f64), before);
    }
}
