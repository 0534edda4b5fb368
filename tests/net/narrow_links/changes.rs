//! Links that are wide but bad, and links that change.

use entity_net::prelude::*;

use super::cases::{Case, Game, ms, path, tries_all};
use super::rig::Rig;

const TICKS_A_SECOND: usize = 50;

/// Its path goes unused, as these tests make their own links.
fn plain_rig() -> Rig {
    Rig::new(Case { path: path(10_000, 100, 20, 0.0), game: Game::Plain })
}

fn seeds() -> std::ops::Range<u64> {
    if tries_all() { 0..4 } else { 0..1 }
}

fn stir_for(rig: &mut Rig, seconds: usize) {
    for _ in 0..seconds * TICKS_A_SECOND {
        rig.stir();
        rig.tick();
    }
}

/// The share of 4 s of changes, at 400 kB a second, that a client is sent after 4 s more of them.
fn share_sent(link: Link, before: impl FnOnce(&mut Rig, ClientId)) -> f64 {
    let mut rig = plain_rig();
    rig.spawn_cargo(8000.0);
    let client = rig.sim.connect(Link::perfect());
    before(&mut rig, client);
    rig.sim.set_link(client, link);
    let mut play = |seconds| {
        stir_for(&mut rig, seconds);
        rig.sim.bytes_sent(client)
    };
    let warm = play(4);
    (play(4) - warm) as f64 / (8000.0 * 4.0 * TICKS_A_SECOND as f64)
}

/// Chance can spare the very packets that measure the random loss, and the rest then looks like a
/// full queue for some seconds. At 20% loss that happens on about one seed in a hundred.
#[test]
fn a_wide_link_keeps_its_full_rate_through_loss_bursts_and_jitter() {
    let mut slowed = Vec::new();
    for seed in 0..8 {
        let wide = Link::perfect().latency(ms(50)).seed(seed);
        let links = [
            wide.loss(0.2),
            wide.loss(0.2).latency(ms(250)),
            wide.jitter(ms(80)),
            wide.burst_loss(0.05, ms(100)),
            wide.loss(0.2).jitter(ms(30)).duplicate(0.1),
        ];
        let shares = links.map(|link| (share_sent(link, |_, _| ()), link));
        slowed.extend(shares.into_iter().filter(|&(share, _)| share < 0.97));
    }
    assert!(matches!(slowed[..], [] | [(0.85.., _)]), "{slowed:.2?}");
}

#[test]
fn loss_that_begins_after_a_clean_start_is_soon_known_for_random() {
    for seed in seeds() {
        let wide = Link::perfect().latency(ms(40)).seed(seed);
        let share = share_sent(wide.loss(0.25), |rig, client| {
            rig.sim.set_link(client, wide);
            stir_for(rig, 3);
        });
        assert!(share >= 0.97, "{share:.2} with seed {seed}");
    }
}

#[test]
fn it_speeds_up_again_when_the_link_widens() {
    let wide = Link::perfect().latency(ms(30));
    let share = share_sent(wide, |rig, client| {
        rig.sim.set_link(client, wide.bandwidth(32_000));
        stir_for(rig, 5);
    });
    assert!(share >= 0.97, "{share:.2}");
}

#[test]
fn a_path_that_grows_longer_is_not_taken_for_a_queue() {
    let share = share_sent(Link::perfect().latency(ms(150)), |rig, client| {
        rig.sim.set_link(client, Link::perfect().latency(ms(20)));
        stir_for(rig, 3);
    });
    assert!(share >= 0.97, "{share:.2}");
}

#[test]
fn a_link_that_narrows_to_a_tenth_has_a_short_queue_again_soon() {
    let mut rig = plain_rig();
    rig.spawn_cargo(10_000.0);
    let link = Link::perfect().latency(ms(40)).queue(ms(1000));
    let client = rig.sim.connect(link.bandwidth(400_000));
    for tick in 0..12 * TICKS_A_SECOND {
        if tick == 4 * TICKS_A_SECOND {
            rig.sim.set_link(client, link.bandwidth(40_000));
        }
        rig.stir();
        rig.tick();
        let round_trip = rig.sim.server_stats(client).unwrap().round_trip;
        assert!(tick < 8 * TICKS_A_SECOND || round_trip < ms(300), "{round_trip:?} at {tick}");
    }
}
