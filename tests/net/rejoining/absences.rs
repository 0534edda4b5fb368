//! What waits for a user, for how long, and what the server hears meanwhile.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, DisconnectReason, Host, Server, Status};

use super::game::*;
use crate::probe::panic_of;

#[test]
fn a_player_who_drops_for_thirty_seconds_plays_on_as_the_same_hero() {
    for seed in 0..3 {
        let mut sim = start(config());
        let tree = sim.server().spawn::<Tree>(|_| ());
        let [ann, bob] = [ANN, BOB].map(|user| sim.connect_user(user, rough(seed)));
        run(&mut sim, 50);
        let hero = hero_of(sim.server(), ann);
        assert_plays(&mut sim, ann, hero);
        take_notes(sim.server());

        sim.set_link(ann, dead());
        for _ in 0..30 * 50 {
            sim.step();
            assert_eq!(secrets(sim.client_ref(bob), hero), (0, 0));
        }
        assert_eq!(sim.status(ann), &ended(DisconnectReason::TimedOut));
        assert_eq!(sim.client(bob).owner(hero), Some(ann));

        let ann = sim.reconnect(ann, rough(seed));
        assert_eq!(sim.status(ann), &Status::Reconnecting(DisconnectReason::TimedOut));
        run(&mut sim, 50);
        assert_eq!(take_notes(sim.server()), ["away 0 TimedOut", "in 2 after Some(0) with 1"]);
        assert_eq!(secrets(sim.client_ref(ann), hero), (ANN, ANN));
        assert!(sim.client(ann).is_alive(tree), "the viewpoint is lost");
        assert_plays(&mut sim, ann, hero);
        assert_eq!(sim.client(bob).owner(hero), Some(ann));
        assert_eq!(secrets(sim.client_ref(bob), hero), (0, 0));
    }
}

#[test]
fn nobody_else_can_claim_what_waits() {
    let mut sim = start(config());
    let (ann, hero) = join(&mut sim, ANN);
    sim.disconnect(ann);
    let others = [sim.connect_user(BOB, rough(1)), sim.connect(rough(2))];
    run(&mut sim, 50);
    for other in others {
        sim.client(other).send_rpc(hero, Hero::wave_rpc());
        sim.client(other).set_input(hero, 1.0);
    }
    run(&mut sim, 50);
    assert_eq!(sim.server().owner(hero), Some(ann));
    assert_eq!(sim.server().get(hero).map(|hero| (hero.waves, hero.steered)), Some((0, 0)));
    assert_eq!(others.map(|other| secrets(sim.client_ref(other), hero)), [(0, 0); 2]);
}

#[test]
fn without_the_setting_nothing_waits_and_nothing_is_replaced() {
    let mut sim = start(without_rejoining());
    let (first, _) = join(&mut sim, ANN);
    let (second, _) = join(&mut sim, ANN);
    assert_eq!([first, second].map(|it| sim.status(it)), [&Status::Connected; 2]);
    sim.disconnect(first);
    assert_eq!(take_notes(sim.server()), ["out 0 Left", "gone 0 with 1", "hero Disconnected"]);
    assert_eq!([first, second].map(|it| sim.server().user_id(it)), [None, Some(ANN)]);
}

#[test]
fn a_time_of_zero_is_refused() {
    let error = Sim::with_config(game, config().rejoin_within(Duration::ZERO)).unwrap_err();
    assert!(error.to_string().contains("rejoin_within"), "{error}");
}

#[test]
fn when_the_time_runs_out_the_game_hears_once_and_then_the_belongings_go() {
    let mut sim = start(config());
    let (ann, hero) = join(&mut sim, ANN);
    let bag = sim.server().spawn_with::<Bag>(SpawnOptions::new().owner(ann), |_| ()).unwrap();
    sim.server().set_outlives_owner(bag, true);
    sim.disconnect(ann);
    // It is real time, which a pause does not stop.
    sim.server().set_time_scale(0.0).unwrap();
    wait(&mut sim, 59);
    assert_eq!(take_notes(sim.server()), ["away 0 Left"]);
    assert_eq!((sim.server().is_away(ann), sim.server().user_id(ann)), (true, Some(ANN)));
    assert_eq!(sim.server().clients().count(), 0);

    wait(&mut sim, 3);
    assert_eq!(take_notes(sim.server()), ["gone 0 with 2", "hero Disconnected"]);
    assert_eq!((sim.server().is_alive(hero), sim.server().owner(bag)), (false, None));
    assert_eq!((sim.server().is_away(ann), sim.server().user_id(ann)), (false, None));
    assert!(!sim.server().set_owner(bag, ann));
    sim.connect_user(ANN, Link::perfect());
    sim.step();
    assert_eq!(take_notes(sim.server()), ["in 1 after None with 1"]);
}

#[test]
fn a_user_who_comes_back_in_the_last_frame_is_in_time() {
    let mut sim = start(config());
    let (ann, _) = join(&mut sim, ANN);
    sim.disconnect(ann);
    wait(&mut sim, 59);
    sim.reconnect(ann, Link::perfect());
    wait(&mut sim, 70);
    assert_eq!(take_notes(sim.server()), ["away 0 Left", "in 1 after Some(0) with 1"]);
}

#[test]
fn each_absence_has_the_whole_time() {
    let mut sim = start(config());
    let (mut ann, hero) = join(&mut sim, ANN);
    for _ in 0..4 {
        sim.disconnect(ann);
        wait(&mut sim, 50);
        let previous = std::mem::replace(&mut ann, sim.connect_user(ANN, Link::perfect()));
        run(&mut sim, 3);
        assert_eq!(secrets(sim.client_ref(ann), hero), (ANN, ANN));
        assert_eq!((sim.server().is_away(previous), sim.server().user_id(previous)), (false, None));
    }
}

#[test]
fn nothing_waits_after_a_kick_or_for_a_client_with_no_user_id() {
    let mut sim = start(config());
    let (ann, _) = join(&mut sim, ANN);
    sim.server().kick(ann, "cheat");
    sim.step();
    assert_eq!(take_notes(sim.server()), ["out 0 Kicked", "gone 0 with 1", "hero Disconnected"]);

    let guest = sim.connect(Link::perfect());
    sim.step();
    sim.disconnect(guest);
    assert_eq!(take_notes(sim.server())[1..], ["out 1 Left", "gone 1 with 1", "hero Disconnected"]);
}

#[test]
fn a_kick_ends_an_absence_and_cannot_be_dodged_by_rejoining() {
    for rejoins in [false, true] {
        let mut sim = start(config());
        let (ann, _) = join(&mut sim, ANN);
        sim.disconnect(ann);
        let mut expected = vec!["away 0 Left", "gone 0 with 1", "hero Disconnected"];
        if rejoins {
            sim.reconnect(ann, Link::perfect());
            expected.push("in 1 after None with 1");
        }
        sim.server().kick(ann, "cheat");
        run(&mut sim, 2);
        assert_eq!(take_notes(sim.server()), expected);
    }
}

#[test]
fn a_shutdown_ends_every_absence_while_the_belongings_can_still_be_read() {
    let mut sim = start(config());
    let (ann, _) = join(&mut sim, ANN);
    join(&mut sim, BOB);
    sim.disconnect(ann);
    sim.shut_down();
    let heard = ["away 0 Left", "out 1 ShutDown", "gone 1 with 1", "gone 0 with 1"];
    assert_eq!(take_notes(sim.server()), [&heard[..], &["hero ShutDown"; 2]].concat());
}

#[test]
fn the_game_can_give_to_one_who_is_away_and_take_from_them() {
    let mut sim = start(config());
    let (ann, anns) = join(&mut sim, ANN);
    let (bob, bobs) = join(&mut sim, BOB);
    let server = sim.server();
    let mut bag = |options| server.spawn_with::<Bag>(options, |bag| bag.coins = 5).unwrap();
    let [taken, lent] = [(); 2].map(|()| bag(SpawnOptions::new().owner(ann).parent(bobs)));
    sim.disconnect(ann);

    let server = sim.server();
    let given =
        server.spawn_with::<Bag>(SpawnOptions::new().owner(ann), |it| it.coins = 5).unwrap();
    let worn =
        server.spawn_with::<Bag>(SpawnOptions::new().parent(anns), |it| it.coins = 5).unwrap();
    let far_tree = server.spawn::<Tree>(|tree| tree.x = 1500.0);
    let lookout = server.spawn::<Tree>(|tree| tree.x = 900.0);
    assert!(server.set_owner(taken, bob));
    server.set_group_visible(bobs, ann, "map", true);
    server.set_viewpoint(ann, lookout);
    run(&mut sim, 3);
    assert_eq!(sim.client(bob).get(lent).unwrap().coins, 0, "it inherits its parent's owner");

    let ann = sim.reconnect(ann, Link::perfect());
    run(&mut sim, 3);
    let world = sim.client_ref(ann);
    assert_eq!([taken, lent, given, worn].map(|it| world.get(it).unwrap().coins), [0, 5, 5, 5]);
    assert_eq!((secrets(world, bobs), world.is_alive(far_tree)), ((0, BOB), true));
    let owned = [anns.any(), lent.any(), given.any(), worn.any()];
    for world in [world, sim.server_ref()] {
        assert_eq!(world.owned_by(ann).collect::<Vec<_>>(), owned);
    }
}

#[test]
fn a_view_whose_viewpoint_is_gone_stays_where_it_was() {
    let mut sim = start(config());
    let tree = sim.server().spawn::<Tree>(|_| ());
    let (ann, hero) = join(&mut sim, ANN);
    sim.disconnect(ann);
    sim.server().destroy(hero);
    sim.step();
    let ann = sim.reconnect(ann, Link::perfect());
    run(&mut sim, 3);
    assert!(sim.client(ann).is_alive(tree));
}

#[test]
fn an_absent_players_hero_gets_no_input() {
    let mut sim = start(config());
    let ann = sim.connect_user(ANN, rough(0).jitter(Duration::from_millis(100)));
    run(&mut sim, 50);
    let hero = hero_of(sim.server(), ann);
    sim.client(ann).set_input(hero, 1.0);
    run(&mut sim, 50);
    sim.disconnect(ann);
    let steered = sim.server().get(hero).unwrap().steered;
    run(&mut sim, 20);
    assert_eq!(sim.server().get(hero).unwrap().steered, steered);
}

#[test]
fn a_user_can_rejoin_in_a_pause() {
    let mut sim = start(config());
    let (ann, hero) = join(&mut sim, ANN);
    let (bob, _) = join(&mut sim, BOB);
    sim.server().set_time_scale(0.0).unwrap();
    let frames = |sim: &mut Sim| (0..50).for_each(|_| sim.advance(Duration::from_millis(20)));
    frames(&mut sim);
    sim.disconnect(ann);
    frames(&mut sim);
    let ann = sim.reconnect(ann, rough(0));
    frames(&mut sim);
    assert_eq!(secrets(sim.client_ref(ann), hero), (ANN, ANN));
    assert_eq!(sim.client(bob).owner(hero), Some(ann));
    sim.server().set_time_scale(1.0).unwrap();
    assert_plays(&mut sim, ann, hero);
}

#[test]
fn one_who_is_away_holds_back_no_id() {
    let mut sim = start(config());
    let (ann, _) = join(&mut sim, ANN);
    let tree = sim.server().spawn::<Tree>(|_| ());
    sim.step();
    sim.set_link(ann, dead());
    sim.server().destroy(tree);
    run(&mut sim, 3);
    assert_eq!(sim.server().state(tree), CreationState::Destroyed);
    sim.disconnect(ann);
    assert_eq!(sim.server().state(tree), CreationState::Removed);
}

#[test]
fn a_panic_in_any_handler_loses_nothing_and_repeats_nothing() {
    let story = |panic_at: Option<&'static str>| {
        let mut sim = start(config().rejoin_within(seconds(2)));
        let (ann, _) = join(&mut sim, ANN);
        notes(sim.server()).panic_at = panic_at;
        sim.set_link(ann, dead());
        let again = sim.connect_user(ANN, Link::perfect());
        for second in 0..20 {
            if second == 3 {
                sim.set_link(again, dead());
            }
            let frame = std::panic::AssertUnwindSafe(|| sim.advance(seconds(1)));
            _ = std::panic::catch_unwind(frame);
        }
        assert_eq!(notes(sim.server()).panic_at, None);
        take_notes(sim.server())
    };
    let calm = story(None);
    let first = ["away 0 Replaced", "in 1 after Some(0) with 1", "away 1 TimedOut"];
    assert_eq!(calm, [&first[..], &["gone 1 with 1", "hero Disconnected"]].concat());
    for start in ["away 0", "in 1", "away 1", "gone", "hero"] {
        assert_eq!(story(Some(start)), calm, "after a panic at {start}");
    }
}

#[test]
fn a_panic_reaches_the_caller() {
    let mut sim = start(config());
    let (ann, hero) = join(&mut sim, ANN);
    notes(sim.server()).panic_at = Some("away");
    assert_eq!(panic_of(|| sim.disconnect(ann)), "boom");
    assert_eq!(join(&mut sim, ANN).1, hero);
}

#[test]
fn a_host_can_be_a_user_and_a_kick_by_the_server_ends_its_absence() {
    let mut server = Server::new(game(), config()).unwrap();
    server.world_mut().spawn::<Doorman>(|_| ());
    let mut host = Host::join_user(&mut server, Client::new(game(), config()).unwrap(), ANN);
    let mut frames = |host: &mut Host| {
        for _ in 0..3 {
            server.step();
            host.update(&mut server);
        }
    };
    frames(&mut host);
    let hero = hero_of(host.world(), host.id());
    host.client_mut().reconnect();
    frames(&mut host);
    assert_eq!((hero_of(host.world(), host.id()), secrets(host.world(), hero)), (hero, (ANN, ANN)));

    host.client_mut().disconnect(DisconnectReason::Left);
    frames(&mut host);
    server.disconnect(host.id(), DisconnectReason::Kicked("enough".into()));
    let heard = take_notes(server.world_mut());
    assert_eq!(heard[3..], ["away 1 Left", "gone 1 with 1", "hero Disconnected"]);
}
