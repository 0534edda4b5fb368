//! What a client cannot do to the server's entities, and what it can to its own.

use entity_core::prelude::*;
use entity_core::{DestroyOutcome, ParentError, SpawnError};
use entity_net::prelude::*;

use crate::probe::*;

#[test]
fn a_clients_destroy_move_and_handover_do_nothing() {
    let (mut sim, client, [p, q, a]) = sim_with(["P", "Q", "A"]);
    sim.server().set_parent(a, p).unwrap();
    sim.step();
    let world = sim.client(client);
    world.take_log();
    assert_eq!(world.destroy(a), DestroyOutcome::NotServer);
    assert!(matches!(world.set_parent(a, q), Err(ParentError::NotServer { .. })));
    world.clear_parent(a);
    world.clear();
    assert!(!world.set_owner(a, client));

    sim.server().at(a).health = 7;
    sim.step_and_expect(client, &[]);
    let world = sim.client(client);
    assert_eq!((world.at(a).health, world.parent(a), world.owner(a)), (7, Some(p.any()), None));
}

#[test]
fn a_hook_that_spawns_on_both_sides_leaves_no_ghost() {
    let (mut sim, client, []) = sim_with([]);
    let spawn = |_: &mut Probe, ctx: &mut Ctx<'_, Probe>| {
        let b = ctx.spawn::<Probe>(|b| b.name = "B".to_owned());
        assert_eq!(ctx.is_alive(b), ctx.is_server());
    };
    sim.server().on("A.constructed", spawn);
    sim.client(client).on("A.constructed", spawn);
    sim.server().probe("A");
    sim.step();
    assert_eq!(sim.client(client).listed(), "A B");
    let refusal = sim.client(client).try_spawn::<Probe>(|_| ());
    assert!(matches!(refusal, Err(SpawnError::NotServer { .. })));
}

#[test]
fn a_clients_write_lasts_until_the_next_tick_and_runs_no_change_hook() {
    let (mut sim, client, [a]) = sim_with(["A"]);
    sim.client(client).show_changes();
    let copy = sim.client(client).at(a);
    (copy.health, copy.items, copy.secret, copy.hidden) = (1, vec![1], "mine".to_owned(), true);
    sim.step_and_expect(client, &[]);
    let copy = sim.client(client).at(a);
    assert_eq!((copy.health, copy.items.len(), &*copy.secret, copy.hidden), (100, 0, "", true));

    copy.health = 2;
    sim.server().at(a).health = 2;
    sim.step_and_expect(client, &["A.change(100>2)"]);
}

#[test]
fn a_clients_local_entities_never_collide_with_the_servers() {
    let (mut sim, client, []) = sim_with([]);
    let sparks = [(); 50].map(|()| sim.client(client).spawn::<Spark>(|_| ()));
    let probes = [(); 50].map(|()| sim.server().probe("A"));
    sim.server().spawn::<Spark>(|_| ());
    sim.step();
    assert!(sparks.iter().all(|&spark| !sim.server().is_alive(spark)));
    assert_eq!(sim.client(client).iter::<Spark>().count(), 50);
    assert_eq!(sim.client(client).destroy(sparks[0]), DestroyOutcome::Destroyed);
    assert!(probes.iter().all(|&probe| sim.client(client).get(probe).is_some()));

    sim.disconnect(client);
    sim.step();
    assert_eq!(sim.client(client).iter::<dyn AnyEntity>().count(), 49);
}

#[test]
fn a_clients_write_is_undone_between_two_ticks_of_one_frame() {
    let (mut sim, client, [a]) = sim_with(["A"]);
    sim.client(client).show(health);
    sim.client(client).on("A.shout", |probe, _| probe.health = 1);
    sim.freeze(client, std::time::Duration::from_millis(20));
    sim.server().send_rpc(a, Probe::shout_rpc(1));
    sim.step();
    sim.server().destroy(a);
    sim.steps(5);
    assert!(sim.client(client).take_log().last().unwrap().ends_with("100"));
}
