//! How each thing is drawn. One unit is a metre.

use std::time::Duration;

use bevy::camera::ScalingMode;
use bevy::prelude::*;
use bevy::sprite::Anchor;
use camp::figures::{self, Patch};
use camp::{Body, Campfire, Cart, Chest, FULL_HEALTH, Hero, REACH, Swung, Wolf};
use entity_bevy::prelude::*;

/// What the mirror of each class holds. The rules for `Body` serve heroes and wolves alike.
pub fn rules(plugin: GamePlugin) -> GamePlugin {
    plugin
        .insert(|fire: &Campfire| figure(figures::CAMPFIRE, fire.position, 1.0))
        .insert(|chest: &Chest| {
            (figure(figures::CHEST, chest.position, 1.0), sprite(figures::COINS))
        })
        .insert(|cart: &Cart| figure(figures::CART, cart.position, 2.0))
        .insert(|wolf: &Wolf| figure(figures::WOLF, wolf.body.position, 3.0))
        .insert(|hero: &Hero| figure(figures::HERO, hero.body.position, 4.0))
        .insert(|_: &Body| sprite(figures::HEALTH_BAR))
        .write(|cart: &Cart, transform| move_to(cart.position, transform))
        .write(|body: &Body, transform| move_to(body.position, transform))
        .write(|body: &Body, mut bar: Mut<Sprite>| {
            let share = f32::from(body.health) / f32::from(FULL_HEALTH);
            bar.custom_size = Some(Vec2::from(figures::HEALTH_BAR.size) * Vec2::new(share, 1.0));
        })
        .write(|chest: &Chest, mut coins: Mut<Sprite>| {
            coins.color.set_alpha(f32::from(chest.coins > 0))
        })
}

pub fn set_the_stage(mut commands: Commands) {
    let scaling_mode = ScalingMode::AutoMin { min_width: 28.0, min_height: 16.0 };
    let projection =
        OrthographicProjection { scaling_mode, ..OrthographicProjection::default_2d() };
    commands.spawn((Camera2d, Projection::Orthographic(projection)));
    commands.spawn(figure(figures::GROUND, Vec2::ZERO, 0.0));
}

fn sprite(Patch { colour: [red, green, blue], centre, size }: Patch) -> impl Bundle {
    let (centre, size) = (Vec2::from(centre), Vec2::from(size));
    (Sprite::from_color(Color::srgb_u8(red, green, blue), size), Anchor(-centre / size))
}

/// The patches as children, over those of a lower `layer`.
fn figure(patches: &'static [Patch], position: Vec2, layer: f32) -> impl Bundle {
    let child =
        |(&patch, at)| (sprite(patch), Transform::from_xyz(0.0, 0.0, f32::from(at) / 100.0));
    let children = Children::spawn(SpawnIter(patches.iter().zip(0_u8..).map(child)));
    (Transform::from_translation(position.extend(layer)), Visibility::default(), children)
}

fn move_to(position: Vec2, mut transform: Mut<Transform>) {
    transform.translation = position.extend(transform.translation.z);
}

/// It ends with its timer.
#[derive(Component)]
pub struct Flash(Timer);

pub fn flash_swings(
    mut swings: MessageReader<Heard<Swung>>,
    mut flashes: Query<(Entity, &mut Flash)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for hero in swings.read().filter_map(|swing| swing.mirror) {
        let flash = Flash(Timer::new(Duration::from_millis(150), TimerMode::Once));
        let square = Sprite::from_color(Color::WHITE.with_alpha(0.1), Vec2::splat(REACH * 1.6));
        commands.spawn((flash, square, ChildOf(hero)));
    }
    for (entity, mut flash) in &mut flashes {
        if flash.0.tick(time.delta()).is_finished() {
            commands.entity(entity).despawn();
        }
    }
}
