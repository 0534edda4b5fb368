//! What the Tab key shows: the entity under the cursor, the last mispredictions, and the link's past.

use std::collections::VecDeque;
use std::time::Duration;

use entity_core::Listener;
use entity_core::prelude::*;
use entity_net::{LinkStats, Mispredicted};
use macroquad::prelude::*;

use crate::game::{Bolt, SHIP_RADIUS, Ship};
use crate::overlay::{MARGIN, SMALL};
use crate::paint::{FAINT, INK, NIGHT, line, ring};
use crate::{draw, sides};

/// How near the cursor must come to an entity.
const REACH: f32 = 2.0 * SHIP_RADIUS;

const MOST_MISPREDICTIONS: usize = 5;

/// The graphs cover half a minute.
const SAMPLE_TIME: Duration = Duration::from_millis(250);
const MOST_SAMPLES: usize = 120;

const PANEL_WIDTH: f32 = 400.0;
const GRAPH_HEIGHT: f32 = 96.0;
const PADDING: f32 = 10.0;
const LINE_HEIGHT: f32 = 16.0;

/// The link's figures over one [`SAMPLE_TIME`].
#[derive(Clone, Copy)]
struct Sample {
    down_kb_per_s: f32,
    up_kb_per_s: f32,
    round_trip_ms: f32,
}

/// A line of a graph: its name, its colour, and its value in a sample.
type Curve = (&'static str, Color, fn(&Sample) -> f32);

/// It keeps its records while it is closed too, so that it can be opened after something odd.
pub struct Inspector {
    is_open: bool,
    /// It stays when the cursor moves on, since ships do not hold still.
    picked: Option<EntityRef>,
    listener: Listener<Mispredicted>,
    mispredictions: VecDeque<Mispredicted>,
    samples: VecDeque<Sample>,
    last_sampled: LinkStats,
    unsampled: Duration,
}

impl Inspector {
    pub fn new(world: &mut World) -> Self {
        Self {
            is_open: false,
            picked: None,
            listener: world.listen(),
            mispredictions: VecDeque::new(),
            samples: VecDeque::new(),
            last_sampled: LinkStats::default(),
            unsampled: Duration::ZERO,
        }
    }

    pub fn update(&mut self, stats: &LinkStats, elapsed: Duration) {
        self.is_open ^= is_key_pressed(KeyCode::Tab);
        for (_, wrong) in self.listener.drain() {
            self.mispredictions.push_front(wrong);
        }
        self.mispredictions.truncate(MOST_MISPREDICTIONS);

        self.unsampled += elapsed;
        if self.unsampled >= SAMPLE_TIME {
            let seconds = std::mem::take(&mut self.unsampled).as_secs_f32();
            let last = std::mem::replace(&mut self.last_sampled, stats.clone());
            let rate = |bytes: u64| bytes as f32 / 1000.0 / seconds;
            self.samples.push_front(Sample {
                down_kb_per_s: rate(stats.bytes_received - last.bytes_received),
                up_kb_per_s: rate(stats.bytes_sent - last.bytes_sent),
                round_trip_ms: stats.round_trip.as_secs_f32() * 1000.0,
            });
            self.samples.truncate(MOST_SAMPLES);
        }
    }

    pub fn draw(&mut self, world: &mut World) {
        if !self.is_open {
            return;
        }
        let left = screen_width() - MARGIN - PANEL_WIDTH;
        let graph_at = |row: f32| {
            Rect::new(left, 80.0 + row * (GRAPH_HEIGHT + PADDING), PANEL_WIDTH, GRAPH_HEIGHT)
        };
        let bandwidth: [Curve; 2] =
            [("DOWN", SKYBLUE, |it| it.down_kb_per_s), ("UP", ORANGE, |it| it.up_kb_per_s)];
        self.draw_graph(graph_at(0.0), "kB/s", &bandwidth);
        self.draw_graph(graph_at(1.0), "ms", &[("ROUND TRIP", GREEN, |it| it.round_trip_ms)]);
        self.draw_entity(world, graph_at(2.0).point());
        self.draw_mispredictions(left - PADDING - MARGIN);
    }

    /// Shows the entity that the cursor was over last, or else the player's own ship.
    fn draw_entity(&mut self, world: &mut World, corner: Vec2) {
        let places = world.interpolated(drawn_places);
        let cursor = draw::camera().screen_to_world(mouse_position().into());
        let own_ship = sides::my_ship(world).map(|ship| EntityRef::from_id(ship.id()));
        let still_picked = self.picked.and_then(|picked| world.cast(picked));
        let still_alive = still_picked.filter(|&picked| world.is_alive(picked));
        self.picked = nearest(&places, cursor).or(still_alive).or(own_ship);

        let Some(inspection) = self.picked.and_then(|picked| world.inspect(picked)) else { return };
        if let Some(&(_, place)) = places.iter().find(|(entity, _)| *entity == inspection.entity) {
            ring(draw::camera().world_to_screen(place), REACH, 1.5, GOLD);
        }
        let lines = wrap(&inspection.to_string(), PANEL_WIDTH);
        draw_panel(corner, PANEL_WIDTH, "UNDER THE CURSOR", &lines);
    }

    fn draw_mispredictions(&self, width: f32) {
        let texts = self.mispredictions.iter().map(ToString::to_string);
        let mut lines: Vec<_> = texts.flat_map(|text| wrap(&text, width)).collect();
        if lines.is_empty() {
            lines.push("none yet".to_owned());
        }
        let corner = vec2(MARGIN, screen_height() - 44.0 - panel_height(&lines));
        draw_panel(corner, width, "MISPREDICTIONS, NEWEST FIRST", &lines);
    }

    /// The newest sample is at the right, and the top is a round number above the highest.
    fn draw_graph(&self, area: Rect, unit: &str, curves: &[Curve]) {
        draw_backing(area);
        let values = |&(_, _, value): &Curve| self.samples.iter().map(value);
        let top = round_up(curves.iter().flat_map(values).fold(1.0, f32::max));
        let (mut left, baseline) = (area.x + PADDING, area.y + PADDING + 8.0);
        let (floor, height) = (area.bottom() - PADDING, area.h - 2.0 * PADDING - LINE_HEIGHT);
        let (right, width) = (area.right() - PADDING, area.w - 2.0 * PADDING);
        for level in [floor, floor - height] {
            line(vec2(left, level), vec2(right, level), 1.0, FAINT.with_alpha(0.4));
        }
        let scale = format!("0 to {top} {unit}");
        draw_text(&scale, right - text_width(&scale), baseline, SMALL, FAINT);

        for curve @ &(name, colour, _) in curves {
            let label = format!("{name} {:.1}", values(curve).next().unwrap_or(0.0));
            left += draw_text(&label, left, baseline, SMALL, colour).width + 2.0 * PADDING;
            let point = |(age, value): (usize, f32)| {
                vec2(right - width * age as f32 / MOST_SAMPLES as f32, floor - height * value / top)
            };
            let points: Vec<_> = values(curve).enumerate().map(point).collect();
            points.windows(2).for_each(|ends| line(ends[0], ends[1], 1.5, colour));
        }
    }
}

fn drawn_places(world: &World) -> Vec<(EntityRef, Vec2)> {
    let ships = world.iter::<Ship>().map(|(ship, it)| (ship.id(), it.position));
    let bolts = world.iter::<Bolt>().map(|(bolt, it)| (bolt.id(), it.position));
    ships.chain(bolts).map(|(id, place)| (EntityRef::from_id(id), place)).collect()
}

fn nearest(places: &[(EntityRef, Vec2)], cursor: Vec2) -> Option<EntityRef> {
    let distances = places.iter().map(|&(entity, place)| (entity, place.distance(cursor)));
    let (entity, distance) = distances.min_by(|a, b| a.1.total_cmp(&b.1))?;
    (distance <= REACH).then_some(entity)
}

/// The least of 1, 2, 5, 10, 20 and so on that is not below `value`.
fn round_up(value: f32) -> f32 {
    let power = 10_f32.powf(value.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|step| step * power);
    steps.into_iter().find(|&step| step >= value).unwrap_or(10.0 * power)
}

/// Breaks a text between words, to fit a panel. The built-in font's letters are all as wide.
fn wrap(text: &str, width: f32) -> Vec<String> {
    let columns = ((width - 2.0 * PADDING) / text_width("m")) as usize;
    let mut lines = Vec::new();
    for paragraph in text.lines() {
        let mut line = String::new();
        for word in paragraph.split_inclusive(' ') {
            if line.len() + word.trim_end().len() > columns && !line.trim().is_empty() {
                lines.push(std::mem::replace(&mut line, "    ".to_owned()));
            }
            line += word;
        }
        lines.push(line);
    }
    lines
}

fn text_width(text: &str) -> f32 {
    measure_text(text, None, SMALL as u16, 1.0).width
}

fn panel_height(lines: &[String]) -> f32 {
    (lines.len() + 1) as f32 * LINE_HEIGHT + 2.0 * PADDING
}

fn draw_panel(corner: Vec2, width: f32, title: &str, lines: &[String]) {
    draw_backing(Rect::new(corner.x, corner.y, width, panel_height(lines)));
    let rows = [(title, FAINT)].into_iter().chain(lines.iter().map(|line| (&**line, INK)));
    for (row, (text, colour)) in rows.enumerate() {
        let baseline = corner.y + PADDING + 10.0 + row as f32 * LINE_HEIGHT;
        draw_text(text, corner.x + PADDING, baseline, SMALL, colour);
    }
}

fn draw_backing(area: Rect) {
    draw_rectangle(area.x, area.y, area.w, area.h, NIGHT.with_alpha(0.85));
    draw_rectangle_lines(area.x, area.y, area.w, area.h, 2.0, FAINT.with_alpha(0.5));
}
