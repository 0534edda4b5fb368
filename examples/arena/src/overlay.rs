//! The text over the picture: the connection's figures, the scores and the keys.

use std::cmp::Reverse;
use std::time::Duration;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::{LinkStats, Status};
use macroquad::prelude::*;

use crate::cli::Conditions;
use crate::game::Ship;
use crate::paint::{FAINT, INK, NIGHT, colour_of, name_of};
use crate::sides;

pub const MARGIN: f32 = 24.0;

/// The built-in font is sharp at multiples of this size.
pub const SMALL: f32 = 16.0;
const LARGE: f32 = 2.0 * SMALL;

/// Turns a connection's running totals into rates, once a second.
#[derive(Default)]
pub struct Meter {
    earlier: LinkStats,
    elapsed: Duration,
    down: f32,
    up: f32,
    corrections: f32,
}

impl Meter {
    pub fn update(&mut self, stats: &LinkStats, elapsed: Duration) {
        self.elapsed += elapsed;
        if self.elapsed >= Duration::from_secs(1) {
            let rate = |total: fn(&LinkStats) -> u64| {
                (total(stats) - total(&self.earlier)) as f32 / self.elapsed.as_secs_f32()
            };
            *self = Self {
                down: rate(|stats| stats.bytes_received),
                up: rate(|stats| stats.bytes_sent),
                corrections: rate(|stats| stats.corrections),
                earlier: stats.clone(),
                elapsed: Duration::ZERO,
            };
        }
    }
}

pub fn figures(stats: &LinkStats, meter: &Meter, dialled: Conditions) {
    let measured = [
        ("ROUND TRIP", format!("{} ms", stats.round_trip.as_millis())),
        ("LOSS", format!("{:.1}%", stats.loss * 100.0)),
        ("DOWN", format!("{:.1} kB/s", meter.down / 1000.0)),
        ("UP", format!("{:.1} kB/s", meter.up / 1000.0)),
        ("CORRECTIONS", format!("{:.0}/s", meter.corrections)),
    ];
    let dials = [
        ("[1][2] LATENCY", format!("+{} ms", dialled.latency_ms)),
        ("[3][4] JITTER", format!("+{} ms", dialled.jitter_ms)),
        ("[5][6] LOSS", format!("+{:.0}%", dialled.loss * 100.0)),
    ];
    let width = ((screen_width() - 2.0 * MARGIN) / 8.0).floor();
    let cells = measured.map(|cell| (cell, INK)).into_iter().chain(dials.map(|cell| (cell, GOLD)));
    for (column, ((label, value), colour)) in cells.enumerate() {
        let x = MARGIN + column as f32 * width;
        draw_text(label, x, 26.0, SMALL, FAINT);
        draw_text(&value, x, 54.0, if width < 140.0 { SMALL } else { LARGE }, colour);
    }
    let keys = "WASD move   mouse aim   left button fire   right button or space rail   \
                1-6 dial the link, each way   0 reset it   Tab inspect   Esc quit";
    draw_text(keys, MARGIN, screen_height() - 15.0, SMALL, FAINT);
}

/// The eight best pilots, and the player wherever they rank.
pub fn scores(world: &World) {
    let mut ships: Vec<_> = world.iter::<Ship>().collect();
    ships.sort_by_key(|(_, ship)| Reverse(ship.kills));
    let ranked = ships.into_iter().enumerate();
    let shown = ranked.filter(|&(rank, (entity, _))| rank < 8 || world.is_mine(entity));
    for (row, (_, (entity, ship))) in shown.enumerate() {
        let you = if world.is_mine(entity) { "< you" } else { "" };
        let text = format!("{:>3}  {} {you}", ship.kills, name_of(ship.pilot));
        draw_text(&text, MARGIN + 24.0, 100.0 + 18.0 * row as f32, SMALL, colour_of(ship.pilot));
    }
}

/// Says why the player cannot fly, if so.
pub fn banner(world: &World, status: &Status) {
    let mine = sides::my_ship(world).and_then(|ship| world.get(ship));
    let text = match (status, mine) {
        (Status::Disconnected(reason), _) => reason.to_string(),
        (_, None) => "connecting".to_owned(),
        (_, Some(ship)) if ship.wrecked => "wrecked".to_owned(),
        _ => return,
    };
    let width = |size| measure_text(&text, None, size as u16, 1.0).width;
    let size = if width(LARGE) < screen_width() { LARGE } else { SMALL };
    let middle = (screen_height() / 2.0).floor();
    draw_rectangle(0.0, middle - 32.0, screen_width(), 48.0, NIGHT.with_alpha(0.75));
    draw_text(&text, ((screen_width() - width(size)) / 2.0).floor(), middle, size, INK);
}
