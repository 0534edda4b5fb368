//! What a client draws between the server's ticks.

use std::f32::consts::TAU;
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::game::{game, walk};
use crate::rig::{Rig, frame, lossless, lossy, run};

#[entity]
trait Sprite {
    fn position(&self) -> f32;
}

#[entity(implements(Sprite))]
struct Cart {
    #[sync(quantize = 0.01, interpolate)]
    x: f32,
    #[sync(interpolate = radians)]
    yaw: f32,
    #[sync]
    #[init(1.0)]
    speed: f32,
    #[sync]
    last_tick: u64,
    honks: Vec<[u64; 3]>,
}

#[entity]
impl Cart {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.x += self.speed;
        self.yaw = (self.yaw + 0.3 * self.speed) % TAU;
        self.last_tick = ctx.tick();
    }

    #[rpc(all)]
    fn honk(&mut self, ctx: &mut Ctx<Self>, sent: u64) {
        self.honks.push([sent, ctx.tick(), self.last_tick]);
    }
}

impl Sprite for Cart {
    fn position(&self) -> f32 {
        self.x
    }
}

/// Unlike a cart, it changes nothing while it stands still.
#[entity]
struct Lift {
    #[sync(interpolate)]
    height: f32,
    speed: f32,
}

#[entity]
impl Lift {
    fn on_update(&mut self) {
        self.height += self.speed;
    }
}

/// A client that watches a cart, whose `x` is one more than the tick.
fn watching(link: Link, send_every: u32) -> (Sim, ClientId, EntityRef<Cart>) {
    let game = || World::builder().register::<Cart>().register::<Lift>();
    let mut sim = Sim::with_config(game, Config::new().send_every(send_every)).unwrap();
    let me = sim.connect(link);
    let cart = sim.server().spawn::<Cart>(|_| ());
    run(&mut sim, 100);
    (sim, me, cart)
}

fn drawn(world: &mut World) -> f32 {
    world.interpolated(|world| world.iter::<dyn Sprite>().next().unwrap().1.position())
}

/// How far the cart is drawn to move in each frame, as a multiple of its true speed.
fn paces(sim: &mut Sim, me: ClientId, fps: u32, seconds: u32) -> Vec<f32> {
    let mut last = drawn(sim.client(me));
    let pace = |_| {
        sim.advance(frame(fps));
        let now = drawn(sim.client(me));
        (now - std::mem::replace(&mut last, now)) * fps as f32 / 50.0
    };
    (0..fps * seconds).map(pace).collect()
}

fn uneven(paces: &[f32]) -> usize {
    paces.iter().filter(|pace| !(0.7..1.3).contains(*pace)).count()
}

#[test]
fn steady_motion_is_never_drawn_backwards_and_is_nearly_always_even() {
    for (fps, send_every) in [30, 60, 144].into_iter().flat_map(|fps| [(fps, 1), (fps, 3)]) {
        let (mut sim, me, _) = watching(lossy(fps.into()), send_every);
        let paces = paces(&mut sim, me, fps, 20);
        let case = format!("at {fps} fps, sending every {send_every}");
        assert!(paces.iter().all(|&pace| pace >= 0.0), "{case}");
        assert!(uneven(&paces) * 25 < paces.len(), "{} uneven frames {case}", uneven(&paces));
    }
}

#[test]
fn a_cart_that_comes_into_being_is_never_drawn_backwards() {
    let (mut sim, me, mut cart) = watching(lossy(1), 2);
    for _ in 0..20 {
        sim.server().destroy(cart);
        cart = sim.server().spawn::<Cart>(|_| ());
        let mut last = 0.0;
        for _ in 0..60 {
            sim.advance(frame(144));
            let Some(x) = sim.client(me).interpolated(|world| Some(world.get(cart)?.x)) else {
                continue;
            };
            assert!(x >= last && x < 25.0, "{x} after {last}");
            last = x;
        }
        assert!(last > 0.0);
    }
}

#[test]
fn the_buffer_grows_with_jitter_and_shrinks_again() {
    let calm = Link::perfect().latency(Duration::from_millis(75));
    let (mut sim, me, cart) = watching(calm, 1);
    let mut delay_on = |link| {
        sim.set_link(me, link);
        paces(&mut sim, me, 60, 5);
        let paces = paces(&mut sim, me, 60, 5);
        assert!(uneven(&paces) < 12, "{} uneven frames", uneven(&paces));
        sim.server().get(cart).unwrap().x - drawn(sim.client(me))
    };
    let [before, rough, after] =
        [calm, calm.jitter(Duration::from_millis(200)), calm].map(&mut delay_on);
    assert!(before < 6.5 && rough > before + 3.0 && after < 6.5, "{before}, {rough}, {after}");
}

#[test]
fn an_angle_takes_the_short_way() {
    let (mut sim, me, cart) = watching(lossy(2), 1);
    for _ in 0..500 {
        sim.advance(frame(144));
        let (x, yaw) = sim.client(me).interpolated(|world| {
            let cart = world.get(cart).unwrap();
            (cart.x, cart.yaw)
        });
        assert!((yaw - 0.3 * x).cos() > 0.999, "{yaw} at {x}");
    }
}

#[test]
fn a_teleport_is_never_drawn_in_the_gap_and_motion_resumes() {
    for (fps, send_every) in [(10, 1), (60, 1), (144, 1), (60, 3)] {
        let (mut sim, me, cart) = watching(lossy(3).loss(0.2), send_every);
        for leap in 1..=10_u8 {
            let place = f32::from(leap) * 1000.0;
            sim.server().get_mut(cart).unwrap().x = place;
            sim.server().teleport(cart);
            for _ in 0..fps {
                sim.advance(frame(fps));
                let x = drawn(sim.client(me));
                assert!(x % 1000.0 < 200.0, "{x} at {fps} fps");
            }
            assert!(drawn(sim.client(me)) > place + 20.0);
        }
        assert!(paces(&mut sim, me, 144, 1).iter().filter(|&&pace| pace > 0.0).count() > 100);
    }
}

#[test]
fn what_starts_and_stops_neither_sets_off_early_nor_overshoots() {
    let rough = lossy(4).jitter(Duration::from_millis(60)).loss(0.15);
    for (link, send_every) in [(lossy(4), 1), (rough, 1), (lossy(4), 3)] {
        let (mut sim, me, _) = watching(link, send_every);
        let lift = sim.server().spawn::<Lift>(|_| ());
        // A neighbour that never rests shares its packets.
        sim.server().spawn::<Lift>(|lift| lift.speed = 1.0);
        run(&mut sim, 30);
        let mut last = 0.0;
        for pause in 20..60 {
            let (start, floor) = (sim.server().tick(), sim.server().get(lift).unwrap().height);
            for count in 0..20 + 2 * pause {
                sim.server().get_mut(lift).unwrap().speed = f32::from(count < 20);
                sim.advance(frame(100));
                let height = sim.client(me).interpolated(|world| world.get(lift).unwrap().height);
                assert!(last <= height && height <= floor + 10.0, "{height} after {last}");
                // Only the packets just before it set off could say that it had not.
                let early = start as f32 - drawn(sim.client(me));
                assert!(height <= floor || early < 3.0 * send_every as f32, "{early} ticks early");
                last = height;
            }
        }
        run(&mut sim, 30);
        assert_eq!(sim.client(me).interpolated(|world| world.get(lift).unwrap().height), 400.0);
    }
}

#[test]
fn values_and_events_are_applied_together_at_the_tick_being_drawn() {
    let (mut sim, me, cart) = watching(lossy(5), 1);
    let mut heard = 0;
    for count in 0..1000 {
        if count % 23 == 0 && count < 900 {
            let tick = sim.server().tick();
            sim.server().send_rpc(cart, Cart::honk_rpc(tick));
        }
        sim.advance(frame(144));
        let client = sim.client(me);
        let (tick_drawn, cart) = (drawn(client) - 1.0, client.get(cart).unwrap());
        assert!(cart.last_tick as f32 <= tick_drawn + 1.01, "no value comes early");
        for &[sent, hook_tick, values_tick] in &cart.honks[heard..] {
            assert_eq!([hook_tick, values_tick], [sent; 2]);
            assert!((tick_drawn - sent as f32).abs() <= 1.01, "{sent} at {tick_drawn}");
        }
        heard = cart.honks.len();
    }
    assert_eq!(heard, 40);
}

#[test]
fn the_owners_entity_is_drawn_evenly_through_replays() {
    let mut rig = Rig::playing(game, Config::new(), lossless(6));
    let player = rig.player;
    let mut last = rig.client().interpolated(|_| 0.0);
    for count in 0..400 {
        rig.actual().jumps += 1;
        rig.frame(walk(1.0), frame(144));
        let x = rig.client().interpolated(|world| world.get(player).unwrap().x);
        let pace = (x - std::mem::replace(&mut last, x)) * 144.0 / crate::game::SPEED;
        assert!(count < 5 || (0.9..1.1).contains(&pace), "{pace} in frame {count}");
    }
    assert!(rig.corrections() > 50);
}

#[test]
fn the_owner_never_draws_the_gap_of_a_teleport_that_it_did_not_foresee() {
    let mut rig = Rig::new(lossy(8));
    let (player, mut x) = (rig.player, 0.0);
    for count in 0..200 {
        if count == 20 {
            rig.actual().x = 1000.0;
            rig.sim.server().teleport(player);
        }
        rig.frame(walk(1.0), frame(144));
        x = rig.client().interpolated(|world| world.get(player).unwrap().x);
        assert!(!(20.0..1000.0).contains(&x), "{x}");
    }
    assert!(x > 1005.0);
}

/// Syncs as whole units, and so loses its fraction on the way.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Precise(f64);

impl From<Precise> for f32 {
    fn from(precise: Precise) -> Self {
        precise.0.trunc() as f32
    }
}

impl From<f32> for Precise {
    fn from(rough: f32) -> Self {
        Self(rough.into())
    }
}

#[derive(Debug, Default, PartialEq, SyncValue)]
struct Reading {
    #[sync(as = f32, interpolate)]
    level: Precise,
}

#[entity(input = bool)]
struct Gauge {
    #[sync(as = f32, interpolate, rewind)]
    level: Precise,
    #[sync(rewind)]
    nested: Reading,
}

#[entity]
impl Gauge {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        ctx.rewind(|_| ());
        self.level.0 += 1.25;
        self.nested.level.0 += 1.25;
    }
}

#[test]
fn drawing_and_rewinding_keep_what_a_conversion_would_lose() {
    let mut sim = Sim::new(|| World::builder().register::<Gauge>()).unwrap();
    let me = sim.connect(lossy(7));
    let (looker, gauge) =
        (crate::rig::spawn_for::<Gauge>(&mut sim, me), sim.server().spawn::<Gauge>(|_| ()));
    for _ in 0..200 {
        sim.client(me).set_input(looker, true);
        sim.advance(frame(200));
        sim.server().interpolated(|_| ());
        sim.server().with(gauge, |gauge, ctx| ctx.interpolated_self(gauge, |_, _| ()));
    }
    let gauge = sim.server().get(gauge).unwrap();
    assert_eq!((gauge.level, gauge.nested.level), (Precise(62.5), Precise(62.5)));
}
