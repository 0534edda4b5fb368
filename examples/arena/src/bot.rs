//! A pilot that plays through the same [`Controls`] as a person.

use std::f32::consts::TAU;

use entity_core::prelude::*;
use entity_net::prelude::*;
use macroquad::math::Vec2;

use crate::game::{Controls, Ship};
use crate::level;
use crate::noise::noise;

/// Flies a ship that has no owner, on the server.
#[entity(local)]
pub struct Bot {
    #[init(EntityRef::dangling())]
    pub ship: EntityRef<Ship>,
}

#[entity]
impl Bot {
    #[phase(Control, priority = -1)]
    fn fly(&mut self, ctx: &mut Ctx<Self>) {
        let controls = decide(ctx, self.ship, 0);
        ctx.set_input(self.ship, controls);
    }
}

/// Circles the nearest enemy and shoots at it, not too well.
pub fn decide(scope: &impl Scope, ship: EntityRef<Ship>, seed: u64) -> Controls {
    let Some(me) = scope.get(ship) else { return Controls::default() };
    let whim = |name: &str, ticks: u64| {
        noise((seed, me.pilot, name, (scope.tick() + u64::from(me.pilot) * 17) / ticks))
    };
    let wander = Vec2::from_angle(whim("wander", 45) * TAU);
    let enemies = scope.iter::<Ship>().filter(|&(id, other)| id != ship && !other.wrecked);
    let offsets = enemies.map(|(_, enemy)| enemy.position - me.position);
    let Some(offset) = offsets.min_by(|a, b| a.length().total_cmp(&b.length())) else {
        return Controls { thrust: wander, aim: wander.to_angle(), ..Controls::default() };
    };

    let (toward, distance) = (offset.normalize_or_zero(), offset.length());
    let approach = toward * ((distance - 280.0) / 120.0).clamp(-1.0, 1.0);
    let circle = toward.perp() * (whim("circle", 80) - 0.5).signum();
    let inward = -me.position / level::HALF_SIZE * 0.7;
    let in_sight = level::distance_to_wall(me.position, toward) > distance;
    let sway = (scope.time().as_secs_f32() * 3.0 + me.pilot as f32).sin() * 0.16;
    Controls {
        thrust: (approach + circle + inward + wander * 0.6).normalize_or_zero(),
        aim: toward.to_angle() + sway,
        fire: in_sight && whim("fire", 25) < 0.75,
        rail: in_sight && whim("rail", 1) < 0.015,
    }
}
