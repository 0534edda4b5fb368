//! What a server and its clients log.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::{LOGGED, record_logs};

#[entity]
struct Cart {
    #[sync(group = "load")]
    load: u32,
}

#[entity]
impl Cart {
    #[rpc(server)]
    fn paint(&mut self, words: String) {
        self.load = words.len() as u32;
    }

    #[rpc(all)]
    fn empty(&mut self) {
        self.load = 0;
    }
}

#[entity]
struct Barrow;

fn game() -> WorldBuilder {
    World::builder().register::<Cart>().register::<Barrow>()
}

/// A client that owns the first of two carts.
fn carts() -> (Sim, ClientId, [EntityRef<Cart>; 2]) {
    record_logs();
    let mut sim = Sim::with_config(game, Config::new().max_request_bytes(1_000)).unwrap();
    let client = sim.connect(Link::perfect());
    let carts = [(); 2].map(|()| sim.server().spawn::<Cart>(|_| ()));
    sim.server().set_owner(carts[0], client);
    sim.step();
    assert_eq!(LOGGED.take(), [""; 0]);
    (sim, client, carts)
}

type Call = fn(&mut World, ClientId, [EntityRef<Cart>; 2]);

#[test]
fn each_call_that_does_nothing_on_a_client_is_logged_once_with_its_fix() {
    const GUARD: &str = "is_server()";
    let calls: [(Call, [&str; 2]); 14] = [
        (|world, _, _| _ = world.spawn::<Cart>(|_| ()), ["spawn", GUARD]),
        (|world, _, [a, _]| _ = world.destroy(a), ["destroying", GUARD]),
        (|world, _, [a, b]| _ = world.set_parent(a, b), ["parent", GUARD]),
        (|world, _, [a, _]| world.clear_parent(a), ["parent", GUARD]),
        (|world, _, [a, _]| world.set_tag(a, "red"), ["tag", GUARD]),
        (|world, _, [a, _]| world.clear_tag(a), ["tag", GUARD]),
        (|world, me, [_, b]| _ = world.set_owner(b, me), ["`set_owner`", GUARD]),
        (|world, _, [a, _]| world.clear_owner(a), ["`clear_owner`", GUARD]),
        (|world, _, [a, _]| world.set_outlives_owner(a, true), ["`set_outlives_owner`", GUARD]),
        (|world, me, [a, _]| world.set_viewpoint(me, a), ["`set_viewpoint`", GUARD]),
        (|world, me, [a, _]| world.set_group_visible(a, me, "load", false), ["group", GUARD]),
        (
            |world, _, [_, b]| _ = world.send_rpc(b, Cart::paint_rpc(String::new())),
            ["does not own", "an entity that it owns"],
        ),
        (
            |world, _, [a, _]| _ = world.send_rpc(a, Cart::paint_rpc("x".repeat(999))),
            ["too large", "`Config::max_request_bytes`"],
        ),
        (|world, _, [a, _]| _ = world.request(a, Cart::empty_rpc()), ["`request`", "`send_rpc`"]),
    ];
    for (call, words) in calls {
        let (mut sim, client, carts) = carts();
        for _ in 0..3 {
            call(sim.client(client), client, carts);
            sim.step();
        }
        let [line] = &LOGGED.take()[..] else { panic!("not one line for {words:?}") };
        assert!(line.starts_with("WARN: ") && line.contains("`Cart"), "{line}");
        assert!(words.iter().all(|word| line.contains(word)), "{line}");
    }
}

#[test]
fn one_warning_does_not_silence_another_class_or_another_mistake() {
    let (mut sim, client, [mine, other]) = carts();
    let world = sim.client(client);
    world.spawn::<Cart>(|_| ());
    world.spawn::<Barrow>(|_| ());
    world.send_rpc(other, Cart::paint_rpc(String::new()));
    world.send_rpc(mine, Cart::paint_rpc("x".repeat(999)));
    assert_eq!(LOGGED.take().len(), 4);
}

#[test]
fn a_kick_on_a_client_is_logged_once() {
    let (mut sim, client, _) = carts();
    (0..2).for_each(|_| sim.client(client).kick(client, "no reason"));
    assert_eq!(
        LOGGED.take(),
        ["WARN: `kick` does nothing on a client: call it behind `is_server()`"]
    );
}

#[test]
fn a_servers_call_from_a_hook_that_runs_on_both_sides_is_not_logged() {
    let (mut sim, client, [cart, _]) = carts();
    sim.client(client).send_rpc(cart, Cart::empty_rpc());
    assert_eq!(LOGGED.take(), [""; 0]);
}

#[test]
fn the_server_logs_why_it_refuses_a_client() {
    let (mut sim, ..) = carts();
    sim.connect_as(World::builder().register::<Cart>(), Link::perfect()).unwrap();
    assert_eq!(
        LOGGED.take(),
        ["WARN: client 1 is disconnected: the two builds differ, so run the same one on both \
          sides: the server has `class Barrow` where the client has nothing more"]
    );
}

#[test]
fn an_answer_that_is_too_large_and_a_flood_of_presses_are_logged_once() {
    #[derive(SyncValue)]
    struct Controls(#[sync(press)] Option<u8>);

    #[entity(input = Controls)]
    struct Bard;

    #[entity]
    impl Bard {
        #[rpc(server, from = viewers)]
        fn recite(&mut self) -> String {
            "la".repeat(999)
        }
    }

    record_logs();
    let config = Config::new().max_value_bytes(1_000);
    let mut sim = Sim::with_config(|| World::builder().register::<Bard>(), config).unwrap();
    let client = sim.connect(Link::perfect());
    let bard = sim.server().spawn::<Bard>(|_| ());
    (0..100).for_each(|_| sim.server().set_input(bard, Controls(Some(1))));
    for _ in 0..20 {
        _ = sim.client(client).request(bard, Bard::recite_rpc());
        sim.step();
    }
    let [press, answer] = &LOGGED.take()[..] else { panic!("not two lines") };
    assert!(press.contains("`press` of `Bard`") && press.contains("set `Some` only"), "{press}");
    assert!(answer.contains("`Bard::recite`") && answer.contains("max_value_bytes"), "{answer}");
}

#[test]
fn a_viewpoint_with_no_position_is_logged_once_with_its_fix() {
    record_logs();
    let config = Config::new().position::<Cart>(|_| [0.0, 0.0]).view_radius(5.0);
    let mut sim = Sim::with_config(game, config).unwrap();
    let client = sim.connect(Link::perfect());
    let barrow = sim.server().spawn::<Barrow>(|_| ());
    sim.server().set_viewpoint(client, barrow);
    (0..3).for_each(|_| sim.step());
    let [line] = &LOGGED.take()[..] else { panic!("not one line") };
    assert!(line.starts_with("WARN: ") && line.contains("`Config::position::<Barrow>`"), "{line}");
}

#[entity(predicted)]
struct Grenade {
    #[sync]
    flown: u32,
}

#[entity]
impl Grenade {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.flown += 1;
        if self.flown >= 100 {
            ctx.destroy(ctx.me());
        }
    }
}

#[entity(input = bool)]
struct Thrower {
    #[sync]
    has_thrown: bool,
}

#[entity]
impl Thrower {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        if ctx.input() == Some(true) && !self.has_thrown {
            self.has_thrown = true;
            let grenade = ctx.spawn_predicted::<Grenade>(|_| ());
            ctx.set_outlives_owner(grenade, true);
        }
    }
}

#[test]
fn a_predicted_spawn_outlives_its_thrower_with_no_warning() {
    record_logs();
    let mut sim =
        Sim::new(|| World::builder().register::<Thrower>().register::<Grenade>()).unwrap();
    let link = Link::perfect().latency(Duration::from_millis(60));
    let [thrower, other] = [(); 2].map(|()| sim.connect(link));
    let hero = sim.server().spawn_with::<Thrower>(SpawnOptions::new().owner(thrower), |_| ());
    (0..50).for_each(|_| sim.step());
    sim.client(thrower).set_input(hero.unwrap(), true);
    while sim.server().iter::<Grenade>().next().is_none() {
        sim.step();
    }
    assert_eq!(LOGGED.take(), [""; 0]);

    sim.disconnect(thrower);
    (0..50).for_each(|_| sim.step());
    let world = sim.client_ref(other);
    let [(grenade, state)] = world.iter::<Grenade>().collect::<Vec<_>>()[..] else { panic!() };
    assert!(state.flown > 40 && world.owner(grenade).is_none());
}

#[test]
fn a_press_that_can_do_nothing_is_logged_with_its_fix() {
    #[derive(SyncValue)]
    struct OnFoot {
        #[sync(press)]
        jump: bool,
    }

    #[entity(input = Option<OnFoot>)]
    struct Courier;

    record_logs();
    World::builder().register::<Courier>().build().unwrap();
    let [line] = &LOGGED.take()[..] else { panic!("not one line") };
    assert!(
        line.contains("`jump` in the input of `Courier`") && line.contains("move it"),
        "{line}"
    );
}

#[test]
fn a_predicted_spawn_destroys_itself_with_no_warning_after_its_thrower_rejoins() {
    record_logs();
    let game = || World::builder().register::<Thrower>().register::<Grenade>();
    let config = Config::new().rejoin_within(Duration::from_secs(60));
    let mut sim = Sim::with_config(game, config).unwrap();
    let link = Link::perfect().latency(Duration::from_millis(60));
    let thrower = sim.connect_user(7, link);
    let hero = sim.server().spawn_with::<Thrower>(SpawnOptions::new().owner(thrower), |_| ());
    (0..50).for_each(|_| sim.step());
    sim.client(thrower).set_input(hero.unwrap(), true);
    (0..20).for_each(|_| sim.step());

    let thrower = sim.reconnect(thrower, link);
    (0..40).for_each(|_| sim.step());
    let (grenade, _) = sim.client_ref(thrower).iter::<Grenade>().next().unwrap();
    assert!(sim.client(thrower).is_mine(grenade));
    LOGGED.take();
    (0..100).for_each(|_| sim.step());
    assert!(!sim.client(thrower).is_alive(grenade));
    assert_eq!(LOGGED.take(), [""; 0]);
}

#[test]
fn destroying_a_predicted_entity_from_elsewhere_is_still_a_mistake() {
    for from_a_hook in [false, true] {
        record_logs();
        let mut sim = Sim::new(|| game().register::<Thrower>()).unwrap();
        let client = sim.connect(Link::perfect());
        let owned = SpawnOptions::new().owner(client);
        let hero = sim.server().spawn_with::<Thrower>(owned, |_| ()).unwrap();
        let barrow = sim.server().spawn::<Barrow>(|_| ());
        (0..20).for_each(|_| sim.step());

        if from_a_hook {
            sim.client(client).with(barrow, |_, ctx| ctx.destroy(hero));
        } else {
            sim.client(client).destroy(hero);
        }
        let [line] = &LOGGED.take()[..] else { panic!("not one line") };
        assert!(line.contains("destroying a `Thrower`"), "{line}");
    }
}

#[entity(predicted)]
struct Puck {
    #[sync]
    x: i8,
}

#[test]
fn a_misprediction_is_logged_at_debug_level_though_nobody_listens() {
    record_logs();
    let mut sim = Sim::new(|| World::builder().register::<Puck>()).unwrap();
    let me = sim.connect(Link::perfect());
    let puck = sim.server().spawn_with::<Puck>(SpawnOptions::new().owner(me), |_| ()).unwrap();
    (0..20).for_each(|_| sim.step());
    LOGGED.take();
    sim.server().get_mut(puck).unwrap().x = -3;
    sim.step();
    assert_eq!(
        LOGGED.take(),
        [
            "DEBUG: Puck 0v0 was mispredicted at tick 20 (no input was late): `x` was predicted as 0, \
          and the server has -3"
        ]
    );
}
