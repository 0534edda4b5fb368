//! A player's main loop: read the controls, update the client, draw.

use std::time::Instant;

use entity_core::prelude::*;
use entity_net::prelude::*;
use entity_net::udp::UdpClient;
use macroquad::prelude::*;

use crate::cli::{Conditions, MOST_DELAY_MS};
use crate::game::Controls;
use crate::inspector::Inspector;
use crate::network::HostedServer;
use crate::overlay::{self, Meter};
use crate::{draw, sides};

/// Opens the window, and plays until it is closed. The match that it hosts, if any, ends with it.
pub fn play(
    client: UdpClient,
    conditions: Conditions,
    hosted: Option<HostedServer>,
) -> Result<(), &'static str> {
    if cfg!(target_os = "linux") && std::env::var_os("DISPLAY").is_none() {
        return Err("there is no display for a window: set DISPLAY, or use `serve` or `soak`");
    }
    let window = Conf {
        window_title: "Arena".to_owned(),
        window_width: 1280,
        window_height: 780,
        sample_count: 4,
        ..Conf::default()
    };
    macroquad::Window::from_config(window, async move {
        run(client, conditions).await;
        drop(hosted);
    });
    Ok(())
}

async fn run(mut client: UdpClient, mut conditions: Conditions) {
    // Leaving the loop drops the client, which tells the server.
    prevent_quit();
    let mut meter = Meter::default();
    let mut inspector = Inspector::new(client.world_mut());
    // The window's own frame time is by the wall clock, which can go back.
    let mut last_frame = Instant::now();
    while !is_quit_requested() && !is_key_pressed(KeyCode::Escape) {
        dial(&mut conditions);
        client.set_link(conditions.link());

        let world = client.world_mut();
        if let Some(ship) = sides::my_ship(world)
            && let Some(position) = world.get(ship).map(|ship| ship.position)
        {
            world.set_input(ship, controls(position));
        }
        client.update();

        draw::scene(client.world_mut());
        let stats = client.client().stats();
        let now = Instant::now();
        meter.update(stats, now - last_frame);
        inspector.update(stats, now - last_frame);
        last_frame = now;
        overlay::figures(stats, &meter, conditions);
        overlay::scores(client.world());
        overlay::banner(client.world(), client.status());
        inspector.draw(client.world_mut());
        next_frame().await;
    }
}

/// What the keys and the mouse ask of a ship at `position`.
fn controls(position: Vec2) -> Controls {
    use KeyCode::{A, D, Down, Left, Right, S, Space, Up, W};

    let held = |keys: [KeyCode; 2]| f32::from(keys.into_iter().any(is_key_down));
    let pointer = draw::camera().screen_to_world(mouse_position().into());
    Controls {
        thrust: vec2(held([D, Right]) - held([A, Left]), held([S, Down]) - held([W, Up])),
        aim: (pointer - position).to_angle(),
        // A click can begin and end within one frame.
        fire: is_mouse_button_down(MouseButton::Left) || is_mouse_button_pressed(MouseButton::Left),
        rail: is_mouse_button_pressed(MouseButton::Right) || is_key_pressed(Space),
    }
}

/// Lets the number keys make the link better or worse.
fn dial(conditions: &mut Conditions) {
    use KeyCode::{Key0, Key1, Key2, Key3, Key4, Key5, Key6};

    let turn = |down, up| i32::from(is_key_pressed(up)) - i32::from(is_key_pressed(down));
    let delay = |ms: u32, by| ms.saturating_add_signed(by).min(MOST_DELAY_MS);
    conditions.latency_ms = delay(conditions.latency_ms, 25 * turn(Key1, Key2));
    conditions.jitter_ms = delay(conditions.jitter_ms, 10 * turn(Key3, Key4));
    conditions.loss = (conditions.loss + 0.05 * f64::from(turn(Key5, Key6))).clamp(0.0, 1.0);
    if is_key_pressed(Key0) {
        *conditions = Conditions::default();
    }
}
