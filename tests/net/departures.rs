//! What a leaver owned, and the world at a shutdown, go as one cascade.

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::probe::*;

const ORDER: [&str; 6] = ["gem", "house", "room", "lamp", "porch", "pawn"];

/// Probes that all refer to the first to go, in an order that is neither that of their ids nor that
/// of their ages. Gives the owner and another client.
fn estate() -> (Sim, [ClientId; 2]) {
    let (mut sim, owner, fillers) = sim_with(["1", "2", "3"]);
    let (other_client, world) = (sim.join(), sim.server());
    let (chest, lamp) = (world.probe("chest"), world.owned("lamp", owner));
    let house = world.owned("house", owner);
    _ = fillers.map(|filler| world.destroy(filler));
    sim.steps(5);
    let world = sim.server();
    let (pawn, room) = (world.owned("pawn", owner), world.child("room", house));
    let (porch, gem) = (world.child("porch", house), world.owned("gem", owner));
    world.set_parent(lamp, room).unwrap();
    world.set_parent(gem, chest).unwrap();
    _ = [house, room, lamp, porch, pawn].map(|probe| world.at(probe).other = Some(gem));
    sim.steps(5);
    sim.server().take_log();
    sim.server().show(other);
    for client in [owner, other_client] {
        sim.client(client).take_log();
        sim.client(client).show(other);
    }
    (sim, [owner, other_client])
}

#[track_caller]
fn assert_one_cascade(world: &mut World) {
    let log = world.take_log();
    let destroys =
        log.iter().filter(|line| line.contains(".destroy") && !line.starts_with("chest"));
    let names: Vec<_> = destroys.clone().filter_map(|line| line.split('.').next()).collect();
    assert_eq!(names, ORDER);
    assert!(destroys.skip(1).all(|line| line.ends_with("other=[gem]")), "{log:?}");
    assert!(!log.iter().any(|line| line.contains("parent_changed")), "{log:?}");
}

#[test]
fn what_a_leaver_owned_goes_in_one_order_and_is_readable_on_every_side() {
    let (mut sim, [leaver, stayer]) = estate();
    sim.disconnect(leaver);
    sim.steps(3);
    assert_one_cascade(sim.server());
    assert_one_cascade(sim.client(stayer));
    assert_one_cascade(sim.client(leaver));
    assert_eq!(sim.server().listed(), "chest");
}

#[test]
fn so_does_the_world_at_a_shutdown() {
    let (mut sim, clients) = estate();
    sim.shut_down();
    sim.steps(10);
    assert_one_cascade(sim.server());
    _ = clients.map(|client| assert_one_cascade(sim.client(client)));
}

#[test]
fn nothing_is_readable_once_the_cascade_has_ended() {
    let (mut sim, leaver, probes) = sim_with(["A", "B"]);
    _ = probes.map(|probe| sim.server().set_owner(probe, leaver));
    sim.step();
    sim.disconnect(leaver);
    sim.step();
    assert!(probes.iter().all(|&probe| sim.server().get(probe).is_none()));
    assert!(probes.iter().all(|&probe| sim.client(leaver).get(probe).is_none()));
}

#[test]
fn a_hook_in_the_cascade_can_change_what_becomes_of_the_rest() {
    let (mut sim, leaver, probes @ [doomed, _, given, kept]) =
        sim_with(["doomed", "will", "given", "kept"]);
    let heir = sim.join();
    _ = probes.map(|probe| sim.server().set_owner(probe, leaver));
    sim.server().set_outlives_owner(doomed, true);
    sim.server().on("will.destroy", move |_, ctx| {
        ctx.set_outlives_owner(doomed, false);
        ctx.set_owner(given, heir);
        ctx.set_outlives_owner(kept, true);
    });
    sim.disconnect(leaver);
    sim.step_and_expect(heir, &["will.destroy(Disconnected)", "doomed.destroy(Disconnected)"]);
    assert_eq!([given, kept].map(|probe| sim.server().owner(probe)), [Some(heir), None]);
}

#[test]
fn anothers_entity_is_taken_out_from_under_a_leavers_at_any_depth() {
    let (mut sim, leaver, [ship, deck, guest, bag]) = sim_with(["ship", "deck", "guest", "bag"]);
    let stayer = sim.join();
    for (child, parent) in [(deck, ship), (guest, deck), (bag, guest)] {
        sim.server().set_parent(child, parent).unwrap();
    }
    sim.server().set_owner(ship, leaver);
    sim.server().set_owner(guest, stayer);
    sim.step();
    sim.disconnect(leaver);
    sim.step();
    for world in [sim.server_ref(), sim.client_ref(stayer)] {
        assert_eq!(
            [ship, deck, guest, bag].map(|it| world.is_alive(it)),
            [false, false, true, true]
        );
        assert_eq!((world.parent(guest), world.owner(bag)), (None, Some(stayer)));
    }
}

#[test]
fn what_outlives_its_owner_takes_no_parents_until_the_game_hands_it_on() {
    for has_driver in [true, false] {
        let (mut sim, leaver, probes @ [cart, pocket, orphan, bag]) =
            sim_with(["cart", "pocket", "orphan", "bag"]);
        let (driver, world) = (sim.join(), sim.server());
        for (child, parent) in [(pocket, cart), (orphan, cart), (bag, orphan)] {
            world.set_parent(child, parent).unwrap();
        }
        _ = probes.map(|probe| world.at(probe).secret = "gold".to_owned());
        if has_driver {
            world.set_owner(cart, driver);
        }
        world.set_owner(orphan, leaver);
        world.set_outlives_owner(orphan, true);
        sim.disconnect(leaver);
        let assert_owner = |sim: &mut Sim, owner: Option<ClientId>| {
            sim.steps(2);
            for probe in [orphan, bag] {
                assert_eq!(sim.server().owner(probe), owner);
                assert_eq!(sim.client(driver).owner(probe), owner);
                assert_eq!(sim.client(driver).at(probe).secret.is_empty(), owner.is_none());
            }
        };
        sim.server().set_owner(cart, driver);
        assert_owner(&mut sim, None);
        sim.server().set_parent(orphan, pocket).unwrap();
        if has_driver {
            assert_owner(&mut sim, None);
            sim.server().clear_owner(orphan);
        }
        assert_owner(&mut sim, Some(driver));
    }
}
