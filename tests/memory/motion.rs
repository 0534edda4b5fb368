//! The bytes of motion like a game's: bodies that tumble, and players who swerve and shoot. Each bound
//! sits just above today's figure.

use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use fastrand::Rng;
use glam034::{Quat, Vec2, Vec3};

fn links() -> [Link; 2] {
    [Link::perfect(), Link::perfect().latency(Duration::from_millis(50)).loss(0.02).seed(1)]
}

#[track_caller]
fn assert_within<const N: usize>(bytes: [f64; N], most: [f64; N]) {
    assert!(
        bytes.iter().zip(most).all(|(&bytes, most)| bytes <= most),
        "{bytes:?} is over {most:?}"
    );
}

/// It falls and bounces, and each bounce sets it spinning another way.
#[entity]
struct Crate {
    #[sync(quantize = 0.01, interpolate)]
    position: Vec3,
    #[sync(quantize = 0.002, interpolate)]
    rotation: Quat,
    velocity: Vec3,
    spin: Vec3,
    #[init(Rng::with_seed(0))]
    rng: Rng,
}

#[entity]
impl Crate {
    fn on_update(&mut self, ts: f32) {
        self.velocity.z -= 9.8 * ts;
        self.position += self.velocity * ts;
        self.rotation = (Quat::from_scaled_axis(self.spin * ts) * self.rotation).normalize();
        if self.position.z < 0.0 {
            let mut random = || Vec3::from_array([(); 3].map(|()| self.rng.f32() * 2.0 - 1.0));
            (self.velocity, self.spin) = (random() * 4.0 + Vec3::Z * 8.0, random() * 5.0);
            self.position.z = 0.0;
        }
    }
}

#[test]
fn tumbling_bodies_stay_within_their_bytes() {
    const TICKS: u32 = 200;
    let bytes_a_body = |bodies: u32, link: Link| {
        let mut sim =
            Sim::new(|| World::builder().runner("fixed", 20).register::<Crate>()).unwrap();
        for seed in 0..bodies {
            sim.server().spawn::<Crate>(|it| it.rng = Rng::with_seed(seed.into()));
        }
        let client = sim.connect(link);
        (0..20).for_each(|_| sim.step());
        let before = sim.bytes_sent(client);
        (0..TICKS).for_each(|_| sim.step());
        (sim.bytes_sent(client) - before) as f64 / f64::from(bodies * TICKS)
    };
    let [perfect, rough] = links();
    let cases = [(7, perfect), (7, rough), (140, rough)];
    assert_within(cases.map(|(bodies, link)| bytes_a_body(bodies, link)), [3.6, 6.0, 4.3]);
}

#[derive(Default, SyncValue)]
struct Controls {
    #[sync(quantize = 0.002)]
    aim: f32,
    fire: bool,
}

#[entity(input = Controls)]
struct Ship {
    #[sync(quantize = 0.01, interpolate)]
    position: Vec2,
}

#[entity]
impl Ship {
    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        let Some(Controls { aim, fire }) = ctx.input() else { return };
        let (position, direction) = (self.position, Vec2::from_angle(aim));
        self.position += direction * 30.0 * ts;
        if fire {
            ctx.spawn_predicted::<Bolt>(|it| (it.position, it.direction) = (position, direction));
        }
    }
}

#[entity(predicted)]
struct Bolt {
    #[sync(quantize = 0.01, interpolate)]
    position: Vec2,
    #[sync(quantize = 0.01)]
    direction: Vec2,
    #[rollback]
    age: u8,
}

#[entity]
impl Bolt {
    fn on_update(&mut self, ctx: &mut Ctx<Self>, ts: f32) {
        self.position += self.direction * 200.0 * ts;
        self.age += 1;
        if self.age == 25 {
            ctx.destroy(ctx.me());
        }
    }
}

#[test]
fn eight_players_who_shoot_stay_within_their_bytes_both_ways() {
    const TICKS: u32 = 500;
    let bytes = links().map(|link| {
        let mut sim = Sim::new(|| World::builder().register::<Ship>().register::<Bolt>()).unwrap();
        let mut players = [(); 8].map(|()| {
            let (client, ship) = (sim.connect(link), sim.server().spawn::<Ship>(|_| ()));
            sim.server().set_owner(ship, client);
            (client, ship, 0.0)
        });
        let mut rng = Rng::with_seed(1);
        for _ in 0..TICKS {
            for (client, ship, aim) in &mut players {
                *aim += rng.f32() * 0.3 - 0.15;
                sim.client(*client)
                    .set_input(*ship, Controls { aim: *aim, fire: rng.u8(..16) == 0 });
            }
            sim.step();
        }
        assert!(sim.server().iter::<Bolt>().count() > 5);
        let stats = sim.stats(players[0].0);
        [stats.bytes_received, stats.bytes_sent].map(|bytes| bytes as f64 / f64::from(TICKS))
    });
    assert_within(bytes.concat().try_into().unwrap(), [55.5, 17.0, 87.5, 25.5]);
}

#[test]
fn a_world_where_nothing_changes_costs_no_more_after_ten_minutes() {
    let bytes_a_second = links().map(|link| {
        let mut sim = Sim::new(|| World::builder().register::<Ship>().register::<Bolt>()).unwrap();
        sim.server().spawn::<Ship>(|_| ());
        let client = sim.connect(link);
        (0..10 * 60 * 50).for_each(|_| sim.step());
        let before = sim.bytes_sent(client);
        (0..20 * 50).for_each(|_| sim.step());
        (sim.bytes_sent(client) - before) as f64 / 20.0
    });
    assert_within(bytes_a_second, [250.0, 275.0]);
}
