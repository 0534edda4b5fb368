//! Outages, while spawns and calls take a tenth of the link.

use std::time::Duration;

use entity_net::prelude::*;

use super::cases::{Case, Game, check_cases, ms, path, tries_all};
use super::rig::{CARGO_BYTES, Rig};

/// A client is current when it has run the calls from this long before the one-way delay.
const USUAL_LAG: Duration = Duration::from_millis(400);

/// Which packets an outage loses.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Lost {
    All,
    ToClient,
    ToServer,
}

struct Play {
    rig: Rig,
    client: ClientId,
    /// What a client on a perfect link is sent is the measure of the backlog.
    witness: ClientId,
    /// The bytes a second that it is sent when nothing happens, which are no backlog.
    idle_rate: f64,
    owed_cargo: f64,
    last_call: Duration,
}

impl Play {
    fn new(case: Case) -> Self {
        let mut rig = Rig::new(case);
        let witness = rig.sim.connect(Link::perfect());
        let client = rig.join();
        let (bytes, start) = (rig.sim.bytes_sent(witness), rig.now);
        (0..30).for_each(|_| rig.tick());
        let idle_rate =
            (rig.sim.bytes_sent(witness) - bytes) as f64 / (rig.now - start).as_secs_f64();
        Self { rig, client, witness, idle_rate, owed_cargo: 0.0, last_call: Duration::ZERO }
    }

    fn tick(&mut self) {
        let Self { rig, .. } = self;
        rig.spawn_cargo(self.owed_cargo);
        rig.call();
        let before = rig.now;
        rig.tick();
        self.owed_cargo %= CARGO_BYTES;
        self.owed_cargo += rig.case.rate() / 10.0 * (rig.now - before).as_secs_f64();
        self.last_call = rig.take_calls(self.client).pop().unwrap_or(self.last_call);
    }

    fn go_on(&mut self, time: Duration) {
        let end = self.rig.now + time;
        while self.rig.now < end {
            self.tick();
        }
    }

    fn is_current(&self) -> bool {
        let lag = match self.rig.case.game {
            // The picture catches up in the game's time.
            Game::TimeScale(scale) if scale < 1.0 => USUAL_LAG.div_f64(scale),
            _ => USUAL_LAG,
        };
        self.rig.now - self.last_call <= self.rig.case.path.one_way() + lag
    }

    /// The seconds that the client takes to be current afterwards, less the backlog's time.
    fn outage(&mut self, length: Duration, lost: Lost) -> f64 {
        let (case, link) = (self.rig.case, self.rig.case.path.link());
        let (bytes_before, start) = (self.rig.sim.bytes_sent(self.witness), self.rig.now);
        let [to_client, to_server] = [Lost::ToServer, Lost::ToClient]
            .map(|other_way| if lost == other_way { link } else { link.loss(1.0) });
        self.rig.sim.set_links(self.client, to_client, to_server);
        self.go_on(length);
        self.rig.sim.set_link(self.client, link);
        let end = self.rig.now;
        while !self.is_current() {
            self.tick();
            assert!(
                self.rig.now < end + ms(60_000),
                "{case}: {}",
                self.rig.sim.status(self.client)
            );
        }
        let bytes = (self.rig.sim.bytes_sent(self.witness) - bytes_before) as f64;
        let backlog = bytes - self.idle_rate * (self.rig.now - start).as_secs_f64();
        (self.rig.now - end).as_secs_f64() - backlog / (case.rate() * (1.0 - case.path.loss))
    }
}

/// The seconds that a case may take past the backlog's time.
fn limit(case: Case) -> f64 {
    let path = case.path;
    if path.round_trip_ms <= 150 {
        1.0
    } else if path.loss == 0.0 {
        // Up to a round trip and a half pass before the first of the backlog can arrive. What then
        // overflows the queue takes another.
        2.0
    } else if path.kbit <= 2000 {
        // So does each loss, and each loss of what was sent again.
        3.0
    } else {
        // Some lost packet holds the events up nearly all the time, with or without an outage.
        8.0
    }
}

/// Outages in milliseconds. Those of one run follow each other on one connection.
fn runs(case: Case) -> &'static [&'static [(Lost, u64)]] {
    use Lost::{All, ToClient, ToServer};
    if case.is_brief() {
        &[&[(ToClient, 1000), (All, 1000)]]
    } else if tries_all() {
        &[
            &[(All, 1000), (All, 4000), (All, 460)],
            &[(All, 8000), (All, 1000), (All, 2000)],
            &[(ToClient, 4000), (ToClient, 1000), (ToClient, 8000)],
            &[(ToServer, 4000), (ToServer, 1000), (ToServer, 8000)],
        ]
    } else {
        &[&[(ToClient, 4000), (All, 460), (ToServer, 2000), (All, 8000)]]
    }
}

fn measure(case: Case) -> (bool, String) {
    let (mut figures, mut holds) = (Vec::new(), true);
    for &run in runs(case) {
        let mut play = Play::new(case);
        play.go_on(ms(if case.is_brief() { 0 } else { 2000 }));
        for &(lost, length) in run {
            play.go_on(ms(1000));
            let late = play.outage(ms(length), lost);
            figures.push(format!("{lost:?} {late:.2}"));
            holds &= late <= limit(case);
        }
    }
    (holds, figures.join(", "))
}

#[test]
fn after_an_outage_a_client_is_soon_current() {
    check_cases("outage", &[Game::SendEvery(3)], measure);
}

/// The backlog overflows the queue before any sample has shown what the link carries.
#[test]
fn a_burst_into_a_short_queue_does_not_leave_the_rate_at_what_the_game_sent_before() {
    let mut play = Play::new(Case { path: path(2000, 40, 20, 0.0), game: Game::Plain });
    for (pause, length) in [(3000, 1000), (1000, 4000)] {
        play.go_on(ms(pause));
        let late = play.outage(ms(length), Lost::All);
        assert!(late <= 1.0, "{late:.2} s");
    }
}
