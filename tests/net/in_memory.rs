//! A `Host` and `Link::perfect()` have no rate to find, whatever the frames' length.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, Host, Server};

use crate::probe::noise;

#[entity]
struct Crate {
    #[sync]
    words: Vec<u32>,
}

fn game() -> WorldBuilder {
    World::builder().register::<Crate>()
}

const FRAME_MICROS: [u64; 5] = [20_000, 16_667, 6_944, 700, 33_333];

/// 48 kB.
fn spawn_burst(world: &mut World) {
    for words in noise(12_000).chunks(100) {
        world.spawn::<Crate>(|it| it.words = words.to_vec());
    }
}

/// `frame` runs one, with a burst before it if asked, and gives the bytes that the client has had.
fn expect_bursts_in_one_frame(case: &str, mut frame: impl FnMut(bool) -> u64) {
    // The first burst is the join.
    let mut before = 0;
    for burst in 0..3 {
        let mut most = 0;
        for at in 0..60 + burst {
            let bytes = frame(at == 0);
            most = most.max(bytes - std::mem::replace(&mut before, bytes));
        }
        assert!(most >= 48_000, "{case}: {most} bytes of burst {burst}");
    }
}

#[test]
fn a_host_has_a_burst_in_the_frame_that_sent_it() {
    for micros in FRAME_MICROS {
        let mut server = Server::new(game(), Config::new()).unwrap();
        let mut host = Host::join(&mut server, Client::new(game(), Config::new()).unwrap());
        expect_bursts_in_one_frame(&format!("{micros} µs"), |has_burst| {
            if has_burst {
                spawn_burst(server.world_mut());
            }
            server.advance(Duration::from_micros(micros));
            host.update(&mut server);
            host.client().stats().bytes_received
        });
    }
}

#[test]
fn a_perfect_link_carries_a_burst_in_the_frame_that_sent_it() {
    for micros in FRAME_MICROS {
        for (clock_rate, send_every) in [(1.01, 1), (0.99, 2)] {
            let mut sim = Sim::with_config(game, Config::new().send_every(send_every)).unwrap();
            let client = sim.connect(Link::perfect());
            sim.set_clock_rate(client, clock_rate);
            let case = format!("{micros} µs, clock {clock_rate}, every {send_every}");
            expect_bursts_in_one_frame(&case, |has_burst| {
                if has_burst {
                    spawn_burst(sim.server());
                }
                sim.advance(Duration::from_micros(micros));
                sim.stats(client).bytes_received
            });
        }
    }
}
