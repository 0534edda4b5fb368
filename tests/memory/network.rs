//! What replication costs in bytes and allocations. Both are deterministic, so each bound sits just
//! above today's figure.

use std::collections::VecDeque;
use std::time::Duration;

use allocation_counter::measure;
use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, Server};
use fastrand::Rng;

/// Moves in a curve of its own, so that no two entities change alike.
#[derive(Clone, Copy, Default)]
struct Motion {
    velocity: [f32; 3],
    turn: f32,
}

impl Motion {
    fn step(&mut self, position: &mut [f32; 3], yaw: &mut f32, ts: f32) {
        let ((sin, cos), [x, y, z]) = ((self.turn * ts).sin_cos(), self.velocity);
        self.velocity = [x * cos - y * sin, x * sin + y * cos, z];
        position.iter_mut().zip(self.velocity).for_each(|(along, speed)| *along += speed * ts);
        *yaw += self.turn * ts;
    }
}

#[entity]
struct Exact {
    #[sync]
    position: [f32; 3],
    #[sync]
    yaw: f32,
    #[sync]
    #[init(100)]
    health: u16,
    motion: Motion,
}

#[entity]
impl Exact {
    fn on_update(&mut self, ts: f32) {
        self.motion.step(&mut self.position, &mut self.yaw, ts);
    }
}

#[entity]
struct Rounded {
    #[sync(quantize = 0.01)]
    position: [f32; 3],
    #[sync(quantize = 0.01)]
    yaw: f32,
    motion: Motion,
}

#[entity]
impl Rounded {
    fn on_update(&mut self, ts: f32) {
        self.motion.step(&mut self.position, &mut self.yaw, ts);
    }
}

fn game() -> WorldBuilder {
    World::builder().register::<Exact>().register::<Rounded>()
}

fn start(rng: &mut Rng) -> ([f32; 3], Motion) {
    let mut vector = |limit: f32| [(); 3].map(|()| (rng.f32() * 2.0 - 1.0) * limit);
    (vector(500.0), Motion { velocity: vector(5.0), turn: vector(1.0)[0] })
}

fn exact(world: &mut World, rng: &mut Rng) -> EntityRef {
    world.spawn::<Exact>(|body| (body.position, body.motion) = start(rng)).any()
}

fn rounded(world: &mut World, rng: &mut Rng) -> EntityRef {
    world.spawn::<Rounded>(|body| (body.position, body.motion) = start(rng)).any()
}

/// The mean bytes of a tick, once the client has joined.
fn steady_bytes(sim: &mut Sim, link: Link, mut play: impl FnMut(&mut World)) -> u64 {
    let client = sim.connect(link);
    let mut run = |ticks| {
        for _ in 0..ticks {
            play(sim.server());
            sim.step();
        }
        sim.bytes_sent(client)
    };
    let joined = run(30);
    (run(50) - joined) / 50
}

fn filled(
    count: usize,
    spawn: fn(&mut World, &mut Rng) -> EntityRef,
) -> (Sim, VecDeque<EntityRef>) {
    let (mut sim, mut rng) = (Sim::new(game).unwrap(), Rng::with_seed(1));
    let entities = (0..count).map(|_| spawn(sim.server(), &mut rng)).collect();
    (sim, entities)
}

#[test]
fn a_thousand_movers_stay_within_their_bytes() {
    let rough = Link::perfect().latency(Duration::from_millis(60)).loss(0.02).seed(1);
    let bytes = [Link::perfect(), rough].map(|link| {
        [exact, rounded].map(|spawn| steady_bytes(&mut filled(1_000, spawn).0, link, |_| ()))
    });
    let most = [[2_270, 1_160], [3_820, 1_740]];
    let pairs = bytes.as_flattened().iter().zip(most.as_flattened());
    assert!(pairs.into_iter().all(|(bytes, most)| bytes <= most), "{bytes:?} is over {most:?}");
}

#[test]
fn a_join_and_an_idle_tick_stay_within_their_bytes() {
    let mut sim = filled(10_000, exact).0;
    sim.server().disable(Phase::Control);
    sim.step();
    let client = sim.connect(Link::perfect());
    (0..5).for_each(|_| sim.step());
    assert_eq!(sim.client(client).iter::<Exact>().count(), 10_000);
    let join = sim.bytes_sent(client);
    let idle = steady_bytes(&mut sim, Link::perfect(), |_| ());
    assert!(join <= 135_000 && idle <= 5, "{join} to join, {idle} when idle");
}

#[test]
fn a_hundred_spawns_and_destroys_stay_within_their_bytes() {
    let ((mut sim, mut alive), mut rng) = (filled(1_000, exact), Rng::with_seed(2));
    sim.server().disable(Phase::Control);
    let bytes = steady_bytes(&mut sim, Link::perfect(), |world| {
        alive.drain(..100).for_each(|oldest| _ = world.destroy(oldest));
        alive.extend((0..100).map(|_| exact(world, &mut rng)));
    });
    assert!(bytes <= 1_500, "{bytes}");
}

struct Pair {
    server: Server,
    client: Client,
    id: ClientId,
}

impl Pair {
    fn new() -> Self {
        let mut server = Server::new(game(), Config::new()).unwrap();
        Self { id: server.connect(), server, client: Client::new(game(), Config::new()).unwrap() }
    }

    fn tick(&mut self) {
        while let Some(packet) = self.client.poll_packet() {
            self.server.handle_packet(self.id, packet);
        }
        self.server.step();
        while let Some(packet) = self.server.poll_packet(self.id) {
            self.client.handle_packet(packet);
        }
        self.client.advance(Duration::from_millis(20));
    }
}

#[test]
fn a_steady_tick_allocates_nothing_on_either_side() {
    let allocations = [100, 2_000].map(|count| {
        let (mut pair, mut rng) = (Pair::new(), Rng::with_seed(1));
        (0..count).for_each(|_| _ = exact(pair.server.world_mut(), &mut rng));
        (0..150).for_each(|_| pair.tick());
        measure(|| (0..50).for_each(|_| pair.tick())).count_total
    });
    assert_eq!(allocations, [0, 0]);
}

#[test]
fn both_sides_stay_flat_under_endless_churn() {
    let (mut pair, mut rng, mut alive) = (Pair::new(), Rng::with_seed(1), VecDeque::new());
    let mut churn = |ticks| {
        for _ in 0..ticks {
            let world = pair.server.world_mut();
            alive.extend((0..10).map(|_| exact(world, &mut rng)));
            alive
                .drain(..alive.len().saturating_sub(200))
                .for_each(|oldest| _ = world.destroy(oldest));
            pair.tick();
        }
    };
    churn(600);
    let kept = measure(|| churn(2_000)).bytes_current;
    assert!(kept < 20_000, "20,000 spawns and destroys kept {kept} bytes");
}
