//! Settings out of range, and what happens past each limit.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{DisconnectReason, RpcOutcome, Status};

use crate::probe::*;

/// Two clients, of which the first owns the probe.
fn rivals(config: Config) -> (Sim, [ClientId; 2], Ref) {
    let (mut sim, owner, [a]) = configured(config, ["A"]);
    sim.server().set_owner(a, owner);
    sim.server().set_outlives_owner(a, true);
    let bystander = sim.join();
    (sim, [owner, bystander], a)
}

/// Checks that one client is dropped with words that name `setting`, and that the other goes on.
#[track_caller]
fn expect_drop(sim: &mut Sim, [dropped, bystander]: [ClientId; 2], setting: &str) {
    sim.steps(5);
    let reason = sim.ending(dropped);
    assert!(matches!(reason, DisconnectReason::Limit(_)), "{reason}");
    assert!(reason.to_string().contains(setting), "{reason}");
    assert!(sim.server().clients().eq([bystander]));
    let next = sim.server().probe("next");
    sim.step();
    assert!(sim.client(bystander).is_alive(next));
}

#[test]
fn a_value_past_the_limit_drops_only_the_clients_that_would_get_it() {
    let (mut sim, clients, a) = rivals(Config::new().max_value_bytes(10_000));
    sim.server().at(a).secret = "x".repeat(2_000);
    sim.step();
    assert_eq!(sim.client(clients[0]).at(a).secret.len(), 2_000);
    sim.server().at(a).secret = "x".repeat(2_501);
    expect_drop(&mut sim, clients, "`Probe.secret` is too large");
}

#[test]
fn the_value_limit_is_for_each_entity_and_not_for_its_neighbours_together() {
    let (mut sim, client, probes) = configured(Config::new().max_value_bytes(10_000), ["A"; 20]);
    _ = probes.map(|probe| sim.server().at(probe).items = vec![0; 2_000]);
    sim.step();
    assert_eq!(probes.map(|probe| sim.client(client).at(probe).items.len()), [2_000; 20]);
}

#[derive(Default, PartialEq, SyncValue)]
struct Chain(Option<Box<Chain>>);

#[entity]
struct Anchor {
    #[sync(owner_only)]
    chain: Chain,
}

#[test]
fn a_value_may_nest_as_deep_as_the_limit_and_no_deeper() {
    let chain = |links| (0..links).fold(Chain(None), |rest, _| Chain(Some(Box::new(rest))));
    for limit in [3, 128] {
        let config = Config::new().max_nesting(limit);
        let mut sim = Sim::with_config(|| game().register::<Anchor>(), config).unwrap();
        let clients = [sim.join(), sim.join()];
        let anchor = sim.server().spawn::<Anchor>(|anchor| anchor.chain = chain(limit));
        sim.server().set_owner(anchor, clients[0]);
        sim.step();
        assert!(sim.client(clients[0]).at(anchor).chain == chain(limit));
        sim.server().at(anchor).chain = chain(limit + 1);
        expect_drop(&mut sim, clients, "max_nesting");
    }
}

#[test]
fn a_call_past_the_limit_is_refused_by_its_sender() {
    let (mut sim, [owner, _], a) =
        rivals(Config::new().max_value_bytes(2_000).max_request_bytes(400));
    let text = |len| "x".repeat(len);
    let mut ask = |len| sim.client(owner).send_rpc(a, Probe::ask_rpc(text(len)));
    assert_eq!([ask(101), ask(50)], [RpcOutcome::TooLarge, RpcOutcome::Sent]);
    let mut whisper = |len| sim.server().send_rpc(a, Probe::whisper_rpc(text(len)));
    assert_eq!([whisper(501), whisper(400)], [RpcOutcome::TooLarge, RpcOutcome::Sent]);
    sim.steps(2);
    sim.server().expect(&[&format!("A.ask({}) from client 0", text(50))]);
    sim.client(owner).expect(&[&format!("A.whisper({})", text(400))]);
}

#[test]
fn too_many_requests_for_one_tick_drop_their_sender() {
    let (mut sim, clients, a) = rivals(Config::new().max_requests_per_tick(10));
    let ask = |sim: &mut Sim, count| {
        (0..count).for_each(|_| _ = sim.client(clients[0]).send_rpc(a, Probe::ask_rpc("".into())));
        sim.step();
    };
    (0..5).for_each(|_| ask(&mut sim, 10));
    assert_eq!(sim.status(clients[0]), &Status::Connected);
    ask(&mut sim, 11);
    expect_drop(&mut sim, clients, "max_requests_per_tick");
}

#[test]
fn a_client_that_falls_too_far_behind_is_dropped() {
    let (mut sim, clients, a) = rivals(Config::new().max_backlog_bytes(5_000));
    sim.set_link(clients[0], dead_link());
    for tick in 0..10 {
        sim.server().at(a).items = noise(400 + tick);
        sim.server().send_rpc(a, Probe::shout_rpc(0));
        sim.step();
    }
    sim.set_link(clients[0], Link::perfect());
    expect_drop(&mut sim, clients, "max_backlog_bytes");
}

#[test]
fn a_client_whose_requests_pile_up_ends_its_own_connection() {
    let (mut sim, clients, a) = rivals(Config::new().max_backlog_bytes(5_000));
    sim.set_link(clients[0], dead_link());
    for _ in 0..10 {
        sim.client(clients[0]).send_rpc(a, Probe::ask_rpc(format!("{:?}", noise(200))));
        sim.step();
    }
    sim.set_link(clients[0], Link::perfect());
    expect_drop(&mut sim, clients, "max_backlog_bytes");
}

#[test]
fn a_client_that_would_keep_too_much_history_ends_its_connection() {
    let (mut sim, clients, a) = rivals(Config::new().max_history_bytes(50_000));
    sim.server().at(a).secret = "x".repeat(20_000);
    expect_drop(&mut sim, clients, "max_history_bytes");
}

#[test]
fn a_client_with_too_small_an_entity_limit_is_told_so() {
    for entities in [11, 200] {
        let (mut sim, bystander, []) = sim_with([]);
        let small = sim.connect_as(game().entity_limit(10), Link::perfect()).unwrap();
        (0..entities).for_each(|_| _ = sim.server().probe("A"));
        expect_drop(&mut sim, [small, bystander], "entity_limit");
    }
}

#[test]
fn a_bad_setting_is_an_error_that_names_it() {
    let located = || Config::new().position::<Probe>(|_| [0.0; 2]);
    let cases = [
        (Config::new().send_every(0), "`Config::send_every` must be at least 1"),
        (Config::new().send_every(500), "`Config::send_every` must leave less time"),
        (Config::new().timeout(Duration::ZERO), "`Config::timeout` must"),
        (Config::new().byte_budget(0), "`Config::byte_budget` must"),
        (Config::new().priority::<Probe>(0.0), "`Config::priority` must"),
        (Config::new().priority::<Probe>(f32::NAN), "`Config::priority` must"),
        (Config::new().max_nesting(129), "`Config::max_nesting` must be at most 128"),
        (Config::new().view_radius(5.0), "`Config::position` must be set"),
        (located(), "`Config::view_radius` must be set"),
        (located().view_radius(-1.0), "`Config::view_radius` must be finite"),
        (located().view_radius(f32::INFINITY), "`Config::view_radius` must be finite"),
        (located().view_radius(5.0).view_margin(-1.0), "`Config::view_margin` must"),
        (Config::new().priority::<Anchor>(2.0), "add `.register::<Anchor>()`"),
        (Config::new().visible_if::<Anchor>(|_, _, _| true), "add `.register::<Anchor>()`"),
    ];
    for (config, words) in cases {
        let error = Sim::with_config(game, config).expect_err(words).to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_world_that_cannot_be_built_gives_its_own_error() {
    let twice = || game().register::<Probe>();
    assert_eq!(Sim::new(twice).unwrap_err().to_string(), twice().build().unwrap_err().to_string());
}

#[test]
fn a_chance_given_in_percent_is_a_panic_that_shows_the_form() {
    assert!(panic_of(|| Link::perfect().loss(5.0)).contains("for 5%, write 0.05"));
}
