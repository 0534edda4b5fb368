//! A small shooter: eight ships that swerve at random, and their bolts.

use super::Actor;
use crate::model::Rng;

pub const PLAYERS: usize = 8;
pub const TICK_RATE: u32 = 50;
pub const STEP: f64 = 1.0 / 64.0;

const TICKS: usize = 1000;
const TS: f32 = 1.0 / TICK_RATE as f32;
const HALF_SIZE: f32 = 500.0;
const SHIP_SPEED: f32 = 290.0;
const ACCELERATION: f32 = 1700.0;
const BOLT_SPEED: f32 = 760.0;
const HIT_RADIUS: f32 = 18.0;

/// A ship or a bolt in one frame.
#[derive(Clone, Copy, Debug)]
pub struct Craft {
    id: u64,
    pub pilot: u8,
    pub position: [f32; 2],
    pub heading: f32,
    /// `None` for a bolt.
    pub health: Option<u8>,
    velocity: [f32; 2],
}

impl Actor for Craft {
    fn id(&self) -> u64 {
        self.id
    }
}

impl Craft {
    fn fly(&mut self) {
        self.position = [0, 1].map(|axis| self.position[axis] + self.velocity[axis] * TS);
    }

    fn steer(&mut self, course: [f32; 2]) {
        let change = [0, 1].map(|axis| course[axis] - self.velocity[axis]);
        let share = (ACCELERATION * TS / change[0].hypot(change[1])).min(1.0);
        self.velocity = [0, 1].map(|axis| self.velocity[axis] + change[axis] * share);
    }

    fn offset_to(&self, other: &Self) -> [f32; 2] {
        [0, 1].map(|axis| other.position[axis] - self.position[axis])
    }

    fn hits(&self, ship: &Self) -> bool {
        let [x, y] = self.offset_to(ship);
        ship.pilot != self.pilot && x.hypot(y) < HIT_RADIUS
    }
}

/// Twenty seconds of it.
pub fn frames() -> Vec<Vec<Craft>> {
    let mut rng = Rng::seeded();
    let launch = |pilot: u8| {
        let [x, y, heading] = rng.vector(HALF_SIZE);
        let (position, health) = ([x, y], Some(100));
        Craft { id: pilot.into(), pilot, position, heading, health, velocity: [0.0; 2] }
    };
    let mut ships: Vec<_> = (0..PLAYERS as u8).map(launch).collect();
    let mut courses = [[0.0; 2]; PLAYERS];
    let mut bolts = Vec::<Craft>::new();
    let play = |tick: usize| {
        bolts.retain_mut(|bolt| {
            bolt.fly();
            let Some(ship) = ships.iter_mut().find(|ship| bolt.hits(ship)) else {
                return bolt.position.iter().all(|along| along.abs() < HALF_SIZE);
            };
            ship.health = ship.health.map(|health| health.checked_sub(12).unwrap_or(100));
            false
        });
        for pilot in 0..PLAYERS {
            let [x, y] = ships[pilot].offset_to(&ships[(pilot + 1) % PLAYERS]);
            let (ship, [across, along, shake]) = (&mut ships[pilot], rng.vector(1.0));
            if rng.below(20) == 0 {
                let inward = ship.position.map(|along| -along / HALF_SIZE);
                let angle = (along + inward[1]).atan2(across + inward[0]);
                courses[pilot] = [angle.cos(), angle.sin()].map(|part| part * SHIP_SPEED);
            }
            ship.steer(courses[pilot]);
            ship.fly();
            ship.heading = y.atan2(x) + shake * 0.05;
            if (tick + pilot).is_multiple_of(8) && rng.below(2) == 0 {
                let velocity = [ship.heading.cos(), ship.heading.sin()].map(|it| it * BOLT_SPEED);
                let id = ((tick + 1) * PLAYERS + pilot) as u64;
                bolts.push(Craft { id, health: None, velocity, ..*ship });
            }
        }
        [&ships[..], &bolts].concat()
    };
    (0..TICKS).map(play).collect()
}
