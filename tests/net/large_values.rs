//! Values that do not fit in a packet.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use fastrand::Rng;

use crate::probe::{Playing, bad_link, dead_link};
use crate::wire::TICK;

#[entity]
struct Atlas {
    #[sync]
    pages: Vec<u32>,
    #[sync]
    edition: u32,
    #[sync(owner_only)]
    notes: u8,
    #[sync]
    hidden: bool,
    /// The edition that each call found, with the one that it was sent for.
    announced: Vec<(u32, u32)>,
}

#[entity]
impl Atlas {
    #[rpc(all)]
    fn announce(&mut self, edition: u32) {
        self.announced.push((self.edition, edition));
    }
}

fn game() -> WorldBuilder {
    World::builder().register::<Atlas>()
}

fn noise(rng: &mut Rng, bytes: usize) -> Vec<u32> {
    (0..bytes / 4).map(|_| rng.u32(..)).collect()
}

/// 400 kbit/s, 40 ms each way.
fn narrow() -> Link {
    Link::perfect().latency(Duration::from_millis(40)).bandwidth(50_000)
}

/// A client that has so many empty atlases.
fn start<const N: usize>(config: Config, link: Link) -> (Sim, ClientId, [EntityRef<Atlas>; N]) {
    let mut sim = Sim::with_config(game, config).unwrap();
    let client = sim.connect(link);
    let atlases = [(); N].map(|()| sim.server().spawn::<Atlas>(|_| ()));
    sim.steps(60);
    (sim, client, atlases)
}

fn at(world: &mut World, atlas: EntityRef<Atlas>) -> &mut Atlas {
    world.get_mut(atlas).unwrap()
}

fn is_current(sim: &Sim, client: ClientId, atlas: EntityRef<Atlas>) -> bool {
    let look = |world: &World| world.get(atlas).map(|it| (it.edition, it.pages.clone()));
    look(sim.client_ref(client)) == look(sim.server_ref())
}

#[test]
fn calls_and_small_values_pass_a_large_value_on_its_way() {
    let limits = [(Config::new(), narrow()), (Config::new().byte_budget(50_000), Link::perfect())];
    for (config, link) in limits {
        let (mut sim, client, [large, small]) = start(config, link);
        at(sim.server(), large).pages = noise(&mut Rng::with_seed(1), 300_000);
        sim.steps(75);
        for edition in 1..=8 {
            at(sim.server(), small).edition = edition;
            if edition % 2 == 0 {
                sim.server().send_rpc(small, Atlas::announce_rpc(edition));
            }
            sim.steps(15);
            let seen = at(sim.client(client), small);
            assert_eq!((seen.edition, seen.announced.len() as u32), (edition, edition / 2));
        }
        assert!(!is_current(&sim, client, large));
        sim.steps(200);
        assert!(is_current(&sim, client, large));
    }
}

#[test]
fn a_spawn_or_a_call_with_a_few_packets_of_values_passes_a_large_value_too() {
    let (mut sim, client, [large, small]) = start(Config::new(), narrow());
    let mut rng = Rng::with_seed(1);
    at(sim.server(), large).pages = noise(&mut rng, 300_000);
    sim.steps(75);
    let spawned = sim.server().spawn::<Atlas>(|atlas| atlas.pages = noise(&mut rng, 3_000));
    at(sim.server(), small).pages = noise(&mut rng, 3_000);
    sim.server().send_rpc(small, Atlas::announce_rpc(0));
    sim.steps(25);
    assert!(is_current(&sim, client, spawned) && is_current(&sim, client, small));
    assert_eq!(at(sim.client(client), small).announced, [(0, 0)]);
    assert!(!is_current(&sim, client, large));
    at(sim.server(), spawned).pages[5] = 0;
    sim.steps(300);
    assert!([large, small, spawned].iter().all(|&atlas| is_current(&sim, client, atlas)));
}

#[test]
fn in_a_pause_calls_and_small_values_pass_large_ones_that_take_turns() {
    let (mut sim, client, [first, second, small]) = start(Config::new(), narrow());
    let rng = &mut Rng::with_seed(1);
    let run = |sim: &mut Sim, tenths| (0..tenths * 5).for_each(|_| sim.advance(TICK));
    sim.server().set_time_scale(0.0).unwrap();
    for edition in 1..=20 {
        for large in [first, second] {
            at(sim.server(), large).pages = noise(rng, 60_000);
            at(sim.server(), large).edition = edition;
        }
        at(sim.server(), small).edition = edition;
        if edition % 2 == 0 {
            sim.server().send_rpc(small, Atlas::announce_rpc(edition));
        }
        run(&mut sim, 5);
        // The first seconds go on finding the rate.
        if edition > 4 {
            assert!(is_current(&sim, client, small), "edition {edition}");
            assert_eq!(at(sim.client(client), small).announced.len() as u32, edition / 2);
        }
    }
    assert!([first, second].iter().all(|&large| at(sim.client(client), large).edition > 5));
    run(&mut sim, 60);
    assert!([first, second].iter().all(|&large| is_current(&sim, client, large)));
}

#[test]
fn a_call_waits_for_its_own_entitys_large_value() {
    let (mut sim, client, [atlas]) = start(Config::new(), narrow().loss(0.1).seed(2));
    let mut rng = Rng::with_seed(2);
    for edition in 1..=6 {
        let it = at(sim.server(), atlas);
        (it.pages, it.edition) = (noise(&mut rng, 20_000), edition);
        sim.steps(edition % 3);
        sim.server().send_rpc(atlas, Atlas::announce_rpc(edition));
        sim.step();
    }
    sim.steps(400);
    let announced = &at(sim.client(client), atlas).announced;
    assert_eq!(announced.len(), 6);
    assert!(announced.iter().all(|(found, sent)| found >= sent), "{announced:?}");
}

#[test]
fn it_is_sent_once_however_long_that_takes_and_whatever_comes_after() {
    let (mut sim, client, [atlas]) = start(Config::new(), narrow());
    let mut rng = Rng::with_seed(3);
    at(sim.server(), atlas).pages = noise(&mut rng, 400_000);
    let mut edit_for = |sim: &mut Sim, ticks: u32| {
        for _ in 0..ticks / 10 {
            at(sim.server(), atlas).pages[rng.usize(..100_000)] = rng.u32(..);
            sim.steps(10);
        }
    };
    edit_for(&mut sim, 600);
    sim.set_link(client, dead_link());
    edit_for(&mut sim, 250);
    sim.set_link(client, narrow());
    edit_for(&mut sim, 50);
    sim.server().set_owner(atlas, client);
    edit_for(&mut sim, 50);
    sim.server().set_time_scale(0.0).unwrap();
    at(sim.server(), atlas).edition = 2;
    (0..30).for_each(|_| sim.advance(Duration::from_millis(20)));
    assert!(is_current(&sim, client, atlas));
    assert!(sim.stats(client).bytes_received < 480_000, "{}", sim.stats(client));
}

#[test]
fn a_large_edit_of_a_value_that_grew_little_by_little_costs_only_the_edit() {
    let (mut sim, client, [atlas]) = start(Config::new(), Link::perfect());
    let mut rng = Rng::with_seed(4);
    for _ in 0..100 {
        at(sim.server(), atlas).pages.extend(noise(&mut rng, 500));
        sim.step();
    }
    at(sim.server(), atlas).pages.extend(noise(&mut rng, 4_000));
    assert!(sim.bytes_in(client, 1) < 4_600);
    assert!(is_current(&sim, client, atlas));
}

#[test]
fn values_that_are_rewritten_faster_than_the_link_take_turns_and_build_no_backlog() {
    let config = Config::new().max_backlog_bytes(100_000);
    let (mut sim, client, atlases) = start::<5>(config, narrow());
    let mut rng = Rng::with_seed(5);
    for edition in 1..=400 {
        for atlas in atlases {
            let it = at(sim.server(), atlas);
            (it.pages, it.edition) = (noise(&mut rng, 8_000), edition);
        }
        sim.step();
    }
    let editions = atlases.map(|atlas| at(sim.client(client), atlas).edition);
    assert!(editions.iter().all(|&edition| edition > 320), "{editions:?}");
}

/// Its first and last words are always its edition, so a mixed or wrong value shows.
#[test]
fn large_values_stay_whole_through_views_reused_seats_pauses_and_bad_links() {
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let config = Config::new()
            .visible_if::<Atlas>(|atlas, _, _| !atlas.hidden)
            .max_packet_bytes(rng.usize(512..=1200))
            .send_every(rng.u32(1..=3));
        let mut sim = Sim::with_config(game, config).unwrap();
        let links = [bad_link(seed), narrow().loss(0.05).seed(seed), Link::perfect()];
        let clients = links.map(|link| sim.connect(link));
        let mut atlases: Vec<EntityRef<Atlas>> = Vec::new();
        for edition in 1..500 {
            let server = sim.server();
            if atlases.len() < 4 {
                atlases.push(server.spawn(|_| ()));
            }
            let atlas = atlases[rng.usize(..atlases.len())];
            let it = at(server, atlas);
            match rng.u8(..60) {
                0..3 => it.pages = noise(&mut rng, 8_000),
                3 => it.pages.truncate(5),
                4..6 => it.pages.extend(noise(&mut rng, 1_500)),
                6..8 => it.hidden ^= true,
                _ => {}
            }
            it.pages.resize(it.pages.len().max(2), 0);
            let last = it.pages.len() - 1;
            (it.edition, it.pages[0], it.pages[last]) = (edition, edition, edition);
            match rng.u8(..60) {
                0..2 => _ = server.destroy(atlas),
                2..4 => _ = server.send_rpc(atlas, Atlas::announce_rpc(edition)),
                4 => _ = server.set_owner(atlas, clients[rng.usize(..3)]),
                5 => server.set_time_scale(0.0).unwrap(),
                6..9 => server.set_time_scale(1.0).unwrap(),
                _ => {}
            }
            atlases.retain(|&atlas| server.is_alive(atlas));
            sim.advance(Duration::from_millis(20));
            for client in clients {
                for (_, it) in sim.client(client).iter::<Atlas>().filter(|(_, it)| it.edition > 0) {
                    assert_eq!([it.pages[0], it.pages[it.pages.len() - 1]], [it.edition; 2]);
                    assert!(it.announced.iter().all(|(found, sent)| found >= sent));
                }
            }
        }
        sim.server().set_time_scale(1.0).unwrap();
        sim.server().iter_mut::<Atlas>().for_each(|(_, it)| it.hidden = false);
        sim.steps(500);
        for client in clients {
            let is_whole = atlases.iter().all(|&atlas| is_current(&sim, client, atlas));
            assert!(is_whole, "seed {seed}: {client} is {}", sim.status(client));
        }
    }
}

#[entity(predicted)]
struct Canvas {
    #[sync]
    pixels: Vec<u32>,
}

#[test]
fn a_predicted_entity_is_corrected_to_a_large_value() {
    let mut sim = Sim::new(|| game().register::<Canvas>()).unwrap();
    let client = sim.connect(narrow());
    let canvas =
        sim.server().spawn_with::<Canvas>(SpawnOptions::new().owner(client), |_| ()).unwrap();
    sim.steps(50);
    let pixels = noise(&mut Rng::with_seed(6), 60_000);
    sim.server().get_mut(canvas).unwrap().pixels = pixels.clone();
    sim.steps(120);
    assert!(sim.client(client).get(canvas).unwrap().pixels == pixels);
    assert_eq!(sim.stats(client).corrections, 1);
}
