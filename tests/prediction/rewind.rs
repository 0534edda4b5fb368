//! Shots at what a client drew.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::rig::{frame, lossless, lossy, run, spawn_for};

/// It moves by 1 in a tick, and a shot hits within this much of it.
const RADIUS: f32 = 0.1;

#[entity]
struct Duck {
    #[sync(quantize = 0.01, interpolate, rewind)]
    x: f32,
    #[sync(rewind)]
    flaps: u32,
    #[sync]
    age: u32,
}

#[entity]
impl Duck {
    fn on_update(&mut self) {
        (self.x, self.flaps, self.age) = (self.x + 1.0, self.flaps + 1, self.age + 1);
    }
}

#[derive(Clone, Copy, Default, SyncValue)]
struct Aim {
    at: f32,
    flaps: u32,
    #[sync(press)]
    fire: bool,
}

/// What a hook found when it rewound.
#[derive(Clone, Copy, Debug)]
struct Sighting {
    aim: f32,
    then: f32,
    now: f32,
    age_then: u32,
}

#[entity(input = Aim)]
struct Hunter {
    #[sync]
    hits: u32,
    #[sync]
    flaps_matched: u32,
    #[sync]
    shoves: u32,
    #[sync(rewind)]
    steps: u32,
    sightings: Vec<Sighting>,
}

fn duck(scope: &impl Scope) -> Option<&Duck> {
    Some(scope.iter::<Duck>().next()?.1)
}

#[entity]
impl Hunter {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.steps += 1;
        if let Some(aim) = ctx.input().filter(|aim| aim.fire) {
            self.shoot(ctx, aim.at);
            self.flaps_matched +=
                u32::from(ctx.rewind(|ctx| duck(ctx).unwrap().flaps) == aim.flaps);
        }
    }

    #[rpc(server)]
    fn shoot(&mut self, ctx: &mut Ctx<Self>, aim: f32) {
        let (then, age_then) = ctx.rewind(|ctx| duck(ctx).map(|duck| (duck.x, duck.age)).unwrap());
        self.hits += u32::from((then - aim).abs() < RADIUS);
        self.sightings.push(Sighting { aim, then, now: duck(ctx).unwrap().x, age_then });
    }
}

/// It has an owner, and no input of its own.
#[entity(predicted)]
struct Dog {
    #[sync]
    lag: u32,
    masters_steps: [u32; 2],
}

#[entity]
impl Dog {
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        let steps = |ctx: &Ctx<Self>| ctx.iter::<Hunter>().next().map_or(0, |(_, it)| it.steps);
        self.masters_steps = [ctx.rewind(steps), steps(ctx)];
        self.lag = ctx.rewind(|ctx| duck(ctx).map_or(0, |duck| duck.age - duck.flaps));
    }
}

struct Hunt {
    sim: Sim,
    me: ClientId,
    hunter: EntityRef<Hunter>,
}

impl Hunt {
    fn new(config: Config, link: Link) -> Self {
        let game = || World::builder().register::<Duck>().register::<Dog>().register::<Hunter>();
        let mut sim = Sim::with_config(game, config).unwrap();
        let me = sim.connect(link);
        let hunter = spawn_for(&mut sim, me);
        sim.server().spawn::<Duck>(|_| ());
        run(&mut sim, 150);
        Self { sim, me, hunter }
    }

    fn aim(&mut self, fire: bool) -> Aim {
        self.sim.client(self.me).interpolated(|world| {
            let duck = duck(world).unwrap();
            Aim { at: duck.x, flaps: duck.flaps, fire }
        })
    }

    /// Aims at the duck as it is drawn in each frame, and fires five times a second.
    fn fire(&mut self, shots: u32, fps: u32, mut each_frame: impl FnMut(&mut Hunter)) {
        for count in 0..(shots + 10) * (fps / 5) {
            let aim = self.aim(count % (fps / 5) == 0 && count < shots * (fps / 5));
            self.sim.client(self.me).set_input(self.hunter, aim);
            each_frame(self.actual());
            self.sim.advance(frame(fps));
        }
    }

    fn actual(&mut self) -> &mut Hunter {
        self.sim.server().get_mut(self.hunter).unwrap()
    }
}

#[test]
fn a_shot_at_what_was_drawn_hits_and_would_miss_the_present() {
    for (fps, send_every) in [(30, 1), (60, 1), (144, 1), (60, 2)] {
        let mut hunt = Hunt::new(Config::new().send_every(send_every), lossy(fps.into()));
        hunt.fire(40, fps, |_| ());
        let hunter = hunt.actual();
        assert_eq!(hunter.hits, 40, "at {fps} fps: {:?}", hunter.sightings);
        for &Sighting { aim, now, age_then, .. } in &hunter.sightings {
            assert!(now - aim > 5.0);
            assert_eq!(age_then as f32, now, "a field that is not marked stays in the present");
        }
    }
}

#[test]
fn with_no_rewind_allowed_every_shot_misses() {
    let mut hunt = Hunt::new(Config::new().max_rewind(Duration::ZERO), lossy(1));
    hunt.fire(10, 60, |_| ());
    assert_eq!((hunt.actual().sightings.len(), hunt.actual().hits), (10, 0));
}

#[test]
fn no_client_rewinds_past_the_limit() {
    let config = Config::new().max_rewind(Duration::from_millis(100));
    let mut hunt = Hunt::new(config, lossless(2));
    hunt.fire(10, 60, |_| ());
    let rewound: Vec<_> = hunt.actual().sightings.iter().map(|it| it.now - it.then).collect();
    assert_eq!(rewound, [5.0; 10]);
    assert_eq!(hunt.sim.stats(hunt.me).corrections, 0, "the client foresees the misses");
}

#[test]
fn the_client_predicts_its_hits_the_same_way_in_every_replay() {
    let mut hunt = Hunt::new(Config::new(), lossless(3));
    hunt.fire(20, 60, |_| ());
    assert_eq!(hunt.sim.stats(hunt.me).corrections, 0);

    hunt.fire(20, 60, |hunter| hunter.shoves += 1);
    assert_eq!((hunt.actual().hits, hunt.actual().flaps_matched), (40, 40));
    let sightings = &hunt.sim.client(hunt.me).get(hunt.hunter).unwrap().sightings;
    assert!(sightings.len() > 100 && sightings.iter().all(|it| (it.then - it.aim).abs() < RADIUS));
}

#[test]
fn a_field_that_does_not_blend_is_rewound_in_a_replay_too() {
    let mut hunt = Hunt::new(Config::new(), lossless(4));
    let mut matched = 0;
    for count in 0..100 {
        let aim = hunt.aim(count % 10 == 0);
        hunt.sim.client(hunt.me).set_input(hunt.hunter, aim);
        hunt.actual().shoves += 1;
        hunt.sim.step();
        let now = hunt.sim.client(hunt.me).get(hunt.hunter).unwrap().flaps_matched;
        assert!(now >= std::mem::replace(&mut matched, now));
    }
    assert_eq!(matched, 10);
}

#[test]
fn an_rpc_rewinds_to_when_it_was_sent() {
    let mut hunt = Hunt::new(Config::new(), lossy(5));
    for _ in 0..20 {
        let at = hunt.aim(false).at;
        hunt.sim.client(hunt.me).send_rpc(hunt.hunter, Hunter::shoot_rpc(at));
        (0..13).for_each(|_| hunt.sim.advance(frame(144)));
    }
    run(&mut hunt.sim, 30);
    let hunter = hunt.actual();
    assert_eq!(hunter.hits, 20, "{:?}", hunter.sightings);
}

#[test]
fn an_entity_with_no_input_rewinds_with_its_owner_but_not_what_the_owner_predicts() {
    let mut hunt = Hunt::new(Config::new(), lossless(6));
    let dog = spawn_for::<Dog>(&mut hunt.sim, hunt.me);
    hunt.fire(0, 60, |_| ());
    let dog = hunt.sim.server().get(dog).unwrap();
    assert!(dog.lag > 5);
    assert_eq!(dog.masters_steps[0], dog.masters_steps[1]);
}

#[test]
fn a_bot_shoots_in_the_present() {
    let mut hunt = Hunt::new(Config::new(), lossy(7));
    let server = hunt.sim.server();
    let (bot, at) = (server.spawn::<Hunter>(|_| ()), duck(server).unwrap().x + 1.0);
    server.set_input(bot, Aim { at, flaps: 0, fire: true });
    hunt.sim.step();
    assert_eq!(hunt.sim.server().get(bot).unwrap().hits, 1);
}

#[test]
fn a_teleport_is_never_rewound_into_the_gap() {
    let mut hunt = Hunt::new(Config::new(), lossless(8));
    for count in 0..300 {
        if count % 7 == 0 {
            let server = hunt.sim.server();
            let (target, duck) = server.iter_mut::<Duck>().next().unwrap();
            duck.x += 1000.0;
            server.teleport(target);
        }
        let aim = hunt.aim(true);
        hunt.sim.client(hunt.me).set_input(hunt.hunter, aim);
        hunt.sim.advance(frame(60));
    }
    let sightings = &hunt.actual().sightings;
    assert!(sightings.len() > 200 && sightings.iter().all(|it| (it.then - it.aim).abs() < 3.0));
}
