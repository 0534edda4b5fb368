//! How the server's destroys reach a client, and when their ids come back.

use std::sync::Arc;
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::DisconnectReason;
use entity_net::prelude::*;

use crate::probe::*;

#[test]
fn an_entity_spawned_and_destroyed_in_one_tick_has_its_whole_life_on_any_link() {
    for link in [Link::perfect(), bad_link(1), bad_link(2)] {
        let (mut sim, client, []) = sim_with([]);
        sim.set_link(client, link);
        sim.client(client).show_changes();
        sim.client(client).show(health);
        let a = sim.server().probe("A");
        sim.server().at(a).health = 3;
        sim.server().destroy(a);
        sim.steps(50);
        let life = ["A.constructed 3", "A.late 3", "A.initial(100>3) 3", "A.destroy 3"];
        sim.client(client).expect(&life);
        assert_eq!(sim.server().state(a), CreationState::Removed);
    }
}

#[test]
fn an_entity_that_destroys_itself_while_constructed_has_its_whole_life() {
    let (mut sim, client, []) = sim_with([]);
    sim.server().on("A.constructed", |_, ctx| _ = ctx.destroy(ctx.me()));
    sim.server().probe("A");
    sim.step_and_expect(client, &["A.constructed", "A.late", "A.destroy"]);
    assert_eq!(sim.client(client).listed(), "");
}

#[test]
fn on_destroy_sees_the_last_values_after_their_change_hook() {
    let (mut sim, client, [a]) = sim_with(["A"]);
    sim.client(client).show_changes();
    sim.client(client).show(health);
    sim.server().on("A.destroy", |a, _| a.health = 0);
    sim.server().destroy(a);
    sim.step_and_expect(client, &["A.change(100>0) 0", "A.destroy 0"]);
}

#[test]
fn destroys_inside_a_step_arrive_in_the_servers_order() {
    let (mut sim, client, [a, _, c, _, e]) = sim_with(["A", "B", "C", "D", "E"]);
    sim.server().on("C.update", move |_, ctx| _ = [c, a, e].map(|probe| ctx.destroy(probe)));
    sim.step_and_expect(client, &["C.destroy", "A.destroy", "E.destroy"]);
    assert_eq!(sim.client(client).listed(), "B D");
}

#[test]
fn repeated_and_mutual_destroys_arrive_once() {
    let (mut sim, client, [a, b, x]) = sim_with(["A", "B", "X"]);
    sim.server().on("B.destroy", move |_, ctx| _ = [b, x].map(|probe| ctx.destroy(probe)));
    sim.server().on("X.destroy", move |_, ctx| _ = ctx.destroy(b));
    _ = [a, a, b].map(|probe| sim.server().destroy(probe));
    sim.step_and_expect(client, &["A.destroy", "B.destroy", "X.destroy"]);
    sim.server().destroy(a);
    sim.step_and_expect(client, &[]);
}

#[test]
fn the_dead_stay_readable_until_their_ticks_events_end() {
    let (mut sim, client, [a, b]) = sim_with(["A", "B"]);
    sim.client(client).show(other);
    let server = sim.server();
    server.at(b).other = Some(a);
    server.destroy(a);
    server.send_rpc(b, Probe::shout_rpc(1));
    server.probe_with("C", SpawnOptions::new(), |c| c.other = Some(a));
    sim.step_and_expect(
        client,
        &[
            "A.destroy other=[]",
            "B.shout(1) other=[A]",
            "C.constructed other=[A]",
            "C.late other=[]",
        ],
    );
    assert!(sim.client(client).get(a).is_none());
}

#[test]
fn an_id_comes_back_once_every_client_has_acknowledged_its_destroy() {
    let (mut sim, _, [a]) = sim_with(["A"]);
    let slow = sim.join();
    sim.set_link(slow, dead_link());
    sim.server().destroy(a);
    for _ in 0..10 {
        sim.step();
        assert_eq!(sim.server().state(a), CreationState::Destroyed);
        assert_ne!(sim.server().probe("fresh").id().index(), a.id().index());
    }
    sim.set_link(slow, Link::perfect());
    sim.step();
    assert_eq!(sim.server().state(a), CreationState::Removed);
    let heir = sim.server().probe("heir").id();
    assert_eq!((heir.index(), heir.version()), (a.id().index(), a.id().version() + 1));
}

#[test]
fn freed_ids_are_used_before_fresh_ones_even_if_their_entities_were_idle() {
    let (mut sim, _, [a, b, c]) = sim_with(["A", "B", "C"]);
    sim.steps(200);
    _ = [c, a, b].map(|probe| sim.server().destroy(probe));
    sim.step();
    let mut indexes = [(); 3].map(|()| sim.server().probe("N").id().index());
    indexes.sort_unstable();
    assert_eq!(indexes, [a, b, c].map(|probe| probe.id().index()));
}

#[test]
fn ids_come_back_with_no_clients_and_with_none_that_saw_the_entity() {
    let mut sim = Sim::with_config(|| game().entity_limit(2), views()).unwrap();
    for round in 0..100 {
        if round == 50 {
            let client = sim.join();
            sim.set_link(client, dead_link());
        }
        let probe = sim.server().probe_with("A", SpawnOptions::new(), |a| a.hidden = true);
        sim.server().destroy(probe);
        sim.step();
        assert_eq!(sim.server().state(probe), CreationState::Removed);
    }
}

#[test]
fn a_stale_reference_never_finds_a_later_holder_of_its_id() {
    let (mut sim, client, [first]) = sim_with(["first"]);
    let mut holder = first;
    for _ in 0..300 {
        sim.server().destroy(holder);
        sim.step();
        holder = sim.server().probe("later");
        sim.step();
        assert_eq!(holder.id().index(), first.id().index());
        assert!(sim.client(client).get(holder).is_some());
        assert!(sim.client(client).get(first).is_none());
    }
}

#[test]
fn a_silent_client_times_out_on_both_sides_and_frees_the_ids_that_it_held() {
    let (mut sim, client, [a, _]) =
        configured(Config::new().timeout(Duration::from_secs(1)), ["A", "B"]);
    let ends = sim.server().listen::<Disconnected>();
    sim.set_link(client, dead_link());
    sim.server().destroy(a);
    sim.steps(49);
    assert_eq!(sim.server().state(a), CreationState::Destroyed);
    sim.steps(3);
    assert_eq!(sim.server().state(a), CreationState::Removed);
    let ends: Vec<_> = ends.drain().map(|(_, end)| (end.client, end.reason)).collect();
    assert_eq!(ends, [(Some(client), DisconnectReason::TimedOut)]);
    assert_eq!(sim.ending(client), DisconnectReason::TimedOut);
    sim.client(client).expect(&["A.destroy(Disconnected)", "B.destroy(Disconnected)"]);
}

#[test]
fn every_way_out_gives_one_on_destroy_with_its_reason() {
    let (mut sim, client, [plain, veiled, _]) = configured(views(), ["plain", "veiled", "last"]);
    let leaver = sim.join();
    sim.server().owned("pawn", leaver);
    sim.step_and_expect(client, &["pawn.constructed", "pawn.late"]);
    sim.server().take_log();
    sim.client(leaver).take_log();

    sim.disconnect(leaver);
    let all = ["plain", "veiled", "last", "pawn"].map(|it| format!("{it}.destroy(Disconnected)"));
    assert_eq!(sim.client(leaver).take_log(), all);
    sim.step_and_expect(client, &["pawn.destroy(Disconnected)"]);
    sim.server().destroy(plain);
    sim.step_and_expect(client, &["plain.destroy"]);
    sim.server().at(veiled).hidden = true;
    sim.step_and_expect(client, &["veiled.destroy(OutOfView)"]);
    sim.shut_down();
    sim.step_and_expect(client, &["last.destroy(Disconnected)"]);
    assert_eq!(sim.ending(client), DisconnectReason::ShutDown);
    sim.server().expect(&[
        "pawn.destroy(Disconnected)",
        "plain.destroy",
        "veiled.destroy(ShutDown)",
        "last.destroy(ShutDown)",
    ]);
}

#[test]
fn clearing_the_server_clears_its_clients_for_the_next_level() {
    let (mut sim, client, _) = sim_with(["A"]);
    sim.server().clear();
    sim.server().probe("B");
    sim.step_and_expect(client, &["A.destroy(WorldCleared)", "B.constructed", "B.late"]);
}

#[test]
fn on_destroy_can_read_its_fields_at_a_shutdown() {
    let (mut sim, client, [a]) = sim_with(["A"]);
    sim.server().at(a).health = 7;
    sim.step();
    sim.server().show(health);
    sim.client(client).show(health);
    sim.shut_down();
    sim.step_and_expect(client, &["A.destroy(Disconnected) 7"]);
    sim.server().expect(&["A.destroy(ShutDown) 7"]);
}

#[test]
fn dropping_a_client_destroys_what_it_has() {
    let (mut sim, client, _) = sim_with(["A"]);
    let lines = Arc::clone(&sim.client(client).resource::<Log>().unwrap().lines);
    drop(sim);
    assert_eq!(*lines.lock().unwrap(), ["A.destroy(WorldDropped)"]);
}

#[test]
fn destroys_and_spawns_of_one_hook_run_their_hooks_in_the_same_order_on_both_sides() {
    let (mut sim, client, [boss, a, b]) = sim_with(["boss", "A", "B"]);
    sim.server().child("child", a);
    // The newest entity is long gone, which must not make the older ones look new.
    let gone = sim.server().probe("gone");
    sim.server().destroy(gone);
    sim.steps(3);
    sim.server().take_log();
    sim.client(client).take_log();

    sim.server().with(boss, |_, ctx| {
        ctx.destroy(a);
        ctx.probe("C");
        ctx.destroy(b);
        ctx.probe("D");
    });
    sim.step();
    let [on_server, on_client] =
        [sim.server().take_log(), sim.client(client).take_log()].map(|mut log| {
            log.retain(|line| line.contains(".destroy") || line.contains(".constructed"));
            log
        });
    assert_eq!(on_server.len(), 5);
    assert_eq!(on_client, on_server);
}
