//! The memory of a large value follows what changes in it, and not the ticks that are in flight.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::time::Duration;

use allocation_counter::measure;
use entity_core::extend::{self, Records};
use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{Client, Server, Status};
use fastrand::Rng;

/// Each value has about this many words.
const WORDS: usize = 30_000;
const COPY_BYTES: u64 = WORDS as u64 * 4;

#[derive(Clone, Default, PartialEq, SyncValue)]
struct Terrain {
    tiles: Vec<u32>,
    queue: VecDeque<u32>,
    text: String,
    tree_map: BTreeMap<u32, u32>,
    hash_map: HashMap<u32, u32>,
    boxed: Option<Box<(u8, Vec<u32>)>>,
    layers: Vec<Vec<u32>>,
    #[sync(quantize = 0.25)]
    heights: Vec<f32>,
}

#[entity]
struct Map {
    #[sync]
    terrain: Terrain,
    changes: u32,
}

#[entity]
impl Map {
    #[on_change(terrain)]
    fn changed(&mut self) {
        self.changes += 1;
    }
}

struct Game {
    server: Server,
    client: Client,
    id: ClientId,
    map: EntityRef<Map>,
    rng: Rng,
}

type Edit = fn(&mut Terrain, &mut Rng);

impl Game {
    fn joined(config: &Config, fill: Edit) -> Self {
        let game = || World::builder().register::<Map>();
        let mut server = Server::new(game(), config.clone()).unwrap();
        let mut rng = Rng::with_seed(1);
        let map = server.world_mut().spawn::<Map>(|map| fill(&mut map.terrain, &mut rng));
        let client = Client::new(game(), config.clone()).unwrap();
        let mut game = Self { id: server.connect(), server, client, map, rng };
        game.settle();
        game
    }

    fn tick(&mut self, acknowledges: bool) {
        while let Some(packet) = self.client.poll_packet() {
            if acknowledges {
                self.server.handle_packet(self.id, packet);
            }
        }
        self.server.step();
        while let Some(packet) = self.server.poll_packet(self.id) {
            self.client.handle_packet(packet);
        }
        self.client.advance(Duration::from_millis(20));
    }

    fn play(&mut self, ticks: u32, acknowledges: bool, edit: Edit) {
        for _ in 0..ticks {
            edit(&mut self.server.world_mut().get_mut(self.map).unwrap().terrain, &mut self.rng);
            self.tick(acknowledges);
        }
    }

    /// Checks that the client comes to have the server's value.
    fn settle(&mut self) {
        (0..20).for_each(|_| self.tick(true));
        assert_eq!(self.client.status(), &Status::Connected);
        let worlds = [self.server.world(), self.client.world()];
        let [ours, theirs] = worlds.map(|world| &world.get(self.map).unwrap().terrain);
        assert!(ours == theirs);
    }
}

fn noise<C: FromIterator<u32>>(len: usize, rng: &mut Rng) -> C {
    (0..len).map(|_| rng.u32(..1000)).collect()
}

fn anywhere(rng: &mut Rng) -> usize {
    rng.usize(..WORDS - 100)
}

#[test]
fn ticks_in_flight_do_not_each_keep_a_copy() {
    let tiles: Edit = |it, rng| it.tiles = noise(WORDS, rng);
    let layers: Edit = |it, rng| it.layers = (0..5).map(|_| noise(WORDS / 5, rng)).collect();
    let cases: [(&str, Edit, Edit); 12] = [
        ("set", |it, _| it.tiles = vec![0; WORDS], |it, rng| it.tiles[anywhere(rng)] += 1),
        ("push", tiles, |it, rng| it.tiles.push(rng.u32(..))),
        ("pop", tiles, |it, _| _ = it.tiles.pop()),
        ("insert and remove", tiles, |it, rng| {
            it.tiles.insert(rng.usize(..1000), 7);
            it.tiles.remove(WORDS - rng.usize(1..1000));
        }),
        ("a queue", |it, rng| it.queue = noise(WORDS, rng), |it, _| it.queue.rotate_left(3)),
        (
            "a string",
            |it, rng| it.text = (0..WORDS).map(|_| rng.lowercase()).collect(),
            |it, _| it.text.insert(500, 'x'),
        ),
        (
            "a tree map",
            |it, _| it.tree_map = (0..WORDS as u32 / 2).map(|key| (key * 2, key)).collect(),
            |it, rng| _ = it.tree_map.insert(rng.u32(..1000), 1),
        ),
        (
            "a hash map",
            |it, _| it.hash_map = (0..WORDS as u32 / 2).map(|key| (key * 2, key)).collect(),
            |it, rng| _ = it.hash_map.insert(rng.u32(..1000), 1),
        ),
        (
            "a box",
            |it, rng| it.boxed = Some(Box::new((0, noise(WORDS, rng)))),
            |it, rng| it.boxed.as_mut().unwrap().1[anywhere(rng)] += 1,
        ),
        ("an inner list", layers, |it, rng| it.layers[rng.usize(..5)][777] += 1),
        ("inner lists that move", layers, |it, _| it.layers.rotate_left(1)),
        (
            "quantized",
            |it, _| it.heights = (0..WORDS).map(|at| (at % 99) as f32 * 0.25).collect(),
            |it, rng| it.heights[rng.usize(..1000)] += 0.5,
        ),
    ];
    // Room for the first value, and nowhere near enough for a copy of it each tick.
    let config = Config::new().max_history_bytes(5 * COPY_BYTES as usize);
    for (name, fill, edit) in cases {
        let mut game = Game::joined(&config, fill);
        let kept = measure(|| game.play(12, false, edit)).bytes_current;
        assert!(kept < 3 * COPY_BYTES as i64, "{name} keeps {kept} bytes");
        game.settle();
    }
}

#[test]
fn scattered_insertions_take_little_working_memory() {
    let mut game = Game::joined(&Config::new(), |it, rng| it.tiles = noise(WORDS, rng));
    let insert: Edit = |it, rng| it.tiles.insert(anywhere(rng), 7);
    let most = measure(|| game.play(12, false, insert)).bytes_max;
    assert!(most < 8 * COPY_BYTES, "{most} bytes");
    game.settle();
}

#[test]
fn endless_edits_leave_memory_flat() {
    let mut game = Game::joined(&Config::new(), |it, rng| it.tiles = noise(1000, rng));
    let edit: Edit = |it, rng| {
        it.tiles.insert(rng.usize(..1000), rng.u32(..));
        it.tiles.remove(rng.usize(..1000));
    };
    game.play(200, true, edit);
    let kept = measure(|| game.play(1500, true, edit)).bytes_current;
    assert!(kept < 50_000, "1,500 ticks kept {kept} bytes");
    game.settle();
}

#[test]
fn a_list_that_is_rewritten_every_tick_still_counts_against_the_history_limit() {
    let config = Config::new().max_history_bytes(5 * COPY_BYTES as usize);
    let mut game = Game::joined(&config, |it, _| it.tiles = vec![0; WORDS]);
    game.play(16, false, |it, _| it.tiles.iter_mut().for_each(|tile| *tile += 1));
    let status = game.client.status().to_string();
    assert!(status.contains("max_history_bytes"), "{status}");
}

#[entity]
struct Ledger {
    #[sync]
    by_name: HashMap<String, Vec<u8>>,
    #[sync]
    by_place: HashMap<[i32; 10], HashSet<u64>>,
}

#[test]
fn an_unchanged_hash_map_is_compared_without_allocating() {
    let fill = |ledger: &mut Ledger| {
        ledger.by_name = (0..3000).map(|key| (key.to_string(), vec![key as u8])).collect();
        let place = |key| std::array::from_fn(|axis| if axis == 9 { key } else { key % 3 });
        ledger.by_place = (0..3000).map(|key| (place(key), [1, key as u64].into())).collect();
    };
    let mut world = World::builder().register::<Ledger>().build().unwrap();
    let ledger = world.spawn::<Ledger>(fill);
    let mut row = Records::new(extend::Shape::new(0, 2), 1);
    let mut capture = |world: &World| extend::capture(world, ledger.id(), row.row_mut(0), &[]);
    assert_eq!(capture(&world), Some(true));

    // New maps have new hashers, and so another order.
    fill(world.get_mut(ledger).unwrap());
    assert_eq!(measure(|| assert_eq!(capture(&world), Some(false))).count_total, 0);

    world.get_mut(ledger).unwrap().by_name.get_mut("1234").unwrap().push(1);
    assert_eq!(capture(&world), Some(true));
}
