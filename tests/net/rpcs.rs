//! Remote calls: who gets them, and in what order.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::RpcOutcome;
use entity_net::prelude::*;

use crate::probe::*;

#[test]
fn each_target_reaches_its_own_clients() {
    let (mut sim, owner, [a]) = sim_with(["A"]);
    let stranger = sim.join();
    sim.server().set_owner(a, owner);
    for call in [Probe::shout_rpc(1), Probe::whisper_rpc("psst".into()), Probe::gossip_rpc(2)] {
        assert_eq!(sim.server().send_rpc(a, call), RpcOutcome::Sent);
    }
    sim.step_and_expect(owner, &["A.shout(1)", "A.whisper(psst)"]);
    sim.client(stranger).expect(&["A.shout(1)", "A.gossip(2)"]);
    sim.server().expect(&[]);
}

#[test]
fn calls_in_the_spawn_tick_run_after_on_constructed_on_that_ticks_values() {
    let (mut sim, client, []) = sim_with([]);
    sim.client(client).show(health);
    let server = sim.server();
    server.on("A.constructed", |_, ctx| _ = ctx.send_rpc(ctx.me(), Probe::shout_rpc(1)));
    server.on("A.late", |_, ctx| _ = ctx.send_rpc(ctx.me(), Probe::shout_rpc(3)));
    let a = server.probe("A");
    server.send_rpc(a, Probe::shout_rpc(2));
    server.at(a).health = 9;
    sim.step_and_expect(
        client,
        &["A.constructed 9", "A.shout(1) 9", "A.shout(2) 9", "A.shout(3) 9", "A.late 9"],
    );
}

#[test]
fn calls_in_the_destroy_tick_run_before_on_destroy_or_are_not_sent() {
    let (mut sim, client, [a]) = sim_with(["A"]);
    sim.client(client).show(health);
    let server = sim.server();
    server.on("A.destroy", |_, ctx| _ = ctx.send_rpc(ctx.me(), Probe::shout_rpc(2)));
    server.at(a).health = 0;
    server.send_rpc(a, Probe::shout_rpc(1));
    server.destroy(a);
    assert_eq!(server.send_rpc(a, Probe::shout_rpc(3)), RpcOutcome::Gone);
    sim.step_and_expect(client, &["A.shout(1) 0", "A.shout(2) 0", "A.destroy 0"]);
}

#[test]
fn a_call_on_a_parent_that_has_had_its_on_destroy_is_not_sent() {
    let (mut sim, client, [p, c]) = sim_with(["P", "C"]);
    sim.server().set_parent(c, p).unwrap();
    sim.step();
    sim.client(client).take_log();
    sim.server().on("C.destroy", move |_, ctx| _ = ctx.send_rpc(p, Probe::shout_rpc(1)));
    sim.server().destroy(p);
    sim.step_and_expect(client, &["P.destroy", "C.destroy(ParentDestroyed)"]);
}

#[test]
fn a_request_and_its_reply_arrive_once_for_a_host_and_for_a_remote_player() {
    for link in [Link::perfect(), bad_link(6)] {
        let (mut sim, client, [a]) = sim_with(["A"]);
        sim.server().set_owner(a, client);
        sim.step();
        sim.set_link(client, link);
        sim.server()
            .on("A.ask", |_, ctx| _ = ctx.send_rpc(ctx.me(), Probe::whisper_rpc("yes".into())));
        assert_eq!(
            sim.client(client).send_rpc(a, Probe::ask_rpc("may I".into())),
            RpcOutcome::Sent
        );
        sim.steps(100);
        sim.server().expect(&["A.ask(may I) from client 0"]);
        sim.client(client).expect(&["A.whisper(yes)"]);
    }
}

#[test]
fn a_client_cannot_call_on_what_it_does_not_own_or_send_the_servers_calls() {
    let (mut sim, owner, [a, nobodys]) = sim_with(["A", "B"]);
    sim.server().set_owner(a, owner);
    let stranger = sim.join();
    let ask = || Probe::ask_rpc(String::new());
    assert_eq!(sim.client(stranger).send_rpc(a, ask()), RpcOutcome::NotOwner);
    assert_eq!(sim.client(owner).send_rpc(nobodys, ask()), RpcOutcome::NotOwner);
    assert_eq!(sim.client(owner).send_rpc(a, Probe::shout_rpc(1)), RpcOutcome::NotServer);
    sim.steps(3);
    sim.server().expect(&[]);
    sim.client(stranger).expect(&[]);
}

#[test]
fn a_request_is_dropped_if_its_sender_has_lost_the_entity_meanwhile() {
    let (mut sim, client, probes @ [given, destroyed, _]) = sim_with(["A", "B", "C"]);
    _ = probes.map(|probe| sim.server().set_owner(probe, client));
    let heir = sim.join();
    sim.set_link(client, Link::perfect().latency(Duration::from_millis(100)));
    _ = probes.map(|probe| sim.client(client).send_rpc(probe, Probe::ask_rpc(String::new())));
    sim.server().set_owner(given, heir);
    sim.server().destroy(destroyed);
    sim.steps(20);
    sim.server().expect(&["B.destroy", "C.ask() from client 0"]);
}

#[test]
fn a_request_sent_just_before_leaving_still_runs() {
    let (mut sim, client, [a]) = sim_with(["A"]);
    sim.server().set_owner(a, client);
    sim.step();
    sim.client(client).send_rpc(a, Probe::ask_rpc("save".into()));
    sim.disconnect(client);
    sim.server().expect(&["A.ask(save) from client 0", "A.destroy(Disconnected)"]);
}

#[test]
fn a_call_sent_just_before_a_kick_still_runs() {
    let (mut sim, client, [a]) = sim_with(["A"]);
    sim.server().send_rpc(a, Probe::shout_rpc(1));
    sim.server().kick(client, "game over");
    sim.step_and_expect(client, &["A.shout(1)", "A.destroy(Disconnected)"]);
}

#[test]
fn a_server_runs_its_own_request_with_no_sender_with_or_without_a_network() {
    let (mut sim, ..) = sim_with([]);
    for world in [sim.server(), &mut game().build().unwrap()] {
        let bot = world.probe("bot");
        assert_eq!(world.send_rpc(bot, Probe::ask_rpc("go".into())), RpcOutcome::Sent);
        world.expect(&["bot.constructed", "bot.ask(go) from the server"]);
    }
}
