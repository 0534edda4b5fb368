//! Which entities a client sees: by the game's rule, and by distance.

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::probe::*;

#[test]
fn a_door_is_open_for_a_watcher_a_joiner_and_one_who_looked_away() {
    let config =
        Config::new().visible_if::<Probe>(|door, _, client| !door.hidden || client.number() != 1);
    let (mut sim, watcher, [door]) = configured(config, ["door"]);
    let absent = sim.join();
    _ = [watcher, absent].map(|client| sim.client(client).show_changes());
    sim.server().at(door).hidden = true;
    sim.step_and_expect(absent, &["door.destroy(OutOfView)"]);
    sim.server().at(door).health = 1;
    sim.step_and_expect(watcher, &["door.change(100>1)"]);

    let joiner = sim.connect(Link::perfect());
    sim.client(joiner).show_changes();
    sim.server().at(door).hidden = false;
    sim.steps(5);
    for client in [absent, joiner] {
        sim.client(client).expect(&["door.constructed", "door.late", "door.initial(100>1)"]);
    }
}

#[test]
fn a_reference_resolves_whenever_its_entity_is_in_view() {
    let (mut sim, client, [player]) = configured(views(), ["player"]);
    let keeper = sim.server().probe_with("keeper", SpawnOptions::new(), |it| it.hidden = true);
    sim.server().at(player).other = Some(keeper);
    for hidden in [true, false, true, false] {
        sim.server().at(keeper).hidden = hidden;
        sim.step();
        let world = sim.client(client);
        let other = world.at(player).other.unwrap();
        assert_eq!(world.get(other).map(|it| &*it.name), (!hidden).then_some("keeper"));
    }
}

#[test]
fn one_entity_is_shown_and_another_hidden_in_one_tick() {
    let (mut sim, client, [a, b]) = configured(views(), ["A", "B"]);
    sim.server().at(a).hidden = true;
    sim.step_and_expect(client, &["A.destroy(OutOfView)"]);
    (sim.server().at(a).hidden, sim.server().at(b).hidden) = (false, true);
    sim.step_and_expect(client, &["B.destroy(OutOfView)", "A.constructed", "A.late"]);
}

#[test]
fn a_join_obeys_the_rule_and_an_owner_always_sees() {
    let mut sim = Sim::with_config(game, views()).unwrap();
    let a = sim.server().probe_with("A", SpawnOptions::new(), |a| a.hidden = true);
    sim.server().child("B", a);
    let client = sim.join();
    assert_eq!(sim.client(client).listed(), "");
    sim.server().set_owner(a, client);
    sim.step_and_expect(client, &["A.constructed", "B.constructed", "A.late", "B.late"]);
    sim.server().clear_owner(a);
    sim.step_and_expect(client, &["A.destroy(OutOfView)", "B.destroy(OutOfView)"]);
}

#[test]
fn a_view_is_settled_before_its_ticks_events() {
    let (mut sim, client, [a]) = configured(views(), ["A"]);
    sim.server().send_rpc(a, Probe::shout_rpc(1));
    sim.server().at(a).hidden = true;
    sim.step_and_expect(client, &["A.destroy(OutOfView)"]);
    sim.server().send_rpc(a, Probe::shout_rpc(2));
    sim.server().at(a).hidden = false;
    sim.step_and_expect(client, &["A.constructed", "A.shout(2)", "A.late"]);
}

#[entity]
struct Walker {
    #[sync]
    position: [f32; 2],
}

fn radius_of_ten() -> Config {
    Config::new().position::<Walker>(|walker| walker.position).view_radius(10.0)
}

/// A client that looks from the origin, its eye, and another walker that is far away.
fn field(config: Config) -> (Sim, ClientId, [EntityRef<Walker>; 2]) {
    let mut sim = Sim::with_config(|| game().register::<Walker>(), config).unwrap();
    let walkers = [0.0, 1e3].map(|x| sim.server().spawn::<Walker>(|it| it.position = [x, 0.0]));
    let client = sim.join();
    assert_eq!(sim.client(client).iter::<Walker>().count(), 0);
    sim.server().set_viewpoint(client, walkers[0]);
    (sim, client, walkers)
}

#[test]
fn an_entity_is_seen_from_the_radius_in_and_lost_past_the_margin() {
    let (mut sim, client, [_, walker]) = field(radius_of_ten().view_margin(2.0));
    let path = [[0.0, 10.5], [6.0, -8.0], [-11.0, 0.0], [0.0, 12.0], [0.0, 12.5], [0.0, 11.0]];
    let seen = path.map(|position| {
        sim.server().at(walker).position = position;
        sim.step();
        sim.client(client).is_alive(walker)
    });
    assert_eq!(seen, [false, true, true, true, false, false]);
}

#[test]
fn a_newcomer_in_the_margin_does_not_inherit_the_place_of_its_ids_last_holder() {
    let (mut sim, client, [_, walker]) = field(radius_of_ten().view_margin(2.0));
    sim.server().at(walker).position = [1.0, 0.0];
    sim.step();
    sim.server().destroy(walker);
    sim.step();
    let heir = sim.server().spawn::<Walker>(|heir| heir.position = [11.0, 0.0]);
    sim.step();
    assert_eq!(heir.id().index(), walker.id().index());
    assert!(!sim.client(client).is_alive(heir));
}

#[test]
fn an_entity_with_no_sound_position_is_not_seen() {
    let (mut sim, client, [_, walker]) = field(radius_of_ten());
    for far in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX] {
        for (x, is_seen) in [(1.0, true), (far, false)] {
            sim.server().at(walker).position = [x, 0.0];
            sim.step();
            assert_eq!(sim.client(client).is_alive(walker), is_seen);
        }
    }
}

#[test]
fn the_view_moves_with_its_viewpoint_and_stays_when_that_is_gone() {
    let (mut sim, client, [eye, walker]) = field(radius_of_ten());
    sim.server().at(eye).position = [995.0, 0.0];
    sim.step();
    sim.server().destroy(eye);
    sim.steps(3);
    assert!(sim.client(client).iter::<Walker>().map(|(seen, _)| seen).eq([walker]));
}

#[test]
fn a_child_with_no_position_follows_its_parent_and_a_root_with_none_is_always_seen() {
    let (mut sim, client, [eye, walker]) = field(radius_of_ten());
    sim.server().probe("score");
    let hat = sim.server().probe_with("hat", SpawnOptions::new().parent(walker), |_| ());
    sim.server().child("feather", hat);
    let listed = |sim: &mut Sim| {
        sim.step();
        sim.client(client).listed()
    };
    assert_eq!(listed(&mut sim), "score");
    sim.server().set_parent(hat, eye).unwrap();
    assert_eq!(listed(&mut sim), "score hat feather");
    sim.server().set_viewpoint(client, walker);
    assert_eq!(listed(&mut sim), "score");
}

#[test]
fn a_local_entity_can_be_a_viewpoint() {
    let config = radius_of_ten().position::<Spark>(|spark| spark.position);
    let (mut sim, client, walkers) = field(config);
    let camera = sim.server().spawn::<Spark>(|_| ());
    sim.server().set_viewpoint(client, camera);
    for (x, seen) in [(0.0, [true, false]), (1e3, [false, true])] {
        sim.server().at(camera).position = [x, 0.0];
        sim.step();
        assert_eq!(walkers.map(|walker| sim.client(client).is_alive(walker)), seen);
    }
}
