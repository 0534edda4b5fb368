//! A tick of a game that is under way, with inputs, prediction and views, allocates nothing.

use std::collections::VecDeque;
use std::time::Duration;

use allocation_counter::measure;
use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, Server};

#[derive(Default, SyncValue)]
struct Controls {
    #[sync(quantize = 0.01)]
    heading: f32,
    #[sync(press)]
    jump: bool,
}

#[entity(input = Controls)]
struct Hero {
    #[sync(quantize = 0.01, interpolate, rewind)]
    position: [f32; 2],
    #[sync(owner_only)]
    jumps: u32,
    #[rollback]
    steps: u32,
}

#[entity]
impl Hero {
    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        let input = ctx.input().unwrap_or_default();
        self.position[0] += input.heading.cos() * ts;
        self.position[1] += input.heading.sin() * ts;
        self.jumps += u32::from(input.jump);
        self.steps += 1;
    }
}

/// It circles on the spot, so that it neither enters nor leaves a view.
#[entity]
struct Moth {
    #[sync(quantize = 0.01, interpolate)]
    position: [f32; 2],
    centre: [f32; 2],
    angle: f32,
}

#[entity]
impl Moth {
    fn on_update(&mut self, ts: f32) {
        self.angle += ts;
        self.position = [self.centre[0] + self.angle.cos(), self.centre[1] + self.angle.sin()];
    }
}

#[entity]
struct Lantern {
    #[sync]
    is_lit: bool,
}

fn game() -> WorldBuilder {
    World::builder().register::<Hero>().register::<Moth>().register::<Lantern>()
}

/// Packets on their way, in memory that is set aside at the start.
struct Pipe {
    bytes: VecDeque<u8>,
    /// The tick in which each arrives, and its length.
    packets: VecDeque<(u64, usize)>,
}

impl Pipe {
    fn new() -> Self {
        Self { bytes: VecDeque::with_capacity(1 << 20), packets: VecDeque::with_capacity(4096) }
    }

    fn push(&mut self, due: u64, packet: &[u8]) {
        self.bytes.extend(packet);
        self.packets.push_back((due, packet.len()));
    }

    fn deliver(&mut self, now: u64, mut handle: impl FnMut(&[u8])) {
        while let Some((_, len)) = self.packets.pop_front_if(|(due, _)| *due <= now) {
            handle(&self.bytes.make_contiguous()[..len]);
            self.bytes.drain(..len);
        }
    }
}

struct Player {
    id: ClientId,
    client: Client,
    hero: EntityRef<Hero>,
    up: Pipe,
    down: Pipe,
}

fn start() -> (Server, Vec<Player>) {
    let config = Config::new()
        .position::<Hero>(|hero| hero.position)
        .position::<Moth>(|moth| moth.position)
        .view_radius(100.0)
        .visible_if::<Lantern>(|lantern, _, _| lantern.is_lit);
    let mut server = Server::new(game(), config.clone()).unwrap();
    for at in 0..140_u16 {
        let centre = [f32::from(at % 2) * 1000.0 + 20.0, 20.0];
        server.world_mut().spawn::<Moth>(|moth| (moth.centre, moth.angle) = (centre, at.into()));
    }
    let players = (0..3).map(|_| {
        let id = server.connect();
        let world = server.world_mut();
        let hero = world.spawn::<Hero>(|hero| hero.position = [20.0; 2]);
        world
            .spawn_with::<Lantern>(SpawnOptions::new().parent(hero), |it| it.is_lit = true)
            .unwrap();
        world.set_owner(hero, id);
        world.set_viewpoint(id, hero);
        let client = Client::new(game(), config.clone()).unwrap();
        Player { id, client, hero, up: Pipe::new(), down: Pipe::new() }
    });
    let players = players.collect();
    (server, players)
}

/// One packet in `lose_every` is lost, in each direction.
fn tick(server: &mut Server, players: &mut [Player], latency: u64, lose_every: u64) {
    let now = server.world().tick();
    let arrives = now % lose_every != lose_every - 1;
    for Player { id, client, hero, up, .. } in &mut *players {
        if client.world().is_alive(*hero) {
            let controls = Controls { heading: now as f32 / 10.0, jump: now.is_multiple_of(7) };
            client.world_mut().set_input(*hero, controls);
        }
        client.advance(Duration::from_millis(20));
        while let Some(packet) = client.poll_packet() {
            if arrives {
                up.push(now + latency, packet);
            }
        }
        up.deliver(now, |packet| server.handle_packet(*id, packet));
    }
    server.step();
    for Player { id, client, down, .. } in players {
        while let Some(packet) = server.poll_packet(*id) {
            if arrives {
                down.push(now + latency, packet);
            }
        }
        down.deliver(now, |packet| client.handle_packet(packet));
    }
}

#[test]
fn a_steady_tick_with_inputs_prediction_and_views_allocates_nothing() {
    for (latency, lose_every) in [(0, u64::MAX), (3, u64::MAX), (3, 37)] {
        let (mut server, mut players) = start();
        // The list of packets that have arrived is the last thing to reach its full size.
        (0..2500).for_each(|_| tick(&mut server, &mut players, latency, lose_every));
        let counted =
            measure(|| (0..200).for_each(|_| tick(&mut server, &mut players, latency, lose_every)));
        for Player { client, hero, .. } in &players {
            assert_eq!(client.world().iter::<Moth>().count(), 70);
            assert!(client.world().get(*hero).unwrap().jumps > 150);
        }
        assert_eq!(counted.count_total, 0, "at a latency of {latency}, losing one in {lose_every}");
    }
}
