//! Parents and children on a client.

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::probe::*;

/// `P` has the children `C1` and `C2`, and `Q` stands apart.
fn siblings(config: Config) -> (Sim, ClientId, [Ref; 4]) {
    let (mut sim, client, probes @ [p, c1, c2, _]) = configured(config, ["P", "C1", "C2", "Q"]);
    _ = [c1, c2].map(|child| sim.server().set_parent(child, p));
    sim.step();
    sim.client(client).take_log();
    (sim, client, probes)
}

#[test]
fn a_cascade_arrives_parents_first_with_no_warning_to_synced_children() {
    let (mut sim, client, probes @ [p, c1, _, g]) = siblings(Config::new());
    sim.server().set_parent(g, c1).unwrap();
    sim.steps(200);
    sim.client(client).take_log();
    sim.client(client).show(family);
    sim.server().destroy(p);
    sim.step_and_expect(
        client,
        &[
            "P.destroy []/[C1 C2]",
            "C1.destroy(ParentDestroyed) [P]/[Q]",
            "Q.destroy(ParentDestroyed) [C1]/[]",
            "C2.destroy(ParentDestroyed) [P]/[]",
        ],
    );
    assert_eq!(probes.map(|it| sim.client(client).state(it)), [CreationState::Removed; 4]);
}

#[test]
fn a_child_that_moves_away_from_its_dying_parent_survives() {
    let (mut sim, client, [p, c1, _, q]) = siblings(Config::new());
    sim.server().on("C1.before", move |_, ctx| ctx.set_parent(c1, q).unwrap());
    sim.server().destroy(p);
    let moves = ["P.child_removed(C1)", "Q.child_added(C1)", "C1.parent_changed(P)"];
    let cascade = ["P.destroy", "C2.destroy(ParentDestroyed)"];
    sim.step_and_expect(client, &[&moves[..], &cascade].concat());
    assert_eq!(sim.client(client).parent(c1), Some(q.any()));
}

#[test]
fn a_child_that_leaves_its_dying_parent_survives() {
    let (mut sim, client, [p, c1, ..]) = siblings(Config::new());
    sim.server().on("C1.before", move |_, ctx| ctx.clear_parent(c1));
    sim.server().destroy(p);
    sim.step_and_expect(
        client,
        &[
            "P.child_removed(C1)",
            "C1.parent_changed(P)",
            "P.destroy",
            "C2.destroy(ParentDestroyed)",
        ],
    );
    assert_eq!(sim.client(client).listed(), "C1 Q");
}

#[test]
fn a_child_that_destroys_its_parent_gets_no_hook_after_its_own_destroy() {
    let (mut sim, client, [p, c1, ..]) = siblings(Config::new());
    sim.server().on("C1.destroy", move |_, ctx| _ = ctx.destroy(p));
    sim.server().destroy(c1);
    sim.step_and_expect(
        client,
        &["C1.destroy", "P.child_removed(C1)", "P.destroy", "C2.destroy(ParentDestroyed)"],
    );
}

#[test]
fn family_hooks_see_the_whole_tree_and_a_moved_entity_goes_on_changing() {
    let (mut sim, client, [p, q, c]) = sim_with(["P", "Q", "C"]);
    sim.client(client).show(family);
    sim.server().set_parent(c, p).unwrap();
    sim.step_and_expect(client, &["P.child_added(C) []/[C]", "C.parent_changed() [P]/[]"]);
    sim.server().set_parent(c, q).unwrap();
    sim.step_and_expect(
        client,
        &["P.child_removed(C) []/[]", "Q.child_added(C) []/[C]", "C.parent_changed(P) [Q]/[]"],
    );
    sim.server().set_parent(c, q).unwrap();
    sim.server().at(c).health = 5;
    sim.step_and_expect(client, &[]);
    assert_eq!(sim.client(client).at(c).health, 5);
    sim.server().clear_parent(c);
    sim.step_and_expect(client, &["Q.child_removed(C) []/[]", "C.parent_changed(Q) []/[]"]);
}

#[test]
fn a_spawn_under_a_parent_and_its_destroy_run_the_hooks_that_the_server_ran() {
    let (mut sim, client, [p]) = sim_with(["P"]);
    sim.server().show(family);
    sim.client(client).show(family);
    let c = sim.server().child("C", p);
    sim.step();
    sim.server().destroy(c);
    sim.step();
    let lines = sim.client(client).take_log();
    assert_eq!(lines, sim.server().take_log());
    assert_eq!(lines[0], "C.constructed [P]/[]");
    assert_eq!(lines[4..], ["C.destroy [P]/[]", "P.child_removed(C) []/[]"]);
}

#[test]
fn a_client_cascades_to_its_own_local_children() {
    let (mut sim, client, [p]) = sim_with(["P"]);
    let under = SpawnOptions::new().parent(p);
    sim.client(client).spawn_with::<Spark>(under, |_| ()).unwrap();
    sim.client(client).take_log();
    sim.server().destroy(p);
    sim.step_and_expect(client, &["spark.before_parent_destroy", "P.destroy", "spark.destroy"]);
}

#[test]
fn a_child_of_a_local_entity_has_no_parent_on_a_client_but_dies_with_it() {
    let (mut sim, client, []) = sim_with([]);
    let spawner = sim.server().spawn::<Spark>(|_| ());
    let c = sim.server().probe_with("C", SpawnOptions::new().parent(spawner), |_| ());
    sim.step_and_expect(client, &["C.constructed", "C.late"]);
    assert_eq!(sim.client(client).parent(c), None);
    sim.server().destroy(spawner);
    sim.step_and_expect(client, &["C.destroy(ParentDestroyed)"]);
}

#[test]
fn a_child_in_view_loses_and_regains_a_parent_that_is_not() {
    let (mut sim, client, [p, c1, ..]) = siblings(views());
    sim.server().set_owner(c1, client);
    sim.server().at(p).hidden = true;
    sim.step_and_expect(
        client,
        &["P.destroy(OutOfView)", "C2.destroy(OutOfView)", "C1.parent_changed(P)"],
    );
    sim.server().at(p).hidden = false;
    sim.step_and_expect(
        client,
        &[
            "P.constructed",
            "P.child_added(C1)",
            "C1.parent_changed()",
            "C2.constructed",
            "P.late",
            "C2.late",
        ],
    );
    assert_eq!(sim.client(client).children(p).count(), 2);
}

#[test]
fn tags_replicate() {
    let (mut sim, client, [a, b]) = sim_with(["A", "B"]);
    sim.server().set_tag(a, "red");
    sim.server().set_tag(b, "red");
    sim.server().probe_with("C", SpawnOptions::new().tag("red"), |_| ());
    sim.step();
    sim.server().clear_tag(b);
    let late = sim.join();
    for client in [client, late] {
        let world = sim.client(client);
        assert_eq!(world.names(world.tagged("red")), "A C");
    }
}
