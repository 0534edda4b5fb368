//! What a client says about a wrong prediction.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use entity_core::prelude::*;
use entity_core::{Listener, Timer};
use entity_net::prelude::*;
use entity_net::{Mispredicted, Mistake};
use fastrand::Rng;

use crate::game::{Controls, bullets, fire, game, jump, walk};
use crate::rig::{Rig, lossless, run, spawn_for};

fn heard(listener: &Listener<Mispredicted>) -> Vec<Mispredicted> {
    listener.drain().map(|(_, wrong)| wrong).collect()
}

#[derive(Debug, Default, SyncValue)]
enum Order {
    #[default]
    Hold,
    Walk {
        to: [f32; 2],
        is_running: bool,
    },
    Wait(u8, char),
}

#[derive(Default, SyncValue)]
struct Item {
    name: String,
    count: i16,
}

#[derive(SyncValue)]
struct Chain(Option<Box<Chain>>, u8);

#[entity(part)]
struct Body {
    #[sync]
    bag: Vec<Item>,
}

#[entity(predicted)]
struct Hero {
    #[part]
    body: Body,
    #[sync]
    order: Order,
    #[sync]
    hands: [Option<Item>; 2],
    #[sync]
    prices: HashMap<String, f64>,
    #[sync]
    keys: BTreeSet<u64>,
    #[sync]
    rest: (Timer, Duration, Option<EntityRef>, Option<Result<(), i128>>),
    #[sync]
    chain: Option<Chain>,
    #[sync]
    #[init([0; 5000])]
    map: [u8; 5000],
    #[sync(predict = false)]
    score: u32,
}

fn item(name: &str, count: i16) -> Item {
    Item { name: name.to_owned(), count }
}

/// What the client reports when the server alone makes a `change`, after both have had the `start`.
fn report(start: fn(&mut Hero), change: fn(&mut Hero, &mut Ctx<Hero>)) -> Vec<String> {
    let mut sim = Sim::new(|| World::builder().register::<Hero>()).unwrap();
    let me = sim.connect(Link::perfect());
    let hero = sim.server().spawn_with(SpawnOptions::new().owner(me), start).unwrap();
    run(&mut sim, 20);
    let listener = sim.client(me).listen::<Mispredicted>();
    sim.server().with(hero, change);
    run(&mut sim, 20);
    let fields = heard(&listener).into_iter().flat_map(|wrong| wrong.fields);
    fields.map(|it| format!("{}: {} / {}", it.path, it.predicted, it.server)).collect()
}

#[test]
fn a_path_leads_through_parts_lists_and_structs() {
    let fields = report(
        |hero| hero.body.bag = vec![item("rope", 1), item("nail", 7)],
        |hero, _| {
            hero.body.bag[1] = item("näil", -2);
            hero.body.bag.push(item("axe", 1));
            hero.hands[1] = Some(item("axe", 1));
            (hero.map[4321], hero.score) = (9, 100);
        },
    );
    let expected = [
        r#"body.bag[1].name: "nail" / "näil""#,
        "body.bag[1].count: 7 / -2",
        r#"body.bag[2]: nothing / { name: "axe", count: 1 }"#,
        r#"hands[1]: None / Some({ name: "axe", count: 1 })"#,
        "map[4321]: 0 / 9",
    ];
    assert_eq!(fields, expected);
}

#[test]
fn a_path_enters_a_variant_only_if_both_sides_have_it() {
    let walking = |hero: &mut Hero| hero.order = Order::Walk { to: [1.0, 2.0], is_running: true };
    assert_eq!(
        report(walking, |hero, _| hero.order = Order::Walk { to: [1.0, -0.5], is_running: true }),
        ["order.Walk.to: [1.0, 2.0] / [1.0, -0.5]"]
    );
    assert_eq!(
        report(walking, |hero, _| hero.order = Order::Wait(3, 'é')),
        ["order: Walk { to: [1.0, 2.0], is_running: true } / Wait(3, 'é')"]
    );
    assert_eq!(
        report(|_| (), |it, _| it.order = Order::Wait(0, 'a')),
        ["order: Hold / Wait(0, 'a')"]
    );
}

#[test]
fn maps_and_sets_are_compared_by_key() {
    let fields = report(
        |hero| {
            hero.prices = (0..100).map(|number| (format!("ware {number}"), 1.5)).collect();
            hero.keys = [2, 3].into();
        },
        |hero, _| {
            hero.prices.insert("ware 7".to_owned(), 2.25);
            hero.prices.remove("ware 8");
            hero.keys.insert(1);
        },
    );
    let expected = [
        r#"prices["ware 7"]: 1.5 / 2.25"#,
        r#"prices["ware 8"]: 1.5 / nothing"#,
        "keys[1]: nothing / 1",
    ];
    assert_eq!(fields, expected);
}

#[test]
fn timers_and_references_read_as_their_debug_does() {
    let fields = report(
        |_| (),
        |hero, ctx| {
            let (second, me) = (Duration::from_secs(1), EntityRef::from_id(ctx.me().id()));
            hero.rest = (Timer::after(ctx, second), second, Some(me), Some(Err(-1)));
        },
    );
    let expected = [
        "rest.0: Timer(stopped) / Timer(at 1.4s)",
        "rest.1: 0ns / 1s",
        "rest.2: None / Some(EntityRef(0v0))",
        "rest.3: None / Some(Err(-1))",
    ];
    assert_eq!(fields, expected);
}

#[test]
fn a_report_on_a_large_or_deep_value_stays_short() {
    assert_eq!(report(|_| (), |hero, _| hero.map.fill(1)).len(), 16);

    let fields = report(
        |_| (),
        |hero, _| hero.chain = (0..25).fold(None, |next, _| Some(Chain(next.map(Box::new), 200))),
    );
    assert!(fields[0].starts_with("chain: None / Some((Some((") && fields[0].ends_with("..."));
    assert!(fields[0].len() < 230, "{fields:?}");
}

#[test]
fn long_texts_are_shown_from_just_before_where_they_differ() {
    let fields = report(
        |hero| hero.body.bag = vec![item(&"é".repeat(500), 1)],
        |hero, _| hero.body.bag[0].name.push('!'),
    );
    let lead = "é".repeat(10);
    assert_eq!(fields, [format!(r#"body.bag[0].name: ...{lead}" / ...{lead}!""#)]);
}

#[test]
fn a_shove_is_reported_once_with_its_tick() {
    let mut rig = Rig::new(lossless(1).jitter(Duration::ZERO));
    let listener = rig.client().listen::<Mispredicted>();
    let tick = rig.sim.server().tick();
    rig.shove();
    rig.rest(50);
    let [wrong] = &heard(&listener)[..] else { panic!("one is expected") };
    assert_eq!((wrong.entity.id(), wrong.class, wrong.tick), (rig.player.id(), "Player", tick));
    assert_eq!((wrong.mistake, wrong.input_was_late), (Mistake::Values, false));
}

#[test]
fn a_spawn_that_the_server_refuses_is_reported() {
    let mut rig = Rig::new(lossless(1));
    let listener = rig.client().listen::<Mispredicted>();
    rig.actual().jammed = true;
    let tick = rig.client().tick();
    rig.tick(fire(100));
    let bullet = bullets(rig.client())[0];
    rig.rest(50);
    let wrong = &heard(&listener)[0];
    let expected = format!(
        "Bullet {} was mispredicted at tick {tick} (no input was late): the client spawned it, and \
         the server did not",
        bullet.id()
    );
    assert_eq!((wrong.mistake, wrong.to_string()), (Mistake::Spawn, expected));
}

#[test]
fn so_is_a_destroy_that_the_server_does_not_share() {
    let mut rig = Rig::new(lossless(1));
    rig.tick(fire(500));
    rig.rest(30);
    let (listener, bullet) = (rig.client().listen::<Mispredicted>(), bullets(rig.client())[0]);
    rig.client().destroy(bullet);
    rig.rest(50);
    let wrong: Vec<_> = heard(&listener).iter().map(|it| (it.entity.id(), it.mistake)).collect();
    assert_eq!(wrong, [(bullet.id(), Mistake::Destroy)]);
}

#[test]
fn the_very_first_input_can_be_the_late_one() {
    let mut rig = Rig::joining(game, Config::new(), lossless(1));
    run(&mut rig.sim, 100);
    let listener = rig.client().listen::<Mispredicted>();
    rig.sim.set_links(rig.me, lossless(1), lossless(1).loss(1.0));
    rig.tick(jump());
    run(&mut rig.sim, 8);
    rig.sim.set_link(rig.me, lossless(1));
    run(&mut rig.sim, 50);
    let wrong = heard(&listener);
    assert!(wrong.len() >= 2, "the jump is missed, and then made late: {wrong:?}");
    assert!(wrong.iter().all(|wrong| wrong.input_was_late), "{wrong:?}");
}

#[test]
fn a_hitch_on_a_perfect_link_makes_inputs_late() {
    let hitches: [fn(&mut Rig); 3] = [
        |rig| rig.sim.advance(Duration::from_millis(45)),
        |rig| rig.sim.advance(Duration::from_millis(200)),
        |rig| rig.sim.freeze(rig.me, Duration::from_millis(100)),
    ];
    for hitch in hitches {
        let mut rig = Rig::new(Link::perfect());
        (0..50).for_each(|_| rig.tick(walk(1.0)));
        let listener = rig.client().listen::<Mispredicted>();
        hitch(&mut rig);
        run(&mut rig.sim, 50);
        let wrong = heard(&listener);
        assert!(!wrong.is_empty() && wrong.iter().all(|it| it.input_was_late), "{wrong:?}");
    }
}

/// It notes the ticks in which it had no input.
#[entity(input = Controls)]
struct Walker {
    #[sync]
    x: f32,
    #[sync]
    shoves: u32,
    without_input: BTreeSet<u64>,
}

#[entity]
impl Walker {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.shoves += u32::from(ctx.is_server());
        match ctx.input() {
            Some(input) => self.x += input.walk,
            None => _ = self.without_input.insert(ctx.tick()),
        }
    }
}

#[test]
fn an_input_is_called_late_exactly_when_the_server_went_without_it() {
    let mut late_reports = 0;
    for seed in 0..12 {
        let (rng, send_every) = (&mut Rng::with_seed(seed), seed as u32 % 3 + 1);
        let config = Config::new().send_every(send_every);
        let mut sim = Sim::with_config(|| World::builder().register::<Walker>(), config).unwrap();
        let me = sim.connect(lossless(seed));
        let walker = spawn_for::<Walker>(&mut sim, me);
        run(&mut sim, 50);
        sim.client(me).set_input(walker, walk(1.0));
        run(&mut sim, 50);
        let listener = sim.client(me).listen::<Mispredicted>();
        for _ in 0..60 {
            let uplink_loss = rng.choice([0.0, 0.5, 1.0]).unwrap();
            sim.set_links(me, lossless(seed).loss(0.1), lossless(seed).loss(uplink_loss));
            run(&mut sim, rng.u32(1..6));
        }

        // The server's shoves make a report of every tick that is checked.
        let missed = &sim.server_ref().get(walker).unwrap().without_input;
        for pair in heard(&listener).windows(2) {
            let was_late = missed.range(pair[0].tick + 1..=pair[1].tick).next().is_some();
            assert_eq!(pair[1].input_was_late, was_late, "seed {seed}: {}", pair[1]);
            late_reports += u32::from(was_late);
        }
    }
    assert!(late_reports > 100, "{late_reports}");
}

#[entity(local)]
struct Counter {
    mistakes: u64,
}

#[entity]
impl Counter {
    #[on_event(all)]
    fn count(&mut self, _: &Mispredicted) {
        self.mistakes += 1;
    }
}

#[test]
fn an_entity_can_hear_it_with_no_listener() {
    let mut rig = Rig::playing(|| game().register::<Counter>(), Config::new(), lossless(1));
    let counter = rig.client().spawn::<Counter>(|_| ());
    rig.shove();
    rig.rest(50);
    assert_eq!((rig.client().get(counter).unwrap().mistakes, rig.corrections()), (1, 1));
}
