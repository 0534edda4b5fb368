//! The send rate, the budget, a paused server, and the figures that show them.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::Status;
use entity_net::prelude::*;

use crate::probe::*;
use crate::wire::TICK;

#[test]
fn a_lower_send_rate_sends_less_often_and_keeps_each_event_in_its_tick() {
    let (mut sim, client, [a]) = configured(Config::new().send_every(5), ["A"]);
    sim.steps(17);
    sim.client(client).take_log();
    sim.client(client).show(|a, ctx| format!("{} at {}", a.health, ctx.tick()));
    let mut sends = 0;
    for tick in 20..70 {
        sim.server().at(a).health = tick;
        sim.server().send_rpc(a, Probe::shout_rpc(0));
        sends += u32::from(sim.bytes_in(client, 1) > 0);
    }
    assert_eq!(sends, 10);
    sim.steps(10);
    let lines = (20..70).map(|tick| format!("A.shout(0) {tick} at {tick}"));
    assert_eq!(sim.client(client).take_log(), lines.collect::<Vec<_>>());
}

#[entity]
struct Ship {
    #[sync]
    state: [u32; 4],
}

#[entity]
struct Dust {
    #[sync]
    state: [u32; 4],
}

/// Ships and dust that all change in every tick, far past the budget.
struct Storm {
    sim: Sim,
    client: ClientId,
    rng: fastrand::Rng,
}

impl Storm {
    const BUDGET: u32 = 40_000;

    fn new(config: Config, link: Link) -> Self {
        let game = || game().register::<Ship>().register::<Dust>();
        let mut sim = Sim::with_config(game, config.byte_budget(Self::BUDGET)).unwrap();
        for _ in 0..256 {
            sim.server().spawn::<Ship>(|_| ());
            sim.server().spawn::<Dust>(|_| ());
        }
        let client = sim.join();
        sim.steps(10);
        sim.set_link(client, link);
        Self { sim, client, rng: fastrand::Rng::with_seed(10) }
    }

    fn states(world: &World) -> Vec<[u32; 4]> {
        let ships = world.iter::<Ship>().map(|(_, ship)| ship.state);
        ships.chain(world.iter::<Dust>().map(|(_, dust)| dust.state)).collect()
    }

    /// How often each ship, and then each speck of dust, changes on the client.
    fn rage(&mut self, ticks: u32) -> Vec<u32> {
        let mut updates = vec![0; 512];
        for _ in 0..ticks {
            let mut state = || [(); 4].map(|()| self.rng.u32(..));
            self.sim.server().iter_mut::<Ship>().for_each(|(_, ship)| ship.state = state());
            self.sim.server().iter_mut::<Dust>().for_each(|(_, dust)| dust.state = state());
            let before = Self::states(self.sim.client(self.client));
            self.sim.step();
            let pairs = before.into_iter().zip(Self::states(self.sim.client(self.client)));
            updates.iter_mut().zip(pairs).for_each(|(n, (old, new))| *n += u32::from(old != new));
        }
        updates
    }
}

#[test]
fn a_budget_is_kept_and_shared_by_priority() {
    let mut storm = Storm::new(Config::new().priority::<Ship>(4.0), Link::perfect());
    let before = storm.sim.bytes_sent(storm.client);
    let updates = storm.rage(250);
    let per_second = (storm.sim.bytes_sent(storm.client) - before) as f64 / 5.0;
    assert!((0.9..1.02).contains(&(per_second / f64::from(Storm::BUDGET))), "{per_second}");
    let [ships, dust] = [&updates[..256], &updates[256..]].map(|it| it.iter().sum::<u32>());
    assert!((3 * dust..5 * dust).contains(&ships), "{ships} to {dust}");
}

#[test]
fn no_entity_starves_and_all_catch_up_when_the_storm_ends() {
    for link in [Link::perfect(), bad_link(11)] {
        let mut storm = Storm::new(Config::new().priority::<Ship>(4.0), link);
        let updates = storm.rage(400);
        assert!(updates.iter().all(|&count| count >= 3), "{updates:?}");
        storm.sim.steps(150);
        assert_eq!(
            Storm::states(storm.sim.client(storm.client)),
            Storm::states(storm.sim.server())
        );
    }
}

#[test]
fn events_past_the_budget_wait_and_are_never_dropped() {
    let (mut sim, client, [a]) = configured(Config::new().byte_budget(2_000), ["A"]);
    (0..1_000).for_each(|number| _ = sim.server().send_rpc(a, Probe::shout_rpc(number)));
    assert!(sim.bytes_in(client, 50) <= 2_100);
    sim.steps(400);
    let lines = (0..1_000).map(|number| format!("A.shout({number})"));
    assert!(sim.client(client).take_log().into_iter().eq(lines));
}

#[test]
fn values_wait_half_a_second_for_their_ticks_events_and_then_go_ahead() {
    let (mut sim, client, [a, b]) = configured(Config::new().byte_budget(4_000), ["A", "B"]);
    sim.steps(10);
    (0..3_000).for_each(|number| _ = sim.server().send_rpc(a, Probe::shout_rpc(number)));
    sim.server().at(b).health = 7;
    sim.steps(24);
    assert_eq!(sim.client(client).at(b).health, 100);
    sim.steps(6);
    assert_eq!(sim.client(client).at(b).health, 7);
    sim.client(client).expect(&[]);
}

#[test]
fn the_figures_show_the_link() {
    let (mut sim, client, _) = sim_with(["A"]);
    sim.set_link(client, Link::perfect().latency(Duration::from_millis(60)).loss(0.2).seed(12));
    sim.steps(1_500);
    let stats = sim.stats(client);
    assert!((100..=160).contains(&stats.round_trip.as_millis()), "{stats}");
    assert!((0.13..0.27).contains(&stats.loss), "{stats}");
    let arrived = stats.bytes_received as f64 / sim.bytes_sent(client) as f64;
    assert!((0.75..0.85).contains(&arrived), "{stats}");
    assert_eq!(stats.packets_rejected, 0);
    assert!(stats.to_string().starts_with("round trip 1"), "{stats}");
}

#[test]
fn traffic_is_counted_by_class_and_field_for_each_client_that_it_goes_to() {
    let (mut sim, _, [a]) = sim_with(["A"]);
    sim.join();
    sim.server().at(a).items = noise(200);
    sim.step();
    let (class, field, bytes) = sim.traffic().iter().next().unwrap();
    assert_eq!((class, field), ("Probe", "items"));
    assert!((1_600..1_800).contains(&bytes), "{bytes}");
    let table = sim.traffic().to_string();
    assert_eq!(table.lines().nth(1).unwrap().trim(), format!("{bytes}  Probe.items"));
}

fn frames(sim: &mut Sim, count: u32) {
    (0..count).for_each(|_| sim.advance(TICK));
}

#[test]
fn a_paused_server_keeps_its_clients_takes_new_ones_and_goes_on_afterwards() {
    let (mut sim, client, [a]) = configured(Config::new().timeout(Duration::from_secs(1)), ["A"]);
    sim.server().set_owner(a, client);
    sim.step();
    sim.server().set_time_scale(0.0).unwrap();
    sim.server().at(a).health = 7;
    sim.server().probe("B");
    sim.client(client).send_rpc(a, Probe::ask_rpc("resume".into()));
    let late = sim.connect(Link::perfect());
    frames(&mut sim, 200);
    assert_eq!(sim.server().take_log().pop().unwrap(), "A.ask(resume) from client 0");
    for client in [client, late] {
        assert_eq!(sim.status(client), &Status::Connected);
        assert_eq!(
            (sim.client(client).listed(), sim.client(client).at(a).health),
            ("A B".into(), 7)
        );
    }
    sim.server().set_time_scale(1.0).unwrap();
    sim.server().at(a).health = 8;
    frames(&mut sim, 10);
    for client in [client, late] {
        assert_eq!(
            (sim.client(client).listed(), sim.client(client).at(a).health),
            ("A B".into(), 8)
        );
    }
}

#[test]
fn a_view_that_changes_twice_in_a_pause_reaches_a_client_that_missed_both() {
    let (mut sim, client, [a]) = configured(views(), ["A"]);
    sim.server().set_time_scale(0.0).unwrap();
    sim.set_link(client, dead_link());
    for hidden in [true, false] {
        sim.server().at(a).hidden = hidden;
        frames(&mut sim, 10);
    }
    sim.set_link(client, Link::perfect());
    sim.server().set_time_scale(1.0).unwrap();
    frames(&mut sim, 50);
    sim.client(client).expect(&["A.destroy(OutOfView)", "A.constructed", "A.late"]);
}
