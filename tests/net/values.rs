//! What values cost on the wire, and how exactly they arrive.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::net::Ipv4Addr;
use std::num::NonZero;
use std::ops::Range;
use std::sync::Arc;

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::probe::*;
use crate::wire::TICK;

#[derive(Clone, Debug, Default, PartialEq, SyncValue)]
struct Item {
    label: String,
    count: u32,
}

#[derive(Clone, Debug, Default, PartialEq, SyncValue)]
struct Goods {
    list: Vec<u32>,
    queue: VecDeque<u32>,
    tree_map: BTreeMap<u32, u32>,
    hash_map: HashMap<u32, u32>,
    tree_set: BTreeSet<u32>,
    hash_set: HashSet<u32>,
    items: Vec<Item>,
    rows: Vec<Vec<u32>>,
    boxed: Option<Box<(u8, Vec<u32>)>>,
}

impl Goods {
    fn thousand_of_each() -> Self {
        let all = || noise(1_000).into_iter();
        Self {
            list: all().collect(),
            queue: all().collect(),
            tree_map: all().zip(all()).collect(),
            hash_map: all().zip(all()).collect(),
            tree_set: all().collect(),
            hash_set: all().collect(),
            items: all().map(|count| Item { label: count.to_string(), count }).collect(),
            rows: noise(1_000).chunks(250).map(<[u32]>::to_vec).collect(),
            boxed: Some(Box::new((0, all().collect()))),
        }
    }
}

#[entity]
struct Store {
    #[sync]
    goods: Goods,
    #[sync]
    plain: Vec<u32>,
}

#[test]
fn one_item_of_a_thousand_costs_about_one_item() {
    const NEW: u32 = 0x9E37_79B9;
    type Edit = fn(&mut Store, u32);
    let edits: [(&str, Edit); 20] = [
        ("a field's own list", |it, _| it.plain[500] = NEW),
        ("set", |it, _| it.goods.list[500] = NEW),
        ("push", |it, _| it.goods.list.push(NEW + 1)),
        ("insert at the front", |it, _| it.goods.list.insert(0, NEW + 2)),
        ("remove", |it, _| _ = it.goods.list.remove(300)),
        ("swap_remove", |it, _| _ = it.goods.list.swap_remove(7)),
        ("slide a queue", |it, _| {
            it.goods.queue.push_back(NEW);
            it.goods.queue.pop_front();
        }),
        ("set in a tree map", |it, key| _ = it.goods.tree_map.insert(key, NEW)),
        ("add to a tree map", |it, _| _ = it.goods.tree_map.insert(NEW, NEW)),
        ("remove from a tree map", |it, key| _ = it.goods.tree_map.remove(&key)),
        ("set in a hash map", |it, key| _ = it.goods.hash_map.insert(key, NEW)),
        ("add to a hash map", |it, _| _ = it.goods.hash_map.insert(NEW, NEW)),
        ("remove from a hash map", |it, key| _ = it.goods.hash_map.remove(&key)),
        ("add to a tree set", |it, _| _ = it.goods.tree_set.insert(NEW)),
        ("add to a hash set that grows", |it, _| {
            it.goods.hash_set.reserve(10_000);
            it.goods.hash_set.insert(NEW);
        }),
        ("remove from a hash set", |it, key| _ = it.goods.hash_set.remove(&key)),
        ("a field of an item", |it, _| it.goods.items[500].count = NEW),
        ("remove an item", |it, _| _ = it.goods.items.remove(0)),
        ("a list in a list", |it, _| it.goods.rows[2][100] = NEW),
        ("a list in a box", |it, _| it.goods.boxed.as_mut().unwrap().1[9] = NEW),
    ];
    let mut sim = Sim::new(|| World::builder().register::<Store>()).unwrap();
    let init = |it: &mut Store| (it.goods, it.plain) = (Goods::thousand_of_each(), noise(1_000));
    let store = sim.server().spawn(init);
    let client = sim.connect(Link::perfect());
    sim.steps(5);
    for (name, edit) in edits {
        let idle = sim.bytes_in(client, 2);
        edit(sim.server().at(store), noise(1_000)[500]);
        let cost = sim.bytes_in(client, 2) - idle;
        assert!(cost <= 28, "{name} costs {cost} bytes");
        let [goods, copy] =
            [sim.server().at(store).goods.clone(), sim.client(client).at(store).goods.clone()];
        assert!(goods == copy, "{name} is lost");
    }
    assert_eq!(sim.client(client).at(store).plain[500], NEW);
}

#[test]
fn a_value_of_many_packets_that_keeps_changing_arrives_whole_on_a_bad_link() {
    let mut sim = Sim::new(|| World::builder().register::<Store>()).unwrap();
    let store = sim.server().spawn::<Store>(|_| ());
    let client = sim.connect(bad_link(8));
    let mut lengths = BTreeSet::new();
    for tick in 0..250 {
        sim.server().at(store).plain = noise(2_000 + tick.min(100));
        sim.step();
        if let Some(copy) = sim.client(client).get(store) {
            assert!(copy.plain == noise(copy.plain.len()));
            lengths.insert(copy.plain.len());
        }
    }
    assert!(lengths.first() < lengths.last() && lengths.contains(&2_100), "{lengths:?}");
}

#[test]
fn an_acknowledgement_older_than_the_servers_history_does_not_hide_a_later_change() {
    let (mut sim, client, [a]) = sim_with(["A"]);
    sim.server().at(a).health = 1;
    for delay in [1, 130] {
        sim.set_link(client, Link::perfect().latency(TICK * delay));
        sim.step();
    }
    sim.set_link(client, dead_link());
    sim.steps(10);
    sim.server().at(a).health = 2;
    sim.steps(130);
    sim.set_link(client, Link::perfect());
    sim.steps(50);
    assert_eq!(sim.client(client).at(a).health, 2);
}

#[derive(Clone, Copy, Debug, Default, SyncValue)]
struct Reading {
    #[sync(quantize = 0.01)]
    rough: f32,
    exact: f32,
}

#[entity]
struct Gauge {
    #[sync(quantize = 0.01)]
    narrow: f32,
    #[sync(quantize = 0.01)]
    wide: f64,
    #[sync(quantize = 0.01)]
    list: Vec<f32>,
    #[sync]
    reading: Reading,
    #[sync]
    readings: Vec<Reading>,
    #[sync(as = u32)]
    #[init(Ipv4Addr::UNSPECIFIED)]
    address: Ipv4Addr,
}

fn gauge() -> (Sim, ClientId, EntityRef<Gauge>) {
    let mut sim = Sim::new(|| World::builder().register::<Gauge>()).unwrap();
    let (client, gauge) = (sim.connect(Link::perfect()), sim.server().spawn::<Gauge>(|_| ()));
    sim.steps(3);
    (sim, client, gauge)
}

#[track_caller]
fn assert_within_half_a_step(got: f64, sent: f64, epsilon: f64) {
    let is_near = (got - sent).abs() <= 0.005 + sent.abs() * epsilon;
    let is_kept = got == sent || (got.is_nan() && sent.is_nan());
    assert!(is_kept || (is_near && sent.is_finite()), "{sent} arrives as {got}");
}

#[test]
fn quantized_floats_arrive_within_half_a_step_and_others_bit_for_bit() {
    let (mut sim, client, gauge) = gauge();
    let mut rng = fastrand::Rng::with_seed(9);
    let odd = [f64::NAN, f64::INFINITY, f64::MAX, f32::MAX.into(), 0.0, 0.005, 1e-320, 167_772.16];
    let random = (0..300).map(|_| rng.f64() * 10_f64.powi(rng.i32(-3..20)));
    for wide in odd.into_iter().chain(random).flat_map(|value| [value, -value]) {
        let narrow = wide as f32;
        let (it, reading) = (sim.server().at(gauge), Reading { rough: narrow, exact: narrow });
        (it.narrow, it.wide, it.list) = (narrow, wide, vec![0.123, narrow]);
        (it.reading, it.readings) = (reading, vec![reading]);
        sim.step();
        let it = sim.client(client).at(gauge);
        assert_within_half_a_step(it.wide, wide, 2.0 * f64::EPSILON);
        for got in [it.narrow, it.list[1], it.reading.rough, it.readings[0].rough] {
            assert_within_half_a_step(got.into(), narrow.into(), f32::EPSILON.into());
        }
        assert_eq!(it.list[0], 0.12);
        assert_eq!(
            [it.reading.exact, it.readings[0].exact].map(f32::to_bits),
            [narrow.to_bits(); 2]
        );
    }
}

#[test]
fn a_change_below_the_step_costs_nothing_and_small_changes_add_up() {
    let (mut sim, client, gauge) = gauge();
    let cost = |sim: &Sim| sim.traffic().iter().map(|(.., bytes)| bytes).sum::<u64>();
    let before = cost(&sim);
    for tick in 1..=50 {
        sim.server().at(gauge).narrow += 0.002;
        sim.step();
        assert_eq!(cost(&sim) > before, tick >= 3);
    }
    assert_eq!(sim.client(client).at(gauge).narrow, 0.1);
}

#[test]
fn a_foreign_type_syncs_by_conversion() {
    let (mut sim, client, gauge) = gauge();
    sim.server().at(gauge).address = Ipv4Addr::LOCALHOST;
    sim.step();
    assert_eq!(sim.client(client).at(gauge).address, Ipv4Addr::LOCALHOST);
}

#[derive(Clone, Debug, Default, PartialEq, SyncValue)]
struct Sundry {
    texts: (Box<str>, Arc<str>, Cow<'static, str>),
    #[sync(quantize = 0.5)]
    levels: Box<[Range<f32>]>,
    slot: Option<NonZero<u64>>,
    #[sync(skip)]
    cache: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, SyncValue)]
enum Gear {
    Forward(NonZero<u8>),
    Reverse(NonZero<i16>),
}

impl Default for Gear {
    fn default() -> Self {
        Self::Forward(NonZero::<u8>::MIN)
    }
}

#[entity(input = Gear)]
struct Cart {
    #[sync]
    sundry: Sundry,
    #[sync]
    gear: Gear,
    #[sync(owner_only)]
    #[init(NonZero::<u32>::MAX)]
    code: NonZero<u32>,
    #[sync(interpolate)]
    reach: Range<f32>,
}

#[entity]
impl Cart {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        if let Some(gear) = ctx.input() {
            self.gear = gear;
        }
    }

    #[rpc(server)]
    fn load(&mut self, sundry: Sundry, code: NonZero<u32>) {
        (self.sundry, self.code) = (sundry, code);
    }
}

#[test]
fn strings_slices_ranges_and_non_zeros_travel_and_skipped_fields_do_not() {
    let mut sim = Sim::new(|| World::builder().register::<Cart>()).unwrap();
    let [owner, other] = [(); 2].map(|()| sim.connect(Link::perfect()));
    let cart = sim.server().spawn::<Cart>(|cart| cart.reach = 1.0..2.5);
    sim.server().set_owner(cart, owner);
    sim.steps(20);

    let sundry = |top, cache| Sundry {
        texts: ("ž".into(), "b".into(), "c".into()),
        levels: [0.0..top, -1.0..0.0].into(),
        slot: NonZero::new(1 << 32),
        cache,
    };
    let (code, gear) = (NonZero::new(7).unwrap(), Gear::Reverse(NonZero::new(-2).unwrap()));
    sim.client(owner).send_rpc(cart, Cart::load_rpc(sundry(1.6, 9), code));
    sim.client(owner).set_input(cart, gear);
    sim.steps(20);
    for (client, code) in [(owner, code), (other, NonZero::<u32>::MAX)] {
        let copy = sim.client(client).at(cart);
        assert_eq!((&copy.sundry, copy.gear, copy.code), (&sundry(1.5, 0), gear, code));
        assert_eq!(copy.reach, 1.0..2.5);
    }

    sim.server().at(cart).sundry.cache = 4;
    sim.server().set_owner(cart, other);
    sim.steps(20);
    assert_eq!(sim.server().at(cart).sundry.cache, 4);
    assert_eq!(sim.client(other).at(cart).sundry.cache, 0);
    let codes = [owner, other].map(|client| sim.client(client).at(cart).code);
    assert_eq!(codes, [NonZero::<u32>::MAX, code]);
}
