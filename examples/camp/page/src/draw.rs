//! How each thing is drawn.

use std::time::Duration;

use camp::figures::{self, Patch};
use camp::{Body, Campfire, Cart, Chest, FULL_HEALTH, Hero, REACH, Vec2, Wolf};
use entity_core::prelude::*;
use web_sys::CanvasRenderingContext2d as Canvas;

/// The canvas, in metres.
const VIEW: Vec2 = Vec2::new(28.0, 16.0);
const PIXELS_A_METRE: f32 = 30.0;

const FLASH: Patch = Patch { colour: [0xff; 3], centre: [0.0; 2], size: [REACH * 1.6; 2] };

/// The heroes that have just swung, each with the time at which that is drawn no more.
#[derive(Default)]
pub struct Flashes(Vec<(EntityRef, Duration)>);

impl Flashes {
    pub fn update(&mut self, world: &World, swung: impl Iterator<Item = EntityRef>) {
        self.0.retain(|&(_, end)| world.time() < end);
        self.0.extend(swung.map(|hero| (hero, world.time() + Duration::from_millis(150))));
    }
}

pub fn world(canvas: &Canvas, world: &World, flashes: &Flashes) {
    let draw = |figure: &[Patch], position| figure.iter().for_each(|it| fill(canvas, it, position));
    draw(figures::GROUND, Vec2::ZERO);
    for (_, fire) in world.iter::<Campfire>() {
        draw(figures::CAMPFIRE, fire.position);
    }
    for (_, chest) in world.iter::<Chest>() {
        draw(figures::CHEST, chest.position);
        if chest.coins > 0 {
            draw(&[figures::COINS], chest.position);
        }
    }
    for (_, cart) in world.iter::<Cart>() {
        draw(figures::CART, cart.position);
    }
    for (_, wolf) in world.iter::<Wolf>() {
        draw(figures::WOLF, wolf.body.position);
    }
    for (id, hero) in world.iter::<Hero>() {
        if flashes.0.iter().any(|&(swinger, _)| swinger == id.any()) {
            canvas.set_global_alpha(0.25);
            draw(&[FLASH], hero.body.position);
            canvas.set_global_alpha(1.0);
        }
        draw(figures::HERO, hero.body.position);
    }
    for (_, body) in world.iter::<Body>() {
        let mut bar = figures::HEALTH_BAR;
        bar.size[0] *= f32::from(body.health) / f32::from(FULL_HEALTH);
        draw(&[bar], body.position);
    }
}

fn fill(canvas: &Canvas, patch: &Patch, position: Vec2) {
    let (centre, size) = (position + Vec2::from(patch.centre), Vec2::from(patch.size));
    let corner = (VIEW - size) / 2.0 + Vec2::new(centre.x, -centre.y);
    let [x, y, width, height] =
        [corner.x, corner.y, size.x, size.y].map(|metres| f64::from(metres * PIXELS_A_METRE));
    let [red, green, blue] = patch.colour;
    canvas.set_fill_style_str(&format!("rgb({red} {green} {blue})"));
    canvas.fill_rect(x, y, width, height);
}
