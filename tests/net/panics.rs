//! A panic in game code, on either side, reaches the caller and leaves replication sound.

use std::sync::atomic::{AtomicBool, Ordering};

use entity_core::prelude::*;
use entity_net::OwnerChanged;
use entity_net::prelude::*;

use crate::probe::*;

fn boom(_: &mut Probe, _: &mut Ctx<'_, Probe>) {
    panic!("boom");
}

/// One tick with every kind of event, and what a client logs for it.
fn busy_tick(panic_in: Option<&'static str>) -> Vec<String> {
    let (mut sim, client, [a, b, veiled, orphan]) = configured(views(), ["A", "B", "V", "O"]);
    sim.server().set_parent(orphan, veiled).unwrap();
    sim.server().set_owner(orphan, client);
    sim.server().set_owner(b, client);
    sim.server().at(veiled).hidden = true;
    sim.step();
    sim.client(client).take_log();
    sim.client(client).show_changes();

    let server = sim.server();
    (server.at(veiled).hidden, server.at(a).health) = (false, 1);
    let c = server.probe("C");
    server.send_rpc(a, Probe::shout_rpc(1));
    server.set_parent(a, c).unwrap();
    server.destroy(b);
    server.probe("D");
    if let Some(hook) = panic_in {
        sim.client(client).on(hook, boom);
        assert_eq!(panic_of(|| sim.step()), "boom");
    }
    sim.steps(2);
    sim.server().destroy(c);
    sim.server().probe("E");
    sim.steps(2);
    assert_eq!(sim.client(client).parent(orphan), Some(veiled.any()));
    sim.client(client).take_log()
}

#[test]
fn after_a_panic_in_any_of_a_clients_hooks_the_rest_run_once_and_in_order() {
    let calm = busy_tick(None);
    let events = ["V.constructed", "V.child_added", "C.constructed", "A.shout", "C.child_added"];
    let rest =
        ["A.parent_changed", "B.destroy", "D.constructed", "C.late", "D.initial", "A.change"];
    for hook in events.into_iter().chain(rest) {
        assert_eq!(busy_tick(Some(hook)), calm, "after a panic in {hook}");
    }
}

#[test]
fn a_panic_while_a_client_disconnects_still_destroys_all_that_it_has() {
    let (mut sim, client, _) = sim_with(["A", "B"]);
    sim.client(client).on("A.destroy", boom);
    sim.server().kick(client, "bye");
    assert_eq!(panic_of(|| sim.step()), "boom");
    sim.step_and_expect(client, &["A.destroy(Disconnected)", "B.destroy(Disconnected)"]);
}

#[test]
fn what_the_server_did_before_a_panic_in_a_step_is_sent() {
    let (mut sim, client, [a, b]) = sim_with(["A", "B"]);
    sim.server().on("A.update", move |me, ctx| {
        me.health = 1;
        ctx.probe("C");
        ctx.destroy(b);
        boom(me, ctx);
    });
    assert_eq!(panic_of(|| sim.step()), "boom");
    sim.steps(2);
    sim.client(client).expect(&["C.constructed", "B.destroy", "C.late"]);
    assert_eq!(sim.client(client).at(a).health, 1);
}

#[test]
fn a_panic_in_a_request_loses_none_of_the_others() {
    let (mut sim, client, [a]) = sim_with(["A"]);
    sim.server().set_owner(a, client);
    sim.step();
    _ = ["1", "2"].map(|text| sim.client(client).send_rpc(a, Probe::ask_rpc(text.into())));
    sim.server().on("A.ask(1)", boom);
    assert_eq!(panic_of(|| sim.steps(2)), "boom");
    sim.server().send_rpc(a, Probe::ask_rpc("3".into()));
    sim.step();
    let mut asked = sim.server().take_log();
    asked.sort();
    assert_eq!(
        asked,
        ["A.ask(1) from client 0", "A.ask(2) from client 0", "A.ask(3) from the server"]
    );
}

#[test]
fn a_panic_while_a_client_is_seen_off_still_destroys_all_that_it_owned() {
    for in_handler in [true, false] {
        let (mut sim, leaver, probes) = sim_with(["A", "B"]);
        _ = probes.map(|probe| sim.server().set_owner(probe, leaver));
        let client = sim.join();
        if in_handler {
            sim.server().with(probes[0], |_, ctx| {
                ctx.subscribe_all(|me, ctx, _: &Disconnected| boom(me, ctx));
            });
        } else {
            sim.server().on("A.destroy", boom);
        }
        assert_eq!(panic_of(|| sim.disconnect(leaver)), "boom");
        sim.step_and_expect(client, &["A.destroy(Disconnected)", "B.destroy(Disconnected)"]);
    }
}

#[test]
fn a_panic_in_one_handover_loses_none_of_the_others() {
    let (mut sim, client, probes @ [a, _]) = sim_with(["A", "B"]);
    let handovers = sim.server().listen::<OwnerChanged>();
    sim.server().with(a, |_, ctx| _ = ctx.subscribe(a, |me, ctx, _: &OwnerChanged| boom(me, ctx)));
    _ = probes.map(|probe| sim.server().set_owner(probe, client));
    assert_eq!(panic_of(|| sim.step()), "boom");
    sim.step();
    assert!(handovers.drain().map(|(entity, _)| entity).eq(probes.map(|it| Some(it.any()))));
}

#[test]
fn a_tick_whose_view_rule_panics_is_sent_with_the_next() {
    static BROKEN: AtomicBool = AtomicBool::new(false);
    let config = Config::new().visible_if::<Probe>(|_, _, _| {
        assert!(!BROKEN.swap(false, Ordering::Relaxed), "boom");
        true
    });
    let (mut sim, client, [a, b]) = configured(config, ["A", "B"]);
    sim.server().destroy(b);
    sim.server().probe("C");
    sim.server().at(a).health = 1;
    BROKEN.store(true, Ordering::Relaxed);
    assert_eq!(panic_of(|| sim.step()), "boom");
    sim.set_link(client, dead_link());
    sim.steps(2);
    assert_eq!(sim.server().state(b), CreationState::Destroyed);
    sim.set_link(client, Link::perfect());
    sim.steps(10);
    sim.client(client).expect(&["B.destroy", "C.constructed", "C.late"]);
    assert_eq!(sim.client(client).at(a).health, 1);
}
