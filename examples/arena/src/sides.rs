//! What a server and a client each add to the rules.

use entity_core::prelude::*;
use entity_net::prelude::*;

use crate::bot::Bot;
use crate::effect::Effect;
use crate::game::{Lobby, Ship, rules};

pub fn server() -> WorldBuilder {
    rules().register::<Lobby>().register::<Bot>()
}

pub fn client() -> WorldBuilder {
    rules().register::<Effect>().free_stepping(true)
}

/// Starts a match in a server's world.
pub fn open(world: &mut World, bots: u32) {
    let lobby = world.spawn::<Lobby>(|_| ());
    world.with(lobby, |lobby, ctx| {
        for _ in 0..bots {
            let ship = lobby.launch(ctx);
            ctx.spawn::<Bot>(|bot| bot.ship = ship);
        }
    });
}

/// A client's own ship, once it has arrived.
pub fn my_ship(world: &World) -> Option<EntityRef<Ship>> {
    world.iter::<Ship>().map(|(ship, _)| ship).find(|&ship| world.is_mine(ship))
}
