//! How events, values and large values share a link that each of them could fill.

use entity_core::prelude::*;
use entity_net::prelude::*;

use super::cases::{Case, Game, games, ms, path};
use super::rig::{Chart, Post, Rig};

/// What a client got over some seconds.
#[derive(Debug)]
struct Got {
    /// As a share of the rate.
    values: f64,
    oldest_value_ms: u128,
}

fn start(game: Game) -> (Rig, ClientId, EntityRef<Chart>) {
    let mut rig = Rig::new(Case { path: path(400, 100, 80, 0.0), game });
    rig.spawn_cargo(8_000.0);
    let chart = rig.sim.server().spawn::<Chart>(|_| ());
    let client = rig.join();
    play(&mut rig, client, 2.0);
    (rig, client, chart)
}

fn play(rig: &mut Rig, client: ClientId, seconds: f64) -> Got {
    let cargo_bytes = |rig: &Rig| -> u64 {
        rig.sim.traffic().iter().filter(|it| it.0 == "Cargo").map(|it| it.2).sum()
    };
    let (before, end) = (cargo_bytes(rig), rig.now + ms(1000).mul_f64(seconds));
    let mut oldest_value_ms = 0;
    while rig.now < end {
        rig.stir();
        rig.tick();
        oldest_value_ms = oldest_value_ms.max(rig.oldest_cargo(client).as_millis());
    }
    Got { values: (cargo_bytes(rig) - before) as f64 / seconds / rig.case.rate(), oldest_value_ms }
}

fn send_large_value(rig: &mut Rig, chart: EntityRef<Chart>, seconds: f64) {
    let words = rig.noise((rig.case.rate() * seconds) as usize);
    rig.sim.server().get_mut(chart).unwrap().words = words;
}

fn send_events(rig: &mut Rig, seconds: f64) {
    for _ in 0..(rig.case.rate() * seconds) as usize / 1000 {
        let words = rig.noise(1000);
        rig.sim.server().send_rpc(rig.post, Post::download_rpc(words));
    }
}

fn has_large_value(rig: &Rig, client: ClientId, chart: EntityRef<Chart>) -> bool {
    !rig.sim.client_ref(client).get(chart).unwrap().words.is_empty()
}

/// The usual ones have frames with no send, in which only the streams can go on.
fn games_to_try() -> impl Iterator<Item = Game> {
    let games = games(&[Game::FrameMicros(2_000), Game::SendEvery(5)]).iter().copied();
    // A crowded game changes too little to fill the link.
    games.filter(|&game| game != Game::Crowded)
}

#[test]
fn values_and_a_large_value_have_half_each() {
    for game in games_to_try() {
        let (mut rig, client, chart) = start(game);
        send_large_value(&mut rig, chart, 1.5);
        let got = play(&mut rig, client, 2.5);
        assert!((0.4..0.6).contains(&got.values), "{game:?}: {got:?}");
        assert!(got.oldest_value_ms <= 1100, "{game:?}: {got:?}");
        play(&mut rig, client, 1.5);
        assert!(has_large_value(&rig, client, chart), "{game:?}");
    }
}

#[test]
fn events_leave_values_a_quarter() {
    for game in games_to_try() {
        let (mut rig, client, _) = start(game);
        send_events(&mut rig, 1.0);
        let got = play(&mut rig, client, 1.2);
        assert!((0.18..0.3).contains(&got.values), "{game:?}: {got:?}");
    }
}

#[test]
fn a_large_value_gets_through_while_events_fill_the_link() {
    for game in games_to_try().chain([Game::Budget(0.5)]) {
        let (mut rig, client, chart) = start(game);
        send_large_value(&mut rig, chart, 0.4);
        play(&mut rig, client, 0.1);
        send_events(&mut rig, 6.0);
        play(&mut rig, client, 5.5);
        assert!(has_large_value(&rig, client, chart), "{game:?}");
    }
}
