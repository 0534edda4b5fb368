//! How the server's spawns and changes reach a client's hooks.

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::probe::*;

#[test]
fn on_constructed_sees_the_last_values_of_the_spawn_tick() {
    let (mut sim, client, []) = sim_with([]);
    sim.client(client).show(health);
    let server = sim.server();
    server.probe_with("A", SpawnOptions::new(), |a| a.health = 7);
    server.probe_with("B", SpawnOptions::new(), |b| b.health = 0);
    server.on("C.constructed", |c, _| c.health = 8);
    let c = server.probe_with("C", SpawnOptions::new(), |c| c.health = 7);
    server.at(c).health = 9;
    let constructed = ["A.constructed 7", "B.constructed 0", "C.constructed 9"];
    sim.step_and_expect(client, &[constructed, ["A.late 7", "B.late 0", "C.late 9"]].concat());
}

#[test]
fn earlier_entities_resolve_in_on_constructed_and_all_in_on_late_constructed() {
    let (mut sim, client, []) = sim_with([]);
    sim.client(client).show(other);
    let [a, b] = ["A", "B"].map(|name| sim.server().probe(name));
    (sim.server().at(a).other, sim.server().at(b).other) = (Some(b), Some(a));
    sim.step_and_expect(
        client,
        &[
            "A.constructed other=[]",
            "B.constructed other=[A]",
            "A.late other=[B]",
            "B.late other=[A]",
        ],
    );
}

#[test]
fn a_spawn_from_inside_a_life_hook_keeps_its_place_in_creation_order() {
    for (hook, order) in [("A.constructed", ["A", "B", "Z"]), ("A.late", ["A", "Z", "B"])] {
        let (mut sim, client, []) = sim_with([]);
        sim.server().on(hook, |_, ctx| _ = ctx.probe("B"));
        sim.server().probe("A");
        sim.server().probe("Z");
        sim.step();
        let lines = ["constructed", "late"].map(|hook| order.map(|name| format!("{name}.{hook}")));
        assert_eq!(sim.client(client).take_log(), lines.concat());
        assert_eq!(sim.client(client).listed(), order.join(" "));
    }
}

#[test]
fn a_spawn_inside_a_step_arrives_with_that_tick() {
    let (mut sim, client, _) = sim_with(["A", "Z"]);
    sim.client(client).show(|_, ctx| format!("at {}", ctx.tick()));
    sim.server().on("A.update", |_, ctx| _ = ctx.probe("B"));
    assert_eq!(sim.server().tick(), 3);
    sim.step_and_expect(client, &["B.constructed at 3", "B.late at 3"]);
}

#[entity(update_on_client)]
struct Spinner {
    is_late: bool,
    turns: u32,
}

#[entity]
impl Spinner {
    fn on_late_constructed(&mut self) {
        self.is_late = true;
    }

    fn on_update(&mut self) {
        assert!(self.is_late);
        self.turns += 1;
    }
}

#[test]
fn a_client_steps_only_local_entities_and_classes_that_ask() {
    let mut sim = Sim::new(|| game().register::<Spinner>()).unwrap();
    let client = sim.join();
    sim.client(client).on("A.update", |_, _| panic!("a plain class is stepped on a client"));
    sim.server().probe("A");
    let spinner = sim.server().spawn::<Spinner>(|_| ());
    let spark = sim.client(client).spawn::<Spark>(|_| ());
    sim.steps(5);
    assert_eq!(sim.client(client).at(spinner).turns, 5);
    assert_eq!(sim.client(client).at(spark).ticks, 5);
}

#[test]
fn a_tick_is_applied_as_values_then_events_then_late_hooks_then_changes() {
    let (mut sim, client, [a, b]) = sim_with(["A", "B"]);
    sim.client(client).show_changes();
    sim.client(client).show(|me, ctx| {
        let others: u16 = ctx.iter::<Probe>().map(|(_, probe)| probe.health).sum();
        format!("total={}", me.health + others)
    });
    let server = sim.server();
    (server.at(b).health, server.at(a).health) = (20, 10);
    server.send_rpc(a, Probe::shout_rpc(1));
    server.probe_with("C", SpawnOptions::new(), |c| c.health = 3);
    sim.step_and_expect(
        client,
        &[
            "A.shout(1) total=30",
            "C.constructed total=33",
            "C.late total=33",
            "C.initial(100>3) total=33",
            "A.change(100>10) total=33",
            "B.change(100>20) total=33",
        ],
    );
}

#[test]
fn a_change_hook_runs_once_at_first_and_once_for_each_tick_that_changed_the_field() {
    let (mut sim, client, []) = sim_with([]);
    sim.client(client).show_changes();
    let a = sim.server().probe_with("A", SpawnOptions::new(), |a| a.health = 7);
    sim.server().at(a).health = 9;
    sim.server().probe("B");
    sim.step();
    assert_eq!(sim.client(client).take_log()[4..], ["A.initial(100>9)", "B.initial(100>100)"]);

    sim.server().at(a).health = 1;
    sim.server().at(a).health = 2;
    sim.step_and_expect(client, &["A.change(9>2)"]);
    sim.server().at(a).health = 99;
    sim.server().at(a).health = 2;
    sim.step_and_expect(client, &[]);
}

#[test]
fn ticks_that_arrive_in_one_frame_each_run_their_change_hooks() {
    let (mut sim, client, [a]) = sim_with(["A"]);
    sim.client(client).show_changes();
    sim.freeze(client, 3 * crate::wire::TICK);
    for health in [1, 2, 3] {
        sim.server().at(a).health = health;
        sim.step_and_expect(client, &[]);
    }
    sim.step_and_expect(client, &["A.change(100>1)", "A.change(1>2)", "A.change(2>3)"]);
}

#[test]
fn a_piece_finds_its_board_in_either_creation_order() {
    for order in [["board", "piece"], ["piece", "board"]] {
        let (mut sim, client, []) = sim_with([]);
        let read_board = |_: &mut Probe, ctx: &mut Ctx<'_, Probe>| {
            let size = ctx.iter::<Probe>().next().unwrap().1.health;
            ctx.insert_resource(size);
        };
        sim.server().on("piece.late", read_board);
        sim.client(client).on("piece.late", read_board);
        for name in order {
            sim.server().probe_with(name, SpawnOptions::new(), |it| it.health = 8);
        }
        sim.step();
        assert_eq!(sim.server().resource(), Some(&8_u16));
        assert_eq!(sim.client(client).resource(), Some(&8_u16));
    }
}

#[test]
fn a_hosts_player_and_a_remote_client_run_the_same_hooks() {
    let mut sim = Sim::new(game).unwrap();
    sim.server().on("A.constructed", |a, _| a.health = 5);
    sim.server().probe("A");
    sim.step();
    let clients = [Link::perfect(), bad_link(1)].map(|link| sim.connect(link));
    clients.iter().for_each(|&client| sim.client(client).show_changes());
    sim.steps(100);
    for client in clients {
        sim.client(client).expect(&["A.constructed", "A.late", "A.initial(100>5)"]);
    }
}
