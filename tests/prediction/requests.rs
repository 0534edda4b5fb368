//! When a request runs among its sender's inputs, and requests from predicted hooks.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Reply, RequestError};

use crate::rig::{TICK, frame, lossless, lossy, run, spawn_for};

#[derive(Default, SyncValue)]
struct Controls {
    #[sync(press)]
    ask: bool,
    #[sync(press)]
    throw: bool,
    #[sync(press)]
    equip: Option<u8>,
}

/// It walks on, input or not, so its place tells the tick.
#[entity(input = Controls)]
struct Walker {
    #[sync]
    x: u32,
    calls: Vec<u8>,
    /// Where it stood when it asked, and where the server saw it.
    places: Vec<(u32, Result<u32, RequestError>)>,
    replayed: Vec<Reply<u32>>,
    early: Option<Reply<()>>,
}

#[entity]
impl Walker {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.x += 1;
        let input = ctx.input().unwrap_or_default();
        self.calls.extend(input.equip.filter(|_| ctx.is_server()));
        if input.ask && ctx.owner(ctx.me()) == ctx.local_client() {
            let (x, reply) = (self.x, ctx.request(ctx.me(), Self::locate_rpc(0)));
            self.replayed.extend(ctx.is_replaying().then(|| reply.clone()));
            reply.then(ctx, move |me, _, seen| me.places.push((x, seen)));
        }
        if input.throw {
            let stone = ctx.spawn_predicted::<Stone>(|_| ());
            self.early.get_or_insert_with(|| ctx.request(stone, Stone::skip_rpc()));
        }
    }

    #[rpc(server)]
    fn locate(&mut self, call: u8) -> u32 {
        self.calls.push(call);
        self.x
    }

    #[rpc(server, from = viewers)]
    fn wave(&mut self, x: u32) {
        self.places.push((x, Ok(self.x)));
    }
}

#[entity(predicted)]
struct Stone;

#[entity]
impl Stone {
    #[rpc(server)]
    fn skip(&mut self) {}
}

fn walking(link: Link) -> (Sim, ClientId, EntityRef<Walker>) {
    let mut sim = Sim::new(|| World::builder().register::<Walker>().register::<Stone>()).unwrap();
    let me = sim.connect(link);
    let walker = spawn_for(&mut sim, me);
    run(&mut sim, 100);
    (sim, me, walker)
}

#[test]
fn a_request_sees_where_its_sender_stood_at_any_frame_rate() {
    for fps in [12, 30, 50, 144] {
        let (mut sim, me, walker) = walking(lossless(fps.into()));
        (0..fps * 3).for_each(|_| sim.advance(frame(fps)));
        for _ in 0..10 {
            sim.client(me).with(walker, |it, ctx| {
                let x = it.x;
                ctx.send_rpc(walker, Walker::wave_rpc(x));
                let reply = ctx.request(walker, Walker::locate_rpc(0));
                reply.then(ctx, move |it, _, seen| it.places.push((x, seen)));
            });
            sim.client(me).set_input(walker, Controls { ask: true, ..Controls::default() });
            (0..fps / 6).for_each(|_| sim.advance(frame(fps)));
        }
        run(&mut sim, 50);
        for (world, count) in [(sim.client_ref(me), 20), (sim.server_ref(), 10)] {
            let places = &world.get(walker).unwrap().places;
            assert_eq!(places.len(), count);
            // A request leaves with the inputs of the ticks after it, so it can be a frame late.
            let late = 50_u32.div_ceil(fps);
            let is_right = |x, seen| (x..=x + late).contains(&seen);
            assert!(
                places.iter().all(|&(x, seen)| is_right(x, seen.unwrap())),
                "{fps}: {places:?}"
            );
            let exact = places.iter().filter(|&&(x, seen)| seen == Ok(x)).count();
            assert!(fps < 50 || exact * 10 >= count * 8, "{fps}: {places:?}");
        }
    }
}

#[test]
fn a_request_runs_after_the_presses_that_were_set_before_it() {
    let (mut sim, me, walker) = walking(lossless(5));
    for item in 1..=3 {
        sim.client(me).set_input(walker, Controls { equip: Some(item), ..Controls::default() });
    }
    _ = sim.client(me).request(walker, Walker::locate_rpc(4));
    run(&mut sim, 30);
    sim.client(me).set_input(walker, Controls { throw: true, ..Controls::default() });
    let x = sim.client(me).get(walker).unwrap().x;
    let mut reply = sim.client(me).request(walker, Walker::locate_rpc(5));
    run(&mut sim, 30);
    assert_eq!(sim.server().get(walker).unwrap().calls, [1, 2, 3, 4, 5]);
    assert!(reply.try_take().unwrap().unwrap() > x);
}

#[test]
fn a_predicted_hook_that_asks_where_its_input_is_set_asks_once_with_no_network_too() {
    let mut world = World::builder().register::<Walker>().register::<Stone>().build().unwrap();
    let walker = world.spawn::<Walker>(|_| ());
    world.set_input(walker, Controls { ask: true, ..Controls::default() });
    (0..3).for_each(|_| world.step());
    assert_eq!(world.get(walker).unwrap().places, [(1, Ok(1))]);
}

#[test]
fn a_request_that_is_early_runs_between_two_ticks_of_a_long_frame() {
    let (mut sim, me, walker) = walking(lossless(1).latency(Duration::from_millis(200)));
    sim.set_link(me, Link::perfect());
    run(&mut sim, 2);
    let x = sim.client(me).get(walker).unwrap().x;
    let mut reply = sim.client(me).request(walker, Walker::locate_rpc(0));
    // Until what was on its way has arrived, a later packet may have to wait for it.
    run(&mut sim, 2);
    assert!(sim.server().get(walker).unwrap().x + 2 < x);
    (0..10).for_each(|_| sim.advance(TICK * 12));
    assert_eq!(reply.try_take(), Some(Ok(x)));
}

#[test]
fn an_owners_plain_rpc_waits_only_behind_an_earlier_request() {
    let (mut sim, me, walker) = walking(lossless(2).latency(Duration::from_millis(200)));
    sim.set_link(me, Link::perfect());
    sim.client(me).send_rpc(walker, Walker::locate_rpc(1));
    _ = sim.client(me).request(walker, Walker::locate_rpc(2));
    sim.client(me).send_rpc(walker, Walker::locate_rpc(3));
    run(&mut sim, 2);
    assert_eq!(sim.server().get(walker).unwrap().calls, [1]);
    run(&mut sim, 30);
    assert_eq!(sim.server().get(walker).unwrap().calls, [1, 2, 3]);
}

#[test]
fn a_client_that_claims_a_far_tick_waits_no_longer_than_an_input_could() {
    let (mut sim, me, walker) = walking(Link::perfect());
    (0..2_000).for_each(|_| sim.client(me).step());
    sim.client(me).advance(TICK);
    sim.set_clock_rate(me, 3.0);
    sim.step();
    _ = sim.client(me).request(walker, Walker::locate_rpc(1));
    run(&mut sim, 260);
    assert_eq!(sim.server().get(walker).unwrap().calls, [1]);
}

#[test]
fn a_replay_neither_asks_nor_hears_again() {
    let (mut sim, me, walker) = walking(lossy(3));
    for _ in 0..10 {
        sim.client(me).set_input(walker, Controls { ask: true, ..Controls::default() });
        sim.server().get_mut(walker).unwrap().x += 100;
        run(&mut sim, 5);
    }
    run(&mut sim, 50);
    assert_eq!(sim.server().get(walker).unwrap().calls.len(), 10);
    let predicted = sim.client(me).get_mut(walker).unwrap();
    assert_eq!(
        predicted.places.iter().map(|(_, seen)| seen.is_ok()).collect::<Vec<_>>(),
        [true; 10]
    );
    assert!(predicted.replayed.len() >= 10);
    for reply in &mut predicted.replayed {
        assert_eq!(reply.try_take(), Some(Err(RequestError::Replaying)));
    }
}

#[test]
fn a_predicted_spawn_can_be_asked_once_it_is_confirmed() {
    let (mut sim, me, walker) = walking(lossless(4));
    sim.client(me).set_input(walker, Controls { throw: true, ..Controls::default() });
    run(&mut sim, 2);
    let (stone, _) = sim.client(me).iter::<Stone>().next().unwrap();
    let early = sim.client(me).get_mut(walker).unwrap().early.as_mut().unwrap();
    assert_eq!(early.try_take(), Some(Err(RequestError::Gone)));
    run(&mut sim, 30);
    let mut reply = sim.client(me).request(stone, Stone::skip_rpc());
    run(&mut sim, 30);
    assert_eq!(reply.try_take(), Some(Ok(())));
}
