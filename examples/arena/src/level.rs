//! The arena's shape: a rectangle round the origin, with round pillars.

use macroquad::math::{Vec2, vec2};

pub const HALF_SIZE: Vec2 = vec2(600.0, 330.0);

/// Each pillar's centre and radius.
pub const PILLARS: [(Vec2, f32); 7] = [
    (vec2(0.0, 0.0), 58.0),
    (vec2(-330.0, -120.0), 42.0),
    (vec2(330.0, 120.0), 42.0),
    (vec2(-260.0, 160.0), 32.0),
    (vec2(260.0, -160.0), 32.0),
    (vec2(-70.0, -215.0), 24.0),
    (vec2(70.0, 215.0), 24.0),
];

/// Points along the edge, each a golden angle from the one before, so that neighbours are far apart.
pub fn spawn_point(number: u64) -> Vec2 {
    Vec2::from_angle((number % 1000) as f32 * 2.399_963) * HALF_SIZE * 0.88
}

/// The nearest place to `position` where a circle touches no wall or pillar.
pub fn keep_clear(position: Vec2, radius: f32) -> Vec2 {
    let inside = position.clamp(radius - HALF_SIZE, HALF_SIZE - radius);
    let touched = PILLARS.iter().find(|(centre, size)| inside.distance(*centre) < size + radius);
    touched.map_or(inside, |&(centre, size)| {
        centre + (inside - centre).try_normalize().unwrap_or(Vec2::X) * (size + radius)
    })
}

/// How far a ray goes before it meets a wall or a pillar.
pub fn distance_to_wall(from: Vec2, direction: Vec2) -> f32 {
    let edge = ((HALF_SIZE - from * direction.signum()) / direction.abs()).to_array();
    let pillars = PILLARS.map(|(centre, size)| distance_to_circle(from, direction, centre, size));
    edge.into_iter().chain(pillars).fold(f32::INFINITY, f32::min).max(0.0)
}

/// How far a ray goes before it is in a circle: infinity if it misses.
pub fn distance_to_circle(from: Vec2, direction: Vec2, centre: Vec2, radius: f32) -> f32 {
    let (along, aside) = (direction.dot(centre - from), direction.perp_dot(centre - from));
    if along < 0.0 || aside.abs() > radius {
        return f32::INFINITY;
    }
    (along - (radius * radius - aside * aside).sqrt()).max(0.0)
}
