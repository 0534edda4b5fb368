//! Owners, and the fields that only some clients get.

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{DisconnectReason, OwnerChanged};

use crate::probe::*;
use crate::wire::Wire;

#[test]
fn children_inherit_the_nearest_owner_on_every_side() {
    let (mut sim, first, probes @ [root, middle, leaf]) = sim_with(["root", "middle", "leaf"]);
    let second = sim.join();
    let expect = |sim: &mut Sim, owners: [Option<ClientId>; 3]| {
        sim.step();
        assert_eq!(probes.map(|probe| sim.server().owner(probe)), owners);
        for client in [first, second] {
            let world = sim.client(client);
            assert_eq!(probes.map(|probe| world.owner(probe)), owners);
            assert_eq!(
                probes.map(|probe| world.is_mine(probe)),
                owners.map(|it| it == Some(client))
            );
        }
    };
    sim.server().set_parent(middle, root).unwrap();
    sim.server().set_parent(leaf, middle).unwrap();
    sim.server().set_owner(root, first);
    expect(&mut sim, [Some(first); 3]);
    sim.server().set_owner(middle, second);
    expect(&mut sim, [Some(first), Some(second), Some(second)]);
    sim.server().clear_owner(middle);
    expect(&mut sim, [Some(first); 3]);
    sim.server().clear_parent(middle);
    expect(&mut sim, [Some(first), None, None]);
}

#[test]
fn a_family_that_is_handed_over_and_dies_leaf_first_in_one_tick_has_one_owner() {
    let (mut sim, client, [root, middle, leaf]) = sim_with(["root", "middle", "leaf"]);
    sim.server().set_parent(middle, root).unwrap();
    sim.server().set_parent(leaf, middle).unwrap();
    sim.server().at(leaf).secret = "last words".to_owned();
    sim.step();
    sim.client(client).on("leaf.destroy", |leaf, ctx| _ = ctx.insert_resource(leaf.secret.clone()));
    sim.server().set_owner(root, client);
    _ = [leaf, middle].map(|probe| sim.server().destroy(probe));
    sim.step();
    assert_eq!(sim.client(client).resource::<String>().unwrap(), "last words");
}

#[test]
fn a_spawns_owner_is_known_in_on_constructed_on_both_sides() {
    let (mut sim, client, []) = sim_with([]);
    let owner = |_: &Probe, ctx: &Ctx<'_, Probe>| ctx.owner(ctx.me()).unwrap().to_string();
    sim.server().show(owner);
    sim.client(client).show(owner);
    sim.server().owned("A", client);
    sim.step_and_expect(client, &["A.constructed client 0", "A.late client 0"]);
    sim.server().expect(&["A.constructed client 0", "A.late client 0"]);
}

#[test]
fn a_new_owner_has_the_private_fields_by_the_time_it_is_told() {
    let (mut sim, old, [a]) = sim_with(["A"]);
    let probe = sim.server().at(a);
    (probe.secret, probe.disguise) = ("spy".to_owned(), "cook".to_owned());
    sim.server().set_owner(a, old);
    let new = sim.connect(bad_link(7));
    sim.client(new).on("A.constructed", |_, ctx| {
        ctx.subscribe(ctx.me(), |a, ctx, _: &OwnerChanged| {
            ctx.insert_resource(a.secret.clone());
        });
    });
    sim.steps(100);
    let fields = |world: &World| world.get(a).map(|a| format!("{}/{}", a.secret, a.disguise));
    assert_eq!([old, new].map(|client| fields(sim.client(client)).unwrap()), ["spy/", "/cook"]);

    let handovers = [sim.server().listen::<OwnerChanged>(), sim.client(old).listen()];
    sim.server().set_owner(a, new);
    sim.steps(100);
    assert_eq!([old, new].map(|client| fields(sim.client(client)).unwrap()), ["/cook", "spy/"]);
    assert_eq!(sim.client(new).resource::<String>().unwrap(), "spy");
    for heard in handovers {
        let heard: Vec<_> = heard.drain().map(|(entity, it)| (entity, it.old, it.new)).collect();
        assert_eq!(heard, [(Some(a.any()), Some(old), Some(new))]);
    }
}

#[test]
fn a_group_that_is_off_takes_its_defaults_for_that_client_alone() {
    let (mut sim, blind, [a]) = sim_with(["A"]);
    let seeing = sim.join();
    let maps = |sim: &mut Sim| {
        sim.step();
        [blind, seeing].map(|client| sim.client(client).at(a).map.clone())
    };
    sim.server().at(a).map = "north".to_owned();
    assert_eq!(maps(&mut sim), ["north", "north"]);
    sim.server().set_group_visible(a, blind, "map", false);
    assert_eq!(maps(&mut sim), ["blank", "north"]);
    sim.server().at(a).map = "south".to_owned();
    assert_eq!(maps(&mut sim), ["blank", "south"]);
    sim.server().set_group_visible(a, blind, "map", true);
    assert_eq!(maps(&mut sim), ["south", "south"]);
}

#[test]
fn a_misspelt_group_is_a_panic_that_lists_the_groups() {
    let (mut sim, client, [a]) = sim_with(["A"]);
    assert_eq!(
        panic_of(|| sim.server().set_group_visible(a, client, "mpa", false)),
        r#"`Probe` has no group named "mpa": its groups are ["map"]"#
    );
}

#[test]
fn what_a_client_owns_goes_with_it_unless_it_outlives_it_or_is_given_away() {
    let (mut sim, leaver, probes @ [_, kept, given]) = sim_with(["lost", "kept", "given"]);
    _ = probes.map(|probe| sim.server().set_owner(probe, leaver));
    sim.server().set_outlives_owner(kept, true);
    let heir = sim.join();
    sim.server().with(given, |_, ctx| {
        ctx.subscribe_all(move |_, ctx, _: &Disconnected| _ = ctx.set_owner(given, heir));
    });
    sim.disconnect(leaver);
    assert!(!sim.server().set_owner(kept, leaver));
    sim.step_and_expect(heir, &["lost.destroy(Disconnected)"]);
    assert_eq!([kept, given].map(|probe| sim.client(heir).owner(probe)), [None, Some(heir)]);
}

#[test]
fn what_a_client_owns_goes_with_it_whatever_reason_it_gives() {
    let mut wire = Wire::new(game, Config::new());
    let client = wire.connect();
    let pawn = wire.server.world_mut().owned("pawn", client);
    wire.step();
    wire.peers.get_mut(&client).unwrap().client.disconnect(DisconnectReason::ShutDown);
    wire.step();
    wire.step();
    assert!(!wire.server.world().is_alive(pawn));
}

/// All that a client is sent in a game where `secret` is in every place that it must not see.
fn bytes_around(secret: &str) -> Vec<u8> {
    let mut wire = Wire::new(game, views());
    let [client, rival] = [(); 2].map(|()| wire.connect());
    let server = wire.server.world_mut();
    let [mine, theirs] = [client, rival].map(|owner| server.owned("pawn", owner));
    server.set_group_visible(theirs, client, "map", false);
    let vault = server.probe_with(secret, SpawnOptions::new().tag(secret.to_owned()), |vault| {
        vault.hidden = true;
    });
    server.child(secret, vault);
    for tick in 0..20 {
        let (server, secret) = (wire.server.world_mut(), secret.repeat(tick + 1));
        server.at(mine).disguise.clone_from(&secret);
        server.at(theirs).secret.clone_from(&secret);
        server.at(theirs).map.clone_from(&secret);
        server.at(theirs).health += u16::from(tick % 3 == 0);
        server.at(vault).items = secret.bytes().map(u32::from).collect();
        server.send_rpc(vault, Probe::shout_rpc(secret.len() as u32));
        server.send_rpc(theirs, Probe::whisper_rpc(secret.clone()));
        let brief = server.probe_with(&secret, SpawnOptions::new(), |it| it.hidden = true);
        server.destroy(brief);
        wire.step();
    }
    let peer = wire.peers.remove(&client).unwrap();
    assert_eq!(peer.client.world().get(theirs).unwrap().health, 107);
    peer.heard
}

#[test]
fn the_bytes_that_a_client_is_sent_do_not_depend_on_what_is_hidden_from_it() {
    assert_eq!(bytes_around("x"), bytes_around("the treasure is under the third oak"));
}
