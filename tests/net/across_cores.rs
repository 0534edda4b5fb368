//! A server that makes its clients' packets on several threads.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, Server, Status, Traffic};
use fastrand::Rng;

const CLIENTS: usize = 24;

#[entity]
struct Walker {
    #[sync(quantize = 0.01, interpolate)]
    position: [f32; 2],
    #[sync(owner_only)]
    velocity: [f32; 2],
    #[sync(quantize = 0.1)]
    trail: Vec<f32>,
    is_shy: bool,
}

#[entity]
impl Walker {
    #[phase(parallel)]
    fn on_update(&mut self, ts: f32) {
        self.position = [0, 1].map(|axis| self.position[axis] + self.velocity[axis] * ts);
    }

    #[rpc(others)]
    fn wave(&mut self) {}
}

/// It is seen with its parent.
#[entity]
struct Hat;

fn game() -> WorldBuilder {
    World::builder().register::<Walker>().register::<Hat>()
}

fn spawn(world: &mut World, rng: &mut Rng) -> EntityRef<Walker> {
    let walker = world.spawn::<Walker>(|walker| {
        walker.position = [(); 2].map(|()| rng.f32() * 100.0);
        walker.velocity = [(); 2].map(|()| rng.f32() * 20.0 - 10.0);
        walker.is_shy = rng.u8(..10) == 0;
    });
    world.spawn_with::<Hat>(SpawnOptions::new().parent(walker), |_| ()).unwrap();
    walker
}

/// A hash of each client's packets, and the server's tally, after a game with joins, churn and loss.
fn play(config: &Config) -> (Vec<u64>, Traffic) {
    let (mut server, mut rng) = (Server::new(game(), config.clone()).unwrap(), Rng::with_seed(1));
    let mut walkers: VecDeque<_> = (0..1500).map(|_| spawn(server.world_mut(), &mut rng)).collect();
    let mut clients = Vec::new();
    for tick in 0..50 {
        if tick < CLIENTS {
            let (id, hero) = (server.connect(), spawn(server.world_mut(), &mut rng));
            server.world_mut().set_owner(hero, id);
            server.world_mut().set_viewpoint(id, hero);
            clients.push((id, Client::new(game(), config.clone()).unwrap(), DefaultHasher::new()));
        }
        let world = server.world_mut();
        walkers.drain(..5).for_each(|oldest| _ = world.destroy(oldest));
        walkers.extend((0..5).map(|_| spawn(world, &mut rng)));
        let walker = walkers[rng.usize(..walkers.len())];
        world.get_mut(walker).unwrap().trail.extend((0..rng.u32(..900)).map(|_| rng.f32() * 1e4));
        world.send_rpc(walker, Walker::wave_rpc());
        server.step();
        for (id, client, hasher) in &mut clients {
            while let Some(packet) = server.poll_packet(*id) {
                packet.hash(hasher);
                if rng.u8(..10) > 0 {
                    client.handle_packet(packet);
                }
            }
            client.advance(Duration::from_millis(20));
            while let Some(packet) = client.poll_packet() {
                server.handle_packet(*id, packet);
            }
        }
    }
    assert!(clients.iter().all(|(_, client, _)| client.status() == &Status::Connected));
    (clients.iter().map(|(.., hasher)| hasher.finish()).collect(), server.traffic())
}

#[test]
fn the_packets_are_the_same_on_any_number_of_threads() {
    let with_views = Config::new()
        .position::<Walker>(|walker| walker.position)
        .view_radius(20.0)
        .view_margin(2.0)
        .visible_if::<Walker>(|walker, _, _| !walker.is_shy);
    for config in [Config::new(), with_views] {
        let [one, four] = [1, 4].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| play(&config))
        });
        assert_eq!(one, four);
    }
}
