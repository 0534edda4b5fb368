//! How the arena and its entities look.

use std::f32::consts::TAU;

use entity_core::prelude::*;
use macroquad::prelude::*;

use crate::effect::{Effect, Look};
use crate::game::{Bolt, FULL_HEALTH, RAIL_RELOAD, SHIP_RADIUS, Ship};
use crate::level::{self, HALF_SIZE, PILLARS};
use crate::noise::noise;
use crate::paint::{INK, NIGHT, colour_of, glow, line, ring};
use crate::sides;

const FLOOR: Color = Color::new(0.05, 0.065, 0.125, 1.0);
const EDGE: Color = Color::new(0.27, 0.42, 0.85, 1.0);

/// Anything that can be seen.
#[entity]
pub trait Draw {
    fn draw(&self);
}

/// Draws a client's world. Inside `interpolated`, positions and angles lie between two ticks.
pub fn scene(world: &mut World) {
    clear_background(NIGHT);
    set_camera(&camera());
    arena();
    world.interpolated(|world| {
        if let Some(mine) = sides::my_ship(world).and_then(|ship| world.get(ship)) {
            sights(world, mine);
        }
        for (_, entity) in world.iter::<dyn Draw>() {
            entity.draw();
        }
    });
    set_default_camera();
}

/// Fits the arena in the window, with room above and below for the overlay.
pub fn camera() -> Camera2D {
    let half_window = vec2(screen_width(), screen_height()) / 2.0;
    let scale = ((half_window - vec2(20.0, 56.0)) / HALF_SIZE).min_element().max(0.1);
    Camera2D {
        zoom: scale / half_window,
        offset: vec2(0.0, -16.0) / half_window,
        ..Camera2D::default()
    }
}

fn arena() {
    let Vec2 { x, y } = HALF_SIZE;
    draw_rectangle(-x, -y, 2.0 * x, 2.0 * y, FLOOR);
    for column in (0..2 * x as u16).step_by(60).map(|column| f32::from(column) - x) {
        line(vec2(column, -y), vec2(column, y), 1.0, EDGE.with_alpha(0.13));
    }
    for row in (0..2 * y as u16).step_by(60).map(|row| f32::from(row) - y) {
        line(vec2(-x, row), vec2(x, row), 1.0, EDGE.with_alpha(0.13));
    }
    draw_rectangle_lines(-x - 2.0, -y - 2.0, 2.0 * x + 4.0, 2.0 * y + 4.0, 4.0, EDGE);
    for (centre, radius) in PILLARS {
        glow(centre, radius * 1.9, EDGE.with_alpha(0.45));
        draw_poly(centre.x, centre.y, 48, radius, 0.0, NIGHT);
        ring(centre, radius - 2.0, 2.0, EDGE);
        draw_poly_lines(centre.x, centre.y, 6, radius * 0.55, 30.0, 1.5, EDGE.with_alpha(0.4));
    }
}

/// Marks the player's own ship, with a ring that fills as its rail reloads.
fn sights(world: &World, ship: &Ship) {
    if ship.wrecked {
        return;
    }
    let (at, direction) = (ship.position, Vec2::from_angle(ship.aim));
    let end = at + direction * level::distance_to_wall(at, direction);
    line(at, end, 1.0, colour_of(ship.pilot).with_alpha(0.22));
    let charge = 1.0 - ship.rail_reload.remaining(world).div_duration_f32(RAIL_RELOAD);
    let colour = INK.with_alpha(if ship.rail_reload.is_running(world) { 0.4 } else { 0.9 });
    draw_arc(at.x, at.y, 48, SHIP_RADIUS + 10.0, -90.0, 2.0, 360.0 * charge, colour);
}

impl Draw for Ship {
    fn draw(&self) {
        if self.wrecked {
            return;
        }
        let (colour, heading) = (colour_of(self.pilot), Vec2::from_angle(self.aim));
        let point = |x, y| self.position + heading.rotate(vec2(x, y)) * SHIP_RADIUS;
        let (nose, tail) = (point(1.25, 0.0), point(-0.45, 0.0));
        glow(self.position, SHIP_RADIUS * 3.2, colour.with_alpha(0.32));
        glow(point(-0.75, 0.0), SHIP_RADIUS * 0.6, WHITE);
        let shaded = Color::new(colour.r * 0.65, colour.g * 0.65, colour.b * 0.65, 1.0);
        for (wing, fill) in [(point(-0.9, -0.9), colour), (point(-0.9, 0.9), shaded)] {
            draw_triangle(nose, wing, tail, fill);
            line(nose, wing, 1.5, INK);
        }

        let bar = (self.position + vec2(-SHIP_RADIUS, -SHIP_RADIUS - 20.0)).max(-HALF_SIZE);
        let health = f32::from(self.health) / f32::from(FULL_HEALTH);
        line(bar, bar + Vec2::X * 2.0 * SHIP_RADIUS, 4.0, INK.with_alpha(0.18));
        line(bar, bar + Vec2::X * 2.0 * SHIP_RADIUS * health, 4.0, colour);
    }
}

impl Draw for Bolt {
    fn draw(&self) {
        let (colour, back) = (colour_of(self.pilot), |by: f32| self.position - self.direction * by);
        let side = self.direction.perp() * 3.0;
        glow(self.position, 18.0, colour.with_alpha(0.55));
        draw_triangle(self.position + side, self.position - side, back(34.0), colour);
        line(back(-2.0), back(9.0), 2.5, WHITE);
    }
}

impl Draw for Effect {
    fn draw(&self) {
        let (at, left) = (self.position, 1.0 - self.age);
        let (colour, spread) = (colour_of(self.pilot), 1.0 - left.powi(3));
        let sparks = |count: u32, reach: f32| {
            for spark in 0..count {
                let chance = |name| noise((at.x.to_bits(), spark, name));
                let flight = Vec2::from_angle(chance("way") * TAU) * reach * (0.3 + chance("far"));
                let (head, tail) = (flight * spread, flight * spread * (1.0 - 0.4 * left));
                line(at + tail, at + head, 2.0, colour.with_alpha(left));
            }
        };
        match self.look {
            Look::Sparks => {
                glow(at, 22.0, colour.with_alpha(0.7 * left));
                sparks(7, 26.0);
            }
            Look::Shield => {
                glow(at, SHIP_RADIUS * 2.0, WHITE.with_alpha(0.6 * left * left));
                ring(at, SHIP_RADIUS + 12.0 * spread, 2.0, colour.with_alpha(left));
            }
            Look::Blast => {
                glow(at, 130.0, colour.with_alpha(0.8 * left));
                glow(at, 60.0 * left, WHITE.with_alpha(left));
                ring(at, 95.0 * spread, 5.0 * left, colour.with_alpha(left));
                sparks(36, 110.0);
            }
            Look::Beam { from } => {
                line(from, at, 16.0 * left, colour.with_alpha(0.22 * left));
                line(from, at, 7.0 * left, colour.with_alpha(left));
                line(from, at, 2.5 * left, WHITE.with_alpha(left));
                glow(at, 46.0, colour.with_alpha(left));
                sparks(12, 44.0);
            }
        }
    }
}
