//! Draws the yard from above as the drive left it, with the robot's path and its events.

use std::fmt::{self, Write};

use entity_core::prelude::*;
use entity_rapier::dim3::{Transform, rapier::prelude::*};

use crate::robot::{Moment, RADIUS};
use crate::yard::{Cargo, Fixture};

const PIXELS_PER_METRE: f32 = 56.0;
const TOP_LEFT: Vector = Vector::new(-1.0, 0.0, -4.2);
const WIDTH: usize = 900;
const YARD_HEIGHT: usize = 380;
const LINE_HEIGHT: usize = 20;
const PATH_COLOUR: &str = "#1c64c4";

pub fn draw(world: &World, path: &[Vector], moments: &[Moment]) -> Result<String, fmt::Error> {
    let height = YARD_HEIGHT + LINE_HEIGHT * (moments.len() + 1);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {WIDTH} {height}' \
         font-family='sans-serif' font-size='13' text-anchor='middle'>\n\
         <rect width='{WIDTH}' height='{height}' fill='white'/>\n\
         <rect width='{WIDTH}' height='{YARD_HEIGHT}' fill='#f3f1ec'/>\n"
    );
    for (entity, fixture) in world.iter::<Fixture>().filter(|(_, it)| it.centre.y > 0.0) {
        let place = Transform { translation: fixture.centre, ..Transform::default() };
        let colour = if fixture.sensor { "#b5e0bb" } else { "#5b6068" };
        draw_box(&mut svg, place, fixture.half_size, colour, world.tag(entity))?;
    }
    for (entity, cargo) in world.iter::<Cargo>() {
        draw_box(&mut svg, cargo.transform, cargo.half_size, "#dba55c", world.tag(entity))?;
    }

    // One dot for each camera frame, so they crowd where the robot is slow.
    for (x, y) in path.iter().copied().map(pixel) {
        writeln!(svg, "<circle cx='{x:.1}' cy='{y:.1}' r='1.5' fill='{PATH_COLOUR}'/>")?;
    }
    if let Some((x, y)) = path.last().copied().map(pixel) {
        let radius = RADIUS * PIXELS_PER_METRE;
        writeln!(svg, "<circle cx='{x:.1}' cy='{y:.1}' r='{radius:.1}' fill='{PATH_COLOUR}'/>")?;
        writeln!(svg, "<text x='{x:.1}' y='{:.1}'>robot</text>", y - radius - 6.0)?;
    }

    for (number, Moment { place, text }) in (1..).zip(moments) {
        let line = (YARD_HEIGHT + LINE_HEIGHT * number) as f32;
        for (x, y) in [pixel(*place), (20.0, line)] {
            writeln!(svg, "<circle cx='{x:.1}' cy='{y:.1}' r='8' fill='#c8372d'/>")?;
            writeln!(svg, "<text x='{x:.1}' y='{y:.1}' dy='4.5' fill='white'>{number}</text>")?;
        }
        writeln!(svg, "<text x='36' y='{line}' dy='4.5' text-anchor='start'>{text}</text>")?;
    }
    Ok(svg + "</svg>\n")
}

fn draw_box(
    svg: &mut String,
    place: Transform,
    half_size: Vector,
    colour: &str,
    label: Option<&str>,
) -> fmt::Result {
    let corner = |(x, z)| pixel(Pose::from(place) * (half_size * Vector::new(x, 0.0, z)));
    let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(corner);
    let points = corners.map(|(x, y)| format!("{x:.1},{y:.1}")).join(" ");
    writeln!(svg, "<polygon points='{points}' fill='{colour}'/>")?;

    // Above the box or below it, whichever is away from the road.
    let rows = corners.iter().map(|&(_, y)| y);
    let y = if place.translation.z < 0.5 {
        rows.fold(f32::MAX, f32::min) - 6.0
    } else {
        rows.fold(f32::MIN, f32::max) + 16.0
    };
    let (x, _) = pixel(place.translation);
    writeln!(svg, "<text x='{x:.1}' y='{y:.1}'>{}</text>", label.unwrap_or_default())
}

fn pixel(point: Vector) -> (f32, f32) {
    let offset = (point - TOP_LEFT) * PIXELS_PER_METRE;
    (offset.x, offset.z)
}
