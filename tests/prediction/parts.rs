//! A part's fields keep their own options in a predicted class.

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::rig::{TICK, lossless, run, spawn_for};

#[entity(part)]
struct Body {
    #[sync(quantize = 0.01, interpolate, rewind)]
    x: f32,
    #[sync(predict = false)]
    #[init(100)]
    health: u16,
    #[rollback]
    strides: u32,
    wounds: Vec<u16>,
    /// The other bodies, as this one's owner saw them.
    sighted: Vec<f32>,
}

#[entity]
impl Body {
    fn on_update(&mut self) {
        self.strides += 1;
        self.x += 1.0;
    }

    #[on_change(health)]
    fn bleed(&mut self, change: Change<u16>) {
        self.wounds.push(*change.current());
    }

    #[rpc(server)]
    fn look(&mut self, ctx: &mut Ctx<Self>) {
        self.sighted = ctx.rewind(|past| past.iter::<Self>().map(|(_, it)| it.x).collect());
    }
}

#[entity(predicted)]
struct Hero {
    #[sync]
    level: u8,
    #[part]
    body: Body,
}

#[entity]
struct Wolf(#[part] Body);

fn playing() -> (Sim, ClientId, EntityRef<Body>) {
    let mut sim = Sim::new(|| World::builder().register::<Hero>().register::<Wolf>()).unwrap();
    sim.check_replays(true);
    let me = sim.connect(lossless(1));
    let hero = spawn_for::<Hero>(&mut sim, me).upcast();
    run(&mut sim, 100);
    (sim, me, hero)
}

#[test]
fn a_field_that_is_left_to_the_server_causes_no_rollback() {
    let (mut sim, me, hero) = playing();
    let corrections = sim.stats(me).corrections;
    for _ in 0..10 {
        sim.server().get_mut(hero).unwrap().health -= 5;
        run(&mut sim, 20);
    }
    assert_eq!(sim.stats(me).corrections, corrections);
    let wounds: Vec<u16> = (0..=10).map(|bites| 100 - 5 * bites).collect();
    assert_eq!(sim.client(me).get(hero).unwrap().wounds, wounds);
}

#[test]
fn a_correction_restores_a_parts_rollback_fields() {
    let (mut sim, me, hero) = playing();
    let unstepped = |world: &World| world.tick() - u64::from(world.get(hero).unwrap().strides);
    let (before, corrections) = (unstepped(sim.client(me)), sim.stats(me).corrections);
    sim.server().get_mut(hero).unwrap().x += 50.0;
    run(&mut sim, 50);
    assert_eq!((unstepped(sim.client(me)), sim.stats(me).corrections), (before, corrections + 1));
}

#[test]
fn a_part_is_drawn_between_ticks_and_rewound_to_what_was_drawn() {
    let (mut sim, me, hero) = playing();
    let wolf: EntityRef<Body> = sim.server().spawn::<Wolf>(|_| ()).upcast();
    run(&mut sim, 50);
    let mut drawn = Vec::new();
    for _ in 0..8 {
        sim.advance(TICK / 4);
        drawn.push(sim.client(me).interpolated(|world| world.get(wolf).unwrap().x));
    }
    assert!(drawn.windows(2).all(|pair| (0.1..0.5).contains(&(pair[1] - pair[0]))), "{drawn:?}");

    sim.client(me).send_rpc(hero, Body::look_rpc());
    run(&mut sim, 20);
    let sighted = &sim.server().get(hero).unwrap().sighted;
    assert!(sighted.len() == 1 && (sighted[0] - drawn[7]).abs() < 0.05, "{sighted:?} {drawn:?}");
}
