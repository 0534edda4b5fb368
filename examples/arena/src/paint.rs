//! Colours and soft shapes.

use macroquad::prelude::*;

pub const INK: Color = Color::new(0.86, 0.91, 1.0, 1.0);
pub const FAINT: Color = Color::new(0.47, 0.55, 0.72, 1.0);
pub const NIGHT: Color = Color::new(0.025, 0.03, 0.06, 1.0);

const LIVERIES: [(&str, u32); 8] = [
    ("Coral", 0xff5d73),
    ("Amber", 0xffb638),
    ("Lime", 0x8cf04a),
    ("Violet", 0xb07cff),
    ("Rose", 0xff6fd8),
    ("Aqua", 0x35e2ff),
    ("Mint", 0x4cf5b8),
    ("Cobalt", 0x5c8dff),
];

fn livery(pilot: u32) -> (&'static str, u32) {
    LIVERIES[pilot.wrapping_sub(1) as usize % LIVERIES.len()]
}

pub fn colour_of(pilot: u32) -> Color {
    Color::from_hex(livery(pilot).1)
}

pub fn name_of(pilot: u32) -> String {
    format!("{} {pilot}", livery(pilot).0)
}

/// A disc that fades from `colour` at its centre to nothing at its rim.
pub fn glow(centre: Vec2, radius: f32, colour: Color) {
    const SIDES: u16 = 16;
    let vertex = |at: Vec2, colour| Vertex::new(at.x, at.y, 0.0, 0.0, 0.0, colour);
    let rim = (0..SIDES).map(|side| {
        let direction =
            Vec2::from_angle(f32::from(side) * std::f32::consts::TAU / f32::from(SIDES));
        vertex(centre + direction * radius, colour.with_alpha(0.0))
    });
    draw_mesh(&Mesh {
        vertices: rim.chain([vertex(centre, colour)]).collect(),
        indices: (0..SIDES).flat_map(|side| [SIDES, side, (side + 1) % SIDES]).collect(),
        texture: None,
    });
}

pub fn line(from: Vec2, to: Vec2, width: f32, colour: Color) {
    draw_line(from.x, from.y, to.x, to.y, width, colour);
}

pub fn ring(centre: Vec2, radius: f32, width: f32, colour: Color) {
    draw_poly_lines(centre.x, centre.y, 48, radius, 0.0, width, colour);
}
