//! The person at a client: what their keys do, and what they are told.

use entity_core::prelude::*;
use entity_net::RequestError;
use entity_net::prelude::*;
use glam::Vec2;

use crate::{Cart, Chest, Controls, Hero, REACH, Refusal};

/// What a player does in one frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keys {
    /// The direction that is held.
    pub walk: Vec2,
    /// Whether the key for the sword has just gone down.
    pub swing: bool,
    /// Whether the key for a chest or the cart has.
    pub interact: bool,
}

/// It is `local`, so each client has its own.
#[entity(local, singleton)]
#[derive(Debug)]
pub struct Player {
    /// What came of the last thing that they tried.
    news: String,
}

impl Player {
    /// The hero of a client's world, once that has arrived.
    pub fn hero(scope: &impl Scope) -> Option<(EntityRef<Hero>, &Hero)> {
        scope.iter::<Hero>().find(|&(hero, _)| scope.is_mine(hero))
    }

    /// Acts on a frame's keys, in a client's world.
    pub fn press(world: &mut World, Keys { walk, swing, interact }: Keys) {
        let Some((hero, _)) = Self::hero(world) else { return };
        world.set_input(hero, Controls { walk, swing });
        if interact {
            let player = world.singleton_ref().unwrap_or_else(|| world.spawn::<Self>(|_| ()));
            world.with(player, |player, ctx| player.interact(ctx));
        }
    }

    /// One line on how the hero fares. It is empty while there is none.
    pub fn summary(world: &World) -> String {
        let Some((_, hero)) = Self::hero(world) else { return String::new() };
        let news = world.singleton::<Self>().map_or("", |player| &player.news);
        format!("Health {}. Coins {}. {news}", hero.body.health, hero.coins)
    }

    fn interact(&mut self, ctx: &mut Ctx<Self>) {
        let Some((_, hero)) = Self::hero(ctx) else { return };
        let is_near = |position: Vec2| position.distance(hero.body.position) <= REACH;
        let chest =
            ctx.iter::<Chest>().find(|(_, it)| is_near(it.position)).map(|(chest, _)| chest);
        let cart = ctx.iter::<Cart>().find(|(_, it)| is_near(it.position)).map(|(cart, _)| cart);
        match (hero.cart.or(cart), chest) {
            (Some(cart), _) => ctx.request(cart, Cart::board_rpc()).then(ctx, Self::on_boarded),
            (_, Some(chest)) => ctx.request(chest, Chest::open_rpc()).then(ctx, Self::on_opened),
            _ => self.news = "There is nothing here.".to_owned(),
        }
    }

    fn on_opened(&mut self, _: &mut Ctx<Self>, outcome: Outcome<u32>) {
        self.news = tell(outcome, |coins| format!("You found {coins} coins."));
    }

    fn on_boarded(&mut self, _: &mut Ctx<Self>, outcome: Outcome<bool>) {
        self.news = tell(outcome, |rides| format!("You get {}.", if rides { "on" } else { "off" }));
    }
}

type Outcome<T> = Result<Result<T, Refusal>, RequestError>;

fn tell<T>(outcome: Outcome<T>, success: impl FnOnce(T) -> String) -> String {
    match outcome {
        Ok(Ok(answer)) => success(answer),
        Ok(Err(Refusal::TooFar)) => "That is too far away.".to_owned(),
        Ok(Err(Refusal::Empty)) => "The chest is empty.".to_owned(),
        Err(error) => format!("That failed: {error}."),
    }
}
