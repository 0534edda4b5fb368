//! Connecting to a server that already has a world, and being refused.

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{DisconnectReason, Status};

use crate::probe::*;

#[test]
fn a_late_joiner_gets_the_present_in_creation_order_with_no_family_hooks() {
    let (mut sim, first, [x, a, k, p, d]) = sim_with(["X", "A", "K", "P", "D"]);
    sim.server().destroy(x);
    sim.server().send_rpc(a, Probe::shout_rpc(1));
    sim.step();
    sim.set_link(first, dead_link());
    let server = sim.server();
    let r = server.probe_with("R", SpawnOptions::new(), |r| r.other = Some(d));
    assert_eq!(r.id().index(), x.id().index());
    server.set_parent(k, p).unwrap();
    (server.at(a).other, server.at(p).other) = (Some(p), Some(a));
    server.destroy(d);
    sim.step();

    let late = sim.connect(Link::perfect());
    sim.client(late).show(|probe, ctx| format!("{} {}", other(probe, ctx), family(probe, ctx)));
    sim.step_and_expect(
        late,
        &[
            "A.constructed other=[] []/[]",
            "K.constructed other=[] []/[]",
            "P.constructed other=[A] []/[]",
            "R.constructed other=[] []/[]",
            "A.late other=[P] []/[]",
            "K.late other=[] [P]/[]",
            "P.late other=[A] []/[K]",
            "R.late other=[] []/[]",
        ],
    );
}

#[test]
fn a_join_in_a_busy_tick_gets_that_ticks_events_for_what_it_has() {
    let (mut sim, first, [a, d]) = sim_with(["A", "D"]);
    let late = sim.connect(Link::perfect());
    sim.server().probe("B");
    sim.server().send_rpc(a, Probe::shout_rpc(1));
    sim.server().destroy(d);
    sim.step_and_expect(first, &["B.constructed", "A.shout(1)", "D.destroy", "B.late"]);
    sim.client(late).expect(&["A.constructed", "B.constructed", "A.shout(1)", "A.late", "B.late"]);
}

#[test]
fn no_change_hook_runs_until_the_whole_join_is_in_place() {
    let mut sim = Sim::new(game).unwrap();
    let [a, b] = [("A", 7), ("B", 42)].map(|(name, health)| {
        let init = |it: &mut Probe| (it.health, it.items) = (health, noise(2_000));
        sim.server().probe_with(name, SpawnOptions::new(), init)
    });
    (sim.server().at(a).other, sim.server().at(b).other) = (Some(b), Some(a));
    let late = sim.connect(bad_link(3));
    sim.client(late).show_changes();
    sim.client(late).show(|probe, ctx| {
        let partner = ctx.get(probe.other.unwrap());
        let lengths = (probe.items.len(), partner.map_or(0, |partner| partner.items.len()));
        format!("{lengths:?}")
    });
    sim.steps(200);
    assert_eq!(
        sim.client(late).take_log()[2..],
        ["A.late", "B.late", "A.initial(100>7)", "B.initial(100>42)"]
            .map(|hook| format!("{hook} (2000, 2000)"))
    );
}

#[test]
fn a_join_of_many_packets_is_one_batch() {
    let mut sim = Sim::new(game).unwrap();
    for number in 0..2_000 {
        let init = |probe: &mut Probe| probe.items = noise(number % 20);
        sim.server().probe_with(&number.to_string(), SpawnOptions::new(), init);
    }
    let late = sim.connect(bad_link(4));
    sim.steps(200);
    let hooks =
        ["constructed", "late"].map(|hook| (0..2_000).map(move |it| format!("{it}.{hook}")));
    assert!(sim.client(late).take_log().into_iter().eq(hooks.into_iter().flatten()));
    let mut probes = sim.client(late).iter::<Probe>().enumerate();
    assert!(probes.all(|(number, (_, probe))| probe.items == noise(number % 20)));
}

#[test]
fn a_joiner_is_sent_a_lists_contents_and_none_of_its_past() {
    let cost_after = |edits: u32| {
        let mut sim = Sim::new(game).unwrap();
        let a = sim.server().probe_with("A", SpawnOptions::new(), |a| a.items = vec![1, 2]);
        for tick in 0..1_000 {
            for item in 0..edits {
                sim.server().at(a).items.truncate(2);
                sim.server().at(a).items.push(tick + item);
            }
            sim.step();
        }
        sim.server().at(a).items.truncate(2);
        let late = sim.join();
        assert_eq!(sim.client(late).at(a).items, [1, 2]);
        sim.bytes_sent(late)
    };
    assert_eq!(cost_after(100), cost_after(0));
}

#[test]
fn both_sides_hear_of_a_connection_and_of_a_kick() {
    let mut sim = Sim::new(game).unwrap();
    let client = sim.connect(Link::perfect());
    let listen = |world: &mut World| (world.listen::<Connected>(), world.listen::<Disconnected>());
    let sides = [listen(sim.server()), listen(sim.client(client))];
    assert_eq!(sim.status(client), &Status::Connecting);
    sim.step();
    assert_eq!(sim.status(client), &Status::Connected);
    assert_eq!(sim.client(client).local_client(), Some(client));
    assert!(sim.server().clients().eq([client]));

    sim.server().kick(client, "idle");
    sim.step();
    assert_eq!(sim.server().clients().count(), 0);
    for (starts, ends) in sides {
        assert!(starts.drain().map(|(_, start)| start.client).eq([client]));
        let kicked = (Some(client), DisconnectReason::Kicked("idle".to_owned()));
        assert!(ends.drain().map(|(_, end)| (end.client, end.reason)).eq([kicked]));
    }
}

macro_rules! build {
    ($name:ident { $($fields:tt)* } { $($methods:tt)* }) => {
        mod $name {
            use entity_core::prelude::*;

            #[entity]
            struct Door { $($fields)* }

            #[entity]
            impl Door { $($methods)* }

            pub fn game() -> WorldBuilder {
                World::builder().register::<Door>()
            }
        }
    };
}

build!(original { #[sync] angle: f32 } {});
build!(renamed { #[sync] swing: f32 } {});
build!(retyped { #[sync] angle: u32 } {});
build!(quantized { #[sync(quantize = 0.5)] angle: f32 } {});
build!(private { #[sync(owner_only)] angle: f32 } {});
build!(called { #[sync] angle: f32 } { #[rpc(all)] fn slam(&mut self) {} });

#[test]
fn a_different_build_is_refused_with_the_first_difference() {
    let cases = [
        (renamed::game(), ["Door.angle", "Door.swing"]),
        (retyped::game(), ["f32", "u32"]),
        (quantized::game(), ["Door.angle", "0.5"]),
        (private::game(), ["Door.angle", "owner_only"]),
        (called::game(), ["nothing more", "Door::slam"]),
        (original::game().runner("robot", 60), ["tick rate 50 Hz", "tick rate 60 Hz"]),
        (original::game().register::<Probe>(), ["nothing more", "class Probe"]),
        (World::builder(), ["class Door", "nothing more"]),
    ];
    let mut sim = Sim::new(original::game).unwrap();
    for (build, [servers, clients]) in cases {
        let client = sim.connect_as(build, bad_link(5)).unwrap();
        sim.steps(100);
        let DisconnectReason::Mismatch(text) = sim.ending(client) else { panic!("no mismatch") };
        let (first, second) = text.split_once("where the client has").unwrap();
        assert!(first.contains(servers) && second.contains(clients), "{text}");
        assert_eq!(sim.server().clients().count(), 0);
    }
}

#[test]
fn builds_may_differ_in_their_local_classes() {
    let mut sim = Sim::new(game).unwrap();
    let a = sim.server().probe("A");
    let without_sparks = World::builder().register::<Probe>().resource(Log::default());
    let sparks_first =
        World::builder().register::<Spark>().register::<Probe>().resource(Log::default());
    for build in [without_sparks, sparks_first] {
        let client = sim.connect_as(build, Link::perfect()).unwrap();
        sim.step();
        assert_eq!(sim.client(client).at(a).name, "A");
    }
}
